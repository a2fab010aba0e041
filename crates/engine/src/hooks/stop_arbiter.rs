//! The one place that decides whether an objection to a stop may hold the agent.

use snaffle_event::Decision;

use super::{Hook, Turn};
use crate::Note;

/// Blocks in a row with no edit or check in between.
const MAX_IDLE_BLOCKS: u32 = 2;

/// Caps how often stops are blocked, so that no gate can keep an agent for ever.
#[derive(Debug, Clone, Copy)]
pub struct StopArbiter;

impl Hook for StopArbiter {
    fn name(&self) -> &str {
        "StopArbiter"
    }

    fn run(&self, turn: &mut Turn) {
        if !turn.verdict().decision.blocks() {
            return;
        }
        // A paused agent can do nothing about an objection.
        let rounds = if turn.state.paused().is_some() { 0 } else { turn.engine.policy.stop_rounds };
        let agent = turn.state_mut().agent.edit();
        if agent.stops_blocked < rounds && agent.stops_blocked_idle < MAX_IDLE_BLOCKS {
            agent.stops_blocked += 1;
            agent.stops_blocked_idle += 1;
            return;
        }
        let judgement = &mut turn.judgement;
        for finding in
            judgement.verdict.findings.iter_mut().filter(|finding| finding.decision.blocks())
        {
            finding.message += " The stop is let through, and the gate is recorded as unmet.";
            judgement.notes.push(Note::GateUnmet { rule: finding.rule.clone() });
        }
        judgement.verdict.lower_to(Decision::Warn);
    }
}
