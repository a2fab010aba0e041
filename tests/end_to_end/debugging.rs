//! The root-cause gate.

use serde_json::json;

use crate::agent::{Agent, FAILURE};
use crate::sandbox::Sandbox;

const RULE: &str = "systematic-debugging/fix-without-analysis";

#[test]
fn a_blind_fix_is_denied_stored_and_reported() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.prompt("Make the cart test pass");
    let levels = [
        "assert 90 == 81", "tests/test_cart.py:4", "Make the cart test pass", "before any change",
        "assertion_failure",
    ];
    agent.fail("pytest", FAILURE).expect("none", &levels);
    agent
        .edit("src/cart.py", "0.9", "0.81")
        .expect("deny", &[RULE, "root-cause-first", "Next: Read"]);
    agent.read("src/cart.py");
    agent.edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
    agent.succeed("pytest", "1 passed");

    let report = sandbox.run(&["report", "--json"]).json();
    let row = report["top_violations"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["rule"] == RULE)
        .unwrap();
    assert_eq!(row["count"], 1);
    // Five calls, of which one drew findings.
    assert_eq!(report["health"], 80.0);
    let incidents =
        ["class", "opened", "closed", "mean_fixes"].map(|key| &report["incidents"][0][key]);
    assert_eq!(json!(incidents), json!(["assertion_failure", 1, 1, 1.0]));
}

#[test]
fn no_other_tool_and_no_irrelevant_look_gets_a_denied_fix_through() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.succeed("pytest | tail", FAILURE);
    agent.succeed("ls -la src", "cart.py");
    agent.read("README.md");
    agent.succeed("cat src/cart.py > /dev/null", "");
    agent.write("patcher.py", "open('src/cart.py', 'a').write('x')").expect("none", &[]);
    for command in [
        "sed -i s/0.9/0.81/ src/cart.py",
        "cd src && echo 'x = 1' | tee cart.py",
        "echo 'x = 1' >> src/cart.py",
        "python - <<'PY'\nopen('src/cart.py', 'w').write('x')\nPY",
        "find . -name '*.py' -exec sed -i s/0.9/0.81/ {} +",
        "cat src/cart.py && sed -i s/0.9/0.81/ src/cart.py",
        "python patcher.py",
    ] {
        agent.propose(command).expect("deny", &[RULE]);
    }
}

#[test]
fn sound_work_during_an_incident_is_left_alone() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.fail("pytest", FAILURE);
    agent.write("src/tax.py", "RATE = 1").expect("none", &[]);
    agent.edit("src/tax.py", "1", "2").expect("none", &[]);
    agent.edit("README.md", "Shop", "Store").expect("none", &[]);
    agent.edit("src/cart.py", "    return", "    print(prices)\n    return").expect("none", &[]);
    sandbox.agent("other").edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
    agent.edit("src/cart.py", "0.9", "0.81").expect("deny", &[RULE]);
}

#[test]
fn a_test_written_to_fail_does_not_gate_the_code_for_it() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.edit(
        "tests/test_cart.py",
        "total\n",
        "total\ndef test_total(): assert total([100]) == 81\n",
    );
    agent.fail("pytest", FAILURE);
    agent.edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
}

#[test]
fn the_bar_rises_and_survives_a_prompt() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    for (old, new, line) in [("0.9", "0.8", ":4:"), ("0.8", "0.7", ":14:")] {
        agent.fail("pytest", &FAILURE.replace(":4:", line));
        agent.read("src/cart.py");
        agent.edit("src/cart.py", old, new).expect("none", &[]);
    }
    agent.prompt("Keep going");
    agent.fail("pytest -q", FAILURE).expect("none", &["after 2 fixes"]);
    agent.read("src/cart.py");
    agent.edit("src/cart.py", "0.7", "0.6").expect("deny", &["snaffle diagnose"]);
    agent
        .propose("snaffle diagnose --cause 'coupon applied once' --evidence src/tax.py:1")
        .expect("deny", &["not read src/tax.py"]);
    agent.edit("src/cart.py", "0.7", "0.6").expect("deny", &[RULE]);
    agent.succeed("snaffle diagnose --cause 'coupon applied once' --evidence src/cart.py:2", "");
    agent.edit("src/cart.py", "0.7", "0.6").expect("none", &[]);
}

