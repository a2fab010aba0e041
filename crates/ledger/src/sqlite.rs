//! The ledger in one SQLite file, tuned for processes that live for one event.

use std::fs::{self, DirBuilder, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, TransactionBehavior, params};

use crate::{
    Count, Entry, Error, Ledger, Link, Order, Result, Scope, Shelf, Transaction, chain,
    sqlite_marks,
};

/// The format that this version writes.
pub const FORMAT_VERSION: u32 = 1;
/// Each process reads the whole write-ahead log on opening, and each checkpoint waits for the disk.
const MAX_LOG_BYTES: u64 = 256 << 10;
/// How long a writer waits for another, in steps of a millisecond. It must stay below the hook's deadline.
const MAX_WAITS: i32 = 3000;

/// A ledger in SQLite.
pub struct Sqlite {
    /// Shared with shelves, which read within the open transaction.
    connection: Shared,
    /// The write-ahead log, which is folded into the file when it has grown.
    log: Option<PathBuf>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Connection>>);

impl Shared {
    fn get(&self) -> MutexGuard<'_, Connection> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Sqlite {
    /// Opens the ledger at `path`, and makes it, readable only by its owner, if it is not there.
    pub fn open(path: &Path) -> Result<Self> {
        if !path.exists() {
            create_private(path)?;
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(path, flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(32);
        connection.busy_handler(Some(|waits| {
            std::thread::sleep(Duration::from_millis(1));
            waits < MAX_WAITS
        }))?;
        if version(&connection)? == 0 {
            // SQLite does not wait for its lock when it changes the journal mode, so first users queue here.
            let queue = create_private(&with_suffix(path, "-lock"))?;
            queue.lock()?;
            initialise(&mut connection)?;
        }
        // A commit survives a crash of the process. Only a power cut can lose the latest ones.
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        Ok(Self {
            connection: Shared(Arc::new(connection.into())),
            log: Some(with_suffix(path, "-wal")),
        })
    }

    /// A ledger that lasts as long as the value.
    pub fn in_memory() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        initialise(&mut connection)?;
        Ok(Self { connection: Shared(Arc::new(connection.into())), log: None })
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn create_private(path: &Path) -> Result<fs::File> {
    let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    folder.recursive(true).create(path.parent().unwrap_or(path))?;
    Ok(file.create(true).append(true).open(path)?)
}

fn version(connection: &Connection) -> Result<u32> {
    match connection.query_row("PRAGMA user_version", [], |row| row.get(0))? {
        version if version > FORMAT_VERSION => Err(Error::Newer(version)),
        version => Ok(version),
    }
}

fn initialise(connection: &mut Connection) -> Result<()> {
    if version(connection)? != 0 {
        return Ok(());
    }
    if connection.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get(0))? {
        return Err(Error::Foreign);
    }
    connection.query_row("PRAGMA journal_mode = WAL", [], |_| Ok(()))?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(include_str!("schema.sql"))?;
    transaction.pragma_update(None, "user_version", FORMAT_VERSION)?;
    Ok(transaction.commit()?)
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        if self
            .log
            .as_ref()
            .and_then(|log| fs::metadata(log).ok())
            .is_some_and(|log| log.len() > MAX_LOG_BYTES)
        {
            // If others are busy, a later process does it. The log holds the records safely until then.
            let _ = self.connection.get().busy_timeout(Duration::ZERO);
            let _ =
                self.connection.get().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()));
        }
    }
}

impl Ledger for Sqlite {
    fn begin<'a>(&'a mut self, session: &'a str) -> Result<Box<dyn Transaction + 'a>> {
        self.connection.get().execute_batch("BEGIN IMMEDIATE")?;
        let mut open = Open { connection: &self.connection, session, length: 0, head: Vec::new() };
        let head = head_of(&self.connection.get(), session)?;
        (open.length, open.head) = head;
        Ok(Box::new(open))
    }

    fn session(&self, session: &str, scope: &str) -> Result<(u64, Vec<(String, String)>)> {
        let connection = self.connection.get();
        Ok((
            head_of(&connection, session)?.0.unsigned_abs(),
            state_of(&connection, session, scope)?,
        ))
    }

