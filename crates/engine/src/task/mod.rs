//! A long task's three parts: its phase, its goal and its plan. A session that has none of them pays for none.

mod goal;
mod orders;
mod phase;
mod plan;
mod plan_facts;
mod script;

pub use goal::Goal;
pub(crate) use goal::{count_continuation, is_wrapping_up};
pub(crate) use orders::objection;
pub use phase::PhaseState;
pub(crate) use phase::{is_in_phase, transition};
pub use plan::{PlanRecord, SessionPlan};
pub(crate) use plan::{proposed_text, written_text};
pub(crate) use script::{EVENT_FIELDS, SESSION_FIELDS, register};
use serde::{Deserialize, Serialize};
use snaffle_event::{HookPoint, is_default};
use snaffle_policy::Policy;

use crate::evidence;
use crate::record::{GoalStatus, Observation, Position};
use crate::store::{Key, Row, State};
use crate::turn::Turn;

const TASK: Key<TaskState> = Key::shared(Row::Task);
/// The revision that the agent has been told of.
const BRIEFED: Key<u64> = Key::per_agent(Row::Briefed);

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
    revision: u64,
    /// The position of the call that asks for another phase, and that phase.
    #[serde(skip_serializing_if = "is_default")]
    asked: Option<(Position, String)>,
}

impl TaskState {
    fn is_empty(&self) -> bool {
        self.stage.is_none() && self.plan.is_none() && self.active_goal().is_none()
    }

    pub(crate) fn active_goal(&self) -> Option<&Goal> {
        self.goal.as_ref().filter(|goal| goal.status == GoalStatus::Active)
    }

    /// The commands, or names of checks, that its three parts want passed.
    fn gates(&self, policy: &Policy) -> Vec<String> {
        let of_phase = self.stage.iter().flat_map(|stage| stage.declared(policy).gates.0);
        let of_goal = self.goal.iter().flat_map(|goal| goal.aim.checks.clone());
        let of_plan = self.plan.iter().flat_map(|plan| plan.summary.terms.commands());
        of_phase.chain(of_goal).chain(of_plan).collect()
    }
}

impl State {
    /// The session's phase, goal and plan.
    pub fn task_state(&self) -> &TaskState {
        self.get(TASK)
    }
}

/// The globs of the files that may be changed without asking. A file must fit each list.
pub(crate) fn scopes<'a>(
    state: &'a State,
    policy: &'a Policy,
) -> impl Iterator<Item = &'a [String]> {
    let of_goal = state.get(TASK).active_goal().map(|goal| &*goal.aim.scope);
    policy.scopes.iter().map(|scope| &**scope).chain(of_goal.filter(|scope| !scope.is_empty()))
}

/// Whether the agent has lost its context, or the task has changed without its knowing.
pub(crate) fn is_unbriefed(state: &State, observation: &Observation) -> bool {
    let task = state.get(TASK);
    let is_plan_edited =
        || plan::current(state, observation) != task.plan.as_ref().map(|plan| &plan.summary);
    match observation.hook_point() {
        HookPoint::Compact => true,
        _ if task.is_empty() || observation.parent.is_some() => false,
        HookPoint::SessionStart => true,
        HookPoint::Prompt if is_plan_edited() => true,
        _ => *state.get(BRIEFED) != task.revision,
    }
}

pub(crate) fn track(turn: &mut Turn) {
    if let Some(outcome) = turn.observation().outcome()
        && !turn.get(TASK).is_empty()
    {
        let gates = turn.get(TASK).gates(turn.policy);
        evidence::track_gates(turn, outcome, &gates);
        plan::track(turn, outcome);
    }
    phase::track(turn);
    goal::track(turn);
}

pub(crate) fn commit(turn: &mut Turn) {
    use HookPoint::{Compact, Prompt, SessionStart, ToolResult};
    plan::commit(turn);
    // The rules have just briefed the agent, if it reads this answer. A move that follows is news for the next one.
    let observation = turn.observation();
    let is_read = matches!(observation.hook_point(), SessionStart | Compact | Prompt | ToolResult)
        && !observation.outcome().is_some_and(|outcome| outcome.by_snaffle);
    let revision = turn.get(TASK).revision;
    if is_read && *turn.get(BRIEFED) != revision {
        *turn.edit(BRIEFED) = revision;
    }
    phase::commit(turn);
    goal::commit(turn);
}
