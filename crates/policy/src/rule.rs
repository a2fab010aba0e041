//! The one kind of rule, as written and as compiled.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::{Decision, HookPoint, RuleId, named_enum};

use crate::{Exception, Filter, ScriptUses, Template};

named_enum! {
    /// What a rule does when it fires, from the mildest to the strictest.
    pub enum Level {
        /// It is not evaluated.
        Off = "off",
        /// It is recorded, and the agent is not told.
        Shadow = "shadow",
        /// The agent is given its message as guidance. It is not a violation.
        Note = "note",
        /// The agent is warned.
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
            Self::Off | Self::Shadow | Self::Note => Decision::Allow,
            Self::Warn => Decision::Warn,
            Self::Ask => Decision::Ask,
            Self::Deny => Decision::Deny,
        }
    }
}

/// A rule, ready to evaluate.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rule {
    /// Its full id.
    pub id: RuleId,
    /// The index of its methodology in the policy.
    pub methodology: usize,
    /// The layer and file that it is written in.
    pub origin: String,
    /// The layer and file whose settings changed its level.
    pub levelled_by: Option<String>,
    /// It only keeps things in `state`, and never fires unless its script errs.
    pub remembers: bool,
    /// What it does not apply to.
    pub exceptions: Vec<Exception>,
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
    /// What that script reads.
    pub uses: ScriptUses,
    /// Whether it is tried on each effect in turn, or once for the event.
    pub per_effect: bool,
    /// What is wrong.
    pub message: Template,
    /// The reasoning, which an agent is given only the first time.
    pub why: Option<String>,
    /// A next step that the policy allows.
    pub next: Template,
}

impl Rule {
    /// Whether Snaffle brings it along, or makes it from a setting.
    pub fn is_built_in(&self) -> bool {
        !self.origin.starts_with("project ") && !self.origin.starts_with("user ")
    }
}

/// A rule. It fires when its `match` fits and its script holds.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RuleFile {
    /// Its name. Its full id is `methodology/rule`.
    pub(crate) id: String,
    /// The principle that it enforces. With one bound principle, that is the default.
    pub(crate) principle: Option<String>,
    /// A level in place of its section's.
    pub(crate) level: Option<Level>,
    /// The types of event that it is tried on.
    #[serde(default)]
    pub(crate) hook: List<HookPoint>,
    /// What the event must be like.
    #[serde(rename = "match")]
    pub(crate) filter: Option<Filter>,
    /// Rhai that decides, once `match` fits.
    pub(crate) when: Option<String>,
    /// The same, in a file beside this one.
    pub(crate) script: Option<String>,
    /// What is wrong. `{{ expression }}` inserts a value.
    pub(crate) message: String,
    /// What an agent tells itself when it does this.
    pub(crate) excuse: Option<String>,
    /// The answer to the excuse, or the reasoning. The agent gets it only the first time.
    pub(crate) why: Option<String>,
    /// What to do instead.
    pub(crate) next: Option<String>,
    /// What it must fire on, and what it must pass.
    pub(crate) examples: Option<ExamplesFile>,
}

/// A script that keeps something in `state`. For a tool call, what it keeps counts once the call has succeeded.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RememberFile {
    /// The types of event that it runs on.
    #[serde(default)]
    hook: List<HookPoint>,
    /// What the event must be like.
    #[serde(rename = "match")]
    filter: Option<Filter>,
    /// The Rhai to run.
    run: String,
}

impl RememberFile {
    pub(crate) fn into_rule(self, id: String) -> RuleFile {
        let filter = Some(self.filter.unwrap_or_default());
        RuleFile { id, hook: self.hook, filter, when: Some(self.run), ..RuleFile::default() }
    }
}

impl RuleFile {
    /// A rule that stands for a line of `snaffle.yaml`.
    pub(crate) fn generated(
        id: &str,
        level: Level,
        filter: Filter,
        message: &str,
        next: &str,
    ) -> Self {
        Self {
            id: id.to_owned(),
            level: Some(level),
            filter: Some(filter),
            message: message.to_owned(),
            next: Some(next.to_owned()),
            ..Self::default()
        }
    }

    /// The same rule, firing only if `script` holds.
    pub(crate) fn when(self, script: &str) -> Self {
        Self { when: Some(script.to_owned()), ..self }
    }

    pub(crate) fn reasoning(&self) -> Option<String> {
        let excuse = self.excuse.as_deref().map(|excuse| excuse.trim().trim_end_matches('.'));
        let excuse = excuse.map(|excuse| format!("\"{excuse}\" is no reason."));
        let why = self.why.as_deref().map(|why| why.trim().to_owned());
        excuse.into_iter().chain(why).reduce(|all, why| format!("{all} {why}"))
    }
}

/// A file in `tests/`: more examples for a rule that is written elsewhere.
#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct TestFile {
    /// The rule's full id.
    pub(crate) rule: String,
    /// Examples on whose last step it must fire.
    #[serde(default)]
    pub(crate) fires: List<serde_json::Value>,
    /// Examples on whose last step it must not.
    #[serde(default)]
    pub(crate) passes: List<serde_json::Value>,
}

#[derive(Deserialize, Default, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ExamplesFile {
    /// Commands, or lists of steps, on which the rule must fire.
    pub(crate) fires: List<serde_json::Value>,
    /// Those on which it must not.
    pub(crate) passes: List<serde_json::Value>,
}
