//! The report, proposals, and people's reviews of findings.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snaffle_evolution::proposals::{Action, Offer};
use snaffle_evolution::{Filter, Report};
use snaffle_runtime::Error;

use super::body::{Name, Posted};
use super::{App, Reply};

/// A person's decision on a proposal.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Ruling")]
pub(super) struct DecisionBody {
    action: Action,
    by: Name,
    /// Why, for the record.
    reason: Option<String>,
}

/// A person's word on a finding.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Review {
    session: String,
    /// The event's place in the session, from 0.
    index: u64,
    /// Without it, the strictest finding is meant.
    rule: Option<String>,
    /// `false` takes an earlier mark back.
    wrong: bool,
    by: Name,
}

pub(super) async fn report(
    State(app): State<Arc<App>>,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Reply<Report> {
    let Query(filter) = filter?;
    app.run(move |app| app.runtime.report_on(&app.folder, &filter).map(Json)).await
}

pub(super) async fn proposals(State(app): State<Arc<App>>) -> Reply<Value> {
    let offers = app.run(|app| app.runtime.proposals(&app.folder)).await?;
    Ok(Json(json!({ "proposals": offers })))
}

pub(super) async fn proposal(State(app): State<Arc<App>>, Path(id): Path<String>) -> Reply<Value> {
    app.run(move |app| {
        let offer = app.runtime.proposal(&app.folder, &id)?;
        Ok::<_, Error>(Json(offer.with_backtest(&app.runtime.backtest(&app.folder, &offer)?)))
    })
    .await
}

pub(super) async fn decide(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    Posted(DecisionBody { action, by: Name(by), reason }): Posted<DecisionBody>,
) -> Reply<Offer> {
    let decide =
        move |app: &App| app.runtime.decide(&app.folder, &id, action, &by, reason.as_deref());
    app.run(decide).await.map(Json)
}

pub(super) async fn review(
    State(app): State<Arc<App>>,
    Posted(review): Posted<Review>,
) -> Reply<Review> {
    app.run(move |app| {
        let Review { session, index, rule, wrong, by: Name(by) } = &review;
        let rule = app.runtime.mark_wrong(session, *index, rule.as_deref(), by, *wrong)?;
        Ok::<_, Error>(Json(Review { rule: Some(rule), ..review }))
    })
    .await
}
