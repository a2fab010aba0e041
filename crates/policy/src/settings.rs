//! `snaffle.yaml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_data::{List, MapOr};
use snaffle_effects::{Program, TaskNames};
use snaffle_event::{FileKinds, named_enum};
use snaffle_rootcause::{Libraries, RunnerMarks};

use crate::permissions::Permission;
use crate::{Level, StopCheck};

named_enum! {
    /// How demanding the policy is, from the mildest to the strictest.
    #[derive(Default)]
    pub enum Profile {
        /// Records what it would have done, and stops nothing.
        Audit = "audit",
        /// For everyday work.
        #[default]
        Standard = "standard",
        /// Adds the rules that would annoy in everyday work.
        Strict = "strict",
    }
}

/// Snaffle's settings. Every key is optional.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SettingsFile {
    /// How demanding the policy is.
    pub(crate) profile: Option<Profile>,
    /// Levels, by the id of a rule or methodology.
    pub(crate) rules: Option<BTreeMap<String, Level>>,
    /// Levels for all the rules of a principle, or of a binding: `principle/methodology`.
    pub(crate) principles: Option<BTreeMap<String, Level>>,
    /// What rules do not apply to.
    pub(crate) exceptions: List<Exception>,
    /// A permission or a description for each tool. Globs work.
    pub(crate) tools: Option<BTreeMap<String, MapOr<ToolFile, Permission>>>,
    /// All other tools are denied, unless `tools` names them.
    pub(crate) only_tools: Option<List<String>>,
    /// Your own roles, and what each role may use.
    pub(crate) roles: Option<BTreeMap<String, RoleFile>>,
    /// Paths, programs and hosts that are off limits.
    pub(crate) boundaries: Option<Boundaries>,
    /// What your own programs do.
    pub(crate) programs: List<Program>,
    /// Your own shapes, labels and files of secrets.
    pub(crate) secrets: Option<snaffle_secrets::SecretDefinitions>,
    /// More paths that are source, tests, configuration, documents or build output.
    pub(crate) file_kinds: Option<FileKinds>,
    /// More words that say what a task or a script does.
    pub(crate) task_names: Option<TaskNames>,
    /// More lines by which a runner says how it ended.
    pub(crate) runner_marks: Option<RunnerMarks>,
    /// More code in stack traces that is not the project's.
    pub(crate) libraries: Option<Libraries>,
    /// Commands that Snaffle runs when an agent wants to stop.
    pub(crate) checks: List<MapOr<StopCheck, String>>,
    /// How often a stop may be blocked for one prompt.
    pub(crate) stop_rounds: Option<u32>,
    /// More folders that count as workspace.
    pub(crate) writable: List<String>,
    /// Globs of the project's files that agents may change without asking.
    pub(crate) scope: Option<List<String>>,
    /// What one session may use.
    pub(crate) budget: Option<Budget>,
    /// How many children may work at once, and how large a tool's result may be.
    pub(crate) caps: Option<Caps>,
    /// The roles whose agents may apply, reject and roll back proposals. `main` is an agent without one.
    pub(crate) deciders: List<String>,
    /// What to look out for in a session, and what to do then.
    pub(crate) watch: List<crate::watch::WatchFile>,
    /// Your own workflows, each a list of phases.
    pub(crate) workflows: Option<BTreeMap<String, Vec<crate::Phase>>>,
    /// The workflow that every session starts in.
    pub(crate) workflow: Option<String>,
    /// The characters of guidance that an agent gets between two compactions.
    pub(crate) guidance_budget: Option<usize>,
}

/// Limits on what is used. One that is not given does not apply.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Tokens, as `model_call` events report them.
    pub tokens: Option<u64>,
    /// Tool calls that have had a result.
    pub calls: Option<u64>,
    /// Minutes since the first of either.
    pub minutes: Option<u64>,
    /// Tokens of one call of the model.
    pub step_tokens: Option<u64>,
}

