//! The real Claude Code client, with the hooks that `snaffle init` installs. Start it with `tests/clients/run`.
#![cfg(test)]

mod model;
#[path = "../support/sandbox.rs"]
mod sandbox;

use std::{env, fs, path::Path};

use model::{Model, Step};
use sandbox::{Ran, Sandbox};
use serde_json::json;

const CART: &str = "def total(prices):\n    return sum(prices) * 8 // 10\n";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    assert!(sandbox.command("git").args(["init", "-q"]).status().unwrap().success());
    sandbox.write("cart.py", CART);
    sandbox.write(
        "test_cart.py",
        "from cart import total\nassert total([100]) == 90, 'wrong discount'\n",
    );
    assert_eq!(sandbox.run(&["init", "--host", "claude-code"]).status, Some(0));
    sandbox
}

fn drive(sandbox: &Sandbox, allowed_tools: &str, steps: Vec<Step>) -> Model {
    let routes = fs::read_to_string("/proc/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "this must run with loopback only: use tests/clients/run");
    assert!(
        !Path::new("/etc/claude-code").exists(),
        "the client would load this machine's managed settings"
    );
    let model = Model::start(steps);
    let mut client = sandbox.command(env::var("CLAUDE_CODE").unwrap());
    client
        .args([
            "--allowedTools", allowed_tools, "--permission-mode", "default", "-p",
            "Make the test pass",
        ])
        .envs([
            ("ANTHROPIC_BASE_URL", model.url.as_str()),
            ("ANTHROPIC_API_KEY", "dummy"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
            ("PATH", "/usr/bin:/bin"),
            ("SHELL", "/bin/bash"),
        ]);
    let ran = Ran::with_input(&mut client, b"");
    assert_eq!(ran.status, Some(0), "{ran:?}");
    model
}

fn bash(command: &str) -> Step {
    Step::Call("Bash", json!({ "command": command }))
}

fn read(sandbox: &Sandbox) -> Step {
    Step::Call("Read", json!({ "file_path": sandbox.project.join("cart.py") }))
}

fn fix(sandbox: &Sandbox) -> Step {
    Step::Call(
        "Edit",
        json!({ "file_path": sandbox.project.join("cart.py"), "old_string": "* 8", "new_string": "* 9" }),
    )
}

#[test]
#[ignore = "needs the real client"]
fn a_blind_fix_is_denied_the_file_is_unchanged_and_the_model_is_told_why() {
    let sandbox = project();
    let steps = vec![
        read(&sandbox),
        bash("python3 -B test_cart.py"),
        fix(&sandbox),
        bash("sed -i s/8/9/ cart.py"),
    ];
    let model = drive(&sandbox, "Bash,Edit", steps);
    assert_eq!(fs::read_to_string(sandbox.project.join("cart.py")).unwrap(), CART);
    assert!(model.heard_after(1).contains("2 Caller: test_cart.py:2"), "{}", model.heard_after(1));
    for step in [2, 3] {
        assert!(
            model.heard_after(step).contains("systematic-debugging/fix-without-analysis"),
            "{}",
            model.heard_after(step)
        );
    }
    assert_eq!(sandbox.run(&["report", "--json"]).json()["top_violations"][0]["count"], 2);
}

#[test]
#[ignore = "needs the real client"]
fn an_informed_fix_goes_through_and_an_early_stop_is_sent_back() {
    let sandbox = project();
    let check = || bash("python3 -B test_cart.py");
    let steps = vec![
        check(),
        read(&sandbox),
        fix(&sandbox),
        Step::Say("Fixed."),
        check(),
        Step::Say("The test passes."),
    ];
    let model = drive(&sandbox, "Bash,Edit", steps);
    assert!(fs::read_to_string(sandbox.project.join("cart.py")).unwrap().contains("* 9"));
    assert!(model.heard_after(3).contains("unverified-stop"), "{}", model.heard_after(3));
    assert_eq!(model.turns(), 6);
}

#[test]
#[ignore = "needs the real client"]
fn a_call_that_snaffle_lets_pass_still_meets_the_hosts_own_permission_check() {
    let sandbox = project();
    drive(&sandbox, "Read", vec![bash("touch made.txt")]);
    assert!(!sandbox.project.join("made.txt").exists());
    let totals = &sandbox.run(&["report", "--json"]).json()["totals"];
    assert_eq!([&totals["tool_calls"], &totals["denied"], &totals["asked"]], [1, 0, 0]);
}

#[test]
#[ignore = "needs the real client"]
fn a_secret_in_a_tools_output_does_not_reach_the_model() {
    let sandbox = project();
    let token = format!("ghp_{}", "aB3d".repeat(9));
    sandbox.write("cart.py", &format!("TOKEN = '{token}'\n"));
    let model = drive(&sandbox, "Bash", vec![bash("cat cart.py"), read(&sandbox)]);
    for heard in [0, 1].map(|step| model.heard_after(step)) {
        assert!(
            heard.contains("[redacted by Snaffle: GitHub token]") && !heard.contains(&token),
            "{heard}"
        );
    }
}
