//! Shrinks a SQLite ledger on a disk that has no room for a transaction's log.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::database::sqlite::{connect_alone, path_text, queue_for};
use crate::heads::Heads;
use crate::location::with_suffix;
use crate::{Error, Ledger, Location, Result, in_file};

/// Where a copy may find room. The last is memory, on Linux.
fn spare_folders() -> [PathBuf; 3] {
    [std::env::temp_dir(), "/var/tmp".into(), "/dev/shm".into()]
}

fn length_of(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |file| file.len())
}

impl Ledger {
    /// Runs `prune` on a copy in a temporary folder, and writes the smaller result over the ledger's own bytes.
    ///
    /// No other connection may be open. If it is interrupted while writing, the copy stays, and can be restored.
    pub fn prune_elsewhere<T>(
        location: &Location,
        mut prune: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let file = &fs::canonicalize(&location.file).map_err(in_file(&location.file))?;
        let _queue = queue_for(file)?;
        let in_use = "the disk is full, so pruning needs the ledger to itself; stop `snaffle serve` and what else has it open";
        let exclusive = connect_alone(file, Error::Full(in_use.into()))?;
        for folder in spare_folders() {
            let Ok(spare) = tempfile::Builder::new().prefix("snaffle-prune-").tempdir_in(folder)
            else {
                continue;
            };
            let copy = Location { file: spare.path().join("ledger.db"), ..location.clone() };
            let (mut heads, pruned) = match prune_copy(&exclusive, &copy, &mut prune) {
                Err(error) if error.is_full() => continue,
                pruned => pruned?,
            };
            if length_of(&copy.file) > length_of(file) + length_of(&with_suffix(file, "-wal")) {
                return Err(Error::Full("the disk is full, and pruning would free nothing".into()));
            }
            if let Err(cause) = overwrite(file, &copy.file) {
                let kept = spare.keep().join("ledger.db");
                let cause = format!(
                    "{cause}; bring it back with `snaffle audit restore {}`",
                    kept.display()
                );
                return Err(Error::Database(cause));
            }
            heads.release()?;
            return Ok(pruned);
        }
        Err(Error::Full(
            "the disk is full, and no temporary folder has room for a copy; set TMPDIR to one that has".into(),
        ))
    }
}

/// Also gives the heads, whose new lines are held back until there is room for them.
fn prune_copy<T>(
    original: &rusqlite::Connection,
    copy: &Location,
    prune: impl FnOnce(&mut Ledger) -> Result<T>,
) -> Result<(Heads, T)> {
    crate::private::create_empty(&copy.file).map_err(in_file(&copy.file))?;
    original.execute("VACUUM INTO ?1", [path_text(&copy.file)?])?;
    rusqlite::Connection::open(&copy.file)?.execute_batch("PRAGMA journal_mode = WAL")?;

    let mut ledger = Ledger::open(copy)?;
    ledger.heads.hold();
    let pruned = prune(&mut ledger)?;
    ledger.database.get().release_space(true)?;
    if length_of(&with_suffix(&copy.file, "-wal")) > 0 {
        return Err(Error::Full("the copy's log could not be folded in".into()));
    }
    Ok((ledger.heads, pruned))
}

/// Writing over a file's own blocks takes no new ones.
fn overwrite(file: &Path, copy: &Path) -> io::Result<()> {
    let mut source = File::options().read(true).write(true).open(copy)?;
    source.sync_all()?;
    // The copy has all that the log has.
    File::create(with_suffix(file, "-wal"))?.sync_all()?;
    // Closing this drops the lock, so it is the last step.
    let mut target = File::options().write(true).open(file)?;
    let length = io::copy(&mut source, &mut target)?;
    target.set_len(length)?;
    target.sync_all()
}
