//! Reads the JSON bodies in which people answer, order and decide.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use snaffle_event::IdToken;
use snaffle_runtime::By;

use crate::Refusal;

/// A JSON body, whatever the request says that its type is.
pub(super) struct Posted<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Posted<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let body = Bytes::from_request(request, state).await;
        let body = body.map_err(|error| Refusal::new(error.status(), error.body_text()))?;
        snaffle_event::parse_json(&body).map(Self).map_err(|error| Refusal::invalid(&error, ""))
    }
}

/// A person's name, for the record.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(super) struct Name(pub(super) String);

impl Name {
    /// A proxy that has signed the person in can add their token as a header.
    pub(super) fn with(self, id_token: Option<IdToken>, headers: &axum::http::HeaderMap) -> By {
        let from_header = || Some(IdToken(headers.get("X-Id-Token")?.to_str().ok()?.to_owned()));
        By { name: self.0, id_token: id_token.or_else(from_header) }
    }
}

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if name.trim().is_empty() { Err("the name is empty") } else { Ok(Self(name)) }
    }
}
