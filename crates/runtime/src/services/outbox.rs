//! Posts what observers produce from a thread of its own, so that no verdict waits for it.

use std::io::Write;
use std::sync::mpsc::{Receiver, SyncSender, channel, sync_channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};
use snaffle_engine::{Note, Record};
use snaffle_policy::Escalation;

use super::{Endpoint, Failure};
use crate::Error;
use crate::threads::lock;

const PATIENCE: Duration = Duration::from_millis(1500);
/// How long the end of a runtime waits for what is left. It must stay below the hook's deadline.
const LAST_CALL: Duration = Duration::from_millis(3200);
const MAX_WAITING: usize = 4096;

struct Route {
    endpoint: Endpoint,
    headers: Vec<(String, String)>,
    /// How many items one request may carry, and its body.
    batch: usize,
    wrap: fn(Vec<Value>) -> Value,
}

struct Outbox {
    route: Arc<Route>,
    /// The way to the thread, and a channel that closes when that has finished.
    courier: OnceLock<(SyncSender<Value>, Mutex<Receiver<()>>)>,
}

impl Route {
    fn complain(&self, cause: &str) {
        let to = self.endpoint.name();
        tracing::error!(to, cause, "a message was not delivered");
        let _ =
            writeln!(std::io::stderr(), "Snaffle: a message to {to} was not delivered: {cause}");
    }

    fn deliver(&self, waiting: &Receiver<Value>) {
        let headers: Vec<_> =
            self.headers.iter().map(|(name, value)| (&**name, &**value)).collect();
        while let Ok(first) = waiting.recv() {
            let items = [first].into_iter().chain(waiting.try_iter()).take(self.batch);
            let body = (self.wrap)(items.collect()).to_string();
            let mut sent = self.endpoint.send("", &headers, Some(body.as_bytes()));
            if matches!(sent, Err(Failure { status: None | Some(500..), .. })) {
                sent = self.endpoint.send("", &headers, Some(body.as_bytes()));
            }
            if let Err(failure) = sent {
                self.complain(&failure.cause);
            }
        }
    }
}

impl Outbox {
    fn new(route: Route) -> Self {
        Self { route: route.into(), courier: OnceLock::new() }
    }

    fn post(&self, item: Value) {
        let (sender, _) = self.courier.get_or_init(|| {
            let route = self.route.clone();
            let (sender, waiting) = sync_channel(MAX_WAITING);
            let (running, finished) = channel::<()>();
            let _ = std::thread::Builder::new().spawn(move || {
                route.deliver(&waiting);
                drop(running);
            });
            (sender, finished.into())
        });
        if sender.try_send(item).is_err() {
            self.route.complain("too many are waiting");
        }
    }
}

impl Drop for Outbox {
    fn drop(&mut self) {
        if let Some((sender, finished)) = self.courier.take() {
            drop(sender);
            let _ = lock(&finished).recv_timeout(LAST_CALL);
        }
    }
}

/// An observer that posts each escalation which asks for that. `text` is what chat services show.
pub(crate) fn webhook(url: &str) -> Result<impl Fn(&Record) + use<>, Error> {
    let endpoint = Endpoint::new(url, PATIENCE)?;
    let wrap = |mut items: Vec<Value>| items.remove(0);
    let outbox = Outbox::new(Route { endpoint, headers: Vec::new(), batch: 1, wrap });
    Ok(move |Record { id, observation, judgement, .. }: &Record| {
        for note in &judgement.notes {
            if let Note::Escalated { cause, actions } = note
                && actions.contains(&Escalation::Webhook)
            {
                let agent_ref = &observation.identity.agent_ref;
                outbox.post(json!({
                    "text": format!("Snaffle: {agent_ref}: {cause}."), "record": id, "session": observation.session,
                    "agent_ref": agent_ref, "project": observation.project(), "time": snaffle_evolution::moment(observation.time),
                    "cause": cause, "actions": actions,
                }));
            }
        }
    })
}

/// An observer that posts each record as a span.
#[cfg(feature = "otlp")]
pub(crate) fn collector(
    endpoint: &str,
    headers: Vec<(String, String)>,
) -> Result<impl Fn(&Record) + use<>, Error> {
    let url =
        format!("{}/v1/traces", endpoint.trim_end_matches('/').trim_end_matches("/v1/traces"));
    let endpoint = Endpoint::new(&url, PATIENCE)?;
    let wrap = crate::audit::otlp::request;
    let outbox = Outbox::new(Route { endpoint, headers, batch: 512, wrap });
    Ok(move |record: &Record| outbox.post(crate::audit::otlp::span(record)))
}
