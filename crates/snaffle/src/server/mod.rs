//! The HTTP server: the health page and the report.

mod page;

use std::io;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header, uri::Authority};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::{Report, Runtime};

/// The page runs no script and loads nothing from elsewhere, whatever text agents have put in it.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'";

struct App {
    runtime: Runtime,
    /// The project whose policy supplies the report's names and bindings.
    folder: PathBuf,
}

/// The server's routes, for mounting in an application of your own. They answer only to loopback names.
pub fn router(runtime: Runtime, folder: PathBuf) -> Router {
    let asset = |kind, body: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], body) })
    };
    Router::new()
        .route("/", get(health_page))
        .route("/v1/report", get(|State(app)| async { report(app).await.map(Json) }))
        .route("/healthz", get(|| async { "ok\n" }))
        .route(
            "/style.css",
            asset("text/css; charset=utf-8", include_str!("../../../../dashboards/style.css")),
        )
        .route("/icon.svg", asset("image/svg+xml", include_str!("../../../../dashboards/icon.svg")))
        .fallback(|| async {
            Refusal(StatusCode::NOT_FOUND, "there is nothing at this path".into())
        })
        .layer(middleware::from_fn(protect))
        .with_state(Arc::new(App { runtime, folder }))
}

/// Serves `router` on `listener` until Ctrl-C.
pub fn serve(listener: TcpListener, router: Router) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let interrupted = async {
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending::<()>().await;
            }
        };
        axum::serve(tokio::net::TcpListener::from_std(listener)?, router)
            .with_graceful_shutdown(interrupted)
            .await
    })
}

struct Refusal(StatusCode, String);

impl Refusal {
    fn internal(error: impl ToString) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

async fn report(app: Arc<App>) -> Result<Report, Refusal> {
    let reading = tokio::task::spawn_blocking(move || app.runtime.report(&app.folder));
    reading.await.map_err(Refusal::internal)?.map_err(Refusal::internal)
}

async fn health_page(State(app): State<Arc<App>>) -> Result<Html<String>, Refusal> {
    page::Health { report: &report(app).await? }.render().map(Html).map_err(Refusal::internal)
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
async fn protect(request: Request, next: Next) -> Response {
    if ![header::HOST, header::ORIGIN]
        .iter()
        .all(|name| request.headers().get(name).is_none_or(is_local))
    {
        return Refusal(StatusCode::FORBIDDEN, "this server answers only to localhost".into())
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
