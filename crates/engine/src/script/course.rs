//! The phase, the goal and the plan in scripts.

use rhai::Dynamic;
use serde::Serialize;
use serde_json::json;

use super::View;
use super::event::from_json;
use super::session::Session;
use crate::Statement;
use crate::course::MAX_STALLED_CALLS;
use crate::state::step;

/// What is absent is `()`.
pub(super) fn value(value: impl Serialize) -> Dynamic {
    serde_json::to_value(value).as_ref().map_or(Dynamic::UNIT, from_json)
}

pub(super) fn stage(View { state, policy, .. }: &View) -> Dynamic {
    value(state.course().stage.as_ref().map(|stage| {
        let phase = stage.declared(policy);
        json!({
            "workflow": stage.workflow.as_deref().unwrap_or_default(), "guidance": phase.guidance,
            "next": phase.next, "owed": state.course().owed(&phase.gates, policy),
        })
    }))
}

pub(super) fn goal(View { state, policy, .. }: &View) -> Dynamic {
    value(state.course().goal.as_ref().map(|goal| {
        json!({
            "objective": goal.aim.objective, "status": goal.status, "ending": goal.ending, "why": goal.why,
            "calls": goal.calls, "tokens": goal.tokens, "continued": goal.continued, "continuations": goal.continuations(),
            "stalled": goal.stalled_calls, "stall_limit": MAX_STALLED_CALLS, "owed": state.course().owed(&goal.aim.checks, policy),
        })
    }))
}

pub(super) fn changed_since_plan(session: &Session) -> Dynamic {
    let since =
        session.0.state.course().plan.as_ref().map_or(u64::MAX, |plan| step((plan.updated_at, 0)));
    session.changed(since, |_| true)
}

pub(super) fn statement(View { observation, state, .. }: &View) -> Dynamic {
    let mut fields = json!(observation.statement);
    if let Some(Statement::Audit(audit)) = &observation.statement {
        fields["by_author"] = state.is_author(&audit.file, observation).into();
    }
    from_json(&fields)
}
