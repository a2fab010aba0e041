//! What each record adds to the counters. The metrics' names are part of the stored format.

use std::collections::BTreeMap;

use snaffle_engine::{Note, Record};
use snaffle_event::{Decision, Finding, HookPoint, named_enum};
use snaffle_ledger::Count;

pub(crate) const MILLISECONDS_PER_DAY: i64 = 86_400_000;
pub(crate) const VIOLATION: &str = "violation";
pub(crate) const INCIDENT: &str = "incident";

named_enum! {
    /// What is counted, and by what key.
    pub(crate) enum Metric {
        Sessions = "sessions",
        /// By type.
        Events = "events",
        /// Calls, stops and any other event with a finding, by what became of them: `clean` or a level.
        Actions = "actions",
        /// This and the next three are findings, by rule.
        Denied = "deny",
        Asked = "ask",
        Warned = "warn",
        Shadowed = "shadow",
        /// By rule.
        Unmet = "unmet",
        /// By methodology.
        Woke = "woke",
        /// This and the next are incidents, by class.
        Opened = "opened",
        Closed = "closed",
        /// Calls that were sent again after a wait for a person.
        Resumed = "resumed",
        /// Calls of tools that the policy did not describe, by tool.
        Undescribed = "undescribed",
        /// Characters of findings and guidance given to agents.
        Injected = "injected",
    }
}

pub(crate) const CLEAN: &str = "clean";

impl Metric {
    pub(crate) fn of(decision: Decision) -> Self {
        match decision {
            Decision::Deny => Self::Denied,
            Decision::Ask => Self::Asked,
            Decision::Warn => Self::Warned,
            Decision::Allow => Self::Shadowed,
        }
    }
}

/// What `record` adds to the counters. `is_first` says that it opens its session.
pub fn counts(record: &Record, is_first: bool) -> Vec<Count> {
    let day = record.observation.time.div_euclid(MILLISECONDS_PER_DAY);
    let count = |metric: Metric, key: &str, amount| Count {
        day,
        metric: metric.name().into(),
        key: key.into(),
        amount,
    };
    let (hook, verdict) = (record.observation.hook_point(), &record.judgement.verdict);
    let mut counts = vec![count(Metric::Events, hook.name(), 1)];
    counts.extend(is_first.then(|| count(Metric::Sessions, "", 1)));
    let call = record.observation.call().filter(|_| hook == HookPoint::ToolCall);
    let resumes = call.is_some_and(|call| call.resumes);
    if resumes {
        counts.push(count(Metric::Resumed, "", 1));
    } else if !verdict.findings.is_empty() {
        counts.push(count(Metric::Actions, Metric::of(verdict.decision).name(), 1));
    } else if matches!(hook, HookPoint::ToolCall | HookPoint::Stop) {
        counts.push(count(Metric::Actions, CLEAN, 1));
    }
    let undescribed = call.filter(|call| call.undescribed && !resumes);
    counts.extend(undescribed.map(|call| count(Metric::Undescribed, &call.tool, 1)));
    counts.extend(
        new_findings(record).map(|finding| count(Metric::of(finding.decision), &finding.rule, 1)),
    );
    counts.extend(
        verdict.for_agent().map(|text| count(Metric::Injected, "", text.chars().count() as u64)),
    );
    counts.extend(record.judgement.notes.iter().filter_map(|note| match note {
        Note::Woke { methodology } => Some(count(Metric::Woke, methodology, 1)),
        Note::IncidentOpened { trace, .. } => Some(count(Metric::Opened, &trace.class, 1)),
        Note::IncidentClosed { class } => Some(count(Metric::Closed, class, 1)),
        Note::GateUnmet { rule } => Some(count(Metric::Unmet, rule, 1)),
        Note::Slept { .. }
        | Note::Joined { .. }
        | Note::IncidentDropped { .. }
        | Note::IncidentSetAside { .. }
        | Note::Reminded { .. }
        | Note::Approved { .. } => None,
    }));
    counts
}

/// A call that resumes was counted when it was first asked about, unless it is now denied.
fn new_findings(record: &Record) -> impl Iterator<Item = &Finding> {
    let resumes = record.observation.call().is_some_and(|call| call.resumes);
    let findings = record.judgement.verdict.findings.iter();
    findings.filter(move |finding| !resumes || finding.decision == Decision::Deny)
}

/// The label of the record at which a session joins the job `trace`.
pub(crate) fn joining(trace: &str) -> String {
    format!("trace {trace}")
}

/// The labels under which a report looks `record` up.
pub fn tags(record: &Record) -> Vec<String> {
    let opens = record
        .judgement
        .notes
        .iter()
        .any(|note| matches!(note, Note::IncidentOpened { gates: true, .. }));
    let violates = new_findings(record).next().is_some();
    let joins = record.judgement.notes.iter().filter_map(|note| match note {
        Note::Joined { trace } => Some(joining(trace)),
        _ => None,
    });
    let fixed = [violates.then_some(VIOLATION), opens.then_some(INCIDENT)];
    fixed.into_iter().flatten().map(str::to_owned).chain(joins).collect()
}

/// Counters summed in memory.
#[derive(Debug, Clone, Default)]
pub struct Tally(BTreeMap<(String, String, i64), u64>);

impl Extend<Count> for Tally {
    fn extend<I: IntoIterator<Item = Count>>(&mut self, counts: I) {
        for count in counts {
            *self.0.entry((count.metric, count.key, count.day)).or_default() += count.amount;
        }
    }
}

impl Tally {
    /// Each key, day and amount of one metric.
    pub(crate) fn entries(&self, metric: Metric) -> impl Iterator<Item = (&str, i64, u64)> {
        let from = self.0.range((metric.name().to_owned(), String::new(), i64::MIN)..);
        from.take_while(move |((name, ..), _)| name == metric.name())
            .map(|((_, key, day), amount)| (key.as_str(), *day, *amount))
    }

    pub(crate) fn sum(&self, metric: Metric, wanted: impl Fn(&str) -> bool) -> u64 {
        self.entries(metric).filter(|(key, ..)| wanted(key)).map(|(.., amount)| amount).sum()
    }
}
