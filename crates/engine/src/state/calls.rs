//! Calls that are waiting for their result, and what has to outlive them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::text::{clip, distinct, fingerprint, start};
use snaffle_event::{CheckKind, Decision, Effect, EffectKind, Exit, Output, Verbs, tool_names};

use super::push_bounded;
use super::scripts::writes_script;
use crate::script::ValueWrite;
use crate::{Call, CallOutcome, Status};

const MAX_FINISHED: usize = 32;
const MAX_ATTEMPTS: usize = 6;
const MAX_KEPT_BYTES: usize = 400;
const MAX_KEPT_ARGS: usize = 32;
/// How long a call that starts a child stands in for that child, in milliseconds.
const STARTING: i64 = 60 * 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Calls {
    /// The latest calls that have no result.
    pub(crate) pending: Vec<Pending>,
    /// Some have moved out to keyed values.
    #[serde(skip_serializing_if = "snaffle_event::is_default")]
    pub(super) has_older: bool,
    /// How many of those have no id.
    #[serde(skip_serializing_if = "snaffle_event::is_default")]
    pub(super) older_without_id: u64,
    /// The ids of the latest calls that had a result, which a diagnosis may cite.
    pub(crate) finished: Vec<String>,
    /// When the latest programs that may make files of their own started and ended.
    pub(crate) runs: Vec<(i64, i64)>,
    /// The calls since the agent last did anything that could change their result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) attempts: Vec<Attempt>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attempt {
    pub(crate) identity: u64,
    pub(crate) at: u64,
    /// How often in a row it has given the same result.
    pub(crate) times: u32,
    pub(crate) result: u64,
    /// The class of its failure, if it failed.
    pub(crate) class: Option<String>,
    /// It ran a program, whose result does not depend on what the agent has read.
    pub(crate) ran: bool,
}

/// A call with no result yet. A denied call stays too: in a replay, a result shows that it happened.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pending {
    pub(crate) at: u64,
    /// When it was proposed, in milliseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) decision: Decision,
    /// It has returned, and its checks' output is still to come.
    pub(crate) returned: bool,
    /// Its check goes on in the background, as far as the agent knows.
    pub(crate) running: bool,
    /// The files that hold that output, and the id by which the host knows the work.
    pub(crate) handles: Vec<String>,
    /// It holds a fix, judged against the files as they were before it.
    pub(crate) fixes: bool,
    /// What scripts want kept if it turns out to have happened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) proposals: Vec<ValueWrite>,
    pub(crate) call: Call,
}

impl Pending {
    /// `call`, with long text left out.
    pub(crate) fn new(at: u64, time: i64, decision: Decision, fixes: bool, call: &Call) -> Self {
        let call = Call {
            id: call.id.clone(),
            tool: call.tool.clone(),
            input: shorten(&call.input),
            effects: call.effects.iter().map(shorten_effect).collect(),
            key: call.key.clone(),
            identity: call.identity,
            declared: call.declared.clone(),
            ..Call::default()
        };
        Self { at, time, decision, fixes, call, ..Self::default() }
    }

    pub(super) fn is_asked(&self, id: Option<&str>, identity: u64) -> bool {
        self.decision == Decision::Ask
            && self.call.id.as_deref() == id
            && self.call.identity == identity
    }

    /// Whether it stands in for a child that has not been heard from yet.
    pub(super) fn is_starting_child(&self, now: i64) -> bool {
        !self.decision.blocks() && now - self.time < STARTING && self.call.delegates()
    }
}

impl Calls {
    /// The earlier call whose output `call` fetches, by polling for it or by reading its log.
    pub(crate) fn reported_by(&self, call: &Call, polls: bool) -> Option<&Pending> {
        let reads = |handle: &String| {
            let mut reads = call
                .effects
                .iter()
                .filter(|effect| matches!(effect.kind, EffectKind::Read | EffectKind::Search));
            reads.any(|effect| effect.path.as_ref() == Some(handle))
        };
        let names = |handle: &String| {
            call.input.as_object().is_some_and(|input| input.values().any(|value| value == handle))
        };
        let mut returned =
            self.pending.iter().filter(|pending| pending.returned && call.is_read_only());
        returned.rfind(|pending| {
            pending.handles.iter().any(|handle| reads(handle) || (polls && names(handle)))
        })
    }

