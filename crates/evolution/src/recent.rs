//! The latest violations and incidents, from their records.

use serde::Serialize;
use snaffle_engine::{Note, Observation, Record};
use snaffle_event::Finding;
use snaffle_event::text::one_line;
use snaffle_ledger::{Ledger, Result};
use snaffle_rootcause::Trace;

use crate::tally::{INCIDENT, VIOLATION};

const VIOLATIONS: usize = 20;
const INCIDENTS: usize = 8;

/// One finding, with the action that drew it.
#[derive(Debug, Clone, Serialize)]
pub struct RecentViolation {
    /// When, in UTC.
    pub time: String,
    /// The session's id.
    pub session: String,
    /// The project's folder.
    pub project: String,
    /// What the agent did, on one line.
    pub action: String,
    /// The objection.
    #[serde(flatten)]
    pub finding: Finding,
}

/// One failed check, traced.
#[derive(Debug, Clone, Serialize)]
pub struct RecentIncident {
    /// When, in UTC.
    pub time: String,
    /// The session's id.
    pub session: String,
    /// The five levels.
    pub trace: Trace,
}

impl RecentViolation {
    /// The findings of one record.
    pub fn of(record: &Record) -> impl Iterator<Item = Self> {
        let observation = &record.observation;
        record.judgement.verdict.findings.iter().map(|finding| Self {
            time: time(observation),
            session: observation.session.clone(),
            project: observation.project().to_owned(),
            action: action(observation),
            finding: finding.clone(),
        })
    }
}

pub(crate) fn violations(ledger: &dyn Ledger) -> Result<Vec<RecentViolation>> {
    Ok(records(ledger, VIOLATION, VIOLATIONS)?.iter().flat_map(RecentViolation::of).collect())
}

pub(crate) fn incidents(ledger: &dyn Ledger) -> Result<Vec<RecentIncident>> {
    let mut incidents = Vec::new();
    for Record { observation, judgement, .. } in records(ledger, INCIDENT, INCIDENTS)? {
        for note in judgement.notes {
            if let Note::IncidentOpened { trace, .. } = note {
                incidents.push(RecentIncident {
                    time: time(&observation),
                    session: observation.session.clone(),
                    trace: *trace,
                });
            }
        }
    }
    Ok(incidents)
}

/// A record that no longer parses is left to `audit verify`, and must not take the report down.
pub(crate) fn records(ledger: &dyn Ledger, tag: &str, limit: usize) -> Result<Vec<Record>> {
    Ok(ledger
        .tagged(tag, limit)?
        .iter()
        .filter_map(|body| serde_json::from_str(body).ok())
        .collect())
}

fn time(observation: &Observation) -> String {
    jiff::Timestamp::from_second(observation.time / 1000).unwrap_or_default().to_string()
}

/// What the agent did, on one line.
pub fn action(observation: &Observation) -> String {
    let text = match observation.call() {
        Some(call) => match call.effects.first().and_then(|effect| effect.path.as_deref()) {
            Some(file) if call.summary() == call.tool => {
                format!("{} {}", call.tool, snaffle_event::path::display(&observation.root, file))
            }
            _ => call.summary().to_owned(),
        },
        None => format!("{}: {}", observation.hook_point(), observation.text()),
    };
    one_line(&text, 140)
}
