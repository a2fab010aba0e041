//! Checks a person's order before it is recorded.

use snaffle_plan::PlanFormat;
use snaffle_policy::{AUTO, Policy};

use super::TASK;
use crate::record::{Aim, Observation, Observed, Order};
use crate::store::State;

const MAX_CONTINUATIONS: u32 = 10_000;
const MAX_LISTED: usize = 64;

/// Why the order in `observation` cannot be carried out, if it cannot.
pub(crate) fn objection(
    state: &State,
    observation: &Observation,
    policy: &Policy,
) -> Option<String> {
    let Observed::Directive(directive) = &observation.what else { return None };
    match &directive.order {
        Order::SetPhase { phase, workflow } => {
            unknown_phase(policy, phase.as_deref(), workflow.as_deref(), state)
        }
        Order::SetGoal(aim) => unsound_goal(aim),
        Order::PauseGoal {} | Order::ResumeGoal {} | Order::CompleteGoal {} => {
            state.get(TASK).goal.is_none().then(|| "the session has no goal".into())
        }
        order => {
            let file = order.file()?;
            match observation.plan.as_ref().and_then(|plan| plan.now.as_ref()) {
                None => Some(format!("the plan {file} cannot be read")),
                Some(plan) => (plan.format == PlanFormat::Unrecognised)
                    .then(|| format!("{file} is not recognised as a plan")),
            }
        }
    }
}

fn unsound_goal(aim: &Aim) -> Option<String> {
    if aim.objective.trim().is_empty() {
        Some("a goal needs an objective".into())
    } else if aim.budget.against([u64::MAX; 4]).any(|(.., limit)| limit == 0) {
        Some("a budget of 0 allows nothing; leave it out to have no limit".into())
    } else if aim.continuations > Some(MAX_CONTINUATIONS)
        || aim.checks.len().max(aim.scope.len()) > MAX_LISTED
    {
        Some(format!(
            "a goal has at most {MAX_CONTINUATIONS} continuations, {MAX_LISTED} checks and {MAX_LISTED} globs"
        ))
    } else {
        None
    }
}

fn unknown_phase(
    policy: &Policy,
    phase: Option<&str>,
    workflow: Option<&str>,
    state: &State,
) -> Option<String> {
    let current = super::phase::workflow(state);
    let name = workflow.or(current);
    let Some(known) = policy.workflow(name) else {
        let names: Vec<_> = policy.workflows.iter().map(|known| &*known.name).collect();
        let name = name.unwrap_or_default();
        let names = names.join(", ");
        return (phase != Some(AUTO))
            .then(|| format!("there is no workflow `{name}`; give one of {names}"));
    };
    let Some(phase) = phase else {
        return workflow.is_none().then(|| "give a phase or a workflow".into());
    };
    let names: Vec<_> = known.phases.iter().map(|known| &*known.name).collect();
    let name = &known.name;
    let names = names.join(", ");
    (phase != AUTO && known.phase(phase).is_none())
        .then(|| format!("the workflow {name} has no phase `{phase}`; give one of {names}, {AUTO}"))
}
