//! Serves connections, and closes those that send nothing, so that they cannot keep out the ones that do.

use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::{Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Router};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use snaffle_runtime::threads::lock;
use tokio::net::TcpStream;
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::Sleep;

use super::{Refusal, Stopping};

/// How long a client may take over a request's headers, or stay silent between requests or within a body.
const MAX_SILENCE: Duration = Duration::from_secs(10);
/// Half of the usual limit on open files, so that the ledger and the policy can still be opened.
const MAX_CONNECTIONS: usize = 512;
const MIN_CONNECTIONS: usize = 32;

/// What a connection is doing, and since when. The least is the first to be closed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    AwaitingClient(Instant),
    Working(Instant),
}

pub(super) struct Connections {
    limit: usize,
    tasks: JoinSet<()>,
    open: HashMap<Id, (AbortHandle, Arc<Mutex<Activity>>)>,
}

impl Default for Connections {
    fn default() -> Self {
        Self { limit: MAX_CONNECTIONS, tasks: JoinSet::new(), open: HashMap::new() }
    }
}

impl Connections {
    pub(super) async fn add(&mut self, stream: TcpStream, router: Router, stopping: Stopping) {
        while let Some(ended) = self.tasks.try_join_next_with_id() {
            self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
        if self.open.len() >= self.limit {
            self.close_idlest().await;
        }
        let activity = Arc::new(Mutex::new(Activity::AwaitingClient(Instant::now())));
        let task = self.tasks.spawn(serve(stream, router, activity.clone(), stopping));
        self.open.insert(task.id(), (task, activity));
    }

    /// Makes do with half as many connections from now on, for a process whose limit on open files is low.
    pub(super) async fn shed(&mut self) {
        self.limit = (self.open.len() / 2).max(MIN_CONNECTIONS);
        while self.open.len() > self.limit {
            self.close_idlest().await;
        }
    }

    /// Closes the connection that has kept the server waiting the longest.
    async fn close_idlest(&mut self) {
        let idlest =
            self.open.iter().min_by_key(|(_, (_, activity))| *lock(activity)).map(|(id, _)| *id);
        if let Some((task, _)) = idlest.and_then(|id| self.open.remove(&id)) {
            task.abort();
        }
        // Its socket is closed when its task is next polled.
        tokio::task::yield_now().await;
    }

    pub(super) async fn all_closed(&mut self) {
        while self.tasks.join_next().await.is_some() {}
    }
}

async fn serve(
    stream: TcpStream,
    router: Router,
    activity: Arc<Mutex<Activity>>,
    stopping: Stopping,
) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request| answer(router.clone(), request, activity.clone()));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(MAX_SILENCE);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // An error here is the client's, and ends only its own connection.
    if stopping.unless_stopped(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

async fn answer(
    router: TowerToHyperService<Router>,
    request: Request<Incoming>,
    activity: Arc<Mutex<Activity>>,
) -> Result<Response, Infallible> {
    *lock(&activity) = Activity::Working(Instant::now());
    let is_late = Arc::new(AtomicBool::new(false));
    let timed = |body| TimedBody {
        body,
        timer: None,
        activity: activity.clone(),
        is_late: is_late.clone(),
    };
    let request = request.map(timed);
    let mut response = router.call(request).await?;
    if is_late.load(Ordering::Relaxed) {
        let cause = format!("no more of the body came for {} seconds", MAX_SILENCE.as_secs());
        response = Refusal::new(StatusCode::REQUEST_TIMEOUT, cause).into_response();
    }
    let kind = response.headers().get(header::CONTENT_TYPE);
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        *lock(&activity) = Activity::AwaitingClient(Instant::now());
    }
    Ok(response)
}

/// A request's body, which fails if the client falls silent.
struct TimedBody {
    body: Incoming,
    /// It runs while the next piece is awaited.
    timer: Option<Pin<Box<Sleep>>>,
    activity: Arc<Mutex<Activity>>,
    is_late: Arc<AtomicBool>,
}

impl Body for TimedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            self.timer = None;
            *lock(&self.activity) = Activity::Working(Instant::now());
            return Poll::Ready(frame.map(|frame| frame.map_err(Into::into)));
        }
        if self.timer.is_none() {
            *lock(&self.activity) = Activity::AwaitingClient(Instant::now());
        }
        let timer = self.timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(MAX_SILENCE)));
        ready!(timer.as_mut().poll(context));
        self.is_late.store(true, Ordering::Relaxed);
        Poll::Ready(Some(Err("the client fell silent".into())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
