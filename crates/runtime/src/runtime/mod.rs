//! The [`Runtime`]: from an event to a stored verdict.

mod approvals;
mod builder;
mod deferred;
mod directives;
mod explanation;
mod fault;
#[cfg(feature = "hosts")]
mod hosts;
mod judge;
mod memory;
mod outage;
mod reading;
mod reviews;
mod stop_checks;
mod store;
mod together;
mod workspaces;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

pub use approvals::{Approval, Request};
pub use builder::Builder;
pub use deferred::Deferred;
pub use directives::By;
pub use explanation::Explanation;
use judge::Judge;
pub(crate) use reviews::kept;
use snaffle_engine::{Cleaning, DueCheck, Observation, Record, State};
use snaffle_event::{Event, EventBody, IdToken, Person, Verdict};
use snaffle_ledger::{Location, PATIENCE, Spool, with_deadline};
pub(crate) use store::ledger_error;
use store::{Address, Open, Store};

use crate::policies::Origin;
use crate::threads::lock;
use crate::{Error, Project};

/// Judges events, keeps each session's state, and records both. It can be shared between threads.
pub struct Runtime {
    judge: Judge,
    /// Each session always goes through the same one.
    stores: Vec<Mutex<Store>>,
    ledger: Option<Location>,
    /// Where events wait while the ledger, or the server, is out.
    spool: Option<Spool>,
    pub(crate) retention: Option<std::time::Duration>,
    observers: Vec<Observer>,
    verifier: Option<Verifier>,
    needs_id_token: bool,
    #[cfg(feature = "client")]
    server: Option<crate::outside::remote::Remote>,
}

type Verifier = Box<dyn Fn(&IdToken) -> Result<Person, String> + Send + Sync>;
type Observer = Box<dyn Fn(&Record) + Send + Sync>;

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
    /// For a result: the position of its call in the session, from 1.
    pub called_at: Option<u64>,
    /// For a call: it was held for a person when it was last sent.
    pub resumes: bool,
    /// For a result that a server has judged: what the agent was to be told of its call.
    pub advice: Option<String>,
    /// Why the event could not be judged or recorded, if it could not.
    pub fault: Option<String>,
}

impl Handled {
    fn of(Record { observation, judgement, .. }: Record, fault: Option<&Error>) -> Self {
        Self {
            verdict: judgement.verdict,
            cleaning: judgement.cleaning,
            called_at: observation.outcome().map(|outcome| outcome.called_at),
            resumes: observation.call().is_some_and(|call| call.resumes),
            advice: None,
            fault: fault.map(Error::to_string),
        }
    }
}

/// Why an event has no verdict yet.
#[derive(Debug, thiserror::Error)]
enum Undecided {
    #[error("checks have to run first")]
    Due(Vec<DueCheck>),
    #[error(transparent)]
    Failed(#[from] Error),
}

impl Runtime {
    /// A runtime like the hook's: the user's and each project's policy, and the user's [`Setup`](crate::Setup).
    pub fn open() -> Result<Self, Error> {
        Ok(crate::Setup::of_user()?.builder()?.build())
    }

    /// Starts from the built-in policy, with state in memory and nothing recorded.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Judges `event`. If Snaffle itself fails, the verdict says so, and refuses what it could not check.
    pub fn handle(&self, event: &Event) -> Verdict {
        self.judge(event, None).verdict
    }

    /// As [`handle`](Self::handle). If the ledger holds an event of this session with the key `once`, gives its verdict.
    pub fn judge(&self, event: &Event, once: Option<&str>) -> Handled {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return Error::catching(|| self.relay(server, event, once))
                .unwrap_or_else(|error| fault::unjudged(event, &error));
        }
        match Error::catching(|| self.try_handle(event, once)).flatten() {
            Ok(decided) => Handled::of(decided.record, None),
            Err(error) => self.despite(event, once, &error),
        }
    }

