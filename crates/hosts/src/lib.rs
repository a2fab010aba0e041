//! Translates between coding agents' hooks and Snaffle's events and verdicts. It decides nothing.
//!
//! Start from [`host`], which gives the [`Host`] with a name. Each host has a module, with its payloads,
//! its replies, its settings and its transcripts.
//!
//! Payloads are read leniently, because hosts add fields often. Replies are strict, because hosts
//! ignore a reply that they do not expect and let the call run. No adapter ever sends "allow": on some
//! hosts that would skip the person's own permission prompt.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

mod claude_code;
mod codex;
mod copilot;
mod gemini;
mod json;
mod opencode;
mod request;
mod settings;
mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::Value;
use snaffle_event::EventError;

pub use opencode::read_database;
pub use request::{HookReply, HookRequest, HookTiming};
pub use settings::{HooksFile, InstallScope, Obstacle, SettingsError};
pub use transcript::{Transcript, transcript};

/// Every supported host.
pub static HOSTS: [&dyn Host; 5] = [
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &opencode::OpenCode,
];

/// The host with this name.
pub fn host(name: &str) -> Option<&'static dyn Host> {
    HOSTS.into_iter().find(|host| host.name() == name)
}

/// A coding agent that can run Snaffle as a hook.
pub trait Host: Sync {
    /// Its name on the command line.
    fn name(&self) -> &'static str;

    /// Its name in prose.
    fn title(&self) -> &'static str;

    /// How many blocks of a stop in a row it heeds, if it has a cap.
    fn stop_cap(&self) -> Option<u32> {
        None
    }

    /// The program that starts it.
    fn program(&self) -> &'static str {
        self.name()
    }

    /// Its names for its events. Snaffle hooks all but those at [`HookTiming::Unused`].
    fn events(&self) -> &'static [(&'static str, HookTiming)];

    /// Reads a hook's payload. `event_name` is the host's name for the event, if the command line gave it.
    fn read(&self, payload: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError>;

    /// `reply` in the host's dialect, as an object that may be empty.
    fn write(&self, request: &HookRequest, reply: HookReply) -> Value;

    /// The payload that the host would send before it ran `command` in `cwd`.
    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value;

    /// Its own folder, for the user whose home is `home`.
    fn folder(&self, home: &Path) -> PathBuf;

    /// The file that holds the hooks: from the project's root, or for the user, from [`folder`](Self::folder).
    fn hooks_path(&self, scope: InstallScope) -> &'static str;

    /// How that file is read and changed.
    fn hooks_file(&self) -> &'static dyn HooksFile;

    /// What would keep the host from running the hooks that are installed at `scope`, in `project`.
    fn obstacles(&self, home: &Path, project: &Path, scope: InstallScope) -> Vec<Obstacle>;

    /// The folder or file in which it keeps its sessions.
    fn transcripts(&self, home: &Path) -> PathBuf;
}

impl dyn Host {
    /// The events that Snaffle hooks.
    pub fn hooked_events(&self) -> impl Iterator<Item = (&'static str, HookTiming)> + use<> {
        self.events().iter().copied().filter(|(_, stage)| *stage != HookTiming::Unused)
    }

    /// Its name for the event before a tool.
    pub fn before_tool(&self) -> &'static str {
        self.hooked_events()
            .find(|(_, stage)| *stage == HookTiming::Before)
            .map_or("", |(name, _)| name)
    }

    /// The file that holds the hooks at `scope`.
    pub fn hooks_at(&self, home: &Path, project: &Path, scope: InstallScope) -> PathBuf {
        match scope {
            InstallScope::Project => project.join(self.hooks_path(scope)),
            InstallScope::User => self.folder(home).join(self.hooks_path(scope)),
        }
    }
}

/// The folder that `variable` names, or else `usual`.
fn folder_from(variable: &str, usual: PathBuf) -> PathBuf {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map_or(usual, PathBuf::from)
}
