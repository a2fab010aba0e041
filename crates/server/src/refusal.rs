//! The server's errors.

use axum::extract::rejection::QueryRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;
use snaffle_event::EventError;
use snaffle_runtime::Error;

/// Why a request was not carried out.
#[derive(Clone, Serialize, JsonSchema)]
pub(super) struct Refusal {
    #[serde(skip)]
    pub(super) status: StatusCode,
    /// The cause.
    pub(super) error: String,
    /// The path to the field that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) field: Option<String>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, error: error.to_string(), field: None }
    }

    /// `within` is the path to the faulty object in the body.
    pub(super) fn invalid(error: &EventError, within: &str) -> Self {
        let field = match error {
            EventError::Field { field, .. } => field.as_str(),
            EventError::Missing(field) => field,
            EventError::TooLarge | EventError::Json(_) => "",
        };
        let path: Vec<_> = [within, field].into_iter().filter(|part| !part.is_empty()).collect();
        let message =
            if within.is_empty() { error.to_string() } else { format!("{within}: {error}") };
        Self {
            field: (!path.is_empty()).then(|| path.join(".")),
            ..Self::new(StatusCode::BAD_REQUEST, message)
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        use Error::{NoFinding, NoProposal, NoRequest, NoSession};
        let status = match error {
            NoRequest(_) | NoSession(_) | NoProposal(_) | NoFinding { .. } => StatusCode::NOT_FOUND,
            Error::Identity(_) => StatusCode::FORBIDDEN,
            Error::Ledger { .. } => StatusCode::SERVICE_UNAVAILABLE,
            Error::Undecidable(_) | Error::Order(_) => StatusCode::CONFLICT,
            Error::Filter { .. } => StatusCode::BAD_REQUEST,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let field = if let Error::Filter { field, .. } = error { Some(field.into()) } else { None };
        Self { field, ..Self::new(status, error) }
    }
}

impl From<QueryRejection> for Refusal {
    fn from(error: QueryRejection) -> Self {
        Self::new(error.status(), error.body_text())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.status, challenge, Extension(self.clone()), Json(self)).into_response()
    }
}

impl From<askama::Error> for Refusal {
    fn from(error: askama::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}
