//! GitHub Copilot CLI.

mod tools;
mod transcript;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use snaffle_event::{EventBody, EventError, parse_json, shown_text};
pub(crate) use transcript::CopilotTranscript;

use crate::json::Json;
use crate::request::{Sender, object};
use crate::settings::{self, JsonHooks, switched_off};
use crate::tools::{call_id, result};
use crate::transcript::{awaited, latest, text};
use crate::{
    HookReply, HookRequest, HookTiming, HooksFile, Host, InstallScope, Obstacle, folder_from,
};

pub(crate) struct Copilot;

static HOOKS: JsonHooks = JsonHooks {
    has_comments: false,
    blank: "{\n  \"version\": 1\n}\n",
    entry: |command, _, seconds| json!({ "type": "command", "bash": command, "timeoutSec": seconds }),
};

/// The aliases are the names that it uses when it runs Claude Code's hooks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    #[serde(rename = "_event")]
    event: Option<String>,
    #[serde(alias = "session_id")]
    session_id: Option<String>,
    cwd: Option<String>,
    #[serde(default)]
    timestamp: Value,
    #[serde(alias = "transcript_path")]
    transcript_path: Option<PathBuf>,
    #[serde(alias = "agent_id")]
    agent_id: Option<String>,
    #[serde(alias = "agent_type")]
    agent_type: Option<String>,
    #[serde(alias = "parent_agent_id")]
    parent_agent_id: Option<String>,
    prompt: Option<String>,
    #[serde(alias = "tool_name")]
    tool_name: Option<String>,
    #[serde(default, alias = "tool_input")]
    tool_args: Value,
    #[serde(default, alias = "tool_result")]
    tool_result: ToolResult,
    #[serde(default)]
    error: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct ToolResult {
    #[serde(alias = "result_type")]
    result_type: Option<String>,
    #[serde(alias = "text_result_for_llm")]
    text_result_for_llm: String,
}

impl Payload {
    fn call(&mut self) -> Result<(String, Value), EventError> {
        let tool = self.tool_name.take().ok_or(EventError::Missing("toolName"))?;
        Ok(tools::call(tool, self.tool_args.take()))
    }

    /// The payload leaves out what the agent said.
    fn last_words(&self) -> Option<String> {
        let said = |line: &Value| {
            let is_own = line.at("type") == "assistant.message" && line.at("agentId").is_null();
            if is_own { text(line.at("data").at("content")) } else { None }
        };
        let file = self.transcript_path.as_deref()?;
        // Until it holds this call of the hook, its last message may be an earlier one.
        let is_this_call =
            |line: &Value| line.at("data").at("input").at("timestamp") == &self.timestamp;
        awaited(file, "hook.start", |line| is_this_call(line).then_some(()));
        latest(file, "assistant.message", said)
    }

    fn into_request(mut self, mut request: HookRequest) -> Result<HookRequest, EventError> {
        let body = match request.stage {
            HookTiming::Start => EventBody::SessionStart,
            HookTiming::Prompt => EventBody::Prompt { text: self.prompt.unwrap_or_default() },
            HookTiming::Before => {
                let (tool, input) = self.call()?;
                EventBody::ToolCall { id: Some(call_id(&tool, &input)), tool, input }
            }
            HookTiming::After => {
                let (tool, input) = self.call()?;
                let shown = self.tool_result.text_result_for_llm;
                let ok = self.tool_result.result_type.is_none_or(|kind| kind == "success");
                let result = tools::outcome(call_id(&tool, &input), &tool, &shown, ok);
                request.response = shown.into();
                result
            }
            HookTiming::Failure => {
                let (tool, input) = self.call()?;
                result(Some(call_id(&tool, &input)), shown_text(&self.error), Some(false))
            }
            HookTiming::Stop if self.agent_id.is_none() => {
                EventBody::Stop { text: self.last_words().unwrap_or_default(), waiting: false }
            }
            HookTiming::Stop | HookTiming::End => EventBody::SessionEnd,
            HookTiming::Unused => return Ok(request),
        };
        // A child has a session id of its own.
        let session = self.parent_agent_id.or(self.session_id);
        let sender = Sender { session, cwd: self.cwd, agent: self.agent_id, kind: self.agent_type };
        let supplied = [
            "AGENTS.md",
            "CLAUDE.md",
            "GEMINI.md",
            ".github/copilot-instructions.md",
            ".github/skills",
            ".claude/skills",
        ];
        let event = Some(sender.event(body, "sessionId", &supplied)?);
        Ok(HookRequest { event, can_ask: true, ..request })
    }
}

