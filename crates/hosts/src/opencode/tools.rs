//! OpenCode's tools and their results.

use serde_json::Value;
use snaffle_event::{EventBody, shown_text};

use crate::json::Json;
use crate::tools::{Alias, exited, mcp_name, result, translate};
use crate::transcript::text;

const PATH: (&str, &str) = ("filePath", "file_path");
const ALIASES: &[Alias] = &[
    ("bash", "Bash", &[]),
    ("read", "Read", &[PATH]),
    ("write", "Write", &[PATH]),
    ("edit", "Edit", &[PATH, ("oldString", "old_string"), ("newString", "new_string")]),
    ("multiedit", "MultiEdit", &[PATH]),
    ("apply_patch", "apply_patch", &[("patchText", "patch")]),
    ("grep", "Grep", &[]),
    ("glob", "Glob", &[]),
    ("list", "LS", &[]),
    ("webfetch", "WebFetch", &[]),
    ("websearch", "WebSearch", &[]),
    ("task", "Agent", &[]),
    ("todowrite", "TodoWrite", &[]),
    ("todoread", "TodoRead", &[]),
    ("question", "AskUserQuestion", &[]),
    ("skill", "Skill", &[]),
    ("plan_enter", "EnterPlanMode", &[]),
    ("plan_exit", "ExitPlanMode", &[]),
];
/// How the errors of calls that never ran begin.
const NOT_RUN: [&str; 4] =
    ["Snaffle", "The user rejected", "The user has specified a rule", "Tool execution aborted"];

/// An MCP tool is `SERVER_TOOL`, for one of `servers`.
pub(super) fn call(
    id: Option<String>,
    tool: String,
    input: Value,
    servers: &[String],
) -> EventBody {
    let (tool, input) = translate(ALIASES, tool, input);
    let own =
        |server: &String| Some(mcp_name(server, tool.strip_prefix(server)?.strip_prefix('_')?));
    let mcp =
        servers.iter().filter(|server| own(server).is_some()).max_by_key(|server| server.len());
    EventBody::ToolCall { id, tool: mcp.and_then(own).unwrap_or(tool), input }
}

pub(super) fn outcome(id: Option<String>, tool: Option<&str>, response: &Value) -> EventBody {
    match text(response.at("output")) {
        Some(output) if tool == Some("bash") => {
            exited(id, output, response.at("metadata").at("exit").as_i64())
        }
        Some(output) => result(id, output, Some(true)),
        None => result(id, shown_text(response), Some(response.at("isError") != true)),
    }
}

/// The result of a message's part, if that is a call which ran and failed.
pub(super) fn failure(part: &Value) -> Option<EventBody> {
    let state = part.at("state");
    let error = state.at("error").as_str()?;
    let has_run = !NOT_RUN.iter().any(|start| error.starts_with(start));
    (state.at("status") == "error" && has_run)
        .then(|| result(text(part.at("callID")), error, Some(false)))
}
