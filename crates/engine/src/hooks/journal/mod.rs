//! Keeps the session's state up to date with what has really happened.
//!
//! A call changes nothing here until its result arrives, because it may be refused or cancelled.

use super::Turn;
use crate::Observed;

pub(crate) fn run(turn: &mut Turn) {
    let is_new = crate::agents::track(turn);
    let observation = turn.observation();
    let state = turn.state_mut();
    if is_new {
        crate::incidents::pass_to_child(state, observation);
    }
    match &observation.what {
        Observed::Prompt { mentions, by_person: true, .. } => {
            crate::calls::end_task(state);
            crate::files::track_mentions(state, mentions);
            crate::stops::end_task(state);
            crate::evidence::end_task(turn);
        }
        Observed::ToolResult(outcome) => {
            let mut statuses = outcome.checks.iter();
            let mut has_worked = false;
            for (at, effect) in outcome.timed_effects() {
                let was_own =
                    effect.path.as_deref().is_some_and(|file| turn.state.has_created(file));
                crate::files::track_effect(
                    turn.state_mut(),
                    observation,
                    outcome,
                    (at, effect),
                    crate::incidents::is_named_by_failure,
                );
                has_worked |= crate::evidence::track_change(turn, outcome, (at, effect), was_own);
                if effect.check.is_some() {
                    let status = statuses.next().copied().unwrap_or_default();
                    has_worked |= crate::evidence::track_check(turn, outcome, (at, effect), status);
                }
            }
            crate::files::track_output(turn.state_mut(), outcome);
            crate::evidence::track_stop_check(turn, outcome);
            if has_worked && !outcome.by_snaffle {
                crate::stops::track_work(turn.state_mut());
            }
        }
        _ => {}
    }
}
