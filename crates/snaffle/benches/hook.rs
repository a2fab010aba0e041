//! Times whole hook processes beside `/bin/true` and a peer. docs/performance.md has the method.
//!
//! Set `PEER` to the path of `cc-safety-net` to include it.
#![expect(
    clippy::unwrap_used,
    clippy::print_stdout,
    reason = "a benchmark reports on stdout, and stops at any fault"
)]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../../tests/support/sandbox.rs"]
mod sandbox;

use std::process::Command;
use std::time::Instant;

use sandbox::{Ran, Sandbox};
use serde_json::{Value, json};

const ROUNDS: usize = 300;
/// The peer is slow enough that fewer runs settle its median.
const PEER_EVERY: usize = 10;
const FAILURE: &str =
    "Exit code 1\nE   assert 90 == 81\ntests/test_cart.py:4: AssertionError\n1 failed in 0.1s";

fn project(overlay_rules: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("src/cart.py", &"total = 1\n".repeat(300));
    let rule = |n| {
        format!(
            "- id: r{n}\n  match: {{ program: tool{n} }}\n  when: '\"prod\" in effect.args'\n  message: Not in production.\n"
        )
    };
    if overlay_rules > 0 {
        let rules: String = (0..overlay_rules).map(rule).collect();
        sandbox.write(
            ".snaffle/methodologies/many.yaml",
            &format!("id: many\nanti_patterns:\n{rules}"),
        );
    }
    assert_eq!(sandbox.run(&["init", "--host", "claude-code"]).status, Some(0));
    sandbox
}

/// One turn of a debugging session: what each step is called, its payload, and text that the reply must hold.
fn turn(sandbox: &Sandbox) -> Vec<(&'static str, Value, &'static str)> {
    let file = sandbox.project.join("src/cart.py");
    let call = |tool, input| json!({ "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input });
    let result = |response| json!({ "hook_event_name": "PostToolUse", "tool_response": response });
    let edit = call(
        "Edit",
        json!({ "file_path": file, "old_string": "total = 1", "new_string": "total = 2" }),
    );
    let check = call("Bash", json!({ "command": "cd src && python -m pytest -q 2>&1 | tail -20" }));
    vec![
        (
            "prompt",
            json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Make the tests pass" }),
            "",
        ),
        ("shell call", check.clone(), ""),
        (
            "failed check, traced",
            json!({ "hook_event_name": "PostToolUseFailure", "error": FAILURE }),
            "Symptom",
        ),
        ("blind fix, denied", edit.clone(), "fix-without-analysis"),
        (
            "dangerous call, asked",
            call("Bash", json!({ "command": "git fetch && git reset --hard origin/main" })),
            "discard-work",
        ),
        ("read call", call("Read", json!({ "file_path": file })), ""),
        ("read result", result(json!({ "file": { "content": "total = 1\n".repeat(300) } })), ""),
        ("edit call", edit, ""),
        ("edit result", result(json!({ "structuredPatch": [] })), ""),
        ("shell call", check, ""),
        ("passed check", result(json!({ "stdout": "12 passed in 0.3s" })), ""),
        (
            "stop",
            json!({ "hook_event_name": "Stop", "last_assistant_message": "The tests pass." }),
            "",
        ),
    ]
}

#[derive(Default)]
struct Timings(Vec<(String, Vec<f64>)>);

impl Timings {
    fn time(&mut self, name: &str, command: &mut Command, payload: &str) -> Ran {
        let start = Instant::now();
        let ran = Ran::with_input(command, payload.as_bytes());
        let elapsed = start.elapsed().as_secs_f64() * 1e3;
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, samples)) => samples.push(elapsed),
            None => self.0.push((name.to_owned(), vec![elapsed])),
        }
        ran
    }

    fn print(mut self) {
        self.0.iter_mut().for_each(|(_, samples)| samples.sort_by(f64::total_cmp));
        let at = |samples: &[f64], percent: usize| samples[samples.len() * percent / 100];
        let floor = at(&self.0[0].1, 50);
        println!("| Process | median ms | p95 ms | x `/bin/true` |\n|---|---:|---:|---:|");
        for (name, samples) in &self.0 {
            println!(
                "| {name} | {:.2} | {:.2} | {:.1} |",
                at(samples, 50),
                at(samples, 95),
                at(samples, 50) / floor
            );
        }
    }
}

fn main() {
    let (plain, overlaid) = (project(0), project(200));
    let mut timings = Timings::default();
    for round in 0..ROUNDS {
        for (sandbox, is_plain) in [(&plain, true), (&overlaid, false)] {
            for (name, mut payload, expected) in turn(sandbox) {
                payload["session_id"] = format!("session {}", round / 50).into();
                payload["cwd"] = sandbox.project.to_str().into();
                let payload = payload.to_string();
                timings.time("`/bin/true`", &mut sandbox.command("/bin/true"), &payload);
                let name = match (is_plain, name) {
                    (true, _) => name,
                    (false, "shell call") => "shell call, 200 more rules",
                    (false, _) => "other events, 200 more rules",
                };
                let reply = timings
                    .time(name, &mut sandbox.snaffle(&["hook", "claude-code"]), &payload)
                    .json()
                    .to_string();
                assert!(
                    reply.contains(expected) && !reply.contains("systemMessage"),
                    "{name}: {reply}"
                );
                if let Some(peer) = std::env::var_os("PEER")
                    .filter(|_| name == "shell call" && round % PEER_EVERY == 0)
                {
                    timings
                        .time(
                            "cc-safety-net, shell call",
                            sandbox.command(peer).args(["hook", "--coding-cli"]),
                            &payload,
                        )
                        .json();
                }
            }
        }
    }
    timings.print();
}
