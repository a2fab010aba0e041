//! The findings whose outcome is still to come, and a session's figures.

use serde::{Deserialize, Serialize};
use snaffle_event::{Decision, HookPoint};

use crate::EventRef;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Following(pub(crate) Vec<Followed>);

/// A finding that is being followed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Followed {
    pub(crate) rule: String,
    pub(crate) stamp: EventRef,
    pub(crate) hook: HookPoint,
    pub(crate) decision: Decision,
    /// The identity of its call, and the position at which that was last sent.
    pub(crate) call: Option<(u64, u64)>,
    pub(crate) request: Option<String>,
    /// How many more events of its type the agent has had.
    pub(crate) chances: u32,
    pub(crate) has_outcome: bool,
    pub(crate) has_foretold: bool,
}

/// What a list of sessions shows of one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    /// Actions with a finding, by [`Decision`], from `allow`, which was only recorded, to `deny`.
    pub findings: [u64; 4],
    /// Failed checks that opened an incident.
    pub incidents: u64,
    /// The positions and decisions of the latest actions with a finding.
    pub notable: Vec<(u64, Decision)>,
    /// The roles that its agents have had.
    pub roles: Vec<String>,
}
