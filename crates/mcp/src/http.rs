//! The proxy in front of a server that speaks streamable HTTP.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap};
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json, Router, middleware};
use futures_util::{StreamExt, stream};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use rustls::{ClientConfig, RootCertStore};
use serde_json::Value;
use snaffle_engine::secrets::{Sensitivity, redact};
use snaffle_event::MAX_EVENT_BYTES;
use snaffle_event::text::fingerprint;
use snaffle_runtime::threads::blocking;
use snaffle_server::{Stopping, protect};

use super::message::{self, Head};
use super::{Channel, Proxy, Routed};

/// These describe one connection or one body, and would be wrong on the next. Nothing compressed could be read.
const NOT_PASSED_ON: [header::HeaderName; 8] = [
    header::HOST,
    header::ORIGIN,
    header::CONNECTION,
    header::UPGRADE,
    header::EXPECT,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
    header::ACCEPT_ENCODING,
];

struct Relay {
    proxy: Proxy,
    upstream: Uri,
    client: Client<HttpsConnector<HttpConnector>, Body>,
    requests: AtomicU64,
}

/// The proxy's side of one HTTP request.
struct Exchange {
    relay: Arc<Relay>,
    channel: Channel,
}

/// The routes of a proxy for the server at `upstream`. They answer only to loopback names.
pub fn router(proxy: Proxy, upstream: Uri) -> io::Result<Router> {
    #[allow(deprecated, reason = "the provider with post-quantum keys takes minutes to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = HttpsConnectorBuilder::new();
    let builder = match upstream.scheme_str() {
        Some("https") => builder.with_provider_and_native_roots(provider)?,
        // This needs no certificates, which a machine may lack.
        Some("http") => {
            let config =
                ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
            let config =
                config.map_err(io::Error::other)?.with_root_certificates(RootCertStore::empty());
            builder.with_tls_config(config.with_no_client_auth())
        }
        _ => {
            let why = "the server's address must start with http:// or https://";
            return Err(io::Error::other(why));
        }
    };
    let client =
        Client::builder(TokioExecutor::new()).build(builder.https_or_http().enable_http1().build());
    let relay = Arc::new(Relay { proxy, upstream, client, requests: 0.into() });
    Ok(Router::new()
        .route("/.well-known/{*rest}", axum::routing::any(StatusCode::NOT_FOUND))
        .fallback(handle)
        .layer(middleware::from_fn_with_state(Arc::default(), protect))
        .with_state(relay))
}

impl Relay {
    /// Each MCP session is a session of Snaffle's. Clients without one share the proxy's, and may reuse ids.
    fn channel(&self, headers: &HeaderMap) -> Channel {
        let session = &self.proxy.session;
        match headers.get("mcp-session-id") {
            Some(id) => {
                // The id is as good as a credential.
                let id = format!("{}-{:016x}", session.id(), fingerprint([id.as_bytes()]));
                Channel { session: session.with_id(&id), id }
            }
            None => Channel {
                id: self.requests.fetch_add(1, Ordering::Relaxed).to_string(),
                session: session.clone(),
            },
        }
    }
}

async fn handle(
    State(relay): State<Arc<Relay>>,
    stopping: Option<Extension<Stopping>>,
    request: Request,
) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MAX_EVENT_BYTES).await else {
        let cause = "the body is cut short, or over the limit";
        return failure(StatusCode::PAYLOAD_TOO_LARGE, &Value::Null, cause);
    };
    let exchange = Arc::new(Exchange { channel: relay.channel(&head.headers), relay });
    let mut routed = Routed::default();
    if head.method == Method::POST || !body.is_empty() {
        let own = exchange.clone();
        let route = move || own.relay.proxy.route(&own.channel, &String::from_utf8_lossy(&body));
        routed = blocking(route).await;
        if routed.to_server.is_none() {
            return routed.to_client.map_or_else(|| StatusCode::ACCEPTED.into_response(), json);
        }
    }
    let to_server = routed.to_server.unwrap_or_default();
    let id = Head::of(&to_server).map(|head| head.id).unwrap_or_default();
    let mut request = Request::new(Body::from(to_server));
    *request.method_mut() = head.method;
    *request.uri_mut() = exchange.relay.upstream.clone();
    *request.headers_mut() = passed_on(head.headers);
    exchange.forward(request, routed.to_client, stopping).await.unwrap_or_else(|cause| {
        let causes = std::iter::successors(Some(&*cause as &dyn Error), |&error| error.source());
        let causes: Vec<_> = causes.map(ToString::to_string).collect();
        let cause = format!("the server's answer cannot be passed on: {}", causes.join(": "));
        failure(StatusCode::BAD_GATEWAY, &id, &cause)
    })
}

