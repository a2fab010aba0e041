//! What `doctor` asks of a ledger.

use std::fs;
use std::path::Path;

use crate::database::{Access, Lock, params};
use crate::{Ledger, Result, in_file, private};

/// The room that a folder must have. It is what some hundreds of events take.
const ROOM_BYTES: usize = 512 << 10;

impl Ledger {
    /// Commits a value and removes it again, and proves that the disks of the database and the heads have room.
    pub fn prove_write(&mut self) -> Result<()> {
        for sql in [
            "INSERT INTO state VALUES ('', 'probe', '', '') ON CONFLICT DO NOTHING",
            "DELETE FROM state WHERE session = '' AND scope = 'probe'",
        ] {
            let mut database = self.database.get();
            database.begin(Access::Write(Lock::on(["probe"])))?;
            database.execute(sql, params![])?;
            database.script("COMMIT")?;
        }
        self.heads.flush()?;
        prove_room_beside(&self.location.heads.join("probe"))?;
        if !self.location.is_concurrent() {
            prove_room_beside(&self.location.file)?;
        }
        self.trusted_keys().map(drop)
    }

    /// Reads all of a SQLite file, and fails if its structure is damaged.
    pub fn check_integrity(&self) -> Result<()> {
        self.database.get().check_integrity()
    }

    /// The bytes that it takes on this machine's disk, with its heads.
    pub fn size(&self) -> Result<u64> {
        let files = self.location.files().into_iter().filter_map(|file| fs::metadata(file).ok());
        let database: u64 = files.filter(fs::Metadata::is_file).map(|file| file.len()).sum();
        Ok(database + self.heads.lengths()?.values().sum::<u64>())
    }
}

fn prove_room_beside(file: &Path) -> Result<()> {
    // A file system may compress zeros to nothing.
    let mut noise = vec![0; ROOM_BYTES];
    let _ = getrandom::fill(&mut noise);
    let written = private::prepare(file, &noise).and_then(|probe| probe.as_file().sync_all());
    written.map_err(in_file(file.parent().unwrap_or(file)))
}
