//! Keeps sessions' state: in step with a ledger, or else only in memory.

use std::collections::HashMap;
use std::sync::Arc;

use snaffle_engine::{Record, State, Writes};
use snaffle_evolution::Archive;
use snaffle_ledger::{Entry, Ledger, Location, Transaction};

use super::Decided;
use super::memory::Memory;
use crate::Error;

/// With a ledger, memory is only a cache of this many sessions.
const MAX_CACHED: usize = 1024;

#[expect(clippy::large_enum_variant, reason = "a runtime has at most eight")]
pub(super) enum Store {
    Memory(Memory),
    Ledger(Connection),
}

/// Which session and agent an event belongs to, and the key that makes it safe to send again.
#[derive(Clone, Copy)]
pub(super) struct Address<'a> {
    pub(super) session: &'a str,
    pub(super) agent: Option<&'a str>,
    pub(super) once: Option<&'a str>,
}

impl<'a> Address<'a> {
    pub(super) fn of(event: &'a snaffle_event::Event) -> Self {
        Self { agent: event.agent.as_deref(), ..Self::main(&event.session) }
    }

    pub(super) fn main(session: &'a str) -> Self {
        Self { session, agent: None, once: None }
    }
}

impl Store {
    /// Runs `decide` on the session's state, with any notices, and commits the record with the state that it leaves.
    pub(super) fn process<E: From<Error>>(
        &mut self,
        address: Address,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<Decided, E> {
        match self {
            Self::Memory(memory) => memory.process(address, decide),
            Self::Ledger(connection) => connection.process(address, decide),
        }
    }

    /// Asks something about what a session's agents share.
    pub(super) fn peek<T>(
        &mut self,
        session: &str,
        question: impl FnOnce(&State) -> T,
    ) -> Result<T, Error> {
        match self {
            Self::Memory(memory) => Ok(question(&memory.state(session))),
            Self::Ledger(_) => Ok(question(&self.read(|ledger| Archive(ledger).state(session))?)),
        }
    }

    /// A connection that was kept may have died with its server, so a question that fails on one is asked again.
    pub(super) fn read<T>(
        &mut self,
        question: impl Fn(&mut Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        let Self::Ledger(connection) = self else { return Err(Error::NoLedger) };
        loop {
            let (mut open, may_retry) = connection.take()?;
            match open.read(&question) {
                Err(_) if may_retry => {}
                answer => return answer.inspect(|_| connection.open = Some(open)),
            }
        }
    }
}

pub(super) struct Connection {
    location: Location,
    /// It is put back only while the ledger works, so after a failure that is opened afresh.
    open: Option<Open>,
    /// Each with the hash of the record that it follows.
    sessions: HashMap<String, ([u8; 32], Arc<State>)>,
}

pub(crate) struct Open {
    ledger: Ledger,
    pub(crate) location: Location,
    notice: Option<String>,
}

pub(crate) fn ledger_error(location: &Location) -> impl Fn(snaffle_ledger::Error) -> Error + Copy {
    |cause| Error::Ledger { place: location.to_string(), is_file: !location.is_concurrent(), cause }
}

/// Runs `work` with the ledger's keyed values at hand, and gives those that it has changed.
fn with_values<T>(
    transaction: &Transaction,
    state: &mut Arc<State>,
    work: impl FnOnce(&mut Arc<State>) -> T,
) -> snaffle_ledger::Result<(T, Writes)> {
    let shelf = transaction.shelf();
    let outage = Arc::new(std::sync::OnceLock::new());
    let fetch = {
        let outage = outage.clone();
        move |scope: &str, key: &str| {
            shelf(scope, key).map_err(|error| outage.get_or_init(|| error.to_string()).clone())
        }
    };
    Arc::make_mut(state).attach_store(Box::new(fetch));
    let worked = (work(state), Arc::make_mut(state).detach_store());
    match outage.get() {
        // A verdict that rests on a failed read must not be kept.
        Some(outage) => Err(snaffle_ledger::Error::Database(outage.clone())),
        None => Ok(worked),
    }
}

impl Open {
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
        Ok(Self { ledger, location, notice: notice.or(replaced) })
    }

    /// Runs `work` on the session's state as it was last committed. It takes no lock, and stores nothing.
    pub(super) fn preview<T>(
        &mut self,
        session: &str,
        work: impl FnOnce(&Transaction, &mut Arc<State>) -> T,
    ) -> Result<T, Error> {
        self.read(|ledger| {
            let snapshot = ledger.snapshot(session)?;
            let mut state =
                Arc::new(State::restore(snapshot.length(), snapshot.state(State::SHARED)?));
            Ok(with_values(&snapshot, &mut state, |state| work(&snapshot, state))?.0)
        })
    }

    pub(crate) fn read<T>(
        &mut self,
        question: impl FnOnce(&mut Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        question(&mut self.ledger).map_err(ledger_error(&self.location))
    }
}

impl Connection {
    pub(super) fn new(location: Location) -> Self {
        Self { location, open: None, sessions: HashMap::new() }
    }

    pub(super) fn close(&mut self) {
        self.open = None;
    }

    /// Also says whether it is one to a server that has been idle.
    fn take(&mut self) -> Result<(Open, bool), Error> {
        // Records that went to a file which has been moved or replaced would be lost.
        match self.open.take().filter(|open| open.ledger.is_current()) {
            Some(open) => Ok((open, self.location.is_concurrent())),
            None => Ok((Open::at(&self.location)?, false)),
        }
    }

    fn process<E: From<Error>>(
        &mut self,
        address: Address,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<Decided, E> {
        loop {
            let ((mut open, may_retry), started) = (self.take()?, std::time::Instant::now());
            let (failed, notices) =
                (ledger_error(&open.location), open.notice.iter().cloned().collect());
            let decided = match open.ledger.begin(address.session) {
                // A dead connection fails at once. A lock has been waited for long enough.
                Err(_) if may_retry && started.elapsed().as_millis() < 500 => continue,
                begun => begun.and_then(|transaction| {
                    self.transact(transaction, address, |state| decide(state, notices))
                }),
            };
            let decided = decided.map_err(failed)?;
            self.open = Some(open);
            return decided;
        }
    }

    /// Stores the first of `steps` under one commit, up to one that is not decided.
    pub(super) fn process_together<'a, E, F>(
        &mut self,
        steps: impl Iterator<Item = (Address<'a>, F)>,
    ) -> Result<Vec<Decided>, Error>
    where
        F: FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    {
        let (mut open, _) = self.take()?;
        let decided = open.ledger.group_commit(|ledger| {
            let outcomes = steps.map(|(address, decide)| {
                let notices = open.notice.iter().cloned().collect();
                self.transact(ledger.begin(address.session)?, address, |state| {
                    decide(state, notices)
                })
                .map(Result::ok)
            });
            outcomes.map_while(Result::transpose).collect()
        });
        decided.map_err(ledger_error(&open.location)).inspect(|_| self.open = Some(open))
    }

    fn transact<E>(
        &mut self,
        transaction: Transaction,
        Address { session, agent, once }: Address,
        decide: impl FnOnce(&mut Arc<State>) -> Result<Record, E>,
    ) -> snaffle_ledger::Result<Result<Decided, E>> {
        if let Some(body) = once.map(|key| transaction.recorded(key)).transpose()?.flatten() {
            return Ok(Ok(Decided { record: serde_json::from_str(&body)?, is_repeat: true }));
        }
        // Another process may have moved the session on since it was cached.
        let (length, cached) = (transaction.length(), self.sessions.remove_entry(session));
        let (name, mut state) = match cached.filter(|(_, (hash, _))| hash == transaction.hash()) {
            Some((name, (_, state))) => (name, state),
            None => (
                session.to_owned(),
                Arc::new(State::restore(length, transaction.state(State::SHARED)?)),
            ),
        };
        Arc::make_mut(&mut state).enter(agent, |scope| transaction.state(scope))?;
        let (record, written) = with_values(&transaction, &mut state, decide)?;
        let mut record = match record {
            Ok(record) => record,
            Err(error) => return Ok(Err(error)),
        };
        let kept = Arc::make_mut(&mut state);
        const DAMAGED: &str = "Snaffle: part of this session's stored state was unreadable, and has been started afresh.";
        if kept.is_damaged() && kept.first_notice(DAMAGED) {
            record.judgement.verdict.notices.push(DAMAGED.to_owned());
        }
        let hash = transaction.append(&Entry {
            body: &serde_json::to_string(&record)?,
            signs: record.is_milestone(),
            idempotency_key: once,
            state: &kept.take_changes(),
            shelved: &Vec::from_iter(written),
            marks: &snaffle_evolution::marks(&record, length + 1),
        })?;
        if self.sessions.len() >= MAX_CACHED {
            self.sessions.clear();
        }
        // A record that is not judged leaves the state behind.
        self.sessions.extend((state.events() == length + 1).then_some((name, (hash, state))));
        Ok(Ok(Decided { record, is_repeat: false }))
    }
}
