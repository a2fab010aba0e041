//! Carries out what scripts have proposed for `state`, once it is known that the event counts.

use std::mem::take;

use super::{Hook, Turn};
use crate::Observed;

/// A call that is let through counts at once, so that the next one sees it.
/// One that is held back counts only if it runs after all.
pub(super) struct Values;

impl Hook for Values {
    fn name(&self) -> &str {
        "Values"
    }

    fn run(&self, turn: &mut Turn) {
        let Some(outcome) = turn
            .observation()
            .outcome()
            .filter(|outcome| outcome.took_effect() && !outcome.by_snaffle)
        else {
            return;
        };
        let state = turn.state_mut();
        let pending = state
            .edit(crate::state::CALLS)
            .pending
            .iter_mut()
            .find(|pending| pending.at == outcome.called_at);
        for proposal in pending.map(|pending| take(&mut pending.proposals)).unwrap_or_default() {
            state.carry_out(proposal);
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let is_held = turn.verdict().decision.blocks();
        let is_call = matches!(turn.observation().what, Observed::ToolCall(_));
        let state = turn.state_mut();
        let proposals = take(&mut *state.keyed.proposed());
        for proposal in proposals {
            if is_call && (is_held || proposal.on_success) {
                // The journal has just filed this call.
                state
                    .edit(crate::state::CALLS)
                    .pending
                    .last_mut()
                    .into_iter()
                    .for_each(|pending| pending.proposals.push(proposal.clone()));
            } else {
                state.carry_out(proposal);
            }
        }
    }
}
