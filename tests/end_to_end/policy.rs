//! Policy files: loading, editing, overlaying and trusting them.

use serde_json::json;

use crate::sandbox::Sandbox;

pub(crate) const FILE: &str = ".snaffle/methodologies/release-safety.yaml";
pub(crate) const RELEASE_SAFETY: &str = r#"id: release-safety
title: Release carefully
activate: { effect: exec }
guidance: Production changes go through the release pipeline.
anti_patterns:
  - id: direct-apply
    match: { program: kubectl }
    when: '"apply" in effect.args && "prod" in effect.args'
    message: This applies to production directly.
    next: Open a release pull request.
    examples:
      fires: ["kubectl apply -n prod -f app.yaml"]
      passes: ["kubectl apply -n staging -f app.yaml"]
"#;
pub(crate) const APPLY: &str = "kubectl apply -n prod -f app.yaml";

#[test]
fn the_built_in_policy_is_whole_and_passes_its_own_examples() {
    let sandbox = Sandbox::new();
    let summary = sandbox.run(&["check", "--json"]).json();
    assert_eq!(
        [&summary["principles"], &summary["methodologies"], &summary["patterns"]],
        [41, 20, 28]
    );
    assert_eq!(sandbox.run(&["test", "--json"]).json()["failures"], json!([]));
}

#[test]
fn editing_a_methodology_changes_the_next_verdict() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.propose(APPLY).expect("none", &[]);
    sandbox.write(FILE, RELEASE_SAFETY);
    agent
        .propose(APPLY)
        .expect("deny", &["release-safety/direct-apply", "Open a release pull request."]);
    // The same length, in the same second.
    sandbox.write(FILE, &RELEASE_SAFETY.replace("\"prod\" in", "\"live\" in"));
    agent.propose(APPLY).expect("none", &[]);
    assert_eq!(sandbox.run(&["test"]).status, Some(1));

    sandbox.write(FILE, &RELEASE_SAFETY.replace("when: '", "script: prod.rhai # '"));
    for (script, decision) in [("effect.args.len() > 2", "deny"), ("effect.args.len() < 2", "none")]
    {
        sandbox.write(".snaffle/methodologies/prod.rhai", script);
        agent.propose(APPLY).expect(decision, &[]);
    }
}

#[test]
fn a_methodology_sleeps_until_its_condition_holds_and_guides_once() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &RELEASE_SAFETY.replace("{ effect: exec }", "{ tool: deploy_* }"));
    let agent = sandbox.agent("s");
    assert!(agent.propose(APPLY).0.is_null());
    agent.call("deploy_web", json!({})).expect("none", &["release pipeline"]);
    assert!(agent.call("deploy_web", json!({})).0.is_null());
    agent.propose(APPLY).expect("deny", &[]);
    agent.send("SessionStart", json!({ "source": "compact" }));
    agent.call("deploy_web", json!({})).expect("none", &["release pipeline"]);
}

#[test]
fn files_as_people_save_them_give_the_same_verdict() {
    let saved = format!("\u{feff}# 发布规则\n{RELEASE_SAFETY}").replace('\n', "\r\n");
    let sandbox = Sandbox::shop();
    sandbox.write(".snaffle/methodologies/Release.YML", &saved);
    sandbox.write(".snaffle/methodologies/later.yaml", "# nothing yet\n");
    sandbox.write(".snaffle/methodologies/.#Release.yaml", "an editor's lock: [");
    sandbox.write(".snaffle/snaffle.yaml", "rules:\ntools:\nwritable:\n");
    sandbox.agent("s").propose(APPLY).expect("deny", &["direct-apply"]);
}

#[test]
fn the_policy_is_the_same_in_a_subfolder_and_a_worktree() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, RELEASE_SAFETY);
    sandbox.write(
        "../feature/.git",
        &format!("gitdir: {}/.git/worktrees/feature\n", sandbox.project.display()),
    );
    for folder in ["src", "../feature"] {
        let mut agent = sandbox.agent(folder);
        agent.cwd.push(folder);
        agent.propose(APPLY).expect("deny", &["direct-apply"]);
    }
}

