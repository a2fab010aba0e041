//! The state of each subject.

mod approvals;

mod following;

mod watching;

use std::collections::BTreeMap;

pub use approvals::{Answer, REQUEST_LIFE, end_wait, refusal};
pub(crate) use approvals::{Approvals, Granted, Request};

pub(crate) use following::{Followed, Following};

use serde::{Deserialize, Serialize};

pub use watching::ALARM;
pub(crate) use watching::Watching;

use crate::store::{Key, Row};
pub(crate) use crate::store::{State, push_bounded};
use crate::{Observation, Observed};

pub(crate) const SESSION: Key<Session> = Key::shared(Row::Session);

pub(crate) const APPROVALS: Key<Approvals> = Key::shared(Row::Approvals);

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

impl State {
    /// What has become of the request with this id, at the time `now`.
    pub fn answer(&self, id: &str, now: i64) -> Answer {
        self.get(crate::state::APPROVALS).answer(id, now)
    }
}

impl State {
    /// The position of the event that `observation`, which comes next, answers or follows from.
    pub fn cause_of(&self, observation: &Observation) -> Option<u64> {
        let cause = match &observation.what {
            Observed::ToolResult(outcome) if !outcome.by_snaffle => outcome.called_at,
            Observed::Review(review) => review.finding.at,
            Observed::Approval(grant) => self
                .get(crate::state::APPROVALS)
                .open_request(&grant.request, observation.time)
                .map_or(0, |request| request.at),
            Observed::ToolCall(call) if call.resumes => {
                crate::calls::find_by_id(self, call.id.as_deref()).map_or(0, |pending| pending.at)
            }
            Observed::Prompt { by_person: true, .. } => 0,
            _ => crate::session::prompted_at(self),
        };
        [cause, self.position()].into_iter().find(|position| *position > 0)
    }
}
