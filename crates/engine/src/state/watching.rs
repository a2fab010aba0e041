//! What the policy's watches have seen, and whether the session is paused.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use snaffle_policy::Sign;

use super::State;

/// The scope of the time at which a session next needs a [`Tick`](crate::Observed::Tick).
pub const ALARM: &str = ".alarm";

/// It starts afresh when a person prompts or resumes the session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Watching {
    /// While an agent is at work: when its turn began, and its latest event.
    pub(crate) turn: Option<(i64, i64)>,
    pub(crate) counts: BTreeMap<String, u32>,
    pub(crate) fired: BTreeSet<String>,
    /// What the agent has yet to be told.
    pub(crate) nudges: Vec<String>,
    pub(crate) alarm: Option<i64>,
}

impl Watching {
    pub(crate) fn deadline(&self, sign: &Sign) -> Option<i64> {
        let (began, latest) = self.turn?;
        match sign {
            Sign::Findings(..) => None,
            Sign::Silent(long) => Some(latest.saturating_add(*long)),
            Sign::Overdue(long) => Some(began.saturating_add(*long)),
        }
    }
}

impl State {
    /// Why the session is paused, if it is.
    pub fn paused(&self) -> Option<&str> {
        self.get(crate::state::SESSION).paused.as_deref()
    }

    /// When a watch next falls due, unless an event comes first.
    pub fn alarm(&self) -> Option<i64> {
        self.keyed.get(ALARM, "").ok().flatten()
    }

    /// Sets that time.
    pub fn set_alarm(&self, time: Option<i64>) {
        self.keyed.put(ALARM, "", time.as_ref());
    }

    pub(crate) fn resume(&mut self) {
        self.edit(crate::state::SESSION).paused = None;
        *self.edit(crate::state::WATCHING) =
            Watching { alarm: self.get(crate::state::WATCHING).alarm, ..Watching::default() };
    }
}
