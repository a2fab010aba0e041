//! Reads Gemini CLI's transcripts, in which a message is written again each time it changes.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use snaffle_event::{Event, EventBody};

use super::tools;
use crate::json::Json;
use crate::transcript::{Transcript, content, of_agent, text, time};

pub(crate) struct GeminiTranscript {
    template: Event,
    /// The prompts, calls and results that have been given.
    given: HashSet<String>,
    /// The agent's latest words, which end its turn unless a call follows.
    closing: Option<Event>,
}

impl GeminiTranscript {
    /// The project's path is kept beside the `chats` folder, and a child's file in a folder named for its parent.
    pub(crate) fn new(header: &Value, file: &Path) -> Self {
        let id = text(header.at("sessionId")).unwrap_or_default();
        let is_child = header.at("kind") == "subagent";
        let parent = if is_child { file.parent().and_then(Path::file_name) } else { None };
        let session = parent.map_or(id.clone(), |parent| parent.to_string_lossy().into_owned());
        let mut roots = file.ancestors().skip(1).take(3).map(|folder| folder.join(".project_root"));
        let root = roots.find_map(|root| std::fs::read_to_string(root).ok());
        let template = Event {
            cwd: root.map(|root| root.trim().to_owned()).or(text(header.at("directories").at(0))),
            ..of_agent(&session, parent.map(|_| id), EventBody::SessionStart)
        };
        Self { template, given: HashSet::new(), closing: None }
    }

    fn call(&mut self, call: &Value) -> Vec<EventBody> {
        let id = text(call.at("id")).unwrap_or_default();
        let (tool, input) =
            tools::call(text(call.at("name")).unwrap_or_default(), call.at("args").clone());
        let response = call.at("result").at(0).at("functionResponse").at("response");
        let error = response.at("error").as_str();
        let has_run = matches!(call.at("status").as_str(), Some("success" | "error"))
            && !error.is_some_and(|error| error.starts_with("Tool execution "));
        let result = (has_run && self.given.insert(format!("result {id}"))).then(|| {
            let shown = error.or(response.at("output").as_str()).unwrap_or_default();
            tools::outcome(id.clone(), &tool, shown, error.is_some())
        });
        let is_new = self.given.insert(id.clone());
        let call = is_new.then_some(EventBody::ToolCall { id: Some(id), tool, input });
        call.into_iter().chain(result).collect()
    }
}

impl Transcript for GeminiTranscript {
    fn read(&mut self, line: Value) -> Vec<Event> {
        let said = content(line.at("content"));
        if let Some(context) = said.strip_prefix("<session_context>") {
            let listed = context.split_once("**Workspace Directories:**\n  - ");
            let first = listed.and_then(|(_, rest)| rest.lines().next());
            self.template.cwd = self.template.cwd.take().or(first.map(str::to_owned));
            return Vec::new();
        }
        let template = Event { time: time(&line), ..self.template.clone() };
        let event = |body| Event { body, ..template.clone() };
        match (line.at("type").as_str(), line.at("toolCalls").as_array()) {
            (Some("user"), _)
                if !said.is_empty() && self.given.insert(line.at("id").to_string()) =>
            {
                self.finish().into_iter().chain([event(EventBody::Prompt { text: said })]).collect()
            }
            (Some("gemini"), Some(calls)) if !calls.is_empty() => {
                self.closing = None;
                calls.iter().flat_map(|call| self.call(call)).map(event).collect()
            }
            (Some("gemini"), _) if !said.is_empty() && template.agent.is_none() => {
                self.closing = Some(event(EventBody::Stop { text: said, waiting: false }));
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    fn finish(&mut self) -> Vec<Event> {
        self.closing.take().into_iter().collect()
    }
}
