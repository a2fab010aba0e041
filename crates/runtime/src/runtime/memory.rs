//! What a runtime without a ledger keeps in its place.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use snaffle_engine::{ALARM, Observed, Record, State, Writes};
use snaffle_evolution::{Scope, Stored, Tally};

use super::Decided;
use super::store::Address;
use crate::threads::lock;

/// How many requests, and how many sessions that have ended and may yet resume, are kept.
const MAX_KEPT: usize = 1024;

type Shelf = Arc<Mutex<Writes>>;

#[derive(Default)]
pub(super) struct Memory {
    /// Each session's state, and the values of its own.
    sessions: HashMap<String, (Arc<State>, Shelf)>,
    /// The values that belong to no session.
    shelf: Shelf,
    /// The latest records that asked for approval, the newest first.
    pub(super) asked: VecDeque<Stored>,
    pub(super) tally: Tally,
    /// Each with its length when it ended.
    ended: VecDeque<(String, u64)>,
}

impl Memory {
    pub(super) fn process<E>(
        &mut self,
        Address { session, agent, .. }: Address,
        decide: impl FnOnce(&mut Arc<State>, Vec<String>) -> Result<Record, E>,
    ) -> Result<Decided, E> {
        let (state, own) = self.sessions.entry(session.to_owned()).or_default();
        let Ok(()) = Arc::make_mut(state).enter(agent, |_| Ok::<_, Infallible>(Vec::new()));
        let shelves = [self.shelf.clone(), own.clone()];
        let fetch = move |scope: &str, key: &str| {
            Ok(lock(&shelves[usize::from(scope.starts_with('.'))])
                .get(&(scope.into(), key.into()))
                .cloned()
                .flatten())
        };
        Arc::make_mut(state).attach_store(Box::new(fetch));
        let record = decide(state, Vec::new());
        let written = Arc::make_mut(state).detach_store();
        let (record, length) = (record?, state.events());
        for (address, value) in written {
            let mut shelf = lock(if address.0.starts_with('.') { own } else { &self.shelf });
            drop(if value.is_some() {
                shelf.insert(address, value)
            } else {
                shelf.remove(&address)
            });
        }
        self.tally.add_record(&record, length, &Scope::default());
        if record.judgement.verdict.request.is_some() {
            self.asked.push_front(Stored { id: 0, position: length, record: record.clone() });
            self.asked.truncate(MAX_KEPT);
        }
        if agent.is_none() && record.observation.what == Observed::SessionEnd {
            self.ended.push_back((session.to_owned(), length));
            if self.ended.len() > MAX_KEPT
                && let Some((oldest, length)) = self.ended.pop_front()
                && self.state(&oldest).events() == length
            {
                self.sessions.remove(&oldest);
            }
        }
        Ok(Decided { record, is_repeat: false })
    }

    pub(super) fn state(&self, session: &str) -> Arc<State> {
        self.sessions.get(session).map(|(state, _)| state.clone()).unwrap_or_default()
    }

    /// Each session that has an alarm, with its time.
    pub(super) fn alarms(&self) -> Vec<(String, String)> {
        let address = (ALARM.to_owned(), String::new());
        let alarm = |(session, (_, own)): (&String, &(_, Shelf))| {
            Some((session.clone(), lock(own).get(&address)?.clone()?))
        };
        self.sessions.iter().filter_map(alarm).collect()
    }
}
