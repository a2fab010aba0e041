//! The five levels.

#[path = "../support/mutation.rs"]
mod mutation;

use proptest::proptest;
use proptest::sample::select;
use serde_json::{Value, json};
use snaffle::{Event, Runtime};

use crate::agent::FAILURE;
use crate::sandbox::{Ran, Sandbox};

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
fn the_trigger_is_found_through_code_that_the_output_does_not_name() {
    let sandbox = Sandbox::shop();
    sandbox.write(
        "tests/test_cart.py",
        "from cart import total\n\ndef test_total():\n    assert total([100]) == 81\n",
    );
    sandbox.write("src/cart.py", "def total(prices):\n    return rebate(sum(prices))\n");
    sandbox.write("src/offers.py", "def rebate(amount):\n    return amount * 0.81\n");
    sandbox.write("src/post.py", "def postage(grams):\n    return grams * 0.02\n");
    let agent = sandbox.agent("s");
    agent.succeed("pytest", "1 passed");
    agent.edit("src/offers.py", "0.81", "0.9");
    agent.edit("src/post.py", "0.02", "0.03");
    agent.edit(
        "src/cart.py",
        "    return rebate(sum(prices))",
        "    gross = sum(prices)\n    return rebate(gross)",
    );
    let path = "4 Trigger: edit of src/offers.py (it changed `rebate`, which `total` uses, which `test_total` uses, which failed)";
    agent.fail("pytest", FAILURE).expect("none", &[path]);
}

#[test]
fn an_install_or_an_earlier_outage_can_be_the_trigger() {
    let sandbox = Sandbox::shop();
    let refused = "Exit code 1\nE   ConnectionRefusedError: connect to localhost:5432\nsrc/db.py:3: ConnectionRefusedError";
    let down =
        "Exit code 7\ncurl: (7) Failed to connect to localhost port 5432: Connection refused";
    let missing =
        "Exit code 1\nE   ModuleNotFoundError: No module named 'attrs'\nsrc/db.py:1: in <module>";
    let agent = sandbox.agent("outage");
    agent.fail("curl localhost:5432", down);
    agent.edit("src/cart.py", "0.9", "0.8");
    agent.fail("pytest", refused).expect("none", &["Trigger: the outage at `curl localhost:5432`"]);

    let agent = sandbox.agent("over");
    agent.fail("curl localhost:5432", down);
    agent.succeed("curl localhost:5432", "ready");
    agent.fail("pytest", refused).lacks("outage");

    let agent = sandbox.agent("install");
    agent.succeed("pip uninstall -y attrs", "");
    agent.edit("src/cart.py", "0.9", "0.8");
    agent.fail("pytest", missing).expect("none", &["Trigger: `pip uninstall -y attrs`"]);
}

fn trace(output: &str) -> Value {
    Ran::with_input(&mut Sandbox::new().snaffle(&["trace", "--json"]), output.as_bytes()).json()
}

fn failures() -> Vec<Value> {
    let source =
        snaffle_data::SourceFile::new("failures.yaml", include_str!("../cases/failures.yaml"));
    source.parse().unwrap().unwrap()
}

#[test]
fn each_format_gives_its_class_and_the_innermost_line_of_the_project() {
    for case in failures() {
        let output = case["output"].as_str().unwrap();
        let dressed = output
            .lines()
            .map(|line| format!("web:test: \x1b[31m{line}\x1b[0m\r\n"))
            .collect::<String>();
        let (plain, dressed) = (trace(output), trace(&dressed));
        let at = plain["location"]
            .as_object()
            .map(|at| format!("{}:{}", at["file"].as_str().unwrap(), at["line"]));
        assert_eq!((&plain["class"], &json!(at)), (&case["class"], &case["at"]), "{output}");
        assert_eq!(plain["defenses"].as_object().unwrap().len(), 4);
        assert_eq!(plain, dressed, "{output}");
    }
}

