//! Decisions in process, and `snaffle replay`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use snaffle::{Event, Folders, Layer, PolicyFiles, Project, Runtime};
use snaffle_data::SourceFile;
use snaffle_engine::PolicyValidator;

use crate::sandbox::{Ran, Sandbox};
use crate::{Samples, input, peer, unrelated_rules};

pub(crate) fn run() {
    input("SNAFFLE_POLICY_40", "crates/snaffle/benches/peers/policy-40.json")
        .inspect(|file| policy_40(file));
    input("SNAFFLE_SESSIONS", "../shared/corpus/sessions").inspect(|folder| sessions(folder));
}

/// Whether the event with this JSON is blocked.
fn decide(runtime: &Runtime, event: &str) -> bool {
    runtime.handle(&Event::from_json(event).unwrap()).decision.blocks()
}

fn policy_40(file: &Path) {
    let cases: Value = fs::read_to_string(file).unwrap().parse().unwrap();
    let rule = |(number, rule): (usize, &Value)| {
        let text = |key: &str| rule[key].as_str();
        let path = text("path_starts_with")
            .map(|start| format!("{start}**"))
            .or(text("path_ends_with").map(|end| format!("*{end}")));
        let filter = json!({ "tool": rule["tool"], "role": rule["role"], "path": path, "contains": rule["command_contains"] });
        json!({ "id": format!("r{number}"), "match": filter, "message": "This is not allowed." })
    };
    let rules: Vec<_> =
        cases["deny_rules"].as_array().unwrap().iter().enumerate().map(rule).collect();
    let methodology = SourceFile::new(
        "forty.yaml",
        &json!({ "id": "forty", "anti_patterns": rules }).to_string(),
    );
    let layer = Layer { trusted: true, ..Layer::of_file("methodologies", methodology) };
    let runtime = Runtime::builder()
        .policy(snaffle_policy::compile(&[layer], &PolicyValidator).unwrap().policy)
        .replaying()
        .build();
    let event = |case: &Value| {
        let request = &case["request"];
        let input = match request["tool"].as_str().unwrap() {
            "Bash" => json!({ "command": request["command"] }),
            _ => json!({ "file_path": request["path"] }),
        };
        let event = json!({ "type": "tool_call", "session": "s", "cwd": "/repo", "role": request["role"], "tool": request["tool"], "input": input });
        (event.to_string(), case["deny"] == true)
    };
    let events: Vec<_> = cases["requests"].as_array().unwrap().iter().map(event).collect();
    let rounds = Samples::of(20_000, |_| {
        events
            .iter()
            .for_each(|(event, denies)| assert_eq!(decide(&runtime, event), *denies, "{event}"))
    });
    let own = rounds.at(50) / events.len() as f64;
    println!(
        "\n| `policy-40`, JSON in and decision out | µs | x Snaffle |\n|---|---:|---:|\n| Snaffle | {own:.1} | 1.0 |"
    );
    let peers =
        peer("release/peers").map(|peers| Command::new(peers).arg(file).output().unwrap().stdout);
    for (name, time) in peers.iter().flat_map(|out| {
        serde_json::from_slice::<std::collections::BTreeMap<String, f64>>(out).unwrap()
    }) {
        println!("| {name} | {time:.1} | {:.1} |", time / own);
    }
}

fn sessions(folder: &Path) {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    files.sort();
    let texts: Vec<_> = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let events: Vec<_> = texts.iter().flat_map(|text| text.lines()).collect();
    let row = |name: &str, samples: Samples| {
        println!("| {name} | {:.1} | {:.0} |", samples.at(50), samples.at(99))
    };
    println!(
        "\n| The built-in policy, on {} real events | median µs | p99 |\n|---|---:|---:|",
        events.len()
    );

    let sandbox = Sandbox::new();
    sandbox.write(".snaffle/methodologies/many.yaml", &unrelated_rules(1000));
    let folders = Folders { config: sandbox.home.join("config"), data: sandbox.home.join("data") };
    let many = PolicyFiles::read(&folders, &Project::at(&sandbox.project), true).unwrap();
    for (name, policy) in [
        ("As they are", snaffle::built_in()),
        ("With 1,000 unrelated rules", many.compile().unwrap().policy),
    ] {
        let runtime = Runtime::builder().policy(policy).replaying().build();
        row(name, Samples::of(events.len(), |at| _ = decide(&runtime, events[at])));
    }

    // The same events are timed early and late in one session, which the others fill in between.
    let in_one = |event: &&str| {
        let mut fields: Value = event.parse().unwrap();
        fields["session"] = "one".into();
        fields.to_string()
    };
    let events_of_one: Vec<_> = events.iter().map(in_one).collect();
    let runtime = Runtime::builder().replaying().build();
    events[..1100].iter().for_each(|event| _ = decide(&runtime, event));
    let mut sent = 0;
    for start in [100, 25_000, 100_000] {
        events_of_one
            .iter()
            .cycle()
            .skip(1100)
            .take(start - sent)
            .for_each(|event| _ = decide(&runtime, event));
        row(
            &format!("1,000 of them, from event {start} of one session"),
            Samples::of(1000, |at| _ = decide(&runtime, &events_of_one[100 + at])),
        );
        sent = start + 1000;
    }

    println!("\n| Command | s | events a second |\n|---|---:|---:|");
    for options in [&[][..], &["--json"], &["--record"]] {
        let replay = |_| {
            let sandbox = Sandbox::new();
            assert_eq!(
                Ran::with_input(sandbox.snaffle(&["replay"]).args(options).args(&files), b"")
                    .status,
                Some(0)
            );
        };
        let seconds = Samples::of(3, replay).at(50) / 1e6;
        println!(
            "| `{}` | {seconds:.2} | {:.0} |",
            [&["snaffle replay"], options].concat().join(" "),
            events.len() as f64 / seconds
        );
    }
}
