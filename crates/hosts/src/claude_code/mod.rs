//! Claude Code.

pub(crate) mod payload;
mod transcript;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use snaffle_event::{EventError, parse_json};
pub(crate) use transcript::ClaudeCodeTranscript;

use crate::json::Json;
use crate::request::{object, specific};
use crate::settings::{JsonHooks, switched_off};
use crate::{
    HookReply, HookRequest, HookTiming, HooksFile, Host, InstallScope, Obstacle, copilot,
    folder_from,
};

pub(crate) struct ClaudeCode;

/// Codex lists its hooks in the same way.
pub(crate) static HOOKS: JsonHooks = JsonHooks {
    has_comments: false,
    blank: "{}\n",
    entry: |command, stage, timeout| {
        // Hosts do not wait long as they exit.
        let timeout = if stage == HookTiming::End { 3 } else { timeout };
        let mut handler = json!({ "type": "command", "command": command, "timeout": timeout });
        if stage == HookTiming::Before {
            handler.set("onFailure", "block");
        }
        json!({ "hooks": [handler] })
    },
};

impl Host for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn program(&self) -> &'static str {
        "claude"
    }

    fn stop_cap(&self) -> Option<u32> {
        Some(8)
    }

    fn events(&self) -> &'static [(&'static str, HookTiming)] {
        &[
            ("SessionStart", HookTiming::Start),
            ("UserPromptSubmit", HookTiming::Prompt),
            ("PreToolUse", HookTiming::Before),
            ("PostToolUse", HookTiming::After),
            ("PostToolUseFailure", HookTiming::Failure),
            ("Stop", HookTiming::Stop),
            ("SubagentStop", HookTiming::End),
            ("SessionEnd", HookTiming::End),
            ("PostToolBatch", HookTiming::Unused),
            ("SubagentStart", HookTiming::Unused),
            ("PreCompact", HookTiming::Unused),
            ("PostCompact", HookTiming::Unused),
            ("Notification", HookTiming::Unused),
        ]
    }

    fn read(&self, bytes: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError> {
        let mut payload: payload::Payload = parse_json(bytes)?;
        let request = HookRequest::named(self, payload.hook_event_name.take(), event_name)?;
        if payload.timestamp.is_some() && std::env::var_os("COPILOT_CLI").is_some() {
            return copilot::read_through_claude_hooks(bytes, request);
        }
        payload.into_request(request, &["CLAUDE.md", ".claude/skills"], |id, payload| {
            payload::success(id, &payload.tool_response)
        })
    }

    fn write(&self, request: &HookRequest, mut reply: HookReply) -> Value {
        let reason = if request.stage == HookTiming::Before { None } else { reply.take_reason() };
        let (permission, why) = reply.block.unzip();
        let specific = specific(
            request,
            [
                ("permissionDecision", permission.map(|decision| decision.name().into())),
                ("permissionDecisionReason", why.map(Value::from)),
                ("updatedToolOutput", reply.response),
                ("additionalContext", reply.context.map(Value::from)),
            ],
        );
        object([
            ("decision", reason.as_ref().map(|_| "block".into())),
            ("reason", reason.map(Value::from)),
            ("hookSpecificOutput", specific),
            ("systemMessage", reply.notice.map(Value::from)),
        ])
    }

    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd,
            "tool_name": "Bash", "tool_input": { "command": command }, "tool_use_id": "call",
        })
    }

    fn folder(&self, home: &Path) -> PathBuf {
        folder_from("CLAUDE_CONFIG_DIR", home.join(".claude"))
    }

    fn hooks_path(&self, scope: InstallScope) -> &'static str {
        match scope {
            InstallScope::Project => ".claude/settings.local.json",
            InstallScope::User => "settings.json",
        }
    }

    fn hooks_file(&self) -> &'static dyn HooksFile {
        &HOOKS
    }

    fn obstacles(&self, home: &Path, project: &Path, _: InstallScope) -> Vec<Obstacle> {
        let files = [
            project.join(".claude/settings.local.json"),
            project.join(".claude/settings.json"),
            self.folder(home).join("settings.json"),
        ];
        switched_off(&files, "/disableAllHooks", true).into_iter().collect()
    }

    fn transcripts(&self, home: &Path) -> PathBuf {
        self.folder(home).join("projects")
    }
}
