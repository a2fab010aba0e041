//! The root-cause gate.

use serde_json::json;

use crate::agent::FAILURE;
use crate::sandbox::{Ran, Sandbox};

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
    assert_eq!(
        report["incidents"],
        json!([{ "class": "assertion_failure", "opened": 1, "closed": 1 }])
    );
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
fn the_trigger_is_the_edit_that_the_error_leads_to_and_not_the_latest() {
    let sandbox = Sandbox::shop();
    sandbox.write("src/tax.py", "");
    let agent = sandbox.agent("s");
    agent.edit("tests/test_cart.py", "a", "b");
    agent.succeed("pytest", "1 passed");
    agent.edit("src/cart.py", "def subtotal(", "def net(");
    agent.edit("src/tax.py", "RATE = 1", "RATE = 2");
    let error =
        "Exit code 1\nE   NameError: name 'subtotal' is not defined\nsrc/invoice.py:9: NameError";
    agent.fail("pytest", error).expect("none", &["4 Trigger: edit of src/cart.py (it touched `subtotal`, which the error names), or edit of src/tax.py\\n"]);
}

#[test]
fn trace_finds_the_innermost_project_line_and_the_class() {
    let sandbox = Sandbox::new();
    for (output, class, file, line) in [
        (
            "Traceback (most recent call last):\r\n  File \"app.py\", line 9, in <module>\r\n  File \"db.py\", line 3, in get\r\n  \
             File \"/usr/lib/python3.11/os.py\", line 1, in x\r\nKeyError: 'id'\r\n",
            "index_or_key_error",
            "db.py",
            3,
        ),
        (
            "warning: unused\n --> src/a.rs:1:1\n\x1b[31merror[E0425]\x1b[0m: cannot find value `x`\n --> src/b.rs:7:5",
            "name_error",
            "src/b.rs",
            7,
        ),
        (
            "=== RUN   TestA\n    a_test.go:5: note\n--- PASS: TestA\n=== RUN   TestB\n    b_test.go:8: got 1, want 2\n--- FAIL: TestB (0s)",
            "assertion_failure",
            "b_test.go",
            8,
        ),
        (
            "web:build: src/a.ts(4,2): error TS2322: Type 'a' is not assignable to type 'b'.",
            "type_error",
            "src/a.ts",
            4,
        ),
        (
            "TypeError: Cannot read properties of null\n    at f (/x/node_modules/a/i.js:1:1)\n    at g (/x/my app/b.js:6:2)",
            "null_reference",
            "/x/my app/b.js",
            6,
        ),
        (
            "java.lang.AssertionError: no\n\tat org.junit.Assert.fail(Assert.java:88)\n\tat shop.CartTest.total(CartTest.java:21)",
            "assertion_failure",
            "CartTest.java",
            21,
        ),
    ] {
        let trace =
            Ran::with_input(&mut sandbox.snaffle(&["trace", "--json"]), output.as_bytes()).json();
        assert_eq!(
            (&trace["class"], &trace["location"]),
            (&json!(class), &json!({ "file": file, "line": line })),
            "{output}"
        );
        assert_eq!(trace["defenses"].as_object().unwrap().len(), 4);
    }
}
