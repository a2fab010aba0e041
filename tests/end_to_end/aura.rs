//! AURA's profiles and logs. The Python tests hold these against the real package.

use serde_json::json;

use crate::crew::pick;
use crate::sandbox::{Ran, Sandbox};

#[test]
fn a_profiles_rules_are_enforced_by_their_exact_names_and_a_misspelt_type_is_refused() {
    let sandbox = Sandbox::shop();
    let rules = json!([
        { "type": "allow_tools", "allow": ["send", "rm", "look*"] }, { "kind": "deny_tools", "tools": ["rm"] },
        { "type": "confirm_before", "actions": ["send"] }, { "type": "max_tokens_per_step", "limit": 100 },
        { "type": "allow_tools", "tools": [] }, { "type": "max_tokens_per_step", "limit": 0 },
    ]);
    let profile =
        json!({ "aura_id": "AURA-0001", "agent_ref": "acme/bot", "rules": rules, "skills": ["a"] })
            .to_string();
    sandbox.write("typo.json", &profile.replace("deny_tools", "deny_tool"));
    assert!(sandbox.run(&["import", "typo.json"]).err.contains("did you mean `deny_tools`"));
    for (right, wrong) in [
        ("actions", "action"),
        (r#""limit":100"#, r#""limt":100"#),
        ("100", "null"),
        ("100", "NaN"),
    ] {
        sandbox.write("typo.json", &profile.replace(right, wrong));
        let refused = sandbox.run(&["import", "typo.json"]).err;
        assert!(refused.contains("typo.json:1:"), "{wrong}: {refused}");
    }
    sandbox.write("bot.json", &profile);
    let out = sandbox.run(&["import", "bot.json"]).out;
    assert!(out.contains("4 rules") && out.contains("Not imported: skills"), "{out}");
    assert_eq!(
        [&["test", "aura-acme-bot"][..], &["import", "bot.json"]]
            .map(|args| sandbox.run(args).status),
        [Some(0), Some(1)]
    );
    let decide = |tool| sandbox.agent("s").call(tool, json!({})).decision().to_owned();
    assert_eq!(
        ["send", "rm", "look*", "lookup", "Send"].map(decide),
        ["ask", "deny", "none", "deny", "deny"]
    );
    sandbox.write(
        "bot.json",
        &json!({ "agent_ref": "acme/bot", "rules": [rules[1], rules[2]] }).to_string(),
    );
    sandbox.run(&["import", "bot.json", "--replace"]);
    assert_eq!(["mcp__t__send", "mcp__t__rm", "mcp__t__form"].map(decide), ["ask", "deny", "none"]);
}

#[test]
fn an_exported_log_verifies_until_a_row_is_edited_put_in_or_cut() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.succeed("ls", "é");
    agent.propose("rm -rf /");
    agent.send("SessionEnd", json!({}));
    let log = sandbox.run(&["audit", "export", "--format", "aura"]).out;
    let rows: Vec<_> = log.lines().collect();
    let verify = |rows: &[&str]| {
        let ran = Ran::with_input(
            &mut sandbox.snaffle(&["audit", "verify", "-", "--json"]),
            rows.join("\n").as_bytes(),
        );
        pick(&ran.out.parse().unwrap(), "ok events is_closed")
    };
    assert!(rows[3].contains("constraint.violated"));
    assert_eq!(verify(&rows), json!([true, 5, true]));
    assert_eq!(verify(&rows[..4]), json!([true, 4, false]));
    for forged in [
        &rows[2].replace('é', "e"),
        &rows[2].replace(r#""prev_hash":""#, r#""prev_hash":"0"#),
        r#"{"content_hash": null}"#,
        rows[3],
    ] {
        assert_eq!(verify(&[rows[0], rows[1], forged]), json!([false, 2, false]), "{forged}");
    }
}
