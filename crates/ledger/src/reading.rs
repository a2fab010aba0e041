//! Reads records and state, without waiting for a writer.

use crate::database::{Access, Database, SqlValue, params};
use crate::{ChainedRecord, Ledger, Result};

/// Which records are visited, and in what order. A session's own always come in theirs.
#[derive(Debug, Clone, Copy)]
pub enum ScanOrder<'a> {
    /// One session after another.
    BySession,
    /// As they were appended.
    ByArrival,
    /// Those of one session, from one position to another.
    Within(&'a str, u64, u64),
    /// The one with this id.
    One(u64),
}

impl Ledger {
    /// How many records `session` has had, and its state in `scope`.
    pub fn session(&self, session: &str, scope: &str) -> Result<(u64, Vec<(String, String)>)> {
        let mut database = self.database.get();
        Ok((database.last_of(session)?.0, database.state_of(session, scope)?))
    }

    /// The value under `scope` and `key` that belongs to no session.
    pub fn keyed_value(&self, scope: &str, key: &str) -> Result<Option<String>> {
        self.database.get().fetch("", scope, key)
    }

    /// Each session that has something in the scope `.alarm`, with its value.
    pub fn alarms(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT session, value FROM state WHERE scope = '.alarm'";
        self.database.get().all(sql, &[], |row| Ok((row[0].string()?, row[1].string()?)))
    }

    /// The id of the latest record, or 0.
    pub fn head(&self) -> Result<u64> {
        let sql = "SELECT id FROM records ORDER BY id DESC LIMIT 1";
        Ok(self.database.get().one(sql, &[], |row| row[0].count())?.unwrap_or(0))
    }

    /// Runs `read`, which sees the ledger as it is now throughout.
    pub fn as_of_now<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        self.database.get().begin(Access::Read)?;
        // A database takes its snapshot at the first question.
        let result = self.head().and_then(|_| read());
        let ended = self.database.get().script("ROLLBACK");
        result.and_then(|value| ended.map(|()| value))
    }

    /// Visits the records that have not been pruned.
    pub fn scan(&self, order: ScanOrder, visit: &mut dyn FnMut(ChainedRecord)) -> Result<()> {
        self.scan_all(order, &mut |record| {
            if !record.is_pruned() {
                visit(record)
            }
        })
    }

    /// Visits records, and the anchors that pruning has left.
    pub fn scan_all(&self, order: ScanOrder, visit: &mut dyn FnMut(ChainedRecord)) -> Result<()> {
        let (rest, values): (_, &[SqlValue]) = match order {
            ScanOrder::BySession => ("ORDER BY 1, 2", &[]),
            ScanOrder::ByArrival => ("ORDER BY id", &[]),
            ScanOrder::One(id) => ("WHERE id = ?1", params![id]),
            ScanOrder::Within(session, first, last) => (
                "WHERE session = ?1 AND position BETWEEN ?2 AND ?3 ORDER BY 2",
                params![session, first, last],
            ),
        };
        let sql = format!("SELECT session, position, hash, body, id FROM records {rest}");
        self.database.get().query(&sql, values, &mut |row| {
            let session = &String::from_utf8_lossy(row[0].bytes()?);
            visit(ChainedRecord {
                id: row[4].count()?,
                session,
                position: row[1].count()?,
                hash: row[2].bytes()?,
                body: &row[3].record()?,
            });
            Ok(())
        })
    }
}

impl dyn Database + '_ {
    /// The session's length, and the hash of its last record.
    pub(crate) fn last_of(&mut self, session: &str) -> Result<(u64, Vec<u8>)> {
        let sql =
            "SELECT position, hash FROM records WHERE session = ?1 ORDER BY position DESC LIMIT 1";
        let last =
            self.one(sql, params![session], |row| Ok((row[0].count()?, row[1].bytes()?.into())))?;
        Ok(last.unwrap_or_default())
    }

    pub(crate) fn state_of(&mut self, session: &str, scope: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT key, value FROM state WHERE session = ?1 AND scope = ?2";
        self.all(sql, params![session, scope], |row| Ok((row[0].string()?, row[1].string()?)))
    }
}
