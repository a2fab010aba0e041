//! Reads Claude Code's transcripts.

use serde_json::Value;
use snaffle_event::{Event, EventBody};

use super::payload;
use crate::json::Json;
use crate::transcript::{Transcript, content, of_agent, text, time};

/// How the results of calls that never ran begin.
const NOT_RUN: [&str; 4] =
    ["The user doesn't want to", "PreToolUse:", "Permission to use", "Permission for this"];

#[derive(Default)]
pub(crate) struct ClaudeCodeTranscript {
    /// The agent's latest words. Older versions do not mark a turn's end, so it shows only in what follows.
    closing: Option<Event>,
}

impl Transcript for ClaudeCodeTranscript {
    fn read(&mut self, mut line: Value) -> Vec<Event> {
        let Some(session) = text(line.at("sessionId")) else { return Vec::new() };
        let said = line.pointer_mut("/message/content").map(Value::take).unwrap_or_default();
        let is_child = line.at("isSidechain") == true;
        let agent = is_child.then(|| text(line.at("agentId")).unwrap_or_else(|| "subagent".into()));
        let event = |body| Event {
            cwd: text(line.at("cwd")),
            time: time(&line),
            ..of_agent(&session, agent.clone(), body)
        };
        let blocks = |kind: &'static str| {
            said.as_array().into_iter().flatten().filter(move |block| block.at("type") == kind)
        };
        let is_from_host = line.at("isMeta") == true || line.at("isCompactSummary") == true;
        match line.at("type").as_str() {
            Some("assistant") if blocks("tool_use").next().is_some() => {
                if !is_child {
                    self.closing = None;
                }
                let call = |block: &Value| {
                    let tool = text(block.at("name")).unwrap_or_default();
                    payload::call(text(block.at("id")), tool, block.at("input").clone())
                };
                blocks("tool_use").map(call).map(event).collect()
            }
            Some("assistant") if agent.is_none() && blocks("text").next().is_some() => {
                self.closing =
                    Some(event(EventBody::Stop { text: content(&said), waiting: false }));
                Vec::new()
            }
            Some("user") if blocks("tool_result").next().is_some() => blocks("tool_result")
                .filter_map(|block| result(block, line.at("toolUseResult")))
                .map(event)
                .collect(),
            Some("user") if !is_child && !is_from_host => {
                let prompt = content(&said);
                if prompt.starts_with("<local-command") {
                    return Vec::new();
                }
                let closing = self.closing.take();
                if prompt.starts_with("[Request interrupted") {
                    return Vec::new();
                }
                closing.into_iter().chain([event(payload::prompt(prompt))]).collect()
            }
            Some("system") if line.at("subtype") == "compact_boundary" => {
                vec![event(EventBody::Compact)]
            }
            Some("system") if line.at("subtype") == "stop_hook_summary" => self.finish(),
            _ => Vec::new(),
        }
    }

    fn finish(&mut self) -> Vec<Event> {
        self.closing.take().into_iter().collect()
    }
}

fn result(block: &Value, response: &Value) -> Option<EventBody> {
    let id = text(block.at("tool_use_id"));
    let shown = content(block.at("content"));
    if block.at("is_error") == true {
        let has_run = !NOT_RUN.iter().any(|start| shown.starts_with(start));
        return has_run.then(|| payload::failure(id, &shown, false));
    }
    let shown = Value::from(shown);
    Some(payload::success(id, if response.is_object() { response } else { &shown }))
}
