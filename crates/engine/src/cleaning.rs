//! What is done to a tool's output before a model sees it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::text::clip;
use snaffle_event::{WITHHELD, is_default, is_structural};

use crate::secrets::{Scope, redact, redact_keys};

/// An object with more fields than this is a table, which can lose rows, and not a record, whose shape must hold.
const MAX_RECORD_FIELDS: usize = 32;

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
        self.spend(shown.len());
        shown.into_owned()
    }

    /// Cleans a structured output. It keeps its shape, but lists and tables end where the room does.
    pub fn apply_within(&mut self, output: &mut Value) {
        match output {
            _ if *self == Self::default() => {}
            Value::String(text) if !text.is_empty() => *text = self.apply(text),
            Value::Number(number) => drop(self.spend(number.to_string().len())),
            Value::Array(items) => {
                items.retain_mut(|item| self.spend(1).then(|| self.apply_within(item)).is_some())
            }
            Value::Object(fields) => {
                redact_keys(fields, Scope::Certain);
                let is_record = fields.len() <= MAX_RECORD_FIELDS;
                let mut structural = fields
                    .keys()
                    .map(|key| is_structural(key, fields))
                    .collect::<Vec<_>>()
                    .into_iter();
                fields.retain(|key, field| {
                    let is_kept = self.spend(key.len()) || is_record;
                    if structural.next() == Some(false) {
                        self.apply_within(field);
                    }
                    is_kept
                });
            }
            _ => {}
        }
    }

    /// Says whether there was any room.
    fn spend(&mut self, bytes: usize) -> bool {
        let room = self.room;
        self.room = room.map(|room| room.saturating_sub(bytes));
        room != Some(0)
    }
}
