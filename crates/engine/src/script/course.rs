//! The phase, the goal and the plan in scripts.

use rhai::Dynamic;
use serde_json::json;

use super::View;
use super::{from_json, value};
use crate::Statement;
use crate::course::MAX_STALLED_CALLS;

pub(crate) fn stage(View { state, policy, .. }: &View) -> Dynamic {
    value(state.course().stage.as_ref().map(|stage| {
        let phase = stage.declared(policy);
        json!({
            "workflow": stage.workflow.as_deref().unwrap_or_default(), "guidance": phase.guidance,
            "next": phase.next, "owed": crate::evidence::owed_gates(state, &phase.gates, policy),
        })
    }))
}

pub(crate) fn goal(View { state, policy, .. }: &View) -> Dynamic {
    value(state.course().goal.as_ref().map(|goal| {
        json!({
            "objective": goal.aim.objective, "status": goal.status, "ending": goal.ending, "why": goal.why,
            "calls": goal.calls, "tokens": goal.tokens, "continued": goal.continued, "continuations": goal.continuations(),
            "stalled": goal.stalled_calls, "stall_limit": MAX_STALLED_CALLS, "owed": crate::evidence::owed_gates(state, &goal.aim.checks, policy),
        })
    }))
}

pub(crate) fn changed_since_plan(view: &View) -> Dynamic {
    match &view.state.course().plan {
        Some(plan) => crate::files::changed_since(
            view,
            crate::record::Moment::start_of(plan.updated_at),
            |_| true,
        ),
        None => Dynamic::from_array(Vec::new()),
    }
}

pub(crate) fn statement(View { observation, state, .. }: &View) -> Dynamic {
    let mut fields = json!(observation.statement);
    if let Some(Statement::Audit(audit)) = &observation.statement {
        fields["by_author"] = state.is_author(&audit.file, observation).into();
    }
    from_json(&fields)
}
