//! Stands before and after each tool call.

use super::evaluate;
use crate::hook::Hook;
use crate::turn::Turn;

/// Before a call, decides on its effects. After it, validates the result and corrects the agent.
#[derive(Debug, Clone, Copy)]
pub struct ToolGuard;

impl Hook for ToolGuard {
    fn name(&self) -> &str {
        "ToolGuard"
    }

    fn run(&self, turn: &mut Turn) {
        evaluate::apply(turn);
        if let Some(outcome) = turn.observation().outcome()
            && !turn.is_audit()
        {
            let cleaning = &mut turn.judgement.cleaning;
            cleaning.redacts = !outcome.secrets.is_empty();
            cleaning.shapes = turn.policy.secrets.own_shapes(&outcome.secrets);
            cleaning.room = turn.policy.caps.exceeded_by(outcome.output_size);
        }
    }
}
