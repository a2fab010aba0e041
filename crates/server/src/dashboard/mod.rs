//! The dashboard's pages. This says what each shows, and the markup is in `dashboards/`.

mod chart;
mod decisions;
mod events;
mod frame;
mod graph;
mod incidents;
mod overview;
mod policy;
mod sessions;
mod trial;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Query, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use frame::Frame;

use super::{App, Refusal};

/// A page's HTML, or why there is none.
type Page = Result<String, Refusal>;

pub(super) fn pages() -> Router<Arc<App>> {
    let page = |render: fn(&App, Frame) -> Page| -> MethodRouter<Arc<App>> {
        get(move |State(app): State<Arc<App>>, uri: Uri| async move {
            let Query(query) = Query::try_from_uri(&uri)?;
            app.run(move |app| render(app, Frame::new(app, uri.path(), query)?)).await.map(Html)
        })
    };
    let head = |State(app): State<Arc<App>>| {
        app.run(|app| {
            app.runtime.archive(|archive| archive.ledger.head()).map(|head| head.to_string())
        })
    };
    Router::new()
        .route("/", page(overview::page))
        .route("/constitution", page(policy::constitution))
        .route("/methodologies", page(policy::methodologies))
        .route("/methodology", page(policy::methodology))
        .route("/rules", page(policy::rules))
        .route("/rule", page(policy::rule))
        .route("/events", page(events::page))
        .route("/sessions", page(sessions::list))
        .route("/session", page(sessions::timeline))
        .route("/incidents", page(incidents::list))
        .route("/incident", page(incidents::one))
        .route("/approvals", page(decisions::approvals))
        .route("/proposals", page(decisions::proposals))
        .route("/proposal", page(decisions::proposal))
        .route("/backtest", page(decisions::backtest))
        .route("/try", page(trial::page))
        .route("/head", get(head))
}

pub(super) fn assets() -> Router<Arc<App>> {
    macro_rules! asset {
        ($kind:literal, $file:literal) => {{
            let body = include_str!(concat!("../../", env!("DASHBOARDS"), "/", $file));
            get(move || async move { ([(header::CONTENT_TYPE, $kind)], body) })
        }};
    }
    Router::new()
        .route("/style.css", asset!("text/css; charset=utf-8", "style.css"))
        .route("/app.js", asset!("text/javascript; charset=utf-8", "app.js"))
        .route("/icon.svg", asset!("image/svg+xml", "icon.svg"))
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct Refused {
    frame: Frame,
    status: StatusCode,
    cause: String,
}

/// A browser gets a page where a program gets JSON.
pub(super) async fn show_refusals(request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|kinds| kinds.to_str().ok());
    let is_browser = accepted.is_some_and(|kinds| kinds.starts_with("text/html"));
    let response = next.run(request).await;
    let (status, cause) = match response.extensions().get::<Refusal>() {
        Some(refusal) if is_browser => (refusal.status, refusal.error.clone()),
        _ => return response,
    };
    let page = Refused { frame: Frame::default(), status, cause }.render();
    page.map_or(response, |page| (status, Html(page)).into_response())
}

fn not_found(what: impl ToString) -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, what)
}
