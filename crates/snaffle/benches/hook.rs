//! Whole hook processes, beside `/bin/true` and cc-safety-net.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};
use crate::{Samples, peer, unrelated_rules};

const ROUNDS: usize = 300;
/// The peer is slow enough that fewer runs settle its median.
const PEER_EVERY: usize = 10;
const FAILURE: &str =
    "Exit code 1\nE   assert 90 == 81\ntests/test_cart.py:4: AssertionError\n1 failed in 0.1s";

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
struct Timings(Vec<(String, Samples)>);

impl Timings {
    fn of(&mut self, name: &str) -> &mut Samples {
        let known = self.0.iter().position(|(known, _)| known == name);
        let at = known.unwrap_or(self.0.len());
        self.0.extend(known.is_none().then(|| (name.to_owned(), Samples::default())));
        &mut self.0[at].1
    }

    fn time(&mut self, name: &str, command: &mut Command, payload: &str) -> Ran {
        self.of(name).time(|| Ran::with_input(command, payload.as_bytes()))
    }
}

/// `year` has a million events stored.
pub(crate) fn run(year: Option<&Sandbox>) {
    let plain = Sandbox::new();
    let overlaid = Sandbox::new();
    let peer = peer("node_modules/.bin/cc-safety-net");
    // Linux maps the file that a linker has just written in smaller pieces than a copy of it.
    let installed = plain.home.join("snaffle");
    std::fs::copy(env!("CARGO_BIN_EXE_snaffle"), &installed).unwrap();
    overlaid.write(".snaffle/methodologies/many.yaml", &unrelated_rules(200));
    let mut projects = vec![(&plain, "all events"), (&overlaid, "all events, with 200 more rules")];
    projects.extend(year.map(|year| (year, "all events, with a million stored")));
    for (sandbox, _) in &projects {
        sandbox.write("src/cart.py", &"total = 1\n".repeat(300));
        assert_eq!(sandbox.run(&["init", "--host", "claude-code"]).status, Some(0));
    }
    let mut timings = Timings::default();
    let mut wholes = Timings::default();
    let mut peak = 0;
    for round in 0..=ROUNDS {
        for (place, (sandbox, whole)) in projects.iter().enumerate() {
            for (name, mut payload, expected) in turn(sandbox) {
                payload["session_id"] = format!("session {}", round / 50).into();
                payload["cwd"] = sandbox.project.to_str().into();
                let payload = payload.to_string();
                if round == ROUNDS {
                    peak = peak.max(resident(sandbox, &installed, &payload));
                    continue;
                }
                timings.time("`/bin/true`", &mut sandbox.command("/bin/true"), &payload);
                let reply = wholes
                    .time(
                        whole,
                        sandbox.command(&installed).args(["hook", "claude-code"]),
                        &payload,
                    )
                    .json()
                    .to_string();
                assert!(
                    reply.contains(expected) && !reply.contains("systemMessage"),
                    "{name}: {reply}"
                );
                if place == 0 {
                    timings.of(name).0.extend(wholes.of(whole).0.last());
                }
                let is_peers_turn = place == 0 && name == "shell call" && round % PEER_EVERY == 0;
                if is_peers_turn && let Some(peer) = &peer {
                    let mut command = sandbox.command(peer);
                    command.args(["hook", "--coding-cli"]);
                    timings.time("cc-safety-net, shell call", &mut command, &payload).json();
                }
            }
        }
    }
    let floor = timings.of("`/bin/true`").at(50);
    println!("\n| Process | median ms | p95 ms | x `/bin/true` |\n|---|---:|---:|---:|");
    for (name, samples) in timings.0.iter().chain(&wholes.0) {
        println!(
            "| {name} | {:.2} | {:.2} | {:.1} |",
            samples.at(50) / 1e3,
            samples.at(95) / 1e3,
            samples.at(50) / floor
        );
    }
    println!("\nA hook process peaks at {:.1} MB resident.", f64::from(peak) / 1e3);
}

/// In kilobytes, by GNU `time`.
fn resident(sandbox: &Sandbox, program: &Path, payload: &str) -> u32 {
    let mut time = sandbox.command("/usr/bin/time");
    time.args(["-f", "%M"]).arg(program).args(["hook", "claude-code"]);
    Ran::with_input(&mut time, payload.as_bytes()).err.trim().parse().unwrap()
}
