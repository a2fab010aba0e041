//! One scenario through the Rust API, HTTP and each hook dialect. The Python package's tests play it too.

use std::collections::HashMap;

use serde_json::{Value, json};
use snaffle::{Error, Event, Folders, Runtime, Verdict};

use crate::sandbox::{Ran, Sandbox};
use crate::serve::{AUTH, api};

/// The scenario's events in `session`, each result with its call's tool and input.
fn scenario(sandbox: &Sandbox, session: &str) -> Vec<Value> {
    let mut calls = HashMap::new();
    let event = |line: &str| {
        let mut event: Value = line.parse().unwrap();
        let call = calls.entry(event["id"].to_string()).or_insert(event.clone());
        (event["tool"], event["input"]) = (call["tool"].clone(), call["input"].clone());
        (event["session"], event["cwd"]) = (session.into(), sandbox.project.to_str().into());
        event
    };
    include_str!("../cases/scenario.jsonl").lines().map(event).collect()
}

/// A request's id differs from one session to the next.
fn comparable(verdict: Verdict) -> Verdict {
    Verdict { request: verdict.request.map(|_| String::new()), ..verdict }
}

/// The host's name for the event, and its payload. What it would keep in its transcript is written there.
fn payload(sandbox: &Sandbox, host: &str, event: &Value) -> (&'static str, Value) {
    let Value::Object(fields) = event else { unreachable!() };
    let field = |key: &str| fields.get(key).cloned().unwrap_or_default();
    let [session, cwd, id, input, text, code] =
        ["session", "cwd", "id", "input", "text", "exit_code"].map(field);
    let [file, old, new] = ["file_path", "old_string", "new_string"]
        .map(|key| input[key].as_str().unwrap_or_default());
    let (output, is_shell) =
        (event["output"].as_str().unwrap_or_default(), event["tool"] == "Bash");
    let stage = ["prompt", "tool_call", "tool_result", "stop"]
        .iter()
        .position(|kind| event["type"] == *kind)
        .unwrap();
    let transcript = |lines: &[Value]| {
        sandbox.write(
            sandbox.home.join("log"),
            &lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
        )
    };
    let pick = |shell: &'static str, edit: (&'static str, Value)| {
        if is_shell { (shell, input.clone()) } else { edit }
    };
    match host {
        "claude-code" => (
            [
                "UserPromptSubmit",
                "PreToolUse",
                if code == 1 { "PostToolUseFailure" } else { "PostToolUse" },
                "Stop",
            ][stage],
            json!({
                "session_id": session, "cwd": cwd, "prompt": text, "last_assistant_message": text, "tool_use_id": id,
                "tool_name": event["tool"], "tool_input": input, "tool_response": { "stdout": output }, "error": format!("Exit code 1\n{output}"),
            }),
        ),
        "codex" => {
            let patch = format!(
                "*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n"
            );
            let (tool, input) = pick("Bash", ("apply_patch", json!({ "command": patch })));
            let log = transcript(&[
                json!({ "payload": { "type": "item_completed", "item": { "id": id, "exit_code": code } } }),
            ]);
            (
                ["UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"][stage],
                json!({
                    "session_id": session, "cwd": cwd, "prompt": text, "last_assistant_message": text, "tool_use_id": id,
                    "tool_name": tool, "tool_input": input, "tool_response": output, "transcript_path": log,
                }),
            )
        }
        "gemini" => {
            let (tool, input) = pick("run_shell_command", ("replace", input.clone()));
            let shown = format!(
                "Output: {output}{}\nProcess Group PGID: 7",
                if code == 1 { "\nExit Code: 1" } else { "" }
            );
            (
                ["BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"][stage],
                json!({
                    "session_id": session, "cwd": cwd, "prompt": text, "prompt_response": text,
                    "tool_name": tool, "tool_input": input, "tool_response": { "llmContent": shown },
                }),
            )
        }
        "copilot" => {
            let (tool, input) =
                pick("bash", ("edit", json!({ "path": file, "old_str": old, "new_str": new })));
            let said = json!({ "type": "assistant.message", "data": { "content": text } });
            let log = transcript(&[
                said,
                json!({ "type": "hook.start", "data": { "input": { "timestamp": 1 } } }),
            ]);
            let shown = format!("{output}\n<shellId: 0 completed with exit code {code}>");
            (
                ["userPromptSubmitted", "preToolUse", "postToolUse", "agentStop"][stage],
                json!({
                    "sessionId": session, "cwd": cwd, "timestamp": 1, "prompt": text, "transcriptPath": log,
                    "toolName": tool, "toolArgs": input, "toolResult": { "resultType": "success", "textResultForLlm": shown },
                }),
            )
        }
        _ => {
            let (tool, input) = pick(
                "bash",
                ("edit", json!({ "filePath": file, "oldString": old, "newString": new })),
            );
            (
                ["chat.message", "tool.execute.before", "tool.execute.after", "session.idle"]
                    [stage],
                json!({
                    "cwd": cwd, "text": text, "input": { "sessionID": session, "callID": id, "tool": tool },
                    "output": { "parts": [{ "text": text }], "args": input, "output": output, "metadata": { "exit": code } },
                }),
            )
        }
    }
}

#[test]
fn every_integration_gives_the_same_verdicts() {
    let sandbox = Sandbox::shop();
    let folders = Folders {
        config: sandbox.home.join(".config/snaffle"),
        data: sandbox.home.join(".local/share/snaffle"),
    };
    let runtime = Runtime::builder().ledger(sandbox.ledger()).policy_files(folders).build();
    let events = scenario(&sandbox, "rust");
    let judge =
        |event: &Value| comparable(runtime.handle(&Event::from_json(event.to_string()).unwrap()));
    let expected: Vec<_> = events.iter().map(judge).collect();
    for (event, verdict) in events.iter().zip(&expected) {
        assert_eq!(verdict.decision.name(), event["expect"], "{event}");
    }

    let server = api(&sandbox);
    let post = |event: &Value| {
        comparable(serde_json::from_value(server.post("/v1/events", AUTH, event).1).unwrap())
    };
    assert_eq!(scenario(&sandbox, "http").iter().map(post).collect::<Vec<_>>(), expected);

    for host in snaffle::hosts::HOSTS.map(|host| host.name()) {
        let mut heard = String::new();
        for (event, verdict) in scenario(&sandbox, host).iter().zip(&expected) {
            let (name, payload) = payload(&sandbox, host, event);
            let reply = Ran::with_input(
                &mut sandbox.snaffle(&["hook", host, name]),
                payload.to_string().as_bytes(),
            )
            .json()
            .to_string();
            let blocks =
                ["\"deny\"", "\"ask\"", "\"block\""].iter().any(|word| reply.contains(word));
            assert_eq!(blocks, verdict.decision.blocks(), "{host}: {event}: {reply}");
            heard += &reply;
        }
        for finding in expected.iter().filter_map(|verdict| verdict.findings.first()) {
            assert!(heard.contains(&finding.rule), "{host} never said {}", finding.rule);
        }
        let mut recorded = Vec::new();
        let keep = |record: snaffle::Record| {
            recorded.extend(
                (record.observation.session == host).then(|| comparable(record.judgement.verdict)),
            );
            Ok::<_, Error>(())
        };
        runtime.records(keep).unwrap();
        assert_eq!(recorded, expected, "{host}");
    }
}
