//! What is done to a tool's output before a model sees it.

use serde::{Deserialize, Serialize};
use snaffle_event::text::clip;
use snaffle_event::{WITHHELD, is_default};

use crate::secrets::{Scope, redact};

/// Cleans one output, whole or piece by piece. The default changes nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cleaning {
    /// Credentials are removed.
    #[serde(skip_serializing_if = "is_default")]
    pub redacts: bool,
    /// How many more bytes may be shown.
    #[serde(skip_serializing_if = "is_default")]
    pub room: Option<usize>,
    /// The output could not be checked, so none of it is shown.
    #[serde(skip_serializing_if = "is_default")]
    pub withholds: bool,
}

impl Cleaning {
    /// For an output that could not be checked.
    pub const WITHHOLD: Self = Self { redacts: false, room: None, withholds: true };

    /// The next piece of the output, cleaned.
    pub fn apply(&mut self, text: &str) -> String {
        if self.withholds {
            return WITHHELD.to_owned();
        }
        // Redacting comes first, because a cut could leave half a secret.
        let text = if self.redacts { redact(text, Scope::Certain) } else { text.into() };
        let shown = match self.room {
            Some(0) => "".into(),
            room => clip(&text, room.unwrap_or(usize::MAX)),
        };
        self.room = self.room.map(|room| room.saturating_sub(shown.len()));
        shown.into_owned()
    }
}
