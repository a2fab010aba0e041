//! The list of sessions, and one session's timeline.

use std::sync::Arc;

use askama::Template;
use snaffle_engine::{Observation, State};
use snaffle_event::HookPoint;
use snaffle_evolution::{Archive, Figure, Metric};

use super::events::{Row, paged};
use super::frame::Plain;
use super::{Frame, Page, not_found};
use crate::App;

const SESSIONS: usize = 25;
const EVENTS: u64 = 200;

/// What is shown of a session as a whole.
struct Session {
    id: String,
    project: String,
    began: i64,
    events: u64,
    state: State,
    /// Its latest event.
    last: Arc<Observation>,
}

impl Session {
    fn read(archive: Archive, id: &str) -> snaffle_ledger::Result<Option<Self>> {
        let state = archive.state(id)?;
        let first = archive.session(id, 1, 1)?.pop();
        let Some(last) = archive.session(id, state.events(), state.events())?.pop() else {
            return Ok(None);
        };
        // A session that was pruned, and went on, has no first record.
        let first = &first.as_ref().unwrap_or(&last).record.observation;
        Ok(Some(Self {
            id: id.to_owned(),
            project: first.project().to_owned(),
            began: first.time,
            events: state.events(),
            state,
            last: last.record.observation.clone(),
        }))
    }

    /// Each level that it has actions at, the strictest first.
    fn levels(&self) -> Vec<(&'static str, u64)> {
        let counts = self.state.summary().findings.into_iter().rev();
        let levels = Metric::FINDINGS.map(Metric::name).into_iter().zip(counts);
        levels.filter(|(_, count)| *count > 0).collect()
    }

    /// The latest findings: each one's index, level, and place along the session as a percentage.
    fn ticks(&self) -> Vec<(u64, &'static str, f64)> {
        let tick = |&(at, decision): &(snaffle_event::Position, _)| {
            (at.index(), Metric::of(decision).name(), self.place(at.index()))
        };
        self.state.summary().notable.iter().map(tick).collect()
    }

    fn place(&self, index: impl Plain<u64>) -> f64 {
        index.plain() as f64 * 100.0 / self.events as f64
    }
}

#[derive(Template)]
#[template(path = "sessions.html")]
struct Sessions {
    frame: Frame,
    count: u64,
    sessions: Vec<Session>,
    older: Option<u64>,
}

pub(super) fn list(app: &App, mut frame: Frame) -> Page {
    let before = frame.number_in("before")?;
    let metric = Metric::sessions(&frame.scope);
    let (count, sessions, older) = app.runtime.archive(|archive| {
        let count = frame.tally(archive)?.sum(metric);
        let (firsts, older) = paged(archive, &frame, &Figure::of(metric, ""), before, SESSIONS)?;
        let sessions = firsts.iter().filter_map(|first| {
            Session::read(archive, &first.record.observation.session).transpose()
        });
        Ok((count, sessions.collect::<Result<_, _>>()?, older))
    })?;
    Ok(Sessions { frame, count, sessions, older }.render()?)
}

#[derive(Template)]
#[template(path = "session.html")]
struct Timeline {
    frame: Frame,
    session: Session,
    rows: Vec<Row>,
    /// The indices on this page: the first, and the one after the last.
    start: u64,
    end: u64,
}

pub(super) fn timeline(app: &App, frame: Frame) -> Page {
    let id = frame.get("id");
    let at = frame.number_in("at")?.unwrap_or(0);
    let session = app.runtime.archive(|archive| Session::read(archive, id))?;
    let session = session.ok_or_else(|| not_found(format!("there is no session `{id}`")))?;
    let start = at.min(session.events - 1) / EVENTS * EVENTS;
    let end = session.events.min(start + EVENTS);
    let rows =
        app.runtime.archive(|archive| Row::all(archive, archive.session(id, start + 1, end)?))?;
    Ok(Timeline { frame, session, rows: joined(rows), start, end }.render()?)
}

/// Puts each result that drew no finding into the row of its call.
pub(super) fn joined(all: Vec<Row>) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for row in all {
        let answered = row.result.as_ref().and_then(|result| result.call);
        let wanted = if row.findings.is_empty() { answered } else { None };
        let is_its_call = |call: &&mut Row| {
            Some(call.index) == wanted && call.hook == HookPoint::ToolCall && call.result.is_none()
        };
        match rows.iter_mut().rfind(is_its_call) {
            Some(call) => {
                let guidance = call.guidance.take().into_iter().chain(row.guidance);
                call.guidance = guidance.reduce(|before, after| format!("{before}\n\n{after}"));
                call.result = row.result;
                call.incident = row.incident;
            }
            None => rows.push(row),
        }
    }
    rows
}
