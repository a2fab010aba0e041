//! Backs the ledger up, restores it, and examines it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use snaffle_ledger::Backup;

use super::{Cause, LedgerAudit};
use crate::store::ledger_error;
use crate::{Error, Runtime};

/// What restoring a backup has done.
#[derive(Debug, Clone, Serialize)]
pub struct Restored {
    /// The file that holds the ledger as it was before.
    pub set_aside: PathBuf,
    /// How many sessions had records that the backup lacks. Each is now an accepted break.
    pub sessions_cut: usize,
    /// The verification of the ledger as it is now.
    pub audit: LedgerAudit,
}

impl Runtime {
    /// Copies a SQLite ledger, with its heads and public keys, into the new file `target`. Agents can go on working.
    pub fn back_up(&self, target: &Path) -> Result<(), Error> {
        let cause = match self.open_ledger()?.ledger.back_up(target) {
            Ok(()) => return Ok(()),
            Err(snaffle_ledger::Error::File { path, cause }) if path.ends_with(target) => cause,
            Err(other) => std::io::Error::other(other),
        };
        Err(Error::Write { path: target.to_owned(), cause })
    }

    /// Replaces the ledger with a backup, or with a plain copy of one, and sets aside what was there.
    pub fn restore(&self, backup: &Path) -> Result<Restored, Error> {
        let location = self.location()?;
        let backup = Backup::open(backup).map_err(|cause| {
            Error::Order(format!("{} cannot be restored: {cause}", backup.display()))
        })?;
        let set_aside = backup.restore(location).map_err(ledger_error(location))?;
        let mut cut = self.verify(None, &[])?.chains.breaks;
        cut.retain(|at| matches!(at.cause, Cause::Cut | Cause::Removed));
        self.accept(&cut)?;
        Ok(Restored { set_aside, sessions_cut: cut.len(), audit: self.verify(None, &[])? })
    }

    /// Fails if the ledger's file is damaged, and otherwise gives the bytes that it takes on this machine.
    pub fn check_ledger(&self) -> Result<u64, Error> {
        self.open_ledger()?.read(|ledger| ledger.check_integrity().and_then(|()| ledger.size()))
    }
}