#[test]
fn jests_titles_are_read_when_a_filter_has_dropped_their_messages() {
    for output in [
        "FAIL src/cart.test.js\n  ● cart › adds tax\n  ● cart › rounds\n",
        "FAIL src/cart.test.js\n  ● cart › adds tax\n\n  ● cart › rounds\nFAIL src/pay.test.js\n",
        "  ● cart › adds tax\n--\n  ● cart › rounds\nTests:       2 failed, 2 total\n",
        "● cart › adds tax\nFAIL src/pay.test.js\n  ● pay › rounds\n",
    ] {
        let trace = trace(output);
        assert_eq!(
            [&trace["symptom"], &trace["class"], &trace["location"]],
            [&json!("cart › adds tax"), &json!("assertion_failure"), &Value::Null],
            "{output}"
        );
    }
    let with_a_message = "  ● adds tax\n  ● rounds\n\n    TypeError: round is not a function\n      at f (src/cart.js:3:9)\n";
    assert_eq!(trace(with_a_message)["location"], json!({ "file": "src/cart.js", "line": 3 }));
}

#[test]
fn damaged_output_of_a_check_a_search_or_a_listing_is_still_judged() {
    let mut samples: Vec<_> =
        failures().iter().map(|case| case["output"].as_str().unwrap().to_owned()).collect();
    samples.push(
        "src/cart.py:3:RATE = 1\ndata/税率.csv:12:0.9\n+++ b/src/pay.py\nC:\\app\\a.cs:4:x".into(),
    );
    samples.push("total 8\n-rw-r--r-- 1 dev dev 120 Jan  4 12:00 cart.py\n./src/pay.py".into());
    let commands = vec![
        "git stash; pytest | tail; npm test",
        "grep -rn RATE .",
        "ls -l src",
        "cat src/cart.py",
    ];
    let runtime = snaffle::Runtime::builder().replaying().build();
    proptest!(mutation::config(200), |(command in select(commands), output in mutation::mutated(samples), exit_code in 0..2)| {
        for mut event in [
            json!({ "type": "tool_call", "id": "1", "tool": "Bash", "input": { "command": command } }),
            json!({ "type": "tool_result", "id": "1", "output": output, "exit_code": exit_code }),
            json!({ "type": "stop", "text": output }),
        ] {
            event["session"] = "s".into();
            event["cwd"] = "/home/dev/app".into();
            let event = snaffle::Event::from_json(event.to_string().as_bytes()).unwrap();
            assert_eq!(runtime.judge(&event, None).fault, None);
        }
    });
}

#[test]
fn an_error_is_found_wherever_it_lies_in_a_long_log() {
    let noise = |lines: usize| "compiling another module of the project\n".repeat(lines);
    let error =
        "Traceback (most recent call last):\n  File \"app.py\", line 9, in run\nKeyError: 'id'\n";
    for before in [0, 1999, 2399, 2799, 4398, 30_000] {
        let log =
            [&noise(before), error, &noise(9000), &"x".repeat(100_000), "\nerror: build failed\n"]
                .concat();
        assert_eq!(trace(&log)["location"], json!({ "file": "app.py", "line": 9 }), "{before}");
    }
}

#[test]
fn provider_errors_get_remedies_that_end_with_the_person() {
    let runtime = Runtime::builder().build();
    let send =
        |event: Value| runtime.handle(&Event::from_json(event.to_string()).unwrap()).recovery;
    let error = |session: &str, message: &str| {
        send(json!({ "type": "error", "session": session, "message": message }))
    };
    for (message, expected) in [
        (
            "prompt is too long: 210000 tokens > 200000 maximum",
            &["compact", "compact", "hand_back"][..],
        ),
        (
            "API Error: 529 overloaded_error",
            &["back_off", "back_off", "switch_provider", "hand_back"],
        ),
        ("Error code: 429 - You exceeded your current quota", &["switch_provider", "hand_back"]),
        ("401 authentication_error: invalid x-api-key", &["hand_back"]),
    ] {
        let actions: Vec<_> =
            expected.iter().map(|_| error(message, message).unwrap().action.name()).collect();
        assert_eq!(actions, expected, "{message}");
    }
    let wait = |message| error("s", message).unwrap().wait_seconds;
    assert_eq!(wait("429 Rate limit reached. Please try again in 1.5s"), Some(2));
    assert_eq!(wait("429 Too Many Requests"), Some(4));
    send(json!({ "type": "model_call", "session": "s", "tokens": 5 }));
    assert_eq!(wait("429 Too Many Requests"), Some(2));
    assert_eq!(error("s", "KeyError: 'id'"), None);
}
