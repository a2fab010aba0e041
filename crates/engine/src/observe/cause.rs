//! Which earlier event an event answers or follows from.

use crate::record::{Observation, Observed, Position};
use crate::store::State;
use crate::{approvals, calls, session};

impl State {
    /// The position of the event that `observation`, which comes next, answers or follows from.
    pub fn cause_of(&self, observation: &Observation) -> Option<Position> {
        let cause = match &observation.what {
            Observed::ToolResult(outcome) if !outcome.by_snaffle => Some(outcome.called_at),
            Observed::Review(review) => Some(review.finding.at),
            Observed::Approval(grant) => {
                approvals::asked_at(self, &grant.request, observation.time)
            }
            Observed::ToolCall(call) if call.resumes => {
                calls::find_by_id(self, call.id.as_deref()).map(|pending| pending.at)
            }
            Observed::Prompt { by_person: true, .. } => None,
            _ => Some(session::prompted_at(self)),
        };
        // Without a known cause, it follows the event before it.
        cause.into_iter().chain([self.position()]).find(|position| position.is_set())
    }
}
