//! Records the events that were answered while the ledger was out, in order and once each.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use snaffle_engine::{Cleaning, Observation, Observed, Record, State};
use snaffle_event::{Event, HookPoint, Person, Verdict};
use snaffle_ledger::{PATIENCE, Spool, Spooled, with_deadline};

use super::Runtime;
use super::store::Address;
use crate::Error;

/// For how long after its arrival an event that has been recorded goes on to those of other sessions.
const FOR_OTHERS: Duration = Duration::from_secs(1);
/// How long a reader waits for the lock before it goes on without the events that wait.
const READER_PATIENCE: Duration = Duration::from_secs(1);
const LOST: &str = "Snaffle: an event of this session could not be recorded, so an edit or a failed check may be \
    unknown. Check the work yourself, and run `snaffle doctor`.";

/// An event that has been answered, and waits in the spool. It holds no more than a record would.
#[derive(Serialize, Deserialize)]
pub struct Deferred {
    /// The idempotency key that it is recorded under.
    pub(super) key: String,
    /// The event, without secrets or a whole output.
    pub(super) event: Box<RawValue>,
    /// What was observed at the time, if the session's history could be read. Otherwise the event is observed again.
    pub(super) observation: Option<Arc<Observation>>,
    pub(super) operator: Option<Person>,
    pub(super) verdict: Verdict,
    pub(super) cleaning: Cleaning,
}

impl Deferred {
    pub(super) fn event(&self) -> Result<Event, Error> {
        Event::from_json(self.event.get()).map_err(unreadable)
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Order(format!("an event that was kept is unreadable: {error}"))
}

/// An idempotency key that no other event has.
pub(super) fn new_key() -> String {
    let random = || RandomState::new().hash_one(());
    format!("{:016x}{:016x}", random(), random())
}

/// `None` if another process has recorded it since it was listed.
pub(super) fn read(entry: &Spooled) -> Result<Option<Deferred>, Error> {
    let bytes = entry.read().map_err(unreadable)?;
    bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(unreadable)).transpose()
}

impl Runtime {
    pub(super) fn spooled(&self) -> Vec<Spooled> {
        self.spool.as_ref().map(Spool::list).unwrap_or_default()
    }

    /// Records those of `waiting` that belong to `session`. Until it succeeds, no newer event of it may be recorded.
    pub(super) fn catch_up(&self, session: &str, waiting: &[Spooled]) -> Result<(), Error> {
        let started = Instant::now();
        for entry in waiting.iter().filter(|entry| entry.is_of(session)) {
            if started.elapsed() > PATIENCE {
                let place =
                    self.spool.iter().map(|spool| spool.folder().display().to_string()).collect();
                let cause =
                    "earlier events are still being recorded, which `snaffle doctor` finishes";
                let cause = snaffle_ledger::Error::Database(cause.into());
                return Err(Error::Ledger { place, is_file: true, cause });
            }
            self.record_spooled(entry)?;
        }
        Ok(())
    }

    /// Records some of `waiting` if nobody is in the way, so that a session's last events need no reader.
    pub(super) fn catch_up_others(&self, waiting: &[Spooled], arrived: Instant) {
        // One is always tried, so that even the slowest machine gets through them.
        let is_in_time =
            |(count, _): &(usize, &Spooled)| *count == 0 || arrived.elapsed() < FOR_OTHERS;
        let mut in_time = waiting.iter().enumerate().take_while(is_in_time).map(|(_, entry)| entry);
        let _ = with_deadline(arrived, || in_time.try_for_each(|entry| self.record_spooled(entry)));
    }

    /// Records every event that was kept while the ledger or the server was out. Gives how many still wait.
    ///
    /// Reports and audits call it themselves.
    pub fn record_waiting(&self) -> usize {
        let waiting = self.spooled();
        let is_recorded = |entry: &&Spooled| {
            with_deadline(Instant::now() + READER_PATIENCE, || self.record_spooled(entry)).is_ok()
        };
        waiting.len() - waiting.iter().take_while(is_recorded).count()
    }

    /// It fails only while the ledger is out. An entry that can never be recorded must not hold up the rest.
    fn record_spooled(&self, entry: &Spooled) -> Result<(), Error> {
        let Some(spool) = &self.spool else { return Ok(()) };
        let record = || match read(entry)? {
            Some(deferred) => self.record_deferred(&deferred),
            None => Ok(()),
        };
        match Error::catching(record).flatten() {
            Ok(()) => spool.remove(entry),
            Err(error) if error.is_outage() => return Err(error),
            Err(error) => {
                tracing::error!(%error, "an event that was kept cannot be recorded");
                spool.reject(entry);
            }
        }
        Ok(())
    }

    fn record_deferred(&self, deferred: &Deferred) -> Result<(), Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.record(deferred, &deferred.key);
        }
        let event = deferred.event()?;
        let address = Address { once: Some(&deferred.key), ..Address::of(&event) };
        let decided = self
            .store(&event.session)?
            .process(address, |state, _| self.apply(deferred, &event, state))?;
        self.announce(&decided);
        Ok(())
    }

    /// Records what another Snaffle has answered while this server was out of its reach.
    pub fn record_relayed(&self, deferred: Deferred) -> Result<(), Error> {
        self.catch_up(&deferred.event()?.session, &self.spooled())?;
        // Facts and people are not taken on the sender's word.
        self.record_deferred(&Deferred { observation: None, operator: None, ..deferred })
    }

    /// Moves the session's state on by `deferred`, under the verdict that it was given.
    pub(super) fn apply(
        &self,
        deferred: &Deferred,
        event: &Event,
        state: &mut Arc<State>,
    ) -> Result<Record, Error> {
        let (mut observation, policy) = self.judge.observe(event, state)?;
        if let Some(earlier) = &deferred.observation {
            let now = std::mem::replace(&mut observation, Observation::clone(earlier));
            // Other events may have been recorded before its call, which then has another position.
            if let (Observed::ToolResult(outcome), Some(now)) =
                (&mut observation.what, now.outcome())
            {
                outcome.called_at = now.called_at;
                outcome.reports_on = now.reports_on;
            }
        }
        if deferred.operator.is_some() {
            observation.identity.operator.clone_from(&deferred.operator);
        }
        observation.given = Some(deferred.verdict.clone().into());
        let mut record = self.judge.decide((observation, policy), state, Vec::new(), None);
        record.judgement.cleaning = deferred.cleaning.clone();
        Ok(record)
    }

    /// Notes that an event of `session` was neither recorded nor kept. The person is told at its next stop.
    pub fn note_loss(&self, session: &str) {
        if let Some(spool) = &self.spool {
            spool.note_loss(session);
        }
    }

    pub(super) fn tell_of_loss(&self, event: &Event, verdict: &mut Verdict) {
        let (Some(spool), HookPoint::Stop) = (&self.spool, event.body.hook_point()) else { return };
        let is_last_word = event.agent.is_none() && !verdict.decision.blocks();
        if spool.has_loss(&event.session, is_last_word) {
            verdict.notices.push(LOST.to_owned());
        }
    }
}
