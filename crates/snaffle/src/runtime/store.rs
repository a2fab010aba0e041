//! Keeps sessions' state in memory, in step with the ledger if there is one.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use snaffle_engine::{Observed, Record, State, Writes};
use snaffle_evolution::{Archive, Figure, Metric, Scope, Stored, Tally};
use snaffle_ledger::{Entry, FORMAT_VERSION, Ledger, Sqlite};

use super::{Decided, lock};
use crate::Error;

/// With a ledger, memory is only a cache of this many sessions.
const MAX_CACHED: usize = 1024;

pub(super) struct Store {
    path: Option<PathBuf>,
    open: Option<Open>,
    sessions: HashMap<String, Arc<State>>,
    /// Without a ledger, the latest records that asked for approval.
    asked: VecDeque<Stored>,
    /// Without a ledger, the values that belong to no session.
    shelf: Arc<Mutex<Writes>>,
    /// Without a ledger, the counters.
    pub(super) tally: Tally,
    /// Without a ledger, the sessions that have ended and may yet resume, each with its length then.
    ended: VecDeque<(String, u64)>,
}

pub(super) struct Open {
    ledger: Box<dyn Ledger>,
    path: PathBuf,
    notice: Option<String>,
}

impl Store {
    pub(super) fn new(path: Option<PathBuf>) -> Self {
        Self {
            path,
            open: None,
            sessions: HashMap::new(),
            asked: VecDeque::new(),
            shelf: Arc::default(),
            tally: Tally::default(),
            ended: VecDeque::new(),
        }
    }

