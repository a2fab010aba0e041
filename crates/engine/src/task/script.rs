//! The phase, the goal and the plan in scripts.

use rhai::{Dynamic, Engine};
use serde_json::json;

use super::goal::MAX_STALLED_CALLS;
use super::plan_facts::PlanFacts;
use super::{TASK, phase, plan, scopes, transition};
use crate::evidence::owed_gates;
use crate::files;
use crate::record::{Moment, Statement};
use crate::script::{Effect, Field, View, from_json, text_or_empty, value};

pub(crate) const EVENT_FIELDS: &[Field<View>] = &[
    ("plan", |view| value(PlanFacts::of_event(&view.state, &view.observation, &view.policy))),
    ("transition", |view| value(transition(&view.state, &view.observation, &view.policy))),
    ("statement", statement),
];

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("phase", |view| text_or_empty(phase::current(&view.state, &view.observation))),
    ("stage", stage),
    ("goal", goal),
    ("plan", |view| value(PlanFacts::of_session(&view.state, &view.observation, &view.policy))),
    ("changed_since_plan", |view| match &view.state.get(TASK).plan {
        Some(plan) => files::changed_since(view, Moment::start_of(plan.updated_at), |_| true),
        None => Dynamic::from_array(Vec::new()),
    }),
];

pub(crate) fn register(engine: &mut Engine) {
    engine.register_fn("in_scope", |view: &mut View, effect: Effect| {
        let fits = |glob: &String| {
            effect.path.iter().any(|file| view.observation.path_matches(glob, file, &effect))
        };
        scopes(&view.state, &view.policy).all(|scope| scope.iter().any(fits))
    });
}

fn stage(View { state, policy, .. }: &View) -> Dynamic {
    value(state.get(TASK).stage.as_ref().map(|stage| {
        let phase = stage.declared(policy);
        json!({
            "workflow": stage.workflow.as_deref().unwrap_or_default(), "guidance": phase.guidance,
            "next": phase.next, "owed": owed_gates(state, &phase.gates, policy),
        })
    }))
}

fn goal(View { state, policy, .. }: &View) -> Dynamic {
    value(state.get(TASK).goal.as_ref().map(|goal| {
        json!({
            "objective": goal.aim.objective, "status": goal.status, "ending": goal.ending, "why": goal.why,
            "calls": goal.calls, "tokens": goal.tokens, "continued": goal.continued, "continuations": goal.continuations(),
            "stalled": goal.stalled_calls, "stall_limit": MAX_STALLED_CALLS, "owed": owed_gates(state, &goal.aim.checks, policy),
        })
    }))
}

fn statement(View { observation, state, policy, .. }: &View) -> Dynamic {
    let mut fields = json!(observation.statement);
    if let Some(Statement::Audit(audit)) = &observation.statement {
        fields["by_author"] = plan::is_author(state, &audit.file, observation, policy).into();
    }
    from_json(&fields)
}
