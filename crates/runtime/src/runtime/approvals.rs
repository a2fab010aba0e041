//! Requests that wait for a person, and the answering of them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use snaffle_engine::{Answer, Grant, Observed, REQUEST_LIFE, Record};
use snaffle_event::{Decision, Finding};
use snaffle_evolution::{Archive, Figure, Metric, Scope, Stored};

use super::{Address, By, Runtime, Store, kept};
use crate::Error;

/// How many of the latest requests are looked through.
const SEARCHED: usize = 500;

/// A call that waits for a person.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Request {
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

impl Runtime {
    /// The requests that can still be granted, the newest first.
    pub fn requests(&self) -> Result<Vec<Request>, Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.requests();
        }
        let now = jiff::Timestamp::now().as_millisecond();
        let mut open: Vec<Request> = Vec::new();
        for Stored { position, record: Record { observation, judgement, .. }, .. } in
            self.asked()?
        {
            let (Some(id), Some(call)) = (judgement.verdict.request, observation.call()) else {
                continue;
            };
            if now - observation.time < REQUEST_LIFE
                && open.iter().all(|known| known.id != id)
                && self.answer(&observation.session, &id)? == Answer::Open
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
                    index: position - 1,
                    agent: observation.agent.clone(),
                    cwd,
                    tool: call.tool.clone(),
                    input: call.input.clone(),
                    findings,
                });
            }
        }
        Ok(open)
    }

    /// What has become of the request `id` of `session`.
    pub fn answer(&self, session: &str, id: &str) -> Result<Answer, Error> {
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.answer(id);
        }
        let now = jiff::Timestamp::now().as_millisecond();
        self.store(session)?.peek(session, |state| state.answer(id, now))
    }

    /// The session that the request `id` belongs to, whether or not it is still open.
    pub fn session_of(&self, id: &str) -> Result<String, Error> {
        let mut asked = self.asked()?.into_iter().map(|stored| stored.record);
        let record = asked.find(|record| record.judgement.verdict.request.as_deref() == Some(id));
        Ok(record.ok_or_else(|| Error::NoRequest(id.to_owned()))?.observation.session.clone())
    }

    /// Grants a request. Call this only on a person's word: no event from an agent can do it.
    pub fn approve(&self, id: &str, approval: &Approval) -> Result<Request, Error> {
        self.reply(id, &approval.by, Some(approval), None)
    }

    /// Refuses a request. An agent that waits for it is given the `reason`.
    pub fn refuse(
        &self,
        id: &str,
        by: impl Into<By>,
        reason: Option<&str>,
    ) -> Result<Request, Error> {
        self.reply(id, &by.into(), None, reason)
    }

    /// The latest records that asked for approval, the newest first.
    fn asked(&self) -> Result<Vec<Stored>, Error> {
        match &mut *self.store("")? {
            Store::Memory(memory) => Ok(memory.asked.iter().take(SEARCHED).cloned().collect()),
            store => store.read(|ledger| {
                Archive(ledger).behind(
                    &Figure::of(Metric::Requests, ""),
                    &Scope::default(),
                    u64::MAX,
                    SEARCHED,
                )
            }),
        }
    }

    fn reply(
        &self,
        id: &str,
        by: &By,
        approval: Option<&Approval>,
        reason: Option<&str>,
    ) -> Result<Request, Error> {
        let gone = || Error::NoRequest(id.to_owned());
        let request =
            self.requests()?.into_iter().find(|request| request.id == id).ok_or_else(gone)?;
        #[cfg(feature = "client")]
        if let Some(server) = &self.server {
            return server.reply(id, by, approval, reason).map(|()| request);
        }
        let (by, person) = self.identify(by)?;
        let grant = Grant {
            request: id.to_owned(),
            by,
            person,
            widened: approval.is_some_and(|approval| approval.widened),
            lasts: approval
                .map_or(0, |approval| approval.lasts.as_millis().try_into().unwrap_or(i64::MAX)),
            refused: approval.is_none(),
            reason: reason.map(kept),
        };
        let decided = self.store(&request.session)?.process(
            Address::main(&request.session),
            |state, _| {
                // Another person may have answered meanwhile, and one request has one answer.
                if state.answer(id, jiff::Timestamp::now().as_millisecond()) != Answer::Open {
                    return Err(gone());
                }
                self.judge.by_person(&request.session, Observed::Approval(grant), state)
            },
        )?;
        self.announce(&decided);
        Ok(request)
    }
}
