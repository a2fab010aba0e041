//! Phases, goals and plans.

use serde_json::json;
use snaffle_engine::{Ending, GoalStatus};
use snaffle_event::Decision;

use crate::session::Session;

#[test]
fn a_phase_is_left_only_once_its_gate_has_passed() {
    let workflow = "workflow: release\nworkflows:\n  release: [{ name: build, gates: [make test] }, { name: ship }]";
    let mut session = Session::new(workflow);
    let start = json!({ "type": "phase_start", "phase": "ship" });
    assert_eq!(session.send(start.clone()).verdict.decision, Decision::Deny);
    assert_eq!(session.field("phase"), "build");
    session.pass("make test");
    session.send(start);
    assert_eq!(session.field("phase"), "ship");
}

#[test]
fn a_goal_holds_the_agent_until_its_claim_has_evidence() {
    let mut session = Session::new("");
    session.order(json!({ "action": "set_goal", "objective": "Green", "checks": ["make test"] }));
    let claim = json!({ "type": "stop", "text": "GOAL COMPLETE: `make test` passes" });
    assert_eq!(session.stop().decision, Decision::Deny);
    assert_eq!(session.send(claim.clone()).verdict.decision, Decision::Deny);
    session.pass("make test");
    assert_eq!(session.send(claim).verdict.decision, Decision::Allow);
    let goal = session.state().task_state().goal.clone().unwrap();
    assert_eq!(
        (goal.status, goal.ending, goal.continued),
        (GoalStatus::Complete, Some(Ending::Evidence), 2)
    );
}

#[test]
fn a_goal_ends_at_its_budget_and_leaves_the_agent_only_its_write_up() {
    let mut session = Session::new("");
    session.order(json!({ "action": "set_goal", "objective": "Green", "budget": { "calls": 2 } }));
    session.read("a.py");
    session.read("b.py");
    assert_eq!(
        session.state().task_state().goal.as_ref().unwrap().status,
        GoalStatus::BudgetLimited
    );
    assert_eq!(session.write("src/c.py").decision, Decision::Deny);
    session.prompt();
    assert_eq!(session.write("src/c.py").decision, Decision::Allow);
}

#[test]
fn the_plan_that_an_agent_writes_becomes_the_sessions_and_follows_its_edits() {
    let mut session = Session::new("");
    let plan = "# Task Plan\n\n## Goal\nTax\n\n### Phase 1\n- [ ] rates\n- [ ] rounding\n- **Status:** in_progress\n";
    let open = |session: &Session| {
        session.state().task_state().plan.as_ref().map(|plan| plan.summary.open)
    };
    session.use_tool("Write", json!({ "file_path": "task_plan.md", "content": plan }), true, "");
    let before = open(&session).unwrap();
    let tick = json!({ "file_path": "task_plan.md", "old_string": "[ ] rates", "new_string": "[x] rates" });
    session.use_tool("Edit", tick, true, "");
    assert_eq!(open(&session), Some(before - 1));
}
