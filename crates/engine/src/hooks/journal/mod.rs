//! Keeps the session's state up to date with what has really happened.
//!
//! A call changes nothing here until its result arrives, because it may be refused or cancelled.

mod entry;

use entry::Entry;
use snaffle_event::{Decision, FileKind};

use super::Turn;
use crate::{Observed, State};

pub(crate) fn run(turn: &mut Turn) {
    let is_new = crate::agents::track(turn);
    let observation = turn.observation();
    let state = turn.state_mut();
    if is_new
        && let Some((child, parent)) = observation.agent.as_ref().zip(observation.parent.as_ref())
    {
        let parent = crate::agents::known_as(state, parent);
        if state.is_gated(parent) {
            state
                .edit(crate::state::INCIDENTS)
                .gating_mut(parent)
                .for_each(|incident| incident.pass_to(child));
        }
    }
    match &observation.what {
        Observed::Prompt { mentions, by_person: true, .. } => begin_task(state, mentions),
        Observed::ToolResult(outcome) => Entry { state, observation, outcome }.record(),
        _ => {}
    }
}

pub(crate) fn settle(turn: &mut Turn) {
    let (observation, decision) = (turn.observation(), turn.verdict().decision);
    crate::agents::commit(turn);
    let state = turn.state_mut();
    match &observation.what {
        // A warning about configuration is given once, not again at each later stop.
        Observed::Stop { waiting: false, .. } if decision == Decision::Warn => {
            state.drop_unverified(|change| change.file == FileKind::Config);
        }
        _ => {}
    }
}

fn begin_task(state: &mut State, mentions: &[String]) {
    crate::calls::end_task(state);
    crate::files::track_mentions(state, mentions);
    state.drop_unverified(|_| true);
    state.edit(crate::state::HISTORY).stashed = false;
    let agent = state.edit(crate::state::AGENT);
    (agent.stops_blocked, agent.stops_blocked_idle) = (0, 0);
}
