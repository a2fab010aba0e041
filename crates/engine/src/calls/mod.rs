//! Tool calls: those that wait for a result, those that were repeated or left in doubt, and what has been used.

mod attempts;
mod background;
mod doubt;
mod pending;
mod script;
mod usage;

pub(crate) use attempts::{Attempt, last_attempt};
pub(crate) use background::{awaits_check, reported_by};
pub(crate) use doubt::has_doubts;
pub(crate) use pending::{Pending, can_run, find_by_id, was_asked, writes_script};
pub(crate) use script::{SESSION_FIELDS, register};
use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, EffectKind, is_default, tool_names};
pub(crate) use usage::is_low_on_budget;

use crate::record::{CallOutcome, Observed, Position, Status};
use crate::script::ValueWrite;
use crate::session;
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const CALLS: Key<Calls> = Key::per_agent(Row::Calls);

const MAX_FINISHED: usize = 32;
/// How long a call that starts a child stands in for that child, in milliseconds.
const STARTING: i64 = 60 * 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Calls {
    /// The latest calls that have no result.
    pending: Vec<Pending>,
    /// Some have moved out to keyed values.
    #[serde(skip_serializing_if = "is_default")]
    has_older: bool,
    /// How many of those have no id.
    #[serde(skip_serializing_if = "is_default")]
    older_without_id: u64,
    /// The ids of the latest calls that had a result, which a diagnosis may cite.
    finished: Vec<String>,
    /// When the latest programs that may make files of their own started and ended.
    runs: Vec<(i64, i64)>,
    /// The calls since the agent last did anything that could change their result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attempts: Vec<Attempt>,
}

/// The call at `position`, if it is among the latest that have no result.
pub(crate) fn pending_at(state: &State, position: Position) -> Option<&Pending> {
    state.get(CALLS).pending.iter().find(|pending| pending.at == position)
}

/// Whether the agent has had the result of the call with this id, or of a look-up tool with this name.
pub(crate) fn has_finished(state: &State, id: &str) -> bool {
    state.get(CALLS).finished.iter().any(|known| known == id)
}

/// Whether a program of the agent's that may make files was running at `time`.
pub(crate) fn was_running_at(state: &State, time: i64) -> bool {
    state.get(CALLS).runs.iter().any(|&(start, end)| start < time && time <= end)
}

/// How many children the agent has just started, which have not been heard from yet.
pub(crate) fn starting_children(state: &State, now: i64) -> usize {
    state.get(CALLS).pending.iter().filter(|pending| pending.is_starting_child(now)).count()
}

/// Forgets the calls that a person's new prompt leaves behind. The session must still show the prompt before it.
pub(crate) fn end_task(state: &mut State) {
    let previous_prompt = session::prompted_at(state);
    let calls = state.edit(CALLS);
    calls.pending.retain(|pending| match pending.decision {
        _ if pending.returned => false,
        Decision::Deny => false,
        // A person who has moved on twice without answering has said no.
        Decision::Ask => {
            pending.running || pending.call.key.is_some() || pending.at > previous_prompt
        }
        _ => true,
    });
    calls.attempts.clear();
}

pub(crate) fn track(turn: &mut Turn) {
    let observation = turn.observation();
    let catalog = &turn.policy().catalog;
    let state = turn.state_mut();
    match &observation.what {
        Observed::ModelCall { tokens } => usage::add_tokens(state, *tokens, observation.time),
        Observed::ToolResult(outcome) => {
            if !outcome.by_snaffle {
                pending::bring_back(state, outcome);
            }
            doubt::track(state, outcome, catalog);
            if outcome.called_at.is_set() && !outcome.by_snaffle {
                usage::add_call(state, outcome, observation.time);
            }
        }
        _ => {}
    }
}

/// What scripts wrote about the call of `outcome`, if that has happened.
pub(crate) fn take_writes(state: &mut State, outcome: &CallOutcome) -> Vec<ValueWrite> {
    if !outcome.took_effect() || outcome.by_snaffle {
        return Vec::new();
    }
    let pending = state.edit(CALLS).pending.iter_mut().find(|known| known.at == outcome.called_at);
    pending.map(|pending| std::mem::take(&mut pending.writes)).unwrap_or_default()
}

/// Files a call that has been decided, or closes the one that has had its result.
///
/// `is_fix` and `writes` are kept with a call until then.
pub(crate) fn commit(turn: &mut Turn, is_fix: bool, writes: Vec<ValueWrite>) {
    let observation = turn.observation();
    let decision = turn.verdict().decision;
    let hosts = &turn.policy().hosts;
    let state = turn.state_mut();
    if let Some(diagnosis) = observation.diagnosis()
        && decision != Decision::Deny
    {
        doubt::explain(state, diagnosis);
        state.edit(CALLS).attempts.clear();
    }
    match &observation.what {
        Observed::ToolCall(call) => {
            let pending = Pending {
                at: state.position(),
                time: observation.time,
                decision,
                is_fix,
                writes,
                call: pending::shorten_call(call),
                ..Pending::default()
            };
            pending::open(state, pending);
        }
        Observed::ToolResult(outcome) if !outcome.by_snaffle => {
            let calls = state.edit(CALLS);
            calls.end_background_run(outcome);
            if let Some(pending) = calls.close(outcome, observation.time) {
                calls.keep_if_output_follows(pending, outcome, hosts);
            }
        }
        _ => {}
    }
}

impl Calls {
    /// Takes the call of `outcome` off the list.
    fn close(&mut self, outcome: &CallOutcome, time: i64) -> Option<Pending> {
        let index = self.pending.iter().position(|known| known.at == outcome.called_at)?;
        let pending = self.pending.remove(index);
        self.count_attempt(outcome);
        if let Some(id) = &pending.call.id {
            push_bounded(&mut self.finished, id.clone(), MAX_FINISHED);
        }
        // An agent without files may not know its calls' ids, so it can cite a look-up by its name.
        if let [only] = &outcome.call.effects[..]
            && only.kind == EffectKind::Read
            && only.path.is_none()
            && outcome.status == Status::Passed
        {
            for name in tool_names(&outcome.call.tool) {
                push_bounded(&mut self.finished, name.to_owned(), MAX_FINISHED);
            }
        }
        // Git and `mv` put existing work in new places, so what appears while they run is not the agent's own.
        let effects = &pending.call.effects;
        let relocates =
            effects.iter().any(|effect| effect.copied || effect.program.as_deref() == Some("git"));
        let is_opaque =
            effects.iter().any(|effect| effect.kind == EffectKind::Exec && !effect.understood);
        if is_opaque && !relocates {
            push_bounded(&mut self.runs, (pending.time, time), MAX_FINISHED);
        }
        Some(pending)
    }
}
