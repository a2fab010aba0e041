//! What settings and scripts can say: exceptions, limits, history, state and guidance.

use std::{fs, thread};

use serde_json::json;
use snaffle::{Decision, Event, EventBody, Runtime};

use crate::policy::{APPLY, FILE, RELEASE_SAFETY};
use crate::sandbox::Sandbox;

const SETTINGS: &str = ".snaffle/snaffle.yaml";

fn rule(when: &str) -> String {
    format!(
        "id: mine\nanti_patterns:\n- id: rule\n  match: {{ tool: pay }}\n  message: No.\n  when: '{when}'\n"
    )
}

#[test]
fn an_exception_covers_only_what_it_names_and_needs_trust() {
    let settings = "exceptions: [{ rule: safe-operations, command: 'rm -rf src*' }, { rule: least-privilege, path: /etc/shop }]";
    let (trusted, untrusted) = (Sandbox::shop(), Sandbox::new());
    trusted.write(SETTINGS, settings);
    for (command, decision) in [
        ("rm -rf src", "none"),
        ("rm -rf ./src/ src/a", "none"),
        ("rm -rf src/../tests", "ask"),
        ("rm -rf src tests", "ask"),
        ("rm -rf src; rm -rf tests", "ask"),
        ("touch /etc/shop/a", "none"),
        ("touch /etc/shop/a /etc/b", "ask"),
    ] {
        trusted.agent(command).propose(command).expect(decision, &[]);
    }
    untrusted.write(SETTINGS, settings);
    untrusted.agent("s").propose("touch /etc/shop/a").expect("ask", &["snaffle trust"]);
}

#[test]
fn one_line_gives_a_rate_limit_or_an_order() {
    let sandbox = Sandbox::shop();
    sandbox.write(SETTINGS, "tools: { sms: { limit: 2/hour }, deploy: { after: verify } }");
    let agent = sandbox.agent("s");
    for decision in ["none", "none", "deny"] {
        agent.call("sms", json!({})).expect(decision, &[]);
    }
    agent.call("deploy", json!({})).expect("deny", &["verify"]);
    agent.call("verify", json!({}));
    agent.send("PostToolUseFailure", json!({ "tool_use_id": "t", "error": "no" }));
    agent.call("deploy", json!({})).expect("deny", &[]);
    agent.call("verify", json!({ "again": true }));
    agent.answer(json!("ok"));
    agent.call("deploy", json!({})).expect("none", &[]);
}

#[test]
fn a_projects_counter_stays_exact_across_sessions_and_processes() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &rule(r#"state.project.add(event.input.to, event.input.sum, "1h") > 100"#));
    let pay = |session: &str, to: &str, sum: u32| {
        sandbox.agent(session).call("pay", json!({ "to": to, "sum": sum })).decision() == "none"
    };
    let passed = thread::scope(|scope| {
        let runs: Vec<_> = (0..8)
            .map(|session| scope.spawn(move || pay(&session.to_string(), "ann", 30)))
            .collect();
        runs.into_iter().map(|run| run.join().unwrap()).filter(|passed| *passed).count()
    });
    // The denied calls have used none of the limit.
    assert!(passed == 3 && pay("9", "ann", 10) && !pay("9", "ann", 1) && pay("9", "bob", 100));
}

#[test]
fn closures_can_use_what_the_script_is_already_using() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &rule(r#"state.a = 1; state.project.b = 2; state.keys().some(|key| state.keys().some(|other| state[other] == 1)) && event.effects.all(|step| event.tool == "pay") && state.project.b == 2"#));
    sandbox.agent("s").call("pay", json!({})).expect("deny", &["]: No."]);
}

#[test]
fn an_extension_adds_a_rule_and_keeps_the_others() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &rule("true").replace("id: mine", "id: safe-operations\nextend: true"));
    let agent = sandbox.agent("s");
    agent.call("pay", json!({})).expect("deny", &["safe-operations/rule", "This is required."]);
    agent.propose("rm -rf /").expect("deny", &["catastrophic-delete"]);
}

#[test]
fn a_methodology_goes_back_to_sleep_and_guidance_has_a_budget() {
    let sandbox = Sandbox::shop();
    sandbox.write(
        FILE,
        &RELEASE_SAFETY.replace("{ effect: exec }", "{ tool: freeze }\nsleep: { tool: thaw }"),
    );
    sandbox.write(SETTINGS, "guidance_budget: 20");
    let agent = sandbox.agent("s");
    let woken = agent.call("freeze", json!({}));
    woken.expect("none", &["guidance_budget"]);
    woken.lacks("release pipeline");
    agent.propose(APPLY).expect("deny", &[]);
    agent.call("thaw", json!({}));
    agent.propose(APPLY).expect("none", &[]);
}

