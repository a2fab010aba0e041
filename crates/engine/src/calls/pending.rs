//! Calls that have no result yet. A result finds its call however many others have gone unanswered since.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_effects::Language;
use snaffle_event::text::{clip, start};
use snaffle_event::{Decision, Effect, EffectKind, Verbs, WriteMode, path};

use super::{CALLS, STARTING, doubt};
use crate::record::{Call, CallOutcome, Position};
use crate::script::ValueWrite;
use crate::store::{Overflow, State};

/// How many calls are stored with the state. Older ones are kept by their id.
const MAX_RECENT: usize = 8;
const MAX_KEPT_BYTES: usize = 400;
const MAX_KEPT_ARGS: usize = 32;

/// A call with no result yet. A denied call stays too: in a replay, a result shows that it happened.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pending {
    pub(crate) at: Position,
    /// When it was proposed, in milliseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) decision: Decision,
    /// It has returned, and its checks' output is still to come.
    pub(crate) returned: bool,
    /// Its check goes on in the background, as far as the agent knows.
    pub(super) running: bool,
    /// The files that hold that output, and the id by which the host knows the work.
    pub(super) handles: Vec<String>,
    /// It holds a fix, judged against the files as they were before it.
    #[serde(rename = "fixes")]
    pub(crate) is_fix: bool,
    /// What scripts want kept if it turns out to have happened.
    #[serde(rename = "proposals", skip_serializing_if = "Vec::is_empty")]
    pub(super) writes: Vec<ValueWrite>,
    pub(crate) call: Call,
}

impl Pending {
    /// A call that Snaffle makes itself, on the session as it is at `at`.
    pub(crate) fn own(at: Position, call: Call) -> Self {
        Self { at, call, ..Self::default() }
    }

    fn is_asked(&self, id: Option<&str>, identity: u64) -> bool {
        self.decision == Decision::Ask
            && self.call.id.as_deref() == id
            && self.call.identity == identity
    }

    pub(super) fn is_starting_child(&self, now: i64) -> bool {
        !self.decision.blocks() && now - self.time < STARTING && self.call.delegates()
    }
}

fn older_calls(state: &State) -> Overflow<'_> {
    state.overflow(CALLS, "calls")
}

/// The key of an older call with this id. Those without one form a stack, and this is the key of its top.
fn older_key(state: &State, id: Option<&str>) -> String {
    match id {
        Some(id) => format!("={id}"),
        None => format!("#{}", state.get(CALLS).older_without_id),
    }
}

fn older_call(state: &State, id: Option<&str>) -> Option<Pending> {
    if state.get(CALLS).has_older { older_calls(state).get(&older_key(state, id)) } else { None }
}

/// The call that a result belongs to. Without an id, that is the latest one.
pub(crate) fn find_by_id<'a>(state: &'a State, id: Option<&str>) -> Option<Cow<'a, Pending>> {
    let recent = &state.get(CALLS).pending;
    let by_id = id.and_then(|id| {
        let known = recent.iter().rfind(|pending| pending.call.id.as_deref() == Some(id));
        known.map(Cow::Borrowed).or_else(|| older_call(state, Some(id)).map(Cow::Owned))
    });
    let may_be_it =
        |pending: &&Pending| !pending.returned && (id.is_none() || pending.call.id.is_none());
    by_id
        .or_else(|| recent.iter().rfind(may_be_it).map(Cow::Borrowed))
        .or_else(|| older_call(state, None).map(Cow::Owned))
}

/// Whether this very call has been held for a person.
pub(crate) fn was_asked(state: &State, id: Option<&str>, identity: u64) -> bool {
    let is_asked = |pending: &Pending| pending.is_asked(id, identity);
    id.is_some()
        && (state.get(CALLS).pending.iter().any(is_asked)
            || older_call(state, id).as_ref().is_some_and(is_asked))
}