#[test]
fn an_untrusted_project_can_only_tighten() {
    let sandbox = Sandbox::new();
    sandbox.write(FILE, RELEASE_SAFETY);
    sandbox.write(
        ".snaffle/snaffle.yaml",
        "profile: audit\nrules: { least-privilege: off, index-first: deny }\nwritable: /\n",
    );
    let agent = sandbox.agent("s");
    agent.propose("sudo ls").expect("ask", &["snaffle trust", "profile: audit"]);
    assert!(agent.propose("sudo ls").0["systemMessage"].is_null());
    agent.propose("ls -R").expect("deny", &[]);
    agent.propose(APPLY).expect("deny", &[]);

    sandbox.run(&["trust"]);
    assert!(agent.propose(APPLY).0.is_null());
    assert_eq!(sandbox.run(&["report", "--json"]).json()["recent_violations"][0]["would"], "deny");
}

#[test]
fn the_most_specific_tool_permission_decides() {
    let sandbox = Sandbox::shop();
    sandbox.write(
        ".snaffle/snaffle.yaml",
        "tools: { 'mail_*': deny, 'mail_send*': ask, mail_read: allow }",
    );
    let agent = sandbox.agent("s");
    for (tool, decision) in
        [("mail_purge", "deny"), ("mail_send_all", "ask"), ("mail_read", "none"), ("other", "none")]
    {
        agent.call(tool, json!({})).expect(decision, &[]);
    }
}

#[test]
fn a_call_in_doubt_is_not_repeated_or_claimed_until_it_is_looked_up() {
    let sandbox = Sandbox::shop();
    let tools = "tools:\n  lookup_order: { effect: read }\n  refund: { effect: mutate, key: order_id, verified_by: lookup_order }";
    sandbox.write(".snaffle/snaffle.yaml", tools);
    let agent = sandbox.agent("s");
    agent.call("refund", json!({ "order_id": 7 })).expect("none", &[]);
    agent.send("PostToolUseFailure", json!({ "tool_use_id": "t", "error": "request timed out" }));
    agent
        .call("refund", json!({ "order_id": "7" }))
        .expect("deny", &["repeat-in-doubt", "lookup_order"]);
    agent.stop("Your refund is on its way.").expect("block", &["claim-in-doubt"]);
    agent.stop("The request timed out, and I am checking.").expect("none", &[]);
    for (order, decision) in [(8, "deny"), (7, "none")] {
        agent.call("lookup_order", json!({ "order_id": order }));
        agent.answer(json!("not refunded"));
        agent.call("refund", json!({ "order_id": 7 })).expect(decision, &[]);
    }
}

