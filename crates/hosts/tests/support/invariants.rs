//! What holds of any transcript and any payload. The property tests and the fuzz targets both check it.

use std::path::Path;

use serde_json::{Map, Value};
use snaffle_event::{Decision, Finding, Verdict, parse_json};
use snaffle_hosts::HOSTS;

/// Reads `text` as the transcript that its first line of JSON says it is.
pub(crate) fn transcript(text: &str) {
    let mut lines =
        text.lines().filter_map(|line| parse_json::<Value>(line.as_bytes()).ok()).peekable();
    let file = Path::new("/absent/project/chats/session.jsonl");
    let Some(mut reader) = lines.peek().and_then(|first| snaffle_hosts::transcript(first, file))
    else {
        return;
    };
    let mut events: Vec<_> = lines.flat_map(|line| reader.read(line)).collect();
    events.extend(reader.finish());
    assert!(events.iter().all(|event| event.agent.is_some() == event.parent.is_some()));
    assert!(reader.finish().is_empty());
}

/// Has each host read `bytes`, answer with a denial, and answer as after a fault.
pub(crate) fn payload(bytes: &[u8]) {
    let mut denial = Verdict { output: Some("clean".into()), ..Verdict::default() };
    denial.add_finding(Finding {
        decision: Decision::Deny,
        message: "No.".into(),
        ..Finding::default()
    });
    let bytes = without_files(bytes);
    for host in HOSTS {
        for event_name in [None, Some(host.before_tool())] {
            if let Ok(request) = host.read(&bytes, event_name) {
                assert!(request.event.as_ref().is_none_or(|event| !event.session.is_empty()));
                let reply = host.reply(&request, &denial, &mut |_| {});
                assert!(reply.is_none_or(|reply| reply.is_object()));
            }
        }
        assert!(host.fault(&bytes, None, "it broke").is_object());
    }
}

/// Leaves out the fields that send an adapter to this machine's files: to a transcript, or to Copilot's hooks.
fn without_files(bytes: &[u8]) -> Vec<u8> {
    let Ok(mut fields) = parse_json::<Map<String, Value>>(bytes) else { return bytes.to_vec() };
    for field in ["transcript_path", "transcriptPath", "timestamp"] {
        fields.remove(field);
    }
    Value::Object(fields).to_string().into_bytes()
}
