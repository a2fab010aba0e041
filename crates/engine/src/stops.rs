//! Caps how often stops are blocked, so that no gate and no goal can keep an agent for ever.

use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, HookPoint};

use crate::record::Note;
use crate::store::{Key, Row, State};
use crate::task;
use crate::turn::Turn;

const BLOCKED: Key<BlockedStops> = Key::per_agent(Row::Stops);

/// Blocks in a row with no edit or check in between.
const MAX_IDLE_BLOCKS: u32 = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct BlockedStops {
    #[serde(rename = "stops_blocked")]
    since_prompt: u32,
    /// Since the last edit or check.
    #[serde(rename = "stops_blocked_idle")]
    since_work: u32,
}

pub(crate) fn end_task(state: &mut State) {
    if state.get(BLOCKED).since_prompt > 0 {
        *state.edit(BLOCKED) = BlockedStops::default();
    }
}

/// Notes that the agent has edited or checked something.
pub(crate) fn track_work(state: &mut State) {
    if state.get(BLOCKED).since_work > 0 {
        state.edit(BLOCKED).since_work = 0;
    }
}

/// Lets an objection to a stop hold the agent, or lowers it to a warning.
pub(crate) fn arbitrate(turn: &mut Turn) {
    if turn.observation.hook_point() != HookPoint::Stop || !turn.verdict().decision.blocks() {
        return;
    }
    let state = turn.state();
    let blocked = state.get(BLOCKED);
    // The goal is the main agent's, and has its own limit on continuations.
    let goal = if turn.agent().is_none() { state.task_state().active_goal() } else { None };
    let has_room = match goal {
        Some(goal) => goal.last_stop().is_none(),
        None => {
            blocked.since_prompt < turn.policy.stop_rounds && blocked.since_work < MAX_IDLE_BLOCKS
        }
    };
    let host_heeds = turn.observation.stop_cap.is_none_or(|cap| blocked.since_prompt < cap);
    // An agent whose calls are all denied can do nothing about an objection.
    let can_act = state.paused().is_none() && !task::is_wrapping_up(state);
    if has_room && host_heeds && can_act {
        if goal.is_some() {
            task::count_continuation(turn.state_mut());
        }
        let blocked = turn.edit(BLOCKED);
        blocked.since_prompt += 1;
        blocked.since_work += 1;
        return;
    }
    let judgement = &mut turn.judgement;
    for finding in judgement.verdict.findings.iter_mut().filter(|finding| finding.decision.blocks())
    {
        finding.message += " The stop is let through, and the gate is recorded as unmet.";
        judgement.notes.push(Note::GateUnmet { rule: finding.rule_id() });
    }
    judgement.verdict.lower_to(Decision::Warn);
}
