//! `snaffle init`, `snaffle uninstall` and `snaffle doctor`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox};

const SETTINGS: &str = ".claude/settings.local.json";
const INIT: [&str; 3] = ["init", "--host", "claude-code"];

#[test]
fn init_keeps_what_is_there_and_uninstall_puts_it_back() {
    let sandbox = Sandbox::new();
    let original = "{\n  \"permissions\": {\n    \"deny\": []\n  },\n  \"env\": {}\n}\n";
    let file = sandbox.write(SETTINGS, original);
    let policy = sandbox.write(".snaffle/snaffle.yaml", "profile: strict\n");
    sandbox.run(&INIT);
    let once = fs::read_to_string(&file).unwrap();
    sandbox.run(&INIT);
    assert_eq!(fs::read_to_string(&file).unwrap(), once);
    assert_eq!(fs::read_to_string(policy).unwrap(), "profile: strict\n");
    assert_eq!(
        fs::read_to_string(sandbox.project.join(".git/info/exclude")).unwrap(),
        format!("/{SETTINGS}\n")
    );

    let settings: Value = serde_json::from_str(&once).unwrap();
    let installed = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let reply = Ran::with_input(sandbox.command("sh").args(["-c", installed]), b"{").json();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");

    sandbox.run(&["uninstall"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), original);
}

#[test]
fn settings_that_cannot_be_read_are_left_as_they_are() {
    for (text, cause) in
        [("{\n  \"a\": 1,\n}", "line 2"), ("{\"hooks\": []}", "`hooks` must be an object")]
    {
        let sandbox = Sandbox::new();
        let file = sandbox.write(SETTINGS, text);
        let ran = sandbox.run(&INIT);
        assert!(
            ran.status == Some(1) && ran.err.contains(SETTINGS) && ran.err.contains(cause),
            "{ran:?}"
        );
        assert_eq!(fs::read_to_string(file).unwrap(), text);
        assert!(!sandbox.project.join(".snaffle").exists());
    }
}

#[test]
fn the_starter_file_changes_nothing_so_the_hook_reads_no_copy_of_the_policy() {
    let sandbox = Sandbox::shop();
    let cached = std::fs::read_dir(sandbox.ledger().with_file_name("policies")).unwrap();
    let sizes: Vec<_> = cached.map(|entry| entry.unwrap().metadata().unwrap().len()).collect();
    assert!(sizes.len() == 1 && sizes[0] < 200, "{sizes:?}");
}

/// A sandbox in which no coding agent can be found but those whose folders the test makes.
fn bare() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.provide(&["sh"]);
    sandbox
}

/// The messages of the checks that fail.
fn failures(sandbox: &Sandbox) -> String {
    let ran = sandbox.run(&["doctor", "--json"]);
    let checks = ran.out.parse::<Value>().unwrap()["checks"].take();
    let failed: Vec<_> =
        checks.as_array().unwrap().iter().filter(|check| check["status"] == "fail").collect();
    assert!(failed.iter().all(|check| check["fix"].is_string()));
    assert_eq!(ran.status, Some(i32::from(!failed.is_empty())));
    failed.iter().map(|check| format!("{}: {}\n", check["subject"], check["message"])).collect()
}

#[test]
fn init_finds_the_hosts_and_uninstall_leaves_nothing_behind() {
    let sandbox = bare();
    assert!(
        sandbox.run(&["init"]).err.contains("--host")
            && failures(&sandbox).contains("none are installed")
    );
    for folder in [".claude", ".codex", ".gemini", ".copilot", ".config/opencode"] {
        fs::create_dir_all(sandbox.home.join(folder)).unwrap();
    }
    let ran = sandbox.run(&["init"]);
    assert!(ran.out.matches("  hooks ").count() == 5 && ran.out.contains("/hooks."), "{ran:?}");
    let untrusted = failures(&sandbox);
    assert!(
        untrusted.lines().count() == 3 && untrusted.lines().all(|line| line.contains("trust")),
        "{untrusted}"
    );

    let project = sandbox.project.to_str().unwrap();
    sandbox
        .write("../.gemini/trustedFolders.json", &json!({ project: "TRUST_FOLDER" }).to_string());
    sandbox.write(
        "../.copilot/config.json",
        &format!("// Managed.\n{}", json!({ "trustedFolders": [project] })),
    );
    sandbox.write(
        "../.codex/config.toml",
        &format!(
            "[hooks.state.'{project}/.codex/hooks.json:pre_tool_use:0:0']\ntrusted_hash = 'x'"
        ),
    );
    assert_eq!(failures(&sandbox), "");
    assert_eq!(sandbox.run(&["report", "--json"]).json()["totals"]["events"], 0);

    sandbox.run(&["uninstall"]);
    let mut left: Vec<_> =
        fs::read_dir(&sandbox.project).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    left.sort();
    assert_eq!(left, [".git", ".snaffle"]);
    assert_eq!(fs::read_to_string(sandbox.project.join(".git/info/exclude")).unwrap(), "");
}

