//! `snaffle diff` and `snaffle case`, on stored sessions and on transcripts.

use std::fs;

use serde_json::{Value, json};

use crate::policy::{APPLY, FILE, RELEASE_SAFETY};
use crate::sandbox::Sandbox;

fn changes(sandbox: &Sandbox, options: &[&str]) -> Vec<String> {
    let diff = sandbox.run(&[&["diff", "--json"], options].concat()).json();
    let line = |change: &Value| {
        format!("{} {} {}", change["index"], change["old"]["decision"], change["new"]["decision"])
            .replace('"', "")
    };
    diff["changes"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn stored_sessions_keep_the_facts_of_their_time() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.propose(APPLY);
    agent
        .call("Write", json!({ "file_path": "src/cart.py", "content": "x" }))
        .expect("deny", &["unseen-overwrite"]);
    fs::remove_file(sandbox.project.join("src/cart.py")).unwrap();
    assert_eq!(changes(&sandbox, &[]), [""; 0]);

    sandbox.write(".snaffle/drafts/release-safety.yaml", RELEASE_SAFETY);
    sandbox.write(".snaffle/snaffle.yaml", "rules: { read-before-write: warn }");
    assert_eq!(changes(&sandbox, &[]), ["1 deny warn"]);
    assert_eq!(changes(&sandbox, &["--drafts"]), ["0 allow deny"]);
    assert_eq!(changes(&sandbox, &["--old", "."]), [""; 0]);
    assert!(sandbox.run(&["diff", "--old", "tests"]).err.contains("holds no policy"));
    assert_eq!(sandbox.run(&["diff", "--exit-code"]).status, Some(1));
}

#[test]
fn a_new_description_of_a_tool_reaches_stored_sessions() {
    let sandbox = Sandbox::shop();
    sandbox.agent("s").call("run", json!({ "script": "rm -rf /" })).expect("none", &[]);
    sandbox.write(".snaffle/snaffle.yaml", "tools: { run: { effect: exec, command: script } }");
    assert_eq!(changes(&sandbox, &[]), ["0 allow deny"]);
}

#[test]
fn the_old_policy_comes_from_git() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, RELEASE_SAFETY);
    for arguments in
        ["init -q", "add .snaffle", "-c user.name=t -c user.email=t@example.com commit -qm policy"]
    {
        assert!(sandbox.command("git").args(arguments.split(' ')).status().unwrap().success());
    }
    sandbox.agent("s").propose(APPLY);
    assert_eq!(changes(&sandbox, &[]), [""; 0]);
    fs::remove_file(sandbox.project.join(FILE)).unwrap();
    assert_eq!(changes(&sandbox, &["--base", "HEAD"]), ["0 deny allow"]);
    assert!(sandbox.run(&["diff", "--base", "nowhere"]).err.contains("nowhere"));
}

#[test]
fn transcripts_are_read_as_events() {
    let sandbox = Sandbox::shop();
    sandbox.write(".snaffle/snaffle.yaml", "boundaries: { read_only_paths: notes.txt }");
    for (host, types) in [
        ("claude-code", "prompt tool_call tool_result"),
        ("codex", "session_start prompt tool_call tool_result"),
    ] {
        let file = format!(
            "{}/crates/hosts/tests/captures/{host}-transcript.jsonl",
            env!("CARGO_MANIFEST_DIR")
        );
        let replayed = sandbox.run(&["replay", "--json", &file]).out;
        let found: Vec<_> = replayed
            .lines()
            .map(|line| {
                serde_json::from_str::<Value>(line).unwrap()["type"].as_str().unwrap().to_owned()
            })
            .collect();
        assert!(
            found.join(" ").starts_with(types) && found.last().unwrap() == "stop",
            "{host}: {found:?}"
        );
        // The call that a hook blocked has no result.
        assert_eq!(
            ["tool_call", "tool_result"]
                .map(|kind| found.iter().filter(|found| *found == kind).count()),
            [5, 4],
            "{host}"
        );
        let changed = changes(&sandbox, &[&file]);
        assert!(changed.len() == 1 && changed[0].ends_with("allow deny"), "{host}: {changed:?}");
    }
}

#[test]
fn a_wrong_verdict_becomes_a_test_that_fails_until_the_policy_is_mended() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    let file = sandbox.project.join("src/cart.py");
    agent
        .call("Write", json!({ "file_path": file, "content": "x = '\u{7f}\u{2028}: [优'" }))
        .expect("deny", &[]);
    agent.propose("terraform import a b").expect("none", &[]);
    assert!(sandbox.run(&["case"]).out.contains("It fails until"));
    assert!(
        sandbox
            .run(&["case", "s", "1", "--rule", "safe-operations/destroy-infrastructure"])
            .out
            .contains("fires on `terraform import")
    );
    let written = fs::read_to_string(
        sandbox.project.join(".snaffle/tests/read-before-write-unseen-overwrite-1.yaml"),
    )
    .unwrap();
    assert!(
        written.contains("/home/dev/project/src/cart.py")
            && !written.contains(sandbox.home.to_str().unwrap()),
        "{written}"
    );
    assert!(sandbox.run(&["test"]).out.contains("2 failed"));

    sandbox.write(
        ".snaffle/snaffle.yaml",
        "exceptions: { rule: read-before-write, path: src/cart.py }",
    );
    assert!(sandbox.run(&["test"]).out.contains("1 failed"));
    // No verdict depends on a test file, so a broken one stops no agent.
    sandbox.write(".snaffle/tests/broken.yaml", "rule: [");
    assert!(agent.propose("touch a").0["systemMessage"].is_null());
}
