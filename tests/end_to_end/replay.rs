//! `snaffle replay`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub(crate) const SESSION: &str = include_str!("session.jsonl");

fn decisions(lines: &str) -> Vec<String> {
    let lines = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.map(|line| line["verdict"]["decision"].as_str().unwrap().to_owned()).collect()
}

const EXPECTED: [&str; 9] =
    ["allow", "allow", "allow", "deny", "allow", "deny", "allow", "allow", "allow"];

#[test]
fn a_denied_call_with_a_result_did_happen_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", SESSION);
    let ran = sandbox.run(&["replay", "--json", "a.jsonl"]);
    assert_eq!(decisions(&ran.out), EXPECTED);
    let first: Value = serde_json::from_str(ran.out.lines().next().unwrap()).unwrap();
    assert_eq!(
        first,
        json!({ "session": "s1", "index": 0, "type": "prompt", "verdict": { "decision": "allow", "findings": [] } })
    );
    assert!(!sandbox.home.join(".local").exists());
}

#[test]
fn recording_gives_the_same_verdicts_even_in_pieces_and_never_stores_twice() {
    let sandbox = Sandbox::new();
    let mut printed = String::new();
    for (index, line) in SESSION.lines().enumerate() {
        sandbox.write(format!("{index}.jsonl"), line);
        printed += &sandbox.run(&["replay", "--record", "--json", &format!("{index}.jsonl")]).out;
    }
    assert_eq!(decisions(&printed), EXPECTED);

    let sandbox = Sandbox::new();
    sandbox.write("logs/a.jsonl", SESSION);
    sandbox.run(&["replay", "--record", "logs"]);
    assert!(sandbox.run(&["replay", "--record", "logs"]).out.contains("already held 9 events"));
    let report = sandbox.run(&["report", "--json"]).json();
    // Three calls and two stops, of which two were denied.
    assert_eq!([&report["health"], &report["totals"]["events"]], [&json!(60.0), &json!(9)]);
}

#[test]
fn a_bad_line_is_named_and_the_rest_is_kept() {
    let sandbox = Sandbox::new();
    let bad = "{\"type\":\"tool_call\",\"session\":\"s1\"}\n\n{oops\n";
    sandbox.write("a.jsonl", &format!("\u{feff}{bad}{SESSION}").replace('\n', "\r\n"));
    let ran = sandbox.run(&["replay", "--record", "--json", "a.jsonl"]);
    assert_eq!((ran.status, decisions(&ran.out)), (Some(1), EXPECTED.map(String::from).to_vec()));
    assert!(
        ran.err
            .starts_with("a.jsonl:1: field `tool` is missing\na.jsonl:3: not a valid JSON object"),
        "{}",
        ran.err
    );
    assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["events"], 9);
    assert_eq!(sandbox.run(&["replay", "absent.jsonl"]).status, Some(2));
}

#[test]
fn the_disk_is_not_consulted() {
    let sandbox = Sandbox::shop();
    let write = json!({ "type": "tool_call", "session": "s", "cwd": sandbox.project, "tool": "Write", "input": { "file_path": "src/cart.py", "content": "" } });
    sandbox.write("a.jsonl", &write.to_string());
    assert_eq!(decisions(&sandbox.run(&["replay", "--json", "a.jsonl"]).out), ["allow"]);
}

#[test]
fn an_agents_text_cannot_drive_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.jsonl",
        &SESSION.replace("Fixed.", r"\u001b]0;owned\u0007").replace("s1", r"\u001b[2J"),
    );
    let printed =
        sandbox.snaffle(&["replay", "a.jsonl"]).env("CLICOLOR_FORCE", "1").output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert!(
        printed.contains("owned") && !printed.contains("\x1b]") && !printed.contains("\x1b[2J"),
        "{printed:?}"
    );
}
