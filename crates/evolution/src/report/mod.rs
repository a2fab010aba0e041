//! The health report. docs/report.md gives each figure's formula.

mod days;
mod policy;
mod text;

use std::cmp::Reverse;

pub use days::{Day, Span, Trend};
pub use policy::{Flag, MethodologyHealth, Outcomes, PrincipleHealth, RuleHealth};
use serde::Serialize;
use snaffle_event::HookPoint;
use snaffle_ledger::RecordFilter;
use snaffle_policy::Policy;
pub use text::{Table, duration};

use crate::proposals::AppliedChange;
use crate::{CLEAN, Metric, RecentIncident, RecentViolation, Tally};

/// How agents have behaved under the policy.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The percentage of actions that drew no finding, or nothing if there were no actions.
    pub health: Option<f64>,
    /// The latest week against the one before.
    pub trend: Option<Trend>,
    /// The sample behind every other figure.
    pub totals: Totals,
    /// What became of all findings.
    pub outcomes: Outcomes,
    /// Every rule that has had a finding, the most frequent first.
    pub top_violations: Vec<RuleHealth>,
    /// Every rule of today's policy, in its order.
    pub rules: Vec<RuleHealth>,
    /// Every methodology, the most violated first.
    pub methodologies: Vec<MethodologyHealth>,
    /// Every principle, in the constitution's order.
    pub principles: Vec<PrincipleHealth>,
    /// Failures by class, the most frequent first.
    pub incidents: Vec<IncidentClass>,
    /// The tools that were called and that the policy does not describe, the most used first.
    pub undescribed_tools: Vec<UndescribedTool>,
    /// Each day that had actions, in order.
    pub days: Vec<Day>,
    /// The proposals that were applied, before and after, the newest first.
    pub changes: Vec<AppliedChange>,
    /// The latest findings, the newest first.
    pub recent_violations: Vec<RecentViolation>,
    /// The latest failed checks, the newest first.
    pub recent_incidents: Vec<RecentIncident>,
}

/// Counts over everything in the report.
#[derive(Debug, Clone, Serialize)]
pub struct Totals {
    /// Sessions.
    pub sessions: u64,
    /// Events of every type.
    pub events: u64,
    /// Tool calls.
    pub tool_calls: u64,
    /// Attempts to end a turn.
    pub stops: u64,
    /// Calls, stops and any other event that drew a finding.
    pub actions: u64,
    /// Actions that were refused.
    pub denied: u64,
    /// Actions that needed a person.
    pub asked: u64,
    /// Actions that drew only a warning.
    pub warned: u64,
    /// Actions that drew only findings which were held back.
    pub shadowed: u64,
    /// Objections to a stop that ran into the cap.
    pub gates_unmet: u64,
    /// Characters of findings, guidance and traces given to agents.
    pub characters_injected: u64,
}

/// The failures of one class.
#[derive(Debug, Clone, Serialize)]
pub struct IncidentClass {
    /// The pattern's id.
    pub class: String,
    /// Incidents opened.
    pub opened: u64,
    /// Those whose check or tool then succeeded.
    pub closed: u64,
    /// The fixes that a closed one took, on average.
    pub mean_fixes: Option<f64>,
    /// The seconds that it took, on average.
    pub mean_seconds_to_close: Option<f64>,
}

/// A tool whose calls all count as `mutate`, for want of a description.
#[derive(Debug, Clone, Serialize)]
pub struct UndescribedTool {
    /// Its name.
    pub tool: String,
    /// How often it was called.
    pub calls: u64,
}

impl Report {
    /// The report that the counters of `scope` alone give.
    pub fn new(tally: &Tally, scope: &RecordFilter, policy: &Policy) -> Self {
        let totals = totals(tally, scope);
        let (rules, top_violations) = policy::rules(tally, policy);
        Self {
            health: percentage(tally.get(Metric::Actions, CLEAN), totals.actions),
            trend: days::trend(tally),
            outcomes: top_violations.iter().map(|rule| rule.outcomes).sum(),
            methodologies: policy::methodologies(tally, policy, &top_violations, totals.sessions),
            principles: policy::principles(tally, policy, totals.actions),
            totals,
            top_violations,
            rules,
            incidents: incidents(tally),
            undescribed_tools: undescribed_tools(tally, policy),
            days: days::days(tally),
            changes: Vec::new(),
            recent_violations: Vec::new(),
            recent_incidents: Vec::new(),
        }
    }
}

/// Rounded down to a tenth, so that 100 means all.
pub fn percentage(part: u64, whole: u64) -> Option<f64> {
    (part * 1000).checked_div(whole).map(|tenths| tenths as f64 / 10.0)
}

impl Metric {
    /// The metric that counts each session once within `scope`.
    pub fn sessions(scope: &RecordFilter) -> Self {
        match (&scope.agent, &scope.role) {
            (None, None) => Self::Sessions,
            (None, Some(_)) => Self::RoleSessions,
            (Some(_), _) => Self::AgentSessions,
        }
    }
}

fn totals(tally: &Tally, scope: &RecordFilter) -> Totals {
    let events = |hook: HookPoint| tally.get(Metric::Events, hook.name());
    let [denied, asked, warned, shadowed] =
        Metric::FINDINGS.map(|level| tally.get(Metric::Actions, level.name()));
    Totals {
        sessions: tally.sum(Metric::sessions(scope)),
        events: tally.sum(Metric::Events) + tally.sum(Metric::Resumed),
        tool_calls: events(HookPoint::ToolCall),
        stops: events(HookPoint::Stop),
        actions: tally.sum(Metric::Actions),
        denied,
        asked,
        warned,
        shadowed,
        gates_unmet: tally.sum(Metric::Unmet),
        characters_injected: tally.sum(Metric::Injected),
    }
}

fn incidents(tally: &Tally) -> Vec<IncidentClass> {
    let row = |(class, opened): (&str, u64)| {
        let closed = tally.get(Metric::Closed, class);
        let mean = |metric, unit: u64| {
            (closed > 0).then(|| {
                (tally.get(metric, class) as f64 * 10.0 / (closed * unit) as f64).round() / 10.0
            })
        };
        IncidentClass {
            class: class.to_owned(),
            opened,
            closed,
            mean_fixes: mean(Metric::Fixes, 1),
            mean_seconds_to_close: mean(Metric::Closing, 1000),
        }
    };
    let mut rows: Vec<_> = tally.entries(Metric::Opened).map(row).collect();
    rows.sort_by_key(|row| Reverse(row.opened));
    rows
}

fn undescribed_tools(tally: &Tally, policy: &Policy) -> Vec<UndescribedTool> {
    let still =
        tally.entries(Metric::Undescribed).filter(|(tool, _)| policy.catalog.tool(tool).is_none());
    let mut rows: Vec<_> =
        still.map(|(tool, calls)| UndescribedTool { tool: tool.to_owned(), calls }).collect();
    rows.sort_by_key(|row| Reverse(row.calls));
    rows
}
