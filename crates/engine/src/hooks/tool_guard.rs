//! Stands before and after each tool call.

use super::{Hook, Turn};
use crate::rules;

/// Before a call, decides on its effects. After it, validates the result and corrects the agent.
#[derive(Debug, Clone, Copy)]
pub struct ToolGuard;

impl Hook for ToolGuard {
    fn name(&self) -> &str {
        "ToolGuard"
    }

    fn run(&self, turn: &mut Turn) {
        rules::apply(turn);
        let leaks = turn.observation.outcome().is_some_and(|outcome| !outcome.secrets.is_empty());
        turn.judgement.redacts = leaks && !turn.is_audit();
    }
}
