//! Snaffle's HTTP server: the API for events and for people's answers, the dashboard, and the metrics.
//!
//! Start from [`router`], and run it with [`serve`] or within an application of your own.
//!
//! It keeps no state but the runtime's, so several servers can share one PostgreSQL ledger. Requests are read on
//! one thread, and whatever waits on the disk goes to tokio's pool for blocking work.

mod access;
mod approvals;
mod connections;
mod dashboard;
mod events;
mod evolution;
mod listen;
mod metrics;
mod openapi;
mod orders;
mod queue;
mod refusal;
mod token;

use std::path::PathBuf;
use std::sync::Arc;

pub use access::{Reach, protect};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
pub use listen::{Stopping, on_stop_signal, serve};
use refusal::Refusal;
use snaffle_runtime::Runtime;
use snaffle_runtime::threads::blocking;
pub use token::{Right, Token, Tokens};

struct App {
    runtime: Arc<Runtime>,
    queue: Arc<queue::Queue>,
    /// The project whose policy supplies the report's names and bindings.
    folder: PathBuf,
    tokens: Tokens,
    reach: Arc<Reach>,
}

impl App {
    /// Runs `work`, which waits on the disk, away from the threads that serve requests.
    async fn run<T: Send + 'static, E: Into<Refusal>>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, E> + Send + 'static,
    ) -> Result<T, Refusal> {
        blocking(move || work(&self).map_err(Into::into)).await
    }
}

/// The server's routes, for mounting at the root of an application of your own.
///
/// `folder` is the project whose policy applies to every event, and that the dashboard shows.
pub fn router(
    runtime: impl Into<Arc<Runtime>>,
    folder: PathBuf,
    tokens: impl Into<Tokens>,
    reach: Reach,
) -> Router {
    let runtime: Arc<Runtime> = runtime.into();
    runtime.keep_policy_of(&folder);
    let app = Arc::new(App {
        queue: queue::Queue::new(runtime.clone()),
        runtime,
        folder,
        tokens: tokens.into(),
        reach: reach.into(),
    });
    let takes = |rights: &'static [Right]| {
        middleware::from_fn_with_state((app.clone(), rights), access::with_token)
    };
    let sending = Router::new()
        .route("/v1/events", post(events::one))
        .route("/v1/events/batch", post(events::batch))
        .route("/v1/relay", post(events::relay))
        .route("/v1/relay/deferred", post(events::deferred))
        .route_layer(takes(&[Right::Events]));
    let deciding = Router::new()
        .route("/v1/approvals/{id}", post(approvals::decide))
        .route("/v1/orders", post(orders::give))
        .route("/v1/proposals/{id}", post(evolution::decide))
        .route("/v1/reviews", post(evolution::review))
        .route_layer(takes(&[Right::Approve]));
    let changing = sending
        .merge(deciding)
        .route(
            "/v1/approvals/{id}",
            get(approvals::status).route_layer(takes(&[Right::Events, Right::Read])),
        )
        .route("/v1/approvals", get(approvals::list).route_layer(takes(&[Right::Read])))
        .route(
            "/v1/course",
            get(orders::course).route_layer(takes(&[Right::Events, Right::Read, Right::Approve])),
        )
        .route("/sign-in", post(access::sign_in).route_layer(takes(&[Right::Read])));
    let reading = dashboard::pages()
        .route("/v1/report", get(evolution::report))
        .route("/v1/proposals", get(evolution::proposals))
        .route("/v1/proposals/{id}", get(evolution::proposal))
        .route("/metrics", get(metrics::scrape))
        .route_layer(middleware::from_fn_with_state(app.clone(), access::may_read));
    let open = dashboard::assets()
        .route("/openapi.json", get(|| async { Json(openapi::document()) }))
        .route("/healthz", get(|| async { "ok\n" }));
    changing
        .merge(reading)
        .merge(open)
        .fallback(|| async { Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this path") })
        .method_not_allowed_fallback(|| async {
            Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this path takes another method; see /openapi.json",
            )
        })
        .layer(middleware::from_fn(dashboard::show_refusals))
        .layer(middleware::from_fn_with_state(app.reach.clone(), access::protect))
        .with_state(app)
}
