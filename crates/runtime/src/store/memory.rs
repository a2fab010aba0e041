//! What a runtime without a ledger keeps in its place.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use snaffle_engine::{ALARM, Observed, Record, State, Writes};
use snaffle_event::Position;
use snaffle_evolution::{RecordFilter, Stored, Tally};

use super::Address;
use crate::threads::lock;

/// How many requests, and how many sessions that have ended and may yet resume, are kept.
const MAX_KEPT: usize = 1024;

type KeyedValues = Arc<Mutex<Writes>>;

#[derive(Default)]
pub(crate) struct Memory {
    sessions: HashMap<String, SessionMemory>,
    /// The values that belong to no session.
    shared: KeyedValues,
    /// The latest records that asked for approval, the newest first.
    pub(crate) asked: VecDeque<Stored>,
    pub(crate) tally: Tally,
    /// Each with the position of its end.
    ended: VecDeque<(String, Position)>,
}

#[derive(Default)]
struct SessionMemory {
    state: Arc<State>,
    values: KeyedValues,
}

fn is_sessions_own(scope: &str) -> bool {
    scope.starts_with('.')
}

impl Memory {
    pub(super) fn begin<'a>(&'a mut self, address: Address<'a>) -> MemoryTransaction<'a> {
        let session = self.sessions.entry(address.session.to_owned()).or_default();
        let state = Arc::make_mut(&mut session.state);
        let Ok(()) = state.enter(address.agent, |_| Ok::<_, Infallible>(Vec::new()));
        let own = session.values.clone();
        let shared = self.shared.clone();
        state.attach_store(Box::new(move |scope, key| {
            let values = lock(if is_sessions_own(scope) { &own } else { &shared });
            Ok(values.get(&(scope.into(), key.into())).cloned().flatten())
        }));
        MemoryTransaction { own: session.values.clone(), memory: self, address, is_attached: true }
    }

    pub(super) fn state(&self, session: &str) -> Arc<State> {
        self.sessions.get(session).map(|session| session.state.clone()).unwrap_or_default()
    }

    /// Each session that has an alarm, with its time.
    pub(crate) fn alarms(&self) -> Vec<(String, String)> {
        let key = (ALARM.to_owned(), String::new());
        let alarm = |(id, session): (&String, &SessionMemory)| {
            Some((id.clone(), lock(&session.values).get(&key)?.clone()?))
        };
        self.sessions.iter().filter_map(alarm).collect()
    }

    /// Forgets the session that ended first if too many have, unless it has gone on since.
    fn note_end(&mut self, session: &str, last: Position) {
        self.ended.push_back((session.to_owned(), last));
        if self.ended.len() > MAX_KEPT
            && let Some((oldest, last)) = self.ended.pop_front()
            && self.state(&oldest).position() == last
        {
            self.sessions.remove(&oldest);
        }
    }
}

pub(crate) struct MemoryTransaction<'a> {
    memory: &'a mut Memory,
    address: Address<'a>,
    own: KeyedValues,
    is_attached: bool,
}

impl MemoryTransaction<'_> {
    pub(super) fn state(&mut self) -> &mut Arc<State> {
        &mut self.memory.sessions.entry(self.address.session.to_owned()).or_default().state
    }

    pub(super) fn commit(mut self, record: Record) -> Record {
        self.is_attached = false;
        let state = Arc::make_mut(self.state());
        let position = state.position();
        for ((scope, key), value) in state.detach_store() {
            let mut values =
                lock(if is_sessions_own(&scope) { &self.own } else { &self.memory.shared });
            match value {
                Some(_) => values.insert((scope, key), value),
                None => values.remove(&(scope, key)),
            };
        }
        self.memory.tally.add_record(&record, position, &RecordFilter::default());
        if record.judgement.verdict.request.is_some() {
            self.memory.asked.push_front(Stored { id: 0, position, record: record.clone() });
            self.memory.asked.truncate(MAX_KEPT);
        }
        if self.address.agent.is_none() && record.observation.what == Observed::SessionEnd {
            self.memory.note_end(self.address.session, position);
        }
        record
    }
}

impl Drop for MemoryTransaction<'_> {
    fn drop(&mut self) {
        if self.is_attached {
            Arc::make_mut(self.state()).detach_store();
        }
    }
}
