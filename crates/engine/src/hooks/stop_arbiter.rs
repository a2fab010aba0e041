//! The one place that decides whether an objection to a stop may hold the agent.

use snaffle_event::Decision;

use super::Turn;
use crate::Note;

/// Blocks in a row with no edit or check in between.
const MAX_IDLE_BLOCKS: u32 = 2;

/// Caps how often stops are blocked, so that no gate and no goal can keep an agent for ever.
pub(crate) fn run(turn: &mut Turn) {
    if !turn.verdict().decision.blocks() {
        return;
    }
    let (state, agent) = (&turn.state, turn.state.get(crate::state::AGENT));
    let goal = state.task_state().active_goal().filter(|_| turn.agent().is_none());
    let has_room = match goal {
        Some(goal) => goal.last_stop().is_none(),
        None => {
            agent.stops_blocked < turn.policy.stop_rounds
                && agent.stops_blocked_idle < MAX_IDLE_BLOCKS
        }
    };
    // An agent whose calls are all denied can do nothing about an objection.
    let can_act = state.paused().is_none() && !crate::task::is_wrapping_up(state);
    let is_continuation = goal.is_some();
    if has_room && can_act && turn.observation.stop_cap.is_none_or(|cap| agent.stops_blocked < cap)
    {
        let state = turn.state_mut();
        let agent = state.edit(crate::state::AGENT);
        agent.stops_blocked += 1;
        agent.stops_blocked_idle += 1;
        if is_continuation {
            crate::task::count_continuation(state);
        }
        return;
    }
    let judgement = &mut turn.judgement;
    for finding in judgement.verdict.findings.iter_mut().filter(|finding| finding.decision.blocks())
    {
        finding.message += " The stop is let through, and the gate is recorded as unmet.";
        judgement.notes.push(Note::GateUnmet { rule: finding.rule.clone() });
    }
    judgement.verdict.lower_to(Decision::Warn);
}
