//! What coding agents' hosts say and keep. `data/hosts.yaml` explains each list.

use serde::{Deserialize, Serialize};

/// The hosts' marks and file names. Recorded events hold them too, so they cannot be left to the hosts' adapters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HostConventions {
    generated_prompts: Vec<String>,
    left_running: Vec<String>,
    still_polled: Vec<String>,
    /// The arguments beside a command that do not change what runs.
    pub incidental_arguments: Vec<String>,
    /// The files that may hold a project's instructions, in the order in which they are tried.
    pub instruction_files: Vec<String>,
    /// The folders that may hold its skills.
    pub skill_folders: Vec<String>,
    pub(crate) own_folders: Vec<String>,
}

impl HostConventions {
    pub(crate) fn built_in() -> Self {
        snaffle_data::built_in(include_str!("../data/hosts.yaml"))
    }

    /// Whether a host, and no person, wrote this prompt.
    pub fn is_generated_prompt(&self, prompt: &str) -> bool {
        self.generated_prompts.iter().any(|start| prompt.trim_start().starts_with(start))
    }

    /// Whether a result's last line says that its command was left running.
    pub fn is_left_running(&self, last_line: &str) -> bool {
        self.left_running.iter().any(|mark| last_line.contains(mark))
    }

    /// Whether the answer to a poll says that its command has not ended.
    pub fn is_still_polled(&self, output: &str) -> bool {
        self.still_polled.iter().any(|mark| output.contains(mark))
    }
}
