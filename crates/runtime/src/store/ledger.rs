//! A store in a ledger: its connection, its transactions, and a cache of sessions' state.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use snaffle_engine::{Record, State, Writes};
use snaffle_event::{Event, Position};
use snaffle_ledger::{Ledger, Location, NewRecord};

use super::{Address, Transaction};
use crate::{Decided, Error};

const MAX_CACHED: usize = 1024;
/// A dead connection fails sooner than this. A later failure comes from waiting for a lock, which is not repeated.
const AT_ONCE: Duration = Duration::from_millis(500);
const DAMAGED: &str =
    "Snaffle: part of this session's stored state was unreadable, and has been started afresh.";

pub(crate) fn ledger_error(location: &Location) -> impl Fn(snaffle_ledger::Error) -> Error + Copy {
    |cause| Error::Ledger { place: location.to_string(), is_file: !location.is_concurrent(), cause }
}

pub(crate) struct OpenLedger {
    pub(crate) ledger: Ledger,
    pub(crate) opening: Opening,
}

/// Where a ledger was opened, and what the person should be told about that.
pub(crate) struct Opening {
    pub(crate) location: Location,
    pub(super) notice: Option<String>,
}

impl Opening {
    pub(crate) fn error(&self) -> impl Fn(snaffle_ledger::Error) -> Error + Copy {
        ledger_error(&self.location)
    }
}

impl OpenLedger {
    pub(crate) fn at(location: &Location) -> Result<Self, Error> {
        let (ledger, location, notice) = match Ledger::open(location) {
            Err(newer @ snaffle_ledger::Error::Newer(_)) => {
                let side = location.aside();
                let notice = format!(
                    "Snaffle: {location} is left untouched, because {newer}. Recording in {side}."
                );
                (Ledger::open(&side), side, Some(notice))
            }
            opened => (opened, location.clone(), None),
        };
        let ledger = ledger.map_err(ledger_error(&location))?;
        let replaced = ledger.stale_log().map(|log| {
            format!(
                "Snaffle: {location} was replaced by a copy, so its old log was moved to {}. `snaffle audit verify` shows what the copy lacks.",
                log.display()
            )
        });
        Ok(Self { ledger, opening: Opening { location, notice: notice.or(replaced) } })
    }

    pub(crate) fn read<T>(
        &mut self,
        question: impl FnOnce(&mut Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        question(&mut self.ledger).map_err(self.opening.error())
    }
}

/// Keeps a ledger open for as long as it works. After a failure, it is opened afresh.
pub(crate) struct Connection {
    location: Location,
    /// From earlier events.
    kept: Option<OpenLedger>,
    /// Opened for the current transaction. [`release`](Self::release) makes it the kept one.
    fresh: Option<OpenLedger>,
    cache: Cache,
}

/// What one transaction leaves for the next.
#[derive(Default)]
struct Cache {
    /// Each state with the hash of the record that it follows.
    sessions: HashMap<String, ([u8; 32], Arc<State>)>,
    /// The latest transaction has neither committed nor rolled back cleanly.
    is_unsettled: bool,
}

impl Connection {
    pub(crate) fn new(location: Location) -> Self {
        Self { location, kept: None, fresh: None, cache: Cache::default() }
    }

    pub(crate) fn close(&mut self) {
        self.kept = None;
    }

    /// Called when the store is unlocked.
    pub(super) fn release(&mut self) {
        self.kept = self.fresh.take().or(self.kept.take());
        if std::mem::take(&mut self.cache.is_unsettled) {
            self.close();
        }
    }

    /// Records that went to a file which has been moved or replaced would be lost.
    fn close_if_moved(&mut self) {
        self.kept.take_if(|open| !open.ledger.is_current());
    }

    /// A connection that was kept may have died with its server, so a question that fails on one is asked again.
    pub(super) fn read<T>(
        &mut self,
        question: impl Fn(&mut Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        loop {
            self.close_if_moved();
            let may_retry = self.kept.is_some() && self.location.is_concurrent();
            let mut open = self.kept.take().map_or_else(|| OpenLedger::at(&self.location), Ok)?;
            match open.read(&question) {
                Err(_) if may_retry => {}
                answer => return answer.inspect(|_| self.kept = Some(open)),
            }
        }
    }

    pub(super) fn begin<'a>(
        &'a mut self,
        address: Address<'a>,
    ) -> Result<LedgerTransaction<'a>, Error> {
        self.close_if_moved();
        self.cache.is_unsettled = true;
        let started = Instant::now();
        let on_kept =
            self.kept.as_mut().map(|open| (open.ledger.begin(address.session), &open.opening));
        // A connection that was kept may have died with its server.
        let is_dead = matches!(on_kept, Some((Err(_), _)))
            && self.location.is_concurrent()
            && started.elapsed() < AT_ONCE;
        let (begun, opening) = match on_kept {
            Some(on_kept) if !is_dead => on_kept,
            _ => {
                let open = self.fresh.insert(OpenLedger::at(&self.location)?);
                (open.ledger.begin(address.session), &open.opening)
            }
        };
        begun
            .and_then(|begun| LedgerTransaction::new(begun, opening, &mut self.cache, address))
            .map_err(opening.error())
    }

