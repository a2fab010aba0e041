//! Counters, summed in memory.

use std::collections::BTreeMap;

use fnv::FnvHashMap;
use snaffle_engine::Record;
use snaffle_ledger::{Count, Kept, Scope};

use crate::{Metric, marks};

/// Counters by metric and key.
#[derive(Debug, Clone, Default)]
pub struct Tally(FnvHashMap<String, FnvHashMap<String, Total>>);

#[derive(Debug, Clone, Default)]
struct Total {
    amount: i64,
    latest: i64,
    /// Kept only for what is charted.
    days: Option<BTreeMap<i64, i64>>,
}

/// Pruning cannot take back a latest time, so only amounts are compared.
impl PartialEq for Tally {
    fn eq(&self, other: &Self) -> bool {
        let amounts = |tally: &Self| -> BTreeMap<_, _> {
            let totals = tally.0.iter().flat_map(|(metric, keys)| {
                keys.iter().map(move |(key, total)| (metric, key, total))
            });
            let totals = totals.filter(|(.., total)| total.amount != 0);
            totals
                .map(|(metric, key, total)| {
                    ([metric.clone(), key.clone()], (total.amount, total.days.clone()))
                })
                .collect()
        };
        amounts(self) == amounts(other)
    }
}

impl Tally {
    /// Adds one counter's amount.
    pub fn add(&mut self, count: Count) {
        // Looking first spares nearly every call two allocations.
        let total = match self.0.get_mut(count.metric).and_then(|keys| keys.get_mut(count.key)) {
            Some(total) => total,
            None => {
                let is_charted = Metric::FINDINGS
                    .iter()
                    .chain(&[Metric::Actions])
                    .any(|metric| metric.name() == count.metric);
                let new =
                    Total { amount: 0, latest: count.latest, days: is_charted.then(BTreeMap::new) };
                self.0
                    .entry(count.metric.to_owned())
                    .or_default()
                    .entry(count.key.to_owned())
                    .or_insert(new)
            }
        };
        (total.amount, total.latest) =
            (total.amount + count.amount, total.latest.max(count.latest));
        if let Some(days) = &mut total.days {
            *days.entry(count.day).or_default() += count.amount;
        }
    }

    /// Adds what the record at `position` in its session counts for within `scope`.
    pub fn add_record(&mut self, record: &Record, position: u64, scope: &Scope) {
        let marks = marks(record, position);
        let counted =
            marks.iter().filter(|mark| mark.kept != Kept::Nowhere && scope.admits(&mark.subject));
        counted.for_each(|mark| self.add(mark.count()));
    }

    fn total(&self, metric: Metric, key: &str) -> Option<&Total> {
        self.0.get(metric.name())?.get(key)
    }

    /// The amount under one key.
    pub fn get(&self, metric: Metric, key: &str) -> u64 {
        self.total(metric, key).map_or(0, |total| total.amount.max(0).unsigned_abs())
    }

    /// Each key that has an amount, in order.
    pub fn entries(&self, metric: Metric) -> impl Iterator<Item = (&str, u64)> {
        let totals =
            self.0.get(metric.name()).into_iter().flatten().filter(|(_, total)| total.amount > 0);
        totals
            .map(|(key, total)| (key.as_str(), total.amount.unsigned_abs()))
            .collect::<BTreeMap<_, _>>()
            .into_iter()
    }

    /// The amount under all keys.
    pub fn sum(&self, metric: Metric) -> u64 {
        self.entries(metric).map(|(_, amount)| amount).sum()
    }

    /// For actions and findings: each day with its amount.
    pub fn days(&self, metric: Metric, key: &str) -> impl Iterator<Item = (i64, u64)> {
        let days =
            self.total(metric, key).into_iter().flat_map(|total| total.days.iter().flatten());
        days.map(|(day, amount)| (*day, amount.unsigned_abs()))
    }

    pub(crate) fn latest(&self, metric: Metric, key: &str) -> Option<i64> {
        self.total(metric, key).map(|total| total.latest)
    }
}
