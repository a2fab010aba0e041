//! Events as rows, and the page of those behind a figure.

use std::sync::Arc;

use askama::Template;
use snaffle_engine::{FindingOutcome, Note, Observation, Observed, Record};
use snaffle_event::text::clip;
use snaffle_event::{Finding, HookPoint};
use snaffle_evolution::{
    Archive, Figure, Metric, RecentIncident, Stored, action, belongs_to, moment,
};
use snaffle_ledger::Result;

use super::{Frame, Page, not_found};
use crate::App;

const PAGE: usize = 50;
const MAX_SHOWN_BYTES: usize = 6000;

/// One event.
pub(super) struct Row {
    pub(super) event: Arc<Observation>,
    pub(super) index: u64,
    pub(super) time: String,
    pub(super) hook: HookPoint,
    pub(super) action: String,
    /// The event's whole text, where the line above leaves some out.
    pub(super) body: Option<String>,
    /// The level of its strictest finding.
    pub(super) level: Option<&'static str>,
    pub(super) findings: Vec<(Finding, FindingOutcome)>,
    pub(super) guidance: Option<String>,
    /// What watches did here, and why.
    pub(super) escalations: Vec<String>,
    pub(super) result: Option<ResultRow>,
    /// The index and the class of the incident that it, or its result, opened.
    pub(super) incident: Option<(u64, String)>,
}

/// A tool's result.
pub(super) struct ResultRow {
    pub(super) index: u64,
    /// The index of its call.
    pub(super) call: Option<u64>,
    pub(super) status: &'static str,
    pub(super) output: String,
}

impl Row {
    pub(super) fn all(archive: Archive, records: Vec<Stored>) -> Result<Vec<Self>> {
        records.into_iter().map(|stored| Self::of(archive, stored)).collect()
    }

    fn of(archive: Archive, stored: Stored) -> Result<Self> {
        let Record { observation, judgement, .. } = &stored.record;
        let verdict = &judgement.verdict;
        let index = stored.position.index();
        let mut findings = Vec::new();
        for finding in observation.new_findings(verdict) {
            findings.push((finding.clone(), archive.outcome(stored.id, &finding.rule)?));
        }
        let action = action(observation);
        let whole = whole_text(&observation.what).unwrap_or_else(|| observation.text().to_owned());
        let answer = |outcome: &snaffle_engine::CallOutcome| ResultRow {
            index,
            call: outcome.called_at.is_set().then(|| outcome.called_at.index()),
            status: if outcome.failure.is_some() { "failed" } else { outcome.status.name() },
            output: outcome.output.clone(),
        };
        Ok(Self {
            event: observation.clone(),
            index,
            time: moment(observation.time),
            hook: observation.hook_point(),
            body: (!action.ends_with(&whole)).then(|| clip(&whole, MAX_SHOWN_BYTES).into_owned()),
            action,
            level: (!findings.is_empty()).then(|| Metric::of(verdict.decision).name()),
            findings,
            guidance: verdict.context.clone(),
            escalations: judgement.notes.iter().filter_map(Note::intervention).collect(),
            result: observation.outcome().map(answer),
            incident: RecentIncident::of(&stored).map(|incident| (index, incident.trace.class)),
        })
    }

    /// The line without the type, which is shown beside it.
    pub(super) fn line(&self) -> &str {
        let rest = self.action.strip_prefix(self.hook.name());
        rest.map_or(&self.action, |rest| rest.trim_start_matches(": "))
    }

    pub(super) fn kind(&self) -> String {
        match self.hook {
            HookPoint::ToolCall => "call".into(),
            HookPoint::ToolResult => "result".into(),
            HookPoint::Approval => "person".into(),
            other => other.name().trim_start_matches("session_").replace('_', " "),
        }
    }
}

/// A call's command, or each of its arguments under its name.
pub(super) fn arguments(input: &serde_json::Value) -> String {
    let field = |(name, value): (&String, &serde_json::Value)| match value.as_str() {
        Some(text) if text.contains('\n') => format!("{name}:\n{text}"),
        Some(text) => format!("{name}: {text}"),
        None => format!("{name}: {value}"),
    };
    match (input["command"].as_str(), input.as_object()) {
        (Some(command), _) => command.to_owned(),
        (_, Some(fields)) => fields.iter().map(field).collect::<Vec<_>>().join("\n"),
        _ => input.to_string(),
    }
}

