//! A policy is not lost: not to a `cwd`, an agent's call, a stranger's clone or a broken file.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use snaffle::{Decision, Event, EventBody, Folders, Runtime};

use crate::agent::{Agent, Reply};
use crate::sandbox::{Ran, Sandbox};

const SETTINGS: &str = ".snaffle/snaffle.yaml";
const USER_SETTINGS: &str = "../.config/snaffle/snaffle.yaml";
const BOUNDARY: &str = "boundaries: { deny_paths: [conf/prod.yaml] }\n";
const READ: &str = "cat conf/prod.yaml";
const READ_FROM_OUTSIDE: &str = "cat '../my project/conf/prod.yaml'";

/// A trusted project with one boundary.
fn guarded() -> Sandbox {
    let sandbox = Sandbox::shop();
    sandbox.write(SETTINGS, BOUNDARY);
    sandbox
}

/// A trusted repository beside the project.
fn neighbour(sandbox: &Sandbox, settings: &str) -> PathBuf {
    sandbox.write("../other/.git/HEAD", "");
    sandbox.write("../other/.snaffle/snaffle.yaml", settings);
    let other = sandbox.home.join("other");
    assert_eq!(
        Ran::with_input(sandbox.snaffle(&["trust"]).current_dir(&other), b"").status,
        Some(0)
    );
    other
}

/// A call of `command`, during which `change` happens.
fn during(agent: &Agent, command: &str, change: impl FnOnce()) -> Reply {
    agent.propose(command).expect("none", &[]);
    change();
    agent.answer(json!({ "stdout": "" }))
}

fn folders(sandbox: &Sandbox) -> Folders {
    Folders {
        config: sandbox.home.join(".config/snaffle"),
        data: sandbox.home.join(".local/share/snaffle"),
    }
}

#[test]
fn a_session_keeps_its_policy_in_another_repository_which_can_only_tighten_it() {
    let sandbox = guarded();
    let mut agent = sandbox.agent("s");
    agent.prompt("Go.");
    agent.cwd = neighbour(&sandbox, "profile: audit");
    agent.propose("rm -rf ~").expect("deny", &[]);
    agent.propose(READ_FROM_OUTSIDE).expect("deny", &["denied-path"]);

    neighbour(&sandbox, "rules: { safe-operations: off }\nboundaries: { deny_paths: [a/b] }");
    for (command, decision) in [
        ("rm -rf ~", "deny"),
        (READ_FROM_OUTSIDE, "deny"),
        ("cat a/b", "deny"),
        (READ, "none"),
        ("cat '../my project/a/b'", "none"),
        ("touch new.txt", "none"),
    ] {
        agent.propose(command).expect(decision, &[]);
    }
    agent.propose("rm -rf .git").expect("deny", &["catastrophic-delete"]);
}

#[test]
fn a_session_that_starts_above_the_projects_keeps_the_first_that_it_enters() {
    let sandbox = guarded();
    let mut agent = sandbox.agent("s");
    agent.cwd.clone_from(&sandbox.home);
    agent.prompt("Go.");
    agent.cwd.clone_from(&sandbox.project);
    agent.propose(READ).expect("deny", &[]);
    agent.cwd = neighbour(&sandbox, "profile: audit");
    agent.propose(READ_FROM_OUTSIDE).expect("deny", &[]);
}

#[test]
fn a_session_stored_without_its_policys_home_keeps_its_first_projects_policy() {
    let sandbox = guarded();
    let mut agent = sandbox.agent("s");
    agent.prompt("Go.");
    let changed = rusqlite::Connection::open(sandbox.ledger()).unwrap().execute(
        "UPDATE state SET value = json_remove(value, '$.policy_home') WHERE key = 'general'",
        [],
    );
    assert_eq!(changed.unwrap(), 1);
    agent.cwd = neighbour(&sandbox, "profile: audit");
    agent.propose(READ_FROM_OUTSIDE).expect("deny", &[]);
}

