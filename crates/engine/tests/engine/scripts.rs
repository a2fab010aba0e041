//! What a script's tree, and not its text, says about how it is run.

use serde_json::json;
use snaffle_event::Decision;

use crate::session::{Session, expect};

#[test]
fn a_condition_that_passes_the_effect_to_a_function_is_tried_on_each_effect() {
    let methodology = "id: own\nactivate: { when: 'session.exists(effect)' }\nguidance: It exists.";
    let mut session = Session::with_methodology("", methodology);
    let new = session.write("src/tax.py");
    assert_eq!(
        (new.notices, new.context.unwrap_or_default().contains("It exists.")),
        (vec![], false)
    );
    let mut session = Session::with_methodology("", methodology);
    let old = session.edit("src/cart.py", "x = 2");
    assert_eq!((old.notices, old.context.unwrap().contains("It exists.")), (vec![], true));
}

#[test]
fn the_word_effect_in_a_text_or_a_comment_does_not_make_a_rule_one_about_effects() {
    let rule = r#"{ id: side, hook: stop, when: 'event.text.contains("side effect") /* no effect.kind */', message: No. }"#;
    let mut session = Session::with_methodology("", &format!("id: own\nanti_patterns: [{rule}]"));
    let stop = json!({ "type": "stop", "text": "It has one side effect." });
    expect(&session.send(stop).verdict, Decision::Deny, "own/side");
}

#[test]
fn a_script_runs_again_in_a_parents_role_only_if_it_reads_the_role() {
    let methodology = r#"
        id: own
        anti_patterns:
          - { id: intern, match: { tool: Write }, when: 'event["role"] == "intern"', message: No. }
          - { id: cap, match: { tool: Read }, when: 'state.add("reads by role", 1, "1h") > 1', message: No. }"#;
    let mut session = Session::with_methodology("", methodology);
    session.send(json!({ "type": "session_start", "role": "intern" }));
    session.agent = Some("child");
    session.send(json!({ "type": "session_start", "role": "do" }));
    expect(&session.write("a.py"), Decision::Deny, "own/intern");
    assert_eq!(
        [session.read("a.py").decision, session.read("b.py").decision],
        [Decision::Allow, Decision::Deny]
    );
}
