//! Has a `snaffle serve` judge and record in this runtime's place.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snaffle_engine::{Answer, Order, TaskState};
use snaffle_event::Event;

use super::{Backend, Local};
use crate::approvals::Response;
use crate::judge::fault;
use crate::outage::new_key;
use crate::services::{Endpoint, Failure};
use crate::{ApprovalRequest, By, Deferred, Error, Handled, Runtime, Sender, request_key};

/// Longer than the server waits for its ledger, and shorter than the hook's deadline.
const PATIENCE: Duration = Duration::from_millis(3500);
/// A failure that comes this soon leaves time for another try.
const QUICK: Duration = Duration::from_secs(1);

pub(crate) struct Remote {
    endpoint: Endpoint,
    authorization: String,
}

impl Remote {
    pub(crate) fn new(url: &str, token: &str) -> Result<Self, Error> {
        let endpoint = Endpoint::new(url, PATIENCE)?;
        Ok(Self { endpoint, authorization: format!("Bearer {token}") })
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        self.send(path, None, None)
    }

    fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        key: Option<&str>,
    ) -> Result<T, Error> {
        let body = serde_json::to_vec(body).map_err(|error| self.error(None, error.to_string()))?;
        self.send(path, Some(&body), key)
    }

    fn send<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&[u8]>,
        key: Option<&str>,
    ) -> Result<T, Error> {
        let headers =
            [("Authorization", &*self.authorization), ("Idempotency-Key", key.unwrap_or_default())];
        let is_safe_to_repeat = key.is_some() || body.is_none();
        let started = Instant::now();
        let mut answer = self.endpoint.send(path, &headers, body);
        let may_pass = matches!(answer, Err(Failure { status: None | Some(502..), .. }));
        if may_pass && is_safe_to_repeat && started.elapsed() < QUICK {
            answer = self.endpoint.send(path, &headers, body);
        }
        let answer = answer.map_err(|Failure { status, cause }| self.error(status, cause))?;
        serde_json::from_slice(&answer)
            .map_err(|error| self.error(None, format!("its answer is not Snaffle's: {error}")))
    }

    fn error(&self, status: Option<u16>, cause: String) -> Error {
        Error::Server { name: self.endpoint.name().to_owned(), status, cause }
    }

    /// Sends `event`, after those of its session that the server has missed.
    fn relay(&self, runtime: &Runtime, event: &Event, key: Option<&str>) -> Handled {
        let arrived = Instant::now();
        let sent = runtime.judge.for_server(event);
        let key = key.map_or_else(new_key, str::to_owned);
        let waiting = runtime.spooled();
        let caught_up = runtime.catch_up(&event.session, &waiting);
        match caught_up.and_then(|()| self.post::<Handled>("/v1/relay", &sent, Some(&key))) {
            Ok(mut handled) => {
                runtime.tell_of_loss(event, &mut handled.verdict);
                runtime.catch_up_others(&waiting, arrived);
                handled
            }
            Err(error) => {
                // The server may have recorded it although its answer did not come, so it waits under the server's key.
                let body = serde_json::to_vec(&sent).unwrap_or_default();
                let key = format!("{}:0", request_key(key.as_bytes(), &body));
                runtime.judge_after_failure(event, Some(&key), &error)
            }
        }
    }
}

impl Backend for Remote {
    fn judge(&self, runtime: &Runtime, event: &Event, key: Option<&str>) -> Handled {
        Error::catching(|| self.relay(runtime, event, key))
            .unwrap_or_else(|error| fault::unjudged(event, &error))
    }

    fn for_spool(&self, runtime: &Runtime, event: Event) -> Event {
        runtime.judge.for_server(&event)
    }

    fn record_deferred(&self, _: &Runtime, deferred: &Deferred) -> Result<(), Error> {
        self.post("/v1/relay/deferred", deferred, Some(&deferred.key))
    }

    fn requests(&self) -> Result<Vec<ApprovalRequest>, Error> {
        #[derive(Deserialize)]
        struct Listed {
            requests: Vec<ApprovalRequest>,
        }
        self.get("/v1/approvals").map(|Listed { requests }| requests)
    }

    fn answer(&self, _: &str, id: &str) -> Result<Answer, Error> {
        self.get(&path_of(id)?)
    }

    fn respond(&self, _: &Runtime, response: Response) -> Result<(), Error> {
        let Response { request, by, approval, reason } = response;
        let body = json!({
            "approved": approval.is_some(), "by": by.name, "id_token": by.id_token, "reason": reason,
            "session": approval.is_some_and(|approval| approval.widened),
            "seconds": approval.map(|approval| approval.lasts.as_secs().min(u32::MAX.into())),
        });
        self.post::<Answer>(&path_of(&request.id)?, &body, Some(&request.id)).map(drop)
    }

    fn direct(&self, _: &Runtime, to: &Sender, order: Order, by: By) -> Result<(), Error> {
        let By { name, id_token } = by;
        let body =
            json!({ "session": to.session, "by": name, "id_token": id_token, "order": order });
        self.post::<Value>("/v1/orders", &body, None).map(drop)
    }

    fn task_state(&self, _: &Runtime, session: &str) -> Result<TaskState, Error> {
        let escaped: String = session.bytes().map(|byte| format!("%{byte:02x}")).collect();
        self.get(&format!("/v1/course?session={escaped}"))
    }

    /// An empty batch shows that the server answers, and takes the token for events.
    fn probe(&self, _: &Runtime) -> Result<String, Error> {
        self.post::<Value>("/v1/events/batch", &json!({ "events": [] }), Some("probe"))?;
        Ok(format!("the server {}", self.endpoint.name()))
    }

    fn local(&self) -> Result<&Local, Error> {
        Err(Error::Elsewhere(self.endpoint.name().to_owned()))
    }
}

fn path_of(request: &str) -> Result<String, Error> {
    if request.is_empty() || !request.chars().all(|c| c.is_ascii_alphanumeric()) {
        return Err(Error::NoRequest(request.to_owned()));
    }
    Ok(format!("/v1/approvals/{request}"))
}