impl Budget {
    /// The name, amount used and limit of each limit that is set. `used` is in the order of the fields.
    ///
    /// `step_tokens` starts afresh with each step, so it is listed only when it is exceeded.
    pub fn against(
        &self,
        used: [u64; 4],
    ) -> impl Iterator<Item = (&'static str, u64, u64)> + use<> {
        let step = self.step_tokens.filter(|limit| used[3] > *limit);
        let limits = [
            ("tokens", self.tokens),
            ("calls", self.calls),
            ("minutes", self.minutes),
            ("tokens a step", step),
        ];
        limits.into_iter().zip(used).filter_map(|((name, limit), used)| Some((name, used, limit?)))
    }

    pub(crate) fn overlaid(self, new: Self, trusted: bool) -> Self {
        Self {
            tokens: overlaid(self.tokens, new.tokens, trusted),
            calls: overlaid(self.calls, new.calls, trusted),
            minutes: overlaid(self.minutes, new.minutes, trusted),
            step_tokens: overlaid(self.step_tokens, new.step_tokens, trusted),
        }
    }
}

/// Limits on what there is at one time. One that is not given does not apply.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    /// Child agents at work in one session, at any depth.
    pub children: Option<usize>,
    /// Bytes of one tool's result. A longer one loses its middle.
    pub result_bytes: Option<usize>,
}

impl Caps {
    /// The cap on a result, if one of `size` bytes is over it.
    pub fn exceeded_by(&self, size: usize) -> Option<usize> {
        self.result_bytes.filter(|cap| size > *cap)
    }

    pub(crate) fn overlaid(self, new: Self, trusted: bool) -> Self {
        Self {
            children: overlaid(self.children, new.children, trusted),
            result_bytes: overlaid(self.result_bytes, new.result_bytes, trusted),
        }
    }
}

/// A layer that is not trusted can only lower a limit.
fn overlaid<T: Ord + Copy>(old: Option<T>, new: Option<T>, trusted: bool) -> Option<T> {
    match (old, new) {
        (Some(old), Some(new)) if !trusted => Some(old.min(new)),
        _ => new.or(old),
    }
}

/// Something that rules leave alone. Every key given must fit.
#[derive(Debug, Clone, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// The ids of rules or methodologies.
    pub rule: List<String>,
    /// Globs of the paths acted on.
    #[serde(default)]
    pub path: List<String>,
    /// One whole command, without quotes. `*` stands for any text within a word.
    #[serde(default)]
    pub command: List<String>,
    /// Globs of tools' names.
    #[serde(default)]
    pub tool: List<String>,
}

#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
pub(crate) struct ToolFile {
    /// Whether it may be called.
    pub(crate) permission: Option<Permission>,
    /// A JSON Schema for its arguments.
    pub(crate) schema: Option<serde_json::Value>,
    /// How often a session may call it, such as `5/hour` or `20/10m`.
    pub(crate) limit: Option<String>,
    /// Tools or programs that must have succeeded before it is called.
    #[serde(default)]
    pub(crate) after: List<String>,
    /// The keys of a [`Tool`](snaffle_effects::Tool). Without any, the tool keeps the description that it has.
    #[serde(flatten)]
    #[schemars(with = "snaffle_effects::Tool")]
    pub(crate) description: serde_json::Map<String, serde_json::Value>,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RoleFile {
    /// The built-in role whose principles and rules it shares.
    pub(crate) like: Option<String>,
    /// Permissions that replace the general ones.
    pub(crate) tools: Option<BTreeMap<String, Permission>>,
    /// All other tools are denied to it.
    pub(crate) only_tools: Option<List<String>>,
}

#[derive(Clone, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Boundaries {
    /// Paths that may be neither read nor changed.
    pub(crate) deny_paths: List<String>,
    /// Paths that may not be changed.
    pub(crate) read_only_paths: List<String>,
    /// Paths whose change needs a person's approval.
    pub(crate) ask_paths: List<String>,
    /// Folders in or from which nothing may run.
    pub(crate) no_exec: List<String>,
    /// Programs, with any leading operands, that may not run.
    pub(crate) deny_programs: List<String>,
    /// Those that need a person's approval.
    pub(crate) ask_programs: List<String>,
    /// Hosts that may not be contacted.
    pub(crate) deny_hosts: List<String>,
    /// All other hosts are denied.
    pub(crate) only_hosts: Option<List<String>>,
}
