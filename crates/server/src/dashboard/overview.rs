//! The first page.

use askama::Template;
use snaffle_evolution::{Figure, Metric, Report};

use super::chart::Chart;
use super::events::Row;
use super::{Frame, Page};
use crate::App;

const LATEST: usize = 6;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    report: Report,
    chart: Option<Chart>,
    rows: Vec<Row>,
    waiting: u64,
}

pub(super) fn page(app: &App, mut frame: Frame) -> Page {
    let (report, rows) = frame.read(app, |frame, archive, _, tally, report| {
        let findings = Figure::within(&tally, &[Metric::Actions], |_| true);
        let rows = Row::all(archive, archive.latest(&findings, &frame.scope, LATEST)?)?;
        Ok((Report { changes: archive.changes(&frame.scope, &tally)?, ..report }, rows))
    })?;
    let chart = Chart::of_days(&report.days);
    let waiting = app.runtime.requests()?.len() as u64;
    Ok(Overview { frame, report, chart, rows, waiting }.render()?)
}
