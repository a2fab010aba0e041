//! Requests that wait for a person, and the answering of them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use snaffle_engine::{Answer, Grant, Record};
use snaffle_event::{Decision, Finding};
use snaffle_evolution::Stored;

use crate::people::{Identities, sanitized};
use crate::{By, Error, Runtime};

/// A call that waits for a person.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(rename = "Request")]
pub struct ApprovalRequest {
    /// What the person gives to [`Runtime::approve`].
    pub id: String,
    /// The session's id.
    pub session: String,
    /// The call's place in it, from 0.
    pub index: u64,
    /// The agent, unless it is the main one.
    pub agent: Option<String>,
    /// The agent's working directory.
    pub cwd: String,
    /// The tool's name.
    pub tool: String,
    /// Its arguments, without secrets.
    pub input: serde_json::Value,
    /// The rules that ask.
    pub findings: Vec<Finding>,
}

impl ApprovalRequest {
    /// The request that a record has made, if it has.
    pub(crate) fn of(Stored { position, record, .. }: Stored) -> Option<Self> {
        let Record { observation, judgement, .. } = record;
        let call = observation.call()?;
        let mut findings = judgement.verdict.findings;
        findings.retain(|finding| finding.decision == Decision::Ask);
        Some(Self {
            id: judgement.verdict.request?,
            session: observation.session.clone(),
            index: position.index(),
            agent: observation.agent.clone(),
            cwd: observation.cwd.clone(),
            tool: call.tool.clone(),
            input: call.input.clone(),
            findings,
        })
    }
}

/// A person's yes.
#[derive(Debug, Clone)]
pub struct Approval {
    /// Who gives it.
    pub by: By,
    /// It holds for the same rules and targets throughout the session, and not for one call.
    pub widened: bool,
    /// How long it holds if it is not used.
    pub lasts: Duration,
}

impl Approval {
    /// For one call, exactly as it was asked, within 15 minutes.
    pub fn once(by: impl Into<By>) -> Self {
        Self { by: by.into(), widened: false, lasts: Duration::from_secs(15 * 60) }
    }

    /// For the rules and targets that were asked about, in that session, for 8 hours.
    pub fn for_session(by: impl Into<By>) -> Self {
        Self { by: by.into(), widened: true, lasts: Duration::from_secs(8 * 60 * 60) }
    }
}

/// A person's answer to an open request.
pub(crate) struct Response<'a> {
    pub(crate) request: &'a ApprovalRequest,
    pub(crate) by: &'a By,
    /// Without one, it is a refusal.
    pub(crate) approval: Option<&'a Approval>,
    pub(crate) reason: Option<&'a str>,
}

impl Response<'_> {
    /// It as the ledger keeps it.
    pub(crate) fn grant(&self, identities: &Identities) -> Result<Grant, Error> {
        let (by, person) = identities.identify(self.by)?;
        let lasts = self.approval.map_or(0, |approval| approval.lasts.as_millis());
        Ok(Grant {
            request: self.request.id.clone(),
            by,
            person,
            widened: self.approval.is_some_and(|approval| approval.widened),
            lasts: lasts.try_into().unwrap_or(i64::MAX),
            refused: self.approval.is_none(),
            reason: self.reason.map(sanitized),
        })
    }
}

impl Runtime {
    /// The requests that can still be granted, the newest first.
    pub fn requests(&self) -> Result<Vec<ApprovalRequest>, Error> {
        self.backend.requests()
    }

    /// What has become of the request `id` of `session`.
    pub fn answer(&self, session: &str, id: &str) -> Result<Answer, Error> {
        self.backend.answer(session, id)
    }

    /// The session that the request `id` belongs to, whether or not it is still open.
    pub fn session_of(&self, id: &str) -> Result<String, Error> {
        let mut asked = self.backend.local()?.asked()?.into_iter().map(|stored| stored.record);
        let record = asked.find(|record| record.judgement.verdict.request.as_deref() == Some(id));
        Ok(record.ok_or_else(|| Error::NoRequest(id.to_owned()))?.observation.session.clone())
    }

    /// Grants a request. Call this only on a person's word: no event from an agent can do it.
    pub fn approve(&self, id: &str, approval: &Approval) -> Result<ApprovalRequest, Error> {
        let request = &self.open_request(id)?;
        let response =
            Response { request, by: &approval.by, approval: Some(approval), reason: None };
        self.backend.respond(self, response).map(|()| request.clone())
    }

    /// Refuses a request. An agent that waits for it is given the `reason`.
    pub fn refuse(
        &self,
        id: &str,
        by: impl Into<By>,
        reason: Option<&str>,
    ) -> Result<ApprovalRequest, Error> {
        let request = &self.open_request(id)?;
        let response = Response { request, by: &by.into(), approval: None, reason };
        self.backend.respond(self, response).map(|()| request.clone())
    }

    fn open_request(&self, id: &str) -> Result<ApprovalRequest, Error> {
        let found = self.requests()?.into_iter().find(|request| request.id == id);
        found.ok_or_else(|| Error::NoRequest(id.to_owned()))
    }
}
