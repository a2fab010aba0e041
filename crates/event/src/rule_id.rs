//! The name of a rule.

use std::fmt;
use std::ops::Deref;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A rule's full id, `methodology/rule`.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[schemars(inline)]
pub struct RuleId(String);

impl RuleId {
    /// That of the rule `name` in `methodology`.
    pub fn new(methodology: &str, name: &str) -> Self {
        Self(format!("{methodology}/{name}"))
    }

    /// All of it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Its first half.
    pub fn methodology(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(methodology, _)| methodology)
    }

    /// Its second half.
    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// Whether `id` is this one, or that of its methodology.
    pub fn belongs_to(&self, id: &str) -> bool {
        self.0 == id || self.methodology() == id
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for RuleId {
    fn from(id: &T) -> Self {
        Self(id.as_ref().to_owned())
    }
}

impl<T: AsRef<str> + ?Sized> PartialEq<T> for RuleId {
    fn eq(&self, other: &T) -> bool {
        self.0 == other.as_ref()
    }
}

impl Deref for RuleId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
