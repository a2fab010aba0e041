//! Opens an incident at each failure, traces it, and follows what the agent does about it.

mod lessons;
mod trigger;

pub(crate) use lessons::cause_fingerprint;
use snaffle_event::text::{counted, one_line};
use snaffle_event::{CheckKind, Decision, Effect, EffectKind, Output};
use snaffle_rootcause::{Detail, Failure, Trace, UNCLASSIFIED};

use super::{Hook, Turn};
use crate::state::Incident;
use crate::{CallOutcome, EventRef, Note, Observed, Status};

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
                    .edit(crate::state::INCIDENTS)
                    .0
                    .iter_mut()
                    .for_each(|incident| incident.suspended = true);
            }
            Observed::Error { failure, .. } => {
                fail(turn, Incident { failure: (**failure).clone(), ..Incident::default() })
            }
            Observed::ModelCall { .. } => close(turn, |incident| incident.tool.is_empty()),
            Observed::ToolResult(outcome) if outcome.without_changes => compare(turn, outcome),
            Observed::ToolResult(outcome) => {
                trigger::end_outages(turn, outcome);
                if !turn.state.get(crate::state::INCIDENTS).0.is_empty() {
                    follow(turn, outcome);
                    close_mended(turn, outcome);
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
        match turn.observation().diagnosis() {
            _ if turn.verdict().decision == Decision::Deny => {}
            Some(diagnosis) if diagnosis.unrelated => set_aside(turn),
            Some(diagnosis) => lessons::accept(turn, diagnosis),
            None => {}
        }
    }
}

/// The agent's latest incident stops gating, and the run that showed it counts as evidence for the changes before it.
fn set_aside(turn: &mut Turn) {
    let agent = turn.agent();
    let state = turn.state_mut();
    let Some(incident) = state.edit(crate::state::INCIDENTS).gating_mut(agent).next() else {
        return;
    };
    (incident.suspended, incident.set_aside) = (true, true);
    let Incident { worktree, ran_at, failure: Failure { class, .. }, .. } = incident.clone();
    crate::evidence::verify(turn, &worktree, crate::record::Moment::end_of(ran_at), |_| true);
    turn.note(Note::IncidentSetAside { class });
}

/// A run without the agent's changes shows whether they brought a failure about. It opens and closes nothing.
fn compare(turn: &mut Turn, outcome: &CallOutcome) {
    let (agent, before) = (turn.agent(), incident_of(turn, outcome).filter(Incident::gates));
    let passed = || {
        outcome.call.checks().zip(&outcome.checks).filter(|(_, ended)| **ended == Status::Passed)
    };
    let incidents = turn.state_mut().edit(crate::state::INCIDENTS);
    for incident in incidents.gating_mut(agent) {
        let caused = passed().any(|((_, _, check), _)| incident.checks.contains(check));
        incident.caused |= caused;
        incident.round.investigated |= caused;
    }
    let Some(before) = before else { return };
    match incidents.0.iter_mut().rfind(|known| before.repeats(known)) {
        Some(known) => {
            (known.predates, known.caused, known.round.investigated) = (true, false, true)
        }
        None => {
            turn.state_mut().add_incident(Incident { predates: true, suspended: true, ..before })
        }
    }
    turn.add_context(
        "Snaffle: this failure is there without your changes. If it is not your task, set it aside: \
         `snaffle diagnose --unrelated --cause TEXT`.",
    );
}

/// Credits the call's looks and fixes to the agent's open incidents.
fn follow(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    if !outcome.took_effect() || !turn.state.is_gated(agent) {
        return;
    }
    let pending = crate::calls::pending_at(turn.state, outcome.called_at);
    let (fixed, admitted) = pending
        .map_or((false, false), |pending| (pending.is_fix, pending.decision != Decision::Deny));
    for incident in turn.state_mut().edit(crate::state::INCIDENTS).gating_mut(agent) {
        incident.round.fixed |= fixed;
        incident.round.admitted |= fixed && admitted;
        incident.round.investigated |= investigates(outcome, &incident.failure);
    }
}

