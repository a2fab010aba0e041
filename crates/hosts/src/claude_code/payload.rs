//! Reads Claude Code's hook payloads.

use serde::Deserialize;
use serde_json::Value;
use snaffle_event::{EventBody, EventError, shown_text};

use crate::HookRequest;
use crate::json::Json;
use crate::request::Sender;
use crate::tools::result;

#[derive(Deserialize)]
pub(crate) struct Payload {
    pub(crate) hook_event_name: Option<String>,
    /// Only Copilot sends one.
    pub(super) timestamp: Option<Value>,
    session_id: Option<String>,
    cwd: Option<String>,
    pub(crate) transcript_path: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    permission_mode: Option<String>,
    source: Option<String>,
    prompt: Option<String>,
    pub(crate) tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    tool_use_id: Option<String>,
    #[serde(default)]
    pub(crate) tool_response: Value,
    error: Option<String>,
    is_interrupt: Option<bool>,
    last_assistant_message: Option<String>,
    background_tasks: Option<Vec<Value>>,
}

impl Payload {
    /// `outcome` reads the result of the call with an id.
    pub(crate) fn into_request(
        mut self,
        request: HookRequest,
        supplied: &[&str],
        outcome: fn(Option<String>, &Self) -> EventBody,
    ) -> Result<HookRequest, EventError> {
        let id = self.tool_use_id.take();
        let is_running_agent =
            |task: &Value| task.at("type") == "subagent" && task.at("status") == "running";
        let body = match request.name.as_str() {
            // Only this event, of the three around a compaction, can give context back to the model.
            "SessionStart" if self.source.as_deref() == Some("compact") => EventBody::Compact,
            "SessionStart" => EventBody::SessionStart,
            "SessionEnd" => EventBody::SessionEnd,
            // The main agent answers for its children's changes. One without a type only compacts the context.
            "SubagentStop" if self.agent_id.is_some() && self.agent_type.as_deref() != Some("") => {
                EventBody::SessionEnd
            }
            "UserPromptSubmit" => prompt(self.prompt.unwrap_or_default()),
            "PreToolUse" => {
                call(id, self.tool_name.ok_or(EventError::Missing("tool_name"))?, self.tool_input)
            }
            "PostToolUse" => outcome(id, &self),
            "PostToolUseFailure" => {
                failure(id, &self.error.unwrap_or_default(), self.is_interrupt == Some(true))
            }
            "Stop" => EventBody::Stop {
                text: self.last_assistant_message.unwrap_or_default(),
                // A background shell may be a server that never ends, so only an agent is waited for.
                waiting: self.background_tasks.iter().flatten().any(is_running_agent),
            },
            _ => return Ok(request),
        };
        let sender = Sender {
            session: self.session_id,
            cwd: self.cwd,
            agent: self.agent_id,
            kind: self.agent_type,
        };
        Ok(HookRequest {
            event: Some(sender.event(body, "session_id", supplied)?),
            can_ask: self.permission_mode.as_deref() != Some("dontAsk"),
            response: self.tool_response,
            ..request
        })
    }
}

/// `ExitPlanMode` submits a plan, and `Monitor` is a second way to run a shell command.
pub(super) fn call(id: Option<String>, tool: String, input: Value) -> EventBody {
    if tool == "ExitPlanMode"
        && let Some(text) = input.at("plan").as_str()
    {
        return EventBody::Plan { text: text.to_owned() };
    }
    let is_shell = tool == "Monitor" && input.at("command").is_string();
    EventBody::ToolCall { id, tool: if is_shell { "Bash".into() } else { tool }, input }
}

/// A background command's end arrives as a prompt. It is really that call's result.
pub(super) fn prompt(text: String) -> EventBody {
    let field = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let is_command = text.starts_with("<task-notification>")
        && field("summary").is_some_and(|summary| summary.starts_with("Background command"));
    if is_command && let Some(id) = field("tool-use-id") {
        let ended = field("status").filter(|status| matches!(*status, "completed" | "failed"));
        let ok = ended.map(|status| status == "completed");
        return result(Some(id.to_owned()), field("summary").unwrap_or_default(), ok);
    }
    EventBody::Prompt { text }
}

pub(super) fn success(id: Option<String>, response: &Value) -> EventBody {
    let is_unfinished = response.at("interrupted") == true
        || !response.at("backgroundTaskId").is_null()
        || response.is_null();
    // The id is what later calls fetch the work's output by.
    let keys = ["backgroundTaskId", "backgroundOutputPath"];
    let mut texts: Vec<_> = keys.iter().filter_map(|key| response.at(key).as_str()).collect();
    // An edit's response repeats the whole file, of which the model is shown nothing.
    let shown =
        if response.at("structuredPatch").is_null() { shown_text(response) } else { String::new() };
    texts.extend(Some(&*shown).filter(|shown| !shown.is_empty()));
    result(id, texts.join("\n"), (!is_unfinished).then_some(true))
}

/// The exit status is the first line. Any later look-alike is the command's own output.
pub(super) fn failure(id: Option<String>, error: &str, interrupted: bool) -> EventBody {
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    let exit_code = first.strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let output = if exit_code.is_some() { rest } else { error }.to_owned();
    if interrupted {
        return result(id, output, None);
    }
    EventBody::ToolResult { id, output, ok: Some(false), exit_code }
}
