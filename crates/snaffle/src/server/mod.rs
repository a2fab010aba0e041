//! The HTTP server: the event API, approvals, the health page and the report.

mod approvals;
mod events;
mod listen;
mod openapi;
mod page;
mod refusal;
mod token;

use std::path::PathBuf;
use std::sync::Arc;

use askama::Template;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::{HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
pub(crate) use listen::Stopping;
#[cfg(feature = "mcp")]
pub(crate) use listen::on_stop_signal;
pub use listen::serve;
use refusal::Refusal;
pub use token::Token;

use crate::session::blocking;
use crate::{Report, Runtime};

/// The page runs no script and loads nothing from elsewhere, whatever text agents have put in it.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'";

struct App {
    runtime: Arc<Runtime>,
    /// The project whose policy supplies the report's names and bindings.
    folder: PathBuf,
    token: Token,
}

/// The server's routes, for mounting in an application of your own. They answer only to loopback names.
pub fn router(runtime: impl Into<Arc<Runtime>>, folder: PathBuf, token: Token) -> Router {
    let asset = |kind, body: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], body) })
    };
    let app = Arc::new(App { runtime: runtime.into(), folder, token });
    Router::new()
        .route("/v1/events", post(events::one))
        .route("/v1/events/batch", post(events::batch))
        .route("/v1/approvals", get(approvals::list))
        .route("/v1/approvals/{id}", get(approvals::status).post(approvals::decide))
        .route_layer(middleware::from_fn_with_state(app.clone(), authorise))
        .route("/", get(health_page))
        .route("/v1/report", get(report))
        .route("/openapi.json", get(|| async { Json(openapi::document()) }))
        .route("/healthz", get(|| async { "ok\n" }))
        .route(
            "/style.css",
            asset("text/css; charset=utf-8", include_str!("../../../../dashboards/style.css")),
        )
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../../../dashboards/icon.svg")))
        .fallback(|| async { Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this path") })
        .method_not_allowed_fallback(|| async {
            Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this path takes another method; see /openapi.json",
            )
        })
        .layer(middleware::from_fn(protect))
        .with_state(app)
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Scope {
    trace: Option<String>,
}

async fn report(
    State(app): State<Arc<App>>,
    scope: Result<Query<Scope>, QueryRejection>,
) -> Result<Json<Report>, Refusal> {
    let Query(Scope { trace }) = scope?;
    let read = move || match trace {
        Some(trace) => app.runtime.report_on_trace(&app.folder, &trace),
        None => app.runtime.report(&app.folder),
    };
    Ok(Json(blocking(read).await?))
}

async fn authorise(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    if app.token.is_in(request.headers()) {
        next.run(request).await
    } else {
        let how = "send the server's token as `Authorization: Bearer TOKEN`";
        Refusal::new(StatusCode::UNAUTHORIZED, how).into_response()
    }
}

async fn health_page(State(app): State<Arc<App>>) -> Result<Html<String>, Refusal> {
    let report = blocking(move || app.runtime.report(&app.folder)).await?;
    page::Health { report: &report }.render().map(Html).map_err(Refusal::internal)
}

fn is_local(value: &HeaderValue) -> bool {
    let authority = value
        .to_str()
        .ok()
        .and_then(|text| text.trim_start_matches("http://").parse::<Authority>().ok());
    authority
        .is_some_and(|authority| matches!(authority.host(), "localhost" | "127.0.0.1" | "[::1]"))
}

/// A web page elsewhere can point its own name at 127.0.0.1, so any other name is refused.
pub(crate) async fn protect(request: Request, next: Next) -> Response {
    if ![header::HOST, header::ORIGIN]
        .iter()
        .all(|name| request.headers().get(name).is_none_or(is_local))
    {
        return Refusal::new(StatusCode::FORBIDDEN, "this server answers only to localhost")
            .into_response();
    }
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
