//! The list of incidents, and one incident's trace.

use askama::Template;
use snaffle_engine::Note;
use snaffle_event::{HookPoint, Position};
use snaffle_evolution::{Figure, Metric, RecentIncident, Report, Stored};
use snaffle_rootcause::{Suspect, Trigger};

use super::events::{Row, paged};
use super::{Frame, Page, not_found, sessions};
use crate::App;

const PAGE: usize = 25;
/// How far into the session its end is looked for, and how many of the steps to it are shown.
const FOLLOWED: u64 = 1000;
const STEPS: usize = 30;

#[derive(Template)]
#[template(path = "incidents.html")]
struct Incidents {
    frame: Frame,
    report: Report,
    /// Each with whether it was closed.
    incidents: Vec<(RecentIncident, bool)>,
    older: Option<u64>,
}

pub(super) fn list(app: &App, mut frame: Frame) -> Page {
    let before = frame.number_in("before")?;
    let (report, incidents, older) = frame.read(app, |frame, archive, _, tally, report| {
        let class = frame.get("class");
        let figure =
            Figure::within(&tally, &[Metric::Opened], |own| class.is_empty() || own == class);
        let (records, older) = paged(archive, frame, &figure, before, PAGE)?;
        let mut incidents = Vec::new();
        for stored in &records {
            if let Some(incident) = RecentIncident::of(stored) {
                let class = &incident.trace.class;
                let is_closed = archive.is_behind(stored.id, Metric::Closed, class)?;
                incidents.push((incident, is_closed));
            }
        }
        Ok((report, incidents, older))
    })?;
    Ok(Incidents { frame, report, incidents, older }.render()?)
}

#[derive(Template)]
#[template(path = "incident.html")]
struct Incident {
    frame: Frame,
    incident: RecentIncident,
    output: String,
    is_closed: bool,
    /// The index at which it was closed, and the fixes and seconds that it took.
    end: Option<(u64, u64, f64)>,
    rows: Vec<Row>,
    has_more: bool,
}

impl Incident {
    fn suspects(&self) -> &[Suspect] {
        if let Trigger::Suspects(suspects) = &self.incident.trace.trigger { suspects } else { &[] }
    }
}

pub(super) fn one(app: &App, frame: Frame) -> Page {
    let session = frame.get("session");
    let position = Position::of_index(frame.number_in("at")?.unwrap_or(0));
    let last = position.0.saturating_add(FOLLOWED);
    let mut records = app.runtime.archive(|archive| archive.session(session, position.0, last))?;
    let missing = || not_found("no incident was opened at that event");
    let first = Stored { position, ..records.first().ok_or_else(missing)?.clone() };
    let incident = RecentIncident::of(&first).ok_or_else(missing)?;
    let closing = |Stored { position: at, record, .. }: &Stored| {
        record.judgement.notes.iter().find_map(|note| match note {
            Note::IncidentClosed { opened, fixes, .. } if opened.at == position => {
                let seconds = (record.observation.time - opened.time).max(0) as f64 / 1e3;
                Some((at.index(), u64::from(*fixes), seconds))
            }
            _ => None,
        })
    };
    let end = records.iter().find_map(closing);
    records.retain(|stored| {
        stored.position > position && end.is_none_or(|(index, ..)| stored.position.index() <= index)
    });
    let has_more = records.len() > 2 * STEPS;
    records.truncate(2 * STEPS);
    let (is_closed, rows) = app.runtime.archive(|archive| {
        let is_closed = archive.is_behind(first.id, Metric::Closed, &incident.trace.class)?;
        Ok((is_closed, Row::all(archive, records)?))
    })?;
    let mut rows = sessions::joined(rows);
    rows.retain(|row| row.hook != HookPoint::ModelCall);
    let output = first.record.observation.text().to_owned();
    Ok(Incident { frame, incident, output, is_closed, end, rows, has_more }.render()?)
}