fn investigates(outcome: &CallOutcome, failure: &Failure) -> bool {
    let is_relevant = |effect: &Effect| {
        let on_file = || effect.path.as_deref().is_some_and(|file| failure.points_at(file));
        let on_name = || effect.text.as_deref().is_some_and(|text| failure.is_mentioned_in(text));
        match effect.kind {
            _ if effect.output == Output::Hidden || effect.speculative => false,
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
fn close_mended(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    let runs = crate::evidence::runs(turn.state).take(outcome.checks.len());
    let passes =
        runs.filter(|run| run.at.call() == outcome.started_at() && run.status == Status::Passed);
    let passes: Vec<_> = passes.map(|run| run.into_owned()).collect();
    close(turn, |incident| {
        if incident.checks.iter().all(|check| check.kind == CheckKind::Snippet) {
            return outcome.failure.is_none()
                && incident.tool == outcome.call.tool
                && incident.agent.as_deref() == agent;
        }
        passes.iter().any(|run| {
            run.worktree == incident.worktree
                && incident.checks.iter().any(|check| run.covers(check))
        })
    });
}

fn close(turn: &mut Turn, is_over: impl Fn(&Incident) -> bool) {
    if turn.state.get(crate::state::INCIDENTS).0.iter().any(&is_over) {
        let incidents = &mut turn.state_mut().edit(crate::state::INCIDENTS).0;
        for incident in incidents.extract_if(.., |incident| is_over(incident)).collect::<Vec<_>>() {
            lessons::store(turn, &incident, true);
            let fixes = incident.fixes + u32::from(incident.round.fixed);
            turn.judgement.notes.extend(
                incident.counted.map(|(opened, class)| Note::IncidentClosed {
                    class,
                    opened,
                    fixes,
                }),
            );
        }
    }
}

/// An ad hoc run is rarely repeated to the letter, so it stops gating once the agent has gone on to another.
fn move_on(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    let mut ran = outcome.call.checks().zip(&outcome.checks);
    if ran.any(|((_, _, check), status)| {
        matches!(check.kind, CheckKind::Test | CheckKind::Run) && *status != Status::Unknown
    }) {
        for incident in turn.state_mut().edit(crate::state::INCIDENTS).gating_mut(agent) {
            incident.suspended = incident.checks.iter().all(|check| check.kind >= CheckKind::Run);
        }
    }
}

fn incident_of(turn: &Turn, outcome: &CallOutcome) -> Option<Incident> {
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
        agent: turn.observation.agent.clone(),
        ran_at: outcome.started_at(),
        ..Incident::default()
    })
}

/// Records a failure as a new incident or as the return of an earlier one, and gives the agent its trace.
fn fail(turn: &mut Turn, mut incident: Incident) {
    incident.agent = turn.observation.agent.clone();
    (incident.opened_at, incident.failed_at) = (turn.state.position(), turn.state.position());
    let is_check = incident.gates();
    let earlier = turn.state_mut().take_repeated(&incident);
    let incidents = turn.state_mut().edit(crate::state::INCIDENTS);
    // The same check failing in a new way is progress, and the old count does not carry over.
    let is_overtaken = |known: &&mut Incident| {
        is_check && known.agent == incident.agent && known.checks == incident.checks
    };
    incidents.0.iter_mut().filter(is_overtaken).for_each(|known| known.suspended = true);

    // One that was seen only without the changes has had no trace yet.
    let is_new = earlier.as_ref().is_none_or(|earlier| earlier.opened_at == 0);
    match earlier {
        Some(earlier) => incident.resume(earlier),
        None if is_check => incident.recalled = lessons::recall(turn, &incident),
        None => {}
    }
    let trace = trigger::trace(turn, &mut incident);
    trigger::note_outage(turn, &incident);
    if incident.set_aside {
        crate::evidence::verify(
            turn,
            &incident.worktree,
            crate::record::Moment::end_of(incident.ran_at),
            |_| true,
        );
    } else if is_new {
        tell(turn, &trace, is_check);
        incident.counted =
            Some((EventRef::of(turn.observation(), turn.state.position()), trace.class.clone()));
        turn.note(Note::IncidentOpened { trace: trace.into(), gates: is_check });
    } else if is_check {
        let tried = Some(incident.fixes.into()).filter(|&fixes| fixes > 0);
        let tried =
            tried.map(|fixes| format!(", after {}", counted(fixes, "fix"))).unwrap_or_default();
        turn.add_context(&format!(
            "Snaffle: the same failure as before{tried}: {}",
            trace.render(Detail::Line)
        ));
    }
    turn.state_mut().add_incident(incident);
}

/// A class's defences are given once, and a failed tool call gets less than a failed check.
fn tell(turn: &mut Turn, trace: &Trace, is_check: bool) {
    let detail = match is_check {
        true if turn.first_telling(&format!("defences:{}", trace.class)) => Detail::Full,
        true => Detail::Levels,
        false if turn.first_telling(&format!("trace:{}", trace.class)) => Detail::Levels,
        false if trace.class == UNCLASSIFIED => return,
        false => Detail::Line,
    };
    let separator = if detail == Detail::Line { ' ' } else { '\n' };
    turn.add_context(&format!("Snaffle traced this failure:{separator}{}", trace.render(detail)));
}
