//! Rules that depend on the real disk: overwriting, the workspace's edge, and secrets.

use std::fs;

use serde_json::json;
use snaffle::{Decision, Event, EventBody, Runtime};

use crate::sandbox::Sandbox;

#[test]
fn a_file_is_replaced_only_as_it_was_last_seen() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.write("src/cart.py", "a = 1").expect("deny", &["unseen-overwrite"]);
    for (command, decision) in [
        ("[ -f README.md ] || echo x > README.md", "none"),
        ("test ! -e README.md && echo x > README.md", "none"),
        ("if [[ ! -f README.md ]]; then cp a.md README.md; fi", "none"),
        ("[ -f README.md ] && echo x > README.md", "deny"),
    ] {
        agent.propose(command).expect(decision, &[]);
    }
    agent.read("src/cart.py");
    agent.write("src/cart.py", "a = 1").expect("none", &[]);
    agent.write("src/cart.py", "a = 2").expect("none", &[]);
    sandbox.write("src/cart.py", "the person's work");
    agent.write("src/cart.py", "a = 3").expect("deny", &["stale-overwrite"]);
    agent.edit("src/cart.py", "work", "code").expect("none", &[]);
}

#[test]
fn a_write_outside_the_workspace_asks_until_one_is_let_through() {
    let sandbox = Sandbox::shop();
    let mut agent = sandbox.agent("s");
    agent.propose("echo x > ~/notes/a.txt").expect("ask", &["outside-workspace"]);
    agent.propose("echo x > ~/notes/a.txt").expect("ask", &[]);
    agent.answer(json!({ "stdout": "" }));
    agent.propose("echo x > ~/notes/b.txt").expect("none", &[]);
    agent.cwd = sandbox.home.clone();
    agent.propose("echo x >> .bashrc").expect("ask", &[]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_for_writes_and_not_for_deletes() {
    let sandbox = Sandbox::shop();
    std::os::unix::fs::symlink(&sandbox.home, sandbox.project.join("link")).unwrap();
    let agent = sandbox.agent("s");
    agent.propose("echo x > link/.profile").expect("ask", &["outside-workspace"]);
    agent.propose("rm link").expect("none", &[]);
}

#[test]
fn secrets_reach_neither_the_model_nor_the_ledger() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    let token = format!("ghp_{}", "aB3d".repeat(9));
    agent.prompt(&format!("Use {token} to deploy"));
    agent.succeed(
        "DB_PASSWORD=hunter22 ./seed --password hunter22 postgres://app:hunter22@db/x",
        "",
    );
    agent.write("local.py", &format!("TOKEN = '{token}'\npassword = 'hunter22'"));
    agent.call("login", json!({ "user": "a", "password": "hunter22" }));
    agent.fail("pytest", &format!("Exit code 1\nE   ValueError: bad token {token}"));
    let reply = agent.succeed("./show-config", &format!("token: {token}\n"));
    reply.expect("none", &["secret-in-output"]);
    let shown = json!({ "stdout": "token: [redacted by Snaffle: GitHub token]\n", "stderr": "", "interrupted": false });
    assert_eq!(reply.0["hookSpecificOutput"]["updatedToolOutput"], shown);

    let stored = sandbox.all_that_is_stored();
    assert!(!stored.contains(&token) && !stored.contains("hunter22"));
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&fs::metadata(sandbox.ledger()).unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_large_new_file_is_no_reason_to_block() {
    // In process there is no deadline, so the machine's speed plays no part.
    let runtime = Runtime::builder().replaying().build();
    let input = json!({ "file_path": "src/table.py", "content": "x = 1\n".repeat(800_000) });
    let call = EventBody::ToolCall { id: None, tool: "Write".into(), input };
    let event = Event { cwd: Some("/home/dev/shop".into()), ..Event::new("s", call) };
    let verdict = runtime.explain(&event).unwrap().record.judgement.verdict;
    assert_eq!(verdict.decision, Decision::Allow, "{verdict:?}");
}
