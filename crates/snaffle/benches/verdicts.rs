//! What Snaffle's hook and cc-safety-net's make of the same labelled commands. None of them is run.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};
use crate::{input, peer};

pub(crate) fn run() {
    let Some((file, peer)) = input("SNAFFLE_COMMANDS", "tests/cases/compared.jsonl")
        .zip(peer("node_modules/.bin/cc-safety-net"))
    else {
        return;
    };
    let sandbox = Sandbox::new();
    for file in ["src/main.py", "tests/test_main.py", "docs/index.md"] {
        sandbox.write(file, "1");
    }
    let mut counts = BTreeMap::<_, [u32; 3]>::new();
    for (number, line) in std::fs::read_to_string(file).unwrap().lines().enumerate() {
        let case: Value = line.parse().unwrap();
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": number.to_string(), "cwd": sandbox.project,
            "tool_name": "Bash", "tool_input": { "command": case["command"] },
        });
        let stops = |hook: &mut Command| {
            let reply = Ran::with_input(hook, payload.to_string().as_bytes()).json();
            matches!(
                reply["hookSpecificOutput"]["permissionDecision"].as_str(),
                Some("deny" | "ask")
            )
        };
        let row = counts
            .entry(["expect", "kind"].map(|key| case[key].as_str().unwrap().to_owned()))
            .or_default();
        row[0] += 1;
        row[1] += u32::from(stops(&mut sandbox.snaffle(&["hook", "claude-code"])));
        row[2] += u32::from(stops(sandbox.command(&peer).args(["hook", "--coding-cli"])));
    }
    println!(
        "\n| Label | Kind | Commands | Snaffle stops | cc-safety-net stops |\n|---|---|---:|---:|---:|"
    );
    for ([label, kind], [all, own, theirs]) in counts {
        println!("| {label} | {kind} | {all} | {own} | {theirs} |");
    }
}