    pub(crate) fn close(&mut self, outcome: &CallOutcome, time: i64) {
        if outcome.checks.iter().any(|ended| *ended != Status::Unknown) {
            let reported =
                self.pending.iter_mut().filter(|pending| Some(pending.at) == outcome.reports_on);
            reported.for_each(|pending| pending.running = false);
        }
        let Some(index) = self.pending.iter().position(|pending| pending.at == outcome.called_at)
        else {
            return;
        };
        self.count_attempt(outcome);
        if let Some(id) = self.pending[index].call.id.clone() {
            push_bounded(&mut self.finished, id, MAX_FINISHED);
        }
        // An agent without files may not know its calls' ids, so it can cite a look-up by its name.
        let is_look_up = |effect: &Effect| effect.kind == EffectKind::Read && effect.path.is_none();
        if matches!(&outcome.call.effects[..], [only] if is_look_up(only))
            && outcome.status == Status::Passed
        {
            for name in tool_names(&outcome.call.tool) {
                push_bounded(&mut self.finished, name.to_owned(), MAX_FINISHED);
            }
        }
        // Git and `mv` put existing work in new places, so what appears while they run is not the agent's own.
        let Pending { call, time: started, .. } = &self.pending[index];
        let relocates = call
            .effects
            .iter()
            .any(|effect| effect.copied || effect.program.as_deref() == Some("git"));
        if !relocates
            && call
                .effects
                .iter()
                .any(|effect| effect.kind == EffectKind::Exec && !effect.understood)
        {
            push_bounded(&mut self.runs, (*started, time), MAX_FINISHED);
        }
        let mut pending = self.pending.remove(index);
        let checks = || {
            outcome
                .call
                .checks()
                .filter(|(_, _, check)| check.kind < CheckKind::Run && outcome.reports_on.is_none())
        };
        // A host may stop waiting for a command, and say so in a last line.
        let last_line = outcome
            .output
            .lines()
            .next_back()
            .filter(|line| outcome.status == Status::Unknown && line.contains("still running"));
        let running =
            checks().any(|(_, effect, _)| effect.exit == Exit::Background || last_line.is_some());
        if running || checks().any(|(_, effect, _)| effect.output == Output::Hidden) {
            let logs = pending
                .call
                .effects
                .iter()
                .filter(|effect| effect.kind == EffectKind::Write && !effect.file.is_code());
            // A host answers a launch with one line that names the work and its log.
            let named = last_line
                .unwrap_or(&outcome.output)
                .split_whitespace()
                .take(MAX_KEPT_ARGS)
                .filter(|_| running);
            let handles = logs
                .filter_map(|effect| effect.path.as_deref())
                .chain(named.map(|word| word.trim_end_matches(['.', '>'])));
            pending.handles = distinct(handles, MAX_KEPT_ARGS);
            // A log that is written again no longer holds the earlier run.
            self.pending.retain(|earlier| earlier.running || !earlier.returned);
            self.pending.push(Pending {
                returned: true,
                running,
                proposals: Vec::new(),
                ..pending
            });
        }
    }

    fn count_attempt(&mut self, outcome: &CallOutcome) {
        let call = &outcome.call;
        let earlier = self.attempts.iter().position(|known| known.identity == call.identity);
        let earlier = earlier.map(|at| self.attempts.remove(at));
        let waits = call.effects.iter().any(|effect| effect.program.as_deref() == Some("sleep"));
        let ran = call.effects.iter().any(|effect| effect.kind == EffectKind::Exec);
        let changes_nothing = call.is_read_only() && !waits;
        self.attempts.retain(|known| changes_nothing && (known.ran || known.class.is_none()));
        let edits =
            call.effects.iter().any(|effect| effect.changes_contents() && effect.file.is_code());
        if !(waits || (ran && edits) || outcome.reports_on.is_some() || call.effects.is_empty()) {
            let failure = outcome.failure.as_ref();
            let size = outcome.output_size.to_string();
            let result = failure.map_or_else(
                || fingerprint([&size, &outcome.output]),
                |failure| fingerprint([&failure.signature]),
            );
            let times = earlier
                .filter(|earlier| earlier.result == result)
                .map_or(1, |earlier| earlier.times + 1);
            let class = failure.map(|failure| failure.class.clone());
            let attempt = Attempt {
                identity: call.identity,
                at: outcome.called_at,
                times,
                result,
                class,
                ran,
            };
            // A failure stays until something changes, so that reading in between does not hide a retry.
            let oldest_success = self.attempts.iter().position(|known| known.class.is_none());
            if let Some(oldest) = oldest_success.filter(|_| self.attempts.len() >= MAX_ATTEMPTS) {
                self.attempts.remove(oldest);
            }
            self.attempts.push(attempt);
        }
    }
}

fn shorten(value: &Value) -> Value {
    match value {
        Value::String(text) => clip(text, MAX_KEPT_BYTES).into(),
        Value::Array(items) => items.iter().take(MAX_KEPT_ARGS).map(shorten).collect(),
        Value::Object(fields) => fields
            .iter()
            .take(MAX_KEPT_ARGS)
            .map(|(key, field)| (key.clone(), shorten(field)))
            .collect(),
        other => other.clone(),
    }
}

fn shorten_effect(effect: &Effect) -> Effect {
    let mut effect = Effect { replaced: None, ..effect.clone() };
    if !writes_script(&effect) {
        effect.text = effect
            .text
            .filter(|_| effect.kind != EffectKind::Write)
            .map(|text| start(&text, 4 * MAX_KEPT_BYTES).to_owned());
    }
    effect.args.truncate(MAX_KEPT_ARGS);
    // Each task counts as used.
    if effect.verbs != Verbs::All {
        effect.operands.truncate(MAX_KEPT_ARGS);
    }
    for word in effect.args.iter_mut().chain(&mut effect.operands) {
        word.truncate(start(word, MAX_KEPT_BYTES).len());
    }
    effect
}
