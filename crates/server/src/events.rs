//! `POST /v1/events` and `POST /v1/events/batch`.

use std::sync::Arc;

use axum::Json;
use axum::body::{Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use snaffle_event::{Event, EventError, MAX_EVENT_BYTES, Verdict, parse_json};
use snaffle_runtime::threads::blocking;
use snaffle_runtime::{Deferred, Handled, request_key};

use super::queue::Submission;
use super::{App, Refusal, Reply};

pub(super) const KEY_HEADER: &str = "Idempotency-Key";
const MAX_BATCH: usize = 1000;
/// A body of this size is parsed sooner than another thread could be woken for it.
const SMALL_BYTES: usize = 16 << 10;

/// Events to judge in order.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Batch {
    #[schemars(with = "Vec<Event>", length(max = MAX_BATCH))]
    events: Vec<Box<RawValue>>,
}

/// One verdict for each event, in the same order.
#[derive(Serialize, JsonSchema)]
pub(super) struct Verdicts {
    verdicts: Vec<Verdict>,
}

pub(super) async fn one(State(app): State<Arc<App>>, request: Request) -> Reply<Verdict> {
    Ok(Json(app.queue.judge(event(request).await?).await.verdict))
}

/// For another Snaffle, which needs more than the verdict in order to answer its host.
pub(super) async fn relay(State(app): State<Arc<App>>, request: Request) -> Reply<Handled> {
    let sent = event(request).await?;
    let handled = app.queue.judge(sent.clone()).await;
    Ok(Json(match handled.called_at {
        Some(_) => blocking(move || app.runtime.with_advice(&sent.event, handled)).await,
        None => handled,
    }))
}

/// For another Snaffle, which has answered an event itself while this server was out of its reach.
pub(super) async fn deferred(State(app): State<Arc<App>>, request: Request) -> Reply<()> {
    let sent = Sent::read(request).await?;
    app.run(move |app| {
        let deferred: Deferred =
            parse_json(&sent.body).map_err(|error| Refusal::invalid(&error, ""))?;
        // The sender tries again after any status but 400.
        app.runtime.record_relayed(deferred).map(Json).map_err(|error| match error.is_outage() {
            true => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
            false => Refusal::new(StatusCode::BAD_REQUEST, error),
        })
    })
    .await
}

async fn event(request: Request) -> Result<Arc<Submission>, Refusal> {
    let sent = Sent::read(request).await?;
    let is_small = sent.body.len() <= SMALL_BYTES;
    let parse = move || match Event::from_json(&sent.body) {
        Ok(event) => Ok(Arc::new(Submission { event, key: sent.key_of(0) })),
        Err(error) => Err(Refusal::invalid(&error, "")),
    };
    if is_small { parse() } else { blocking(parse).await }
}

pub(super) async fn batch(State(app): State<Arc<App>>, request: Request) -> Reply<Verdicts> {
    let sent = Sent::read(request).await?;
    blocking(move || {
        let Batch { events } =
            parse_json(&sent.body).map_err(|error| Refusal::invalid(&error, ""))?;
        if events.len() > MAX_BATCH {
            let cause = format!("a batch may hold {MAX_BATCH} events");
            return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
        }
        // All are read before any is judged, so that a refused batch has changed nothing.
        let read = |(index, json): (usize, &RawValue)| {
            Event::from_json(json.get())
                .map_err(|error| Refusal::invalid(&error, &format!("events[{index}]")))
        };
        let events: Vec<_> =
            events.iter().map(Box::as_ref).enumerate().map(read).collect::<Result<_, _>>()?;
        let keys: Vec<_> = (0..events.len()).map(|index| sent.key_of(index)).collect();
        let keyed: Vec<_> = events.iter().zip(keys.iter().map(Option::as_deref)).collect();
        let handled = app.runtime.judge_all(&keyed).into_iter();
        Ok(Json(Verdicts { verdicts: handled.map(|handled| handled.verdict).collect() }))
    })
    .await
}

/// The body of a request.
struct Sent {
    body: Bytes,
    key: Option<String>,
}

impl Sent {
    async fn read(request: Request) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let too_large = || {
            let cause = format!("the body is cut short, or {}", EventError::TooLarge);
            Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause)
        };
        let length = head.headers.get(header::CONTENT_LENGTH);
        let length = length.and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
        if length > Some(MAX_EVENT_BYTES) {
            return Err(too_large());
        }
        let body = to_bytes(body, MAX_EVENT_BYTES).await.map_err(|_| too_large())?;
        let key =
            head.headers.get(KEY_HEADER).map(HeaderValue::as_bytes).filter(|key| !key.is_empty());
        Ok(Self { key: key.map(|key| request_key(key, &body)), body })
    }

    /// The idempotency key of the event at `index` in it.
    fn key_of(&self, index: usize) -> Option<String> {
        self.key.as_ref().map(|key| format!("{key}:{index}"))
    }
}
