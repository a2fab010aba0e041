//! What records add to the counters, and how those are asked about.

use std::borrow::Cow;
use std::ops::RangeInclusive;

const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// The time as the ledger writes it: milliseconds since the Unix epoch.
pub fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

/// Days since the Unix epoch, in UTC, at `time` in milliseconds.
pub fn day_of(time: i64) -> i64 {
    time.div_euclid(MILLISECONDS_PER_DAY)
}

/// The record of a session that a delta is filed under.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    /// Its position in the session, from 1.
    pub position: u64,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// Its project.
    pub project: &'a str,
    /// Its agent, unless that is the main one.
    pub agent: Option<&'a str>,
    /// That agent's role.
    pub role: Option<&'a str>,
}

/// An amount of something.
#[derive(Debug, Clone)]
pub struct CounterDelta<'a> {
    /// The record that it is about, which may be an earlier one than that which brings it.
    pub subject: Subject<'a>,
    /// What is counted.
    pub metric: &'static str,
    /// Which one: a rule, a class, a type of event.
    pub key: Cow<'a, str>,
    /// How many more.
    pub amount: i64,
    /// The record can be looked up by the metric and key, or with a negative amount, no longer can.
    pub is_listed: bool,
    /// Where the amount is added up.
    pub aggregation: Aggregation,
}

/// Where a delta's amount is added up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregation {
    /// With the day's other counters. The metric has few keys.
    SharedRow,
    /// By itself, because the metric's keys have no bound.
    OwnRow,
    /// Nowhere. The delta only lists its record.
    None,
}

/// One counter's amount on one day.
#[derive(Debug, Clone, Copy)]
pub struct Count<'a> {
    /// What is counted.
    pub metric: &'a str,
    /// Which one.
    pub key: &'a str,
    /// Days since the Unix epoch, in UTC.
    pub day: i64,
    /// How many.
    pub amount: i64,
    /// The time of the latest record counted.
    pub latest: i64,
}

/// Which records a question is about. What is not given does not narrow it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RecordFilter {
    /// The project's folder.
    pub project: Option<String>,
    /// The agent's name, or `main`.
    pub agent: Option<String>,
    /// Its role.
    pub role: Option<String>,
    /// The first day, since the Unix epoch.
    pub first_day: Option<i64>,
    /// The last.
    pub last_day: Option<i64>,
}

impl RecordFilter {
    /// The name that stands for the agent that has none.
    pub const MAIN: &str = "main";

    /// Whether `subject` lies within it.
    pub fn admits(&self, subject: &Subject) -> bool {
        let fits = |wanted: &Option<String>, own| wanted.is_none() || wanted.as_deref() == own;
        fits(&self.project, Some(subject.project))
            && fits(&self.agent, subject.agent.or(Some(Self::MAIN)))
            && fits(&self.role, subject.role)
            && self.days().contains(&day_of(subject.time))
    }

    pub(crate) fn days(&self) -> RangeInclusive<i64> {
        self.first_day.unwrap_or(i64::MIN)..=self.last_day.unwrap_or(i64::MAX)
    }
}

impl CounterDelta<'_> {
    /// What it adds to its counter.
    pub fn count(&self) -> Count<'_> {
        let Self { subject, metric, key, amount, .. } = self;
        Count { metric, key, day: day_of(subject.time), amount: *amount, latest: subject.time }
    }
}
