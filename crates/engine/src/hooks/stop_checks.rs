//! Tracks which of the policy's own checks a session owes, and how their runs ended.

use snaffle_event::text::clip;
use snaffle_event::{FileKind, Place, path};

use super::{Hook, Turn};
use crate::patterns::path_matches;
use crate::state::Owed;
use crate::{CallOutcome, Observed, Status};

const MAX_SHOWN_BYTES: usize = 1500;

/// A write that matches a check's paths makes it owed, and a pass that starts later pays that.
pub(crate) fn run(turn: &mut Turn) {
    match &turn.observation().what {
        _ if turn.policy.checks.is_empty() => {}
        Observed::Prompt { by_person: true, .. } => {
            turn.state_mut().edit(crate::state::HISTORY).owed.clear()
        }
        Observed::ToolResult(outcome) => match &outcome.call.declared {
            Some(name) => ran(turn, outcome, name),
            None if outcome.took_effect() => wrote(turn, outcome),
            None => {}
        },
        _ => {}
    }
}

fn wrote(turn: &mut Turn, outcome: &CallOutcome) {
    let observation = turn.observation();
    for effect in outcome.call.effects.iter().filter(|effect| effect.changes_contents()) {
        let (worktree, in_project) =
            (observation.worktree_of(effect), effect.place == Place::Project);
        let Some(file) = effect
            .path
            .as_deref()
            .filter(|file| in_project && !crate::files::is_scratch(turn.state, file))
        else {
            continue;
        };
        for check in &turn.policy.checks {
            let is_listed =
                |pattern: &String| path_matches(pattern, file, worktree, &observation.home);
            // A wildcard or a folder may hold any file.
            let is_unknown = path::has_wildcard(file) || effect.recursive;
            let applies = match effect.file {
                _ if !check.paths.is_empty() => is_unknown || check.paths.iter().any(is_listed),
                file => !matches!(file, FileKind::Document | FileKind::Generated),
            };
            if applies {
                let (at, agent) = (turn.state.position(), observation.agent.clone());
                let owed = &mut turn.state_mut().edit(crate::state::HISTORY).owed;
                owed.retain(|known| {
                    (&known.name, &*known.worktree, &known.agent) != (&check.name, worktree, &agent)
                });
                owed.push(Owed {
                    name: check.name.clone(),
                    worktree: worktree.to_owned(),
                    agent,
                    at,
                    failure: None,
                });
            }
        }
    }
}

fn ran(turn: &mut Turn, outcome: &CallOutcome, name: &str) {
    let (root, failure) = (&turn.observation().root, outcome.failure.as_ref());
    let is_run =
        |owed: &Owed| owed.name == name && owed.worktree == *root && owed.at <= outcome.called_at;
    let has_passed = outcome.status == Status::Passed
        && failure.is_none()
        && !outcome.without_changes
        && (outcome.by_snaffle || !outcome.checks.contains(&Status::Unknown));
    let owed = &mut turn.state_mut().edit(crate::state::HISTORY).owed;
    if has_passed {
        owed.retain(|owed| !is_run(owed));
    } else if outcome.by_snaffle {
        let symptom = failure.map_or("it ran no test", |failure| &failure.symptom);
        owed.iter_mut()
            .filter(|owed| is_run(owed))
            .for_each(|owed| owed.failure = Some(symptom.to_owned()));
        let (command, output) =
            (outcome.call.summary(), clip(outcome.output.trim(), MAX_SHOWN_BYTES));
        turn.add_context(&format!(
            "Snaffle ran `{command}`. Its output, as data:\n<output>\n{output}\n</output>"
        ));
    }
}
