//! Removes the sessions that are past their retention.

use std::collections::HashMap;
use std::time::Duration;

use serde::Serialize;
use snaffle_evolution::{Archive, Metric, Scope, marks};
use snaffle_ledger::{Order, day_of};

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
    pub fn prune(&self, age: Duration, limit: usize) -> Result<Pruned, Error> {
        let cutoff = jiff::Timestamp::now()
            .as_millisecond()
            .saturating_sub(age.as_millis().try_into().unwrap_or(i64::MAX));
        let mut open = self.open_ledger()?;
        let old = open.read(|ledger| {
            let (scope, mut old) =
                (Scope { last_day: Some(day_of(cutoff)), ..Scope::default() }, Vec::new());
            for id in ledger
                .listed([Metric::Sessions.name(), ""], &scope, u64::MAX, usize::MAX)?
                .into_iter()
                .rev()
            {
                let mut session = String::new();
                ledger.scan(Order::One(id), &mut |link| link.session.clone_into(&mut session))?;
                let length = ledger.session(&session, "none")?.0;
                let last = Archive(ledger).session(&session, length, length)?.pop();
                old.extend(
                    last.filter(|last| last.record.observation.time < cutoff)
                        .map(|_| (session, length)),
                );
                if old.len() >= limit {
                    break;
                }
            }
            Ok(old)
        })?;
        if old.is_empty() {
            return Ok(Pruned::default());
        }
        // The anchor is signed, and must not vouch for a chain that was tampered with.
        let scopes: Vec<_> = if old.len() > FEW {
            vec![None]
        } else {
            old.iter().map(|(session, _)| Some(&**session)).collect()
        };
        let breaks = scopes
            .into_iter()
            .map(|scope| Ok(self.verify(scope, &[])?.chains.breaks))
            .collect::<Result<Vec<_>, Error>>()?
            .concat();
        let (mut pruned, mut ends) = (Pruned::default(), HashMap::new());
        for (session, length) in old {
            if breaks.iter().any(|at| at.session == session) {
                pruned.kept.push(session);
                continue;
            }
            let removed = open.read(|ledger| {
                let records = Archive(ledger).session(&session, 1, length)?;
                let transaction = ledger.begin(&session)?;
                if transaction.length() != length {
                    return Ok(0);
                }
                transaction.prune(
                    records
                        .iter()
                        .flat_map(|stored| marks(&stored.record, stored.position))
                        .collect(),
                )?;
                Ok(records.len() as u64)
            })?;
            if removed > 0 {
                (pruned.sessions, pruned.records) = (pruned.sessions + 1, pruned.records + removed);
                ends.insert(session, length);
            }
        }
        open.read(|ledger| ledger.compact(&ends))?;
        Ok(pruned)
    }
}
