//! Opens an incident at each failure, traces it, and follows what the agent does about it.

use snaffle_event::text::{counted, one_line};
use snaffle_event::{CheckKind, Decision, Effect, EffectKind, Output};
use snaffle_rootcause::{Detail, Failure, Trace, UNCLASSIFIED};

use super::{INCIDENTS, Incident, add, gating_mut, lessons, outages, take_repeated, trace};
use crate::hook::Hook;
use crate::record::{CallOutcome, EventRef, Moment, Note, Observed, Status};
use crate::turn::Turn;
use crate::{calls, evidence};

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
                turn.edit(INCIDENTS).iter_mut().for_each(|incident| incident.suspended = true);
            }
            Observed::Error { failure, .. } => {
                fail(turn, Incident { failure: (**failure).clone(), ..Incident::default() });
            }
            // The model has answered, so its own errors are over.
            Observed::ModelCall { .. } => close(turn, |incident| incident.tool.is_empty()),
            Observed::ToolResult(outcome) => {
                outages::track_stopped(turn, outcome);
                if outcome.without_changes {
                    return compare(turn, outcome);
                }
                outages::track_reached(turn, outcome);
                if !turn.get(INCIDENTS).is_empty() {
                    credit(turn, outcome);
                    close_mended(turn, outcome);
                    suspend_ad_hoc(turn, outcome);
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
    let Some(incident) = gating_mut(turn.state_mut(), agent).next() else { return };
    incident.suspended = true;
    incident.set_aside = true;
    let incident = incident.clone();
    count_as_pass(turn, &incident);
    turn.note(Note::IncidentSetAside { class: incident.failure.class });
}

fn count_as_pass(turn: &mut Turn, incident: &Incident) {
    evidence::verify(turn, &incident.worktree, Moment::end_of(incident.ran_at), |_| true);
}

/// A run without the agent's changes shows whether they brought a failure about. It opens and closes nothing.
fn compare(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    for incident in gating_mut(turn.state_mut(), agent) {
        let mut passes = outcome.check_results().filter(|(.., status)| *status == Status::Passed);
        if passes.any(|(_, check, _)| incident.checks.contains(check)) {
            incident.caused = true;
            incident.round.investigated = true;
        }
    }
    let Some(before) = incident_of(turn, outcome).filter(Incident::gates) else { return };
    let state = turn.state_mut();
    match state.edit(INCIDENTS).iter_mut().rfind(|known| before.repeats(known)) {
        Some(known) => {
            known.predates = true;
            known.caused = false;
            known.round.investigated = true;
        }
        None => add(state, Incident { predates: true, suspended: true, ..before }),
    }
    turn.add_context(
        "Snaffle: this failure is there without your changes. If it is not your task, set it aside: \
         `snaffle diagnose --unrelated --cause TEXT`.",
    );
}

/// Credits the call's looks and fixes to the agent's open incidents.
fn credit(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    if !outcome.took_effect() || turn.state.incidents(agent).next().is_none() {
        return;
    }
    let fix = calls::pending_at(turn.state, outcome.called_at).filter(|pending| pending.is_fix);
    let is_fix = fix.is_some();
    let was_admitted = fix.is_some_and(|fix| fix.decision != Decision::Deny);
    for incident in gating_mut(turn.state_mut(), agent) {
        incident.round.fixed |= is_fix;
        incident.round.admitted |= was_admitted;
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
    let runs = evidence::runs(turn.state).take(outcome.checks.len());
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
    if !turn.get(INCIDENTS).iter().any(&is_over) {
        return;
    }
    let over: Vec<_> = turn.edit(INCIDENTS).extract_if(.., |incident| is_over(incident)).collect();
    for incident in over {
        lessons::store(turn, &incident, true);
        let fixes = incident.fixes + u32::from(incident.round.fixed);
        if let Some((opened, class)) = incident.counted {
            turn.note(Note::IncidentClosed { class, opened, fixes });
        }
    }
}

/// An ad hoc run is rarely repeated to the letter, so it stops gating once the agent has gone on to another.
fn suspend_ad_hoc(turn: &mut Turn, outcome: &CallOutcome) {
    let agent = turn.agent();
    let has_gone_on = outcome.check_results().any(|(_, check, status)| {
        matches!(check.kind, CheckKind::Test | CheckKind::Run) && status != Status::Unknown
    });
    if has_gone_on {
        for incident in gating_mut(turn.state_mut(), agent) {
            incident.suspended = incident.checks.iter().all(|check| check.kind >= CheckKind::Run);
        }
    }
}

fn incident_of(turn: &Turn, outcome: &CallOutcome) -> Option<Incident> {
    let failure = outcome.failure.clone()?;
    // A snippet that fails on its own line is a slip of the agent's, and says nothing about the project.
    let failed = outcome.check_results().filter(|(_, check, status)| {
        *status == Status::Failed
            && (check.kind != CheckKind::Snippet || failure.location.is_some())
    });
    let failed: Vec<_> = failed.collect();
    let worktree = failed.first().map_or("", |(effect, ..)| turn.observation.worktree_of(effect));
    Some(Incident {
        tool: outcome.call.tool.clone(),
        command: one_line(outcome.call.summary(), 80),
        checks: failed.iter().map(|(_, check, _)| (*check).clone()).collect(),
        worktree: worktree.to_owned(),
        failure,
        agent: turn.observation.agent.clone(),
        ran_at: outcome.started_at(),
        ..Incident::default()
    })
}

/// Records a failure as a new incident or as the return of an earlier one, and gives the agent its trace.
fn fail(turn: &mut Turn, mut incident: Incident) {
    incident.agent = turn.observation.agent.clone();
    incident.opened_at = turn.state.position();
    incident.failed_at = incident.opened_at;
    let is_check = incident.gates();
    let earlier = take_repeated(turn.state_mut(), &incident);
    // The same check failing in a new way is progress, and the old count does not carry over.
    for known in turn.edit(INCIDENTS) {
        known.suspended |=
            is_check && known.agent == incident.agent && known.checks == incident.checks;
    }

    let is_new = !earlier.as_ref().is_some_and(Incident::was_traced);
    match earlier {
        Some(earlier) => incident.resume(earlier),
        None if is_check => incident.recalled = lessons::recall(turn, &incident),
        None => {}
    }
    let trace = trace::trace(turn, &mut incident);
    outages::track_failure(turn, &incident);
    if incident.set_aside {
        count_as_pass(turn, &incident);
    } else if is_new {
        tell(turn, &trace, is_check);
        incident.counted =
            Some((EventRef::of(turn.observation(), turn.state.position()), trace.class.clone()));
        turn.note(Note::IncidentOpened { trace: trace.into(), gates: is_check });
    } else if is_check {
        let tried = match incident.fixes {
            0 => String::new(),
            fixes => format!(", after {}", counted(fixes.into(), "fix")),
        };
        let line = trace.render(Detail::Line);
        turn.add_context(&format!("Snaffle: the same failure as before{tried}: {line}"));
    }
    add(turn.state_mut(), incident);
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
