//! `POST /v1/orders`: what a person tells a session.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::refusal::{Name, Posted};
use super::{App, Refusal};
use crate::{IdToken, Order};

/// A person's order to a session.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Given {
    session: String,
    order: Order,
    by: Name,
    /// Their OpenID Connect token.
    id_token: Option<IdToken>,
}

pub(super) async fn give(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Posted(Given { session, order, by, id_token }): Posted<Given>,
) -> Result<Json<Value>, Refusal> {
    app.run(move |app| {
        app.runtime
            .direct(&session, order, by.with(id_token, &headers))
            .map(|()| Json(json!({ "session": session })))
    })
    .await
}
