//! Opens an incident at each failure, traces it, and follows what the agent does about it.

use std::mem::take;

use snaffle_event::text::{distinct, fingerprint, identifiers, one_line};
use snaffle_event::{Check, CheckKind, Decision, Effect, EffectKind, FileKind, Output, path};
use snaffle_rootcause::{ChangeKind, Context, Detail, Failure, Trace, Trigger, UNCLASSIFIED};

use super::{Hook, Turn};
use crate::state::{Incident, push_bounded};
use crate::{Note, Observed, Outcome, State, Status};

const MAX_OWN_CHANGES: usize = 16;
const MAX_CAUSES: usize = 16;

/// Traces failures through five levels, and keeps the facts that the root-cause gate's rules judge.
#[derive(Debug, Clone, Copy)]
pub struct RootCauseEngine;

impl Hook for RootCauseEngine {
    fn name(&self) -> &str {
        "RootCauseEngine"
    }

    fn run(&self, turn: &mut Turn) {
        match &turn.observation().what {
            Observed::Prompt { by_person: true, .. } => {
                turn.state_mut()
                    .incidents
                    .edit()
                    .0
                    .iter_mut()
                    .for_each(|incident| incident.suspended = true);
            }
            Observed::Error { failure, .. } => {
                fail(turn, Incident { failure: (**failure).clone(), ..Incident::default() })
            }
            Observed::ToolResult(outcome) => {
                if !turn.state.incidents.get().0.is_empty() {
                    follow(turn, outcome);
                    close(turn, outcome);
                    move_on(turn, outcome);
                }
                if let Some(incident) = incident_of(turn, outcome) {
                    fail(turn, incident);
                }
            }
            _ => {}
        }
    }

    fn settle(&self, turn: &mut Turn) {
        let (observation, agent) = (turn.observation(), turn.agent());
        if turn.verdict().decision == Decision::Deny {
            return;
        }
        if let Some(diagnosis) = observation.diagnosis() {
            for incident in turn.state_mut().incidents.edit().gating_mut(agent) {
                incident.round.diagnosed = true;
                push_bounded(&mut incident.causes, cause_fingerprint(&diagnosis.cause), MAX_CAUSES);
            }
        }
    }
}

/// The same for causes that differ only in case, punctuation and small words.
pub(crate) fn cause_fingerprint(cause: &str) -> u64 {
    fingerprint(identifiers(&cause.to_lowercase()))
}

/// Credits the call's looks and fixes to the agent's open incidents.
fn follow(turn: &mut Turn, outcome: &Outcome) {
    let agent = turn.agent();
    if !outcome.took_effect() || !turn.state.is_gated(agent) {
        return;
    }
    let pending =
        turn.state.calls.get().pending.iter().find(|pending| pending.at == outcome.called_at);
    let (fixed, admitted) = pending
        .map_or((false, false), |pending| (pending.fixes, pending.decision != Decision::Deny));
    for incident in turn.state_mut().incidents.edit().gating_mut(agent) {
        incident.round.fixed |= fixed;
        incident.round.admitted |= fixed && admitted;
        incident.round.investigated |= investigates(outcome, &incident.failure);
    }
}

fn investigates(outcome: &Outcome, failure: &Failure) -> bool {
    let is_relevant = |effect: &Effect| {
        let on_file = || effect.path.as_deref().is_some_and(|file| failure.points_at(file));
        let on_name = || effect.text.as_deref().is_some_and(|text| failure.is_mentioned_in(text));
        match effect.kind {
            _ if effect.output == Output::Hidden => false,
            EffectKind::Read => on_file(),
            EffectKind::Search => on_file() || on_name(),
            EffectKind::Delegate | EffectKind::Network => on_name(),
            _ => false,
        }
    };
    outcome.call.effects.iter().any(is_relevant)
        || outcome.hits.iter().any(|hit| failure.points_at(hit))
}

/// Closes the incidents whose check has now passed, or whose tool has now succeeded.
fn close(turn: &mut Turn, outcome: &Outcome) {
    let agent = turn.agent();
    let state = turn.state_mut();
    let runs = &state.history.get().runs;
    let passes: Vec<_> = runs
        .iter()
        .filter(|run| run.at.0 == outcome.called_at && run.status == Status::Passed)
        .collect();
    let is_mended = |incident: &Incident| {
        let by_tool = incident.checks.iter().all(|check| check.kind == CheckKind::Snippet);
        if by_tool {
            return outcome.failure.is_none()
                && incident.tool == outcome.call.tool
                && incident.agent.as_deref() == agent;
        }
        passes.iter().any(|run| {
            run.worktree == incident.worktree
                && incident.checks.iter().any(|check| run.covers(check))
        })
    };
    if state.incidents.get().0.iter().any(is_mended) {
        let closed: Vec<_> =
            state.incidents.edit().0.extract_if(.., |incident| is_mended(incident)).collect();
        for incident in closed {
            turn.note(Note::IncidentClosed { class: incident.failure.class });
        }
    }
}

/// An ad hoc run is rarely repeated to the letter, so it stops gating once the agent has gone on to another.
fn move_on(turn: &mut Turn, outcome: &Outcome) {
    let agent = turn.agent();
    let mut ran = outcome.call.checks().zip(&outcome.checks);
    if ran.any(|((_, _, check), status)| {
        matches!(check.kind, CheckKind::Test | CheckKind::Run) && *status != Status::Unknown
    }) {
        for incident in turn.state_mut().incidents.edit().gating_mut(agent) {
            incident.suspended = incident.checks.iter().all(|check| check.kind >= CheckKind::Run);
        }
    }
}

