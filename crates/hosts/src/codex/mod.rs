//! Codex CLI, whose payloads are the same as Claude Code's, except for results.

mod transcript;
mod trust;

use std::path::{Path, PathBuf};

use serde_json::Value;
use snaffle_event::{EventBody, EventError, parse_json, shown_text};
pub(crate) use transcript::CodexTranscript;

use crate::claude_code::payload::Payload;
use crate::claude_code::{self, ClaudeCode};
use crate::json::Json;
use crate::tools::{exited, result};
use crate::transcript::awaited;
use crate::{
    HookReply, HookRequest, HookTiming, HooksFile, Host, InstallScope, Obstacle, folder_from,
};

pub(crate) struct Codex;

impl Host for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn events(&self) -> &'static [(&'static str, HookTiming)] {
        &[
            ("SessionStart", HookTiming::Start),
            ("UserPromptSubmit", HookTiming::Prompt),
            ("PreToolUse", HookTiming::Before),
            ("PostToolUse", HookTiming::After),
            ("Stop", HookTiming::Stop),
            ("SubagentStop", HookTiming::End),
            ("SessionEnd", HookTiming::End),
            ("SubagentStart", HookTiming::Unused),
            ("PreCompact", HookTiming::Unused),
            ("PostCompact", HookTiming::Unused),
        ]
    }

    fn read(&self, bytes: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError> {
        let mut payload: Payload = parse_json(bytes)?;
        let request = HookRequest::named(self, payload.hook_event_name.take(), event_name)?;
        let supplied = ["AGENTS.md", ".agents/skills", ".codex/skills"];
        let request = payload.into_request(request, &supplied, outcome)?;
        // Codex takes an `ask` for no answer, and runs the call.
        Ok(HookRequest { can_ask: false, ..request })
    }

    fn write(&self, request: &HookRequest, mut reply: HookReply) -> Value {
        // Only a block's reason takes the place of an output.
        if let Some(response) = reply.response.take() {
            let shown = response.get("content").unwrap_or(&response);
            reply.block = Some((snaffle_event::Decision::Deny, shown_text(shown)));
        }
        ClaudeCode.write(request, reply)
    }

    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value {
        ClaudeCode.shell_call(session, cwd, command)
    }

    fn folder(&self, home: &Path) -> PathBuf {
        folder_from("CODEX_HOME", home.join(".codex"))
    }

    fn hooks_path(&self, scope: InstallScope) -> &'static str {
        match scope {
            InstallScope::Project => ".codex/hooks.json",
            InstallScope::User => "hooks.json",
        }
    }

    fn hooks_file(&self) -> &'static dyn HooksFile {
        &claude_code::HOOKS
    }

    fn obstacles(&self, home: &Path, project: &Path, scope: InstallScope) -> Vec<Obstacle> {
        let hooks = <dyn Host>::hooks_at(self, home, project, scope);
        trust::obstacle(&self.folder(home), project, &hooks).into_iter().collect()
    }

    fn transcripts(&self, home: &Path) -> PathBuf {
        self.folder(home).join("sessions")
    }
}

/// There is no event for a failure. A command's status is only in the transcript.
fn outcome(id: Option<String>, payload: &Payload) -> EventBody {
    let response = &payload.tool_response;
    let output = shown_text(response);
    match payload.tool_name.as_deref() {
        Some("Bash") => {
            let file = payload.transcript_path.as_deref().map(Path::new);
            let code = file.zip(id.as_deref()).and_then(|(file, id)| exit_code(file, id));
            exited(id, output, code)
        }
        Some("apply_patch") => {
            let first = output.lines().next().and_then(|line| line.strip_prefix("Exit code: "));
            let code = first.and_then(|code| code.parse().ok());
            exited(id, output, code.or(Some(0)))
        }
        _ => result(id, output, Some(response.at("isError") != true)),
    }
}

fn exit_code(transcript: &Path, id: &str) -> Option<i64> {
    awaited(transcript, id, |line| {
        let item = line.at("payload").at("item");
        (line.at("payload").at("type") == "item_completed" && item.at("id") == id)
            .then(|| item.at("exit_code").as_i64())
    })?
}
