//! A session that release 0.1.0 stored goes on where it was.
//!
//! `format_1.json` holds its rows. Under `SETTINGS` and `REFUNDS`, it was given a goal with two gates, had a refund of
//! 60 time out, failed `pytest` twice with a fix to `src/cart.py` in between, passed the gate `curl -f localhost`, and was paused.

use serde_json::{Value, json};
use snaffle_event::Decision;

use crate::calls::BILLING;
use crate::session::{Session, expect};

const SETTINGS: &str = "checks: [make lint]";
const REFUNDS: &str = r#"
    id: own
    anti_patterns:
      - { id: cap, match: { tool: refund }, when: 'state.add("paid", event.input.amount, "100d") > 100', message: No. }"#;

fn stored() -> Session {
    let fixture: Value = serde_json::from_str(include_str!("format_1.json")).unwrap();
    let mut session = Session::with_methodology(&format!("{BILLING}{SETTINGS}"), REFUNDS);
    session.events = fixture["events"].as_u64().unwrap();
    for (scope, rows) in fixture["rows"].as_object().unwrap() {
        for (name, value) in rows.as_object().unwrap() {
            session.rows.insert((scope.clone(), name.clone()), value.to_string());
        }
    }
    session
}

fn resumed() -> Session {
    let mut session = stored();
    session.order(json!({ "action": "resume" }));
    session
}

#[test]
fn it_stays_paused_until_a_person_resumes_it() {
    expect(&stored().read("src/tax.py"), Decision::Deny, "paused");
    assert_eq!(resumed().read("src/tax.py").decision, Decision::Allow);
}

#[test]
fn its_incident_keeps_its_count_and_gates_a_blind_fix() {
    let mut session = resumed();
    assert_eq!(session.state().incidents(None).next().unwrap().failed_fixes(), 1);
    expect(&session.edit("src/cart.py", "x = 9"), Decision::Deny, "fix-without-analysis");
}

#[test]
fn its_call_stays_in_doubt_and_its_counter_counts_on() {
    let mut session = resumed();
    assert_eq!(session.field("in_doubt"), "refund 7");
    expect(
        &session.call("over", "refund", json!({ "order": 8, "amount": 41 })),
        Decision::Deny,
        "own/cap",
    );
    assert_eq!(
        session.call("within", "refund", json!({ "order": 9, "amount": 40 })).decision,
        Decision::Allow
    );
}

#[test]
fn its_goal_and_its_three_lists_of_evidence_carry_over() {
    let mut session = resumed();
    assert!(
        session.field("goal").contains(r#""owed": ["make test"]"#),
        "{}",
        session.field("goal")
    );
    assert_eq!(session.field("unverified_code"), "src/cart.py");
    assert_eq!(session.due(), ["make lint"]);
    assert_eq!(
        [session.field("last_test"), session.field("task")],
        ["failed", "Make the totals right."]
    );

    session.pass("make lint");
    assert_eq!((session.field("unverified_code"), session.due()), (String::new(), vec![]));
    session.write("src/tax.py");
    assert!(session.field("goal").contains(r#""owed": ["make test", "curl -f localhost"]"#));
}