    /// Has `server` judge `event`, after those of its session that the server has missed.
    #[cfg(feature = "client")]
    fn relay(
        &self,
        server: &crate::outside::remote::Remote,
        event: &Event,
        once: Option<&str>,
    ) -> Handled {
        let arrived = Instant::now();
        let sent = self.judge.for_server(event);
        let key = once.map_or_else(deferred::new_key, str::to_owned);
        let waiting = self.spooled();
        match self.catch_up(&event.session, &waiting).and_then(|()| server.judge(&sent, &key)) {
            Ok(mut handled) => {
                self.tell_of_loss(event, &mut handled.verdict);
                self.catch_up_others(&waiting, arrived);
                handled
            }
            Err(error) => {
                // The server may have recorded it although its answer did not come.
                let body = serde_json::to_vec(&sent).unwrap_or_default();
                self.despite(
                    event,
                    Some(&format!("{}:0", request_key(key.as_bytes(), &body))),
                    &error,
                )
            }
        }
    }

    /// The verdict that is left to give after `error`.
    fn despite(&self, event: &Event, once: Option<&str>, error: &Error) -> Handled {
        let unjudged = |error: &Error| {
            // A call that is not judged does not run, but a result has happened.
            if matches!(event.body, EventBody::ToolResult { .. }) {
                self.note_loss(&event.session);
            }
            fault::unjudged(event, error)
        };
        if error.way_back().is_none() {
            return unjudged(error);
        }
        Error::catching(|| self.during_outage(event, once, error))
            .flatten()
            .unwrap_or_else(|error| unjudged(&error))
    }

    /// Adds to a result's verdict what the agent was to be told of its call.
    pub fn with_advice(&self, result: &Event, handled: Handled) -> Handled {
        let call = || self.record(&result.session, handled.called_at?).ok()?;
        Handled {
            advice: handled.advice.clone().or_else(|| call()?.judgement.verdict.for_agent()),
            ..handled
        }
    }

