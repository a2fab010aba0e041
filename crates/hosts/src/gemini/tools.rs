//! Gemini CLI's tools and their results.

use serde_json::Value;
use snaffle_event::EventBody;

use crate::json::Json;
use crate::tools::{Alias, exited, result, set_lines, translate};

const ALIASES: &[Alias] = &[
    (
        "run_shell_command",
        "Bash",
        &[("dir_path", "workdir"), ("is_background", "run_in_background")],
    ),
    ("read_file", "Read", &[("absolute_path", "file_path")]),
    ("write_file", "Write", &[]),
    ("replace", "Edit", &[]),
    ("grep_search", "Grep", &[("dir_path", "path")]),
    ("search_file_content", "Grep", &[("dir_path", "path")]),
    ("glob", "Glob", &[("dir_path", "path")]),
    ("list_directory", "LS", &[("dir_path", "path")]),
    ("web_fetch", "WebFetch", &[]),
    ("google_web_search", "WebSearch", &[]),
    ("invoke_agent", "Agent", &[]),
    ("write_todos", "TodoWrite", &[]),
    ("update_topic", "TodoWrite", &[]),
    ("tracker_create_task", "TaskCreate", &[]),
    ("tracker_update_task", "TaskUpdate", &[]),
    ("tracker_add_dependency", "TaskUpdate", &[]),
    ("tracker_get_task", "TaskGet", &[]),
    ("tracker_list_tasks", "TaskList", &[]),
    ("tracker_visualize", "TaskList", &[]),
    ("complete_task", "TaskUpdate", &[]),
    ("ask_user", "AskUserQuestion", &[]),
    ("activate_skill", "Skill", &[]),
    ("get_internal_docs", "Skill", &[]),
    ("enter_plan_mode", "EnterPlanMode", &[]),
    ("exit_plan_mode", "ExitPlanMode", &[]),
    ("read_background_output", "BashOutput", &[]),
    ("list_background_processes", "TaskList", &[]),
];

pub(super) fn call(tool: String, input: Value) -> (String, Value) {
    let (tool, mut input) = translate(ALIASES, tool, input);
    if tool == "Read" {
        let [first, last] = ["start_line", "end_line"].map(|key| input.at(key).as_u64());
        set_lines(&mut input, first, last);
    }
    // The addresses to fetch stand within a prompt.
    if tool == "WebFetch"
        && let Some(prompt) = input.at("prompt").as_str()
    {
        let words = prompt.split(|c: char| c.is_whitespace() || "<>\"'`()".contains(c));
        let addresses = words.filter(|word| word.contains("://"));
        let urls: Value = addresses.map(|word| word.trim_end_matches([',', '.', ';'])).collect();
        input.set("url", urls);
    }
    (tool, input)
}

/// `shown` is what the model gets.
pub(super) fn outcome(id: String, tool: &str, shown: &str, failed: bool) -> EventBody {
    let id = Some(id);
    let shown = shown.split("\n\n<hook_context>").next().unwrap_or(shown);
    let wrapped = shown.strip_prefix("<untrusted_context>\n");
    let text =
        wrapped.and_then(|rest| rest.strip_suffix("\n</untrusted_context>")).unwrap_or(shown);
    match (tool, text.strip_prefix("Output: ")) {
        ("Bash", Some(output)) => command(id, output, failed),
        // It was cancelled, or goes on in the background.
        ("Bash", None) => result(id, text, failed.then_some(false)),
        ("Grep", _) => result(id, text.replace("\nFile: ", "\n"), Some(!failed)),
        _ => result(id, text, Some(!failed)),
    }
}

/// The host's lines follow the output in a fixed order, and each is there only if it applies.
fn command(id: Option<String>, mut output: &str, failed: bool) -> EventBody {
    let mut take = |label: &str| {
        let (before, last) = output.rsplit_once('\n')?;
        let value = last.strip_prefix(label)?;
        output = before;
        Some(value)
    };
    let [_, _, signal, code] =
        ["Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "].map(&mut take);
    let output = if output == "(empty)" { "" } else { output };
    match code.and_then(|code| code.parse().ok()) {
        None if failed || signal.is_some_and(|signal| signal != "(none)") => {
            result(id, output, Some(false))
        }
        code => exited(id, output, code.or(Some(0))),
    }
}
