//! A project's instructions and skills, as a record lists them.

use serde::{Deserialize, Serialize};
use snaffle_data::List;
use snaffle_event::is_default;

/// What a project has written down for agents.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Briefing {
    /// Its instruction file.
    pub instructions: Option<Instructions>,
    /// Its skills.
    pub skills: Vec<Skill>,
}

/// An `AGENTS.md`, or the like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Instructions {
    /// Its path from the top of the project.
    pub file: String,
    /// The host gives it to the agent.
    pub supplied: bool,
    /// Its start, if the host does not.
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// There is more of it than that.
    pub is_cut: bool,
}

/// What a `SKILL.md` says about itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Skill {
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// Globs of the files that it covers.
    pub paths: List<String>,
    /// Its path from the top of the project.
    pub file: String,
    /// The host tells the agent of it.
    pub supplied: bool,
}