    /// Fails if a server keeps the records.
    fn here(&self) -> Result<(), Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return Err(Error::Elsewhere(server.name().to_owned()));
        }
        Ok(())
    }

    fn store(&self, session: &str) -> Result<MutexGuard<'_, Store>, Error> {
        self.here()?;
        Ok(lock(
            &self.stores
                [(snaffle_event::text::fingerprint([session]) >> 32) as usize % self.stores.len()],
        ))
    }

    /// A connection of its own, so that a long question holds up no event.
    pub(crate) fn open_ledger(&self) -> Result<Open, Error> {
        let location = self.location()?;
        self.record_waiting();
        Open::at(location)
    }

    /// They are opened again when they are next needed.
    pub(crate) fn close_connections(&self) {
        for store in &self.stores {
            if let Store::Ledger(connection) = &mut *lock(store) {
                connection.close();
            }
        }
    }

    pub(crate) fn location(&self) -> Result<&Location, Error> {
        self.here()?;
        self.ledger.as_ref().ok_or(Error::NoLedger)
    }

    /// Judges `event`, or says why it could not be judged and stored.
    ///
    /// An event whose `once` key the session's ledger already holds is not recorded again.
    pub fn try_handle(&self, event: &Event, once: Option<&str>) -> Result<Decided, Error> {
        let _span = span(event).entered();
        let operator = event.id_token.as_ref().map(|token| self.person(token)).transpose()?;
        // Waiting for earlier events and for this one shares one limit.
        let arrived = Instant::now();
        let mut deadline = arrived + PATIENCE;
        let waiting = self.spooled();
        with_deadline(deadline, || self.catch_up(&event.session, &waiting))?;
        let (mut may_check, mut from_checks) = (true, Verdict::default());
        let mut decided = loop {
            let decide = |state: &mut _, notices| {
                self.attempt(event, operator.as_ref(), may_check, state, notices)
            };
            // The lock is given up before any check runs.
            let result = with_deadline(deadline, || {
                self.store(&event.session)?.process(Address { once, ..Address::of(event) }, decide)
            });
            match result {
                Ok(decided) => break decided,
                Err(Undecided::Failed(error)) => return Err(error),
                Err(Undecided::Due(due)) => {
                    (may_check, from_checks) = (false, self.run_checks(event, &due)?);
                    deadline = Instant::now() + PATIENCE;
                }
            }
        };
        let verdict = &mut decided.record.judgement.verdict;
        from_checks.context.iter().for_each(|context| verdict.add_context(context));
        verdict.notices.extend(from_checks.notices);
        let decided = self.conclude(event, decided);
        self.catch_up_others(&waiting, arrived);
        Ok(decided)
    }

    fn attempt(
        &self,
        event: &Event,
        operator: Option<&Person>,
        may_check: bool,
        state: &mut Arc<State>,
        notices: Vec<String>,
    ) -> Result<Record, Undecided> {
        let mut observed = self.judge.observe(event, state)?;
        observed.0.identity.operator = operator.cloned().or(observed.0.identity.operator.take());
        match may_check.then(|| self.judge.due_checks(&observed, state)) {
            Some(due) if !due.is_empty() => Err(Undecided::Due(due)),
            _ => Ok(self.judge.decide(observed, state, notices, None)),
        }
    }

    /// What follows once the record is committed.
    fn conclude(&self, event: &Event, mut decided: Decided) -> Decided {
        self.announce(&decided);
        self.tell_of_loss(event, &mut decided.record.judgement.verdict);
        clean_output(event, &mut decided.record);
        tracing::debug!(decision = %decided.record.judgement.verdict.decision, "decided");
        decided
    }

    /// No lock is held, so an observer may use the runtime.
    fn announce(&self, decided: &Decided) {
        for observer in self.observers.iter().filter(|_| !decided.is_repeat) {
            if let Err(error) = Error::catching(|| observer(&decided.record)) {
                tracing::error!(%error, "an observer failed");
            }
        }
    }

    /// Judges `event` as the first of a new session, and says what became of each rule. Nothing is kept.
    pub fn explain(&self, event: &Event) -> Result<Explanation, Error> {
        self.judge.explain(event, &mut Arc::default())
    }

    /// Judges `event` in its session, and says what became of each rule.
    pub(crate) fn handle_explained(&self, event: &Event) -> Result<Explanation, Error> {
        let mut trials = Vec::new();
        let decided = self.store(&event.session)?.process(Address::of(event), |state, _| {
            let explanation = self.judge.explain(event, state)?;
            trials = explanation.trials;
            Ok::<_, Error>(explanation.record)
        })?;
        Ok(Explanation { record: decided.record, trials })
    }

    /// Judges a stored observation again, with the facts that were known at the time.
    pub fn rejudge(&self, observation: &Observation) -> Result<Record, Error> {
        let project = Project {
            root: observation.root.clone(),
            repository: observation.project().to_owned(),
            policy: None,
        };
        let decided = self.store(&observation.session)?.process(
            Address { agent: observation.agent.as_deref(), ..Address::main(&observation.session) },
            |state, notices| {
                Ok::<_, Error>(self.judge.decide(
                    (observation.clone(), self.judge.policy_of(&project)),
                    state,
                    notices,
                    None,
                ))
            },
        )?;
        Ok(decided.record)
    }

    /// Compiles and caches the policy of the project at `folder` now, and not at its first event.
    pub fn load_policy(&self, folder: &Path) {
        self.judge.policy_of(&Project::at(folder));
    }

    /// Where its policy's files are, if it has any.
    pub(crate) fn policy_origin(&self) -> Option<Origin> {
        self.judge.origin()
    }
}

/// The idempotency key that a server knows a request by. It covers the body too, so that a reused
/// key never gives one call the verdict on another.
pub fn request_key(given: &[u8], body: &[u8]) -> String {
    snaffle_ledger::hex(&snaffle_ledger::digest([given, body])[..16])
}

fn span(event: &Event) -> tracing::Span {
    tracing::debug_span!("event", session = event.session, hook = %event.body.hook_point())
}

/// The cleaned output joins the verdict only after it is stored, since the ledger keeps no whole outputs.
fn clean_output(event: &Event, record: &mut Record) {
    let mut cleaning = record.judgement.cleaning.clone();
    if let EventBody::ToolResult { output, .. } = &event.body
        && cleaning != Cleaning::default()
    {
        record.judgement.verdict.output = Some(cleaning.apply(output));
    }
}
