//! One SQLite file, tuned for processes that live for one event.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, OpenFlags, ToSql, params_from_iter};

use super::{Access, Database, PATIENCE, Value};
use crate::location::with_suffix;
use crate::{Error, Result, in_file, private};

/// Each process reads the whole write-ahead log on opening, and each checkpoint waits for the disk.
const MAX_LOG_BYTES: u64 = 128 << 10;
const MAX_COLUMNS: usize = 5;

pub(super) struct Sqlite {
    connection: Connection,
    file: PathBuf,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Text(text) => text.to_sql(parameter),
            Self::Number(number) => number.to_sql(parameter),
            Self::Bytes(bytes) => ValueRef::Blob(bytes).to_sql(parameter),
        }
    }
}

fn wait_for_locks(connection: &mut Connection) -> Result<()> {
    // SQLite's own handler sleeps for longer and longer, so that newcomers overtake those who have waited.
    Ok(connection.busy_handler(Some(|waits| {
        std::thread::sleep(Duration::from_millis(1));
        i128::from(waits) < PATIENCE.as_millis() as i128
    }))?)
}

impl Sqlite {
    pub(super) fn open(file: &Path) -> Result<Self> {
        if !file.exists() {
            private::append_to(file).map_err(|error| Error::Database(error.to_string()))?;
        }
        let mut connection = Connection::open_with_flags(
            file,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(32);
        wait_for_locks(&mut connection)?;
        // A commit survives a crash of the process. Only a power cut can lose the latest ones.
        // What is pruned must not linger in the free space that earlier versions of a row have left.
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 2000")?;
        Ok(Self { connection, file: file.to_owned() })
    }
}

impl Database for Sqlite {
    fn query(
        &mut self,
        sql: &str,
        values: &[Value],
        visit: &mut dyn FnMut(&[Value]) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let (count, mut rows) =
            (statement.column_count().min(MAX_COLUMNS), statement.query(params_from_iter(values))?);
        while let Some(row) = rows.next()? {
            let mut columns = [Value::Text(None); MAX_COLUMNS];
            for (at, column) in columns[..count].iter_mut().enumerate() {
                *column = match row.get_ref(at)? {
                    ValueRef::Integer(number) => Value::Number(number),
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Value::Bytes(bytes),
                    ValueRef::Null | ValueRef::Real(_) => Value::Text(None),
                };
            }
            visit(&columns[..count])?;
        }
        Ok(())
    }

    fn insert(&mut self, sql: &str, values: &[Value]) -> Result<u64> {
        Ok(self.connection.prepare_cached(sql)?.insert(params_from_iter(values))?.unsigned_abs())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.query(sql, &[], &mut |_| Ok(()))
    }

    fn begin(&mut self, access: Access) -> Result<()> {
        self.script(if matches!(access, Access::Read) { "BEGIN" } else { "BEGIN IMMEDIATE" })
    }

    fn format(&mut self) -> Result<u32> {
        Ok(self.connection.query_row("PRAGMA user_version", [], |row| row.get(0))?)
    }

    fn upgrade(&mut self, migration: &str, format: u32) -> Result<()> {
        self.connection.execute_batch(migration)?;
        Ok(self.connection.pragma_update(None, "user_version", format)?)
    }

    fn adopt(&mut self) -> Result<()> {
        // SQLite does not wait for its lock when it changes the journal mode, so first users queue here.
        let queue = with_suffix(&self.file, "-lock");
        let _held = private::append_to(&queue)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(in_file(&queue))?;
        let is_foreign = "SELECT count(*) > 0 AND (SELECT user_version FROM pragma_user_version) = 0 FROM sqlite_schema";
        if self.connection.query_row(is_foreign, [], |row| row.get(0))? {
            return Err(Error::Foreign);
        }
        // A commit writes whole pages, of which an event changes about six, and only a little of each.
        self.script("PRAGMA page_size = 2048")?;
        self.script("PRAGMA journal_mode = WAL")
    }

    fn flush(&mut self) {
        // If others are busy, a later process does it. The log holds the records safely until then.
        let _ = self.connection.busy_timeout(Duration::ZERO);
        let _ = self
            .script("PRAGMA wal_checkpoint(TRUNCATE)")
            .and(wait_for_locks(&mut self.connection));
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let is_long = fs::metadata(with_suffix(&self.file, "-wal"))
            .is_ok_and(|log| log.len() > MAX_LOG_BYTES);
        if is_long && self.format().is_ok_and(|format| format == crate::FORMAT_VERSION) {
            self.flush();
        }
    }
}
