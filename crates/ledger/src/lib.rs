//! Stores what happened: a hash chain of records per session, each session's state, and counters.
//!
//! Start from [`Ledger`], which is opened at a [`Location`]: a SQLite file, or with the feature `postgres`, a URL.
//!
//! A record, the state that it leads to and the counters that it moves are committed together, so
//! they cannot disagree, and neither a decision nor a report has to read the records. The ledger does
//! not know what they mean: to it they are text. Whoever can write a database can also recompute its
//! hashes, so each one is noted outside it too, and [`Ledger::verify`] holds the two against each other.

mod backup;
mod chain;
mod compression;
mod counters;
mod database;
mod deltas;
mod full_disk;
mod heads;
mod health;
mod keys;
mod location;
mod private;
mod pruning;
mod reading;
mod spool;
mod transaction;
mod verify;

pub use backup::Backup;
pub use chain::{ChainedRecord, digest, hex, link, unhex};
use database::SharedConnection;
pub use database::{Deadline, PATIENCE};
pub use deltas::{Aggregation, Count, CounterDelta, RecordFilter, Subject, day_of, now};
use heads::Heads;
pub use keys::{Key, PublicKey};
pub use location::Location;
pub use private::{append_private, lock_file, write_private};
pub use reading::ScanOrder;
pub use spool::{Spool, Spooled};
pub use transaction::{KeyValueReader, NewRecord, Transaction};
pub use verify::{Break, Cause, Verification};

/// Each takes a database from the format before to its own. The first makes format 1.
const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql")];
/// The format that this version writes.
pub const FORMAT_VERSION: u32 = MIGRATIONS.len() as u32;

/// Why the ledger cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A later Snaffle wrote it.
    #[error("it has format {0}, from a newer Snaffle; this one knows format {FORMAT_VERSION}")]
    Newer(u32),
    /// It is some other program's database.
    #[error("it is not a Snaffle ledger")]
    Foreign,
    /// Another writer has held it for too long.
    #[error("database is locked")]
    Locked,
    /// The disk has no room for a write, or has failed one.
    #[error("{0}")]
    Full(String),
    /// The file's structure is broken.
    #[error("{0}")]
    Damaged(String),
    /// The database refused, or cannot be reached.
    #[error("{0}")]
    Database(String),
    /// One of the files beside the database cannot be used.
    #[error("{}: {cause}", path.display())]
    File {
        /// Which.
        path: std::path::PathBuf,
        /// Why.
        cause: std::io::Error,
    },
}

impl Error {
    /// Whether a lack of room on a disk may be the cause.
    pub fn is_full(&self) -> bool {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match self {
            Self::File { cause, .. } => {
                matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge)
            }
            other => matches!(other, Self::Full(_)),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Database(format!("something stored is unreadable: {error}"))
    }
}

fn in_file(path: &std::path::Path) -> impl Fn(std::io::Error) -> Error {
    |cause| Error::File { path: path.to_owned(), cause }
}

/// The result of a ledger operation.
pub type Result<T> = std::result::Result<T, Error>;

/// One connection to a store of records, state and counters.
pub struct Ledger {
    database: SharedConnection,
    heads: Heads,
    location: Location,
    /// During a [`group_commit`](Self::group_commit), the records that await the commit.
    group: Option<Vec<transaction::Appended>>,
}

impl Ledger {
    /// Opens the ledger, and makes or migrates it if need be. One of a newer format is left untouched.
    pub fn open(location: &Location) -> Result<Self> {
        let mut database = database::open(location)?;
        database::migrate(&mut *database, MIGRATIONS)?;
        Ok(Self {
            heads: Heads::new(location, database.writer()),
            database: SharedConnection::new(database),
            location: location.clone(),
            group: None,
        })
    }

    /// Whether its file is still the one that was opened. If not, open the ledger again.
    pub fn is_current(&self) -> bool {
        self.database.get().is_current()
    }

    /// Where opening put a write-ahead log that did not belong to the file, if it found one.
    pub fn stale_log(&self) -> Option<std::path::PathBuf> {
        self.database.get().stale_log()
    }
}