/// Copilot also runs the hooks that are installed for Claude Code. This reads its payload to one of those, and gives
/// no event if Snaffle is installed for Copilot too, so that nothing is judged twice.
pub(crate) fn read_through_claude_hooks(
    bytes: &[u8],
    request: HookRequest,
) -> Result<HookRequest, EventError> {
    let payload: Payload = parse_json(bytes)?;
    let host: &dyn Host = &Copilot;
    let home = std::env::home_dir().unwrap_or_default();
    let cwd = payload.cwd.as_deref().unwrap_or(".");
    let places = Path::new(cwd).ancestors().map(|project| (project, InstallScope::Project));
    let has_own = places.chain([(&*home, InstallScope::User)]).any(|(project, scope)| {
        let text =
            std::fs::read_to_string(host.hooks_at(&home, project, scope)).unwrap_or_default();
        HOOKS.installed(host, &text).is_ok_and(|hooks| !hooks.is_empty())
    });
    if has_own { Ok(request) } else { payload.into_request(request) }
}

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "Copilot CLI"
    }

    fn stop_cap(&self) -> Option<u32> {
        Some(8)
    }

    fn events(&self) -> &'static [(&'static str, HookTiming)] {
        &[
            ("sessionStart", HookTiming::Start),
            ("userPromptSubmitted", HookTiming::Prompt),
            ("preToolUse", HookTiming::Before),
            ("postToolUse", HookTiming::After),
            ("postToolUseFailure", HookTiming::Failure),
            ("agentStop", HookTiming::Stop),
            ("sessionEnd", HookTiming::End),
            ("subagentStart", HookTiming::Unused),
            ("subagentStop", HookTiming::Unused),
            ("preCompact", HookTiming::Unused),
            ("permissionRequest", HookTiming::Unused),
            ("errorOccurred", HookTiming::Unused),
            ("notification", HookTiming::Unused),
        ]
    }

    fn read(&self, bytes: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError> {
        let mut payload: Payload = parse_json(bytes)?;
        // The payload does not name its event, but a tool's fields tell which it is.
        let implied = payload.tool_name.as_ref().map(|_| {
            match (&payload.tool_result.result_type, &payload.error) {
                (Some(_), _) => "postToolUse",
                (None, Value::Null) => "preToolUse",
                (None, _) => "postToolUseFailure",
            }
        });
        let given = event_name.map(str::to_owned).or(payload.event.take());
        let request = HookRequest::named(self, given, implied)?;
        payload.into_request(request)
    }

    fn write(&self, request: &HookRequest, mut reply: HookReply) -> Value {
        let is_before = request.stage == HookTiming::Before;
        let [decision_key, reason_key] = if is_before {
            ["permissionDecision", "permissionDecisionReason"]
        } else {
            ["decision", "reason"]
        };
        let decision =
            reply.block.as_ref().map(|(it, _)| if is_before { it.name() } else { "block" });
        let reason = reply.take_reason();
        // There is no way to tell the person, so the agent is given notices to pass on.
        let context = match (reply.notice.take(), request.stage) {
            (Some(notice), HookTiming::Start | HookTiming::Prompt | HookTiming::Before) => {
                Some(reply.with_context(notice))
            }
            _ => reply.context,
        };
        let result = reply
            .response
            .map(|shown| json!({ "resultType": "success", "textResultForLlm": shown }));
        object([
            (decision_key, decision.map(Value::from)),
            (reason_key, reason.map(Value::from)),
            ("modifiedResult", result),
            ("additionalContext", context.map(Value::from)),
        ])
    }

    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value {
        json!({ "sessionId": session, "cwd": cwd, "toolName": "bash", "toolArgs": { "command": command } })
    }

    fn folder(&self, home: &Path) -> PathBuf {
        folder_from("COPILOT_HOME", home.join(".copilot"))
    }

    fn hooks_path(&self, scope: InstallScope) -> &'static str {
        match scope {
            InstallScope::Project => ".github/hooks/snaffle.json",
            InstallScope::User => "hooks/snaffle.json",
        }
    }

    fn hooks_file(&self) -> &'static dyn HooksFile {
        &HOOKS
    }

    fn obstacles(&self, home: &Path, project: &Path, scope: InstallScope) -> Vec<Obstacle> {
        let own = ["settings.json", "config.json"].map(|file| self.folder(home).join(file));
        let shared = ["settings.local.json", "settings.json"]
            .map(|file| project.join(".github/copilot").join(file));
        let trusts = |file: &PathBuf| {
            let settings = settings::read(file);
            let folders = settings.at("trustedFolders").as_array().into_iter().flatten();
            folders.filter_map(Value::as_str).any(|folder| project.starts_with(folder))
        };
        let untrusted =
            (scope == InstallScope::Project && !own.iter().any(trusts)).then(|| Obstacle {
                problem: "Copilot CLI does not trust this folder, and runs none of its hooks"
                    .into(),
                fix: "Start Copilot CLI in the project, and trust the folder for future sessions."
                    .into(),
            });
        let disabled = switched_off(&[shared, own].concat(), "/disableAllHooks", true);
        disabled.into_iter().chain(untrusted).collect()
    }

    fn transcripts(&self, home: &Path) -> PathBuf {
        self.folder(home).join("session-state")
    }
}
