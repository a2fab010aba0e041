//! The little that the ledger needs of a database, so that its SQL is written once.

mod patience;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod sqlite;
mod stale_log;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use patience::{Deadline, PATIENCE};

use crate::{Error, Location, Result, compression};

/// A parameter, or a column of a row.
#[derive(Debug, Clone, Copy)]
pub(crate) enum SqlValue<'a> {
    Text(Option<&'a str>),
    Number(i64),
    Bytes(&'a [u8]),
    /// Text as it was read, which someone may have left invalid.
    RawText(&'a [u8]),
}

macro_rules! params {
    ($($value:expr),*) => { &[$($crate::database::SqlValue::from($value)),*] as &[_] };
}
pub(crate) use params;

macro_rules! values {
    ($($kind:ty => $make:expr),*) => {$(
        impl<'a> From<$kind> for SqlValue<'a> {
            fn from(value: $kind) -> Self {
                $make(value)
            }
        }
    )*};
}
values!(
    &'a str => |text| SqlValue::Text(Some(text)),
    Option<&'a str> => SqlValue::Text,
    i64 => SqlValue::Number,
    u64 => |count| SqlValue::Number(i64::try_from(count).unwrap_or(i64::MAX)),
    &'a [u8] => SqlValue::Bytes
);

fn wrong_type() -> Error {
    Error::Database("a column holds the wrong type of value".into())
}

impl<'a> SqlValue<'a> {
    pub(crate) fn bytes(self) -> Result<&'a [u8]> {
        match self {
            Self::Bytes(bytes) | Self::RawText(bytes) => Ok(bytes),
            _ => Err(wrong_type()),
        }
    }

    /// A record's body. One that does not inflate is given as it is stored, so that it fails its hash.
    pub(crate) fn record(self) -> Result<Cow<'a, [u8]>> {
        match self {
            Self::Bytes(deflated) => {
                Ok(compression::inflate(deflated).map_or(deflated.into(), Cow::Owned))
            }
            Self::Number(number) => Ok(number.to_string().into_bytes().into()),
            text => text.bytes().map(Cow::Borrowed),
        }
    }

    pub(crate) fn text(self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| wrong_type())
    }

    pub(crate) fn string(self) -> Result<String> {
        self.text().map(str::to_owned)
    }

    pub(crate) fn number(self) -> Result<i64> {
        if let Self::Number(number) = self { Ok(number) } else { Err(wrong_type()) }
    }

    pub(crate) fn count(self) -> Result<u64> {
        self.number().map(|number| number.max(0).unsigned_abs())
    }
}

/// Something that one transaction at a time can hold. Two names may share one, which only costs time.
#[derive(Clone, Copy)]
pub(crate) struct Lock<'a>(
    #[cfg_attr(not(feature = "postgres"), expect(dead_code, reason = "SQLite has one lock"))]
    [&'a str; 5],
);

impl<'a> Lock<'a> {
    pub(crate) fn on<const N: usize>(name: [&'a str; N]) -> Self {
        Self(std::array::from_fn(|at| name.get(at).copied().unwrap_or_default()))
    }
}

pub(crate) enum Access<'a> {
    /// One snapshot.
    Read,
    Write(Lock<'a>),
}

type RowVisitor<'a> = &'a mut dyn FnMut(&[SqlValue]) -> Result<()>;

/// Statements are in SQLite's words, with numbered parameters. Text comes back raw.
pub(crate) trait Database: Send {
    fn query(&mut self, sql: &str, values: &[SqlValue], visit: RowVisitor) -> Result<()>;

    /// Runs an `INSERT` into a table that has an `id`, and gives that.
    fn insert(&mut self, sql: &str, values: &[SqlValue]) -> Result<u64>;

    /// Runs statements that take no parameters.
    fn script(&mut self, sql: &str) -> Result<()>;

    fn begin(&mut self, access: Access) -> Result<()>;

    /// Holds `lock` until the transaction ends.
    fn lock(&mut self, _lock: Lock) -> Result<()> {
        Ok(())
    }

    /// The ledger's format, or 0 if there is none yet.
    fn format(&mut self) -> Result<u32>;

    /// Runs a migration within the open transaction, and notes the format that it leads to.
    fn upgrade(&mut self, migration: &str, format: u32) -> Result<()>;

