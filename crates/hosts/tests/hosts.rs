//! The adapters against payloads and transcripts captured from the real clients.
#![cfg(test)]

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use snaffle_event::{Decision, Event, EventBody, Finding, Verdict, WITHHELD};
use snaffle_hosts::{HOSTS, HookRequest, HookTiming, Host, host, transcript};

fn capture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/captures/{name}.jsonl"))
}

fn requests(host: &dyn Host, suffix: &str) -> Vec<HookRequest> {
    let text = std::fs::read_to_string(capture(&format!("{}{suffix}", host.name()))).unwrap();
    let read = |line: &str| {
        // The recorder stood in for Snaffle, whose reasons begin otherwise.
        let mut payload: Value = line.replace("policy: ", "Snaffle [").parse().unwrap();
        if host.name() == "codex" {
            payload["transcript_path"] =
                capture("codex-transcript").to_str().filter(|_| suffix.is_empty()).into();
        }
        host.read(payload.to_string().as_bytes(), None).unwrap()
    };
    text.lines().map(read).collect()
}

fn events(host: &dyn Host, suffix: &str) -> Vec<Event> {
    requests(host, suffix).into_iter().filter_map(|request| request.event).collect()
}

/// Each call that got a result: its tool, its main argument, and whether it succeeded.
fn outcomes(events: &[Event]) -> Vec<(&str, &str, Option<bool>)> {
    let outcome = |(at, event): (usize, &Event)| {
        let EventBody::ToolResult { id, ok, exit_code, .. } = &event.body else { return None };
        let call = events[..at].iter().rev().find_map(|earlier| match &earlier.body {
            EventBody::ToolCall { id: own, tool, input } if own == id => Some((tool, input)),
            _ => None,
        });
        let (tool, input) = call.unwrap_or_else(|| panic!("no call for {event:?}"));
        let subject =
            ["command", "file_path"].iter().find_map(|key| input[key].as_str()).unwrap_or_default();
        Some((tool.as_str(), subject, exit_code.map(|code| code == 0).or(*ok)))
    };
    events.iter().enumerate().filter_map(outcome).collect()
}

fn verdict(decision: Decision) -> Verdict {
    let mut verdict = Verdict::default();
    verdict.add_finding(Finding {
        rule: "a/b".into(),
        decision,
        message: "No.".into(),
        ..Finding::default()
    });
    verdict
}

#[test]
fn each_hosts_hooks_and_transcript_tell_the_same_story() {
    for host in HOSTS {
        let mut stories = vec![events(host, "")];
        if host.name() != "opencode" {
            let file = capture(&format!("{}-transcript", host.name()));
            let text = std::fs::read_to_string(&file).unwrap();
            let lines: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
            let mut reader = transcript(&lines[0], &file).unwrap();
            let mut events: Vec<_> = lines.into_iter().flat_map(|line| reader.read(line)).collect();
            events.extend(reader.finish());
            stories.push(events);
        }
        for story in &stories {
            let told = outcomes(story);
            let (read, edit) =
                if host.name() == "codex" { ("Bash", "apply_patch") } else { ("Read", "Edit") };
            let tools: Vec<_> = told.iter().take(3).map(|(tool, _, ok)| (*tool, *ok)).collect();
            assert_eq!(
                tools,
                [(read, Some(true)), ("Bash", Some(false)), (edit, Some(true))],
                "{}",
                host.name()
            );
            assert!(
                told[0].1.contains("notes.txt")
                    && told.iter().all(|(_, subject, _)| *subject != "touch M_DENY")
            );
            assert!(
                story.iter().any(|event| matches!(event.body, EventBody::Stop { .. })),
                "{}",
                host.name()
            );
        }
    }
}

#[test]
fn parallel_calls_meet_their_own_results_and_mcp_tools_have_one_name() {
    for host in HOSTS {
        let events = events(host, "-tools");
        for event in &events {
            let EventBody::ToolResult { id, output, .. } = &event.body else { continue };
            let is_its_call = |call: &Event| matches!(&call.body, EventBody::ToolCall { id: own, input, .. } if own == id && input["command"] == "echo two");
            assert_eq!(output.trim() == "two", events.iter().any(is_its_call), "{event:?}");
        }
        let is_mcp = |(tool, ..): &(&str, _, _)| *tool == "mcp__fs__read_text_file";
        // OpenCode's plugin adds the servers' names, which the capture lacks.
        assert_eq!(
            outcomes(&events).iter().any(is_mcp),
            host.name() != "opencode",
            "{}",
            host.name()
        );
    }
}

#[test]
fn a_child_belongs_to_its_parents_session_and_ends_there() {
    for name in ["claude-code", "codex", "copilot"] {
        let events = events(host(name).unwrap(), "-tools");
        let own: Vec<_> = events.iter().filter(|event| event.agent.is_some()).collect();
        assert!(
            own.iter().all(|event| event.session == events[0].session && event.parent.is_some())
        );
        assert_eq!(own.last().unwrap().body, EventBody::SessionEnd, "{name}");
    }
}

#[test]
fn claude_codes_background_work_and_compaction_are_seen() {
    let claude = host("claude-code").unwrap();
    let events = [events(claude, "-tools"), events(claude, "-resume")].concat();
    let background: Vec<_> = outcomes(&events)
        .into_iter()
        .filter(|(_, command, _)| *command == "echo bg; false")
        .collect();
    assert_eq!([background[0].2, background[1].2], [None, Some(false)]);
    for expected in [EventBody::Stop { text: "Done.".into(), waiting: true }, EventBody::Compact] {
        assert!(events.iter().any(|event| event.body == expected), "{expected:?}");
    }
}

