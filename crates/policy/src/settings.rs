//! `snaffle.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use snaffle_data::{List, MapOr};
use snaffle_effects::{Program, Tool};
use snaffle_event::named_enum;

use crate::Level;
use crate::permissions::Permission;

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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct SettingsFile {
    pub(crate) profile: Option<Profile>,
    pub(crate) rules: Option<BTreeMap<String, Level>>,
    pub(crate) tools: Option<BTreeMap<String, MapOr<Tool, Permission>>>,
    pub(crate) programs: List<Program>,
    pub(crate) writable: List<String>,
}

/// Folders in which coding agents keep their own plans and memories.
pub(crate) const HOST_FOLDERS: [&str; 6] = [
    "~/.claude/plans", "~/.claude/projects/*/memory", "~/.claude/todos", "~/.codex/memories",
    "~/.gemini/tmp", "~/.copilot/session-state",
];
