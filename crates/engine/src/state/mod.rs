//! The state of each subject.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::store::{Key, Row};

pub(crate) const AGENT: Key<Agent> = Key::per_agent(Row::Agent);

/// What one agent has been told and has done.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Agent {
    pub(crate) awake: BTreeMap<String, Waking>,
}

/// Why a methodology is awake.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Waking {
    /// An event woke it, and it stays awake until its `sleep` holds.
    Event,
    /// A standing condition holds, and it sleeps as soon as none does.
    Standing,
}