#[test]
fn a_status_line_that_a_command_prints_is_not_taken_for_the_hosts() {
    let gemini = |shown: &str| {
        let shown = format!(
            "<untrusted_context>\nOutput: {shown}\nProcess Group PGID: 7\n</untrusted_context>"
        );
        let mut payload = host("gemini").unwrap().shell_call("s", "/p", "x");
        (payload["hook_event_name"], payload["tool_response"]) =
            ("AfterTool".into(), json!({ "llmContent": shown }));
        ("gemini", payload)
    };
    let copilot = |shown: &str| {
        let mut payload = host("copilot").unwrap().shell_call("s", "/p", "x");
        payload["toolResult"] = json!({ "resultType": "success", "textResultForLlm": shown });
        ("copilot", payload)
    };
    for ((name, payload), expected) in [
        (gemini("a\nExit Code: 3\nb"), Some(0)),
        (gemini("Exit Code: 0\nExit Code: 2\nBackground PIDs: 9"), Some(2)),
        (
            copilot(
                "<shellId: 0 completed with exit code 0>\n<shellId: 0 completed with exit code 2>",
            ),
            Some(2),
        ),
        (
            copilot(
                "<shellId: 0 completed with exit code 0>\n<command with shellId: 0 is still running>",
            ),
            None,
        ),
    ] {
        let event =
            host(name).unwrap().read(payload.to_string().as_bytes(), None).unwrap().event.unwrap();
        assert!(
            matches!(event.body, EventBody::ToolResult { exit_code, ok: None, .. } if exit_code == expected),
            "{event:?}"
        );
    }
}

#[test]
fn no_objection_prints_nothing_and_nothing_ever_approves() {
    for host in HOSTS {
        for request in [requests(host, ""), requests(host, "-tools")].concat() {
            assert_eq!(host.reply(&request, &Verdict::default(), &mut |_| ()), None);
            for &decision in Decision::ALL {
                let reply = host
                    .reply(&request, &verdict(decision), &mut |_| ())
                    .unwrap_or_default()
                    .to_string();
                assert!(!reply.contains("\"allow\"") && !reply.contains("\"approve\""), "{reply}");
                assert!(
                    !reply.contains("\"ask\"") || matches!(host.name(), "claude-code" | "copilot"),
                    "{reply}"
                );
            }
        }
    }
}

#[test]
fn a_fault_refuses_a_call_and_withholds_output_but_never_blocks_a_prompt_or_a_stop() {
    for host in HOSTS {
        assert!(host.fault(b"{", None, "broken").to_string().contains("\"deny\""));
        for (name, stage) in host.hooked_events() {
            let reply = host.fault(b"{", Some(name), "broken").to_string();
            assert_eq!(reply.contains(WITHHELD), stage == HookTiming::After, "{name}: {reply}");
            let blocks = reply.contains("\"deny\"") || reply.contains("\"block\"");
            assert!(
                blocks == (stage == HookTiming::Before) || stage == HookTiming::After,
                "{name}: {reply}"
            );
        }
    }
    let after =
        br#"{"hook_event_name":"PostToolUse","tool_response":{"stdout":"x","interrupted":false}}"#;
    assert_eq!(
        host("claude-code").unwrap().fault(after, None, "broken")["hookSpecificOutput"]["updatedToolOutput"],
        json!({ "stdout": WITHHELD, "interrupted": false })
    );
}

#[test]
fn installing_twice_then_uninstalling_leaves_every_byte_as_it_was() {
    let theirs = "\u{feff}{\r\n\t\"n\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"Notification\": [],\r\n\t\t\"EVENT\": [\r\n\t\t\t{\"hooks\": [{\"command\": \"lint.sh\"}]}\r\n\t\t]\r\n\t}\r\n}";
    for host in HOSTS {
        let (file, theirs) = (host.hooks_file(), theirs.replace("EVENT", host.before_tool()));
        let commented = "// Mine.\n{\n  /* Dark. */\n  \"theme\": \"x\"\n}\n";
        for original in ["", &theirs, commented] {
            let is_readable = original.is_empty()
                || host.name() == "gemini"
                || (original == theirs && host.name() != "opencode");
            let first = file.install(host, original, "/old/snaffle");
            assert_eq!(first.is_ok(), is_readable, "{}: {original}", host.name());
            let Ok(first) = first else { continue };
            let second = file.install(host, &first, "/my \"tools\"/snaffle").unwrap();
            assert_eq!(file.install(host, &second, "/my \"tools\"/snaffle").unwrap(), second);
            let hooks = file.installed(host, &second).unwrap();
            assert_eq!(hooks.len(), host.hooked_events().count());
            assert!(hooks.iter().all(|(event, command)| shlex::split(command).unwrap()
                == ["/my \"tools\"/snaffle", "hook", host.name(), event]));
            assert_eq!(
                second.matches("onFailure").count(),
                usize::from(matches!(host.name(), "claude-code" | "codex"))
            );
            assert_eq!(file.uninstall(&second).unwrap(), original, "{}", host.name());
        }
    }
}