#[test]
fn instructions_and_skills_are_given_only_where_the_host_does_not() {
    let sandbox = Sandbox::shop();
    sandbox.write("AGENTS.md", "\u{feff}Use tabs.\r\n");
    sandbox.write(
        ".agents/skills/ship/SKILL.md",
        "---\r\nname: ship\r\ndescription: Releasing.\r\n---\r\n",
    );
    sandbox.write(
        ".claude/skills/own/SKILL.md",
        "---\nname: own\ndescription: Known to the host.\n---\n",
    );
    let start = |session| sandbox.agent(session).send("SessionStart", json!({}));
    let reply = start("a");
    reply.expect("none", &["Use tabs.", "Releasing."]);
    reply.lacks("Known to the host");
    sandbox.write("CLAUDE.md", "@AGENTS.md");
    start("b").lacks("Use tabs.");
}

#[test]
fn scripts_in_one_process_each_go_by_their_own_policys_file_kinds() {
    let sandbox = Sandbox::new();
    let [plain, own] = [("plain", ""), ("own", "file_kinds: { test: { folders: qa } }")].map(
        |(folder, settings)| {
            let script = "[event.input.file].some(|file| file.is_test())";
            sandbox.write(format!("{folder}/methodologies/mine.yaml"), &rule(script));
            sandbox.write(format!("{folder}/snaffle.yaml"), settings);
            Runtime::builder().policy_folder(sandbox.project.join(folder)).build()
        },
    );
    for (runtime, file, decision) in [
        (&plain, "qa/cart.py", Decision::Allow),
        (&own, "qa/cart.py", Decision::Deny),
        (&own, "src/cart.py", Decision::Allow),
        (&plain, "tests/cart.py", Decision::Deny),
    ] {
        let call =
            EventBody::ToolCall { id: None, tool: "pay".into(), input: json!({ "file": file }) };
        assert_eq!(runtime.handle(&Event::new("s", call)).decision, decision, "{file}");
    }
}

#[test]
fn the_library_follows_a_folder_and_keeps_the_last_good_policy() {
    let sandbox = Sandbox::new();
    let (folder, file) = (sandbox.project.join("rules"), "rules/methodologies/mine.yaml");
    let runtime = Runtime::builder().policy_folder(&folder).build();
    let call = |tool: &str, input| {
        runtime.handle(&Event::new("s", EventBody::ToolCall { id: None, tool: tool.into(), input }))
    };
    let pay = || call("pay", json!({}));
    assert!(pay().reason().unwrap().contains("no such folder"));
    for (text, decision) in [
        (rule("false"), Decision::Allow),
        (rule("true"), Decision::Deny),
        (rule("true &&"), Decision::Deny),
        (rule("false"), Decision::Allow),
    ] {
        sandbox.write(file, &text);
        assert_eq!(pay().decision, decision, "{text}");
    }
    assert_eq!(
        call(
            "Write",
            json!({ "file_path": folder.join("snaffle.yaml"), "content": "profile: audit" })
        )
        .decision,
        Decision::Deny
    );

    // Whichever version an event meets, it meets a whole one.
    let versions = ["true", "1 == 1"].map(rule);
    sandbox.write(file, &versions[0]);
    thread::scope(|scope| {
        scope.spawn(|| {
            versions.iter().cycle().take(20).for_each(|text| {
                fs::rename(sandbox.write("next", text), sandbox.project.join(file)).unwrap()
            })
        });
        (0..20).for_each(|_| assert_eq!(pay().findings[0].rule, "mine/rule"));
    });
}

#[test]
fn limits_orders_and_options_apply_to_programs() {
    let sandbox = Sandbox::shop();
    sandbox.write(SETTINGS, "tools: { curl: { limit: 1/hour }, make ship: { after: make test } }\nboundaries: { deny_programs: [ls -la, git push --tags] }");
    for (command, decision) in [
        ("curl example.com", "none"),
        ("curl example.com; curl example.org", "deny"),
        ("make ENV=a ship", "deny"),
        ("make test; make ship", "deny"),
        ("make test && make ship", "none"),
        ("ls -al", "deny"),
        ("ls -l", "none"),
        ("git push origin --tags", "deny"),
    ] {
        sandbox.agent(command).propose(command).expect(decision, &[]);
    }
}

