//! A session's agents: who each is, which started which, and what each has been told.

mod children;
mod family;
mod identity;
mod told;

pub(crate) use children::is_crowded;
pub(crate) use family::{known_as, lineage};
pub(crate) use identity::identity;
use serde::{Deserialize, Serialize};
use snaffle_event::Identity;
pub(crate) use told::{spend_guidance, was_told};

use crate::record::{Note, Observed};
use crate::store::{Key, Row};
use crate::turn::Turn;

const AGENT: Key<Agent> = Key::per_agent(Row::Member);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Agent {
    member: family::Member,
    /// Its own, if that is not the session's.
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    /// It has had an event, so its children can look it up.
    is_enrolled: bool,
}

/// Says whether this is the agent's first event.
pub(crate) fn track(turn: &mut Turn) -> bool {
    let observation = turn.observation();
    let counts_children = turn.policy.caps.children.is_some();
    let state = turn.state_mut();
    identity::keep(state, observation);
    let is_new = family::enrol(state, observation);
    if counts_children {
        children::set_working(state, observation, true);
    }
    if observation.what == Observed::Compact {
        told::forget(state);
    }
    if is_new {
        turn.note(Note::NewAgent);
    }
    is_new
}

pub(crate) fn commit(turn: &mut Turn) {
    let observation = turn.observation();
    let has_ended = match observation.what {
        Observed::Stop { waiting, .. } => !waiting && !turn.verdict().decision.blocks(),
        Observed::SessionEnd => true,
        _ => false,
    };
    if has_ended && turn.policy.caps.children.is_some() {
        children::set_working(turn.state_mut(), observation, false);
    }
}
