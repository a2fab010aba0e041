//! What holds of any text that is read as a plan. The property test and the fuzz target both check it.

use snaffle_plan::{Closure, Plan};

/// Reads, checks, summarises and closes `text`.
pub(crate) fn plan(text: &str) {
    let plan = Plan::read(text);
    let report = plan.check();
    let lines = 1..=plan.text().lines().count().max(1);
    for remark in report.problems.iter().chain(&report.advice) {
        assert!(lines.contains(&remark.line), "{remark}");
    }

    let summary = plan.summary();
    assert_eq!(summary.changes_from(&summary), []);
    assert_eq!(summary.terms.breaches(&summary.terms), []);
    assert!(plan.commands().iter().all(|command| !command.is_empty()));

    let closed =
        plan.closed(Closure { auditor: "Ada", evidence: "All passed.", date: "2026-03-01" });
    assert!(closed.contains("- Evidence: All passed."));
    let changes = Plan::read(&closed).changes_from(&plan);
    assert!(changes.iter().all(|remark| remark.line > 0));
}
