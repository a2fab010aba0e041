//! Calls that wait for a result, and calls in doubt.

use serde_json::json;
use snaffle_event::Decision;

use crate::session::{Session, expect};

pub(crate) const BILLING: &str = "tools:\n  refund: { effect: mutate, key: order, verified_by: lookup }\n  lookup: { effect: read }\n";

#[test]
fn a_call_in_doubt_is_not_repeated_until_its_own_record_is_looked_up() {
    let mut session = Session::new(BILLING);
    session.use_tool("refund", json!({ "order": 7 }), false, "timed out");
    session.use_tool("lookup", json!({ "order": 8 }), true, "open");
    assert_eq!(session.field("in_doubt"), "refund 7");
    assert_eq!(session.call("again", "refund", json!({ "order": 7 })).decision, Decision::Deny);
    session.use_tool("lookup", json!({ "order": 7 }), true, "open");
    assert_eq!(session.call("third", "refund", json!({ "order": 7 })).decision, Decision::Allow);
}

#[test]
fn a_result_finds_its_call_after_many_others_have_gone_unanswered() {
    let mut session = Session::new("");
    session.call("first", "Write", json!({ "file_path": "src/tax.py", "content": "x = 1" }));
    for number in 0..30 {
        session.call(&number.to_string(), "Read", json!({ "file_path": format!("{number}.py") }));
    }
    assert_eq!(session.field("changed"), "");
    session.result("first", true, "");
    assert_eq!(session.field("changed"), "src/tax.py");
}

#[test]
fn a_check_in_the_background_counts_when_its_log_is_read() {
    let mut session = Session::new("");
    session.write("src/tax.py");
    session.use_tool("Bash", json!({ "command": "pytest > out.log &" }), true, "");
    assert_eq!(
        [session.field("waiting"), session.field("unverified_code")],
        ["true", "src/tax.py"]
    );
    session.pass("cat out.log");
    assert_eq!([session.field("waiting"), session.field("unverified_code")], ["false", ""]);
}

#[test]
fn a_failed_call_is_a_retry_only_while_nothing_has_changed() {
    let mut session = Session::new("");
    session.fail("pytest");
    expect(&session.fail("pytest"), Decision::Warn, "blind-retry");
    session.write("src/tax.py");
    assert_eq!(session.fail("pytest").decision, Decision::Allow);
}
