//! The [`Runtime`], and what it gives for an event. Its other methods stand with their subjects.

use std::sync::Arc;
use std::time::Duration;

use snaffle_engine::{Cleaning, Observation, Record};
use snaffle_event::{Event, Position, Verdict};
use snaffle_ledger::{Location, Spool};

use crate::backend::Backend;
use crate::judge::{Judge, ObservedEvent};
use crate::people::Identities;
use crate::store::{Address, LockedStore};
use crate::{Builder, Error, Explanation, Project, Setup};

/// Judges events, keeps each session's state, and records both. It can be shared between threads.
pub struct Runtime {
    pub(crate) backend: Box<dyn Backend>,
    /// With a server too, it answers while that is out of reach.
    pub(crate) judge: Judge,
    pub(crate) ledger: Option<Location>,
    /// Where events wait while the ledger, or the server, is out.
    pub(crate) spool: Option<Spool>,
    pub(crate) retention: Option<Duration>,
    pub(crate) observers: Vec<Observer>,
    pub(crate) identities: Identities,
}

pub(crate) type Observer = Box<dyn Fn(&Record) + Send + Sync>;

/// Who speaks in a session, and from where: the fields that all of one agent's, or one person's, events share.
pub(crate) type Sender = Event<()>;

/// An event that has been decided.
#[derive(Debug, Clone)]
pub struct Decided {
    /// The event and its verdict, as the ledger keeps them.
    pub record: Record,
    /// The ledger already held it, so this is the earlier verdict.
    pub is_repeat: bool,
}

/// A verdict, with what an adapter needs to carry it out.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Handled {
    /// The verdict.
    pub verdict: Verdict,
    /// How to clean an output that comes in several pieces.
    pub cleaning: Cleaning,
    /// For a result: the position of its call in the session.
    pub called_at: Option<Position>,
    /// For a call: it was held for a person when it was last sent.
    pub resumes: bool,
    /// For a result that a server has judged: what the agent was to be told of its call.
    pub advice: Option<String>,
    /// Why the event could not be judged or recorded, if it could not.
    pub fault: Option<String>,
}

impl Handled {
    pub(crate) fn of(Record { observation, judgement, .. }: Record) -> Self {
        Self {
            verdict: judgement.verdict,
            cleaning: judgement.cleaning,
            called_at: observation.outcome().map(|outcome| outcome.called_at),
            resumes: observation.call().is_some_and(|call| call.resumes),
            ..Self::default()
        }
    }
}

impl Runtime {
    /// A runtime like the hook's: the user's and each project's policy, and the user's [`Setup`].
    pub fn open() -> Result<Self, Error> {
        Ok(Setup::of_user()?.builder()?.build())
    }

    /// Starts from the built-in policy, with state in memory and nothing recorded.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Judges `event`. If Snaffle itself fails, the verdict says so, and refuses what it could not check.
    pub fn handle(&self, event: &Event) -> Verdict {
        self.judge(event, None).verdict
    }

    /// As [`handle`](Self::handle). If the ledger holds an event of this session with the idempotency `key`, gives its verdict.
    pub fn judge(&self, event: &Event, key: Option<&str>) -> Handled {
        self.backend.judge(self, event, key)
    }

    /// Adds to a result's verdict what the agent was to be told of its call.
    pub fn with_advice(&self, result: &Event, handled: Handled) -> Handled {
        let call = || self.record(&result.session, handled.called_at?).ok()?;
        let advice = handled.advice.clone().or_else(|| call()?.judgement.verdict.for_agent());
        Handled { advice, ..handled }
    }

    /// Judges `event` as the first of a new session, and says what became of each rule. Nothing is kept.
    pub fn explain(&self, event: &Event) -> Result<Explanation, Error> {
        self.judge.explain(event, &mut Arc::default())
    }

    /// Judges a stored observation again, with the facts that were known at the time.
    pub fn rejudge(&self, observation: &Observation) -> Result<Record, Error> {
        let Observation { session, agent, root, .. } = observation;
        let project = Project::recorded(root, observation.project());
        let mut store = self.store(session)?;
        let mut transaction =
            store.begin(Address { agent: agent.as_deref(), ..Address::main(session) })?;
        let in_force = self.judge.policy_of(&project);
        let observed = ObservedEvent { observation: observation.clone(), in_force };
        let notices = transaction.notices();
        let record = self.judge.decide(observed, transaction.state(), notices, None);
        Ok(transaction.commit(record)?.record)
    }

    /// Locks the store that `session` goes through. It fails if a server keeps the records.
    pub(crate) fn store(&self, session: &str) -> Result<LockedStore<'_>, Error> {
        Ok(self.backend.local()?.store(session))
    }
}

/// The idempotency key that a server knows a request by. It covers the body too, so that a reused
/// key never gives one call the verdict on another.
pub fn request_key(given: &[u8], body: &[u8]) -> String {
    snaffle_ledger::hex(&snaffle_ledger::digest([given, body])[..16])
}
