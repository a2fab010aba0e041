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

/// What the last line of `--json` says was skipped: how many, and the line or part of each.
fn skipped(lines: &str, key: &str) -> (Value, Value) {
    let last: Value = serde_json::from_str(lines.lines().last().unwrap()).unwrap();
    let first = last["skipped"]["first"].as_array().unwrap();
    (last["skipped"]["count"].clone(), first.iter().map(|skip| skip[key].clone()).collect())
}

#[test]
fn what_is_skipped_is_counted_in_text_and_in_json() {
    let sandbox = Sandbox::new();
    let no_command = json!({ "type": "tool_call", "session": "s1", "tool": "Bash", "input": {} });
    let unverified =
        json!({ "type": "prompt", "session": "s1", "text": "Go.", "id_token": "a.b.c" });
    sandbox.write("a.jsonl", &format!("{no_command}\n{unverified}\n{SESSION}{{oops\n"));
    let ran = sandbox.run(&["replay", "--json", "a.jsonl"]);
    assert_eq!((ran.status, decisions(&ran.out)), (Some(1), EXPECTED.map(String::from).to_vec()));
    assert_eq!(skipped(&ran.out, "line"), (json!(3), json!([1, 2, 12])));

    let ran = sandbox.run(&["replay", "a.jsonl"]);
    assert!(ran.out.contains("Skipped 3 events"), "{}", ran.out);
    assert!(ran.err.contains("a.jsonl:2: the identity token"), "{}", ran.err);

    sandbox.write("a.jsonl", SESSION);
    assert!(!sandbox.run(&["replay", "--json", "a.jsonl"]).out.contains("skipped"));
    assert!(!sandbox.run(&["replay", "a.jsonl"]).out.contains("Skipped"));
}

#[test]
fn a_refused_call_does_not_take_the_others_on_its_line() {
    let sandbox = Sandbox::new();
    let calls = [json!({}), json!({ "command": "rm -rf ~" })]
        .map(|input| json!({ "type": "tool_use", "name": "Bash", "input": input }));
    let line = json!({ "type": "assistant", "sessionId": "s", "cwd": "/home/dev/app", "message": { "content": calls } });
    sandbox.write("a.jsonl", &line.to_string());
    let ran = sandbox.run(&["replay", "--json", "a.jsonl"]);
    assert_eq!(decisions(&ran.out), ["deny"]);
    assert_eq!(skipped(&ran.out, "line"), (json!(1), json!([1])));
}

#[test]
fn a_bad_row_of_opencodes_database_is_named_and_the_rest_is_kept() {
    let sandbox = Sandbox::new();
    let database = rusqlite::Connection::open(sandbox.project.join("opencode.db")).unwrap();
    let rows = r#"
        CREATE TABLE session (id, parent_id, directory, time_updated);
        CREATE TABLE message (id, data);
        CREATE TABLE part (id, session_id, message_id, time_created, data);
        INSERT INTO session VALUES ('s', NULL, '/home/dev/app', 1);
        INSERT INTO message VALUES ('m', '{"role":"user"}'), ('torn', '{"ro');
        INSERT INTO part VALUES
            ('p1', 's', 'm', 1, '{"type":"te'),
            ('p2', 's', 'torn', 2, '{"type":"text","text":"Go."}'),
            ('p3', 's', 'm', 3, '{"type":"tool","tool":"bash","state":{"input":{}}}'),
            ('p4', 's', 'm', 4, '{"type":"text","text":"Half a character: \ud83d"}'),
            ('p5', 's', 'm', 'soon', '{"type":"text","text":"Go."}');"#;
    database.execute_batch(rows).unwrap();
    let ran = sandbox.run(&["replay", "--json", "opencode.db"]);
    assert_eq!((ran.status, decisions(&ran.out)), (Some(1), vec!["allow".to_owned()]));
    assert_eq!(skipped(&ran.out, "part"), (json!(4), json!(["p1", "p2", "p3", "p5"])));
    assert!(ran.err.starts_with("opencode.db:p1: not a valid JSON object"), "{}", ran.err);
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
