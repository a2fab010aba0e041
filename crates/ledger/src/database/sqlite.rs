//! One SQLite file, tuned for processes that live for one event.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};
use snaffle_files::{identity, reserve};

use super::{Access, Database, RowVisitor, SqlValue, patience, stale_log};
use crate::location::with_suffix;
use crate::{Error, Result, append_private, in_file, lock_file};

/// Each process reads the whole write-ahead log on opening, and each checkpoint waits for the disk.
const MAX_LOG_BYTES: u64 = 128 << 10;
const MAX_COLUMNS: usize = 5;
/// How many free pages one transaction gives back. Writers get their turn in between.
const PAGES_AT_ONCE: i64 = 1024;
/// The value of `PRAGMA auto_vacuum` in a file that can shrink without being rewritten.
const INCREMENTAL: i64 = 2;

pub(super) struct Sqlite {
    connection: Connection,
    /// With links followed, as SQLite does to name the log.
    file: PathBuf,
    identity: Option<(u64, u64)>,
    stale_log: Option<PathBuf>,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Self::Locked,
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => Self::Full(error.to_string()),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Database(error.to_string()),
        }
    }
}

impl ToSql for SqlValue<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Text(text) => text.to_sql(parameter),
            Self::Number(number) => number.to_sql(parameter),
            Self::Bytes(bytes) => ValueRef::Blob(bytes).to_sql(parameter),
            Self::RawText(bytes) => ValueRef::Text(bytes).to_sql(parameter),
        }
    }
}

/// Opens a file that exists. Nothing is read yet.
fn connect(file: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX
        | OpenFlags::SQLITE_OPEN_URI;
    let mut connection = Connection::open_with_flags(file, flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // SQLite's own handler sleeps for longer and longer, so that newcomers overtake those who have waited.
    let mut deadline = Instant::now();
    connection.busy_handler(Some(move |waits| {
        if waits == 0 {
            deadline = patience::deadline();
        }
        let has_time = Instant::now() < deadline;
        if has_time {
            // Many waiters that poll every millisecond would take the processor from the writer.
            std::thread::sleep(Duration::from_millis(if waits < 32 { 1 } else { 10 }));
        }
        has_time
    }))?;
    Ok(connection)
}

/// Makes the file if it is not there, since SQLite would let everyone read it.
fn create(file: &Path) -> Result<fs::Metadata> {
    // No other thread may lock the new file before this one has closed it.
    static CREATING: Mutex<()> = Mutex::new(());
    let _creating = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
    fs::metadata(file)
        .or_else(|_| append_private(file)?.metadata())
        .map_err(|error| Error::Database(error.to_string()))
}

/// Waits for a turn at the steps for which SQLite does not wait. The turn lasts as long as the result.
pub(crate) fn queue_for(file: &Path) -> Result<File> {
    let queue = with_suffix(file, "-lock");
    lock_file(&queue).map_err(in_file(&queue))
}

pub(crate) fn path_text(file: &Path) -> Result<&str> {
    file.to_str().ok_or_else(|| in_file(file)(std::io::Error::other("the path is not UTF-8")))
}

/// The name under which SQLite reads `file` as it lies on the disk: with no lock, and without its log.
pub(crate) fn frozen_uri(file: &Path) -> String {
    let bytes = file.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02x}")).collect();
    format!("file:{escaped}?immutable=1")
}

/// `name` is a path, or a [`frozen_uri`].
pub(crate) fn open_read_only(name: &str) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(name, flags)?)
}

pub(crate) fn check_integrity(connection: &Connection) -> Result<()> {
    let finding: String =
        connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if finding == "ok" {
        return Ok(());
    }
    Err(Error::Damaged(format!("it is damaged: {}", finding.lines().last().unwrap_or_default())))
}

/// The only connection that the file has, in any process, or else the error `in_use`. It needs no room on the disk.
///
/// The caller must have its turn from [`queue_for`], since two who try at once keep each other out.
pub(crate) fn connect_alone(file: &Path, in_use: Error) -> Result<Connection> {
    let connection = connect(file)?;
    let locked =
        connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK");
    match locked.map_err(Error::from) {
        Err(Error::Locked) => Err(in_use),
        locked => locked.map(|()| connection),
    }
}

