//! `/v1/approvals`: the calls that wait for a person, and their answers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snaffle_engine::Answer;
use snaffle_runtime::threads::blocking;
use snaffle_runtime::{Approval, ApprovalRequest, Error, POLL};

use super::body::{Name, Posted};
use super::{App, Refusal, Reply, Stopping};

const MAX_WAIT_SECONDS: u64 = 300;

/// The open requests, the newest first.
#[derive(Serialize, JsonSchema)]
pub(super) struct Requests {
    requests: Vec<ApprovalRequest>,
}

/// A person's answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Decision")]
pub(super) struct AnswerBody {
    /// Yes or no.
    approved: bool,
    by: Name,
    /// Their OpenID Connect token.
    id_token: Option<snaffle_event::IdToken>,
    /// For a no: what to tell the agent.
    reason: Option<String>,
    /// For a yes: it holds for the same rules and targets throughout the session, and not for one call.
    #[serde(default)]
    session: bool,
    /// For a yes: how long it holds.
    seconds: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wait {
    #[serde(default)]
    wait: u64,
}

pub(super) async fn list(State(app): State<Arc<App>>) -> Reply<Requests> {
    Ok(Json(Requests { requests: blocking(move || app.runtime.requests()).await? }))
}

pub(super) fn status_parameters() -> Value {
    json!([{
        "name": "wait", "in": "query", "schema": { "type": "integer", "minimum": 0 },
        "description": format!("Seconds to wait for an answer, up to {MAX_WAIT_SECONDS}."),
    }])
}

pub(super) async fn status(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    stopping: Option<Extension<Stopping>>,
    query: Result<Query<Wait>, QueryRejection>,
) -> Reply<Answer> {
    let deadline = Instant::now() + Duration::from_secs(query?.wait.min(MAX_WAIT_SECONDS));
    let sought = id.clone();
    let session = app.clone().run(move |app| app.runtime.session_of(&sought)).await?;
    loop {
        let [session, id] = [&session, &id].map(String::clone);
        let answer = app.clone().run(move |app| app.runtime.answer(&session, &id)).await?;
        if answer != Answer::Open || Instant::now() >= deadline {
            return Ok(Json(answer));
        }
        if tokio::time::timeout(POLL, Stopping::begins(stopping.clone())).await.is_ok() {
            return Ok(Json(answer));
        }
    }
}

pub(super) async fn answer(
    State(app): State<Arc<App>>,
    Path(id): Path<String>,
    headers: axum::http::HeaderMap,
    Posted(body): Posted<AnswerBody>,
) -> Reply<Answer> {
    let AnswerBody { approved, by, id_token, reason, session, seconds } = body;
    blocking(move || {
        let runtime = &app.runtime;
        let asker = runtime.session_of(&id)?;
        let by = by.with(id_token, &headers);
        let mut approval = if session { Approval::for_session(by) } else { Approval::once(by) };
        approval.lasts =
            seconds.map_or(approval.lasts, |seconds| Duration::from_secs(seconds.into()));
        let given = match approved {
            true => runtime.approve(&id, &approval),
            false => runtime.refuse(&id, approval.by, reason.as_deref()),
        };
        let conflict = "the request has expired, or has had the other answer";
        // The same answer again is a retry, and changes nothing.
        match (given, runtime.answer(&asker, &id)?) {
            (Err(error @ Error::Identity(_)), _) => Err(error.into()),
            (_, answer @ Answer::Granted { .. }) if approved => Ok(Json(answer)),
            (_, answer @ Answer::Refused { .. }) if !approved => Ok(Json(answer)),
            (Err(error @ Error::Ledger { .. }), _) => Err(error.into()),
            _ => Err(Refusal::new(StatusCode::CONFLICT, conflict)),
        }
    })
    .await
}
