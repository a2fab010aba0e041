//! The checks that Snaffle runs itself. Each is a small script that these tests write.

use std::fs;

use serde_json::json;

use crate::sandbox::{Ran, Sandbox};
use crate::serve::{AUTH, api, call};

/// Counts its runs, and fails while the rate is 0.8.
const SCRIPT: &str = "echo run >> runs.log
if grep -q 0.8 src/cart.py; then echo \"src/cart.py:2:5: error: undefined: rate\"; exit 1; fi";

fn shop(settings: &str) -> Sandbox {
    let sandbox = Sandbox::shop();
    sandbox.write("gate.sh", SCRIPT);
    sandbox.write(".snaffle/snaffle.yaml", settings);
    assert!(sandbox.run(&["trust"]).out.contains("may run"));
    sandbox
}

fn runs(sandbox: &Sandbox) -> usize {
    fs::read_to_string(sandbox.project.join("runs.log")).unwrap_or_default().lines().count()
}

#[test]
fn a_failing_check_sends_the_agent_back_with_its_trace_and_a_pass_lets_it_go() {
    let sandbox = shop("checks: [{ name: gate, run: sh gate.sh, paths: src }]");
    let agent = sandbox.agent("s");
    agent.edit("README.md", "Shop", "Store");
    agent.stop("Done.").expect("none", &[]);
    assert_eq!(runs(&sandbox), 0);

    agent.read("src/cart.py");
    agent.write("src/cart.py", "RATE = 0.8");
    let trace = [
        "failed-check", "gate (error: undefined: rate)", "Caller: src/cart.py:2",
        "edit of src/cart.py", "name_error",
    ];
    agent.stop("Done, although I could not verify it.").expect("block", &trace);
    agent.write("src/cart.py", "RATE = 0.7").expect("none", &[]);
    assert!(agent.stop("Done.").0.is_null());
    agent.stop("Done.");
    assert_eq!(runs(&sandbox), 2);
}

#[test]
fn a_check_that_the_agent_has_just_passed_is_not_run_again() {
    let sandbox = shop("checks: ./ci-gate --all");
    let agent = sandbox.agent("s");
    agent.edit("src/cart.py", "0.9", "0.7");
    agent.succeed("./ci-gate --all", "");
    // The program does not exist, so a run would fail.
    agent.stop("Done.").expect("none", &[]);
    agent.edit("src/cart.py", "0.7", "0.6");
    agent.stop("Done.").expect("block", &["failed-check", "not found"]);
}

#[test]
fn a_reported_check_warns_and_rounds_are_capped() {
    for (settings, blocks) in [
        ("checks: [{ run: sh gate.sh, mode: report }]", 0),
        ("checks: sh gate.sh\nstop_rounds: 3", 3),
    ] {
        let sandbox = shop(settings);
        sandbox.write("src/cart.py", "RATE = 0.8");
        let agent = sandbox.agent("s");
        let stops: Vec<_> = (0..4)
            .map(|round| {
                agent.write(&format!("src/part{round}.py"), "A = 1");
                agent.succeed("ruff check", "All checks passed!");
                agent.stop("Done.")
            })
            .collect();
        assert_eq!(stops.iter().filter(|stop| stop.decision() == "block").count(), blocks);
        stops[3].expect("none", &["undefined: rate"]);
    }
}

#[test]
fn a_check_that_hangs_is_killed_with_its_children() {
    let sandbox = shop(
        "checks: [{ run: '(echo began; sleep 30; echo survived) > pipe & wait', timeout: 1 }]",
    );
    assert!(sandbox.command("mkfifo").arg("pipe").status().unwrap().success());
    let pipe = sandbox.project.join("pipe");
    let heard = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    let agent = sandbox.agent("s");
    agent.edit("src/cart.py", "0.9", "0.7");
    agent.stop("Done.").expect("block", &["timed out after 1 second"]);
    assert_eq!(heard.join().unwrap(), "began\n");
}

#[test]
fn a_new_command_waits_for_trust_and_a_replay_runs_none() {
    let sandbox = shop("checks: 'true'");
    sandbox.write(".snaffle/snaffle.yaml", "checks: sh gate.sh");
    let agent = sandbox.agent("s");
    agent.prompt("Lower the rate").expect("none", &["running `sh gate.sh`", "snaffle trust"]);
    agent.edit("src/cart.py", "0.9", "0.7");
    agent.stop("Done.").expect("block", &["unverified-stop"]);

    sandbox.run(&["trust"]);
    let cwd = &sandbox.project;
    let events = [
        json!({ "type": "tool_call", "session": "r", "cwd": cwd, "tool": "Bash", "input": { "command": "sed -i s/a/b/ src/cart.py" } }),
        json!({ "type": "tool_result", "session": "r", "ok": true }),
        json!({ "type": "stop", "session": "r" }),
    ];
    let lines = events.map(|event| event.to_string()).join("\n");
    assert!(
        Ran::with_input(&mut sandbox.snaffle(&["replay", "-"]), lines.as_bytes())
            .out
            .contains("unverified-stop")
    );
    assert_eq!(runs(&sandbox), 0);
}

#[test]
fn a_limit_that_the_host_would_not_wait_for_is_refused() {
    let sandbox = Sandbox::shop();
    sandbox.write(".snaffle/snaffle.yaml", "checks:\n  - run: make\n    timeout: 900\n");
    let ran = sandbox.run(&["check"]);
    assert!(ran.err.contains("snaffle.yaml:3:14: give 1 to 540 seconds"), "{ran:?}");
}

#[test]
fn a_server_judges_other_sessions_while_a_check_runs() {
    let sandbox = shop("checks: [{ name: gate, run: sh gate.sh }]");
    sandbox.write(
        "gate.sh",
        "echo run > runs.log; for _ in $(seq 600); do [ -e go ] && exit; sleep 0.05; done; exit 1",
    );
    sandbox.agent("slow").edit("src/cart.py", "0.9", "0.7");
    let server = api(&sandbox);
    let decision = |event| server.post("/v1/events", AUTH, &event).1["decision"].take();
    std::thread::scope(|scope| {
        let stop =
            scope.spawn(|| decision(json!({ "type": "stop", "session": "slow", "text": "Done." })));
        while runs(&sandbox) == 0 && !stop.is_finished() {
            std::thread::yield_now();
        }
        assert_eq!(decision(call("ls")), "allow");
        sandbox.write("go", "");
        assert_eq!((stop.join().unwrap(), runs(&sandbox)), (json!("allow"), 1));
    });
}
