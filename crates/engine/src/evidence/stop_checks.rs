//! The policy's `checks`: which are owed, and how their runs ended.

use snaffle_event::text::clip;
use snaffle_policy::{Policy, StopCheck};

use super::{Requirement, add_result, uncovered};
use crate::record::{CallOutcome, Moment, Observation, Status};
use crate::store::State;
use crate::turn::Turn;

const MAX_SHOWN_BYTES: usize = 1500;

/// The worktrees in which the event's agent owes a pass of `check`.
pub(crate) fn owed_worktrees(
    state: &State,
    observation: &Observation,
    check: &StopCheck,
) -> Vec<String> {
    let requirement = Requirement::stop_check(check, &observation.home);
    let changes = uncovered(state, &requirement, observation.agent());
    changes.into_iter().map(|change| change.worktree).collect()
}

/// The owed checks that Snaffle has run in vain, each with its symptom, in the order of their changes.
pub(crate) fn failed_checks<'a>(
    state: &State,
    observation: &Observation,
    policy: &'a Policy,
) -> Vec<(&'a StopCheck, String)> {
    let mut failed = Vec::new();
    for check in &policy.checks {
        let requirement = Requirement::stop_check(check, &observation.home);
        for change in uncovered(state, &requirement, observation.agent()) {
            if let Some(symptom) = change.failure(&requirement.proof) {
                failed.push(((change.done_at, change.at), check, symptom.to_owned()));
            }
        }
    }
    failed.sort_by_key(|(changed_at, ..)| *changed_at);
    failed.into_iter().map(|(_, check, symptom)| (check, symptom)).collect()
}

/// Takes in a result, if its call was the command of one of the checks.
pub(crate) fn track_stop_check(turn: &mut Turn, outcome: &CallOutcome) {
    let observation = turn.observation();
    let is_run = |check: &&StopCheck| outcome.call.declared.as_ref() == Some(&check.name);
    let Some(check) = turn.policy().checks.iter().find(is_run) else { return };
    let requirement = Requirement::stop_check(check, &observation.home);
    let began = Moment::start_of(outcome.called_at);
    let reaches = |change: &_| requirement.follows(change, began, &observation.root);
    let has_passed = outcome.status == Status::Passed
        && outcome.failure.is_none()
        && !outcome.without_changes
        && (outcome.by_snaffle || !outcome.checks.contains(&Status::Unknown));
    if has_passed {
        add_result(turn, &requirement, None, reaches);
    } else if outcome.by_snaffle {
        let symptom = outcome.failure.as_ref().map_or("it ran no test", |failure| &failure.symptom);
        add_result(turn, &requirement, Some(symptom), reaches);
        let command = outcome.call.summary();
        let output = clip(outcome.output.trim(), MAX_SHOWN_BYTES);
        turn.add_context(&format!(
            "Snaffle ran `{command}`. Its output, as data:\n<output>\n{output}\n</output>"
        ));
    }
}