fn whole_text(what: &Observed) -> Option<String> {
    match what {
        Observed::ToolCall(call) => Some(arguments(&call.input)),
        Observed::ToolResult(_) => Some(String::new()),
        Observed::Custom { payload, .. } => Some(payload.to_string()),
        Observed::Approval(answer) => answer.reason.clone(),
        _ => None,
    }
}

/// One page of the records behind a figure, and the cursor for the older ones.
pub(super) fn paged(
    archive: Archive,
    frame: &Frame,
    figure: &Figure,
    before: Option<u64>,
    size: usize,
) -> Result<(Vec<Stored>, Option<u64>)> {
    let mut records = archive.behind(figure, &frame.scope, before.unwrap_or(u64::MAX), size + 1)?;
    let older = (records.len() > size).then(|| records[size - 1].id);
    records.truncate(size);
    Ok((records, older))
}

#[derive(Template)]
#[template(path = "events.html")]
struct Events {
    frame: Frame,
    title: String,
    count: u64,
    rows: Vec<Row>,
    older: Option<u64>,
}

pub(super) fn page(app: &App, mut frame: Frame) -> Page {
    let names = if frame.get("of").is_empty() { "actions" } else { frame.get("of") };
    let mut metrics = Vec::new();
    for name in names.split(',') {
        let metric = Metric::ALL.iter().find(|metric| metric.name() == name);
        metrics.push(*metric.ok_or_else(|| not_found(format!("nothing is counted as `{name}`")))?);
    }
    let before = frame.number_in("before")?;
    let (count, rows, older) = app.runtime.archive(|archive| {
        let tally = frame.tally(archive)?;
        let wanted = frame.get("key");
        let is_wanted = |key: &str| wanted.is_empty() || belongs_to(key, wanted);
        let figure = Figure::within(&tally, &metrics, is_wanted);
        let count = figure.counters.iter().map(|(metric, key)| tally.get(*metric, key)).sum();
        let (records, older) = paged(archive, &frame, &figure, before, PAGE)?;
        Ok((count, Row::all(archive, records)?, older))
    })?;
    Ok(Events { title: title(&metrics, frame.get("key")), frame, count, rows, older }.render()?)
}

fn title(metrics: &[Metric], key: &str) -> String {
    let (whole, of) = match (metrics, key) {
        ([Metric::Events], "tool_call") => return "Tool calls".into(),
        ([Metric::Events], "stop") => return "Stops".into(),
        ([Metric::Actions], "deny") => return "Actions that were denied".into(),
        ([Metric::Actions], "ask") => return "Actions that needed a person".into(),
        ([Metric::Actions], "warn") => return "Actions that drew a warning".into(),
        ([Metric::Actions], "shadow") => return "Actions whose findings were only recorded".into(),
        ([Metric::Events], _) => ("Tool calls and stops", "of"),
        ([Metric::Actions | Metric::Breaches], _) => ("Actions with a finding", "under"),
        ([Metric::Denied], _) => ("Denials", "by"),
        ([Metric::Asked], _) => ("Findings that asked", "of"),
        ([Metric::Warned], _) => ("Warnings", "by"),
        ([Metric::Shadowed], _) => ("Shadow findings", "of"),
        ([Metric::Corrected], _) => ("Corrected findings", "of"),
        ([Metric::Repeated], _) => ("Repeated findings", "of"),
        ([Metric::Overridden], _) => ("Overridden findings", "of"),
        ([Metric::Wrong], _) => ("Findings marked wrong", "of"),
        ([Metric::Open], _) => ("Open findings", "of"),
        ([Metric::Corrected, ..], _) => ("Findings with an outcome", "of"),
        ([Metric::Foretold], _) => ("Findings that came before a failure", "of"),
        ([Metric::Unmet], _) => ("Stops let through at the cap", "by"),
        ([Metric::Woke], _) => ("Wakings", "of"),
        ([Metric::Reminded], _) => ("Reminders", "by"),
        ([Metric::Undescribed], _) => ("Calls", "of"),
        ([Metric::Opened], _) => ("Incidents", "of the class"),
        ([Metric::Closed], _) => ("Closed incidents", "of the class"),
        (several, _) if several.contains(&Metric::Guided) => ("What agents were told", "by"),
        ([Metric::Denied, ..], _) => ("Findings", "of"),
        _ => ("Events", "of"),
    };
    if key.is_empty() { whole.to_owned() } else { format!("{whole} {of} {key}") }
}
