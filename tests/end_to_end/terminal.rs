//! How the command line behaves in a shell.

use crate::sandbox::{Ran, Sandbox};

fn closed_pipe() -> std::io::PipeWriter {
    let (_reader, writer) = std::io::pipe().unwrap();
    writer
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::shop();
    sandbox.agent("s").propose("sudo ls");
    let events = sandbox.write("events.jsonl", include_str!("session.jsonl"));
    for arguments in [
        &["--help"][..],
        &["completions", "zsh"],
        &["rules"],
        &["rules", "--json"],
        &["principles"],
        &["prompt"],
        &["report"],
        &["report", "--markdown"],
        &["schema", "methodology"],
        &["explain", "ls"],
        &["approve"],
        &["audit", "export"],
        &["audit", "export", "--format", "bundle"],
        &["audit", "export", "s", "--format", "aura"],
        &["audit", "show"],
        &["replay", "--json", events.to_str().unwrap()],
    ] {
        let ended = sandbox.snaffle(arguments).stdout(closed_pipe()).output().unwrap();
        assert_eq!(
            (ended.status.code(), &*String::from_utf8_lossy(&ended.stderr)),
            (Some(0), ""),
            "{arguments:?}"
        );
    }
}

#[test]
fn a_closed_pipe_does_not_pass_a_check_that_fails() {
    let sandbox = Sandbox::shop();
    sandbox.write("task_plan.md", "# Task Plan\n## Goal\nTax\n## Phases\n### Phase 1: Add it\n- [ ] Write it\n- **Status:** complete\n");
    for arguments in
        [&["report", "--fail-under", "90"][..], &["plan", "check"], &["doctor", "--host", "codex"]]
    {
        let ended = sandbox.snaffle(arguments).stdout(closed_pipe()).output().unwrap();
        assert_eq!(ended.status.code(), Some(1), "{arguments:?}");
    }
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = Sandbox::new();
    for arguments in [&["--help"][..], &["explain", "sudo ls"], &["rules"]] {
        let has_colour = |variables: &[&str]| {
            let set = variables.iter().map(|name| (name, "1"));
            Ran::with_input(sandbox.snaffle(arguments).envs(set), b"").out.contains('\x1b')
        };
        let cases = [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
        assert_eq!(cases.map(has_colour), [false, true, false], "{arguments:?}");
    }
}

#[test]
fn completions_know_commands_options_and_values() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&["completions", shell]).out;
        assert!(
            ["roll-back", "fail-under", "claude-code"].iter().all(|word| script.contains(word)),
            "{shell}"
        );
    }
}
