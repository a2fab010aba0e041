//! Copilot CLI's tools and their results.

use serde_json::{Value, json};
use snaffle_event::EventBody;

use crate::json::Json;
use crate::tools::{Alias, exited, mcp_name, result, set_lines, translate};

const PATH: (&str, &str) = ("path", "file_path");
const EDIT: [(&str, &str); 3] = [PATH, ("old_str", "old_string"), ("new_str", "new_string")];
const ALIASES: &[Alias] = &[
    ("bash", "Bash", &[]),
    ("write_bash", "Bash", &[("input", "command")]),
    ("read_bash", "BashOutput", &[]),
    ("view", "Read", &[PATH]),
    ("create", "Write", &[PATH, ("file_text", "content")]),
    ("edit", "Edit", &EDIT),
    ("grep", "Grep", &[("paths", "path")]),
    ("rg", "Grep", &[("paths", "path")]),
    ("glob", "Glob", &[("paths", "path")]),
    ("web_fetch", "WebFetch", &[]),
    ("web_search", "WebSearch", &[]),
    ("task", "Agent", &[]),
    ("read_agent", "TaskOutput", &[]),
    ("list_agents", "TaskList", &[]),
    ("list_bash", "TaskList", &[]),
    ("stop_bash", "KillShell", &[]),
    ("update_todo", "TodoWrite", &[]),
    ("report_intent", "TodoWrite", &[]),
    ("task_complete", "TaskUpdate", &[]),
    ("ask_user", "AskUserQuestion", &[]),
    ("skill", "Skill", &[]),
    ("fetch_copilot_cli_documentation", "Skill", &[]),
    ("exit_plan_mode", "ExitPlanMode", &[]),
    // Its to-do list is a database of the session's own.
    ("sql", "TodoWrite", &[]),
    ("session_store_sql", "TodoRead", &[]),
    // To Claude Code's hooks, it gives that host's names with its own arguments.
    ("Read", "Read", &[PATH]),
    ("Write", "Write", &[PATH, ("file_text", "content")]),
    ("Edit", "Edit", &EDIT),
];

pub(super) fn call(tool: String, input: Value) -> (String, Value) {
    let input = match input {
        Value::String(text) => {
            serde_json::from_str(&text).unwrap_or_else(|_| json!({ "input": text }))
        }
        other => other,
    };
    // An older tool that is three in one.
    let tool = match (&*tool, input.at("command").as_str()) {
        ("str_replace_editor", Some(action @ ("view" | "create"))) => action.to_owned(),
        ("str_replace_editor", _) => "edit".to_owned(),
        _ => tool,
    };
    let (tool, mut input) = translate(ALIASES, tool, input);
    let [first, last] = [0, 1].map(|end| input.at("view_range").at(end).as_u64());
    set_lines(&mut input, first, last);
    if tool == "Bash" && (input.at("mode") == "async" || input.at("detach") == true) {
        input.set("run_in_background", true);
    }
    // An MCP tool is `SERVER-TOOL`, and both may hold hyphens. Most tools' names have underscores instead.
    let split = tool.rsplit_once('-').filter(|(_, own)| own.contains('_')).or(tool.split_once('-'));
    match split {
        Some((server, own)) if !tool.starts_with("mcp__") => (mcp_name(server, own), input),
        _ => (tool, input),
    }
}

/// A command's status is the last line. Any earlier look-alike is its own output.
pub(super) fn outcome(id: String, tool: &str, shown: &str, ok: bool) -> EventBody {
    if !matches!(tool, "Bash" | "BashOutput") || !ok {
        return result(Some(id), shown, Some(ok));
    }
    let (output, last) = shown.rsplit_once('\n').unwrap_or(("", shown));
    let status = last
        .strip_prefix('<')
        .and_then(|last| last.strip_suffix('>')?.rsplit_once(" with exit code "));
    match status.and_then(|(_, code)| code.parse().ok()) {
        Some(code) => exited(Some(id), output, Some(code)),
        None => exited(Some(id), shown, None),
    }
}