impl Sqlite {
    pub(super) fn open(file: &Path) -> Result<Self> {
        let metadata = create(file)?;
        let mut connection = connect(file)?;
        let file = connection.path().map_or_else(|| file.to_owned(), PathBuf::from);
        for suffix in ["", "-wal", "-shm"] {
            reserve(with_suffix(&file, suffix));
        }
        let mut stale_log = None;
        if stale_log::is_possible(&file, &metadata) && stale_log::is_certain(&file, &connection) {
            drop(connection);
            stale_log = stale_log::set_aside(&file)?;
            connection = connect(&file)?;
        }
        connection.set_prepared_statement_cache_capacity(32);
        // A commit survives a crash of the process. Only a power cut can lose the latest ones.
        // What is pruned must not linger in the free space that earlier versions of a row have left.
        connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 2000")?;
        Ok(Self { connection, file, identity: identity(&metadata), stale_log })
    }

    fn pragma(&self, name: &str) -> Result<i64> {
        Ok(self.connection.pragma_query_value(None, name, |row| row.get(0))?)
    }

    /// Folds the log into the database and empties it. If others are in the way, a later process does it.
    fn checkpoint(&mut self) -> Result<()> {
        self.script("PRAGMA wal_checkpoint(TRUNCATE)")
    }

    fn checkpoint_without_waiting(&mut self) -> Result<()> {
        let _deadline = patience::Deadline::at(Instant::now());
        self.checkpoint()
    }
}

impl Database for Sqlite {
    fn query(&mut self, sql: &str, values: &[SqlValue], visit: RowVisitor) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let count = statement.column_count().min(MAX_COLUMNS);
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            let mut columns = [SqlValue::Text(None); MAX_COLUMNS];
            for (at, column) in columns[..count].iter_mut().enumerate() {
                *column = match row.get_ref(at)? {
                    ValueRef::Integer(number) => SqlValue::Number(number),
                    ValueRef::Text(bytes) => SqlValue::RawText(bytes),
                    ValueRef::Blob(bytes) => SqlValue::Bytes(bytes),
                    ValueRef::Null | ValueRef::Real(_) => SqlValue::Text(None),
                };
            }
            visit(&columns[..count])?;
        }
        Ok(())
    }

    fn insert(&mut self, sql: &str, values: &[SqlValue]) -> Result<u64> {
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
        let _queue = queue_for(&self.file)?;
        let is_foreign = "SELECT count(*) > 0 AND (SELECT user_version FROM pragma_user_version) = 0 FROM sqlite_schema";
        if self.connection.query_row(is_foreign, [], |row| row.get(0))? {
            return Err(Error::Foreign);
        }
        if self.pragma("page_count")? == 0 {
            // A commit writes whole pages, of which an event changes about six, and only a little of each.
            self.script("PRAGMA page_size = 2048")?;
            self.script("PRAGMA auto_vacuum = INCREMENTAL")?;
        }
        self.script("PRAGMA journal_mode = WAL")
    }

    fn deflates(&self) -> bool {
        true
    }

    fn release_space(&mut self, may_rewrite: bool) -> Result<()> {
        let free_pages = self.pragma("freelist_count")?;
        if self.pragma("auto_vacuum")? == INCREMENTAL {
            for _ in (0..free_pages).step_by(PAGES_AT_ONCE as usize) {
                self.script(&format!("PRAGMA incremental_vacuum({PAGES_AT_ONCE})"))?;
                self.checkpoint_without_waiting()?;
            }
        } else if may_rewrite && free_pages > 0 {
            let rewritten =
                self.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
            if rewritten.is_err() {
                // What it has written to the log may have filled the disk.
                let _ = self.checkpoint();
            }
            rewritten?;
        }
        if may_rewrite { self.checkpoint() } else { self.checkpoint_without_waiting() }
    }

    fn check_integrity(&mut self) -> Result<()> {
        check_integrity(&self.connection)
    }

    fn is_current(&self) -> bool {
        let Ok(now) = fs::metadata(&self.file) else { return false };
        // This connection's cache would hide what has happened to the file.
        let is_overwritten =
            || connect(&self.file).is_ok_and(|fresh| stale_log::is_certain(&self.file, &fresh));
        identity(&now) == self.identity
            && !(stale_log::is_possible(&self.file, &now) && is_overwritten())
    }

    fn stale_log(&self) -> Option<PathBuf> {
        self.stale_log.clone()
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let is_long = fs::metadata(with_suffix(&self.file, "-wal"))
            .is_ok_and(|log| log.len() > MAX_LOG_BYTES);
        if is_long
            && self.is_current()
            && self.format().is_ok_and(|format| format == crate::FORMAT_VERSION)
        {
            // The log holds the records safely until this succeeds.
            let _ = self.checkpoint_without_waiting();
        }
    }
}
