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
