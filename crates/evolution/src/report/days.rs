//! Health over time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::percentage;
use crate::{CLEAN, Metric, Tally, date_of};

const WEEK: i64 = 7;

/// One day's actions.
#[derive(Debug, Clone, Serialize)]
pub struct Day {
    /// Days since the Unix epoch.
    #[serde(skip)]
    pub number: i64,
    /// The date, in UTC.
    pub date: String,
    /// Its actions.
    pub actions: u64,
    /// The percentage of them that drew no finding.
    pub health: Option<f64>,
    /// Those that were refused.
    pub denied: u64,
    /// Those that needed a person.
    pub asked: u64,
    /// Those that drew only a warning.
    pub warned: u64,
    /// Those that drew only findings which were held back.
    pub shadowed: u64,
}

/// Health in the seven days up to the latest action, against the seven before.
#[derive(Debug, Clone, Serialize)]
pub struct Trend {
    /// The later health less the earlier, in points, if both weeks had actions.
    pub change: Option<f64>,
    /// The later week.
    pub latest: Span,
    /// The earlier.
    pub before: Span,
}

/// Some days' actions.
#[derive(Debug, Clone, Serialize)]
pub struct Span {
    /// The first date.
    pub since: String,
    /// The last.
    pub until: String,
    /// Their actions.
    pub actions: u64,
    /// The percentage of them that drew no finding.
    pub health: Option<f64>,
}

/// For each day: its clean actions, and then those of each level.
fn by_day(tally: &Tally) -> BTreeMap<i64, [u64; 5]> {
    let mut days = BTreeMap::<_, [u64; 5]>::new();
    for (column, key) in [CLEAN].into_iter().chain(Metric::FINDINGS.map(Metric::name)).enumerate() {
        for (day, amount) in tally.days(Metric::Actions, key) {
            days.entry(day).or_default()[column] = amount;
        }
    }
    days
}

pub(super) fn days(tally: &Tally) -> Vec<Day> {
    let row = |(number, counts): (i64, [u64; 5])| {
        let [clean, denied, asked, warned, shadowed] = counts;
        let actions = counts.iter().sum();
        let health = percentage(clean, actions);
        Day { number, date: date_of(number), actions, health, denied, asked, warned, shadowed }
    };
    by_day(tally).into_iter().map(row).collect()
}

pub(super) fn trend(tally: &Tally) -> Option<Trend> {
    let days = by_day(tally);
    let week = |last: i64| {
        let within = || days.range(last - WEEK + 1..=last).map(|(_, counts)| counts);
        let actions = within().flatten().sum();
        let health = percentage(within().map(|[clean, ..]| clean).sum(), actions);
        Span { since: date_of(last - WEEK + 1), until: date_of(last), actions, health }
    };
    let (&last, _) = days.last_key_value()?;
    let [latest, before] = [last, last - WEEK].map(week);
    let change =
        latest.health.zip(before.health).map(|(now, then)| ((now - then) * 10.0).round() / 10.0);
    Some(Trend { change, latest, before })
}
