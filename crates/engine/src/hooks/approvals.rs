//! Turns an `ask` into a request that a person can grant, and lets a granted call through.

use snaffle_event::text::fingerprint;
use snaffle_event::{Decision, Effect, Finding};

use super::{Hook, Turn};
use crate::state::{Answer, Granted, Request, end_wait};
use crate::{Call, Grant, Note, Observation, Observed};

/// Only `ask` can be lifted. If anything denies the call, a grant is neither used nor used up.
pub(crate) fn run(turn: &mut Turn) {
    match &turn.observation().what {
        Observed::ToolCall(call) if turn.verdict().decision == Decision::Ask => ask(turn, call),
        Observed::Approval(grant) => record(turn, grant),
        // The call has run, so the host's own prompt has answered its request.
        Observed::ToolResult(outcome)
            if turn
                .state
                .get(crate::state::APPROVALS)
                .requests
                .iter()
                .any(|request| request.at == outcome.called_at) =>
        {
            turn.state_mut()
                .edit(crate::state::APPROVALS)
                .requests
                .retain(|request| request.at != outcome.called_at);
        }
        _ => {}
    }
}

fn ask(turn: &mut Turn, call: &Call) {
    let observation = turn.observation();
    let asking = turn.verdict().findings.iter().filter(|finding| finding.decision == Decision::Ask);
    let findings: Vec<_> =
        asking.map(|finding| (finding.rule.clone(), finding.target.clone())).collect();
    let (resumes, call, at) = (call.resumes, identity(observation, call), turn.state.position());
    let approvals = turn.state_mut().edit(crate::state::APPROVALS);
    // The very call that was refused is not asked about twice. A new one like it is.
    if let Some((_, message)) =
        approvals.refusals.extract_if(.., |(known, _)| *known == call).last().filter(|_| resumes)
    {
        return end_wait(&mut turn.judgement.verdict, "refused", message);
    }
    let applies = |grant: &Granted| {
        grant.request.call == call
            && observation.time < grant.expires
            && findings.iter().all(|finding| grant.request.findings.contains(finding))
    };
    if let Some(index) = approvals.grants.iter().position(applies) {
        let Granted { request, by, .. } = if approvals.grants[index].widened {
            approvals.grants[index].clone()
        } else {
            approvals.grants.remove(index)
        };
        turn.note(Note::Approved { request: request.id, by });
        let verdict = &mut turn.judgement.verdict;
        verdict.findings.retain(|finding| finding.decision != Decision::Ask);
        verdict.decision = verdict
            .findings
            .iter()
            .map(|finding: &Finding| finding.decision)
            .max()
            .unwrap_or_default();
    } else {
        let id = format!(
            "{:08x}",
            fingerprint([observation.session.as_bytes(), &at.to_be_bytes(), &call.to_be_bytes()])
                >> 16
                & 0xffff_ffff
        );
        turn.judgement.verdict.request =
            Some(approvals.ask(Request { id, call, at, expires: 0, findings }, observation.time));
    }
}

fn record(turn: &mut Turn, grant: &Grant) {
    let now = turn.observation.time;
    let approvals = turn.state_mut().edit(crate::state::APPROVALS);
    let Some(request) = approvals.open_request(&grant.request, now).cloned() else { return };
    let by = grant.by.clone();
    if grant.refused {
        return approvals.refuse(&request, by, grant.reason.clone());
    }
    approvals.settle(&request.id, Answer::Granted { by });
    approvals.grants.push(Granted {
        request,
        by: grant.by.clone(),
        widened: grant.widened,
        expires: now.saturating_add(grant.lasts),
    });
}

/// What makes two calls the same call. Effects are included, because a script can change under one command line.
fn identity(observation: &Observation, call: &Call) -> u64 {
    let own = [observation.agent.clone().unwrap_or_default(), call.identity.to_string()];
    fingerprint(own.into_iter().chain(call.effects.iter().map(Effect::target)))
}
