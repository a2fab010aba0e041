//! The commands that a phase, a goal or a plan wants passed since the last change.

use snaffle_event::{Effect, EffectKind, path};
use snaffle_policy::Policy;

use super::{LoggedChange, Requirement, add_result, uncovered};
use crate::record::{CallOutcome, Moment, Status};
use crate::store::State;
use crate::turn::Turn;

/// Options that change only how much is printed.
const VOLUME: [&str; 6] = ["-q", "-v", "-vv", "--quiet", "--verbose", "--silent"];

/// The commands of `gates` that have yet to pass.
pub(crate) fn owed_gates(state: &State, gates: &[String], policy: &Policy) -> Vec<String> {
    let is_owed =
        |command: &String| !uncovered(state, &Requirement::gate(command.clone()), None).is_empty();
    commands(gates, policy).filter(is_owed).collect()
}

/// Takes in a result, for each of `gates` that its call has run.
pub(crate) fn track_gates(turn: &mut Turn, outcome: &CallOutcome, gates: &[String]) {
    for command in commands(gates, turn.policy()) {
        let Some((at, status @ (Status::Passed | Status::Failed))) = run_of(&command, outcome)
        else {
            continue;
        };
        let has_passed = status == Status::Passed && !outcome.without_changes;
        let gate = Requirement::gate(command);
        add_result(turn, &gate, None, |change| has_passed && gate.follows(change, at, ""));
    }
}

/// Whether the call has changed what a gate would find.
pub(crate) fn changes_work(turn: &Turn, outcome: &CallOutcome) -> bool {
    let gate = Requirement::gate(String::new());
    let mut changes = outcome.done_effects().filter_map(|done| LoggedChange::of(turn, done, false));
    changes.any(|change| gate.is_called_for_by(&change))
}

/// A gate is a command, or the name of one of the policy's checks.
fn commands<'a>(gates: &'a [String], policy: &'a Policy) -> impl Iterator<Item = String> {
    gates.iter().map(|gate| {
        let check = policy.checks.iter().find(|check| check.name == *gate);
        check.map_or(gate, |check| &check.run).trim().to_owned()
    })
}

/// When the call ran the gate and how that ended. A run of a part of it is none.
fn run_of(gate: &str, outcome: &CallOutcome) -> Option<(Moment, Status)> {
    let command = outcome.call.summary().trim();
    if command == gate {
        return Some((Moment::end_of(outcome.started_at()), outcome.overall()));
    }
    if !command.contains(gate) {
        return None;
    }
    let words = |line: &str| -> Vec<String> {
        line.split_whitespace()
            .filter(|word| !VOLUME.contains(word))
            .map(|word| path::name(word.trim_matches(['\'', '"'])).to_owned())
            .collect()
    };
    // Analysis takes off `uv run` and the like, so the run's words are only the end of the gate's.
    let is_gate = |run: &Effect| {
        run.kind == EffectKind::Exec
            && run.program.is_some()
            && words(gate).ends_with(&words(&run.target()))
    };
    let (index, _, status) = outcome.statuses().find(|(_, run, _)| is_gate(run))?;
    Some((Moment::new(outcome.started_at(), index), status))
}