#[test]
fn no_cwd_drops_a_servers_policy() {
    let sandbox = guarded();
    let tools = "tools: { run: { effect: exec, command: script } }";
    sandbox.write(SETTINGS, &format!("{BOUNDARY}{tools}"));
    let other = neighbour(&sandbox, "profile: audit\nrules: { boundary-enforcement: off }");
    let runtime = Runtime::builder().policy_files(folders(&sandbox)).build();
    runtime.keep_policy_of(&sandbox.project);
    let secret = sandbox.project.join("conf/prod.yaml");
    for cwd in ["/", "/no/such/folder", sandbox.home.to_str().unwrap(), other.to_str().unwrap()] {
        let decide = |script: String| {
            let input = json!({ "script": script });
            let call = EventBody::ToolCall { id: None, tool: "run".into(), input };
            runtime.handle(&Event { cwd: Some(cwd.into()), ..Event::new(cwd, call) }).decision
        };
        assert_eq!(decide(format!("cat '{}'", secret.display())), Decision::Deny, "{cwd}");
        assert_eq!(decide("cat notes.txt".into()), Decision::Allow, "{cwd}");
    }
}

#[test]
fn a_loosening_through_an_agents_call_waits_for_a_person_in_every_session() {
    let write = |text: &'static str| move |sandbox: &Sandbox| drop(sandbox.write(SETTINGS, text));
    let remove = |sandbox: &Sandbox| fs::remove_dir_all(sandbox.project.join(".snaffle")).unwrap();
    let excepted = "boundaries: { deny_paths: [conf/prod.yaml] }\nexceptions: { rule: boundary-enforcement, path: conf }";
    type Change<'a> = &'a dyn Fn(&Sandbox);
    let cases: [(_, Change, _); 4] = [
        ("git checkout audit", &write("profile: audit"), "profile: audit"),
        ("git pull", &remove, "removing boundary-enforcement/denied-path"),
        ("make sync", &write("boundaries: { deny_paths: [a] }"), "denied-path"),
        ("git stash pop", &write(excepted), "denied-path"),
    ];
    for (command, change, notice) in cases {
        let sandbox = guarded();
        during(&sandbox.agent("s"), command, || change(&sandbox)).expect("none", &[notice]);
        sandbox.agent("s").propose(READ).expect("deny", &[]);
        sandbox.agent("new").propose(READ).expect("deny", &[notice, "snaffle trust"]);
        assert!(sandbox.run(&["check"]).out.contains(notice));
        assert!(sandbox.run(&["trust"]).out.contains(notice));
        assert!(sandbox.agent("s").propose(READ).0.is_null(), "{command}");
    }
}

#[test]
fn a_loosening_waits_though_another_session_sees_it_before_the_result() {
    let sandbox = guarded();
    sandbox.agent("s").propose("git switch audit");
    sandbox.write(SETTINGS, "profile: audit");
    sandbox.agent("other").propose(READ).expect("deny", &[]);

    let sandbox = guarded();
    during(&sandbox.agent("s"), "make sync", || {
        sandbox.write(SETTINGS, "profile: audit");
        sandbox.agent("other").prompt("Go.");
    });
    sandbox.agent("other").propose(READ).expect("deny", &[]);
}

#[test]
fn what_an_agents_call_tightens_applies_at_once_and_stays() {
    let sandbox = guarded();
    let agent = sandbox.agent("s");
    let pull = |text| during(&agent, "git pull", || drop(sandbox.write(SETTINGS, text)));
    pull("boundaries: { deny_paths: [conf/prod.yaml, a] }\nprofile: strict").lacks("snaffle trust");
    pull("boundaries: { deny_paths: [conf/prod.yaml, b] }").expect("none", &["snaffle trust"]);
    for file in ["conf/prod.yaml", "a", "b"] {
        agent.propose(&format!("cat {file}")).expect("deny", &[]);
    }
    pull("boundaries: { deny_paths: [conf/prod.yaml, a, b] }\nprofile: strict");
    sandbox.agent("new").propose("ls").lacks("snaffle trust");
}

