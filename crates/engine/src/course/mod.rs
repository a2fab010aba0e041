//! A long task's three parts: its phase, its goal and its plan. A session that has none of them pays for none.

mod goal;
mod phase;
mod plan;

pub use goal::Goal;
pub(crate) use goal::MAX_STALLED_CALLS;
pub use phase::PhaseState;
pub(crate) use plan::PlanTexts;
pub use plan::{PlanRecord, SessionPlan};
use serde::{Deserialize, Serialize};
use snaffle_event::{HookPoint, is_default};
use snaffle_policy::{AUTO, Policy};

use crate::record::{Ending, GoalStatus, Statement};
use crate::{Engine, Observation, Observed, Order, State};

const MAX_CONTINUATIONS: u32 = 10_000;
const MAX_LISTED: usize = 64;

/// Where a session stands in its task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskState {
    /// Its phase, unless that is `auto`.
    pub stage: Option<PhaseState>,
    /// Its goal.
    pub goal: Option<Goal>,
    /// Its plan.
    pub plan: Option<SessionPlan>,
    /// Counts the changes that an agent has to be told of.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) revision: u64,
    /// The position of the call that asks for another phase, and that phase.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) asked: Option<(u64, String)>,
}

impl TaskState {
    pub(crate) fn is_empty(&self) -> bool {
        self.stage.is_none() && self.plan.is_none() && self.active_goal().is_none()
    }

    pub(crate) fn active_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().filter(|goal| goal.status == GoalStatus::Active)
    }
}

impl State {
    /// The session's phase, goal and plan.
    pub fn course(&self) -> &TaskState {
        self.get(crate::state::COURSE)
    }

    /// Whether a limit has ended the goal, and no person has spoken since.
    pub(crate) fn is_wrapping_up(&self) -> bool {
        self.course().goal.as_ref().is_some_and(|goal| {
            matches!(goal.ending, Some(Ending::Budget | Ending::NoProgress))
                && goal.ended_at > crate::session::prompted_at(self)
        })
    }

    /// The globs of the files that may be changed without asking. A file must fit each list.
    pub(crate) fn scopes<'a>(&'a self, policy: &'a Policy) -> impl Iterator<Item = &'a [String]> {
        let of_goal = self
            .course()
            .active_goal()
            .map(|goal| &*goal.aim.scope)
            .filter(|scope| !scope.is_empty());
        policy.scopes.iter().map(|scope| &**scope).chain(of_goal)
    }

    /// Whether the agent has lost its context, or the course has changed behind its back.
    pub(crate) fn is_unbriefed(&self, observation: &Observation) -> bool {
        let course = self.course();
        match observation.hook_point() {
            HookPoint::Compact => true,
            _ if course.is_empty() || observation.parent.is_some() => false,
            HookPoint::SessionStart => true,
            HookPoint::Prompt
                if self.current_plan(observation)
                    != course.plan.as_ref().map(|plan| &plan.summary) =>
            {
                true
            }
            _ => self.get(crate::state::AGENT).briefed != course.revision,
        }
    }
}

impl Engine {
    /// Why the order in `observation` cannot be carried out, if it cannot.
    pub fn objection(&self, observation: &Observation, state: &State) -> Option<String> {
        let Observed::Directive(directive) = &observation.what else { return None };
        match &directive.order {
            Order::SetPhase { phase, workflow } => {
                unknown_phase(&self.policy, phase.as_deref(), workflow.as_deref(), state)
            }
            Order::SetGoal(aim) if aim.objective.trim().is_empty() => {
                Some("a goal needs an objective".into())
            }
            Order::SetGoal(aim)
                if aim.budget.against([u64::MAX; 4]).any(|(.., limit)| limit == 0) =>
            {
                Some("a budget of 0 allows nothing; leave it out to have no limit".into())
            }
            Order::SetGoal(aim)
                if aim.continuations > Some(MAX_CONTINUATIONS)
                    || aim.checks.len().max(aim.scope.len()) > MAX_LISTED =>
            {
                Some(format!(
                    "a goal has at most {MAX_CONTINUATIONS} continuations, {MAX_LISTED} checks and {MAX_LISTED} globs"
                ))
            }
            Order::PauseGoal {} | Order::ResumeGoal {} | Order::CompleteGoal {} => {
                state.course().goal.is_none().then(|| "the session has no goal".into())
            }
            order => {
                match (order.file()?, observation.plan.as_ref().and_then(|plan| plan.now.as_ref()))
                {
                    (file, None) => Some(format!("the plan {file} cannot be read")),
                    (file, Some(plan)) => (plan.format == snaffle_plan::Format::Unrecognised)
                        .then(|| format!("{file} is not recognised as a plan")),
                }
            }
        }
    }
}

fn unknown_phase(
    policy: &Policy,
    phase: Option<&str>,
    workflow: Option<&str>,
    state: &State,
) -> Option<String> {
    let current = state.course().stage.as_ref().and_then(|stage| stage.workflow.as_deref());
    let name = workflow.or(current);
    let Some(known) = policy.workflow(name) else {
        let names: Vec<_> = policy.workflows.iter().map(|known| &*known.name).collect();
        return (phase != Some(AUTO)).then(|| {
            format!(
                "there is no workflow `{}`; give one of {}",
                name.unwrap_or_default(),
                names.join(", ")
            )
        });
    };
    match phase {
        None => workflow.is_none().then(|| "give a phase or a workflow".into()),
        Some(phase) => (phase != AUTO && known.phase(phase).is_none()).then(|| {
            let names: Vec<_> = known.phases.iter().map(|known| &*known.name).collect();
            format!(
                "the workflow {} has no phase `{phase}`; give one of {}, {AUTO}",
                known.name,
                names.join(", ")
            )
        }),
    }
}
