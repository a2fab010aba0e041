//! Stands at every event.

use super::{evaluate, waking};
use crate::hook::Hook;
use crate::turn::Turn;

/// Wakes each methodology when its condition holds, gives its guidance once, and lets it sleep again. Applies the
/// rules on every event but tool use.
#[derive(Debug, Clone, Copy)]
pub struct MethodologyGate;

impl Hook for MethodologyGate {
    fn name(&self) -> &str {
        "MethodologyGate"
    }

    fn run(&self, turn: &mut Turn) {
        for (index, methodology) in turn.policy().methodologies.iter().enumerate() {
            waking::update(turn, index, methodology);
        }
        if turn.observation.call().is_none() {
            evaluate::apply(turn);
        }
    }
}
