//! The principles, as constitution files state them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::named_enum;

/// The roles that `snaffle.yaml` declares, each with the built-in role that it is `like`, or else with itself.
pub(crate) type RoleBases = BTreeMap<String, String>;

/// The built-in roles. An agent with a role that nothing declares, or with none, is held to all principles.
pub(crate) const ROLES: [&str; 5] = ["supervisor", "plan", "do", "check", "act"];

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
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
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
    /// The known roles that it does not apply to, which compiling works out.
    #[serde(default)]
    #[schemars(skip)]
    pub exempt_roles: Vec<String>,
    /// The layer and file that it is written in, which compiling fills in.
    #[serde(default)]
    #[schemars(skip)]
    pub origin: String,
}

impl Principle {
    /// The known roles that it does not apply to.
    ///
    /// A declared role with no `like` is held to every principle, except one that lists other declared roles.
    pub(crate) fn find_exempt_roles(&self, bases: &RoleBases) -> Vec<String> {
        let applies = |role: &str| self.roles.admits(|listed| listed == role || listed == "all");
        let names_own_roles = self.roles.iter().any(|role| bases.contains_key(role));
        let own = bases.iter().filter(|(role, like)| {
            (role != like || names_own_roles) && !applies(role) && !applies(like)
        });
        let built_in = ROLES.into_iter().filter(|role| !applies(role));
        built_in.map(str::to_owned).chain(own.map(|(role, _)| role.clone())).collect()
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ConstitutionFile {
    #[serde(default)]
    pub(crate) principles: List<Principle>,
}