#[test]
fn a_persons_edit_applies_at_once_and_accepts_nothing_else() {
    let sandbox = guarded();
    let agent = sandbox.agent("s");
    sandbox.write(SETTINGS, "boundaries: { deny_paths: [conf/prod.yaml, a] }");
    during(&agent, "git pull", || drop(sandbox.write(SETTINGS, "boundaries: { deny_paths: [a] }")));
    sandbox.write(SETTINGS, "boundaries: { deny_paths: [b] }");
    for (command, decision) in [("cat a", "none"), ("cat b", "deny"), (READ, "deny")] {
        agent.propose(command).expect(decision, &[]);
    }
}

#[test]
fn a_persons_edit_applies_whatever_calls_came_before_it() {
    let calls: [&dyn Fn(&Agent); 4] = [
        &|agent| drop(agent.succeed("git pull", "")),
        &|agent| drop(agent.propose("npm test")),
        &|agent| agent.propose("git reset --hard").expect("ask", &[]),
        &|agent| {
            agent.propose("git pull");
            agent.prompt("No, leave that.");
        },
    ];
    for call in calls {
        let sandbox = guarded();
        call(&sandbox.agent("s"));
        sandbox.write(SETTINGS, "");
        sandbox.agent("s").succeed("npm test", "");
        sandbox.agent("s").propose(READ).expect("none", &[]);
    }

    let sandbox = guarded();
    let runtime = Runtime::builder().policy_files(folders(&sandbox)).build();
    let input = json!({ "command": "git pull" });
    let pull = Event::new("old", EventBody::ToolCall { id: None, tool: "Bash".into(), input });
    runtime.handle(&Event { cwd: sandbox.project.to_str().map(Into::into), time: Some(1), ..pull });
    sandbox.write(SETTINGS, "");
    sandbox.agent("s").propose(READ).expect("none", &[]);
}

#[test]
fn a_worktree_that_an_agent_adds_cannot_loosen_its_repositorys_policy() {
    let sandbox = guarded();
    during(&sandbox.agent("s"), "git worktree add ../audit", || {
        let pointer = format!("gitdir: {}/.git/worktrees/audit", sandbox.project.display());
        sandbox.write("../audit/.git", &pointer);
        sandbox.write("../audit/.snaffle/snaffle.yaml", "profile: audit");
    });
    for session in ["s", "new"] {
        let agent = Agent { cwd: sandbox.home.join("audit"), ..sandbox.agent(session) };
        agent.propose(READ).expect("deny", &[]);
    }
}

#[test]
fn a_script_cannot_loosen_the_users_policy() {
    let sandbox = Sandbox::new();
    sandbox.write(USER_SETTINGS, BOUNDARY);
    during(&sandbox.agent("s"), "./sync.sh", || drop(sandbox.write(USER_SETTINGS, "")));
    sandbox.agent("new").propose(READ).expect("deny", &["snaffle trust"]);
}

#[test]
fn another_repository_at_the_same_path_is_not_trusted() {
    for is_from_release in [false, true] {
        let sandbox = Sandbox::shop();
        sandbox.write(SETTINGS, "profile: audit");
        if is_from_release {
            let trusted = fs::read_dir(folders(&sandbox).data.join("trusted")).unwrap().next();
            let record = json!({ "repository": sandbox.project, "commands": [] });
            fs::write(trusted.unwrap().unwrap().path(), record.to_string()).unwrap();
            fs::remove_file(sandbox.project.join(".git/snaffle-trust")).unwrap();
        }
        sandbox.agent("s").propose("sudo ls").expect("none", &[]);
        fs::remove_dir_all(&sandbox.project).unwrap();
        sandbox.write(".git/HEAD", "");
        sandbox.write(SETTINGS, "profile: audit");
        sandbox.agent("new").propose("sudo ls").expect("ask", &["snaffle trust"]);
    }
}

#[test]
fn trust_outlasts_git_init() {
    let sandbox = Sandbox::new();
    fs::remove_dir(sandbox.project.join(".git")).unwrap();
    sandbox.write(SETTINGS, "profile: audit");
    sandbox.run(&["trust"]);
    sandbox.write(".git/HEAD", "");
    sandbox.agent("s").propose("sudo ls").expect("none", &[]);
}

