//! Reads Codex's transcripts, which it calls rollouts.

use std::collections::HashMap;

use serde_json::{Value, json};
use snaffle_event::{Event, EventBody};

use crate::json::Json;
use crate::tools::mcp_name;
use crate::transcript::{Transcript, content, of_agent, text, time};

#[derive(Default)]
pub(crate) struct CodexTranscript {
    session: Option<String>,
    /// A child has a file of its own.
    agent: Option<String>,
    cwd: Option<String>,
    /// Commands that outlived their call, by process: the call's id, and the output so far.
    running: HashMap<String, (String, String)>,
    /// The process that each `write_stdin` call is about.
    polls: HashMap<String, String>,
}

impl Transcript for CodexTranscript {
    fn read(&mut self, line: Value) -> Vec<Event> {
        let payload = line.at("payload");
        let mut cwd = None;
        let id = text(payload.at("call_id")).unwrap_or_default();
        let body = match (line.str_at("type"), payload.str_at("type")) {
            ("session_meta", _) if self.session.is_none() => {
                let own = text(payload.at("id"));
                let root = text(payload.at("session_id"));
                self.agent = if root.is_some() && root != own { own.clone() } else { None };
                self.session = root.or(own);
                self.cwd = text(payload.at("cwd"));
                Some(EventBody::SessionStart)
            }
            ("turn_context", _) => {
                self.cwd = text(payload.at("cwd")).or(self.cwd.take());
                None
            }
            ("compacted", _) => Some(EventBody::Compact),
            ("event_msg", "user_message") => {
                Some(EventBody::Prompt { text: content(payload.at("message")) })
            }
            ("event_msg", "item_completed") if payload.at("item").at("type") == "UserMessage" => {
                Some(EventBody::Prompt { text: content(payload.at("item").at("content")) })
            }
            ("event_msg", "task_complete") if self.agent.is_some() => Some(EventBody::SessionEnd),
            ("event_msg", "task_complete") => Some(EventBody::Stop {
                text: content(payload.at("last_agent_message")),
                waiting: false,
            }),
            ("response_item", "function_call" | "custom_tool_call") => {
                let arguments = serde_json::from_str(payload.str_at("arguments")).ok();
                let input = arguments.unwrap_or_else(|| json!({ "input": payload.at("input") }));
                cwd = text(input.at("workdir"));
                let name = payload.str_at("name");
                let server = payload.str_at("namespace").strip_prefix("mcp__");
                self.call(id, server.map_or(name.into(), |server| mcp_name(server, name)), input)
            }
            ("response_item", "function_call_output" | "custom_tool_call_output") => {
                self.result(id, &content(payload.at("output")))
            }
            _ => None,
        };
        let session = self.session.as_deref().unwrap_or("codex");
        let event = body.map(|body| of_agent(session, self.agent.clone(), body));
        let cwd = cwd.or(self.cwd.clone());
        Vec::from_iter(event.map(|event| Event { cwd, time: time(&line), ..event }))
    }
}

impl CodexTranscript {
    fn call(&mut self, id: String, tool: String, input: Value) -> Option<EventBody> {
        let command = match tool.as_str() {
            "write_stdin" => {
                self.polls.insert(id, input.at("session_id").to_string());
                return None;
            }
            "exec_command" => text(input.at("cmd")),
            "shell" | "shell_command" => text(input.at("command")).or_else(|| {
                shlex::try_join(input.at("command").as_array()?.iter().filter_map(Value::as_str))
                    .ok()
            }),
            _ => None,
        };
        let (tool, input) =
            command.map_or((tool, input), |command| ("Bash".into(), json!({ "command": command })));
        Some(EventBody::ToolCall { id: Some(id), tool, input })
    }

    /// A command's result is given once, when it ends, with all its output.
    fn result(&mut self, id: String, written: &str) -> Option<EventBody> {
        if written.starts_with("Command blocked by") {
            return None;
        }
        let (id, mut output) = match self.polls.remove(&id) {
            Some(process) => self.running.remove(&process)?,
            None => (id, String::new()),
        };
        let wrapped: Value = serde_json::from_str(written).unwrap_or_default();
        let (head, rest) = written.split_once("\nOutput:\n").unwrap_or(("", written));
        let field = |name: &str| head.lines().find_map(|line| line.strip_prefix(name));
        output += wrapped.at("output").as_str().unwrap_or(rest);
        if let Some(process) = field("Process running with session ID ") {
            self.running.insert(process.to_owned(), (id, output));
            return None;
        }
        let code = field("Process exited with code ")
            .or(field("Exit code: "))
            .and_then(|code| code.parse().ok());
        let exit_code = code.or(wrapped.at("metadata").at("exit_code").as_i64());
        let ok = written.starts_with("apply_patch verification failed").then_some(false);
        Some(EventBody::ToolResult { id: Some(id), output, ok, exit_code })
    }
}
