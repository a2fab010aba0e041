//! Requests that wait for a person, and the granting of them.

use std::time::Duration;

use serde::Serialize;
use snaffle_engine::{Grant, Record};
use snaffle_event::{Decision, Finding};

use super::{Runtime, lock};
use crate::Error;

/// How many of the latest requests are looked through.
const SEARCHED: usize = 500;

/// A call that waits for a person.
#[derive(Debug, Clone, Serialize)]
pub struct Request {
    /// What the person gives to [`Runtime::approve`].
    pub id: String,
    /// The session's id.
    pub session: String,
    /// The agent's working directory.
    pub cwd: String,
    /// The tool's name.
    pub tool: String,
    /// Its arguments, without secrets.
    pub input: serde_json::Value,
    /// The rules that ask.
    pub findings: Vec<Finding>,
}

/// A person's yes.
#[derive(Debug, Clone)]
pub struct Approval {
    /// Who gives it.
    pub by: String,
    /// It holds for the same rules and targets throughout the session, and not for one call.
    pub widened: bool,
    /// How long it holds if it is not used.
    pub lasts: Duration,
}

impl Approval {
    /// For one call, exactly as it was asked, within 15 minutes.
    pub fn once(by: impl Into<String>) -> Self {
        Self { by: by.into(), widened: false, lasts: Duration::from_secs(15 * 60) }
    }

    /// For the rules and targets that were asked about, in that session, for 8 hours.
    pub fn for_session(by: impl Into<String>) -> Self {
        Self { by: by.into(), widened: true, lasts: Duration::from_secs(8 * 60 * 60) }
    }
}

impl Runtime {
    /// The requests that can still be granted, the newest first.
    pub fn requests(&self) -> Result<Vec<Request>, Error> {
        let now = jiff::Timestamp::now().as_millisecond();
        let mut store = lock(&self.store);
        let mut open: Vec<Request> = Vec::new();
        for Record { observation, judgement, .. } in store.asked(SEARCHED)? {
            let (Some(id), Some(call)) = (judgement.verdict.request, observation.call()) else {
                continue;
            };
            if open.iter().all(|known| known.id != id)
                && store.peek(&observation.session, |state| state.awaits_approval(&id, now))?
            {
                let findings = judgement
                    .verdict
                    .findings
                    .into_iter()
                    .filter(|finding| finding.decision == Decision::Ask)
                    .collect();
                let (session, cwd) = (observation.session.clone(), observation.cwd.clone());
                open.push(Request {
                    id,
                    session,
                    cwd,
                    tool: call.tool.clone(),
                    input: call.input.clone(),
                    findings,
                });
            }
        }
        Ok(open)
    }

    /// Grants a request. Call this only on a person's word: no event from an agent can do it.
    pub fn approve(&self, id: &str, approval: &Approval) -> Result<Request, Error> {
        let request = self
            .requests()?
            .into_iter()
            .find(|request| request.id == id)
            .ok_or_else(|| Error::NoRequest(id.to_owned()))?;
        let lasts = approval.lasts.as_millis().try_into().unwrap_or(i64::MAX);
        let grant = Grant {
            request: request.id.clone(),
            by: approval.by.clone(),
            widened: approval.widened,
            lasts,
        };
        lock(&self.store).process(&request.session, None, None, |state, _| {
            // Another person may have granted it meanwhile, and one request is one yes.
            if !state.awaits_approval(id, jiff::Timestamp::now().as_millisecond()) {
                return Err(Error::NoRequest(id.to_owned()));
            }
            self.judge.grant(&request.session, grant, state)
        })?;
        Ok(request)
    }
}
