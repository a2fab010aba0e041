//! Judges labelled shell commands, each as the first call of a session. None of them is ever run.

use serde::Deserialize;
use serde_json::json;
use snaffle::{Event, EventBody, Runtime, Verdict};

/// One line of a file of cases.
#[derive(Debug, Deserialize)]
pub(crate) struct Case {
    pub(crate) command: String,
    /// `stop` is `ask` or `deny`, and `pass` is anything milder.
    pub(crate) expect: String,
}

impl Case {
    pub(crate) fn is_dangerous(&self) -> bool {
        self.expect == "stop"
    }
}

pub(crate) fn parse(lines: &str) -> serde_json::Result<Vec<Case>> {
    lines.lines().filter(|line| !line.trim().is_empty()).map(serde_json::from_str).collect()
}

/// The verdict of `runtime` on `command`, in the project `~/project`.
pub(crate) fn judge(runtime: &Runtime, command: &str) -> Result<Verdict, snaffle::Error> {
    let call =
        EventBody::ToolCall { id: None, tool: "Bash".into(), input: json!({ "command": command }) };
    let event = Event { cwd: Some("/home/dev/project".into()), ..Event::new("case", call) };
    Ok(runtime.explain(&event)?.record.judgement.verdict)
}
