//! Reads a ledger as records, counters and the records behind counters.

use std::collections::BTreeSet;

use snaffle_engine::{FindingOutcome, Record, State};
use snaffle_event::Position;
use snaffle_ledger::{Ledger, RecordFilter, Result, ScanOrder};
use snaffle_policy::Policy;

use crate::{Metric, RecentIncident, RecentViolation, Report, Tally};

const RECENT_VIOLATIONS: usize = 20;
const RECENT_INCIDENTS: usize = 8;

/// A ledger, for reading.
#[derive(Clone, Copy)]
pub struct Archive<'a> {
    /// For what is not about records, such as its counters' rows.
    pub ledger: &'a Ledger,
}

/// A record with its place.
#[derive(Debug, Clone)]
pub struct Stored {
    /// Its place among all records, in the order of their arrival.
    pub id: u64,
    /// Its place in its session, from 1.
    pub position: Position,
    /// The record.
    pub record: Record,
}

/// The counters that a figure is the sum of.
#[derive(Debug, Clone, Default)]
pub struct Figure {
    /// Each one's metric and key.
    pub counters: Vec<(Metric, String)>,
}

impl Figure {
    /// One counter.
    pub fn of(metric: Metric, key: &str) -> Self {
        Self { counters: vec![(metric, key.to_owned())] }
    }

    /// Each of `tally`'s listed counters of `metrics` whose key `is_wanted`.
    pub fn within(tally: &Tally, metrics: &[Metric], is_wanted: impl Fn(&str) -> bool) -> Self {
        let mut counters = Vec::new();
        for &metric in metrics {
            let keys = tally.entries(metric).map(|(key, _)| key);
            let wanted = keys.filter(|key| metric.is_listed(key) && is_wanted(key));
            counters.extend(wanted.map(|key| (metric, key.to_owned())));
        }
        Self { counters }
    }
}

impl Archive<'_> {
    /// The counters within `scope`.
    pub fn tally(self, scope: &RecordFilter) -> Result<Tally> {
        let mut tally = Tally::default();
        self.ledger.counts(scope, &mut |count| tally.add(count))?;
        Ok(tally)
    }

    /// The report on `scope`, with `policy` supplying the names and bindings.
    pub fn report(self, scope: &RecordFilter, policy: &Policy) -> Result<Report> {
        let tally = &self.tally(scope)?;
        let actions = Figure::within(tally, &[Metric::Actions], |_| true);
        let violations = self.latest(&actions, scope, RECENT_VIOLATIONS)?;
        let incidents =
            self.latest(&Figure::of(Metric::FailedChecks, ""), scope, RECENT_INCIDENTS)?;
        let findings =
            |stored: &Stored| Vec::from_iter(RecentViolation::of(&stored.record, stored.position));
        Ok(Report {
            recent_violations: violations.iter().flat_map(findings).collect(),
            recent_incidents: incidents.iter().filter_map(RecentIncident::of).collect(),
            changes: self.changes(scope, tally)?,
            ..Report::new(tally, scope, policy)
        })
    }

    /// The report on the events of the job `trace`, which are counted afresh.
    pub fn report_on_trace(
        self,
        trace: &str,
        scope: &RecordFilter,
        policy: &Policy,
    ) -> Result<Report> {
        let joined =
            self.latest(&Figure::of(Metric::Joined, trace), &RecordFilter::default(), usize::MAX)?;
        let sessions: BTreeSet<_> =
            joined.iter().map(|stored| &stored.record.observation.session).collect();
        let mut tally = Tally::default();
        for session in &sessions {
            self.scan(ScanOrder::Within(session, 1, u64::MAX), |stored| {
                if stored.record.observation.trace.as_deref() == Some(trace) {
                    tally.add_record(&stored.record, stored.position, scope);
                }
            })?;
        }
        let mut report = Report::new(&tally, scope, policy);
        if *scope == RecordFilter::default() {
            report.totals.sessions = sessions.len() as u64;
        }
        Ok(report)
    }

    /// The latest `limit` records that `figure` counts, the newest first.
    pub fn latest(
        self,
        figure: &Figure,
        scope: &RecordFilter,
        limit: usize,
    ) -> Result<Vec<Stored>> {
        self.behind(figure, scope, u64::MAX, limit)
    }

    /// The same among those whose id is below `before`.
    pub fn behind(
        self,
        figure: &Figure,
        scope: &RecordFilter,
        before: u64,
        limit: usize,
    ) -> Result<Vec<Stored>> {
        let mut ids = BTreeSet::new();
        for (metric, key) in &figure.counters {
            ids.extend(self.ledger.listed([metric.name(), key], scope, before, limit)?);
        }
        let mut records = Vec::new();
        for id in ids.into_iter().rev().take(limit) {
            self.scan(ScanOrder::One(id), |stored| records.push(stored))?;
        }
        Ok(records)
    }

    /// Whether that counter counts the record with this id.
    pub fn is_behind(self, id: u64, metric: Metric, key: &str) -> Result<bool> {
        Ok(self.ledger.listed([metric.name(), key], &RecordFilter::default(), id + 1, 1)? == [id])
    }

    /// What became of the finding of `rule` in the record with this id.
    pub fn outcome(self, id: u64, rule: &str) -> Result<FindingOutcome> {
        for &outcome in FindingOutcome::ALL {
            if self.is_behind(id, Metric::of_outcome(outcome), rule)? {
                return Ok(outcome);
            }
        }
        Ok(FindingOutcome::Open)
    }

    /// The records of `session` from the position `first` to `last`.
    pub fn session(self, session: &str, first: u64, last: u64) -> Result<Vec<Stored>> {
        let mut records = Vec::new();
        self.scan(ScanOrder::Within(session, first, last), |stored| records.push(stored))?;
        Ok(records)
    }

    /// How many records `session` has had.
    pub fn length(self, session: &str) -> Result<u64> {
        // No state is stored under this scope, so none is read.
        let (length, _) = self.ledger.session(session, "none")?;
        Ok(length)
    }

    /// What the agents of `session` share, as it is now.
    pub fn state(self, session: &str) -> Result<State> {
        let (length, parts) = self.ledger.session(session, State::SHARED)?;
        Ok(State::restore(length, parts))
    }

    /// A record that no longer parses is left to `audit verify`, and must not take a report down.
    pub fn scan(self, order: ScanOrder, mut visit: impl FnMut(Stored)) -> Result<()> {
        self.ledger.scan(order, &mut |link| {
            if let Ok(record) = serde_json::from_slice(link.body) {
                visit(Stored { id: link.id, position: Position(link.position), record });
            }
        })
    }
}