    fn counts(&self, scope: &Scope, visit: &mut dyn FnMut(Count)) -> Result<()> {
        sqlite_marks::counts(&self.connection.get(), scope, visit)
    }

    fn listed(
        &self,
        counter: [&str; 2],
        scope: &Scope,
        before: u64,
        limit: usize,
    ) -> Result<Vec<u64>> {
        sqlite_marks::listed(&self.connection.get(), counter, scope, before, limit)
    }

    fn subjects(&self) -> Result<Vec<[String; 2]>> {
        sqlite_marks::subjects(&self.connection.get())
    }

    fn head(&self) -> Result<u64> {
        let head: Option<i64> =
            self.connection.get().query_row("SELECT max(id) FROM records", [], |row| row.get(0))?;
        Ok(head.unwrap_or_default().unsigned_abs())
    }

    fn freeze(&self, is_frozen: bool) -> Result<()> {
        Ok(self.connection.get().execute_batch(if is_frozen { "BEGIN" } else { "ROLLBACK" })?)
    }

    fn scan(&self, order: Order<'_>, visit: &mut dyn FnMut(Link)) -> Result<()> {
        let connection = self.connection.get();
        let mut query = connection.prepare_cached(&format!(
            "SELECT session, position, hash, body, id FROM records {}",
            match order {
                Order::BySession => "ORDER BY 1, 2",
                Order::ByArrival => "ORDER BY id",
                Order::One(_) => "WHERE id = ?",
                Order::Within(..) => "WHERE session = ? AND position BETWEEN ? AND ? ORDER BY 2",
            }
        ))?;
        let bound = |position| i64::try_from(position).unwrap_or(i64::MAX);
        let mut rows = match order {
            Order::Within(session, first, last) => {
                query.query(params![session, bound(first), bound(last)])?
            }
            Order::One(id) => query.query([bound(id)])?,
            _ => query.query([])?,
        };
        while let Some(row) = rows.next()? {
            let bytes = |column| Ok::<_, rusqlite::Error>(row.get_ref(column)?.as_bytes()?);
            let session = String::from_utf8_lossy(bytes(0)?);
            visit(Link {
                id: row.get::<_, i64>(4)?.unsigned_abs(),
                session: &session,
                position: row.get::<_, i64>(1)?.unsigned_abs(),
                hash: bytes(2)?,
                body: bytes(3)?,
            });
        }
        Ok(())
    }
}

/// The session's length, and the hash of its last record.
fn head_of(connection: &Connection, session: &str) -> Result<(i64, Vec<u8>)> {
    let mut query = connection.prepare_cached(
        "SELECT position, hash FROM records WHERE session = ? ORDER BY position DESC LIMIT 1",
    )?;
    Ok(query
        .query_row([session], |row| Ok((row.get(0)?, row.get(1)?)))
        .optional()?
        .unwrap_or_default())
}

fn state_of(connection: &Connection, session: &str, scope: &str) -> Result<Vec<(String, String)>> {
    let mut query = connection
        .prepare_cached("SELECT key, value FROM state WHERE session = ? AND scope = ?")?;
    let parts = query.query_map([session, scope], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(parts.collect::<rusqlite::Result<_>>()?)
}

struct Open<'a> {
    connection: &'a Shared,
    session: &'a str,
    length: i64,
    head: Vec<u8>,
}