pub(super) fn open(state: &mut State, pending: Pending) {
    let Call { id, identity, .. } = &pending.call;
    if was_asked(state, id.as_deref(), *identity) {
        state.edit(CALLS).pending.retain(|earlier| !earlier.is_asked(id.as_deref(), *identity));
        older_calls(state).remove(&older_key(state, id.as_deref()));
    }
    while state.get(CALLS).pending.len() >= MAX_RECENT {
        // Work that has returned is found by its log, and a child that is starting is counted.
        let can_move =
            |earlier: &Pending| !earlier.returned && !earlier.is_starting_child(pending.time);
        let Some(oldest) = state.get(CALLS).pending.iter().position(can_move) else { break };
        move_out(state, oldest);
    }
    state.edit(CALLS).pending.push(pending);
}

fn move_out(state: &mut State, index: usize) {
    let calls = state.edit(CALLS);
    let pending = calls.pending.remove(index);
    calls.has_older = true;
    calls.older_without_id += u64::from(pending.call.id.is_none());
    older_calls(state).set(&older_key(state, pending.call.id.as_deref()), &pending);
    if !pending.decision.blocks() {
        doubt::add(state, &pending.call);
    }
}

/// Brings the call of `outcome` back among the recent ones, where later stages look for it.
pub(super) fn bring_back(state: &mut State, outcome: &CallOutcome) {
    let id = outcome.call.id.as_deref();
    if super::pending_at(state, outcome.called_at).is_none()
        && let Some(pending) = older_call(state, id)
        && pending.at == outcome.called_at
    {
        older_calls(state).remove(&older_key(state, id));
        let calls = state.edit(CALLS);
        calls.older_without_id -= u64::from(id.is_none());
        calls.pending.push(pending);
    }
}

/// `call`, with long text left out.
pub(super) fn shorten_call(call: &Call) -> Call {
    Call {
        id: call.id.clone(),
        tool: call.tool.clone(),
        input: shorten(&call.input),
        effects: call.effects.iter().map(shorten_effect).collect(),
        key: call.key.clone(),
        identity: call.identity,
        declared: call.declared.clone(),
        ..Call::default()
    }
}

fn shorten(value: &Value) -> Value {
    match value {
        Value::String(text) => clip(text, MAX_KEPT_BYTES).into(),
        Value::Array(items) => items.iter().take(MAX_KEPT_ARGS).map(shorten).collect(),
        Value::Object(fields) => {
            fields.iter().take(MAX_KEPT_ARGS).map(|(key, field)| (key, shorten(field))).collect()
        }
        other => other.clone(),
    }
}

fn shorten_effect(effect: &Effect) -> Effect {
    let mut effect = Effect { replaced: None, ..effect.clone() };
    if !writes_script(&effect) {
        effect.text = match effect.kind {
            EffectKind::Write => None,
            _ => effect.text.map(|text| start(&text, 4 * MAX_KEPT_BYTES).to_owned()),
        };
    }
    effect.args.truncate(MAX_KEPT_ARGS);
    // A task runner may be given any number of tasks, and each counts as used.
    if effect.verbs != Verbs::All {
        effect.operands.truncate(MAX_KEPT_ARGS);
    }
    for word in effect.args.iter_mut().chain(&mut effect.operands) {
        word.truncate(start(word, MAX_KEPT_BYTES).len());
    }
    effect
}

/// Whether a later command could run or apply `file`.
pub(crate) fn can_run(file: &str) -> bool {
    Language::of_file(file).is_some()
        || matches!(path::extension(file), "" | "patch" | "diff" | "mk" | "ps1" | "bat" | "cmd")
        || matches!(path::name(file), "package.json" | "composer.json" | "deno.json")
}

/// Whether `write` leaves a script whose text only the session can know.
pub(crate) fn writes_script(write: &Effect) -> bool {
    write.mode == Some(WriteMode::Replace)
        && write.exists.is_none()
        && write.path.as_deref().is_some_and(can_run)
}
