//! The health report. docs/report.md gives each figure's formula.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use snaffle_engine::Record;
use snaffle_event::HookPoint;
use snaffle_ledger::{Ledger, Order, Result};
use snaffle_policy::{Dimension, Policy};

use crate::tally::{CLEAN, MILLISECONDS_PER_DAY, Metric, counts, joining};
use crate::{RecentIncident, RecentViolation, Tally, recent};

const FINDINGS: [Metric; 4] = [Metric::Denied, Metric::Asked, Metric::Warned, Metric::Shadowed];

/// How agents have behaved under the policy.
#[derive(Debug, Clone, Serialize)]
pub struct Report {
    /// The percentage of actions that drew no finding, or nothing if there were no actions.
    pub health: Option<f64>,
    /// The sample behind every other figure.
    pub totals: Totals,
    /// Every rule that has fired, the most frequent first.
    pub top_violations: Vec<Violations>,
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
    /// Characters of findings and guidance given to agents.
    pub characters_injected: u64,
}

/// How often one rule has fired.
#[derive(Debug, Clone, Serialize)]
pub struct Violations {
    /// The rule's full id.
    pub rule: String,
    /// Its principle in today's policy.
    pub principle: Option<String>,
    /// Findings at every level.
    pub count: u64,
    /// Those that denied.
    pub denied: u64,
    /// Those that asked.
    pub asked: u64,
    /// Those that warned.
    pub warned: u64,
    /// Those that were held back.
    pub shadowed: u64,
}

/// What one methodology has done.
#[derive(Debug, Clone, Serialize)]
pub struct MethodologyHealth {
    /// Its id.
    pub id: String,
    /// Its heading.
    pub title: String,
    /// How many rules it has in today's policy.
    pub rules: u64,
    /// For how many agents it woke.
    pub woke: u64,
    /// Its rules' findings.
    pub violations: u64,
    /// Those that denied or asked.
    pub blocked: u64,
}

/// How one principle is enforced and kept.
#[derive(Debug, Clone, Serialize)]
pub struct PrincipleHealth {
    /// Its id.
    pub id: String,
    /// What it governs.
    pub dimension: Dimension,
    /// What it asks.
    pub text: String,
    /// The methodologies that it is bound to.
    pub methodologies: Vec<String>,
    /// The rules that enforce it. With none, agents get only guidance.
    pub rules: Vec<String>,
    /// Those rules' findings.
    pub violations: u64,
}

/// The failures of one class.
#[derive(Debug, Clone, Serialize)]
pub struct IncidentClass {
    /// The pattern's id.
    pub class: String,
    /// Incidents opened.
    pub opened: u64,
    /// Incidents whose check or tool then succeeded.
    pub closed: u64,
}

/// A tool whose calls all count as `mutate`, for want of a description.
#[derive(Debug, Clone, Serialize)]
pub struct UndescribedTool {
    /// Its name.
    pub tool: String,
    /// How often it was called.
    pub calls: u64,
}

/// One day's actions.
#[derive(Debug, Clone, Serialize)]
pub struct Day {
    /// The date, in UTC.
    pub date: String,
    /// Its actions.
    pub actions: u64,
    /// The percentage of them that drew no finding.
    pub health: Option<f64>,
}

impl Report {
    /// The report on everything in `ledger`, with `policy` supplying the names and bindings.
    pub fn read(ledger: &dyn Ledger, policy: &Policy) -> Result<Self> {
        let mut tally = Tally::default();
        tally.extend(ledger.counts()?);
        let (recent_violations, recent_incidents) =
            (recent::violations(ledger)?, recent::incidents(ledger)?);
        Ok(Self { recent_violations, recent_incidents, ..Self::new(&tally, policy) })
    }

    /// The report on the events of the job `trace`, in whichever sessions.
    pub fn of_trace(ledger: &dyn Ledger, policy: &Policy, trace: &str) -> Result<Self> {
        let joined = recent::records(ledger, &joining(trace), usize::MAX)?;
        let sessions: BTreeSet<_> =
            joined.iter().map(|record| &record.observation.session).collect();
        let mut tally = Tally::default();
        for session in sessions {
            let mut is_first = true;
            ledger.scan(Order::Within(session, 1, u64::MAX), &mut |link| {
                let record = serde_json::from_slice::<Record>(link.body).ok();
                if let Some(record) =
                    record.filter(|record| record.observation.trace.as_deref() == Some(trace))
                {
                    tally.extend(counts(&record, std::mem::take(&mut is_first)));
                }
            })?;
        }
        Ok(Self::new(&tally, policy))
    }

    /// The report that counters alone give.
    pub fn new(tally: &Tally, policy: &Policy) -> Self {
        let totals = totals(tally);
        let top_violations = violations(tally, policy);
        Self {
            health: health(tally.sum(Metric::Actions, |key| key == CLEAN), totals.actions),
            totals,
            methodologies: methodologies(tally, policy, &top_violations),
            principles: principles(policy, &top_violations),
            top_violations,
            incidents: incidents(tally),
            undescribed_tools: undescribed_tools(tally, policy),
            days: days(tally),
            recent_violations: Vec::new(),
            recent_incidents: Vec::new(),
        }
    }
}

/// Rounded down, so that 100 means no finding at all.
fn health(clean: u64, actions: u64) -> Option<f64> {
    (clean * 1000).checked_div(actions).map(|tenths| tenths as f64 / 10.0)
}

