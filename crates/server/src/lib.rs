//! Snaffle's HTTP server: the API for events and for people's answers, the dashboard, and the metrics.
//!
//! Start from [`router`], and run it with [`serve`] or within an application of your own.
//!
//! It keeps no state but the runtime's, so several servers can share one PostgreSQL ledger. Requests are read on
//! one thread, and whatever waits on the disk goes to tokio's pool for blocking work.

mod access;
mod approvals;
mod body;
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
mod routes;
mod token;

use std::path::PathBuf;
use std::sync::Arc;

use access::Access;
pub use access::{AllowedHosts, protect};
use axum::http::StatusCode;
use axum::{Json, Router, middleware};
pub use listen::{Stopping, on_stop_signal, serve};
use refusal::Refusal;
use routes::Route;
use snaffle_runtime::Runtime;
use snaffle_runtime::threads::blocking;
pub use token::{Right, Token, Tokens};

/// A route's answer in JSON, or why there is none.
type Reply<T> = Result<Json<T>, Refusal>;

struct App {
    runtime: Arc<Runtime>,
    queue: Arc<queue::Queue>,
    /// The project whose policy supplies the report's names and bindings.
    folder: PathBuf,
    tokens: Tokens,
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
    hosts: AllowedHosts,
) -> Router {
    let runtime: Arc<Runtime> = runtime.into();
    runtime.keep_policy_of(&folder);
    let queue = queue::Queue::new(runtime.clone());
    let app = Arc::new(App { runtime, queue, folder, tokens: tokens.into() });
    let guard = |access| middleware::from_fn_with_state((app.clone(), access), access::admit);
    let mut router =
        dashboard::pages().route_layer(guard(Access::Reader)).merge(dashboard::assets());
    let described = routes::described().into_iter().map(|(route, _)| route);
    for Route { path, access, handler, .. } in described.chain(routes::undescribed()) {
        router = router.route(path, handler.route_layer(guard(access)));
    }
    let wrong_method = "this path takes another method; see /openapi.json";
    router
        .fallback(Refusal::new(StatusCode::NOT_FOUND, "there is nothing at this path"))
        .method_not_allowed_fallback(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, wrong_method))
        .layer(middleware::from_fn(dashboard::show_refusals))
        .layer(middleware::from_fn_with_state(Arc::new(hosts), protect))
        .with_state(app)
}
