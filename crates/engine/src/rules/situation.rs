//! What each value of a `match`'s `while` means.

use snaffle_event::HookPoint;
use snaffle_policy::{Policy, Profile, Situation};

use crate::record::{Observation, Statement};
use crate::store::State;
use crate::{agents, calls, evidence, incidents, task, values};

/// How often a call must have given the same result to count as a loop.
const LOOP_LENGTH: u32 = 4;

pub(super) fn holds(
    situation: Situation,
    observation: &Observation,
    state: &State,
    policy: &Policy,
    methodology: usize,
) -> bool {
    let incident = || state.incidents(observation.agent()).next();
    let attempt = || evidence::unchanged_attempt(state, observation.call()?);
    let goal = || state.task_state().active_goal();
    let has_plan = || state.task_state().plan.is_some();
    match situation {
        Situation::Incident => incident().is_some(),
        Situation::NoIncident => incident().is_none(),
        Situation::Unfixed => incident().is_some_and(|incident| incident.failed_fixes() > 0),
        Situation::Recalling => incidents::is_recalling(state, observation.agent()),
        Situation::Retrying => attempt().is_some_and(|attempt| attempt.class.is_some()),
        Situation::Looping => {
            attempt().is_some_and(|attempt| attempt.class.is_none() && attempt.times >= LOOP_LENGTH)
        }
        Situation::LowBudget => calls::is_low_on_budget(state, &policy.budget, observation.time),
        Situation::InDoubt => calls::has_doubts(state),
        Situation::CheckFailed => !evidence::failed_checks(state, observation, policy).is_empty(),
        Situation::Remembering => values::has_any(state, &policy.methodologies[methodology].id),
        Situation::Paused => state.paused().is_some(),
        Situation::Scoped => task::scopes(state, policy).next().is_some(),
        Situation::Moving => task::transition(state, observation, policy).is_some(),
        Situation::Pursuing => goal().is_some(),
        Situation::Stalling => goal().is_some_and(|goal| goal.is_stalling()),
        Situation::WrappingUp => task::is_wrapping_up(state),
        Situation::Planned => {
            observation.plan.is_some() || observation.hook_point() == HookPoint::Plan || has_plan()
        }
        Situation::Rigorous => policy.profile == Profile::Strict || has_plan() || goal().is_some(),
        Situation::Auditing => matches!(observation.statement, Some(Statement::Audit(_))),
        Situation::Unbriefed => task::is_unbriefed(state, observation),
        Situation::Briefing => observation.briefing.is_some(),
        Situation::Crowded => {
            policy.caps.children.is_some_and(|cap| agents::is_crowded(state, observation, cap))
        }
        Situation::Oversized => observation
            .outcome()
            .is_some_and(|outcome| policy.caps.exceeded_by(outcome.output_size).is_some()),
    }
}
