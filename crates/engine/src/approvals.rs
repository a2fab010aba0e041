//! Turns an `ask` into a request that a person can answer, and lets a granted call through.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use snaffle_event::text::fingerprint;
use snaffle_event::{Decision, Effect, Finding, Verdict};

use crate::record::{Call, Grant, Note, Observation, Observed, Position};
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const APPROVALS: Key<Approvals> = Key::shared(Row::Approvals);

/// How long a request can still be granted, in milliseconds.
pub const REQUEST_LIFE: i64 = 60 * 60 * 1000;
const MAX_REQUESTS: usize = 32;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Approvals {
    requests: Vec<Request>,
    /// Only people add to these, so they need no cap. They leave by use or expiry.
    grants: Vec<GrantedRequest>,
    /// The latest answers by request, for those who wait for them.
    answers: Vec<(String, Answer)>,
    /// Refusals by call, until that call is sent again. Only people add to these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    refusals: Vec<(u64, String)>,
}

/// What has become of a request.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
struct Request {
    id: String,
    /// A fingerprint of the agent, folder, tool, arguments and effects.
    call: u64,
    /// When it was last asked.
    at: Position,
    expires: i64,
    /// Each rule that asked, with its target.
    findings: Vec<(String, Option<String>)>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct GrantedRequest {
    request: Request,
    by: String,
    /// It holds for the request's rules and targets until it expires, and not for one call.
    widened: bool,
    expires: i64,
}

impl State {
    /// What has become of the request with this id, at the time `now`.
    pub fn answer(&self, id: &str, now: i64) -> Answer {
        match self.get(APPROVALS).answers.iter().find(|(known, _)| known == id) {
            Some((_, answer)) => answer.clone(),
            None if open_request(self, id, now).is_some() => Answer::Open,
            None => Answer::Closed,
        }
    }
}

fn open_request<'a>(state: &'a State, id: &str, now: i64) -> Option<&'a Request> {
    state.get(APPROVALS).requests.iter().find(|request| request.id == id && now < request.expires)
}

/// The position of the call that the open request `id` is about.
pub(crate) fn asked_at(state: &State, id: &str, now: i64) -> Option<Position> {
    open_request(state, id, now).map(|request| request.at)
}

/// Whether a grant for the session lets `rule` pass on `target`.
pub(crate) fn is_granted(state: &State, rule: &str, target: Option<&str>, now: i64) -> bool {
    let live =
        state.get(APPROVALS).grants.iter().filter(|grant| grant.widened && now < grant.expires);
    live.flat_map(|grant| &grant.request.findings)
        .any(|(known, on)| known == rule && on.as_deref() == target)
}

/// Only `ask` can be lifted. If anything denies the call, a grant is neither used nor used up.
pub(crate) fn arbitrate(turn: &mut Turn) {
    match &turn.observation().what {
        Observed::ToolCall(call) if turn.verdict().decision == Decision::Ask => ask(turn, call),
        Observed::Approval(grant) => record_answer(turn, grant),
        // The call has run, so the host's own prompt has answered its request.
        Observed::ToolResult(outcome) => {
            let is_answered = |request: &Request| request.at == outcome.called_at;
            if turn.get(APPROVALS).requests.iter().any(is_answered) {
                turn.edit(APPROVALS).requests.retain(|request| !is_answered(request));
            }
        }
        _ => {}
    }
}

fn ask(turn: &mut Turn, call: &Call) {
    let observation = turn.observation();
    let now = observation.time;
    let request = new_request(turn, call);
    let approvals = turn.edit(APPROVALS);
    // The very call that was refused is not asked about twice. A new one like it is.
    let refusal = approvals.refusals.extract_if(.., |(refused, _)| *refused == request.call).last();
    if let (Some((_, message)), true) = (refusal, call.resumes) {
        return end_wait(&mut turn.judgement.verdict, "refused", message);
    }
    let applies = |grant: &GrantedRequest| {
        grant.request.call == request.call
            && now < grant.expires
            && request.findings.iter().all(|finding| grant.request.findings.contains(finding))
    };
    let Some(index) = approvals.grants.iter().position(applies) else {
        turn.judgement.verdict.request = Some(approvals.file(request, now));
        return;
    };
    let grant = approvals.grants[index].clone();
    if !grant.widened {
        approvals.grants.remove(index);
    }
    turn.note(Note::Approved { request: grant.request.id, by: grant.by });
    let verdict = &mut turn.judgement.verdict;
    verdict.findings.retain(|finding| finding.decision != Decision::Ask);
    verdict.decision =
        verdict.findings.iter().map(|finding| finding.decision).max().unwrap_or_default();
}

fn new_request(turn: &Turn, call: &Call) -> Request {
    let Observation { session, agent, time, .. } = turn.observation();
    // Effects are included, because a script can change under one command line.
    let own = [agent.clone().unwrap_or_default(), call.identity.to_string()];
    let call = fingerprint(own.into_iter().chain(call.effects.iter().map(Effect::target)));
    let at = turn.state.position();
    let id = fingerprint([session.as_bytes(), &at.0.to_be_bytes(), &call.to_be_bytes()]);
    let asking = turn.verdict().findings.iter().filter(|finding| finding.decision == Decision::Ask);
    let findings = asking.map(|finding| (finding.rule.clone(), finding.target.clone())).collect();
    let id = format!("{:08x}", (id >> 16) as u32);
    Request { id, call, at, expires: time + REQUEST_LIFE, findings }
}

impl Approvals {
    /// Gives the request's id. The same call asked again keeps its first id, which a person may be about to type.
    fn file(&mut self, mut request: Request, now: i64) -> String {
        self.requests.retain(|known| now < known.expires);
        self.grants.retain(|grant| now < grant.expires);
        if let Some(earlier) = self.requests.iter().position(|known| known.call == request.call) {
            request.id = self.requests.remove(earlier).id;
        }
        let id = request.id.clone();
        push_bounded(&mut self.requests, request, MAX_REQUESTS);
        id
    }
}

fn record_answer(turn: &mut Turn, grant: &Grant) {
    let now = turn.observation.time;
    let Some(request) = open_request(turn.state, &grant.request, now).cloned() else { return };
    let approvals = turn.edit(APPROVALS);
    approvals.requests.retain(|known| known.id != request.id);
    let by = grant.by.clone();
    let answer = if grant.refused {
        approvals.refusals.push((request.call, refusal(&by, grant.reason.as_deref())));
        Answer::Refused { by, reason: grant.reason.clone() }
    } else {
        let widened = grant.widened;
        let expires = now.saturating_add(grant.lasts);
        approvals.grants.push(GrantedRequest { request, by: by.clone(), widened, expires });
        Answer::Granted { by }
    };
    push_bounded(&mut approvals.answers, (grant.request.clone(), answer), MAX_REQUESTS);
}

/// What an agent is told of a refusal.
pub fn refusal(by: &str, reason: Option<&str>) -> String {
    match reason {
        Some(reason) => format!("{by} refused this call: {reason}"),
        None => format!("{by} refused this call."),
    }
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