impl Transaction for Open<'_> {
    fn length(&self) -> u64 {
        self.length.unsigned_abs()
    }

    fn state(&self, scope: &str) -> Result<Vec<(String, String)>> {
        state_of(&self.connection.get(), self.session, scope)
    }

    fn shelf(&self) -> Shelf {
        let connection = self.connection.clone();
        Box::new(move |scope, key| {
            let connection = connection.get();
            let mut query = connection.prepare_cached(
                "SELECT value FROM state WHERE session = '' AND scope = ? AND key = ?",
            )?;
            Ok(query.query_row([scope, key], |row| row.get(0)).optional()?)
        })
    }

    fn recorded(&self, once: &str) -> Result<Option<String>> {
        let connection = self.connection.get();
        let mut query =
            connection.prepare_cached("SELECT body FROM records WHERE session = ? AND once = ?")?;
        Ok(query.query_row([self.session, once], |row| row.get(0)).optional()?)
    }

    fn append(self: Box<Self>, entry: &Entry) -> Result<()> {
        let hash = chain::link(&self.head, self.session, self.length() + 1, entry.body.as_bytes());
        let (transaction, session, length) = (self.connection.get(), self.session, self.length);
        let record = transaction
            .prepare_cached("INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)")?
            .insert(params![session, length + 1, hash, entry.once, entry.body])?;
        let own = entry.state.iter().map(|(scope, key, value)| (session, scope, key, Some(value)));
        let shelved =
            entry.shelved.iter().map(|((scope, key), value)| ("", scope, key, value.as_ref()));
        for (session, scope, key, value) in own.chain(shelved) {
            match value {
                Some(value) => transaction
                    .prepare_cached("INSERT INTO state VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value")?
                    .execute([session, scope, key, value])?,
                None => transaction
                    .prepare_cached("DELETE FROM state WHERE session = ? AND scope = ? AND key = ?")?
                    .execute([session, scope, key])?,
            };
        }
        sqlite_marks::add(&transaction, session, (self.length() + 1, record), entry.marks)?;
        Ok(transaction.execute_batch("COMMIT")?)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        let connection = self.connection.get();
        if !connection.is_autocommit() {
            // If even this fails, closing the connection undoes the transaction.
            let _ = connection.execute_batch("ROLLBACK");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Mark, Subject, verify};

    fn ledger_with(records: usize) -> Sqlite {
        let mut ledger = Sqlite::in_memory().unwrap();
        for index in 0..records {
            let subject =
                Subject { position: 1, time: 0, project: "/p", agent: Some("child"), role: None };
            let marks =
                [Mark { subject, metric: "event", key: "stop".into(), amount: 2, is_listed: true }];
            let state = [(String::new(), "last".to_owned(), index.to_string())];
            let entry = Entry {
                body: &format!("record {index}"),
                state: &state,
                marks: &marks,
                ..Entry::default()
            };
            ledger.begin("s").unwrap().append(&entry).unwrap();
        }
        ledger
    }

    #[test]
    fn state_and_counters_move_with_the_records() {
        let mut ledger = ledger_with(3);
        for (agent, expected) in [(None, 6), (Some("child"), 6), (Some("main"), 0), (Some("*"), 0)]
        {
            let (scope, mut amount) =
                (Scope { agent: agent.map(Into::into), ..Scope::default() }, 0);
            ledger.counts(&scope, &mut |count| amount += count.amount).unwrap();
            let listed = ledger.listed(["event", "stop"], &scope, u64::MAX, 9).unwrap();
            assert_eq!((amount, listed.len()), (expected, expected.min(1) as usize), "{agent:?}");
        }
        assert_eq!(
            ledger.begin("s").unwrap().state("").unwrap(),
            [("last".to_owned(), "2".to_owned())]
        );
        assert_eq!(ledger.begin("other").unwrap().length(), 0);
        assert_eq!(
            verify(&ledger).unwrap(),
            crate::Verification { sessions: 1, records: 3, breaks: vec![] }
        );
    }

    #[test]
    fn tampering_breaks_the_chain_where_it_happened() {
        for (tamper, position) in [
            ("UPDATE records SET body = 'forged' WHERE position = 1", 1),
            ("DELETE FROM records WHERE position = 2", 2),
            ("UPDATE records SET session = 'a'", 1),
        ] {
            let ledger = ledger_with(3);
            ledger.connection.get().execute_batch(tamper).unwrap();
            assert_eq!(verify(&ledger).unwrap().breaks[0].position, position, "{tamper}");
        }
    }

    #[test]
    fn another_database_is_left_untouched() {
        for setup in ["PRAGMA user_version = 99", "CREATE TABLE theirs (x)"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("ledger.db");
            Connection::open(&path).unwrap().execute_batch(setup).unwrap();
            let before = fs::read(&path).unwrap();
            assert!(matches!(Sqlite::open(&path), Err(Error::Newer(99) | Error::Foreign)));
            assert_eq!(fs::read(&path).unwrap(), before);
        }
    }
}
