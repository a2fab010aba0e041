//! The text that a model is shown of a tool's structured response.

use std::borrow::Cow;

use serde_json::Value;

/// Whether the field describes the response or holds an image, and is not part of what it says.
pub fn is_structural(key: &str, beside: &serde_json::Map<String, Value>) -> bool {
    const KEYS: [&str; 10] = [
        "type", "mode", "status", "resultType", "mimeType", "filePath", "base64", "blob",
        "backgroundTaskId", "backgroundOutputPath",
    ];
    KEYS.contains(&key) || (key == "data" && beside.contains_key("mimeType"))
}

/// Whether the field may hold a credential, which only its name would show.
fn may_name_credential(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    ["pass", "secret", "token", "key", "credential", "auth", "cookie"]
        .iter()
        .any(|word| key.contains(word))
}

/// Every piece of text in `response`, one after another.
pub fn shown_text(response: &Value) -> String {
    fn collect<'a>(value: &'a Value, texts: &mut Vec<Cow<'a, str>>) {
        match value {
            Value::String(text) if !text.is_empty() => texts.push(text.into()),
            Value::Array(items) => items.iter().for_each(|item| collect(item, texts)),
            Value::Object(fields) => {
                for (key, field) in fields.iter().filter(|(key, _)| !is_structural(key, fields)) {
                    match field {
                        Value::String(text) if may_name_credential(key) => {
                            texts.push(format!("{key}: {text}").into())
                        }
                        _ => collect(field, texts),
                    }
                }
            }
            _ => {}
        }
    }
    let mut texts = Vec::new();
    collect(response, &mut texts);
    texts.join("\n")
}
