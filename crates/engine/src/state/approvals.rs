//! Calls that wait for a person, and what people have granted.

use serde::{Deserialize, Serialize};

use snaffle_event::{Decision, Finding, Verdict};

use super::push_bounded;
use crate::Observation;

/// How long a request can still be granted, in milliseconds.
pub const REQUEST_LIFE: i64 = 60 * 60 * 1000;
const MAX_REQUESTS: usize = 32;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Approvals {
    pub(crate) requests: Vec<Request>,
    /// Only people add to these, so they need no cap. They leave by use or expiry.
    pub(crate) grants: Vec<Granted>,
    /// The latest answers by request, for those who wait for them.
    answers: Vec<(String, Answer)>,
    /// Refusals by call, until that call is sent again. Only people add to these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) refusals: Vec<(u64, String)>,
}

/// What has become of a request.
#[derive(
    Debug, Clone, PartialEq, Eq, Serialize, Deserialize, snaffle_event::schemars::JsonSchema,
)]
#[schemars(crate = "snaffle_event::schemars")]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Answer {
    /// Nobody has answered yet.
    Open,
    /// A person has said yes. Send the call again.
    Granted {
        /// Who.
        by: String,
    },
    /// A person has said no.
    Refused {
        /// Who.
        by: String,
        /// Why, if they said.
        reason: Option<String>,
    },
    /// It has expired, or the host's own prompt has answered it.
    Closed,
}

/// A call that was asked about.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    pub(crate) id: String,
    /// Stands for the agent, folder, tool, arguments and effects.
    pub(crate) call: u64,
    /// The position in the session at which it was last asked.
    pub(crate) at: u64,
    pub(crate) expires: i64,
    /// Each rule that asked, with its target.
    pub(crate) findings: Vec<(String, Option<String>)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Granted {
    pub(crate) request: Request,
    pub(crate) by: String,
    /// It holds for the request's rules and targets until it expires, and not for one call.
    pub(crate) widened: bool,
    pub(crate) expires: i64,
}

impl Approvals {
    /// Whether a widened grant lets `rule` pass on `target`.
    pub(crate) fn covers(
        &self,
        rule: &str,
        target: Option<&str>,
        observation: &Observation,
    ) -> bool {
        let live =
            self.grants.iter().filter(|grant| grant.widened && observation.time < grant.expires);
        live.flat_map(|grant| &grant.request.findings)
            .any(|(known, on)| known == rule && on.as_deref() == target)
    }

    pub(crate) fn open_request(&self, id: &str, now: i64) -> Option<&Request> {
        self.requests.iter().find(|request| request.id == id && now < request.expires)
    }

    pub(crate) fn answer(&self, id: &str, now: i64) -> Answer {
        match self.answers.iter().find(|(known, _)| known == id) {
            Some((_, answer)) => answer.clone(),
            None if self.open_request(id, now).is_some() => Answer::Open,
            None => Answer::Closed,
        }
    }

    /// Closes the request `id` with `answer`.
    pub(crate) fn settle(&mut self, id: &str, answer: Answer) {
        self.requests.retain(|known| known.id != id);
        push_bounded(&mut self.answers, (id.to_owned(), answer), MAX_REQUESTS);
    }

    pub(crate) fn refuse(&mut self, request: &Request, by: String, reason: Option<String>) {
        self.refusals.push((request.call, refusal(&by, reason.as_deref())));
        self.settle(&request.id, Answer::Refused { by, reason });
    }

    /// Files `request`. The same call asked again keeps its first id, which a person may be about to type.
    pub(crate) fn ask(&mut self, mut request: Request, now: i64) -> String {
        self.requests.retain(|known| now < known.expires);
        self.grants.retain(|grant| now < grant.expires);
        if let Some(earlier) = self.requests.iter().position(|known| known.call == request.call) {
            request.id = self.requests.remove(earlier).id;
        }
        let id = request.id.clone();
        push_bounded(
            &mut self.requests,
            Request { expires: now + REQUEST_LIFE, ..request },
            MAX_REQUESTS,
        );
        id
    }
}

/// What an agent is told of a refusal.
pub fn refusal(by: &str, reason: Option<&str>) -> String {
    format!(
        "{by} refused this call{}",
        reason.map_or(".".to_owned(), |reason| format!(": {reason}"))
    )
}

/// Turns `verdict` into a denial by Snaffle's own `rule`, which leaves nothing to ask about.
pub fn end_wait(verdict: &mut Verdict, rule: &str, message: String) {
    verdict.findings.retain(|finding| finding.decision != Decision::Ask);
    verdict.add_finding(Finding {
        rule: format!("snaffle/{rule}"),
        decision: Decision::Deny,
        message,
        next: "Go on without it, and say that it was not done.".into(),
        ..Finding::default()
    });
}