fn incident_of(turn: &Turn, outcome: &Outcome) -> Option<Incident> {
    let failure = outcome.failure.clone()?;
    let failed =
        outcome.call.checks().zip(&outcome.checks).filter(|(_, status)| **status == Status::Failed);
    // A snippet that fails on its own line is a slip of the agent's, and says nothing about the project.
    let failed: Vec<_> = failed
        .map(|(check, _)| check)
        .filter(|(_, _, check)| check.kind != CheckKind::Snippet || failure.location.is_some())
        .collect();
    Some(Incident {
        tool: outcome.call.tool.clone(),
        command: one_line(outcome.call.summary(), 80),
        checks: failed.iter().map(|(_, _, check)| (*check).clone()).collect(),
        worktree: failed
            .first()
            .map(|(_, effect, _)| turn.observation.worktree_of(effect))
            .unwrap_or_default()
            .to_owned(),
        failure,
        ..Incident::default()
    })
}

/// Records a failure as a new incident or as the return of an earlier one, and gives the agent its trace.
fn fail(turn: &mut Turn, mut incident: Incident) {
    incident.agent = turn.observation.agent.clone();
    incident.failed_at = turn.state.clock;
    let trace = trace(turn, &mut incident);
    let is_check = incident.gates();
    let incidents = turn.state_mut().incidents.edit();
    let is_same = |known: &Incident| {
        known.agent == incident.agent
            && known.checks.is_empty() != is_check
            && known.failure.signature == incident.failure.signature
    };
    let earlier = incidents.0.iter().position(is_same).map(|at| incidents.0.remove(at));
    // The same check failing in a new way is progress, and the old count does not carry over.
    let is_overtaken = |known: &Incident| {
        is_check && known.agent == incident.agent && known.checks == incident.checks
    };
    incidents
        .0
        .iter_mut()
        .filter(|known| is_overtaken(known))
        .for_each(|known| known.suspended = true);

    let is_new = earlier.is_none();
    if let Some(earlier) = earlier {
        resume(&mut incident, earlier);
    }
    let fixes = incident.fixes;
    if let Some(evicted) = incidents.add(incident).filter(Incident::gates) {
        turn.note(Note::IncidentDropped { class: evicted.failure.class });
    }

    if is_new {
        let detail = match is_check {
            true if turn.first_telling(&format!("defences:{}", trace.class)) => Some(Detail::Full),
            true => Some(Detail::Levels),
            false if turn.first_telling(&format!("trace:{}", trace.class)) => Some(Detail::Levels),
            false => (trace.class != UNCLASSIFIED).then_some(Detail::Line),
        };
        if let Some(detail) = detail {
            let separator = if detail == Detail::Line { ' ' } else { '\n' };
            turn.add_context(&format!(
                "Snaffle traced this failure:{separator}{}",
                trace.render(detail)
            ));
        }
        turn.note(Note::IncidentOpened { trace: trace.into(), gates: is_check });
    } else if is_check {
        let tried = if fixes == 0 {
            String::new()
        } else {
            format!(", after {}", snaffle_event::text::counted(fixes.into(), "fix"))
        };
        turn.add_context(&format!(
            "Snaffle: the same failure as before{tried}: {}",
            trace.render(Detail::Line)
        ));
    }
}

/// Carries the count over. With no fix in between, the run was only another look, and the round goes on.
fn resume(incident: &mut Incident, mut earlier: Incident) {
    let round = earlier.round;
    incident.causes = take(&mut earlier.causes);
    // A fix that mended some of several failures did not fail, although the first of them remains.
    let in_vain = round.fixed && incident.failure.extent >= earlier.failure.extent;
    incident.fixes = earlier.fixes + u32::from(in_vain);
    incident.diagnosed_fixes = earlier.diagnosed_fixes + u32::from(in_vain && round.diagnosed);
    if !round.fixed {
        (incident.round, incident.failed_at) = (round, earlier.failed_at);
        incident.expected |= earlier.expected;
    }
}

/// Works out levels 3 and 4, and notes on the incident what the agent itself had changed.
fn trace(turn: &Turn, incident: &mut Incident) -> Trace {
    let (state, root): (&State, _) = (turn.state, &turn.observation.root);
    let history = state.history.get();
    let last_pass = incident.checks.iter().map(|check| history.last_pass(check)).min().flatten();
    let changes: Vec<_> =
        history.changes_since(last_pass).map(|recorded| &recorded.change).collect();
    let trigger = match incident.checks.is_empty() && incident.failure.files.is_empty() {
        true if !changes.is_empty() => Trigger::Unknown,
        _ => Trigger::find(&changes, last_pass.is_some(), &incident.failure, root),
    };

    let own = history.changes_since(last_pass).rev().filter(|recorded| {
        recorded.agent == incident.agent && recorded.change.kind == ChangeKind::Edit
    });
    incident.own_changes =
        distinct(own.map(|recorded| recorded.change.subject.as_str()), MAX_OWN_CHANGES);
    let shows_fault = |file: &String| {
        let is_named = |check: &Check| {
            check
                .scope
                .iter()
                .chain([&check.name])
                .any(|name| path::ends_with(file, name.split("::").next().unwrap_or(name)))
        };
        let is_test = FileKind::of(path::display(root, file)) == FileKind::Test;
        let ran = incident.failure.points_at(file) || incident.checks.iter().any(is_named);
        (is_test && (ran || incident.failure.files.is_empty())) || (ran && state.has_created(file))
    };
    incident.expected = incident.own_changes.first().is_some_and(shows_fault);

    let session = state.session.get();
    let command = Some(incident.command.clone()).filter(|command| !command.is_empty());
    let context = Context { command, task: session.task.clone(), phase: session.phase.clone() };
    Trace::new(&incident.failure, context, trigger, &turn.engine.policy.patterns, root)
}
