//! Copies a SQLite ledger while others write to it, and brings such a copy back.
//!
//! A backup is one SQLite file: the ledger, and a table with its heads and its public keys.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};
use snaffle_files::identity;

use crate::database::sqlite::{check_integrity, frozen_uri, open_read_only, path_text};
use crate::database::{Access, Lock, params};
use crate::location::{dated, with_suffix};
use crate::{Error, FORMAT_VERSION, Ledger, Location, Result, in_file, private};

/// Their columns are the same in every format so far.
const TABLES: [&str; 4] = ["records", "state", "counters", "listings"];
/// The name of the row that holds the public keys. Each other row is a log of heads.
const KEYS: &str = "keys";

impl Location {
    fn file_only(&self) -> Result<()> {
        match self.url {
            Some(_) => Err(Error::Database(
                "it is on PostgreSQL; use `pg_dump` and `pg_restore`, and copy the heads after the dump".into(),
            )),
            None => Ok(()),
        }
    }
}

/// A backup, or a plain copy of a ledger, that has been found sound.
pub struct Backup {
    connection: Connection,
    file: PathBuf,
    /// What SQLite opens it by.
    name: String,
}

impl Backup {
    /// Opens and checks `file`, which is not changed.
    pub fn open(file: &Path) -> Result<Self> {
        fs::metadata(file).map_err(in_file(file))?;
        let has_log = fs::metadata(with_suffix(file, "-wal")).is_ok_and(|log| log.len() > 0);
        let name = if has_log { path_text(file)?.to_owned() } else { frozen_uri(file) };
        let backup = Self { connection: open_read_only(&name)?, file: file.to_owned(), name };
        let format: u32 =
            backup.connection.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        if format > FORMAT_VERSION {
            return Err(Error::Newer(format));
        }
        for table in TABLES {
            if format == 0 || !backup.has_table(table)? {
                return Err(Error::Foreign);
            }
        }
        check_integrity(&backup.connection)?;
        Ok(backup)
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?1";
        Ok(self.connection.query_row(sql, [name], |_| Ok(())).optional()?.is_some())
    }

    /// Makes this the ledger at `location`, in one transaction. Gives the file that holds what was there.
    ///
    /// The heads that are there stay, so verification shows each record that the backup lacks.
    pub fn restore(&self, location: &Location) -> Result<PathBuf> {
        location.file_only()?;
        let identity_of = |file: &Path| identity(&fs::metadata(file).ok()?);
        if identity_of(&self.file).is_some_and(|own| Some(own) == identity_of(&location.file)) {
            return Err(Error::Database("it cannot be restored from itself".into()));
        }
        let aside = dated(&location.file, "before-restore");
        match self.replace(location, Some(&aside)) {
            Err(Error::Damaged(_) | Error::Foreign) => {
                // What cannot be read cannot be copied, so its files are moved as they are.
                for suffix in ["-wal", "-shm", ""] {
                    let file = with_suffix(&location.file, suffix);
                    if file.exists() {
                        fs::rename(&file, with_suffix(&aside, suffix)).map_err(in_file(&file))?;
                    }
                }
                self.replace(location, None)?;
            }
            replaced => replaced?,
        }
        Ok(aside)
    }

    fn replace(&self, location: &Location, aside: Option<&Path>) -> Result<()> {
        let mut ledger = Ledger::open(location)?;
        ledger.database.get().execute("ATTACH ?1 AS backup", params![&*self.name])?;
        // Holding the lock keeps any record from coming between the copy and the replacement.
        ledger.database.get().begin(Access::Write(Lock::on(["restore"])))?;
        if let Some(aside) = aside {
            Ledger::open(location)?.back_up(aside)?;
        }
        for table in TABLES {
            let mut database = ledger.database.get();
            database.script(&format!("DELETE FROM main.{table}"))?;
            database.script(&format!("INSERT INTO main.{table} SELECT * FROM backup.{table}"))?;
        }
        self.merge_proofs(&mut ledger)?;
        ledger.database.get().script("COMMIT")?;
        ledger.database.get().script("DETACH backup")?;
        ledger.database.get().release_space(false)
    }

    fn merge_proofs(&self, ledger: &mut Ledger) -> Result<()> {
        if !self.has_table("backup_files")? {
            return Ok(());
        }
        let mut statement = self.connection.prepare("SELECT name, bytes FROM backup_files")?;
        for row in statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))? {
            let (name, bytes): (String, Vec<u8>) = row?;
            if name == KEYS {
                ledger.trust(&String::from_utf8_lossy(&bytes))?;
            } else {
                ledger.heads.merge(&name, &bytes)?;
            }
        }
        Ok(())
    }
}

impl Ledger {
    /// Writes a backup to `target`, which must not exist. It has no secret key, and only its owner can read it.
    pub fn back_up(&self, target: &Path) -> Result<()> {
        self.location.file_only()?;
        let target = &std::path::absolute(target).map_err(in_file(target))?;
        if target.symlink_metadata().is_ok() {
            return Err(in_file(target)(io::Error::other("it exists, and is not overwritten")));
        }
        let lengths = self.heads.lengths()?;
        let draft = private::prepare(target, b"").map_err(in_file(target))?.into_temp_path();
        self.database.get().execute("VACUUM INTO ?1", params![path_text(&draft)?])?;

        let copy = Connection::open(&draft)?;
        check_integrity(&copy)?;
        copy.execute_batch(
            "BEGIN; DROP TABLE IF EXISTS backup_files;
             CREATE TABLE backup_files (name TEXT NOT NULL, bytes BLOB NOT NULL) STRICT",
        )?;
        let add = |name: &str, bytes: &[u8]| {
            copy.execute("INSERT INTO backup_files VALUES (?1, ?2)", (name, bytes))?;
            Ok(())
        };
        self.heads.export(&lengths, add)?;
        let keys: String = self.trusted_keys()?.iter().map(|key| format!("{key}\n")).collect();
        add(KEYS, keys.as_bytes())?;
        // In this mode it also serves as a ledger just as it is.
        copy.execute_batch("COMMIT; PRAGMA journal_mode = WAL")?;
        copy.close().map_err(|(_, error)| error)?;

        File::options()
            .write(true)
            .open(&draft)
            .and_then(|file| file.sync_all())
            .map_err(in_file(target))?;
        draft.persist_noclobber(target).map_err(|refused| in_file(target)(refused.error))
    }
}
