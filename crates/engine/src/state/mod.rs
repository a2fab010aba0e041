//! The state of each subject.

mod following;

mod watching;

use std::collections::BTreeMap;

pub(crate) use following::{Followed, Following};

use serde::{Deserialize, Serialize};

pub use watching::ALARM;
pub(crate) use watching::Watching;

use crate::store::{Key, Row};
pub(crate) use crate::store::{State, push_bounded};

pub(crate) const SESSION: Key<Session> = Key::shared(Row::Session);

pub(crate) const FOLLOWING: Key<Following> = Key::shared(Row::Following);

pub(crate) const WATCHING: Key<Watching> = Key::shared(Row::Watching);

pub(crate) const AGENT: Key<Agent> = Key::per_agent(Row::Agent);

/// What all of a session's agents share.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Session {
    /// Why it is paused.
    pub(crate) paused: Option<String>,
}

/// What one agent has been told and has done.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Agent {
    pub(crate) awake: BTreeMap<String, Waking>,

    /// Stops blocked since the person's last prompt.
    pub(crate) stops_blocked: u32,
    /// Stops blocked since the last edit or check.
    pub(crate) stops_blocked_idle: u32,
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
