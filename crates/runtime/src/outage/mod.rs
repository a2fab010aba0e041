//! Answers an event while the ledger cannot be written, and keeps it for later.

mod deferred;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use deferred::Deferred;
pub(crate) use deferred::new_key;
use snaffle_engine::{CallOutcome, Observation, Observed, Record, State, Status};
use snaffle_event::{Decision, Event, EventBody, HookPoint, Verdict};
use snaffle_ledger::Deadline;

use crate::events::clean_output;
use crate::judge::fault;
use crate::store::{LoadedState, OpenLedger};
use crate::{Error, Handled, Project, Runtime};

/// How long reading the history may take. The event has already waited for the lock, and the hook's deadline is near.
const FOR_HISTORY: Duration = Duration::from_millis(500);
/// With more events than this waiting in a session, going through them all for each new one would take too long.
const MAX_PREVIEWED: usize = 256;
/// This many are gone through even past the deadline, so that a slow machine still has some history.
const ALWAYS_PREVIEWED: usize = 4;
/// Stands for an output that is not kept. An empty one could be taken for a quiet pass.
const NOT_KEPT: &str = "[not kept]";

/// An event whose ledger, or server, is out.
struct Outage<'a> {
    runtime: &'a Runtime,
    event: &'a Event,
    /// The idempotency key that it is spooled under.
    key: Option<&'a str>,
    error: &'a Error,
}

impl Runtime {
    /// The verdict that is left to give after `error`.
    pub(crate) fn judge_after_failure(
        &self,
        event: &Event,
        key: Option<&str>,
        error: &Error,
    ) -> Handled {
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
        let outage = Outage { runtime: self, event, key, error };
        Error::catching(|| outage.handle()).flatten().unwrap_or_else(|error| unjudged(&error))
    }
}

impl Outage<'_> {
    /// Judges the event by what can still be read, and spools it.
    fn handle(&self) -> Result<Handled, Error> {
        let Self { runtime, event, error, .. } = *self;
        tracing::error!(%error, "deciding without writing to the ledger");
        let informed = self.decide_with_history();
        let has_history = informed.is_some();
        let mut record = match informed {
            Some(record) => record,
            None => self.decide(&mut Arc::default())?,
        };
        // Nobody could answer a request that is not in the ledger.
        record.judgement.verdict.request = None;
        if !has_history {
            soften(event, &mut record.judgement.verdict);
        }
        if let Err(cause) = self.defer(&record, has_history) {
            runtime.note_loss(&event.session);
            let verdict = &mut record.judgement.verdict;
            soften(event, verdict);
            verdict.notices.push(format!(
                "Snaffle: this event is lost, since it could be neither recorded ({error}) nor kept for later ({cause})."
            ));
        }
        runtime.tell_of_loss(event, &mut record.judgement.verdict);
        clean_output(event, &mut record);
        Ok(Handled { called_at: None, fault: Some(error.to_string()), ..Handled::of(record) })
    }

    fn decide(&self, state: &mut Arc<State>) -> Result<Record, Error> {
        let judge = &self.runtime.judge;
        Ok(judge.decide(judge.observe(self.event, state)?, state, Vec::new(), Some(self.error)))
    }

    /// Decides on the session's committed state, moved on by its events that wait. It takes no lock, and stores nothing.
    fn decide_with_history(&self) -> Option<Record> {
        let Self { runtime, event, error, .. } = *self;
        let deadline = Instant::now() + FOR_HISTORY;
        let _deadline = Deadline::at(deadline);
        // A database server that is out of reach would only be waited for again.
        let Error::Ledger { is_file, cause, .. } = error else { return None };
        if !is_file && !matches!(cause, snaffle_ledger::Error::Locked) {
            return None;
        }
        // They are read before the snapshot is taken, so that each is in at least one of the two.
        let mut entries = runtime.spooled();
        entries.retain(|entry| entry.is_of(&event.session));
        if entries.len() > MAX_PREVIEWED {
            return None;
        }
        let waiting: Vec<_> =
            entries.iter().filter_map(|entry| deferred::read(entry).ok()?).collect();
        let mut open = OpenLedger::at(runtime.ledger.as_ref()?).ok()?;
        let snapshot = open.ledger.snapshot(&event.session).ok()?;
        let mut loaded = LoadedState::attach(LoadedState::restore(&snapshot).ok()?, &snapshot);
        let enter = |state: &mut Arc<State>, event: &Event| {
            Arc::make_mut(state).enter(event.agent.as_deref(), |scope| snapshot.state(scope)).ok()
        };
        let mut keys = HashSet::new();
        for (count, deferred) in waiting.iter().enumerate() {
            if count >= ALWAYS_PREVIEWED && Instant::now() > deadline {
                return None;
            }
            if keys.insert(&deferred.key) && snapshot.recorded(&deferred.key).ok()?.is_none() {
                let earlier = deferred.event().ok()?;
                enter(&mut loaded.state, &earlier)?;
                deferred.apply(&runtime.judge, &earlier, &mut loaded.state).ok()?;
            }
        }
        enter(&mut loaded.state, event)?;
        let record = self.decide(&mut loaded.state).ok()?;
        loaded.detach().ok()?;
        Some(record)
    }

    fn defer(&self, record: &Record, has_history: bool) -> Result<(), String> {
        let Self { runtime, event, key, .. } = *self;
        let spool = runtime.spool.as_ref().ok_or("this runtime has no folder for that")?;
        let cleaned = cleaned(self, &record.observation, has_history);
        let cleaned = runtime.backend.for_spool(runtime, cleaned);
        let operator = event.id_token.as_ref().map(|token| runtime.identities.verify(token));
        let deferred = Deferred {
            key: key.map_or_else(new_key, str::to_owned),
            event: serde_json::value::to_raw_value(&cleaned).map_err(|error| error.to_string())?,
            observation: has_history.then(|| record.observation.clone()),
            operator: operator.and_then(Result::ok),
            verdict: record.judgement.verdict.clone(),
            cleaning: record.judgement.cleaning.clone(),
        };
        let bytes = serde_json::to_vec(&deferred).map_err(|error| error.to_string())?;
        spool.add(&event.session, &bytes).map_err(|error| error.to_string())
    }
}

