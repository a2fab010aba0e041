//! The one kind of rule, as written and as compiled.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::{Decision, EffectKind, HookPoint, Place, named_enum};

use crate::{Profile, Template};

named_enum! {
    /// What a rule does when it fires, from the mildest to the strictest.
    pub enum Level {
        /// It is not evaluated.
        Off = "off",
        /// It is recorded, and the agent is not told.
        Shadow = "shadow",
        /// The agent is told.
        Warn = "warn",
        /// A person must agree.
        Ask = "ask",
        /// The action is refused.
        Deny = "deny",
    }
}

impl Level {
    /// The decision that a finding at this level carries.
    pub fn decision(self) -> Decision {
        match self {
            Self::Off | Self::Shadow => Decision::Allow,
            Self::Warn => Decision::Warn,
            Self::Ask => Decision::Ask,
            Self::Deny => Decision::Deny,
        }
    }
}

/// What an event must be like for a rule to be tried. Every key given must hold.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// The tool's name, as a glob.
    pub tool: List<String>,
    /// Tools that are left out, as globs.
    pub except_tool: List<String>,
    /// The agent's role.
    pub role: List<String>,
    /// The policy's profile.
    pub profile: List<Profile>,
    /// Text that the call's arguments, or the event's text, hold.
    pub contains: List<String>,
    /// The kind of effect.
    pub effect: List<EffectKind>,
    /// The effect's program, optionally with subcommands: `git`, or `git stash drop`.
    pub program: List<String>,
    /// The effect's path, as a glob.
    pub path: List<String>,
    /// Where the effect's path lies.
    pub place: List<Place>,
}

impl Filter {
    /// Whether it speaks of an effect, and not only of the event.
    pub fn selects_effects(&self) -> bool {
        !(self.effect.is_empty()
            && self.program.is_empty()
            && self.path.is_empty()
            && self.place.is_empty())
    }
}

/// A rule, ready to evaluate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    /// `methodology/rule`.
    pub id: String,
    /// The index of its methodology in the policy.
    pub methodology: usize,
    /// The principle that it enforces.
    pub principle: Option<String>,
    /// Roles that its principle does not apply to.
    pub exempt_roles: Vec<String>,
    /// The level in force.
    pub level: Level,
    /// The level that its file gives, which a shadow finding reports.
    pub written_level: Level,
    /// The events that it is tried on.
    pub hooks: Vec<HookPoint>,
    /// What the event must be like.
    pub filter: Filter,
    /// Rhai that decides, once the filter holds.
    pub script: Option<String>,
    /// Whether it is tried on each effect in turn, or once for the event.
    pub per_effect: bool,
    /// What is wrong.
    pub message: Template,
    /// The reasoning, which an agent is given only the first time.
    pub why: Option<String>,
    /// A next step that the policy allows.
    pub next: Template,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleFile {
    pub(crate) id: String,
    pub(crate) principle: Option<String>,
    pub(crate) level: Option<Level>,
    #[serde(default)]
    pub(crate) hook: List<HookPoint>,
    #[serde(rename = "match")]
    pub(crate) filter: Option<Filter>,
    pub(crate) when: Option<String>,
    pub(crate) script: Option<String>,
    pub(crate) message: String,
    pub(crate) why: Option<String>,
    pub(crate) next: Option<String>,
    pub(crate) examples: Option<ExamplesFile>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ExamplesFile {
    pub(crate) fires: List<serde_json::Value>,
    pub(crate) passes: List<serde_json::Value>,
}
