//! The commands that a phase, a goal or a plan wants passed, and which of them have passed since the last change.

use snaffle_event::{Effect, FileKind, Place, Trait, path};
use snaffle_policy::Policy;

use super::TaskState;
use crate::state::step;
use crate::{CallOutcome, Status};

/// Options that change only how much is printed.
const VOLUME: [&str; 6] = ["-q", "-v", "-vv", "--quiet", "--verbose", "--silent"];

impl TaskState {
    /// The commands of `gates` that have yet to pass. A gate may be the name of one of the policy's checks.
    pub(crate) fn owed(&self, gates: &[String], policy: &Policy) -> Vec<String> {
        commands(gates, policy).filter(|command| !self.passed.contains(command)).collect()
    }

    /// Takes in a result. Gives whether it has changed the work.
    pub(crate) fn follow(&mut self, outcome: &CallOutcome, policy: &Policy) -> bool {
        let of_phase = self.stage.as_ref().map(|stage| stage.declared(policy).gates.0);
        let of_goal = self.goal.as_ref().map(|goal| goal.aim.checks.clone());
        let of_plan = self.plan.as_ref().map(|plan| plan.summary.terms.commands());
        let gates: Vec<_> = [of_phase, of_goal, of_plan].into_iter().flatten().flatten().collect();
        let changes = outcome
            .call
            .effects
            .iter()
            .rposition(|effect| outcome.took_effect() && is_change(effect));
        if let Some(index) = changes.filter(|_| !outcome.by_snaffle) {
            (self.passed, self.changed_at) = (Vec::new(), step((outcome.called_at, index)));
        }
        for gate in commands(&gates, policy) {
            let Some((index, status)) = run_of(&gate, outcome) else { continue };
            self.passed.retain(|known| *known != gate || status == Status::Unknown);
            let is_fresh =
                step((outcome.started_at(), index)) >= self.changed_at && !outcome.without_changes;
            if status == Status::Passed && is_fresh {
                self.passed.push(gate);
            }
        }
        changes.is_some()
    }
}

fn commands<'a>(gates: &'a [String], policy: &'a Policy) -> impl Iterator<Item = String> {
    gates.iter().map(|gate| {
        policy
            .checks
            .iter()
            .find(|check| check.name == *gate)
            .map_or(gate, |check| &check.run)
            .trim()
            .to_owned()
    })
}

/// Whether it can change what a check finds.
fn is_change(effect: &Effect) -> bool {
    let is_unknown = effect.recursive || effect.path.as_deref().is_none_or(path::has_wildcard);
    let is_checked = effect.file.is_code()
        || effect.file == FileKind::Config
        || (effect.file == FileKind::Other && is_unknown);
    effect.alters.is_some()
        || (effect.changes_contents()
            && effect.place == Place::Project
            && is_checked
            && !effect.is(Trait::Notes))
}

/// The position and the status of the gate's run, if the call has one. A run of a part of it is none.
fn run_of(gate: &str, outcome: &CallOutcome) -> Option<(usize, Status)> {
    let command = outcome.call.summary().trim();
    if command == gate {
        return Some((usize::MAX, outcome.overall()));
    }
    let words = |line: &str| -> Vec<String> {
        line.split_whitespace()
            .filter(|word| !VOLUME.contains(word))
            .map(|word| path::name(word.trim_matches(['\'', '"'])).to_owned())
            .collect()
    };
    // Analysis takes off `uv run` and the like, so the run's words are only the end of the gate's.
    let is_gate =
        |run: &Effect| run.program.is_some() && words(gate).ends_with(&words(&run.target()));
    let mut runs = outcome.statuses().filter(|_| command.contains(gate));
    runs.find(|(_, run, _)| run.kind == snaffle_event::EffectKind::Exec && is_gate(run))
        .map(|(index, _, status)| (index, status))
}
