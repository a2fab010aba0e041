//! An embedder's hook, written with the public interface alone.

use serde_json::json;
use snaffle_engine::{Hook, HookStage, Turn};
use snaffle_event::{Decision, Finding, HookPoint};

use crate::session::{Session, expect};

/// Asks about a commit while a change is unchecked, and counts how often it has.
struct CheckedCommits;

impl Hook for CheckedCommits {
    fn name(&self) -> &str {
        "CheckedCommits"
    }

    fn run(&self, turn: &mut Turn) {
        let observation = turn.observation();
        let unverified = turn.state().unverified(observation.agent.as_deref());
        if observation.text().starts_with("git commit") && !unverified.is_empty() {
            let times = turn.value::<u32>("commits").unwrap_or_default() + 1;
            turn.set_value("commits", &times);
            let repeated = !turn.first_telling("own/unchecked-commit");
            turn.add_finding(Finding {
                rule: "own/unchecked-commit".into(),
                decision: Decision::Ask,
                message: format!("time {times}"),
                repeated,
                ..Finding::default()
            });
        }
    }
}

#[test]
fn a_hook_reads_the_state_keeps_its_own_and_has_its_findings_arbitrated() {
    let mut session = Session::new("");
    session.hooks.mount(&[HookPoint::ToolCall], HookStage::Evaluate, CheckedCommits);
    session.write("src/tax.py");
    for (message, repeated) in [("time 1", false), ("time 2", true)] {
        let verdict = session.pass("git commit -m tax");
        expect(&verdict, Decision::Ask, "unchecked-commit");
        assert_eq!(
            (&*verdict.findings[0].message, verdict.findings[0].repeated),
            (message, repeated)
        );
        assert!(verdict.request.is_some());
    }
    session.pass("pytest");
    assert_eq!(session.pass("git commit -m tax").decision, Decision::Allow);
}

/// Says what it sees.
struct Witness;

impl Hook for Witness {
    fn name(&self) -> &str {
        "Witness"
    }

    fn run(&self, turn: &mut Turn) {
        let has_role = !turn.state().summary().roles.is_empty();
        let verdict = turn.verdict();
        turn.add_notice(format!("{has_role} {} {}", verdict.decision, verdict.request.is_some()));
    }
}

#[test]
fn each_stage_sees_the_work_of_those_before_it() {
    use HookStage::{Arbitrate, Evaluate, Start, Track};
    let mut session = Session::new("");
    for stage in [Arbitrate, Evaluate, Track, Start] {
        session.hooks.mount(&[HookPoint::ToolCall], stage, Witness);
    }
    let input = json!({ "command": "git push --force origin main" });
    let call = json!({ "type": "tool_call", "role": "do", "tool": "Bash", "input": input });
    assert_eq!(
        session.send(call).verdict.notices,
        ["false allow false", "true allow false", "true ask false", "true ask true"]
    );
}