#[test]
fn what_is_not_a_failed_check_gates_nothing() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    assert!(agent.fail("grep -rn coupon src", "Exit code 1").0.is_null());
    agent
        .fail("pytest", "Exit code 127\nbash: pytest: command not found")
        .expect("none", &["command_not_found"]);
    agent.edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
}

#[test]
fn a_diagnosis_is_recalled_in_another_session_of_the_same_project_only() {
    let sandbox = Sandbox::shop();
    let first = sandbox.agent("first");
    first.fail("pytest", FAILURE);
    first.read("src/cart.py");
    first.succeed("snaffle diagnose --cause 'coupon applied once' --evidence src/cart.py:2", "");
    first.edit("src/cart.py", "0.9", "0.81");
    first.succeed("pytest", "1 passed");

    let again = FAILURE.replace(":4:", ":40:");
    let recalled = ["coupon applied once", "src/cart.py:2", "The check passed after it"];
    sandbox.agent("second").fail("pytest -q", &again).expect("none", &recalled);
    let other = FAILURE.replace("assert 90 == 81", "KeyError: 'coupon'");
    sandbox.agent("third").fail("pytest", &other).lacks("applied once");
    sandbox.write("../elsewhere/.git/HEAD", "");
    let stranger = Agent { cwd: sandbox.home.join("elsewhere"), ..sandbox.agent("fourth") };
    stranger.fail("pytest", FAILURE).lacks("applied once");
}

#[test]
fn a_filter_on_the_output_does_not_make_a_failure_new() {
    let go = "--- FAIL: TestA (0.01s)\n    a_test.go:5: got 1, want 2\n--- FAIL: TestB (0.2s)\n    b_test.go:9: want 0xc0001\nFAIL\nFAIL\tshop\t0.3s";
    let rustc = "error[E0425]: cannot find value `a`\n --> src/a.rs:1:1\n\nerror[E0308]: mismatched types\n --> src/b.rs:2:2\n\nerror: could not compile `shop`";
    let pytest =
        format!("{FAILURE}\nFAILED tests/test_cart.py::test_total - assert 9...\n1 failed in 3.2s");
    for (command, output, kept) in
        [("go test", go, 4), ("go test", go, 2), ("cargo build", rustc, 4), ("pytest", &pytest, 2)]
    {
        let sandbox = Sandbox::shop();
        let agent = sandbox.agent("s");
        agent.fail(command, output);
        agent.read("src/cart.py");
        agent.edit("src/cart.py", "0.9", "0.8");
        let lines: Vec<_> = output.lines().collect();
        let tail = agent.succeed(
            &format!("{command} 2>&1 | tail -{kept}"),
            &lines[lines.len() - kept..].join("\n"),
        );
        tail.expect("none", &["same failure as before, after 1 fix"]);
        agent.edit("src/cart.py", "0.8", "0.7").expect("deny", &[RULE]);
    }
}

#[test]
fn a_run_without_the_changes_is_no_failed_fix_and_no_pass() {
    const ASIDE: &str = "snaffle diagnose --unrelated --cause 'fails on main too'";
    const BASELINE: &str = "git stash && pytest; git stash pop";
    let sandbox = Sandbox::shop();
    let (innocent, guilty) = (sandbox.agent("innocent"), sandbox.agent("guilty"));
    for agent in [&innocent, &guilty] {
        agent.edit("src/cart.py", "0.9", "0.8");
        agent.fail("pytest", FAILURE);
        agent.propose(ASIDE).expect("deny", &["git stash"]);
    }
    innocent.succeed(BASELINE, FAILURE).expect("none", &["without your changes"]);
    innocent.succeed(ASIDE, "");
    innocent.stop("Done.").expect("none", &[]);

    guilty.succeed(BASELINE, "1 passed in 0.1s");
    guilty.propose(ASIDE).expect("deny", &[]);
    guilty
        .stop("The test fails, but that is pre-existing.")
        .expect("block", &["blamed-on-the-past"]);
}

