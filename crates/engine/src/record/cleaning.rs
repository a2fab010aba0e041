//! What is done to a tool's output before a model sees it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_data::List;
use snaffle_event::text::clip;
use snaffle_event::{WITHHELD, is_default, is_structural};
use snaffle_secrets::{SecretDefinitions, SecretShape, Secrets, Sensitivity};

/// An object with more fields than this is a table, which can lose rows, and not a record, whose shape must hold.
const MAX_RECORD_FIELDS: usize = 32;

/// Cleans one output, whole or piece by piece. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cleaning {
    /// Credentials are removed.
    #[serde(skip_serializing_if = "is_default")]
    pub redacts: bool,
    /// The policy's own shapes of credentials, beside the built-in ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<SecretShape>,
    /// How many more bytes may be shown.
    #[serde(skip_serializing_if = "is_default")]
    pub room: Option<usize>,
    /// The output could not be checked, so none of it is shown.
    #[serde(skip_serializing_if = "is_default")]
    pub withholds: bool,
}

impl Cleaning {
    /// Writes it for the ledger. A shape may spell a secret out, so none is stored, and a result that is sent again is withheld.
    pub(crate) fn serialize_stored<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let withholds = self.withholds || !self.shapes.is_empty();
        Self { shapes: Vec::new(), withholds, ..*self }.serialize(serializer)
    }

    /// What to look for, if credentials are removed.
    fn secrets(&self) -> Option<Cow<'static, Secrets>> {
        self.redacts.then(|| match &self.shapes[..] {
            [] => Cow::Borrowed(Secrets::built_in()),
            shapes => Cow::Owned(Secrets::new(SecretDefinitions {
                shapes: List(shapes.to_vec()),
                ..SecretDefinitions::default()
            })),
        })
    }

    /// The next piece of the output, cleaned.
    pub fn apply(&mut self, text: &str) -> String {
        self.clean(text, self.secrets().as_deref())
    }

    fn clean(&mut self, text: &str, secrets: Option<&Secrets>) -> String {
        if self.withholds {
            return WITHHELD.to_owned();
        }
        // Redacting comes first, because a cut could leave half a secret.
        let text =
            secrets.map_or(text.into(), |secrets| secrets.redact(text, Sensitivity::Certain));
        let shown = match self.room {
            Some(0) => "".into(),
            room => clip(&text, room.unwrap_or(usize::MAX)),
        };
        self.spend(shown.len());
        shown.into_owned()
    }

    /// Cleans a structured output. It keeps its shape, but lists and tables end where the room does.
    pub fn apply_within(&mut self, output: &mut Value) {
        if *self != Self::default() {
            self.clean_within(output, self.secrets().as_deref());
        }
    }

    fn clean_within(&mut self, output: &mut Value, secrets: Option<&Secrets>) {
        match output {
            Value::String(text) if !text.is_empty() => *text = self.clean(text, secrets),
            Value::Number(number) => drop(self.spend(number.to_string().len())),
            Value::Array(items) => items.retain_mut(|item| {
                let fits = self.spend(1);
                if fits {
                    self.clean_within(item, secrets);
                }
                fits
            }),
            Value::Object(fields) => {
                if let Some(secrets) = secrets {
                    secrets.redact_fields(fields);
                }
                let is_record = fields.len() <= MAX_RECORD_FIELDS;
                let structural =
                    Vec::from_iter(fields.keys().map(|key| is_structural(key, fields)));
                let mut structural = structural.into_iter();
                fields.retain(|key, field| {
                    let is_kept = self.spend(key.len()) || is_record;
                    if structural.next() == Some(false) {
                        self.clean_within(field, secrets);
                    }
                    is_kept
                });
            }
            _ => {}
        }
    }

    /// Takes `bytes` from the room, and says whether any was left before that.
    fn spend(&mut self, bytes: usize) -> bool {
        let room = self.room;
        self.room = room.map(|room| room.saturating_sub(bytes));
        room != Some(0)
    }
}
