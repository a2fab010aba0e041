//! A proxy in front of an MCP server, which judges tool calls and passes on all else as it came.
//!
//! Start from [`Proxy`], and give it to [`run`] for a server on stdio or to [`router`] for one on HTTP.
//!
//! It works on JSON-RPC messages and knows no protocol version, so it carries those that begin with
//! `initialize` and those that do not.

mod http;
mod message;
mod stdio;

use std::collections::VecDeque;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub use axum::http::Uri;
pub use http::router;
use message::{Head, PARSE_ERROR, error, tool_result};
use serde_json::{Value, json};
use snaffle_event::{Verdict, WITHHELD, parse_json, shown_text};
use snaffle_runtime::threads::lock;
use snaffle_runtime::{OpenCall, Reply, Session};
pub use stdio::run;

/// How many unfinished requests are remembered. The result of a forgotten call is still scanned.
const MAX_OPEN: usize = 4096;
const DIAGNOSE: &str = "diagnose";

/// Stands between one server and its clients.
pub struct Proxy {
    session: Session,
    /// The policy knows a tool as `mcp__NAME__TOOL`.
    name: String,
    open: Mutex<VecDeque<(Key, Pending)>>,
    /// The server has a tool called `diagnose`, so Snaffle's takes its other name.
    has_own_diagnose: AtomicBool,
}

/// One client's exchange with the server, within which requests' ids are unique.
struct Channel {
    id: String,
    session: Session,
}

/// What a later message finds an unfinished request by.
#[derive(PartialEq)]
enum Key {
    /// The channel, and the id of the client's request. The server's own requests have ids apart.
    Request(String, Value),
    /// The tool, the arguments and the state of a call that the client will repeat with more input.
    Paused(Invocation, Value),
    Task(Value),
}

/// A tool's own name, and its arguments.
type Invocation = [Value; 2];

/// A request that has no result yet.
enum Pending {
    Call(Box<OpenCall>, Invocation),
    List,
    /// It asks about the task with this id.
    Task(Value),
}

/// What becomes of a client's message.
#[derive(Default)]
struct Routed {
    to_server: Option<String>,
    to_client: Option<String>,
}

impl Proxy {
    /// A proxy whose calls belong to `session`, for the server that the policy knows as `name`.
    pub fn new(session: Session, name: impl Into<String>) -> Self {
        Self { session, name: name.into(), open: Mutex::default(), has_own_diagnose: false.into() }
    }

    fn keep(&self, key: Key, request: Pending) {
        let mut open = lock(&self.open);
        open.push_front((key, request));
        open.truncate(MAX_OPEN);
    }

    fn take(&self, key: &Key) -> Option<Pending> {
        let mut open = lock(&self.open);
        let at = open.iter().position(|(known, _)| known == key)?;
        open.remove(at).map(|(_, request)| request)
    }

    /// What cannot be read cannot be judged, so it does not reach the server.
    fn route(&self, channel: &Channel, text: &str) -> Routed {
        let (messages, is_batch) = message::split(text);
        let mut passed = Vec::new();
        let mut replies = Vec::new();
        for text in messages {
            match parse_json::<Value>(text.as_bytes()) {
                Ok(message) => match self.intercept(channel, &message) {
                    None => passed.push(text.to_owned()),
                    Some(_) if message.get("id").is_none() => {}
                    Some(result) => replies.push(message::response(&message["id"], result)),
                },
                Err(cause) => {
                    let id = Head::of(text).map(|head| head.id).unwrap_or_default();
                    let why = format!("Snaffle cannot read this message: {cause}");
                    replies.push(error(&id, PARSE_ERROR, &why).to_string());
                }
            }
        }
        let [to_server, to_client] =
            [passed, replies].map(|messages| message::join(messages, is_batch));
        Routed { to_server, to_client }
    }

    /// The result that Snaffle gives in the server's place, if it does.
    fn intercept(&self, channel: &Channel, message: &Value) -> Option<Value> {
        let params = &message["params"];
        let open = match message["method"].as_str()? {
            "tools/list" => Pending::List,
            "tasks/get" | "tasks/result" => Pending::Task(params["taskId"].clone()),
            "tools/call" if params["name"] == self.diagnose_name() => {
                let (text, is_accepted) = channel.session.diagnose(&params["arguments"]);
                return Some(tool_result(&text, !is_accepted));
            }
            "tools/call" => match resumption(params).and_then(|key| self.take(&key)) {
                Some(call) => call,
                None => {
                    let own_name = params["name"].as_str().unwrap_or_default();
                    let tool = format!("mcp__{}__{own_name}", self.name);
                    let call = channel.session.begin(&tool, params["arguments"].clone(), None);
                    tell_person(call.verdict());
                    if call.verdict().decision.blocks() {
                        return Some(tool_result(&call.refused().text, true));
                    }
                    Pending::Call(Box::new(call), subject(params))
                }
            },
            _ => return None,
        };
        self.keep(Key::Request(channel.id.clone(), message["id"].clone()), open);
        None
    }

