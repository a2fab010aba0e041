//! What a person tells a session to do. No event from an agent can say it.

use serde::{Deserialize, Serialize};
use snaffle_event::Person;

/// A person's order, with who gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    /// Who gave it.
    pub by: String,
    /// The same, if that was verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// The order.
    pub order: Order,
}

/// What a session is to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, snaffle_event::schemars::JsonSchema)]
#[schemars(crate = "snaffle_event::schemars")]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Order {
    /// Make no more calls.
    Pause {
        /// Why, which the agent is told.
        reason: Option<String>,
    },
    /// Go on.
    Resume {},
}

impl Directive {
    /// What was done, on one line.
    pub fn summary(&self) -> String {
        let by = &self.by;
        match &self.order {
            Order::Pause { reason: Some(reason) } => format!("{by} paused it: {reason}"),
            Order::Pause { .. } => format!("{by} paused it"),
            Order::Resume {} => format!("{by} resumed it"),
        }
    }
}
