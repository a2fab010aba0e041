//! Counts the children that are at work, for the policy's cap on them.

use snaffle_event::HookPoint;

use crate::calls;
use crate::record::{Call, Observation};
use crate::store::{Key, Row, State, push_bounded};

/// The children at work, in the order in which they started, each with the time of its latest event.
const WORKING: Key<Vec<(String, i64)>> = Key::shared(Row::Working);

/// A child that has been silent for this many milliseconds is taken to have ended.
const SILENCE: i64 = 30 * 60 * 1000;
const MAX_WORKING: usize = 1024;

pub(super) fn set_working(state: &mut State, observation: &Observation, is_working: bool) {
    let (Some(child), Some(_)) = (&observation.agent, &observation.parent) else { return };
    let now = observation.time;
    let working = state.edit(WORKING);
    working.retain(|(name, last)| if name == child { is_working } else { now - last < SILENCE });
    match working.iter_mut().find(|(name, _)| name == child) {
        Some((_, last)) => *last = now,
        None if is_working => push_bounded(working, (child.clone(), now), MAX_WORKING),
        None => {}
    }
}

/// Whether the call starts a child, or is made by one, for which there is no room under `cap`.
pub(crate) fn is_crowded(state: &State, observation: &Observation, cap: usize) -> bool {
    if observation.hook_point() != HookPoint::ToolCall {
        return false;
    }
    let now = observation.time;
    let working = || state.get(WORKING).iter().filter(|(_, last)| now - last < SILENCE);
    let is_over_cap = working().skip(cap).any(|(name, _)| Some(name) == observation.agent.as_ref());
    let is_full = || working().count().max(calls::starting_children(state, now)) >= cap;
    is_over_cap || (observation.call().is_some_and(Call::delegates) && is_full())
}