    /// Prepares a database that holds no ledger yet.
    fn adopt(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether records are deflated before they are stored.
    fn deflates(&self) -> bool {
        false
    }

    /// See [`Ledger::release_space`](crate::Ledger::release_space).
    fn release_space(&mut self, _may_rewrite: bool) -> Result<()> {
        Ok(())
    }

    fn check_integrity(&mut self) -> Result<()> {
        Ok(())
    }

    /// See [`Ledger::is_current`](crate::Ledger::is_current).
    fn is_current(&self) -> bool {
        true
    }

    /// See [`Ledger::stale_log`](crate::Ledger::stale_log).
    fn stale_log(&self) -> Option<PathBuf> {
        None
    }

    /// Tells this machine from others that write to the same database.
    fn writer(&self) -> String {
        "local".into()
    }
}

impl dyn Database + '_ {
    pub(crate) fn execute(&mut self, sql: &str, values: &[SqlValue]) -> Result<()> {
        self.query(sql, values, &mut |_| Ok(()))
    }

    pub(crate) fn all<T>(
        &mut self,
        sql: &str,
        values: &[SqlValue],
        read: impl Fn(&[SqlValue]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.query(sql, values, &mut |row| read(row).map(|item| all.push(item))).map(|()| all)
    }

    /// The answer to a query that gives at most one row.
    pub(crate) fn one<T>(
        &mut self,
        sql: &str,
        values: &[SqlValue],
        read: impl Fn(&[SqlValue]) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, values, read)?.pop())
    }
}

/// The one connection, which a [`KeyValueReader`](crate::KeyValueReader) uses too, so that it reads within the open transaction.
#[derive(Clone)]
pub(crate) struct SharedConnection(Arc<Mutex<Box<dyn Database>>>);

impl SharedConnection {
    pub(crate) fn new(database: Box<dyn Database>) -> Self {
        Self(Arc::new(database.into()))
    }

    pub(crate) fn get(&self) -> MutexGuard<'_, Box<dyn Database>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn open(location: &Location) -> Result<Box<dyn Database>> {
    match &location.url {
        None => Ok(Box::new(sqlite::Sqlite::open(&location.file)?)),
        #[cfg(feature = "postgres")]
        Some(url) => Ok(Box::new(postgres::Postgres::connect(url)?)),
        #[cfg(not(feature = "postgres"))]
        Some(_) => {
            Err(Error::Database("this Snaffle was built without the feature `postgres`".into()))
        }
    }
}

/// All the steps are one transaction, so a database is never left between two formats.
pub(crate) fn migrate(database: &mut dyn Database, migrations: &[&str]) -> Result<()> {
    let due = |database: &mut dyn Database| {
        let format = database.format()?;
        migrations.get(format as usize..).map(|due| (format, due)).ok_or(Error::Newer(format))
    };
    match due(database)? {
        (_, []) => return Ok(()),
        (0, _) => database.adopt()?,
        _ => {}
    }
    database.begin(Access::Write(Lock::on(["format"])))?;
    let (format, due) = due(database)?;
    for (format, migration) in (format + 1..).zip(due) {
        database.upgrade(migration, format)?;
    }
    database.script("COMMIT")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MIGRATIONS;

    #[test]
    fn migrations_run_once_in_order_and_all_or_none() {
        let folder = tempfile::tempdir().unwrap();
        let location = Location::from(folder.path().join("ledger.db"));
        let migrated =
            |more: &[&str]| migrate(&mut *open(&location).unwrap(), &[MIGRATIONS, more].concat());
        let add = "INSERT INTO state VALUES ('s', '', 'k', 'v')";
        let format = || open(&location).unwrap().format().unwrap();
        migrated(&[]).unwrap();
        assert!(migrated(&[add, "not SQL"]).is_err() && format() == crate::FORMAT_VERSION);
        for _ in 0..2 {
            migrated(&[add, "UPDATE state SET value = value || '2'"]).unwrap();
        }
        let values =
            open(&location).unwrap().all("SELECT value FROM state", &[], |row| row[0].string());
        assert_eq!(values.unwrap(), ["v2"]);
        assert!(matches!(migrated(&[]), Err(Error::Newer(newer)) if newer == format()));
    }
}
