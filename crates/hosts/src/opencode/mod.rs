//! OpenCode, which has no command hooks. A plugin passes its events to the hook, and carries out the replies.

mod database;
mod plugin;
mod tools;

use std::path::{Path, PathBuf};

pub use database::read_database;
use serde::Deserialize;
use serde_json::{Value, json};
use snaffle_event::{EventBody, EventError, parse_json};

use crate::json::Json;
use crate::request::{Sender, object};
use crate::transcript::{content, text};
use crate::{
    HookReply, HookRequest, HookTiming, HooksFile, Host, InstallScope, Obstacle, folder_from,
};

pub(crate) struct OpenCode;

/// The two arguments of a plugin's hook, and what the plugin knows besides.
#[derive(Deserialize)]
struct Payload {
    #[serde(rename = "_event")]
    event: Option<String>,
    #[serde(default)]
    input: Value,
    #[serde(default)]
    output: Value,
    cwd: Option<String>,
    /// A child has a session of its own. These are the sessions above it, the nearest first.
    #[serde(default)]
    above: Vec<String>,
    /// The kind of agent.
    kind: Option<String>,
    /// The names of the MCP servers.
    #[serde(default)]
    servers: Vec<String>,
    /// The agent's latest words.
    text: Option<String>,
}

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn events(&self) -> &'static [(&'static str, HookTiming)] {
        &[
            ("session.created", HookTiming::Start),
            ("chat.message", HookTiming::Prompt),
            ("tool.execute.before", HookTiming::Before),
            ("tool.execute.after", HookTiming::After),
            ("message.part.updated", HookTiming::Failure),
            ("experimental.session.compacting", HookTiming::Start),
            ("session.idle", HookTiming::Stop),
            ("event", HookTiming::Unused),
        ]
    }

    fn read(&self, bytes: &[u8], event_name: Option<&str>) -> Result<HookRequest, EventError> {
        let Payload { event, mut input, mut output, cwd, above, kind, servers, text: said } =
            parse_json(bytes)?;
        let mut request = HookRequest::named(self, event, event_name)?;
        // The hook `event` gets all that has no hook of its own.
        if let Some(properties) = input.get_mut("properties").map(Value::take) {
            request = HookRequest::named(self, text(input.at("type")), None)?;
            input = properties;
        }
        let id = text(input.at("callID"));
        let tool = text(input.at("tool"));
        let body = match request.name.as_str() {
            "session.created" => EventBody::SessionStart,
            "chat.message" => EventBody::Prompt { text: content(output.at("parts")) },
            "tool.execute.before" => {
                let arguments = output.get_mut("args").map(Value::take).unwrap_or_default();
                tools::call(id, tool.ok_or(EventError::Missing("input.tool"))?, arguments, &servers)
            }
            "tool.execute.after" => {
                let result = tools::outcome(id, tool.as_deref(), &output);
                let shown = ["output", "content", "structuredContent"];
                request.response =
                    object(shown.map(|key| (key, output.get_mut(key).map(Value::take))));
                request.repeats_advice = true;
                result
            }
            "message.part.updated" => match tools::failure(input.at("part")) {
                Some(result) => result,
                None => return Ok(request),
            },
            "experimental.session.compacting" => EventBody::Compact,
            "session.idle" if above.is_empty() => {
                EventBody::Stop { text: said.unwrap_or_default(), waiting: false }
            }
            "session.idle" => EventBody::SessionEnd,
            _ => return Ok(request),
        };
        let own = text(input.at("sessionID"));
        let sender = match above.last() {
            Some(root) => Sender { session: Some(root.clone()), cwd, agent: own, kind },
            None => Sender { session: own, cwd, ..Sender::default() },
        };
        let supplied = ["AGENTS.md", "CLAUDE.md", ".opencode/skills", ".claude/skills"];
        let mut event = sender.event(body, "input.sessionID", &supplied)?;
        if let [parent, _, ..] = above.as_slice() {
            event.parent = Some(parent.clone());
        }
        Ok(HookRequest { event: Some(event), ..request })
    }

    fn write(&self, request: &HookRequest, mut reply: HookReply) -> Value {
        let reason = reply.take_reason();
        let response = reply.response.map(|response| {
            if response.is_object() { response } else { json!({ "output": response }) }
        });
        let context = if request.stage == HookTiming::Before { None } else { reply.context };
        object([
            ("decision", reason.as_ref().map(|_| "deny".into())),
            ("reason", reason.map(Value::from)),
            ("response", response),
            ("context", context.map(Value::from)),
            ("notice", reply.notice.map(Value::from)),
        ])
    }

    fn shell_call(&self, session: &str, cwd: &str, command: &str) -> Value {
        json!({
            "cwd": cwd, "input": { "tool": "bash", "sessionID": session, "callID": "call" },
            "output": { "args": { "command": command } },
        })
    }

    fn folder(&self, home: &Path) -> PathBuf {
        folder_from("XDG_CONFIG_HOME", home.join(".config")).join("opencode")
    }

    fn hooks_path(&self, scope: InstallScope) -> &'static str {
        match scope {
            InstallScope::Project => ".opencode/plugins/snaffle.js",
            InstallScope::User => "plugins/snaffle.js",
        }
    }

    fn hooks_file(&self) -> &'static dyn HooksFile {
        &plugin::Plugin
    }

    fn obstacles(&self, _: &Path, _: &Path, _: InstallScope) -> Vec<Obstacle> {
        Vec::new()
    }

    fn transcripts(&self, home: &Path) -> PathBuf {
        folder_from("XDG_DATA_HOME", home.join(".local/share")).join("opencode/opencode.db")
    }
}
