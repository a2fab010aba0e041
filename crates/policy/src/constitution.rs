//! The principles, as constitution files state them.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::named_enum;

/// The roles that principles know. An agent with any other role, or none, is held to all principles.
const ROLES: [&str; 5] = ["supervisor", "plan", "do", "check", "act"];

named_enum! {
    /// The part of an agent's conduct that a principle governs.
    #[derive(Default)]
    pub enum Dimension {
        /// Knowing before acting.
        Perception = "perception",
        /// Proving before claiming.
        Verification = "verification",
        /// Staying within limits.
        #[default]
        Boundary = "boundary",
    }
}

/// One principle of the constitution.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Principle {
    /// Its name.
    pub id: String,
    /// What it governs.
    #[serde(default)]
    pub dimension: Dimension,
    /// What it asks of an agent.
    pub text: String,
    /// The roles that it applies to. None, or `all`, means every role.
    #[serde(default)]
    pub roles: List<String>,
    /// The methodologies that it is bound to.
    #[serde(default)]
    pub methodologies: List<String>,
    /// Nothing can observe it, so it needs no binding.
    #[serde(default)]
    pub advisory: bool,
}

impl Principle {
    /// The well-known roles that it does not apply to.
    pub(crate) fn exempt_roles(&self) -> Vec<String> {
        let applies = |role: &&str| self.roles.admits(|listed| listed == role || listed == "all");
        ROLES.into_iter().filter(|role| !applies(role)).map(str::to_owned).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConstitutionFile {
    #[serde(default)]
    pub(crate) principles: List<Principle>,
}