    /// Runs `decide` on the session's state, and commits the record with the state that it leaves.
    pub(super) fn process<E: From<Error>>(
        &mut self,
        session: &str,
        agent: Option<&str>,
        once: Option<&str>,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<Decided, E> {
        let Some(path) = &self.path else { return self.process_in_memory(session, agent, decide) };
        // Both are put back only on success, so after a failure the ledger is opened and read afresh.
        let mut open = self.open.take().map_or_else(|| Open::at(path), Ok)?;
        let cached = self.sessions.remove(session);
        let (decided, state) = open.process(session, agent, once, cached, decide)?;
        if self.sessions.len() >= MAX_CACHED {
            self.sessions.clear();
        }
        self.sessions.extend(state.map(|state| (session.to_owned(), state)));
        self.open = Some(open);
        Ok(decided)
    }

    fn process_in_memory<E>(
        &mut self,
        session: &str,
        agent: Option<&str>,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<Decided, E> {
        let state = self.sessions.entry(session.to_owned()).or_default();
        let Ok(()) = Arc::make_mut(state).enter(agent, |_| Ok::<_, Infallible>(Vec::new()));
        let shelf = self.shelf.clone();
        let fetch = move |scope: &str, key: &str| {
            Ok(lock(&shelf).get(&(scope.into(), key.into())).cloned().flatten())
        };
        let (record, written) =
            state.with_shelf(Box::new(fetch), |state| decide(state, Vec::new()));
        let (record, length, mut shelf) = (record?, state.events(), lock(&self.shelf));
        for (address, value) in written {
            if value.is_some() {
                shelf.insert(address, value)
            } else {
                shelf.remove(&address)
            };
        }
        self.tally.add_record(&record, length, &Scope::default());
        if record.judgement.verdict.request.is_some() {
            self.asked.push_front(Stored { id: 0, position: length, record: record.clone() });
            self.asked.truncate(MAX_CACHED);
        }
        if agent.is_none() && record.observation.what == Observed::SessionEnd {
            self.ended.push_back((session.to_owned(), length));
            if self.ended.len() > MAX_CACHED
                && let Some((oldest, length)) = self.ended.pop_front()
                && self.sessions.get(&oldest).is_some_and(|state| state.events() == length)
            {
                self.sessions.remove(&oldest);
            }
        }
        Ok(Decided { record, is_repeat: false })
    }

    /// The latest records that asked for approval, the newest first.
    pub(super) fn asked(&mut self, limit: usize) -> Result<Vec<Stored>, Error> {
        if self.path.is_none() {
            return Ok(self.asked.iter().take(limit).cloned().collect());
        }
        let asked = Figure::of(Metric::Requests, "");
        self.read(|ledger| Archive(ledger).behind(&asked, &Scope::default(), u64::MAX, limit))
    }

    /// Asks something about what a session's agents share.
    pub(super) fn peek<T>(
        &mut self,
        session: &str,
        question: impl FnOnce(&State) -> T,
    ) -> Result<T, Error> {
        if self.path.is_none() {
            return Ok(question(&self.sessions.get(session).cloned().unwrap_or_default()));
        }
        self.read(|ledger| Ok(question(&Archive(ledger).state(session)?)))
    }

    pub(super) fn read<T>(
        &mut self,
        query: impl FnOnce(&mut dyn Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        let path = self.path.as_ref().ok_or(Error::NoLedger)?;
        let mut open = self.open.take().map_or_else(|| Open::at(path), Ok)?;
        let answer = open.read(query)?;
        self.open = Some(open);
        Ok(answer)
    }
}

fn failed(path: &Path) -> impl Fn(snaffle_ledger::Error) -> Error {
    |cause| Error::Ledger { path: path.to_owned(), cause }
}

impl Open {
    pub(super) fn at(path: &Path) -> Result<Self, Error> {
        match Sqlite::open(path) {
            Err(newer @ snaffle_ledger::Error::Newer(_)) => {
                let side = path.with_extension(format!("v{FORMAT_VERSION}.db"));
                let notice = format!(
                    "Snaffle: {} is left untouched, because {newer}. Recording in {}.",
                    path.display(),
                    side.display()
                );
                Ok(Self {
                    ledger: Box::new(Sqlite::open(&side).map_err(failed(&side))?),
                    path: side,
                    notice: Some(notice),
                })
            }
            opened => Ok(Self {
                ledger: Box::new(opened.map_err(failed(path))?),
                path: path.to_owned(),
                notice: None,
            }),
        }
    }

    pub(super) fn read<T>(
        &mut self,
        query: impl FnOnce(&mut dyn Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        query(&mut *self.ledger).map_err(failed(&self.path))
    }

    fn process<E: From<Error>>(
        &mut self,
        session: &str,
        agent: Option<&str>,
        once: Option<&str>,
        cached: Option<Arc<State>>,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<(Decided, Option<Arc<State>>), E> {
        let failed = failed(&self.path);
        let transaction = self.ledger.begin(session).map_err(&failed)?;
        let unreadable = |error: serde_json::Error| failed(std::io::Error::from(error).into());
        if let Some(body) =
            once.map(|key| transaction.recorded(key)).transpose().map_err(&failed)?.flatten()
        {
            return Ok((
                Decided {
                    record: serde_json::from_str(&body).map_err(unreadable)?,
                    is_repeat: true,
                },
                cached,
            ));
        }

        // Another process may have moved the session on since it was cached.
        let length = transaction.length();
        let mut state = match cached.filter(|state| state.events() == length) {
            Some(state) => state,
            None => {
                Arc::new(State::restore(length, transaction.state(State::SHARED).map_err(&failed)?))
            }
        };
        Arc::make_mut(&mut state)
            .enter(agent, |scope| transaction.state(scope))
            .map_err(&failed)?;
        let (shelf, notices) = (transaction.shelf(), self.notice.iter().cloned().collect());
        let fetch =
            move |scope: &str, key: &str| shelf(scope, key).map_err(|error| error.to_string());
        let (record, written) = state.with_shelf(Box::new(fetch), |state| decide(state, notices));
        let mut record = record?;
        let kept = Arc::make_mut(&mut state);
        const DAMAGED: &str = "Snaffle: part of this session's stored state was unreadable, and has been started afresh.";
        if kept.is_damaged() && kept.first_notice(DAMAGED) {
            record.judgement.verdict.notices.push(DAMAGED.to_owned());
        }

        let entry = Entry {
            body: &serde_json::to_string(&record).map_err(unreadable)?,
            once,
            state: &kept.take_changes(),
            shelved: &Vec::from_iter(written),
            marks: &snaffle_evolution::marks(&record, length + 1),
        };
        transaction.append(&entry).map_err(&failed)?;
        Ok((Decided { record, is_repeat: false }, Some(state)))
    }
}
