//! The text that a model is shown of a tool's structured response.

use serde_json::Value;

/// Whether the field describes the response or holds an image, and is not part of what it says.
pub fn is_structural(key: &str, beside: &serde_json::Map<String, Value>) -> bool {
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
