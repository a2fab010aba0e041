//! Stores what happened: a hash chain of records per session, each session's state, and counters.
//!
//! Start from the [`Ledger`] trait and its implementation [`Sqlite`].
//!
//! A record, the state that it leads to and the counters that it moves are committed together, so
//! they cannot disagree, and neither a decision nor a report has to read the records. The ledger does
//! not know what they mean: to it they are text.

mod chain;
mod marks;
mod sqlite;
mod sqlite_marks;

pub use chain::{Break, Verification, digest, hex, verify};
pub use marks::{Count, Mark, Scope, Subject, day_of};
pub use sqlite::{FORMAT_VERSION, Sqlite};

/// Why the ledger cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A later Snaffle wrote it.
    #[error("it has format {0}, from a newer Snaffle; this one knows format {FORMAT_VERSION}")]
    Newer(u32),
    /// It is some other program's database.
    #[error("it is not a Snaffle ledger")]
    Foreign,
    /// The database refused.
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// The result of a ledger operation.
pub type Result<T> = std::result::Result<T, Error>;

/// Gives the value that is stored under a scope and a key.
pub type Shelf = Box<dyn Fn(&str, &str) -> Result<Option<String>> + Send + Sync>;

/// A store of records, state and counters.
pub trait Ledger: Send {
    /// Starts work on `session`. Nobody else can append to it until the transaction ends.
    fn begin<'a>(&'a mut self, session: &'a str) -> Result<Box<dyn Transaction + 'a>>;

    /// How many records `session` has, and its state in `scope`, without waiting for a writer.
    fn session(&self, session: &str, scope: &str) -> Result<(u64, Vec<(String, String)>)>;

    /// Visits the counters within `scope`. One metric and key may come many times, and the amounts add up.
    fn counts(&self, scope: &Scope, visit: &mut dyn FnMut(Count)) -> Result<()>;

    /// The ids of the latest `limit` records below `before` that are listed under a metric and key, the newest first.
    fn listed(
        &self,
        counter: [&str; 2],
        scope: &Scope,
        before: u64,
        limit: usize,
    ) -> Result<Vec<u64>>;

    /// Each project and role that has counters. An agent without a role has an empty one.
    fn subjects(&self) -> Result<Vec<[String; 2]>>;

    /// The id of the latest record, or 0.
    fn head(&self) -> Result<u64>;

    /// With `true`, makes all reads see the ledger as it is now, until this is called with `false`.
    fn freeze(&self, is_frozen: bool) -> Result<()>;

    /// Visits records.
    fn scan(&self, order: Order<'_>, visit: &mut dyn FnMut(Link)) -> Result<()>;
}

/// Which records are visited, and in what order. A session's own always come in theirs.
#[derive(Debug, Clone, Copy)]
pub enum Order<'a> {
    /// One session after another.
    BySession,
    /// As they were appended.
    ByArrival,
    /// Those of one session, from one position to another.
    Within(&'a str, u64, u64),
    /// The one with this id.
    One(u64),
}

/// Exclusive access to one session. Dropping it changes nothing.
pub trait Transaction {
    /// How many records the session has.
    fn length(&self) -> u64;

    /// The session's state in `scope`, as keys and values.
    fn state(&self, scope: &str) -> Result<Vec<(String, String)>>;

    /// A way to fetch values that belong to no session. They cannot change until the transaction ends.
    fn shelf(&self) -> Shelf;

    /// The body of the session's record that was appended with this [`Entry::once`] key.
    fn recorded(&self, once: &str) -> Result<Option<String>>;

    /// Appends the entry and commits.
    fn append(self: Box<Self>, entry: &Entry) -> Result<()>;
}

/// A record, with all that is committed along with it.
#[derive(Debug, Clone, Default)]
pub struct Entry<'a> {
    /// The record itself.
    pub body: &'a str,
    /// A key that makes it safe to submit the same event again.
    pub once: Option<&'a str>,
    /// The state that changed, as scope, key and value.
    pub state: &'a [(String, String, String)],
    /// Values that belong to no session, as scope, key and value. `None` removes one.
    pub shelved: &'a [((String, String), Option<String>)],
    /// What to add to the counters.
    pub marks: &'a [Mark<'a>],
}

/// A stored record with its place in the chain.
#[derive(Debug, Clone, Copy)]
pub struct Link<'a> {
    /// Its place among all records, in the order of their arrival.
    pub id: u64,
    /// The session's id.
    pub session: &'a str,
    /// Its position in the session, from 1.
    pub position: u64,
    /// The hash of this record and all before it.
    pub hash: &'a [u8],
    /// The record itself.
    pub body: &'a [u8],
}
