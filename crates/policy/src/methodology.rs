//! Methodologies: when they wake, and what they say on waking.

use serde::{Deserialize, Serialize};
use snaffle_data::{List, MapOr, Packed};
use snaffle_event::{EffectKind, HookPoint};

use crate::rule::RuleFile;
use crate::{Filter, Profile};

/// A methodology, without its rules.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Methodology {
    /// Its name, and the first half of its rules' ids.
    pub id: String,
    /// It wakes when any of these holds. With none, it is always awake.
    pub activate: Vec<Condition>,
    /// A heading for people.
    pub title: Packed<String>,
    /// What the agent is told on waking.
    pub guidance: Packed<String>,
}

/// A condition for waking. Every key given must hold, and a list of values means any of them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    /// `true` holds for every event.
    pub always: Option<bool>,
    /// The type of event.
    pub hook: List<HookPoint>,
    /// The tool's name, as a glob.
    pub tool: List<String>,
    /// One of the call's effects.
    pub effect: List<EffectKind>,
    /// The agent's role.
    pub role: List<String>,
    /// The session's phase.
    pub phase: List<String>,
    /// The policy's profile.
    pub profile: List<Profile>,
    /// Whether the agent has an open incident.
    pub incident: Option<bool>,
    /// Anything that a rule can `match`.
    #[serde(rename = "match")]
    pub filter: Option<Box<Filter>>,
    /// A Rhai expression.
    pub when: Option<String>,
}

/// The conditions that need no value, written as one word.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shorthand {
    Always,
    Incident,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MethodologyFile {
    pub(crate) id: String,
    #[serde(default)]
    pub(crate) title: Option<String>,
    #[serde(default)]
    pub(crate) principles: List<String>,
    #[serde(default)]
    activate: List<MapOr<Condition, Shorthand>>,
    #[serde(default)]
    pub(crate) guidance: Option<String>,
    #[serde(default)]
    pub(crate) anti_patterns: List<RuleFile>,
    #[serde(default)]
    pub(crate) red_flags: List<RuleFile>,
}

impl MethodologyFile {
    pub(crate) fn conditions(&self) -> Vec<Condition> {
        let expand = |written: &MapOr<Condition, Shorthand>| match written {
            MapOr::Map(condition) => Condition {
                filter: condition.filter.clone().map(|filter| filter.completed().into()),
                ..condition.clone()
            },
            MapOr::Word(Shorthand::Always) => Condition::default(),
            MapOr::Word(Shorthand::Incident) => {
                Condition { incident: Some(true), ..Condition::default() }
            }
        };
        self.activate.iter().map(expand).collect()
    }
}
