//! What is in an agent's context, so that it is told each thing once between two compactions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::store::{Key, Row, State};
use crate::turn::Turn;

const TOLD: Key<Told> = Key::per_agent(Row::Told);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Told {
    /// The ids of methodologies and rules, and the classes of failure.
    #[serde(rename = "told")]
    topics: BTreeSet<String>,
    #[serde(rename = "guided")]
    guidance_characters: usize,
}

impl Turn<'_> {
    /// Whether the agent has yet to be told about `topic` since its last compaction. From now on it has been.
    pub fn first_telling(&mut self, topic: &str) -> bool {
        !was_told(self.state, topic) && self.state_mut().edit(TOLD).topics.insert(topic.to_owned())
    }
}

pub(crate) fn was_told(state: &State, topic: &str) -> bool {
    state.get(TOLD).topics.contains(topic)
}

/// Counts `characters` of guidance against `budget` if they fit, and says whether they do.
pub(crate) fn spend_guidance(state: &mut State, characters: usize, budget: usize) -> bool {
    let total = state.get(TOLD).guidance_characters + characters;
    if total <= budget {
        state.edit(TOLD).guidance_characters = total;
    }
    total <= budget
}

pub(super) fn forget(state: &mut State) {
    *state.edit(TOLD) = Told::default();
}
