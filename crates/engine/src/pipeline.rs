//! The stages that an observation goes through: track, evaluate, arbitrate and commit.

use snaffle_event::{Decision, HookPoint};

use crate::calls;
use crate::hook::{HookManager, HookStage};
use crate::hooks::*;
use crate::incidents::{self, RootCauseEngine};
use crate::record::Judgement;
use crate::turn::Turn;
use crate::values;
use crate::{session, summary};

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

pub(crate) fn run(hooks: &HookManager, mut turn: Turn) -> Judgement {
    let turn = &mut turn;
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
    crate::outcomes::commit(turn);
    summary::commit(turn);
    keep_given_verdict(turn);
    std::mem::take(&mut turn.judgement)
}

/// An event that is recorded after an outage keeps the verdict that it was given at the time.
fn keep_given_verdict(turn: &mut Turn) {
    if let Some(given) = &turn.observation.given {
        turn.judgement.verdict = (**given).clone();
    }
}

fn track(turn: &mut Turn) {
    journal::run(turn);
    summary::track(turn);
    session::track(turn);
    calls::track(turn);
    if let Some(outcome) = turn.observation().outcome() {
        let writes = calls::take_writes(turn.state_mut(), outcome);
        values::apply(turn.state_mut(), writes);
    }

    crate::task::track(turn);
    incidents::advise(turn);
}

fn arbitrate(turn: &mut Turn) {
    crate::approvals::arbitrate(turn);
    crate::stops::arbitrate(turn);
    crate::watches::arbitrate(turn);
}

fn commit(turn: &mut Turn) {
    crate::agents::commit(turn);
    crate::evidence::commit(turn);
    let waiting = values::commit(turn);
    let is_fix = incidents::holds_fix(turn.state, turn.observation);
    calls::commit(turn, is_fix, waiting);
    crate::task::commit(turn);
}