#[test]
fn mistakes_are_refused_with_their_place_and_cause() {
    let changed = |old, new| (FILE, RELEASE_SAFETY.replace(old, new));
    let constitution = |text: &str| {
        (".snaffle/constitution.yaml", format!("principles:\n- id: mine\n  text: Mine.\n{text}"))
    };
    let aliases: String = (1..12)
        .map(|n| format!("\n      - &a{n} [{}]", format!("*a{},", n - 1).repeat(9)))
        .collect();
    for ((file, text), expected) in [
        (changed("guidance", "guidence"), "release-safety.yaml:4:1: unknown field `guidence`"),
        (changed("effect: exec", "effect: exce"), "did you mean `exec`?"),
        (changed("&& \"prod\" in effect.args", "&& ("), "release-safety.yaml:8:39: in Rhai:"),
        (
            changed("in effect.args &&", "in effect.arg &&"),
            "8:30: `effect` has no field `arg`; did you mean `args`?",
        ),
        (changed("when: '", "when: sleep(9) # '"), "8:11: there is no function `sleep`"),
        (changed("when: '", "when: session.red(\"a\") # '"), "did you mean `read`?"),
        (changed("when: '", "script: gone.rhai # '"), "8:13: there is no script `gone.rhai`"),
        (
            changed("    next", "    principle: risk-warnings\n    next"),
            "10:16: there is no principle `risk-warnings`",
        ),
        (changed("    next", "    hook: stop\n    next"), "10:11: this rule can never fire"),
        (changed("title: Release", "title: [Release"), "release-safety.yaml:2:"),
        (changed("passes: [", &format!("passes:\n      - &a0 x{aliases}\n#")), "repetition limit"),
        (
            constitution("  methodologies: [index-frist]"),
            "constitution.yaml:4:19: there is no methodology `index-frist`",
        ),
        (constitution(""), "constitution.yaml:2:3: `mine` is bound to no methodology"),
        (
            (".snaffle/snaffle.yaml", "rules:\n  index-first/full-travesal: off".into()),
            "did you mean `index-first/full-traversal`?",
        ),
        ((".snaffle/snaffle.yaml", "tools: { a: deny, a: allow }".into()), "duplicate entry"),
        ((".snaffle/release.yaml", RELEASE_SAFETY.into()), "release.yaml: it is not read here"),
        (
            changed("when: '", "when: !session.searched # '"),
            "8:11: YAML reads `!session.searched` as a tag",
        ),
        (changed("when: '", "when: \"a\" in effect.args # '"), "put single quotes around"),
        (changed("when: '", "when: state.private # '"), "`private` is a reserved word"),
        (changed("when: '", "when: true and false # '"), "write `&&`"),
        (changed("when: '", "when: event.tool == 'ab' # '"), "double quotes"),
        (changed("when: '", "when: event.tool = \"a\" # '"), "`==` compares"),
        (changed("when: '", "when: session.count(\"a\", 60) > 1 # '"), "length of time as text"),
        (changed("    next", "\tnext"), "indent with spaces"),
        (changed("id: release", "```yaml\nid: release"), "remove the Markdown fence"),
        (changed("id: release", "id:\u{a0}release"), "not a plain one"),
        (
            (".snaffle/snaffle.yaml", "stop_rounds: \"3\" # three".into()),
            "whole number; remove the quotes",
        ),
        ((".snaffle/snaffle.yaml", "profile: STRICT".into()), "did you mean `strict`?"),
        ((FILE, "#".repeat(2 << 20)), "larger than the limit"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(file, &text);
        let ran = sandbox.run(&["check"]);
        assert!(
            ran.status == Some(1) && ran.err.contains(expected),
            "expected {expected:?}, got {}",
            ran.err
        );
    }
}

#[test]
fn scripts_have_the_everyday_language() {
    let sandbox = Sandbox::shop();
    let script = r#"let n = 0; for i in 0..3 { n += i; } for arg in effect.args { n -= 1; }
        -n == 2 && 7 / 2.0 > 3 && abs(-1) == 1 && parse_int("4") % 3 == 1 && !("a" + 1 != "a1")
        && #{ a: [1] }.a + [2] == [1, 2] && `${n}`.len() == 2 && event.input.missing == () && "Ab".to_lower().like("a*")"#;
    sandbox.write(FILE, &RELEASE_SAFETY.replace("when: '", "script: all.rhai # '"));
    sandbox.write(".snaffle/methodologies/all.rhai", script);
    sandbox.agent("s").propose(APPLY).expect("deny", &["This applies to production directly."]);
}

#[test]
fn an_edited_copy_of_a_built_in_methodology_replaces_it() {
    let sandbox = Sandbox::shop();
    let copy = include_str!("../../methodologies/systematic-debugging.yaml")
        .replace("This changes {{", "Hands off {{");
    sandbox.write(".snaffle/methodologies/mine.yaml", &copy);
    let agent = sandbox.agent("s");
    agent.fail("pytest", crate::agent::FAILURE);
    agent.edit("src/cart.py", "0.9", "0.81").expect("deny", &["Hands off src/cart.py"]);
}

#[cfg(unix)]
#[test]
fn an_untrusted_policy_cannot_quote_a_private_file_through_a_link() {
    let sandbox = Sandbox::new();
    let private = sandbox.write(sandbox.home.join("private"), "hunter22");
    let link = sandbox.write(".snaffle/other", "").with_file_name("snaffle.yaml");
    std::os::unix::fs::symlink(private, link).unwrap();
    let reply = sandbox.agent("s").propose("touch a");
    assert!(reply.decision() == "deny" && !reply.0.to_string().contains("hunter22"), "{reply:?}");
}
