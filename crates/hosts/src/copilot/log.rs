//! Reads Copilot CLI's transcripts.

use std::collections::HashMap;

use serde_json::Value;
use snaffle_event::{Event, EventBody};

use super::tools;
use crate::json::Json;
use crate::transcript::{Transcript, of_agent, text, time};

#[derive(Default)]
pub(crate) struct Log {
    session: Option<String>,
    cwd: Option<String>,
    /// The tool of each call that has no result yet.
    open: HashMap<String, String>,
}

impl Transcript for Log {
    fn read(&mut self, line: Value) -> Vec<Event> {
        let (data, agent) = (line.at("data"), text(line.at("agentId")));
        let (id, said) =
            (text(data.at("toolCallId")).unwrap_or_default(), text(data.at("content")));
        let is_final =
            agent.is_none() && data.at("toolRequests").as_array().is_none_or(Vec::is_empty);
        let body = match line.at("type").as_str().unwrap_or_default() {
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
                let (tool, input) = tools::call(
                    text(data.at("toolName")).unwrap_or_default(),
                    data.at("arguments").clone(),
                );
                self.open.insert(id.clone(), tool.clone());
                Some(EventBody::ToolCall { id: Some(id), tool, input })
            }
            "tool.execution_complete" => {
                let has_run =
                    !matches!(data.at("error").at("code").as_str(), Some("denied" | "rejected"));
                let shown = data
                    .at("result")
                    .at("content")
                    .as_str()
                    .or(data.at("error").at("message").as_str());
                let tool = self.open.remove(&id).filter(|_| has_run);
                tool.map(|tool| {
                    tools::outcome(
                        id,
                        &tool,
                        shown.unwrap_or_default(),
                        data.at("success").is_true(),
                    )
                })
            }
            _ => None,
        };
        let session = self.session.as_deref().unwrap_or("copilot");
        let event = |body| Event {
            cwd: self.cwd.clone(),
            time: time(&line),
            ..of_agent(session, agent, body)
        };
        body.map(event).into_iter().collect()
    }
}