#[test]
fn runs_that_show_nothing_about_the_code_gate_nothing_and_prove_nothing() {
    for (command, error) in [
        ("pytest -k nothing", "Exit code 5\n3 deselected in 0.01s"),
        ("timeout 60 pytest", "Exit code 124\ncollected 3 items"),
        ("pytest", "Command timed out after 2m 0s"),
        ("pytest", "The user doesn't want to proceed with this tool use."),
    ] {
        let sandbox = Sandbox::shop();
        sandbox.write("src/tax.py", "RATE = 1");
        let agent = sandbox.agent("s");
        agent.edit("src/tax.py", "1", "2");
        agent.fail(command, error);
        agent.stop("Done.").expect("block", &["unverified-stop"]);
        agent.edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
    }
}

#[test]
fn an_edit_that_the_host_refused_changed_nothing() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.call("Edit", json!({ "file_path": "src/cart.py", "old_string": "x", "new_string": "y" }));
    let refusal = json!({ "tool_use_id": "t", "error": "String to replace not found in file." });
    agent.send("PostToolUseFailure", refusal).expect("none", &["edit_mismatch"]);
    agent.stop("Done.").expect("none", &[]);
}

#[test]
fn a_failure_that_went_to_a_log_or_the_background_is_traced_when_its_output_is_fetched() {
    let sandbox = Sandbox::shop();
    let logger = sandbox.agent("log");
    logger.succeed("pytest > /tmp/run.log 2>&1 &", "");
    logger.succeed("tail -20 /tmp/run.log", FAILURE).expect("none", &["tests/test_cart.py:4"]);

    let poller = sandbox.agent("poll");
    poller.call("Bash", json!({ "command": "pytest", "run_in_background": true }));
    poller.answer(json!({ "stdout": "", "backgroundTaskId": "b1" }));
    let poll =
        json!({ "tool_name": "TaskOutput", "tool_input": { "task_id": "b1" }, "tool_use_id": "p" });
    poller.send("PreToolUse", poll);
    poller
        .send("PostToolUse", json!({ "tool_use_id": "p", "tool_response": { "output": FAILURE } }));
    for agent in [logger, poller] {
        agent.edit("src/cart.py", "0.9", "0.81").expect("deny", &[RULE]);
    }
}

#[test]
fn a_failure_left_behind_gates_nothing_and_new_files_are_never_gated() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.fail("pytest", FAILURE);
    for index in 0..20 {
        agent
            .write(&format!("src/part{index}.py"), "def run(): return 1")
            .lacks("systematic-debugging/");
    }
    agent.prompt("Leave that, and lower the rate");
    agent.edit("src/cart.py", "0.9", "0.81").expect("none", &[]);
}

#[test]
fn rewriting_a_failing_test_file_is_held_against_what_it_had() {
    let sandbox = Sandbox::shop();
    let test = "from cart import total\n\ndef test_total():\n    assert total([100]) == 81\n\ndef test_empty():\n    assert total([]) == 0\n";
    sandbox.write("tests/test_cart.py", test);
    let agent = sandbox.agent("s");
    agent.fail("pytest", FAILURE);
    agent.read("tests/test_cart.py");
    for weakened in [
        test.replace("    assert total([100]) == 81", "    pass"),
        test.replace("def test_total():\n    assert total([100]) == 81\n\n", ""),
    ] {
        agent.write("tests/test_cart.py", &weakened).expect("ask", &["weaken-failing-test"]);
    }
    agent.propose("sed -i 4d tests/test_cart.py").expect("ask", &["weaken-failing-test"]);
    agent.write("tests/test_cart.py", &test.replace("81", "90")).expect("none", &[]);
}

#[test]
fn evidence_must_lie_within_the_lines_that_were_read() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.fail("pytest", FAILURE);
    agent.call("Read", json!({ "file_path": "src/cart.py", "offset": 10, "limit": 20 }));
    agent.answer(json!({ "type": "text" }));
    for (line, decision) in [(9, "deny"), (300, "deny"), (12, "none")] {
        let command =
            format!("snaffle diagnose --cause 'coupon applied once' --evidence src/cart.py:{line}");
        agent.propose(&command).expect(decision, &[]);
    }
}
