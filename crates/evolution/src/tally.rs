//! Counters, summed in memory.

use std::collections::BTreeMap;

use fnv::FnvHashMap;
use snaffle_engine::Record;
use snaffle_event::Position;
use snaffle_ledger::{Aggregation, Count, RecordFilter};

use crate::{Metric, counter_deltas};

/// Counters by metric and key.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    totals: FnvHashMap<String, FnvHashMap<String, Total>>,
}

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
        let amounts = |tally: &Self| {
            let mut amounts = BTreeMap::new();
            for (metric, keys) in &tally.totals {
                for (key, total) in keys.iter().filter(|(_, total)| total.amount != 0) {
                    amounts
                        .insert([metric.clone(), key.clone()], (total.amount, total.days.clone()));
                }
            }
            amounts
        };
        amounts(self) == amounts(other)
    }
}

impl Tally {
    /// Adds one counter's amount.
    pub fn add(&mut self, count: Count) {
        // Looking first spares nearly every call two allocations.
        let known = self.totals.get_mut(count.metric).and_then(|keys| keys.get_mut(count.key));
        let total = match known {
            Some(total) => total,
            None => {
                let mut charted = Metric::FINDINGS.iter().chain(&[Metric::Actions]);
                let days = charted.any(|metric| metric.name() == count.metric).then(BTreeMap::new);
                let new = Total { amount: 0, latest: count.latest, days };
                let keys = self.totals.entry(count.metric.to_owned()).or_default();
                keys.entry(count.key.to_owned()).or_insert(new)
            }
        };
        total.amount += count.amount;
        total.latest = total.latest.max(count.latest);
        if let Some(days) = &mut total.days {
            *days.entry(count.day).or_default() += count.amount;
        }
    }

    /// Adds what the record at `position` in its session counts for within `scope`.
    pub fn add_record(&mut self, record: &Record, position: Position, scope: &RecordFilter) {
        for delta in counter_deltas(record, position) {
            if delta.aggregation != Aggregation::None && scope.admits(&delta.subject) {
                self.add(delta.count());
            }
        }
    }

    fn total(&self, metric: Metric, key: &str) -> Option<&Total> {
        self.totals.get(metric.name())?.get(key)
    }

    /// The amount under one key.
    pub fn get(&self, metric: Metric, key: &str) -> u64 {
        self.total(metric, key).map_or(0, |total| total.amount.max(0).unsigned_abs())
    }

    /// Each key that has an amount, in order.
    pub fn entries(&self, metric: Metric) -> impl Iterator<Item = (&str, u64)> {
        let totals = self.totals.get(metric.name()).into_iter().flatten();
        let totals = totals.filter(|(_, total)| total.amount > 0);
        let amounts = totals.map(|(key, total)| (key.as_str(), total.amount.unsigned_abs()));
        BTreeMap::from_iter(amounts).into_iter()
    }

    /// The amount under all keys.
    pub fn sum(&self, metric: Metric) -> u64 {
        self.sum_where(metric, |_| true)
    }

    /// The amount under the keys that are wanted.
    pub(crate) fn sum_where(&self, metric: Metric, is_wanted: impl Fn(&str) -> bool) -> u64 {
        self.entries(metric).filter(|(key, _)| is_wanted(key)).map(|(_, amount)| amount).sum()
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
