//! Appends a record together with its state and its counters.

use std::borrow::Cow;

use crate::database::{Access, Database, Lock, SharedConnection, SqlValue, params};
use crate::heads::{Claim, Heads, SIGNED_EVERY};
use crate::{CounterDelta, Ledger, Result, compression, counters, digest, hex, link};

/// An index cannot hold a longer key.
const MAX_KEY_BYTES: usize = 512;

/// Gives the value that is stored under a scope and a key. A scope that starts with a dot is the session's own.
pub type KeyValueReader = Box<dyn Fn(&str, &str) -> Result<Option<String>> + Send + Sync>;

/// A record, with all that is committed along with it.
#[derive(Debug, Clone, Default)]
pub struct NewRecord<'a> {
    /// The record itself.
    pub body: &'a str,
    /// Its head must be signed.
    pub signs: bool,
    /// A key that makes it safe to submit the same event again.
    pub idempotency_key: Option<&'a str>,
    /// The state that changed, as scope, key and value.
    pub state: &'a [(String, String, String)],
    /// Values for the [`KeyValueReader`], as scope, key and value. `None` removes one.
    pub keyed: &'a [((String, String), Option<String>)],
    /// What to add to the counters.
    pub deltas: &'a [CounterDelta<'a>],
}

/// Exclusive access to one session. Dropping it changes nothing.
pub struct Transaction<'a> {
    pub(crate) database: &'a SharedConnection,
    pub(crate) heads: &'a mut Heads,
    pub(crate) session: &'a str,
    pub(crate) length: u64,
    pub(crate) hash: Vec<u8>,
    /// The group that it is a part of, which commits in its place.
    group: Option<&'a mut Vec<Appended>>,
    is_open: bool,
    /// It only reads, and holds no lock.
    is_snapshot: bool,
}

/// A record's session, position and hash.
pub(crate) type Appended = (String, u64, [u8; 32]);

impl Ledger {
    /// Starts work on `session`. Nobody else can append to it until the transaction ends.
    pub fn begin<'a>(&'a mut self, session: &'a str) -> Result<Transaction<'a>> {
        self.enter(session, Access::Write(Lock::on(["session", session])))
    }

    /// Reads `session` as it was last committed, even while another holds the lock. Nothing can be appended.
    pub fn snapshot<'a>(&'a mut self, session: &'a str) -> Result<Transaction<'a>> {
        self.enter(session, Access::Read)
    }

    fn enter<'a>(&'a mut self, session: &'a str, access: Access) -> Result<Transaction<'a>> {
        let Self { database, heads, group, .. } = self;
        let is_open = group.is_none();
        let is_snapshot = matches!(access, Access::Read);
        match access {
            Access::Write(lock) if !is_open => database.get().lock(lock)?,
            access => database.get().begin(access)?,
        }
        let mut open = Transaction {
            database,
            heads,
            session,
            length: 0,
            hash: Vec::new(),
            group: group.as_mut(),
            is_open,
            is_snapshot,
        };
        (open.length, open.hash) = database.get().last_of(session)?;
        Ok(open)
    }

    /// Commits all that `work` appends at once, or if it fails, none. It must fail if an append does.
    pub fn group_commit<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.database.get().begin(Access::Write(Lock::on(["group"])))?;
        self.group = Some(Vec::new());
        let worked = work(self);
        let appended = self.group.take().unwrap_or_default();
        let committed = worked.and_then(|value| {
            commit(&self.database, &mut self.heads, &appended)?;
            Ok(value)
        });
        committed.inspect_err(|_| roll_back(&self.database, &mut self.heads))
    }
}

/// The offers reach their log before the commit, and the confirmations after it.
fn commit(database: &SharedConnection, heads: &mut Heads, appended: &[Appended]) -> Result<()> {
    heads.flush()?;
    database.get().script("COMMIT")?;
    // The records are stored, so a failure here is no error. Without confirmations, all that verification
    // would miss is the loss of the very end of a chain.
    let confirm = |(session, position, hash): &Appended| {
        heads.note(Claim::Confirmed, session, *position, hash, false)
    };
    let _ = appended.iter().try_for_each(confirm).and_then(|()| heads.flush());
    Ok(())
}

fn roll_back(database: &SharedConnection, heads: &mut Heads) {
    heads.forget();
    // If even this fails, closing the connection undoes the transaction.
    let _ = database.get().script("ROLLBACK");
}

/// `key`, or its digest if it is too long for an index.
fn short(key: &str) -> Cow<'_, str> {
    if key.len() > MAX_KEY_BYTES { hex(&digest([key.as_bytes()])).into() } else { key.into() }
}

