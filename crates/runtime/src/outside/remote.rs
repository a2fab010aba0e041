//! A `snaffle serve` that judges and records in this runtime's place.

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use snaffle_engine::{Answer, Order};
use snaffle_event::Event;

use super::Endpoint;
use crate::{Approval, By, Error, Handled, Request};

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
        Ok(Self {
            endpoint: Endpoint::new(url, PATIENCE)?,
            authorization: format!("Bearer {token}"),
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.endpoint.name()
    }

    /// A post that has a `key` is safe to repeat, as a get is.
    fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        body: Option<&impl Serialize>,
        key: Option<&str>,
    ) -> Result<T, Error> {
        let failed = |status, cause| Error::Server { name: self.name().to_owned(), status, cause };
        let body = body
            .map(serde_json::to_vec)
            .transpose()
            .map_err(|error| failed(None, error.to_string()))?;
        let headers =
            [("Authorization", &*self.authorization), ("Idempotency-Key", key.unwrap_or_default())];
        let (send, started) =
            (|| self.endpoint.send(path, &headers, body.as_deref()), Instant::now());
        let answer = match send() {
            Err((None | Some(502..), _))
                if started.elapsed() < QUICK && (key.is_some() || body.is_none()) =>
            {
                send()
            }
            answer => answer,
        };
        let answer = answer.map_err(|(status, cause)| failed(status, cause))?;
        serde_json::from_slice(&answer)
            .map_err(|error| failed(None, format!("its answer is not Snaffle's: {error}")))
    }

    pub(crate) fn judge(&self, event: &Event, key: &str) -> Result<Handled, Error> {
        self.ask("/v1/relay", Some(event), Some(key))
    }

    /// Hands in an event that was answered here while the server was out of reach.
    pub(crate) fn record(&self, deferred: &impl Serialize, key: &str) -> Result<(), Error> {
        self.ask("/v1/relay/deferred", Some(deferred), Some(key))
    }

    pub(crate) fn requests(&self) -> Result<Vec<Request>, Error> {
        #[derive(Deserialize)]
        struct Listed {
            requests: Vec<Request>,
        }
        self.ask("/v1/approvals", None::<&()>, None).map(|Listed { requests }| requests)
    }

    pub(crate) fn answer(&self, id: &str) -> Result<Answer, Error> {
        self.ask(&path_of(id)?, None::<&()>, None)
    }

    /// Without an `approval`, it is a refusal.
    pub(crate) fn reply(
        &self,
        id: &str,
        by: &By,
        approval: Option<&Approval>,
        reason: Option<&str>,
    ) -> Result<(), Error> {
        let (session, seconds) = approval
            .map(|approval| (approval.widened, approval.lasts.as_secs().min(u32::MAX.into())))
            .unzip();
        let body = json!({
            "approved": approval.is_some(), "by": by.name, "id_token": by.id_token, "reason": reason,
            "session": session.unwrap_or_default(), "seconds": seconds,
        });
        self.ask::<Answer>(&path_of(id)?, Some(&body), Some(id)).map(drop)
    }

    pub(crate) fn direct(&self, session: &str, order: &Order, by: &By) -> Result<(), Error> {
        let body =
            json!({ "session": session, "by": by.name, "id_token": by.id_token, "order": order });
        self.ask::<serde_json::Value>("/v1/orders", Some(&body), None).map(drop)
    }

    pub(crate) fn course(&self, session: &str) -> Result<snaffle_engine::TaskState, Error> {
        let escaped: String = session.bytes().map(|byte| format!("%{byte:02x}")).collect();
        self.ask(&format!("/v1/course?session={escaped}"), None::<&()>, None)
    }

    /// Fails unless the server answers, and takes the token for events.
    pub(crate) fn probe(&self) -> Result<(), Error> {
        self.ask::<serde_json::Value>(
            "/v1/events/batch",
            Some(&json!({ "events": [] })),
            Some("probe"),
        )
        .map(drop)
    }
}

fn path_of(request: &str) -> Result<String, Error> {
    let is_plain = !request.is_empty() && request.chars().all(|c| c.is_ascii_alphanumeric());
    is_plain
        .then(|| format!("/v1/approvals/{request}"))
        .ok_or_else(|| Error::NoRequest(request.to_owned()))
}
