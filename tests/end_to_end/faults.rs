//! What happens when Snaffle itself fails.

use std::{fs, thread};

use serde_json::json;

use crate::agent::Reply;
use crate::policy::{APPLY, FILE, RELEASE_SAFETY};
use crate::sandbox::{Ran, Sandbox};

#[test]
fn an_unreadable_payload_refuses_a_call_but_never_a_stop() {
    let sandbox = Sandbox::shop();
    let hook = |args: &[&str], payload: &[u8]| {
        Reply(Ran::with_input(sandbox.snaffle(&["hook", "claude-code"]).args(args), payload).json())
    };
    hook(&[], b"").expect("deny", &["it is empty"]);
    hook(&[], b"{\"session_id\": ").expect("deny", &["column 15"]);
    hook(&[], br#"{"hook_event_name":"PreToolUse","session_id":7}"#)
        .expect("deny", &["field `session_id`"]);
    hook(&[], &vec![b' '; 65 << 20]).expect("deny", &["64 MiB"]);
    hook(&["Stop"], b"\xff\xfe").expect("none", &["unreadable"]);
    hook(&[], br#"{"hook_event_name":"UserPromptSubmit"}"#)
        .expect("none", &["`session_id` is missing"]);
    assert!(hook(&[], br#"{"hook_event_name":"SomethingNew"}"#).0.is_null());
    sandbox
        .agent("s")
        .call("Bash", json!({ "command": 5 }))
        .expect("deny", &["needs a string in `command`"]);
}

#[test]
fn a_hook_that_cannot_finish_answers_at_its_deadline() {
    let mut hook = Sandbox::new()
        .snaffle(&["hook", "claude-code", "PreToolUse"])
        .current_dir("/")
        .env_remove("SNAFFLE_TEST_DEADLINE")
        .spawn()
        .unwrap();
    let _never_closed = hook.stdin.take();
    let output = hook.wait_with_output().unwrap();
    assert!(output.status.success());
    Reply(serde_json::from_slice(&output.stdout).unwrap()).expect("deny", &["did not finish"]);
}

#[test]
fn a_broken_policy_leaves_the_last_good_one_in_force() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    sandbox.write(FILE, RELEASE_SAFETY);
    agent.propose("ls");
    sandbox.write(FILE, "id: release-safety\nanti_paterns: []");
    agent
        .propose(APPLY)
        .expect("deny", &["direct-apply", "last good policy", "release-safety.yaml:2:1"]);
    agent.propose("touch a").expect("none", &["last good policy"]);
}

#[test]
fn with_no_last_good_policy_only_reads_pass() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, "id: release-safety\nanti_paterns: []");
    let agent = sandbox.agent("s");
    agent.propose("git log | head && cat a.txt").expect("none", &[]);
    agent.propose("touch a").expect("deny", &["release-safety.yaml:2:1"]);
    agent.stop("Done.").expect("none", &[]);
}

#[test]
fn a_script_that_errs_or_never_ends_counts_as_fired() {
    for (script, error) in [
        ("loop {}", "Too many operations"),
        ("effect.args[99] == 1", "out of bounds"),
        ("state.add(event.input.missing, 1, \"1h\") > 1", "the key for `state` is missing"),
    ] {
        let sandbox = Sandbox::shop();
        sandbox.write(FILE, &RELEASE_SAFETY.replace("when: '", &format!("when: {script} # '")));
        sandbox.agent("s").propose(APPLY).expect("deny", &["counts as fired", error]);
    }
}

#[test]
fn with_a_damaged_ledger_only_reads_pass_and_the_file_is_kept() {
    let sandbox = Sandbox::shop();
    let damaged = "not a database ".repeat(100);
    fs::write(sandbox.ledger(), &damaged).unwrap();
    let agent = sandbox.agent("s");
    agent.propose("cat README.md").expect("none", &["ledger.db"]);
    agent.propose("touch a").expect("deny", &["ledger.db", "move a damaged file aside"]);
    agent.stop("Done.").expect("none", &[]);
    assert_eq!(sandbox.run(&["report"]).status, Some(1));
    sandbox.write(".snaffle/snaffle.yaml", "profile: audit");
    agent.propose("touch a").expect("none", &["cannot be recorded"]);
    assert_eq!(fs::read_to_string(sandbox.ledger()).unwrap(), damaged);
}

#[test]
fn a_newer_ledger_is_left_alone_and_a_side_ledger_takes_over() {
    let sandbox = Sandbox::shop();
    rusqlite::Connection::open(sandbox.ledger())
        .unwrap()
        .execute_batch("PRAGMA user_version = 99")
        .unwrap();
    let before = fs::read(sandbox.ledger()).unwrap();
    sandbox.agent("s").propose("touch a").expect("none", &["newer Snaffle", "ledger.v2.db"]);
    assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["tool_calls"], 1);
    assert_eq!(fs::read(sandbox.ledger()).unwrap(), before);
}

#[test]
fn hooks_that_overlap_from_the_very_first_make_one_valid_chain() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for _ in 0..24 {
            scope.spawn(|| sandbox.agent("s").propose("ls").expect("none", &[]));
        }
    });
    assert_eq!(sandbox.run(&["audit", "verify", "--json"]).json()["records"], 24);
}

#[test]
fn a_hook_with_wrong_arguments_still_guards_and_locks_nothing() {
    let sandbox = Sandbox::new();
    for (args, is_plain) in [
        (&["claude"][..], true),
        (&["--host=Claude_Code", "PreToolUse", "--verbose"], true),
        (&["cluade"], false),
        (&[], false),
    ] {
        let hook = |command: &str| {
            let payload = json!({
                "hook_event_name": "PreToolUse", "session_id": "s", "cwd": sandbox.project,
                "tool_name": "Bash", "tool_input": { "command": command },
            });
            let mut hook = sandbox.snaffle(&["hook"]);
            Reply(Ran::with_input(hook.args(args), payload.to_string().as_bytes()).json())
        };
        hook("rm -rf ~").expect("deny", &[]);
        let harmless = hook("ls");
        assert_eq!(harmless.decision(), "none");
        assert_eq!(harmless.0.to_string().contains("snaffle init"), !is_plain, "{args:?}");
    }
}

#[test]
fn a_plan_that_is_named_and_missing_is_an_error_and_not_another_plan() {
    let sandbox = Sandbox::new();
    sandbox.write(".planning/tax/task_plan.md", "# Tax\n");
    for command in ["attest", "check", "close"] {
        let ran = Ran::with_input(sandbox.snaffle(&["plan", command]).env("PLAN_ID", "taxx"), b"");
        assert!(ran.status == Some(1) && ran.err.contains("did you mean `tax`?"), "{ran:?}");
    }
    sandbox.write(".planning/.active_plan", "gone\n");
    assert!(sandbox.run(&["plan", "attest"]).err.contains(".active_plan names the plan `gone`"));
}
