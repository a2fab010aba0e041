//! Keeps the session's state up to date with what has really happened.
//!
//! A call changes nothing here until its result arrives, because it may be refused or cancelled.

mod entry;

use entry::Entry;
use snaffle_event::text::one_line;
use snaffle_event::{Decision, FileKind, HookPoint};

use super::Turn;
use crate::state::{Pending, push_bounded};
use crate::{Note, Observed, State};

/// A shorter prompt is a greeting or a nudge.
const MIN_TASK_BYTES: usize = 16;
const MAX_TASK_BYTES: usize = 300;
const MAX_MENTIONS: usize = 128;
const MAX_ROLES: usize = 64;

pub(crate) fn run(turn: &mut Turn) {
    let (observation, policy) = (turn.observation(), turn.policy);
    let state = turn.state_mut();
    if state.place().is_none_or(|(_, cwd)| cwd != observation.cwd) {
        let first = state
            .place()
            .map(|(first, _)| first)
            .filter(|first| *first != "/")
            .unwrap_or(&observation.root)
            .to_owned();
        state.edit(crate::state::SESSION).place = Some((first, observation.cwd.clone()));
    }
    let awaits_agent = observation.hook_point() == HookPoint::Approval
        && (state.position() == 1 || state.get(crate::state::SESSION).awaits_agent);
    if state.get(crate::state::SESSION).awaits_agent != awaits_agent {
        state.edit(crate::state::SESSION).awaits_agent = awaits_agent;
    }
    state.keep_identity(observation);
    let is_new = state.enrol(observation);
    let new_role = observation
        .role
        .as_ref()
        .filter(|role| !state.get(crate::state::SUMMARY).roles.contains(role));
    if let Some(role) = new_role {
        push_bounded(&mut state.edit(crate::state::SUMMARY).roles, role.clone(), MAX_ROLES);
    }
    if is_new
        && let Some((child, parent)) = observation.agent.as_ref().zip(observation.parent.as_ref())
    {
        let parent = state.known_as(parent);
        if state.is_gated(parent) {
            state
                .edit(crate::state::INCIDENTS)
                .gating_mut(parent)
                .for_each(|incident| incident.pass_to(child));
        }
    }
    if policy.caps.children.is_some() {
        state.set_working(observation, true);
    }
    let joins = observation
        .trace
        .clone()
        .filter(|trace| state.get(crate::state::SESSION).trace.as_ref() != Some(trace));
    if joins.is_some() {
        state.edit(crate::state::SESSION).trace.clone_from(&joins);
    }
    if let Some(briefing) = &observation.briefing {
        *state.edit(crate::state::BRIEFING) = briefing.without_texts();
    }
    match &observation.what {
        Observed::Prompt { text, mentions, by_person: true } => begin_task(state, text, mentions),
        Observed::Compact => {
            let agent = state.edit(crate::state::AGENT);
            (agent.told, agent.guided) = Default::default();
        }
        Observed::ModelCall { tokens } => {
            state.edit(crate::state::ACTIVITY).add_tokens(*tokens, observation.time)
        }
        Observed::ToolResult(outcome) => {
            if !outcome.by_snaffle {
                state.recall(outcome);
            }
            Entry { state, observation, outcome }.record();
            state.follow_doubts(outcome, &policy.catalog);
            if outcome.called_at > 0 && !outcome.by_snaffle {
                state.add_uses(outcome, observation.time);
            }
        }
        _ => {}
    }
    let notes = [
        is_new.then_some(Note::NewAgent),
        new_role.map(|_| Note::NewRole),
        joins.map(|trace| Note::Joined { trace }),
    ];
    turn.judgement.notes.extend(notes.into_iter().flatten());
}

pub(crate) fn settle(turn: &mut Turn) {
    let (observation, decision) = (turn.observation(), turn.verdict().decision);
    let counts_children = turn.policy.caps.children.is_some();
    let state = turn.state_mut();
    let ends = match observation.what {
        Observed::Stop { waiting, .. } => !waiting && !decision.blocks(),
        ref other => *other == Observed::SessionEnd,
    };
    if counts_children && ends {
        state.set_working(observation, false);
    }
    if let Some(diagnosis) = observation.diagnosis()
        && decision != Decision::Deny
    {
        state.explain_doubts(diagnosis);
        state.edit(crate::state::CALLS).attempts.clear();
    }
    match &observation.what {
        Observed::ToolCall(call) => {
            let is_gated = || state.is_gated(observation.agent.as_deref());
            let fixes = call
                .effects
                .iter()
                .any(|effect| effect.changes_contents() && is_gated() && state.is_fix(effect));
            state.open_call(Pending::new(
                state.position(),
                observation.time,
                decision,
                fixes,
                call,
            ));
        }
        // A warning about configuration is given once, not again at each later stop.
        Observed::Stop { waiting: false, .. } if decision == Decision::Warn => {
            state.drop_unverified(|change| change.file == FileKind::Config);
        }
        Observed::ToolResult(outcome) if !outcome.by_snaffle => {
            state.edit(crate::state::CALLS).close(outcome, observation.time)
        }
        _ => {}
    }
}

fn begin_task(state: &mut State, text: &str, mentions: &[String]) {
    let now = state.position();
    let session = state.edit(crate::state::SESSION);
    let last_prompt = std::mem::replace(&mut session.prompted_at, now);
    session.task = Some(one_line(text, MAX_TASK_BYTES));
    session.first_task = session
        .first_task
        .take()
        .filter(|first| first.len() >= MIN_TASK_BYTES)
        .or_else(|| session.task.clone());
    for mention in mentions {
        session.mentions.retain(|known| known != mention);
        push_bounded(&mut session.mentions, mention.clone(), MAX_MENTIONS);
    }
    state.drop_unverified(|_| true);
    state.edit(crate::state::HISTORY).stashed = false;
    let calls = state.edit(crate::state::CALLS);
    calls.pending.retain(|pending| pending.decision != Decision::Deny && !pending.returned);
    // A person who has moved on twice without answering has said no.
    calls.pending.retain(|pending| {
        pending.decision != Decision::Ask
            || pending.running
            || pending.call.key.is_some()
            || pending.at > last_prompt
    });
    calls.attempts.clear();
    let agent = state.edit(crate::state::AGENT);
    (agent.stops_blocked, agent.stops_blocked_idle) = (0, 0);
}
