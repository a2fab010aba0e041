//! The stages that an observation goes through.
//!
//! | Stage | Does |
//! |---|---|
//! | Track | Each subject takes in what has happened. A call changes nothing yet, as it may be refused. |
//! | Evaluate | The rules look at the event and the state, and add findings. |
//! | Arbitrate | Grants, the cap on blocked stops and pauses make the decision final. |
//! | Commit | Each subject keeps what depends on that decision. |
//!
//! Where the order of the calls within a stage matters, a comment says why.

use snaffle_event::{Decision, EffectKind, HookPoint};

use crate::hook::{HookManager, HookStage};
use crate::incidents::{self, RootCauseEngine};
use crate::record::{CallOutcome, Observed};
use crate::rules::{MethodologyGate, ToolGuard};
use crate::turn::Turn;
use crate::{
    agents, approvals, calls, evidence, files, outcomes, session, stops, summary, task, values,
    watches,
};

impl HookManager {
    /// A manager with [`RootCauseEngine`] at order 200, [`MethodologyGate`] at 300 and [`ToolGuard`] at 400.
    pub fn standard() -> Self {
        use HookPoint::{Diagnosis, Error, ModelCall, Prompt, ToolCall, ToolResult};
        let mut manager = Self::empty();
        let about_failures = [Prompt, ModelCall, ToolCall, ToolResult, Error, Diagnosis];
        manager.mount(&about_failures, 200, RootCauseEngine);
        manager.mount(HookPoint::ALL, 300, MethodologyGate);
        manager.mount(&[ToolCall, ToolResult], 400, ToolGuard);
        manager
    }
}

pub(crate) fn run(hooks: &HookManager, turn: &mut Turn) {
    turn.state_mut().advance();
    // A call that was denied during an outage must not use up a grant now.
    if turn.observation.given.as_ref().is_some_and(|given| given.decision == Decision::Deny) {
        turn.judgement.verdict.decision = Decision::Deny;
    }
    hooks.run(HookStage::Start, turn);

    track(turn);
    hooks.run(HookStage::Track, turn);

    hooks.run(HookStage::Evaluate, turn);

    arbitrate(turn);
    hooks.run(HookStage::Arbitrate, turn);
    keep_given_verdict(turn);

    commit(turn);
    hooks.settle(turn);
    // These two count findings, so they come after all that can add one.
    outcomes::commit(turn);
    summary::commit(turn);
    keep_given_verdict(turn);
}

fn track(turn: &mut Turn) {
    let observation = turn.observation();
    if let Observed::Prompt { by_person: true, mentions, .. } = &observation.what {
        // The old task ends while the session still shows the prompt that began it.
        calls::end_task(turn.state_mut());
        evidence::end_task(turn);
        stops::end_task(turn.state_mut());
        files::track_mentions(turn.state_mut(), mentions);
    }
    if agents::track(turn) {
        incidents::pass_to_child(turn.state_mut(), observation);
    }
    summary::track(turn);
    session::track(turn);
    calls::track(turn);
    if let Some(outcome) = observation.outcome() {
        track_result(turn, outcome);
    }
    // Gates are judged against all of the call's changes.
    task::track(turn);
    incidents::advise(turn);
}

/// Effects are taken in their order on the command line, so that a check covers only the changes before it.
fn track_result(turn: &mut Turn, outcome: &CallOutcome) {
    let writes = calls::take_writes(turn.state_mut(), outcome);
    values::apply(turn.state_mut(), writes);
    let mut statuses = outcome.checks.iter().copied();
    let mut has_worked = false;
    for done in outcome.done_effects() {
        let effect = done.effect;
        let deletes_own = effect.kind == EffectKind::Delete
            && effect.path.iter().any(|file| turn.state.has_created(file));
        files::track_effect(turn, done, incidents::is_named_by_failure);
        has_worked |= evidence::track_change(turn, done, deletes_own);
        if effect.check.is_some() {
            has_worked |= evidence::track_check(turn, done, statuses.next().unwrap_or_default());
        }
    }
    files::track_output(turn.state_mut(), outcome);
    evidence::track_stop_check(turn, outcome);
    if has_worked && !outcome.by_snaffle {
        stops::track_work(turn.state_mut());
    }
}

fn arbitrate(turn: &mut Turn) {
    approvals::arbitrate(turn);
    stops::arbitrate(turn);
    // Watches see the stop as the agent will, and no grant lifts a pause.
    watches::arbitrate(turn);
}

fn commit(turn: &mut Turn) {
    agents::commit(turn);
    evidence::commit(turn);
    let waiting_writes = values::commit(turn);
    let is_fix = incidents::holds_fix(turn.state, turn.observation);
    calls::commit(turn, is_fix, waiting_writes);
    task::commit(turn);
}

/// An event that is recorded after an outage keeps the verdict that it was given at the time.
fn keep_given_verdict(turn: &mut Turn) {
    if let Some(given) = &turn.observation.given {
        turn.judgement.verdict = (**given).clone();
    }
}