impl Exchange {
    /// `refusals` are Snaffle's own replies to the rest of a batch.
    async fn forward(
        self: Arc<Self>,
        request: Request,
        refusals: Option<String>,
        stopping: Option<Extension<Stopping>>,
    ) -> Result<Response, Box<dyn Error + Send + Sync>> {
        let (mut head, body) = self.relay.client.request(request).await?.into_parts();
        // A client that followed it would go round the proxy.
        if head.status.is_redirection()
            && let Some(place) = head.headers.get(header::LOCATION)
        {
            let why =
                format!("it redirects to {place:?}; give that address to `snaffle mcp --url`");
            return Err(why.into());
        }
        if head.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
            return Err("it is compressed, which was not asked for".into());
        }
        head.headers = passed_on(head.headers);
        let kind = head.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        if kind.is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/event-stream")) {
            let first = refusals.map(|reply| Ok(Bytes::from(format!("data: {reply}\n\n"))));
            let events = stream::iter(first).chain(self.events(Body::new(body)));
            let body = Body::from_stream(events.take_until(Stopping::begins(stopping)));
            return Ok(Response::from_parts(head, body));
        }
        let body = to_bytes(Body::new(body), MAX_EVENT_BYTES).await?;
        let text = String::from_utf8_lossy(&body).into_owned();
        let (changed, text) =
            blocking(move || (self.relay.proxy.filter(&self.channel, &text), text)).await;
        if head.status.is_success()
            && let Some(refusals) = refusals
        {
            let (own, _) = message::split(&refusals);
            let (servers, _) = message::split(changed.as_ref().unwrap_or(&text));
            let both = own.into_iter().chain(servers).filter(|message| !message.is_empty());
            return Ok(json(
                message::join(both.map(str::to_owned).collect(), true).unwrap_or_default(),
            ));
        }
        // Clients put the body of a failure into their error, whatever it is.
        let changed = changed.or_else(|| {
            (!head.status.is_success()).then(|| redact(&text, Sensitivity::Certain).into_owned())
        });
        Ok(Response::from_parts(head, changed.map_or(Body::from(body), Body::from)))
    }

    /// The server's events, each passed on as soon as it is whole.
    fn events(
        self: Arc<Self>,
        body: Body,
    ) -> impl stream::Stream<Item = Result<Bytes, axum::Error>> {
        let start = (self, body.into_data_stream(), Events::default());
        stream::try_unfold(start, |(exchange, mut chunks, mut events)| async move {
            loop {
                if let Some(event) = events.next() {
                    let own = exchange.clone();
                    let event = blocking(move || own.filter_event(event)).await;
                    return Ok(Some((event.into(), (exchange, chunks, events))));
                }
                if events.buffer.len() > MAX_EVENT_BYTES {
                    return Err(axum::Error::new("an event is over the limit"));
                }
                let Some(chunk) = chunks.next().await else { return Ok(None) };
                events.buffer.extend(chunk?);
            }
        })
    }

    fn filter_event(&self, event: String) -> String {
        let lines = || event.split(['\r', '\n']).filter(|line| !line.is_empty());
        let data: Vec<_> =
            lines().filter_map(|line| line.strip_prefix("data:")).map(str::trim_start).collect();
        let Some(changed) = self.relay.proxy.filter(&self.channel, &data.join(" ")) else {
            return event;
        };
        let others = lines().filter(|line| !line.starts_with("data:"));
        let others: String = others.flat_map(|line| [line, "\n"]).collect();
        format!("{others}data: {changed}\n\n")
    }
}

/// Cuts a stream of server-sent events at its empty lines.
#[derive(Default)]
struct Events {
    buffer: Vec<u8>,
    /// How much of the buffer is known to hold no end.
    searched: usize,
}

impl Events {
    fn next(&mut self) -> Option<String> {
        let from = self.searched.saturating_sub(1);
        let mut pairs = self.buffer[from..].windows(2);
        let found = pairs.position(|pair| matches!(pair, b"\n\n" | b"\n\r" | b"\r\r"));
        self.searched = if found.is_some() { 0 } else { self.buffer.len() };
        let end = from + found? + 2;
        let end = end + usize::from(self.buffer[end - 1..].starts_with(b"\r\n"));
        Some(String::from_utf8_lossy(self.buffer.drain(..end).as_slice()).into_owned())
    }
}

fn passed_on(mut headers: HeaderMap) -> HeaderMap {
    for name in NOT_PASSED_ON {
        headers.remove(name);
    }
    headers
}

fn json(text: String) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], text).into_response()
}

fn failure(status: StatusCode, id: &Value, cause: &str) -> Response {
    let error = message::error(id, message::INTERNAL_ERROR, &format!("Snaffle: {cause}"));
    (status, Json(error)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_whole_however_the_stream_is_cut_and_its_lines_end() {
        for end in ["\n", "\r\n", "\r"] {
            let stream =
                ["id: 1", "data: é", "", ": idle", "", "data: a", "data: b", "", ""].join(end);
            for size in 1..stream.len() {
                let (mut events, mut whole) = (Events::default(), Vec::new());
                for chunk in stream.as_bytes().chunks(size) {
                    events.buffer.extend(chunk);
                    whole.extend(std::iter::from_fn(|| events.next()));
                }
                let lines: Vec<_> =
                    whole.iter().map(|event| event.trim().replace(end, "|")).collect();
                assert_eq!(
                    lines,
                    ["id: 1|data: é", ": idle", "data: a|data: b"],
                    "{end:?} in pieces of {size}"
                );
            }
        }
    }
}
