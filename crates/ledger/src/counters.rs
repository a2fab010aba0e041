//! The counters and their listings. One row holds a day's counters, so an event rewrites one and a report reads few.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::database::{Database, Lock, params};
use crate::{Aggregation, Count, CounterDelta, Ledger, RecordFilter, Result, Subject, day_of};

/// With the parameters 1 to 4, keeps the rows of a scope's project, role and days.
const WITHIN: &str =
    "(?1 IS NULL OR project = ?1) AND (?2 IS NULL OR role = ?2) AND day BETWEEN ?3 AND ?4";
const ROW: &str = "agent = ?1 AND day = ?2 AND project = ?3 AND role = ?4 AND part = ?5";
const ALL_CHILDREN: &str = "*";

/// A metric, a key, an amount and the latest time.
#[derive(Serialize, Deserialize)]
struct StoredCounter<'a>(&'a str, #[serde(borrow)] Cow<'a, str>, i64, i64);

fn stored_name(agent: Option<&str>) -> String {
    agent.map(|name| format!("@{name}")).unwrap_or_default()
}

/// The two stored names that the scope's agent may have, if it names one.
fn agents(scope: &RecordFilter) -> Option<[String; 2]> {
    let name = scope.agent.as_deref()?;
    Some([
        stored_name(Some(name)),
        stored_name(Some(name).filter(|name| *name != RecordFilter::MAIN)),
    ])
}

/// Rows are taken in one order, so that no two writers wait for each other.
pub(crate) fn add(database: &mut dyn Database, deltas: &[CounterDelta]) -> Result<()> {
    let mut rows = BTreeMap::<_, Vec<&CounterDelta>>::new();
    for delta in deltas {
        let Subject { agent, time, project, role, .. } = delta.subject;
        let part = match delta.aggregation {
            Aggregation::None => continue,
            Aggregation::SharedRow => String::new(),
            Aggregation::OwnRow => format!("{} {}", delta.metric, delta.key),
        };
        // A child's amounts also go into one row for all children.
        for agent in [stored_name(agent)].into_iter().chain(agent.map(|_| ALL_CHILDREN.into())) {
            let row = (agent, day_of(time), project, role.unwrap_or_default(), part.clone());
            rows.entry(row).or_default().push(delta);
        }
    }
    for ((agent, day, project, role, part), deltas) in rows {
        let row = params![&*agent, day, project, role, &*part];
        database.lock(Lock::on([&*agent, &day.to_string(), project, role, &part]))?;
        let sql = format!("SELECT counts FROM counters WHERE {ROW}");
        let stored = database.one(&sql, row, |row| row[0].string())?;
        // Damaged counters must not stop an agent. A recount shows them.
        let mut counters: Vec<StoredCounter> =
            stored.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        for CounterDelta { subject, metric, key, amount, .. } in deltas {
            match counters.iter_mut().find(|known| known.0 == *metric && known.1 == *key) {
                Some(StoredCounter(_, _, sum, latest)) => {
                    *sum += amount;
                    *latest = subject.time.max(*latest);
                }
                None => {
                    counters.push(StoredCounter(metric, Cow::Borrowed(key), *amount, subject.time))
                }
            }
        }
        counters.retain(|counter| counter.2 != 0);
        let sql = match (counters.is_empty(), &stored) {
            (true, _) => {
                database.execute(&format!("DELETE FROM counters WHERE {ROW}"), row)?;
                continue;
            }
            (false, Some(_)) => &format!("UPDATE counters SET counts = ?6 WHERE {ROW}"),
            (false, None) => "INSERT INTO counters VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        };
        database.execute(sql, &[row, params![&*serde_json::to_string(&counters)?]].concat())?;
    }
    Ok(())
}

/// `newest` is the position and the id of the record that brings the deltas.
pub(crate) fn list(
    database: &mut dyn Database,
    session: &str,
    newest: (u64, u64),
    deltas: &[CounterDelta],
) -> Result<()> {
    for CounterDelta { subject, metric, key, amount, .. } in
        deltas.iter().filter(|delta| delta.is_listed)
    {
        let record = match newest {
            (position, id) if position == subject.position => Some(id),
            _ => {
                let sql = "SELECT id FROM records WHERE session = ?1 AND position = ?2";
                database.one(sql, params![session, subject.position], |row| row[0].count())?
            }
        };
        // A record that someone has removed must not stop the session.
        let Some(record) = record else { continue };
        if *amount < 0 {
            let sql = "DELETE FROM listings WHERE metric = ?1 AND key = ?2 AND record = ?3";
            database.execute(sql, params![*metric, &**key, record])?;
        } else {
            let agent = stored_name(subject.agent);
            let role = subject.role.unwrap_or_default();
            database.execute(
                "INSERT INTO listings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING",
                params![
                    *metric,
                    &**key,
                    record,
                    &*agent,
                    day_of(subject.time),
                    subject.project,
                    role
                ],
            )?;
        }
    }
    Ok(())
}

impl Ledger {
    /// Visits the counters within `scope`. One metric and key may come many times, and the amounts add up.
    pub fn counts(&self, scope: &RecordFilter, visit: &mut dyn FnMut(Count)) -> Result<()> {
        let [one, other] = agents(scope).unwrap_or([String::new(), ALL_CHILDREN.into()]);
        let (first, last) = scope.days().into_inner();
        let values =
            params![scope.project.as_deref(), scope.role.as_deref(), first, last, &*one, &*other];
        let sql = format!("SELECT day, counts FROM counters WHERE agent IN (?5, ?6) AND {WITHIN}");
        self.database.get().query(&sql, values, &mut |row| {
            let day = row[0].number()?;
            let counters: Vec<_> = serde_json::from_str(row[1].text()?).unwrap_or_default();
            for StoredCounter(metric, key, amount, latest) in counters {
                visit(Count { metric, key: &key, day, amount, latest });
            }
            Ok(())
        })
    }

    /// The ids of the latest `limit` records below `before` that are listed under a metric and key, the newest first.
    pub fn listed(
        &self,
        [metric, key]: [&str; 2],
        scope: &RecordFilter,
        before: u64,
        limit: usize,
    ) -> Result<Vec<u64>> {
        let names = agents(scope);
        let (one, other) = names.as_ref().map(|[one, other]| (&**one, &**other)).unzip();
        let (first, last) = scope.days().into_inner();
        let sql = format!(
            "SELECT record FROM listings WHERE metric = ?7 AND key = ?8 AND record < ?9 \
             AND (?5 IS NULL OR agent IN (?5, ?6)) AND {WITHIN} ORDER BY record DESC LIMIT ?10"
        );
        let project = scope.project.as_deref();
        let role = scope.role.as_deref();
        let values =
            params![project, role, first, last, one, other, metric, key, before, limit as u64];
        self.database.get().all(&sql, values, |row| row[0].count())
    }

    /// Each project and role that has counters. An agent without a role has an empty one.
    pub fn subjects(&self) -> Result<Vec<[String; 2]>> {
        let sql = "SELECT DISTINCT project, role FROM counters WHERE agent IN ('', ?1)";
        self.database
            .get()
            .all(sql, params![ALL_CHILDREN], |row| Ok([row[0].string()?, row[1].string()?]))
    }
}