#[test]
fn hooks_for_the_user_take_the_place_of_a_projects() {
    let sandbox = bare();
    let (own, users) = (sandbox.project.join(SETTINGS), sandbox.home.join(".claude/settings.json"));
    for user in [&[][..], &["--user"], &[]] {
        sandbox.run(&[&INIT, user].concat());
        assert!(own.exists() != users.exists() && failures(&sandbox).is_empty());
    }
    sandbox.write(SETTINGS, &fs::read_to_string(&users).unwrap());
    assert!(failures(&sandbox).contains("twice"));
    assert!(sandbox.run(&["uninstall"]).out.contains("with --user") && users.exists());
    sandbox.run(&["uninstall", "--user"]);
    assert!(!users.exists());
}

#[test]
fn doctor_fails_for_each_way_in_which_the_guard_can_be_off() {
    let program = env!("CARGO_BIN_EXE_snaffle");
    let transcript = |sandbox: &Sandbox| {
        let line = json!({ "type": "user", "sessionId": "s", "cwd": sandbox.project, "timestamp": "2999-01-01T00:00:00Z", "message": { "content": "Go" } });
        sandbox.write("../.claude/projects/p/s.jsonl", &line.to_string());
    };
    let edit = |sandbox: &Sandbox, old: &str, new: &str| {
        sandbox.write(
            SETTINGS,
            &fs::read_to_string(sandbox.project.join(SETTINGS)).unwrap().replace(old, new),
        );
    };
    let silent = |sandbox: &Sandbox| {
        sandbox.provide(&["true"]);
        fs::rename(sandbox.bin().join("true"), sandbox.bin().join("snaffle")).unwrap();
        edit(sandbox, program, "snaffle");
    };
    type Fault<'a> = &'a dyn Fn(&Sandbox);
    let faults: [(Fault, &str); 8] = [
        (&|sandbox| edit(sandbox, program, "/gone/snaffle"), "its program is missing"),
        (&|sandbox| edit(sandbox, "\"Stop\"", "\"Halt\""), "no hook for Stop"),
        (&silent, "it was silent"),
        (
            &|sandbox| drop(sandbox.write(".claude/settings.json", r#"{"disableAllHooks": true}"#)),
            "disableAllHooks",
        ),
        (&|sandbox| drop(sandbox.write(".snaffle/snaffle.yaml", "profile: lax")), "snaffle.yaml"),
        (
            &|sandbox| fs::remove_dir_all(sandbox.ledger().with_file_name("trusted")).unwrap(),
            "not trusted",
        ),
        (
            &|sandbox| drop(sandbox.write(sandbox.ledger(), &"not a database".repeat(99))),
            "ledger.db",
        ),
        (&transcript, "never called the hook"),
    ];
    for (fault, expected) in faults {
        let sandbox = bare();
        sandbox.run(&INIT);
        fault(&sandbox);
        assert!(failures(&sandbox).contains(expected), "{expected}: {}", failures(&sandbox));
    }

    let sandbox = bare();
    sandbox.run(&INIT);
    transcript(&sandbox);
    sandbox.agent("s").call("mcp__shop__refund", json!({}));
    assert!(
        failures(&sandbox).is_empty() && sandbox.run(&["doctor"]).out.contains("mcp__shop__refund")
    );
    sandbox.write(".snaffle/snaffle.yaml", "tools: { refund: { effect: mutate } }");
    assert!(!sandbox.run(&["doctor"]).out.contains("mcp__shop__refund"));
}
