//! The constitution, the methodologies and the rules, each with its record.

use std::cmp::Reverse;

use askama::Template;
use serde_json::Value;
use snaffle_evolution::{Figure, MethodologyHealth, Metric, PrincipleHealth, Report, RuleHealth};
use snaffle_policy::{Condition, Dimension, Methodology, Rule};

use super::chart::Chart;
use super::events::Row;
use super::graph::Graph;
use super::{Frame, Page, not_found};
use crate::App;

const LATEST: usize = 10;

fn report(app: &App, frame: &mut Frame) -> Result<Report, snaffle_runtime::Error> {
    frame.read(app, |_, _, _, _, report| Ok(report))
}

#[derive(Template)]
#[template(path = "constitution.html")]
struct Constitution {
    frame: Frame,
    graph: Graph,
    report: Report,
}

impl Constitution {
    fn of(&self, dimension: &Dimension) -> impl Iterator<Item = &PrincipleHealth> {
        self.report.principles.iter().filter(move |principle| principle.dimension == *dimension)
    }
}

pub(super) fn constitution(app: &App, mut frame: Frame) -> Page {
    let report = report(app, &mut frame)?;
    Ok(Constitution { frame, graph: Graph::of(&report), report }.render()?)
}

#[derive(Template)]
#[template(path = "methodologies.html")]
struct Methodologies {
    frame: Frame,
    report: Report,
}

pub(super) fn methodologies(app: &App, mut frame: Frame) -> Page {
    Ok(Methodologies { report: report(app, &mut frame)?, frame }.render()?)
}

#[derive(Template)]
#[template(path = "rules.html")]
struct Rules {
    frame: Frame,
    rules: Vec<RuleHealth>,
}

/// Those that have had findings, also under an earlier policy, and then the rest.
fn all_rules(
    report: &Report,
    is_wanted: impl Fn(&snaffle_event::RuleId) -> bool,
) -> Vec<RuleHealth> {
    let unfired = report.rules.iter().filter(|rule| rule.count == 0);
    let all = report.top_violations.iter().chain(unfired);
    let mut rules: Vec<_> = all.filter(|rule| is_wanted(&rule.rule)).cloned().collect();
    rules.sort_by_key(|rule| Reverse((rule.count, rule.reminders)));
    rules
}

pub(super) fn rules(app: &App, mut frame: Frame) -> Page {
    Ok(Rules { rules: all_rules(&report(app, &mut frame)?, |_| true), frame }.render()?)
}

#[derive(Template)]
#[template(path = "methodology.html")]
struct OneMethodology {
    frame: Frame,
    health: MethodologyHealth,
    written: Option<Methodology>,
    principles: Vec<String>,
    rules: Vec<RuleHealth>,
}

impl OneMethodology {
    fn condition(&self, condition: &Condition) -> String {
        let fields = serde_json::json!({ "hook": condition.hooks, "when": condition.when });
        let keys = [keys(&fields), keys(&serde_json::json!(*condition.filter))].concat();
        if keys.is_empty() { "always".into() } else { keys.join("; ") }
    }
}

pub(super) fn methodology(app: &App, mut frame: Frame) -> Page {
    let (report, written) = frame.read(app, |frame, _, policy, _, report| {
        Ok((report, policy.methodologies.iter().find(|known| known.id == frame.get("id")).cloned()))
    })?;
    let id = frame.get("id");
    let health = report.methodologies.iter().find(|row| row.id == id).cloned();
    let health = health.ok_or_else(|| not_found(format!("there is no methodology `{id}`")))?;
    let principles =
        report.principles.iter().filter(|principle| principle.methodologies.contains(&health.id));
    let principles = principles.map(|principle| principle.id.clone()).collect();
    let rules = all_rules(&report, |rule| rule.methodology() == id);
    Ok(OneMethodology { frame, health, written, principles, rules }.render()?)
}

#[derive(Template)]
#[template(path = "rule.html")]
struct OneRule {
    frame: Frame,
    health: RuleHealth,
    written: Option<Rule>,
    chart: Option<Chart>,
    rows: Vec<Row>,
}

impl OneRule {
    fn methodology(&self) -> &str {
        self.health.rule.methodology()
    }

    fn keys(&self, written: &impl serde::Serialize) -> String {
        keys(&serde_json::json!(written)).join("\n")
    }
}

pub(super) fn rule(app: &App, mut frame: Frame) -> Page {
    let id = &frame.get("id").to_owned();
    let (health, written, chart, rows) =
        frame.read(app, |frame, archive, policy, tally, report| {
            let fired = [&Metric::FINDINGS[..], &[Metric::Reminded]].concat();
            let fired = Figure::within(&tally, &fired, |rule| rule == id);
            let rows = Row::all(archive, archive.latest(&fired, &frame.scope, LATEST)?)?;
            let written = policy.all_rules().find(|rule| rule.id == *id).cloned();
            let health = all_rules(&report, |rule| rule == id).pop();
            Ok((health, written, Chart::of_rule(&report.days, &tally, id), rows))
        })?;
    let unknown = format!("no rule `{id}` is in this policy, or has fired within this filter");
    let health = health.ok_or_else(|| not_found(unknown))?;
    Ok(OneRule { frame, health, written, chart, rows }.render()?)
}

/// Each key that is given, with its values, much as it is written in YAML.
fn keys(fields: &Value) -> Vec<String> {
    let plain = |value: &Value| {
        value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
    };
    let line = |(key, value): (&String, &Value)| match value {
        Value::Null => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Array(items) => {
            Some(format!("{key}: {}", items.iter().map(plain).collect::<Vec<_>>().join(", ")))
        }
        other => Some(format!("{key}: {}", plain(other))),
    };
    fields.as_object().into_iter().flatten().filter_map(line).collect()
}
