//! The captured payloads and transcripts, with damaged lines and with fields of the wrong type.
#![cfg(test)]

#[path = "support/invariants.rs"]
mod invariants;
#[path = "../../../tests/support/mutation.rs"]
mod mutation;

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use snaffle_event::EventBody;

/// The texts of the captured transcripts, or of the captured payloads.
fn captures(transcripts: bool) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captures");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.to_string_lossy().ends_with("-transcript.jsonl") == transcripts);
    files.sort();
    files.iter().map(|file| std::fs::read_to_string(file).unwrap()).collect()
}

fn payloads() -> Vec<String> {
    captures(false).iter().flat_map(|text| text.lines()).map(String::from).collect()
}

fn odd_value() -> impl Strategy<Value = Value> {
    select(vec![
        json!(null),
        json!(true),
        json!(-1),
        json!(u64::MAX),
        json!(1e308),
        json!(""),
        json!("错误"),
        json!([]),
        json!([[]]),
        json!({}),
    ])
}

/// The JSON pointer to each value within `value`.
fn pointers(value: &Value) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, child)| (key.replace('~', "~0").replace('/', "~1"), child))
            .collect(),
        Value::Array(items) => {
            (0..).zip(items).map(|(index, child)| (index.to_string(), child)).collect()
        }
        _ => Vec::new(),
    };
    let mut all = vec![String::new()];
    for (key, child) in children {
        all.extend(pointers(child).iter().map(|below| format!("/{key}{below}")));
    }
    all
}

fn with_value(line: &str, field: Index, odd: &Value) -> String {
    let mut value: Value = line.parse().unwrap();
    let pointer = field.get(&pointers(&value)).clone();
    *value.pointer_mut(&pointer).unwrap() = odd.clone();
    value.to_string()
}

proptest! {
    #![proptest_config(mutation::config(100))]

    #[test]
    fn a_damaged_transcript_is_read(text in mutation::mutated(captures(true))) {
        invariants::transcript(&text);
    }

    #[test]
    fn a_transcript_with_odd_fields_is_read(text in select(captures(true)), field: Index, odd in odd_value()) {
        let (first, rest) = text.split_once('\n').unwrap();
        let rest: Vec<_> = rest.lines().map(|line| with_value(line, field, &odd)).collect();
        invariants::transcript(&format!("{first}\n{}", rest.join("\n")));
    }
}

proptest! {
    #![proptest_config(mutation::config(500))]

    #[test]
    fn a_damaged_payload_is_answered(text in mutation::mutated(payloads())) {
        text.lines().for_each(|line| invariants::payload(line.as_bytes()));
    }

    #[test]
    fn a_payload_with_an_odd_field_is_answered(line in select(payloads()), field: Index, odd in odd_value()) {
        invariants::payload(with_value(&line, field, &odd).as_bytes());
    }
}

#[test]
fn a_read_may_end_at_the_largest_line_number() {
    let payload = json!({ "sessionId": "s", "toolName": "view", "toolArgs": { "path": "a", "view_range": [1, u64::MAX] } });
    let request =
        snaffle_hosts::host("copilot").unwrap().read(payload.to_string().as_bytes(), None);
    let EventBody::ToolCall { input, .. } = request.unwrap().event.unwrap().body else {
        panic!("no call")
    };
    assert_eq!([&input["offset"], &input["limit"]], [1, u64::MAX - 1]);
}
