//! `POST /v1/orders` and `GET /v1/course`: what a person tells a session, and where it stands.

use std::sync::Arc;

use axum::Json;
use axum::extract::{RawQuery, State};
use axum::http::{HeaderMap, StatusCode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use snaffle_engine::{Order, TaskState};
use snaffle_event::IdToken;
use snaffle_runtime::Session;
use snaffle_runtime::threads::blocking;

use super::body::{Name, Posted};
use super::{App, Refusal, Reply};

/// A person's order to a session.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Given")]
pub(super) struct OrderBody {
    session: String,
    /// Its working directory, if it has had no event yet.
    cwd: Option<String>,
    order: Order,
    by: Name,
    /// Their OpenID Connect token.
    id_token: Option<IdToken>,
}

pub(super) async fn give(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Posted(OrderBody { session, cwd, order, by, id_token }): Posted<OrderBody>,
) -> Reply<Value> {
    let mut handle = Session::new(app.runtime.clone(), &session);
    if let Some(cwd) = cwd {
        handle = handle.cwd(cwd);
    }
    blocking(move || handle.direct(order, by.with(id_token, &headers))).await?;
    Ok(Json(json!({ "session": session })))
}

pub(super) fn task_state_parameters() -> Value {
    json!([{ "name": "session", "in": "query", "required": true, "schema": { "type": "string" } }])
}

pub(super) async fn task_state(
    State(app): State<Arc<App>>,
    RawQuery(query): RawQuery,
) -> Reply<TaskState> {
    let query = query.unwrap_or_default();
    let mut pairs = form_urlencoded::parse(query.as_bytes()).into_owned();
    let Some((_, session)) = pairs.find(|(key, _)| key == "session") else {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "the parameter `session` is missing"));
    };
    app.run(move |app| app.runtime.course(&session).map(Json)).await
}
