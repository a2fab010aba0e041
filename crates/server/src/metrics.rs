//! `/metrics`, in Prometheus's text format.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use snaffle_engine::FindingOutcome;
use snaffle_evolution::{CLEAN, Metric, Tally, percentage};
use snaffle_runtime::Error;

use super::{App, Refusal};

pub(super) async fn scrape(State(app): State<Arc<App>>) -> Result<impl IntoResponse, Refusal> {
    let read =
        |app: &App| Ok::<_, Error>(render(&app.runtime.tally()?, app.runtime.requests()?.len()));
    let text = app.run(read).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// No label holds what agents choose freely, such as a tool's name, so the number of series is bounded by the policy.
fn render(tally: &Tally, waiting: usize) -> String {
    let mut text = String::new();
    let mut family = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(text, "# HELP snaffle_{name} {help}\n# TYPE snaffle_{name} {kind}");
        for (labels, value) in samples {
            let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
            let _ = writeln!(text, "snaffle_{name}{labels} {value}");
        }
    };
    let one = |value: u64| vec![(String::new(), value as f64)];
    let by = |name: &str, metric: Metric| -> Vec<_> {
        tally.entries(metric).map(|(key, amount)| (label(name, key), amount as f64)).collect()
    };
    let by_rule = |name: &str, metrics: &[Metric]| -> Vec<_> {
        let each = |metric: &Metric| {
            let own = label(name, metric.name());
            let rules = by("rule", *metric).into_iter();
            rules.map(move |(rule, amount)| (format!("{rule},{own}"), amount))
        };
        metrics.iter().flat_map(each).collect()
    };
    let health = percentage(tally.get(Metric::Actions, CLEAN), tally.sum(Metric::Actions));
    let outcomes: Vec<_> =
        FindingOutcome::ALL.iter().map(|outcome| Metric::of_outcome(*outcome)).collect();
    let health = Vec::from_iter(health.map(|health| (String::new(), health)));
    let mut seconds = by("class", Metric::Closing);
    seconds.iter_mut().for_each(|(_, milliseconds)| *milliseconds /= 1e3);
    let actions = by("decision", Metric::Actions);
    let outcomes = by_rule("outcome", &outcomes);
    let characters = one(tally.sum(Metric::Injected));

    family("health_percent", "Actions that drew no finding, of all on record.", health);
    family("sessions_total", "Sessions.", one(tally.sum(Metric::Sessions)));
    family("events_total", "Events.", by("type", Metric::Events));
    family("actions_total", "Tool calls, stops, and other events with a finding.", actions);
    family("findings_total", "Findings.", by_rule("level", &Metric::FINDINGS));
    family("finding_outcomes", "Findings by their outcome, which can change.", outcomes);
    family("gates_unmet_total", "Stops let through at the cap.", by("rule", Metric::Unmet));
    family("wakings_total", "Wakings of methodologies.", by("methodology", Metric::Woke));
    family("incidents_opened_total", "Incidents opened.", by("class", Metric::Opened));
    family("incidents_closed_total", "Incidents closed.", by("class", Metric::Closed));
    family("incident_fixes_total", "Fixes that closed incidents took.", by("class", Metric::Fixes));
    family("incident_seconds_total", "Time that closed incidents took.", seconds);
    family("injected_characters_total", "Characters given to agents.", characters);
    family("waiting_approvals", "Calls that wait for a person.", one(waiting as u64));
    text
}