fn totals(tally: &Tally) -> Totals {
    let all = |metric| tally.sum(metric, |_| true);
    let events = |hook: HookPoint| tally.sum(Metric::Events, |key| key == hook.name());
    let [denied, asked, warned, shadowed] =
        FINDINGS.map(|level| tally.sum(Metric::Actions, |key| key == level.name()));
    Totals {
        sessions: all(Metric::Sessions),
        events: all(Metric::Events),
        tool_calls: events(HookPoint::ToolCall) - all(Metric::Resumed),
        stops: events(HookPoint::Stop),
        actions: all(Metric::Actions),
        denied,
        asked,
        warned,
        shadowed,
        gates_unmet: all(Metric::Unmet),
        characters_injected: all(Metric::Injected),
    }
}

fn violations(tally: &Tally, policy: &Policy) -> Vec<Violations> {
    let mut by_rule = BTreeMap::<&str, [u64; 4]>::new();
    for (level, metric) in FINDINGS.into_iter().enumerate() {
        tally
            .entries(metric)
            .for_each(|(rule, _, amount)| by_rule.entry(rule).or_default()[level] += amount);
    }
    let row = |(rule, levels): (&str, [u64; 4])| {
        let principle =
            policy.rules().find(|known| known.id == rule).and_then(|known| known.principle.clone());
        let [denied, asked, warned, shadowed] = levels;
        Violations {
            rule: rule.to_owned(),
            principle,
            count: levels.iter().sum(),
            denied,
            asked,
            warned,
            shadowed,
        }
    };
    let mut rows: Vec<_> = by_rule.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.count));
    rows
}

/// Those of today's policy, and those that only other projects or earlier policies have had.
fn methodologies(
    tally: &Tally,
    policy: &Policy,
    violations: &[Violations],
) -> Vec<MethodologyHealth> {
    let known = policy.methodologies.iter().map(|methodology| methodology.id.as_str());
    let ids: BTreeSet<_> = known.chain(tally.entries(Metric::Woke).map(|(id, ..)| id)).collect();
    let row = |id: &str| {
        let owns = |rule: &str| rule.split('/').next() == Some(id);
        let own = || violations.iter().filter(|row| owns(&row.rule));
        MethodologyHealth {
            id: id.to_owned(),
            title: policy
                .methodologies
                .iter()
                .find(|known| known.id == id)
                .map_or(id, |known| &known.title)
                .to_owned(),
            rules: policy.rules().filter(|rule| owns(&rule.id)).count() as u64,
            woke: tally.sum(Metric::Woke, |key| key == id),
            violations: own().map(|row| row.count).sum(),
            blocked: own().map(|row| row.denied + row.asked).sum(),
        }
    };
    let mut rows: Vec<_> = ids.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.violations, row.woke)));
    rows
}

fn principles(policy: &Policy, violations: &[Violations]) -> Vec<PrincipleHealth> {
    let rows = policy.principles.iter().map(|principle| {
        let is_own = |other: &Option<String>| other.as_ref() == Some(&principle.id);
        PrincipleHealth {
            id: principle.id.clone(),
            dimension: principle.dimension,
            text: principle.text.clone(),
            methodologies: principle.methodologies.to_vec(),
            rules: policy
                .rules()
                .filter(|rule| is_own(&rule.principle))
                .map(|rule| rule.id.clone())
                .collect(),
            violations: violations
                .iter()
                .filter(|row| is_own(&row.principle))
                .map(|row| row.count)
                .sum(),
        }
    });
    rows.collect()
}

fn incidents(tally: &Tally) -> Vec<IncidentClass> {
    let classes: BTreeSet<_> = tally.entries(Metric::Opened).map(|(class, ..)| class).collect();
    let row = |class: &str| {
        let [opened, closed] =
            [Metric::Opened, Metric::Closed].map(|metric| tally.sum(metric, |key| key == class));
        IncidentClass { class: class.to_owned(), opened, closed }
    };
    let mut rows: Vec<_> = classes.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse(row.opened));
    rows
}

fn undescribed_tools(tally: &Tally, policy: &Policy) -> Vec<UndescribedTool> {
    let mut calls = BTreeMap::<&str, u64>::new();
    for (tool, _, amount) in tally.entries(Metric::Undescribed) {
        *calls.entry(tool).or_default() += amount;
    }
    let still = calls.into_iter().filter(|(tool, _)| policy.catalog.tool(tool).is_none());
    let mut rows: Vec<_> =
        still.map(|(tool, calls)| UndescribedTool { tool: tool.to_owned(), calls }).collect();
    rows.sort_by_key(|row| Reverse(row.calls));
    rows
}

fn days(tally: &Tally) -> Vec<Day> {
    let mut days = BTreeMap::<i64, (u64, u64)>::new();
    for (key, day, amount) in tally.entries(Metric::Actions) {
        let (clean, actions) = days.entry(day).or_default();
        *clean += if key == CLEAN { amount } else { 0 };
        *actions += amount;
    }
    let row = |(day, (clean, actions)): (i64, _)| {
        let midnight =
            jiff::Timestamp::from_millisecond(day * MILLISECONDS_PER_DAY).unwrap_or_default();
        Day { date: midnight.strftime("%F").to_string(), actions, health: health(clean, actions) }
    };
    days.into_iter().map(row).collect()
}