    /// Has `decide` commit each of `events` in turn, up to the first that it does not, all under one real commit.
    pub(crate) fn group_commit<'a>(
        &mut self,
        events: impl Iterator<Item = (&'a Event, Option<&'a str>)>,
        decide: impl Fn(Transaction, &Event) -> Result<Option<Decided>, Error>,
    ) -> Result<Vec<Decided>, Error> {
        self.close_if_moved();
        let mut open = self.kept.take().map_or_else(|| OpenLedger::at(&self.location), Ok)?;
        let group = open.ledger.group_commit(|ledger| {
            let mut group = Vec::new();
            for (event, key) in events {
                let begun = ledger.begin(&event.session)?;
                let address = Address::of(event, key);
                let transaction =
                    LedgerTransaction::new(begun, &open.opening, &mut self.cache, address)?;
                match decide(Transaction::Ledger(transaction), event) {
                    Ok(Some(decided)) => group.push(decided),
                    Err(Error::Ledger { cause, .. }) => return Err(cause),
                    Ok(None) | Err(_) => break,
                }
            }
            Ok(group)
        });
        group.map_err(open.opening.error()).inspect(|_| self.kept = Some(open))
    }
}

/// A session's state, which fetches the values that are stored by key from a transaction.
pub(crate) struct LoadedState {
    pub(crate) state: Arc<State>,
    /// Why a fetch has failed, if one has.
    failure: Arc<OnceLock<String>>,
}

impl LoadedState {
    pub(crate) fn restore(
        from: &snaffle_ledger::Transaction,
    ) -> snaffle_ledger::Result<Arc<State>> {
        Ok(Arc::new(State::restore(from.length(), from.state(State::SHARED)?)))
    }

    pub(crate) fn attach(mut state: Arc<State>, to: &snaffle_ledger::Transaction) -> Self {
        let values = to.key_value_reader();
        let failure = Arc::new(OnceLock::new());
        let noted = failure.clone();
        Arc::make_mut(&mut state).attach_store(Box::new(move |scope, key| {
            values(scope, key).map_err(|error| noted.get_or_init(|| error.to_string()).clone())
        }));
        Self { state, failure }
    }

    /// Gives the values that were changed. A verdict that rests on a failed fetch must not be kept, so that is an error.
    pub(crate) fn detach(&mut self) -> snaffle_ledger::Result<Writes> {
        let written = Arc::make_mut(&mut self.state).detach_store();
        match self.failure.get() {
            Some(cause) => Err(snaffle_ledger::Error::Database(cause.clone())),
            None => Ok(written),
        }
    }
}

pub(crate) struct LedgerTransaction<'a> {
    pub(super) loaded: LoadedState,
    pub(super) opening: &'a Opening,
    begun: snaffle_ledger::Transaction<'a>,
    cache: &'a mut Cache,
    address: Address<'a>,
}

impl<'a> LedgerTransaction<'a> {
    fn new(
        begun: snaffle_ledger::Transaction<'a>,
        opening: &'a Opening,
        cache: &'a mut Cache,
        address: Address<'a>,
    ) -> snaffle_ledger::Result<Self> {
        let mut state = match cache.sessions.remove(address.session) {
            // Otherwise another process has moved the session on since it was cached.
            Some((hash, state)) if hash == begun.hash() => state,
            _ => LoadedState::restore(&begun)?,
        };
        Arc::make_mut(&mut state).enter(address.agent, |scope| begun.state(scope))?;
        Ok(Self { loaded: LoadedState::attach(state, &begun), opening, begun, cache, address })
    }

    pub(super) fn recorded(&self) -> snaffle_ledger::Result<Option<Record>> {
        let Some(key) = self.address.idempotency_key else { return Ok(None) };
        Ok(self.begun.recorded(key)?.as_deref().map(serde_json::from_str).transpose()?)
    }

    pub(super) fn commit(mut self, mut record: Record) -> snaffle_ledger::Result<Record> {
        let written = self.loaded.detach()?;
        let position = Position(self.begun.length()).next();
        let state = Arc::make_mut(&mut self.loaded.state);
        if state.is_damaged() && state.first_notice(DAMAGED) {
            record.judgement.verdict.notices.push(DAMAGED.to_owned());
        }
        let hash = self.begun.append(&NewRecord {
            body: &serde_json::to_string(&record)?,
            signs: record.is_milestone(),
            idempotency_key: self.address.idempotency_key,
            state: &state.take_changes(),
            keyed: &Vec::from_iter(written),
            deltas: &snaffle_evolution::counter_deltas(&record, position),
        })?;
        self.cache.is_unsettled = false;
        if self.cache.sessions.len() >= MAX_CACHED {
            self.cache.sessions.clear();
        }
        // A record that the engine has not seen, such as a decision on a proposal, does not move the state on.
        if state.position() == position {
            self.cache.sessions.insert(self.address.session.to_owned(), (hash, self.loaded.state));
        }
        Ok(record)
    }

    pub(super) fn roll_back(mut self) -> snaffle_ledger::Result<()> {
        self.loaded.detach()?;
        self.cache.is_unsettled = false;
        Ok(())
    }
}
