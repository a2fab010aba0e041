//! The `diagnose` tool, for agents that have no shell in which to run `snaffle diagnose`.

use serde_json::{Value, json};
use snaffle_event::Event;

use crate::Session;

/// What to tell a model about the tool.
pub const DIAGNOSE_DESCRIPTION: &str = "State why something failed, before you try to fix it or repeat it. \
    Use this wherever Snaffle asks for a diagnosis or for `snaffle diagnose`.";

/// The JSON Schema of the tool's arguments.
pub fn diagnose_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "cause": { "type": "string", "description": "What is wrong, and why that gives this failure." },
            "evidence": {
                "type": "array", "items": { "type": "string" },
                "description": "What you read that shows it: each a path, a path:line, the id of a tool call, or the name of a look-up tool that you have used.",
            },
            "unrelated": { "type": "boolean", "description": "The failure was there before your changes." },
        },
        "required": ["cause", "evidence"],
    })
}

impl Session {
    /// Carries out a call of the `diagnose` tool. Gives the answer for the model, and whether it was accepted.
    pub fn diagnose(&self, arguments: &Value) -> (String, bool) {
        let event = json!({
            "type": "diagnosis", "session": self.id(),
            "cause": arguments["cause"], "evidence": arguments["evidence"], "unrelated": arguments["unrelated"],
        });
        match Event::from_json(event.to_string()).map(|event| self.send(event.body)) {
            Err(error) => (format!("The diagnosis cannot be read: {error}."), false),
            Ok(verdict) => {
                let text =
                    verdict.for_agent().unwrap_or_else(|| "The diagnosis is recorded.".into());
                (text, !verdict.decision.blocks())
            }
        }
    }
}