/// The session that a scope's values belong to.
fn owner<'a>(session: &'a str, scope: &str) -> &'a str {
    if scope.starts_with('.') { session } else { "" }
}

impl dyn Database + '_ {
    /// As [`owner`]. The values of no session are locked as one, after the session and before any counter.
    fn lock_owner<'a>(&mut self, session: &'a str, scope: &str) -> Result<&'a str> {
        let owner = owner(session, scope);
        if owner.is_empty() {
            self.lock(Lock::on(["shelf"]))?;
        }
        Ok(owner)
    }

    pub(crate) fn fetch(&mut self, owner: &str, scope: &str, key: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM state WHERE session = ?1 AND scope = ?2 AND key = ?3";
        self.one(sql, params![owner, &*short(scope), &*short(key)], |row| row[0].string())
    }

    fn store(&mut self, owner: &str, scope: &str, key: &str, value: Option<&str>) -> Result<()> {
        let Some(value) = value else {
            let sql = "DELETE FROM state WHERE session = ?1 AND scope = ?2 AND key = ?3";
            return self.execute(sql, params![owner, scope, key]);
        };
        let sql = "INSERT INTO state VALUES (?1, ?2, ?3, ?4) ON CONFLICT (session, scope, key) DO UPDATE SET value = excluded.value";
        self.execute(sql, params![owner, scope, key, value])
    }
}

impl Transaction<'_> {
    /// How many records the session has had.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// The hash of the latest of them, which stands for all that the session has been through.
    pub fn hash(&self) -> &[u8] {
        &self.hash
    }

    /// The session's state in `scope`, as keys and values.
    pub fn state(&self, scope: &str) -> Result<Vec<(String, String)>> {
        self.database.get().state_of(self.session, scope)
    }

    /// A way to fetch single values. They cannot change until the transaction ends.
    pub fn key_value_reader(&self) -> KeyValueReader {
        let database = self.database.clone();
        let session = self.session.to_owned();
        let is_snapshot = self.is_snapshot;
        Box::new(move |scope, key| {
            let mut database = database.get();
            let owner = match is_snapshot {
                true => owner(&session, scope),
                false => database.lock_owner(&session, scope)?,
            };
            database.fetch(owner, scope, key)
        })
    }

    /// The body of the session's record that was appended with this [`NewRecord::idempotency_key`].
    pub fn recorded(&self, key: &str) -> Result<Option<String>> {
        let sql = "SELECT body FROM records WHERE session = ?1 AND once = ?2";
        self.database.get().one(sql, params![self.session, &*short(key)], |row| {
            Ok(String::from_utf8_lossy(&row[0].record()?).into_owned())
        })
    }

    /// Appends the entry and commits, unless a [group](Ledger::group_commit) will. Gives the record's hash.
    pub fn append(mut self, entry: &NewRecord) -> Result<[u8; 32]> {
        let session = self.session;
        let position = self.length + 1;
        let hash = link(&self.hash, session, position, entry.body.as_bytes());
        {
            let database = &mut **self.database.get();
            for ((scope, key), value) in entry.keyed {
                let owner = database.lock_owner(session, scope)?;
                database.store(owner, &short(scope), &short(key), value.as_deref())?;
            }
            for (scope, key, value) in entry.state {
                database.store(session, scope, key, Some(value))?;
            }
            let text = entry.body.as_bytes();
            let deflated = if database.deflates() { compression::deflate(text) } else { None };
            let body = deflated.as_deref().map_or(SqlValue::from(entry.body), SqlValue::Bytes);
            let id = database.insert(
                "INSERT INTO records (session, position, hash, once, body) VALUES (?1, ?2, ?3, ?4, ?5)",
                params![session, position, &hash[..], entry.idempotency_key.map(short).as_deref(), body],
            )?;
            counters::list(database, session, (position, id), entry.deltas)?;
            counters::add(database, entry.deltas)?;
        }
        let signs = entry.signs || position % SIGNED_EVERY == 1;
        self.heads.note(Claim::Offered, session, position, &hash, signs)?;
        let appended = (session.to_owned(), position, hash);
        match &mut self.group {
            Some(group) => group.push(appended),
            None => self.commit(&[appended])?,
        }
        Ok(hash)
    }

    pub(crate) fn commit(&mut self, appended: &[Appended]) -> Result<()> {
        commit(self.database, self.heads, appended)?;
        self.is_open = false;
        Ok(())
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        if self.is_open {
            roll_back(self.database, self.heads);
        }
    }
}
