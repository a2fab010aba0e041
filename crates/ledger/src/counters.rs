//! The counters and their listings. One row holds a day's counters, so an event rewrites one and a report reads few.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::database::{Database, Lock, params};
use crate::{Count, CounterDelta, Kept, Ledger, Result, Scope, day_of};

/// With the parameters 1 to 4, keeps the rows of a scope's project, role and days.
const WITHIN: &str =
    "(?1 IS NULL OR project = ?1) AND (?2 IS NULL OR role = ?2) AND day BETWEEN ?3 AND ?4";
const ROW: &str = "agent = ?1 AND day = ?2 AND project = ?3 AND role = ?4 AND part = ?5";
const ALL_CHILDREN: &str = "*";

/// A metric, a key, an amount and the latest time.
#[derive(Serialize, Deserialize)]
struct Counter<'a>(&'a str, #[serde(borrow)] Cow<'a, str>, i64, i64);

fn stored_name(agent: Option<&str>) -> String {
    agent.map(|name| format!("@{name}")).unwrap_or_default()
}

/// The two stored names that the scope's agent may have, if it names one.
fn agents(scope: &Scope) -> Option<[String; 2]> {
    let name = scope.agent.as_deref()?;
    Some([stored_name(Some(name)), stored_name(Some(name).filter(|name| *name != Scope::MAIN))])
}

fn days(scope: &Scope) -> (i64, i64) {
    (scope.first_day.unwrap_or(i64::MIN), scope.last_day.unwrap_or(i64::MAX))
}

/// Rows are taken in one order, so that no two writers wait for each other.
pub(crate) fn add(database: &mut dyn Database, marks: &[CounterDelta]) -> Result<()> {
    let mut rows = BTreeMap::<_, Vec<&CounterDelta>>::new();
    for mark @ CounterDelta { subject, metric, key, kept, .. } in
        marks.iter().filter(|mark| mark.kept != Kept::Nowhere)
    {
        for agent in [stored_name(subject.agent)]
            .into_iter()
            .chain(subject.agent.map(|_| ALL_CHILDREN.into()))
        {
            let part = if *kept == Kept::Apart { format!("{metric} {key}") } else { String::new() };
            rows.entry((
                agent,
                day_of(subject.time),
                subject.project,
                subject.role.unwrap_or_default(),
                part,
            ))
            .or_default()
            .push(mark);
        }
    }
    for ((agent, day, project, role, part), marks) in rows {
        let row = params![&*agent, day, project, role, &*part];
        database.lock(Lock::on([&*agent, &day.to_string(), project, role, &part]))?;
        let stored = database
            .all(&format!("SELECT counts FROM counters WHERE {ROW}"), row, |row| {
                Ok(row[0].text()?.to_owned())
            })?
            .pop();
        // Damaged counters must not stop an agent. A recount shows them.
        let mut counters: Vec<Counter> =
            stored.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        for CounterDelta { subject, metric, key, amount, .. } in marks {
            match counters.iter_mut().find(|known| known.0 == *metric && known.1 == *key) {
                Some(known) => (known.2, known.3) = (known.2 + amount, known.3.max(subject.time)),
                None => counters.push(Counter(metric, Cow::Borrowed(key), *amount, subject.time)),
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

/// `newest` is the position and the id of the record that brings the marks.
pub(crate) fn list(
    database: &mut dyn Database,
    session: &str,
    newest: (u64, u64),
    marks: &[CounterDelta],
) -> Result<()> {
    for CounterDelta { subject, metric, key, amount, .. } in
        marks.iter().filter(|mark| mark.is_listed)
    {
        let record = match newest {
            (position, id) if position == subject.position => Some(id),
            _ => {
                let sql = "SELECT id FROM records WHERE session = ?1 AND position = ?2";
                database.all(sql, params![session, subject.position], |row| row[0].count())?.pop()
            }
        };
        // A record that someone has removed must not stop the session.
        let Some(record) = record else { continue };
        if *amount < 0 {
            database.execute(
                "DELETE FROM listings WHERE metric = ?1 AND key = ?2 AND record = ?3",
                params![*metric, &**key, record],
            )?;
        } else {
            let (agent, day, role) = (
                stored_name(subject.agent),
                day_of(subject.time),
                subject.role.unwrap_or_default(),
            );
            database.execute(
                "INSERT INTO listings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING",
                params![*metric, &**key, record, &*agent, day, subject.project, role],
            )?;
        }
    }
    Ok(())
}

impl Ledger {
    /// Visits the counters within `scope`. One metric and key may come many times, and the amounts add up.
    pub fn counts(&self, scope: &Scope, visit: &mut dyn FnMut(Count)) -> Result<()> {
        let ([one, other], (first, last)) =
            (agents(scope).unwrap_or([String::new(), ALL_CHILDREN.into()]), days(scope));
        let values =
            params![scope.project.as_deref(), scope.role.as_deref(), first, last, &*one, &*other];
        self.database.get().query(
            &format!("SELECT day, counts FROM counters WHERE agent IN (?5, ?6) AND {WITHIN}"),
            values,
            &mut |row| {
                let (day, counters): (_, Vec<Counter>) =
                    (row[0].number()?, serde_json::from_str(row[1].text()?).unwrap_or_default());
                counters.iter().for_each(|Counter(metric, key, amount, latest)| {
                    visit(Count { metric, key, day, amount: *amount, latest: *latest })
                });
                Ok(())
            },
        )
    }

    /// The ids of the latest `limit` records below `before` that are listed under a metric and key, the newest first.
    pub fn listed(
        &self,
        [metric, key]: [&str; 2],
        scope: &Scope,
        before: u64,
        limit: usize,
    ) -> Result<Vec<u64>> {
        let ((one, other), (first, last)) =
            (agents(scope).map(|[one, other]| (one, other)).unzip(), days(scope));
        let sql = format!(
            "SELECT record FROM listings WHERE metric = ?7 AND key = ?8 AND record < ?9 \
             AND (?5 IS NULL OR agent IN (?5, ?6)) AND {WITHIN} ORDER BY record DESC LIMIT ?10"
        );
        let (project, role) = (scope.project.as_deref(), scope.role.as_deref());
        let values = params![
            project,
            role,
            first,
            last,
            one.as_deref(),
            other.as_deref(),
            metric,
            key,
            before,
            limit as u64
        ];
        self.database.get().all(&sql, values, |row| row[0].count())
    }

    /// Each project and role that has counters. An agent without a role has an empty one.
    pub fn subjects(&self) -> Result<Vec<[String; 2]>> {
        let sql = "SELECT DISTINCT project, role FROM counters WHERE agent IN ('', ?1)";
        self.database.get().all(sql, params![ALL_CHILDREN], |row| {
            Ok([row[0].text()?.to_owned(), row[1].text()?.to_owned()])
        })
    }
}
