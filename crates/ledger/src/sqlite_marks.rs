//! The counters and their listings, in SQLite.

use rusqlite::{Connection, Row, params};

use crate::{Count, Mark, Result, Scope, day_of};

/// With the parameters 1 to 4, keeps the rows of a scope's project, role and days.
const WITHIN: &str =
    "(?1 IS NULL OR project = ?1) AND (?2 IS NULL OR role = ?2) AND day BETWEEN ?3 AND ?4";
const ALL_CHILDREN: &str = "*";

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

/// `newest` is the position and the id of the record that brings the marks.
pub(crate) fn add(
    connection: &Connection,
    session: &str,
    newest: (u64, i64),
    marks: &[Mark],
) -> Result<()> {
    for Mark { subject, metric, key, amount, is_listed } in marks {
        let (agent, day, role) =
            (stored_name(subject.agent), day_of(subject.time), subject.role.unwrap_or_default());
        for agent in [&*agent].into_iter().chain(subject.agent.map(|_| ALL_CHILDREN)) {
            connection
                .prepare_cached(
                    "INSERT INTO counters VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE \
                     SET amount = amount + excluded.amount, latest = max(latest, excluded.latest)",
                )?
                .execute(params![
                    agent, day, subject.project, role, metric, key, amount, subject.time
                ])?;
        }
        if !is_listed {
            continue;
        }
        let record = match newest {
            (position, id) if position == subject.position => id,
            _ => connection
                .prepare_cached("SELECT id FROM records WHERE session = ? AND position = ?")?
                .query_row(params![session, subject.position.cast_signed()], |row| row.get(0))
                // A record that someone has removed must not stop the session. `audit verify` reports it.
                .unwrap_or_default(),
        };
        if *amount < 0 {
            let mut remove = connection.prepare_cached(
                "DELETE FROM listings WHERE metric = ? AND key = ? AND record = ?",
            )?;
            remove.execute(params![metric, key, record])?;
        } else {
            let mut add = connection
                .prepare_cached("INSERT OR IGNORE INTO listings VALUES (?, ?, ?, ?, ?, ?, ?)")?;
            add.execute(params![metric, key, record, agent, day, subject.project, role])?;
        }
    }
    Ok(())
}

fn text<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a str> {
    Ok(row.get_ref(column)?.as_str()?)
}

pub(crate) fn counts(
    connection: &Connection,
    scope: &Scope,
    visit: &mut dyn FnMut(Count),
) -> Result<()> {
    let ([one, other], (first, last)) =
        (agents(scope).unwrap_or([String::new(), ALL_CHILDREN.into()]), days(scope));
    let mut query = connection.prepare_cached(&format!(
        "SELECT metric, key, day, amount, latest FROM counters WHERE agent IN (?5, ?6) AND {WITHIN}"
    ))?;
    let mut rows = query.query(params![scope.project, scope.role, first, last, one, other])?;
    while let Some(row) = rows.next()? {
        visit(Count {
            metric: text(row, 0)?,
            key: text(row, 1)?,
            day: row.get(2)?,
            amount: row.get(3)?,
            latest: row.get(4)?,
        });
    }
    Ok(())
}

pub(crate) fn listed(
    connection: &Connection,
    [metric, key]: [&str; 2],
    scope: &Scope,
    before: u64,
    limit: usize,
) -> Result<Vec<u64>> {
    let ((one, other), (first, last)) =
        (agents(scope).map(|[one, other]| (one, other)).unzip(), days(scope));
    let mut query = connection.prepare_cached(&format!(
        "SELECT record FROM listings WHERE metric = ?7 AND key = ?8 AND record < ?9 \
         AND (?5 IS NULL OR agent IN (?5, ?6)) AND {WITHIN} ORDER BY record DESC"
    ))?;
    let before = i64::try_from(before).unwrap_or(i64::MAX);
    let ids = query.query_map(
        params![scope.project, scope.role, first, last, one, other, metric, key, before],
        |row| row.get(0).map(i64::unsigned_abs),
    )?;
    Ok(ids.take(limit).collect::<rusqlite::Result<_>>()?)
}

pub(crate) fn subjects(connection: &Connection) -> Result<Vec<[String; 2]>> {
    let mut query = connection
        .prepare_cached("SELECT DISTINCT project, role FROM counters WHERE agent IN ('', ?)")?;
    let subjects = query.query_map([ALL_CHILDREN], |row| Ok([row.get(0)?, row.get(1)?]))?;
    Ok(subjects.collect::<rusqlite::Result<_>>()?)
}
