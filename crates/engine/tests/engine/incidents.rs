//! A failure, from the incident that it opens to the pass that closes it.

use serde_json::json;
use snaffle_engine::Note;
use snaffle_event::{Decision, Remedy};

use crate::session::{Session, expect};

const GATE: &str = "fix-without-analysis";

fn failed_fixes(session: &Session) -> Vec<u32> {
    session.state().incidents(session.agent).map(|incident| incident.failed_fixes()).collect()
}

#[test]
fn the_bar_rises_with_each_fix_that_fails_and_a_pass_closes_the_incident() {
    let mut session = Session::new("");
    session.fail("pytest");
    expect(&session.edit("src/cart.py", "x = 2"), Decision::Deny, GATE);
    for (fix, count) in [("x = 2", 1), ("x = 3", 2)] {
        session.read("src/cart.py");
        assert_eq!(session.edit("src/cart.py", fix).decision, Decision::Allow);
        session.fail("pytest");
        assert_eq!(failed_fixes(&session), [count]);
    }
    session.read("src/cart.py");
    expect(&session.edit("src/cart.py", "x = 4"), Decision::Deny, GATE);
    let cause = "total() reads the key price, and items have only cost";
    session.send(json!({ "type": "diagnosis", "cause": cause, "evidence": ["src/cart.py:4"] }));
    assert_eq!(session.edit("src/cart.py", "x = 4").decision, Decision::Allow);

    session.call("run", "Bash", json!({ "command": "pytest" }));
    let notes = session.result("run", true, "1 passed").notes;
    assert!(
        notes.iter().any(|note| matches!(note, Note::IncidentClosed { fixes: 3, .. })),
        "{notes:?}"
    );
    assert!(failed_fixes(&session).is_empty());
}

#[test]
fn a_prompt_suspends_an_incident_and_the_same_failure_resumes_its_count() {
    let mut session = Session::new("");
    session.fail("pytest");
    session.read("src/cart.py");
    session.edit("src/cart.py", "x = 2");
    session.fail("pytest");
    session.prompt();
    assert!(failed_fixes(&session).is_empty());
    session.fail("pytest");
    assert_eq!(failed_fixes(&session), [1]);
}

#[test]
fn only_a_child_that_starts_during_an_incident_is_gated_by_it() {
    let mut session = Session::new("");
    session.agent = Some("earlier");
    session.read("README.md");
    session.agent = None;
    session.fail("pytest");
    for (child, expected) in [("earlier", false), ("later", true)] {
        session.agent = Some(child);
        assert_eq!(session.edit("src/cart.py", "x = 2").decision.blocks(), expected, "{child}");
    }
}

#[test]
fn a_providers_errors_use_up_their_remedies_until_the_model_answers() {
    let mut session = Session::new("");
    let mut fail = |answered: bool| {
        if answered {
            session.send(json!({ "type": "model_call", "tokens": 1 }));
        }
        let error = json!({ "type": "error", "message": "429 Too Many Requests. Retry after 7" });
        session.send(error).verdict.recovery.unwrap()
    };
    let first = fail(false);
    assert_eq!((first.action, first.wait_seconds), (Remedy::BackOff, Some(7)));
    assert_eq!(fail(false).attempt, 2);
    assert_eq!(fail(true).attempt, 1);
}
