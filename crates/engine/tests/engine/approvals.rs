//! What arbitration makes of an objection: requests and grants, the cap on stops, and pauses.

use serde_json::json;
use snaffle_engine::{Answer, FindingOutcome, Grant, Note, Observed, Occurrence};
use snaffle_event::{Decision, Verdict};

use crate::session::{Session, expect};

fn push(session: &mut Session) -> Verdict {
    session.call("push", "Bash", json!({ "command": "git push --force origin main" }))
}

fn answer(session: &mut Session, request: &str, refused: bool) -> Vec<Note> {
    let grant = Grant {
        request: request.into(),
        by: "ann".into(),
        lasts: 60_000,
        refused,
        ..Grant::default()
    };
    session.report(Occurrence::Control(Observed::Approval(grant))).notes
}

#[test]
fn a_grant_lets_one_call_through_and_counts_as_an_override() {
    let mut session = Session::new("");
    let request = push(&mut session).request.unwrap();
    assert_eq!(push(&mut session).request.as_ref(), Some(&request));
    let notes = answer(&mut session, &request, false);
    assert!(
        notes
            .iter()
            .any(|note| matches!(note, Note::Outcome { now: FindingOutcome::Overridden, .. }))
    );
    assert_eq!(session.state().answer(&request, 0), Answer::Granted { by: "ann".into() });
    assert_eq!(
        [push(&mut session).decision, push(&mut session).decision],
        [Decision::Allow, Decision::Ask]
    );
}

#[test]
fn a_refusal_denies_the_call_that_waited() {
    let mut session = Session::new("");
    let request = push(&mut session).request.unwrap();
    answer(&mut session, &request, true);
    expect(&push(&mut session), Decision::Deny, "refused");
}

#[test]
fn no_grant_lifts_a_pause() {
    let mut session = Session::new("");
    let request = push(&mut session).request.unwrap();
    answer(&mut session, &request, false);
    session.order(json!({ "action": "pause" }));
    expect(&push(&mut session), Decision::Deny, "paused");
    session.order(json!({ "action": "resume" }));
    assert_eq!(push(&mut session).decision, Decision::Allow);
}

#[test]
fn a_stop_is_blocked_twice_without_work_and_work_starts_that_count_again() {
    use Decision::{Deny, Warn};
    let mut session = Session::new("");
    session.write("src/a.py");
    assert_eq!([(); 3].map(|()| session.stop().decision), [Deny, Deny, Warn]);
    session.write("src/b.py");
    assert_eq!(session.stop().decision, Deny);
}
