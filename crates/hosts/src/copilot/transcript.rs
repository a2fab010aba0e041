//! Reads Copilot CLI's transcripts.

use std::collections::HashMap;

use serde_json::Value;
use snaffle_event::{Event, EventBody};

use super::tools;
use crate::json::Json;
use crate::transcript::{Transcript, of_agent, text, time};

#[derive(Default)]
pub(crate) struct CopilotTranscript {
    session: Option<String>,
    cwd: Option<String>,
    /// The tool of each call that has no result yet.
    open: HashMap<String, String>,
}

impl Transcript for CopilotTranscript {
    fn read(&mut self, line: Value) -> Vec<Event> {
        let data = line.at("data");
        let agent = text(line.at("agentId"));
        let id = data.str_at("toolCallId").to_owned();
        let said = text(data.at("content"));
        let is_final =
            agent.is_none() && data.at("toolRequests").as_array().is_none_or(Vec::is_empty);
        let body = match line.str_at("type") {
            "session.start" | "session.resume" => {
                self.session = self.session.take().or(text(data.at("sessionId")));
                self.cwd = text(data.at("context").at("cwd")).or(self.cwd.take());
                Some(EventBody::SessionStart)
            }
            "session.compaction_complete" => Some(EventBody::Compact),
            "session.shutdown" | "subagent.completed" => Some(EventBody::SessionEnd),
            "user.message" => said.map(|text| EventBody::Prompt { text }),
            "assistant.message" if is_final => {
                said.map(|text| EventBody::Stop { text, waiting: false })
            }
            "tool.execution_start" => {
                let name = data.str_at("toolName").to_owned();
                let (tool, input) = tools::call(name, data.at("arguments").clone());
                self.open.insert(id.clone(), tool.clone());
                Some(EventBody::ToolCall { id: Some(id), tool, input })
            }
            "tool.execution_complete" => {
                let error = data.at("error");
                let has_run = !matches!(error.str_at("code"), "denied" | "rejected");
                let shown =
                    data.at("result").at("content").as_str().unwrap_or(error.str_at("message"));
                match self.open.remove(&id) {
                    Some(tool) if has_run => {
                        Some(tools::outcome(id, &tool, shown, data.at("success") == true))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        let session = self.session.as_deref().unwrap_or("copilot");
        let event = body.map(|body| of_agent(session, agent, body));
        Vec::from_iter(event.map(|it| Event { cwd: self.cwd.clone(), time: time(&line), ..it }))
    }
}
