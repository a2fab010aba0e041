//! The text that a model is shown of a tool's structured response.

use serde_json::Value;

/// Whether the field describes the response or holds an image, and is not part of what it says.
fn is_structural(key: &str, beside: &serde_json::Map<String, Value>) -> bool {
    const KEYS: [&str; 10] = [
        "type", "mode", "status", "resultType", "mimeType", "filePath", "base64", "blob",
        "backgroundTaskId", "backgroundOutputPath",
    ];
    KEYS.contains(&key) || (key == "data" && beside.contains_key("mimeType"))
}

/// Every piece of text in `response`, one after another.
pub fn shown_text(response: &Value) -> String {
    fn collect<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
        match value {
            Value::String(text) if !text.is_empty() => texts.push(text),
            Value::Array(items) => items.iter().for_each(|item| collect(item, texts)),
            Value::Object(fields) => {
                let shown = fields.iter().filter(|(key, _)| !is_structural(key, fields));
                shown.for_each(|(_, field)| collect(field, texts));
            }
            _ => {}
        }
    }
    let mut texts = Vec::new();
    collect(response, &mut texts);
    texts.join("\n")
}

/// Passes each of those pieces through `change`, and keeps the response's shape.
pub fn rewrite_shown(response: &mut Value, change: &mut dyn FnMut(&str) -> String) {
    match response {
        Value::String(text) if !text.is_empty() => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_shown(item, change)),
        Value::Object(fields) => {
            let shown: Vec<_> = fields.keys().map(|key| !is_structural(key, fields)).collect();
            let shown = fields.values_mut().zip(shown).filter(|(_, is_shown)| *is_shown);
            shown.for_each(|(field, _)| rewrite_shown(field, change));
        }
        _ => {}
    }
}