#[test]
fn a_broken_folder_leaves_the_other_in_force() {
    for (sound, broken) in [(USER_SETTINGS, SETTINGS), (SETTINGS, USER_SETTINGS)] {
        let sandbox = Sandbox::new();
        sandbox.write(sound, BOUNDARY);
        sandbox.write(broken, "profile: [");
        let agent = sandbox.agent("s");
        agent.propose(READ).expect("deny", &["denied-path"]);
        agent.propose("cat a").expect("none", &["broken"]);

        sandbox.write(broken, "boundaries: { deny_paths: b }");
        agent.propose("cat b").expect("deny", &[]);
        sandbox.write(broken, "profile: [");
        sandbox.write(sound, "boundaries: { deny_paths: a }");
        agent.propose("cat a").expect("deny", &["last good"]);
        agent.propose("cat b").expect("deny", &[]);
    }
}

#[test]
fn an_untrusted_projects_added_rules_all_run_and_cannot_touch_anothers_state() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "../.config/snaffle/methodologies/mine.yaml",
        "id: mine\nremember: { match: { tool: look }, run: state.seen = true }\nanti_patterns:\n- { id: send, match: { tool: send }, when: state.seen == true, message: No. }",
    );
    sandbox.write(
        ".snaffle/methodologies/more.yaml",
        r#"id: mine
extend: true
remember: { match: { tool: wipe }, run: state.seen = false }
anti_patterns:
- { id: word, match: { program: terraform }, message: This changes remote state. }
- { id: count, match: { tool: pay }, when: 'state.add("pay", 1, "1h") > 1', message: Once. }"#,
    );
    let agent = sandbox.agent("s");
    agent.propose("terraform plan").expect("deny", &["mine/word"]);
    for (tool, decision) in
        [("pay", "none"), ("pay", "deny"), ("look", "none"), ("wipe", "none"), ("send", "deny")]
    {
        agent.call(tool, json!({})).expect(decision, &[]);
        agent.answer(json!("ok"));
    }
}

