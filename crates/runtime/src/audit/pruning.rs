//! Removes the sessions that are past their retention.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use snaffle_engine::Record;
use snaffle_evolution::{Archive, Metric, RecordFilter, counter_deltas};
use snaffle_ledger::{Break, ChainedRecord, Ledger, ScanOrder, day_of, now};

use crate::store::ledger_error;
use crate::{Error, Runtime};

/// For more sessions than this, verifying all at once is quicker than each by itself.
const FEW: usize = 8;

/// What pruning has removed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Pruned {
    /// Whole sessions.
    pub sessions: u64,
    /// Their records.
    pub records: u64,
    /// Old sessions that stay, because their chain does not hold and is the evidence of that.
    pub kept: Vec<String>,
}

impl Runtime {
    /// How long it keeps a session after its last event, if it has been told.
    pub fn retention(&self) -> Option<Duration> {
        self.retention
    }

    /// Removes up to `limit` sessions whose last event is older than `age`. Their chains stay verifiable.
    ///
    /// The space goes back to the disk as far as that holds up no agent.
    pub fn prune(&self, age: Duration, limit: usize) -> Result<Pruned, Error> {
        self.open_ledger()?.read(|ledger| {
            let mut progress = Progress::default();
            progress.prune(ledger, age, limit)?;
            if !progress.ends.is_empty() {
                ledger.release_space(false)?;
                ledger.compact(&progress.ends)?;
            }
            Ok(progress.pruned)
        })
    }

    /// As [`prune`](Self::prune) with no limit, and all the space goes back to the disk, even to a full one.
    ///
    /// That may take rewriting the ledger, and until it is done, only reads pass.
    pub fn prune_and_shrink(&self, age: Duration) -> Result<Pruned, Error> {
        let location = self.location()?;
        let mut progress = Progress::default();
        let in_place = self.open_ledger().and_then(|mut open| {
            open.read(|ledger| {
                progress.prune(ledger, age, usize::MAX)?;
                ledger.release_space(true)?;
                ledger.compact(&progress.ends)
            })
        });
        match in_place {
            Err(Error::Ledger { is_file: true, cause, .. }) if cause.is_full() => {
                self.backend.local()?.close_connections();
                let prune = |copy: &mut Ledger| {
                    let mut progress = progress.clone();
                    progress.prune(copy, age, usize::MAX).map(|()| progress)
                };
                let progress =
                    Ledger::prune_elsewhere(location, prune).map_err(ledger_error(location))?;
                self.open_ledger()?.read(|ledger| ledger.compact(&progress.ends))?;
                Ok(progress.pruned)
            }
            done => done.map(|()| progress.pruned),
        }
    }
}

/// What has been pruned so far.
#[derive(Clone, Default)]
struct Progress {
    pruned: Pruned,
    /// The last position of each session.
    ends: HashMap<String, u64>,
}

impl Progress {
    fn prune(
        &mut self,
        ledger: &mut Ledger,
        age: Duration,
        limit: usize,
    ) -> snaffle_ledger::Result<()> {
        let old = old_sessions(ledger, age, limit)?;
        // The anchor is signed, and must not vouch for a chain that was tampered with.
        let mut breaks = Vec::new();
        if old.len() > FEW {
            breaks = breaks_in(ledger, None)?;
        } else {
            for (session, _) in &old {
                breaks.extend(breaks_in(ledger, Some(session))?);
            }
        }
        self.pruned.kept.clear();
        for (session, length) in old {
            if breaks.iter().any(|at| at.session == session) {
                self.pruned.kept.push(session);
                continue;
            }
            let records = Archive { ledger }.session(&session, 1, length)?;
            let transaction = ledger.begin(&session)?;
            if transaction.length() != length || records.is_empty() {
                continue;
            }
            let deltas = records.iter().flat_map(|old| counter_deltas(&old.record, old.position));
            transaction.prune(deltas.collect())?;
            self.pruned.sessions += 1;
            self.pruned.records += records.len() as u64;
            self.ends.insert(session.clone(), length);
        }
        Ok(())
    }
}

/// Up to `limit` sessions whose last event is older than `age`, the oldest first, each with its length.
fn old_sessions(
    ledger: &Ledger,
    age: Duration,
    limit: usize,
) -> snaffle_ledger::Result<Vec<(String, u64)>> {
    let age = age.as_millis().try_into().unwrap_or(i64::MAX);
    let cutoff = now().saturating_sub(age);
    let scope = RecordFilter { last_day: Some(day_of(cutoff)), ..RecordFilter::default() };
    let mut old = Vec::new();
    let newest_first =
        ledger.listed([Metric::Sessions.name(), ""], &scope, u64::MAX, usize::MAX)?;
    for id in newest_first.into_iter().rev() {
        let mut session = String::new();
        ledger.scan(ScanOrder::One(id), &mut |link| link.session.clone_into(&mut session))?;
        let length = Archive { ledger }.length(&session)?;
        let last = Archive { ledger }.session(&session, length, length)?.pop();
        if last.is_some_and(|last| last.record.observation.time < cutoff) {
            old.push((session, length));
        }
        if old.len() >= limit {
            break;
        }
    }
    Ok(old)
}

fn breaks_in(ledger: &Ledger, session: Option<&str>) -> snaffle_ledger::Result<Vec<Break>> {
    let mut must_be_signed = |link: ChainedRecord| {
        serde_json::from_slice::<Record>(link.body).is_ok_and(|record| record.is_milestone())
    };
    let (chains, ()) =
        ledger.verify(session, &ledger.trusted_keys()?, &mut must_be_signed, || Ok(()))?;
    Ok(chains.breaks)
}
