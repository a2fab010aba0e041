//! JSON-RPC messages, handled so that what is not changed keeps its very bytes.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

pub(super) const PARSE_ERROR: i32 = -32700;
pub(super) const INTERNAL_ERROR: i32 = -32603;

/// What kind of message it is, which can be read even if the rest is too large or too deep.
#[derive(Deserialize)]
pub(super) struct Head {
    #[serde(default)]
    pub(super) id: Value,
    pub(super) method: Option<String>,
}

impl Head {
    pub(super) fn of(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }
}

/// The messages in `text`, and whether it is a batch of them.
pub(super) fn split(text: &str) -> (Vec<&str>, bool) {
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(batch) if !batch.is_empty() => (batch.into_iter().map(RawValue::get).collect(), true),
        _ => (vec![text], false),
    }
}

pub(super) fn join(mut messages: Vec<String>, is_batch: bool) -> Option<String> {
    if is_batch && !messages.is_empty() {
        Some(format!("[{}]", messages.join(",")))
    } else {
        messages.pop()
    }
}

pub(super) fn tool_result(text: &str, is_error: bool) -> Value {
    json!({ "resultType": "complete", "isError": is_error, "content": [{ "type": "text", "text": text }] })
}

pub(super) fn response(id: &Value, result: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string()
}

pub(super) fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// `new` as JSON. Whatever it shares with `old`, which was read from `text`, is copied from there, so no number is rounded.
pub(super) fn patch(text: &str, old: &Value, new: &Value) -> String {
    let part = |raw: Option<&&RawValue>, old: Option<&Value>, new: &Value| {
        raw.zip(old).map_or_else(|| new.to_string(), |(raw, old)| patch(raw.get(), old, new))
    };
    match new {
        _ if old == new => text.to_owned(),
        Value::Object(fields) => {
            let raw: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap_or_default();
            let fields = fields.iter().map(|(key, new)| {
                format!("{}:{}", json!(key), part(raw.get(key), old.get(key), new))
            });
            format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
        }
        Value::Array(items) => {
            let raw: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
            let items =
                items.iter().enumerate().map(|(at, new)| part(raw.get(at), old.get(at), new));
            format!("[{}]", items.collect::<Vec<_>>().join(","))
        }
        _ => new.to_string(),
    }
}
