//! What calls for a check, and what covers it, for each of the three requirements.

use std::time::Duration;

use serde_json::json;
use snaffle_engine::{DueCheck, Occurrence, ToolReply};
use snaffle_event::Decision;

use crate::session::{PROJECT, Session, expect};

/// A session with one of each requirement, all of them met.
fn settled() -> Session {
    let mut session = Session::new("checks: [make lint]");
    session.order(json!({ "action": "set_goal", "objective": "Green", "checks": ["make test"] }));
    session.read("src/cart.py");
    session.pass("make test");
    assert_eq!(owed(&mut session), "");
    session
}

/// Which of the requirements are not met.
fn owed(session: &mut Session) -> String {
    let all = [
        ("completion", !session.state().unverified(session.agent).is_empty()),
        ("checks", !session.due().is_empty()),
        ("gate", session.field("goal").contains("make test")),
    ];
    Vec::from_iter(all.into_iter().filter(|(_, is_owed)| *is_owed).map(|(name, _)| name)).join(" ")
}

#[test]
fn each_kind_of_change_calls_for_the_requirements_that_state_it() {
    type Change = fn(&mut Session) -> snaffle_event::Verdict;
    let changes: [(&str, Change, &str); 9] = [
        ("code", |s| s.edit("src/cart.py", "x = 2"), "completion checks gate"),
        ("configuration", |s| s.write("shop.toml"), "completion checks gate"),
        ("a comment", |s| s.edit("src/cart.py", "x = 1  # one"), "checks gate"),
        ("an experiment", |s| s.write("repro.py"), "gate"),
        ("a page", |s| s.write("index.html"), "checks"),
        ("a document", |s| s.write("README.md"), ""),
        ("build output", |s| s.write("dist/app.js"), ""),
        ("an install", |s| s.pass("pip install requests"), "gate"),
        ("a read", |s| s.read("src/tax.py"), ""),
    ];
    let mut session = settled();
    for (name, change, expected) in changes {
        assert!(!change(&mut session).decision.blocks(), "{name}");
        assert_eq!(owed(&mut session), expected, "{name}");
        session.pass("make lint");
        session.pass("make test");
        assert_eq!(owed(&mut session), "", "after {name}");
    }
}

#[test]
fn any_check_meets_the_completion_gate_and_only_their_own_command_meets_the_others() {
    let mut session = settled();
    session.edit("src/cart.py", "x = 2");
    session.pass("pytest");
    assert_eq!(owed(&mut session), "checks gate");
    session.pass("make test");
    assert_eq!(owed(&mut session), "checks");
}

#[test]
fn a_prompt_leaves_only_the_gates_owed() {
    let mut session = settled();
    session.edit("src/cart.py", "x = 2");
    session.prompt();
    assert_eq!(owed(&mut session), "gate");
}

#[test]
fn deleting_its_own_file_takes_a_change_back_for_the_completion_gate_alone() {
    let mut session = settled();
    session.write("src/tax.py");
    session.pass("rm src/tax.py");
    assert_eq!(owed(&mut session), "checks gate");
}

#[test]
fn a_comment_after_an_edit_does_not_hide_the_edit() {
    let mut session = settled();
    session.edit("src/cart.py", "x = 2");
    session.edit("src/cart.py", "x = 1  # one");
    assert_eq!(session.field("unverified_code"), "src/cart.py");
}

#[test]
fn a_check_covers_only_the_changes_before_it_on_its_line() {
    let mut session = settled();
    session.pass("make test && sed -i s/1/2/ src/cart.py");
    assert_eq!(owed(&mut session), "completion checks gate");
    session.pass("sed -i s/2/3/ src/cart.py && make test");
    assert_eq!(owed(&mut session), "checks");
}

#[test]
fn a_check_that_began_before_an_edits_result_does_not_meet_the_policys_check() {
    let mut session = settled();
    session.call("edit", "Write", json!({ "file_path": "src/tax.py", "content": "x = 1" }));
    session.call("lint", "Bash", json!({ "command": "make lint" }));
    session.result("edit", true, "");
    session.result("lint", true, "");
    assert_eq!(owed(&mut session), "checks gate");
}

#[test]
fn a_failed_run_takes_back_a_gates_pass_and_no_other() {
    let mut session = settled();
    session.edit("src/cart.py", "x = 2");
    session.pass("make lint");
    session.pass("make test");
    session.fail("make lint");
    session.fail("make test");
    assert_eq!(owed(&mut session), "gate");
}

#[test]
fn a_gates_pass_does_not_outlast_a_change_made_between_two_goals() {
    let mut session = settled();
    session.order(json!({ "action": "clear_goal" }));
    session.edit("src/cart.py", "x = 2");
    session.order(json!({ "action": "set_goal", "objective": "Again", "checks": ["make test"] }));
    assert_eq!(owed(&mut session), "completion checks gate");
}

#[test]
fn a_child_answers_for_its_own_changes_and_the_main_agent_for_all() {
    let mut session = Session::new("");
    session.write("src/a.py");
    session.agent = Some("child");
    session.write("src/b.py");
    assert_eq!(session.field("unverified_code"), "src/b.py");
    session.agent = None;
    assert_eq!(session.field("unverified_code"), "src/a.py, src/b.py");
}

#[test]
fn a_checks_failure_holds_a_stop_until_the_next_change_calls_for_it_again() {
    let mut session = Session::new("checks: [{ name: docs, run: make docs, paths: ['*.md'] }]");
    session.write("src/cart.py");
    assert!(session.due().is_empty());
    session.write("README.md");
    session.run_due(false);
    expect(&session.stop(), Decision::Deny, "failed-check");
    session.write("README.md");
    assert_eq!(session.field("failed_checks"), "");
    session.run_due(true);
    assert!(session.due().is_empty());
}

#[test]
fn a_check_that_is_a_script_fails_by_its_own_exit_status() {
    struct Script;
    impl snaffle_effects::Facts for Script {
        fn text(&self, _: &str) -> Option<String> {
            Some("[ -f ok ] || exit 1\necho done".into())
        }
    }
    let mut session = Session::new("checks: [sh test.sh]");
    session.disk = &Script;
    session.write("src/tax.py");
    let state = session.state();
    let check = DueCheck::new("sh test.sh".into(), PROJECT.into(), Duration::ZERO, &state);
    let reply = ToolReply { output: "", ok: Some(false), exit_code: Some(1) };
    session.report(Occurrence::Check(&check, reply));
    assert_eq!(session.field("last_test"), "failed");
}

#[test]
fn no_unchecked_change_is_forgotten_and_a_pass_leaves_the_log_small() {
    let mut session = Session::new("checks: [make lint]");
    for number in 0..150 {
        session.write(&format!("src/part{number}.py"));
    }
    assert_eq!(session.state().unverified(None).len(), 150);
    session.pass("pytest");
    assert_eq!(session.due(), ["make lint"]);
    assert!(session.rows[&(String::new(), "evidence".into())].len() < 600);
    assert!(session.keyed.keys().all(|(scope, _)| scope != ".evidence"));
}
