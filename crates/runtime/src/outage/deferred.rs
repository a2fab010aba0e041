//! Records the events that were answered while the ledger was out, in order and once each.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use snaffle_engine::{Cleaning, Observation, Observed, Record, State};
use snaffle_event::{Event, HookPoint, Person, Verdict};
use snaffle_ledger::{Deadline, PATIENCE, Spool, Spooled};

use crate::judge::Judge;
use crate::{Error, Runtime};

/// For how long after an event's arrival its process goes on recording the deferred events of other sessions.
const FOR_OTHERS: Duration = Duration::from_secs(1);
/// How long a reader waits for the lock before it goes on without the events that wait.
const READER_PATIENCE: Duration = Duration::from_secs(1);
const LOST: &str = "Snaffle: an event of this session could not be recorded, so an edit or a failed check may be \
    unknown. Check the work yourself, and run `snaffle doctor`.";

/// An event that has been answered, and waits in the spool. It holds no more than a record would.
#[derive(Serialize, Deserialize)]
pub struct Deferred {
    /// The idempotency key that it is recorded under.
    pub(crate) key: String,
    /// The event, without secrets or a whole output.
    pub(crate) event: Box<RawValue>,
    /// What was observed at the time, if the session's history could be read. Otherwise the event is observed again.
    pub(crate) observation: Option<Arc<Observation>>,
    pub(crate) operator: Option<Person>,
    pub(crate) verdict: Verdict,
    pub(crate) cleaning: Cleaning,
}

impl Deferred {
    pub(crate) fn event(&self) -> Result<Event, Error> {
        Event::from_json(self.event.get()).map_err(unreadable)
    }

    /// Moves the session's state on by its `event`, under the verdict that was given at the time.
    pub(crate) fn apply(
        &self,
        judge: &Judge,
        event: &Event,
        state: &mut Arc<State>,
    ) -> Result<Record, Error> {
        let mut observed = judge.observe(event, state)?;
        let observation = &mut observed.observation;
        if let Some(earlier) = &self.observation {
            let now = std::mem::replace(observation, Observation::clone(earlier));
            // Other events may have been recorded before its call, which then has another position.
            if let Observed::ToolResult(outcome) = &mut observation.what
                && let Some(now) = now.outcome()
            {
                outcome.called_at = now.called_at;
                outcome.reports_on = now.reports_on;
            }
        }
        if self.operator.is_some() {
            observation.identity.operator.clone_from(&self.operator);
        }
        observation.given = Some(self.verdict.clone().into());
        let mut record = judge.decide(observed, state, Vec::new(), None);
        record.judgement.cleaning = self.cleaning.clone();
        Ok(record)
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Order(format!("an event that was kept is unreadable: {error}"))
}

/// An idempotency key that no other event has.
pub(crate) fn new_key() -> String {
    let random = || RandomState::new().hash_one(());
    format!("{:016x}{:016x}", random(), random())
}

/// `None` if another process has recorded it since it was listed.
pub(crate) fn read(entry: &Spooled) -> Result<Option<Deferred>, Error> {
    let bytes = entry.read().map_err(unreadable)?;
    bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(unreadable)).transpose()
}

impl Runtime {
    pub(crate) fn spooled(&self) -> Vec<Spooled> {
        self.spool.as_ref().map(Spool::list).unwrap_or_default()
    }

    /// Records those of `waiting` that belong to `session`. Until it succeeds, no newer event of it may be recorded.
    pub(crate) fn catch_up(&self, session: &str, waiting: &[Spooled]) -> Result<(), Error> {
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

    /// Records some of `waiting` without waiting for a lock. Otherwise a session that has ended would stay in the spool.
    pub(crate) fn catch_up_others(&self, waiting: &[Spooled], arrived: Instant) {
        let _deadline = Deadline::at(arrived);
        for entry in waiting {
            // The time is looked at afterwards, so that even the slowest machine gets through them.
            if self.record_spooled(entry).is_err() || arrived.elapsed() >= FOR_OTHERS {
                break;
            }
        }
    }

    /// Records every event that was kept while the ledger or the server was out. Gives how many still wait.
    ///
    /// Reports and audits call it themselves.
    pub fn record_waiting(&self) -> usize {
        let waiting = self.spooled();
        let is_recorded = |entry: &&Spooled| {
            let _deadline = Deadline::at(Instant::now() + READER_PATIENCE);
            self.record_spooled(entry).is_ok()
        };
        waiting.len() - waiting.iter().take_while(is_recorded).count()
    }

    /// It fails only while the ledger is out. An entry that can never be recorded must not hold up the rest.
    fn record_spooled(&self, entry: &Spooled) -> Result<(), Error> {
        let Some(spool) = &self.spool else { return Ok(()) };
        let record = || match read(entry)? {
            Some(deferred) => self.backend.record_deferred(self, &deferred),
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

    /// Records what another Snaffle has answered while this server was out of its reach.
    pub fn record_relayed(&self, deferred: Deferred) -> Result<(), Error> {
        self.catch_up(&deferred.event()?.session, &self.spooled())?;
        // Facts and people are not taken on the sender's word.
        let deferred = Deferred { observation: None, operator: None, ..deferred };
        self.backend.record_deferred(self, &deferred)
    }

    /// Notes that an event of `session` was neither recorded nor kept. The person is told at its next stop.
    pub fn note_loss(&self, session: &str) {
        if let Some(spool) = &self.spool {
            spool.note_loss(session);
        }
    }

    pub(crate) fn tell_of_loss(&self, event: &Event, verdict: &mut Verdict) {
        let (Some(spool), HookPoint::Stop) = (&self.spool, event.body.hook_point()) else { return };
        let is_last_word = event.agent.is_none() && !verdict.decision.blocks();
        if spool.has_loss(&event.session, is_last_word) {
            verdict.notices.push(LOST.to_owned());
        }
    }
}