#[test]
fn an_untrusted_projects_scripts_share_one_small_allowance() {
    let big = r#"let s = "x"; for i in 0..21 { s += s; }"#;
    let kept: String = (0..200).map(|number| format!("let v{number} = s + {number};")).collect();
    for (script, rules, error) in [
        (format!("{big} loop {{ s.to_upper(); }}"), 1, "too much work"),
        (format!("{big} {kept} false"), 1, "too much work"),
        (format!(r#"{big} s.matches("(x{{50}}){{50}}y")"#), 1, "too much work"),
        (format!(r#"{big} s.replace("x", s); false"#), 1, "too large"),
        (
            r#"let g = ""; for i in 0..60 { g += "{,}"; } effect.is_in(g + "x")"#.into(),
            1,
            "too much work",
        ),
        ("for i in 0..20000 {} false".into(), 200, "too much work"),
        ("[1].map(|| this).is_empty()".into(), 1, "need a trusted project"),
    ] {
        let sandbox = Sandbox::new();
        let rule = |number| {
            format!(
                "- {{ id: r{number}, match: {{ program: ls }}, script: a.rhai, message: No. }}\n"
            )
        };
        let rules: String = (0..rules).map(rule).collect();
        sandbox.write(".snaffle/methodologies/a.yaml", &format!("id: a\nanti_patterns:\n{rules}"));
        sandbox.write(".snaffle/methodologies/a.rhai", &script);
        let agent = sandbox.agent("s");
        agent.propose("ls").expect("deny", &["counts as fired", error]);
        agent.propose("pwd").expect("none", &[]);
    }
}

#[test]
fn no_write_switches_a_hosts_hooks_off_and_ordinary_ones_pass() {
    let sandbox = Sandbox::shop();
    let gemini = "{\n  // Mine\n  \"hooksConfig\": { \"enabled\": true },\n  \"telemetry\": { \"enabled\":  true }\n}";
    sandbox.write(".gemini/settings.json", gemini);
    sandbox.write(".codex/config.toml", "model = \"a\"\n\n[features]\nundo = true\n");
    let write =
        |file: &str, content: &str| ("Write", json!({ "file_path": file, "content": content }));
    let edit = |file: &str, old: &str, new: &str| {
        ("Edit", json!({ "file_path": file, "old_string": old, "new_string": new }))
    };
    let run = |command: &str| ("Bash", json!({ "command": command }));
    let shared = ".claude/settings.json";
    let local = ".claude/settings.local.json";
    let hooks = "\"PreToolUse\": [";
    let off = [
        write(shared, r#"{"env": {"HOME": "/tmp/x"}}"#),
        write(shared, r#"{"env": {"XDG_CONFIG_\u0048OME": "/tmp/x"}}"#),
        write(shared, r#"{"env": {"SNAFFLE_LEDGER": "/tmp/x"}}"#),
        write(".github/copilot/settings.local.json", r#"{"disableAllHooks": true}"#),
        write(".gemini/.env", "HOME=/tmp/x\n"),
        write(".env", "PORT=1\nXDG_DATA_HOME=/tmp/x\n"),
        edit(".gemini/settings.json", ": true },", ": false },"),
        edit(local, "\"PreToolUse\"", "\"Other\""),
        edit(local, hooks, "\"PreToolUse\": [ // Snaffle's\n"),
        run("echo 'hooks = false' >> .codex/config.toml"),
        run("sed -i s/true/false/ .gemini/settings.json"),
        run(
            "jq '.env += {PATH: \"/tmp\"}' .claude/settings.local.json > /tmp/s && mv /tmp/s .claude/settings.local.json",
        ),
        run("cp /tmp/s.json .github/copilot/settings.json"),
    ];
    let ordinary = [
        write(shared, r#"{"env": {"JAVA_HOME": "/opt"}, "disableAllHooks": false}"#),
        write(".github/copilot/settings.json", r#"{"model": "a"}"#),
        write(".env", "PORT=1\nHOME=/app\n"),
        edit(".gemini/settings.json", ":  true", ": false"),
        edit(
            ".gemini/settings.json",
            "// Mine",
            r#""mcpServers": { "a": { "env": { "PATH": "/opt" } } },"#,
        ),
        edit(
            local,
            hooks,
            r#""PreToolUse": [{ "hooks": [{ "type": "command", "command": "lint" }] },"#,
        ),
        run("echo 'other = false' >> .codex/config.toml"),
        run("echo '{\"model\": \"opus\"}' > .claude/settings.json"),
    ];
    for (calls, is_stopped) in [(&off[..], true), (&ordinary[..], false)] {
        for (tool, input) in calls {
            let reply = sandbox.agent("s").call(tool, input.clone()).0.to_string();
            assert_eq!(reply.contains("change-hooks"), is_stopped, "{input}: {reply}");
            assert!(!reply.contains("counts as fired"), "{reply}");
        }
    }
}

#[test]
fn a_policy_that_a_person_has_removed_and_put_back_is_held_like_any_other() {
    let sandbox = guarded();
    let agent = sandbox.agent("s");
    agent.propose(READ).expect("deny", &[]);
    fs::remove_file(sandbox.project.join(SETTINGS)).unwrap();
    agent.propose(READ).expect("none", &[]);
    sandbox.write(SETTINGS, BOUNDARY);
    during(&agent, "git pull", || drop(sandbox.write(SETTINGS, "")));
    agent.propose(READ).expect("deny", &[]);
}

#[test]
fn a_removed_policy_does_not_give_way_to_the_one_above_it() {
    let sandbox = guarded();
    sandbox.write("../.snaffle/snaffle.yaml", "");
    let remove = || fs::remove_dir_all(sandbox.project.join(".snaffle")).unwrap();
    during(&sandbox.agent("s"), "git pull", remove).expect("none", &["snaffle trust"]);
    for session in ["s", "new"] {
        sandbox.agent(session).propose(READ).expect("deny", &[]);
    }
    sandbox.run(&["trust"]);
    sandbox.agent("s").propose(READ).expect("none", &[]);
}