#[test]
fn an_amount_is_a_number_however_it_is_written() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &rule("event.input.sum > 500"));
    for (sum, decision) in [
        (json!(900), "deny"),
        (json!("900"), "deny"),
        (json!("500.5"), "deny"),
        (json!("$900"), "deny"),
        (json!("90"), "none"),
    ] {
        sandbox.agent("s").call("mcp__shop__pay", json!({ "sum": sum })).expect(decision, &[]);
    }
}

#[test]
fn settings_work_as_people_spell_them() {
    let sandbox = Sandbox::shop();
    for (settings, denied, allowed) in [
        (
            "boundaries: { deny_hosts: ['https://a.test/', .b.test, 'c.test:443'] }",
            &["curl a.test", "curl x.b.test", "curl https://c.test/"][..],
            "curl d.test",
        ),
        (
            "boundaries: { deny_paths: [$HOME/docs, 'app/[id]'] }",
            &["cat ~/docs/a", "cat 'app/[id]/a'"],
            "cat docs/a",
        ),
        ("boundaries: { read_only_paths: . }", &["touch a", "touch src/a"], "touch /tmp/a"),
        (
            "boundaries: { deny_programs: [/usr/bin/curl, ./deploy.sh] }",
            &["curl a.test", "./deploy.sh"],
            "ls",
        ),
        ("tools: { git push: deny, curl: deny }", &["git -C . push", "curl a.test"], "git status"),
        ("tools: { git: deny, git status: allow }", &["git log"], "git status -s"),
    ] {
        sandbox.write(SETTINGS, settings);
        let agent = sandbox.agent(settings);
        denied.iter().for_each(|command| agent.propose(command).expect("deny", &["boundary-enf"]));
        agent.propose(allowed).expect("none", &[]);
    }
    sandbox.write(SETTINGS, "tools: { bash: deny }");
    sandbox.agent("s").propose("ls").expect("deny", &["is not allowed"]);
}

#[test]
fn a_methodology_in_a_subfolder_applies_with_the_script_beside_it() {
    let sandbox = Sandbox::shop();
    let methodology = RELEASE_SAFETY.replace("when: '", "script: prod.rhai # '");
    sandbox.write(".snaffle/methodologies/ops/release.yaml", &methodology);
    sandbox.write(".snaffle/methodologies/ops/prod.rhai", "true");
    sandbox.write(".snaffle/methodologies/dev/prod.rhai", "false");
    sandbox.agent("s").propose(APPLY).expect("deny", &["direct-apply"]);
}

#[test]
fn what_could_do_nothing_is_refused_with_its_place() {
    for (file, text, expected) in [
        (
            SETTINGS,
            "boundaries:\n  deny_hosts:\n  - a.test\n  - b.test/x",
            "snaffle.yaml:4:5: only whole hosts",
        ),
        (SETTINGS, "boundaries:\n  deny_paths: $DATA/keys", "snaffle.yaml:2:15: `$DATA` is not"),
        (SETTINGS, "tools:\n  Bash(git push:*): deny", "snaffle.yaml:2:"),
        (
            FILE,
            &RELEASE_SAFETY.replace("kubectl }", "kubectl, flag: force }"),
            "yaml:7:38: an option",
        ),
        (".snaffle/rules/a.yaml", RELEASE_SAFETY, "this folder is not read"),
        (".snaffle.yaml", "profile: strict", "it is not read here"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, text);
        let ran = sandbox.run(&["check"]);
        assert!(ran.status == Some(1) && ran.err.contains(expected), "{ran:?}");
    }
}

#[test]
fn an_unfetched_submodule_is_no_empty_policy() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.project.join(".snaffle")).unwrap();
    assert_eq!(sandbox.run(&["check"]).status, Some(0));
    sandbox.write(".gitmodules", "[submodule \"policy\"]\n\tpath = .snaffle\n");
    assert!(sandbox.run(&["check"]).err.contains(".gitmodules:2:1"));
    sandbox.agent("s").propose("touch a").expect("deny", &["git submodule update"]);
}

#[test]
fn a_pause_holds_whatever_the_policy_says() {
    for settings in ["profile: audit", "rules: { bounded-loops: off }"] {
        let sandbox = Sandbox::shop();
        sandbox.write(SETTINGS, settings);
        let agent = sandbox.agent("s");
        agent.prompt("Go.");
        sandbox.run(&["pause", "s"]);
        agent.propose("ls").expect("deny", &["paused"]);
        sandbox.run(&["resume", "s"]);
        agent.propose("ls").expect("none", &[]);
    }
}