/// With nothing remembered, guidance would be repeated and blocks could not be capped.
fn soften(event: &Event, verdict: &mut Verdict) {
    verdict.context = None;
    if event.body.hook_point() != HookPoint::ToolCall {
        verdict.lower_to(Decision::Warn);
    }
}

/// The event with the texts of its observation, which are free of secrets and cut to length.
fn cleaned(outage: &Outage, observation: &Observation, has_history: bool) -> Event {
    let Outage { runtime, event, .. } = *outage;
    let text = || observation.text().to_owned();
    let body = match (&event.body, &observation.what) {
        (EventBody::Prompt { .. }, _) => EventBody::Prompt { text: text() },
        (EventBody::Plan { .. }, _) => EventBody::Plan { text: text() },
        (EventBody::Stop { waiting, .. }, _) => EventBody::Stop { text: text(), waiting: *waiting },
        (EventBody::Error { location, .. }, _) => {
            EventBody::Error { message: text(), location: location.clone() }
        }
        (EventBody::ToolResult { id, ok, exit_code, .. }, Observed::ToolResult(outcome)) => {
            let output = kept_output(runtime, outcome, &observation.root);
            EventBody::ToolResult { id: id.clone(), output, ok: *ok, exit_code: *exit_code }
        }
        (_, Observed::ToolCall(call)) => EventBody::ToolCall {
            id: call.id.clone(),
            tool: call.tool.clone(),
            input: call.input.clone(),
        },
        (_, Observed::Diagnosis(diagnosis)) => EventBody::Diagnosis {
            cause: text(),
            evidence: diagnosis.evidence.clone(),
            unrelated: diagnosis.unrelated,
        },
        (_, Observed::Custom { name, payload }) => {
            EventBody::Custom { name: name.clone(), payload: payload.clone() }
        }
        (without_text, _) => without_text.clone(),
    };
    // Another process may record it, whose own folder and name are not the agent's.
    let cwd = (has_history || event.cwd.is_some()).then(|| observation.cwd.clone());
    let agent_ref = match event.agent {
        None => Some(observation.identity.agent_ref.clone()),
        Some(_) => event.agent_ref.clone(),
    };
    Event { body, cwd, agent_ref, id_token: None, time: Some(observation.time), ..event.clone() }
}

/// Without its call, an output may be a file's contents. It is then kept only if it shows how a check ended.
fn kept_output(runtime: &Runtime, outcome: &CallOutcome, root: &str) -> String {
    let shows_an_end = || {
        let signals = runtime.with_policy(&Project::at(root.as_ref()), |policy| {
            policy.conventions().read(&outcome.output).signals(&[])
        });
        let has_failed = outcome.status == Status::Failed || signals.failed || signals.errors;
        has_failed || signals.passed || signals.built || signals.empty
    };
    if outcome.called_at.is_set() || outcome.output_size == 0 || shows_an_end() {
        outcome.output.clone()
    } else {
        NOT_KEPT.to_owned()
    }
}
