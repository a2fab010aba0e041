//! A scripted model that speaks just enough of four vendors' APIs for a real client.

use std::collections::VecDeque;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::Uri;
use axum::http::header::CONTENT_TYPE;
use axum::routing::post;
use serde_json::{Value, json};

/// What the model does with one turn.
pub(crate) enum Turn {
    /// Calls a tool. One whose input is a string takes free text.
    Call(&'static str, Value),
    Say(&'static str),
}

#[derive(Default)]
struct Script {
    turns: VecDeque<Turn>,
    /// The conversation that came with each request for a turn.
    heard: Vec<Vec<Value>>,
}

pub(crate) struct Model {
    pub(crate) url: String,
    script: Arc<Mutex<Script>>,
}

impl Model {
    pub(crate) fn start(turns: Vec<Turn>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let script = Arc::new(Mutex::new(Script { turns: turns.into(), ..Script::default() }));
        let shared = script.clone();
        let answer = move |uri: Uri, request: String| async move {
            let (kind, body) =
                shared.lock().unwrap().answer(uri.path(), serde_json::from_str(&request).unwrap());
            ([(CONTENT_TYPE, kind)], body)
        };
        std::thread::spawn(|| {
            snaffle::server::serve(listener, Router::new().fallback(post(answer)), || Ok(()))
        });
        Self { url, script }
    }

    /// What the client told the model after `turns` turns, and had not told it before.
    pub(crate) fn heard_after(&self, turns: usize) -> String {
        let script = self.script.lock().unwrap();
        let messages =
            script.heard.get(turns).unwrap_or_else(|| panic!("only {} turns", script.heard.len()));
        let is_own = |message: &Value| {
            matches!(message["role"].as_str(), Some("assistant" | "model"))
                || message["type"].as_str().is_some_and(|kind| kind.ends_with("_call"))
        };
        json!(messages[messages.iter().rposition(is_own).map_or(0, |own| own + 1)..]).to_string()
    }

    #[track_caller]
    pub(crate) fn expect(&self, turns: usize, text: &str) {
        assert!(
            self.heard_after(turns).contains(text),
            "no {text:?} in {}",
            self.heard_after(turns)
        );
    }

    pub(crate) fn turns(&self) -> usize {
        self.script.lock().unwrap().heard.len()
    }
}

impl Script {
    fn answer(&mut self, path: &str, request: Value) -> (&'static str, String) {
        // Requests that offer no tools are for titles and summaries, and use up no turn.
        let is_turn = request["tools"].as_array().is_some_and(|tools| !tools.is_empty())
            && !path.to_lowercase().contains("count");
        let messages =
            ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array());
        self.heard.extend(messages.filter(|_| is_turn).cloned());
        let turn = is_turn.then(|| self.turns.pop_front()).flatten().unwrap_or(Turn::Say("Done."));
        let id = format!("turn_{}", self.heard.len());
        let events = match path.rsplit(['/', ':']).next().unwrap() {
            "messages" => anthropic(turn, &id, &request["model"]),
            "responses" => responses(turn, &id),
            "completions" => chat(turn, &id),
            "streamGenerateContent" => vec![gemini(turn)],
            "generateContent" => return ("application/json", gemini(turn).to_string()),
            _ => {
                return (
                    "application/json",
                    json!({ "input_tokens": 1, "totalTokens": 1 }).to_string(),
                );
            }
        };
        let frame = |event: &Value| {
            let name =
                event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
            format!("{name}data: {}\n\n", event.as_str().map_or(event.to_string(), str::to_owned))
        };
        ("text/event-stream", events.iter().map(frame).collect())
    }
}

fn anthropic(turn: Turn, id: &str, model: &Value) -> Vec<Value> {
    let (block, delta, reason) = match turn {
        Turn::Say(text) => (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            "end_turn",
        ),
        Turn::Call(tool, input) => (
            json!({ "type": "tool_use", "id": id, "name": tool, "input": {} }),
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        ),
    };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({ "id": id, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(turn: Turn, id: &str) -> Vec<Value> {
    let item = match turn {
        Turn::Say(text) => {
            json!({ "type": "message", "id": id, "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
        }
        Turn::Call(tool, Value::String(text)) => {
            json!({ "type": "custom_tool_call", "call_id": id, "name": tool, "input": text })
        }
        Turn::Call(tool, input) => {
            json!({ "type": "function_call", "call_id": id, "name": tool, "arguments": input.to_string() })
        }
    };
    vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": { "id": id } }),
    ]
}

fn chat(turn: Turn, id: &str) -> Vec<Value> {
    let (delta, reason) = match turn {
        Turn::Say(text) => (json!({ "role": "assistant", "content": text }), "stop"),
        Turn::Call(tool, input) => {
            let call = json!({ "index": 0, "id": id, "type": "function", "function": { "name": tool, "arguments": input.to_string() } });
            (json!({ "role": "assistant", "tool_calls": [call] }), "tool_calls")
        }
    };
    let choice = json!({ "index": 0, "delta": delta, "finish_reason": reason });
    vec![
        json!({ "id": id, "object": "chat.completion.chunk", "created": 0, "model": "mock", "choices": [choice] }),
        "[DONE]".into(),
    ]
}

fn gemini(turn: Turn) -> Value {
    let part = match turn {
        Turn::Say(text) => json!({ "text": text }),
        Turn::Call(tool, input) => json!({ "functionCall": { "name": tool, "args": input } }),
    };
    json!({ "candidates": [{ "content": { "role": "model", "parts": [part] }, "finishReason": "STOP" }] })
}
