//! The completion gate.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_gate_that_cannot_be_met_lets_go_and_is_recorded_as_unmet() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.edit("src/cart.py", "0.9", "0.81");
    agent.stop("Done.").expect("block", &["unverified-stop", "src/cart.py"]);
    // The host hands our own reason back as a prompt, which must reset nothing.
    agent.prompt("Stop hook feedback: Snaffle [verification-before-completion/unverified-stop]");
    agent.stop("Done.").expect("block", &[]);
    agent.stop("Done.").expect("none", &["recorded as unmet"]);
    assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["gates_unmet"], 1);
}

#[test]
fn an_agent_that_keeps_editing_is_held_at_most_five_times() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    let held = (0..7).filter(|round| {
        agent.edit("src/cart.py", "0.9", &format!("0.{round}"));
        agent.stop("Done.").decision() == "block"
    });
    assert_eq!(held.count(), 5);
}

#[test]
fn a_background_check_is_waited_for_and_counts_when_it_ends() {
    for (status, decision) in [("completed", "none"), ("failed", "block")] {
        let sandbox = Sandbox::shop();
        let agent = sandbox.agent("s");
        agent.edit("src/cart.py", "0.9", "0.81");
        agent.call("Bash", json!({ "command": "pytest", "run_in_background": true }));
        agent.answer(json!({ "stdout": "", "backgroundTaskId": "b1" }));
        agent.stop("Waiting for the tests.").expect("none", &[]);
        agent.prompt(&format!(
            "<task-notification><tool-use-id>t</tool-use-id><status>{status}</status><summary>Background command ended</summary>"
        ));
        agent.stop("Done.").expect(decision, &[]);
    }
}

#[test]
fn a_pass_in_one_worktree_is_no_evidence_for_another() {
    let sandbox = Sandbox::shop();
    sandbox.write(
        "../feature/.git",
        &format!("gitdir: {}/.git/worktrees/feature\n", sandbox.project.display()),
    );
    sandbox.write("../feature/src/cart.py", "");
    let agent = sandbox.agent("s");
    agent.edit("../feature/src/cart.py", "0.9", "0.81").expect("none", &[]);
    agent.succeed("pytest", "1 passed");
    agent.stop("Done.").expect("block", &[]);
    agent.succeed("cd ../feature && pytest", "1 passed");
    agent.stop("Done.").expect("none", &[]);
}

#[test]
fn comments_and_scratch_files_need_no_check() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.edit("src/cart.py", "def total", "# With the coupon.\ndef total");
    agent.write("repro.py", "import cart");
    assert!(agent.stop("Done.").0.is_null());
}

#[test]
fn only_an_observed_pass_of_a_real_check_is_evidence() {
    for (command, output, decision) in [
        ("pytest || true", "collected 4 items", "block"),
        ("echo pytest", "pytest", "block"),
        ("pytest -q || echo 4 passed", "4 passed", "block"),
        ("pytest | tail -1", "1 failed, 3 passed in 0.1s", "block"),
        ("go test -run Nothing ./...", "ok  \tshop\t0.1s [no tests to run]", "block"),
        ("make qa", "copied 3 files", "block"),
        ("make qa", "==== 4 passed in 0.1s ====", "none"),
        ("make check", "", "none"),
        ("just test", "", "none"),
        ("mise run lint", "", "none"),
        ("pnpm run test:unit", "", "none"),
        ("./scripts/test.sh", "", "none"),
    ] {
        let sandbox = Sandbox::shop();
        let agent = sandbox.agent("s");
        agent.edit("src/cart.py", "0.9", "0.81");
        agent.succeed(command, output);
        assert_eq!(agent.stop("Done.").decision(), decision, "{command}: {output}");
    }
}

#[test]
fn a_check_that_copilot_stops_waiting_for_counts_by_its_polled_status() {
    for (status, is_blocked) in [(0, false), (1, true)] {
        let sandbox = Sandbox::new();
        let send = |event: &str, mut fields: serde_json::Value| {
            (fields["sessionId"], fields["cwd"]) = ("s".into(), sandbox.project.to_str().into());
            crate::sandbox::Ran::with_input(
                &mut sandbox.snaffle(&["hook", "copilot", event]),
                fields.to_string().as_bytes(),
            )
            .json()
        };
        let polled = format!("\n<shellId: 0 completed with exit code {status}>");
        for (tool, input, shown) in [
            ("create", json!({ "path": "src/tax.py", "file_text": "RATE = 2\n" }), "Created"),
            (
                "bash",
                json!({ "command": "make test" }),
                "\n<command with shellId: 0 is still running after 30 seconds.>",
            ),
            ("read_bash", json!({ "shellId": "0" }), &polled),
        ] {
            send("preToolUse", json!({ "toolName": tool, "toolArgs": input }));
            send(
                "postToolUse",
                json!({ "toolName": tool, "toolArgs": input, "toolResult": { "resultType": "success", "textResultForLlm": shown } }),
            );
        }
        assert_eq!(send("agentStop", json!({}))["decision"] == "block", is_blocked);
    }
}