    fn diagnose_name(&self) -> &'static str {
        if self.has_own_diagnose.load(Ordering::Relaxed) { "snaffle_diagnose" } else { DIAGNOSE }
    }

    /// What the client gets in place of the server's message, if that has to change.
    fn filter(&self, channel: &Channel, text: &str) -> Option<String> {
        let (messages, is_batch) = message::split(text);
        let changed: Vec<_> = messages.iter().map(|text| self.filter_one(channel, text)).collect();
        if changed.iter().all(Option::is_none) {
            return None;
        }
        let each = changed.into_iter().zip(messages).map(|(new, old)| new.unwrap_or(old.into()));
        message::join(each.collect(), is_batch)
    }

    fn filter_one(&self, channel: &Channel, text: &str) -> Option<String> {
        let Head { id, method } = Head::of(text)?;
        if method.as_deref().is_some_and(|method| !method.starts_with("notifications/tasks")) {
            return None;
        }
        let open = match method {
            None => self.take(&Key::Request(channel.id.clone(), id.clone())),
            Some(_) => None,
        };
        let Ok(original) = parse_json::<Value>(text.as_bytes()) else {
            let is_result = matches!(open, Some(Pending::Call(..) | Pending::Task(_)));
            return is_result.then(|| message::response(&id, tool_result(WITHHELD, true)));
        };
        let mut message = original.clone();
        let body = if method.is_some() { "params" } else { "result" };
        match open {
            Some(Pending::List) => self.offer_diagnose(message.get_mut("result")?),
            Some(Pending::Call(call, subject)) => self.answered(call, subject, &mut message),
            other => {
                let task = match other {
                    Some(Pending::Task(task)) => task,
                    _ => message[body]["taskId"].clone(),
                };
                let at = [format!("/{body}/result"), format!("/{body}")];
                let at = at.iter().find(|at| {
                    message.pointer(at).is_some_and(|found| found["content"].is_array())
                })?;
                let call = match self.take(&Key::Task(task)) {
                    Some(Pending::Call(call, _)) => Some(*call),
                    _ => None,
                };
                judge_result(&channel.session, call, message.pointer_mut(at)?);
            }
        }
        (message != original).then(|| message::patch(text, &original, &message))
    }

    fn offer_diagnose(&self, list: &mut Value) {
        let is_last_page = list["nextCursor"].is_null();
        let Some(tools) = list.get_mut("tools").and_then(Value::as_array_mut) else { return };
        let has_own = tools.iter().any(|tool| tool["name"] == DIAGNOSE);
        self.has_own_diagnose.fetch_or(has_own, Ordering::Relaxed);
        if is_last_page {
            tools.push(json!({
                "name": self.diagnose_name(),
                "description": snaffle_runtime::DIAGNOSE_DESCRIPTION,
                "inputSchema": snaffle_runtime::diagnose_schema(),
                "annotations": { "readOnlyHint": true, "openWorldHint": false },
            }));
        }
    }

    /// The server's answer to a call may be its result, or may put that off.
    fn answered(&self, call: Box<OpenCall>, subject: Invocation, message: &mut Value) {
        let result = &message["result"];
        let task =
            [&result["task"]["taskId"], &result["taskId"]].into_iter().find(|id| id.is_string());
        if result["resultType"] == "input_required" {
            let key = Key::Paused(subject.clone(), result["requestState"].clone());
            self.keep(key, Pending::Call(call, subject));
        } else if let Some(task) = task
            && result["content"].is_null()
        {
            self.keep(Key::Task(task.clone()), Pending::Call(call, subject));
        } else if let Some(error) = message.get_mut("error") {
            let output = Reply { output: shown_text(error), ok: Some(false), exit_code: None };
            call.finish(output).cleaning.apply_within(error);
        } else if let Some(result) = message.get_mut("result") {
            judge_result(&self.session, Some(*call), result);
        }
    }
}

fn subject(params: &Value) -> Invocation {
    [params["name"].clone(), params["arguments"].clone()]
}

/// The key of the call that this one goes on with, if it brings what a server has asked for.
fn resumption(params: &Value) -> Option<Key> {
    let state = &params["requestState"];
    (!state.is_null() || !params["inputResponses"].is_null())
        .then(|| Key::Paused(subject(params), state.clone()))
}

/// Without its `call`, a result is still scanned.
fn judge_result(session: &Session, call: Option<OpenCall>, result: &mut Value) {
    let text = shown_text(&result["content"]);
    let structured = shown_text(&result["structuredContent"]);
    // Servers repeat their structured result as text, which must not count twice against a cap.
    let is_repeated = text == structured
        || serde_json::from_str::<Value>(&text)
            .is_ok_and(|parsed| parsed == result["structuredContent"]);
    let has_media =
        result["content"].as_array().into_iter().flatten().any(|block| block["type"] != "text");
    let output = match &result["structuredContent"] {
        Value::Null => text,
        _ if is_repeated && !text.is_empty() => text,
        _ if has_media => format!("{text}\n{structured}"),
        // Its keys and numbers reach the model too.
        whole => format!("{text}\n{whole}"),
    };
    let reply = Reply { output, ok: Some(result["isError"] != true), exit_code: None };
    let guarded = call.unwrap_or_else(|| OpenCall::unknown(session.clone())).finish(reply);
    guarded.after.iter().for_each(tell_person);
    for key in ["content", "structuredContent"] {
        if let Some(part) = result.get_mut(key) {
            guarded.cleaning.clone().apply_within(part);
        }
    }
    if let Some((advice, content)) =
        guarded.advice.zip(result.get_mut("content").and_then(Value::as_array_mut))
    {
        content.push(json!({ "type": "text", "text": advice }));
    }
}

/// Clients show a server's stderr in their logs.
fn tell_person(verdict: &Verdict) {
    for notice in &verdict.notices {
        let _ = writeln!(std::io::stderr(), "{notice}");
    }
}
