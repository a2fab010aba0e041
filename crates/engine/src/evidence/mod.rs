//! Changes, the checks that have run, and the one question about them: is a requirement met?
//!
//! The log holds each [`LoggedChange`] with the results of the runs that followed it. A [`Requirement`] says which changes
//! call for it and what proves it, and [`uncovered`] gives those that still lack that proof. The completion gate,
//! the policy's `checks`, and the gates of phases, goals and plans differ only in their requirement.

mod change;
mod gates;
mod requirement;
mod runs;
mod script;
mod stop_checks;
mod timeline;

use std::cell::LazyCell;
use std::collections::HashSet;

use change::{ChangeTrait, LoggedChange};
pub(crate) use gates::{changes_work, owed_gates, track_gates};
use requirement::Requirement;
pub(crate) use runs::{last_pass, runs, runs_since};
pub(crate) use script::{SESSION_FIELDS, register};
use serde::{Deserialize, Serialize};
use snaffle_event::text::identifiers;
use snaffle_event::{CheckKind, Decision, FileKind, Place, path};
use snaffle_policy::Policy;
pub(crate) use stop_checks::{failed_checks, owed_worktrees, track_stop_check};
pub(crate) use timeline::{TimelineEntry, has_authored, timeline, unchanged_attempt};

use crate::record::{DoneEffect, Moment, Observed, Status};
use crate::store::{Key, PagedList, Row, State};
use crate::turn::Turn;

const LOG: Key<Log> = Key::shared(Row::Evidence);
const OLDER_CHANGES: &str = "evidence";

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Log {
    /// Only those that some requirement may still report, in the order of their results.
    changes: PagedList<LoggedChange, 32>,
    runs: PagedList<runs::CheckRun, 12>,
}

impl Default for Log {
    /// A gate must pass even if nothing is changed, so the log opens with the project as it was handed over.
    fn default() -> Self {
        Self { changes: PagedList::of(LoggedChange::hand_over()), runs: PagedList::default() }
    }
}

/// The changes that call for `requirement` and lack its proof, the oldest first.
///
/// An agent answers for its own changes, and the main agent, `None`, for all.
fn uncovered(state: &State, requirement: &Requirement, agent: Option<&str>) -> Vec<LoggedChange> {
    let changes = state.get(LOG).changes.to_vec(state.overflow(LOG, OLDER_CHANGES));
    let found = requirement.uncovered(&changes).into_iter().map(|index| &changes[index]);
    found.filter(|change| agent.is_none() || change.agent.as_deref() == agent).cloned().collect()
}

/// Enters a run's result for the changes that it `reaches`. `failure` is its symptom, unless it passed.
fn add_result(
    turn: &mut Turn,
    requirement: &Requirement,
    failure: Option<&str>,
    reaches: impl Fn(&LoggedChange) -> bool,
) {
    rewrite(turn, |change| {
        if requirement.latest_run_decides {
            change.forget_result(&requirement.proof);
        }
        if requirement.is_called_for_by(change) && reaches(change) {
            change.add_result(&requirement.proof, failure);
        }
    });
}

/// Applies `edit` to each change, and drops those that no requirement reports any more.
fn rewrite(turn: &mut Turn, edit: impl FnMut(&mut LoggedChange)) {
    let standing = standing_requirements(turn.policy(), &turn.observation().home);
    let (log, overflow) = turn.state_mut().edit_with_overflow(LOG, OLDER_CHANGES);
    log.changes.rewrite(overflow, |changes| {
        changes.iter_mut().for_each(edit);
        let wanted: HashSet<_> = standing.iter().flat_map(|each| each.uncovered(changes)).collect();
        let mut indices = 0..;
        changes.retain(|_| indices.next().is_some_and(|index| wanted.contains(&index)));
    });
}

/// All that may be asked of the log. Any command may become a gate later, so one that never passes stands for them.
fn standing_requirements<'a>(policy: &'a Policy, home: &'a str) -> Vec<Requirement<'a>> {
    let checks = policy.checks.iter().map(|check| Requirement::stop_check(check, home));
    checks.chain([Requirement::completion(), Requirement::gate(String::new())]).collect()
}

impl State {
    /// The code and configuration that has changed since the person's last prompt, with no passing check since.
    ///
    /// An agent answers for its own changes, and the main agent, `None`, for all.
    pub fn unverified(&self, agent: Option<&str>) -> Vec<(String, FileKind)> {
        let changes = uncovered(self, &Requirement::completion(), agent);
        changes.into_iter().map(|change| (change.path, change.file)).collect()
    }
}

/// Notes that a person's prompt has ended the task that the changes so far were for.
pub(crate) fn end_task(turn: &mut Turn) {
    rewrite(turn, |change| change.add_trait(ChangeTrait::EarlierTask));
    timeline::end_task(turn.state_mut());
}

/// Takes in what one effect changed. Says whether that was work on the task.
///
/// `deletes_own` says that it deletes a file that the agent had made, which the files no longer show.
pub(crate) fn track_change(turn: &mut Turn, done: DoneEffect, deletes_own: bool) -> bool {
    if let Some(undone) = change::undone_path(done) {
        rewrite(turn, |change| {
            if path::within(undone, &change.path) || fast_glob::glob_match(undone, &change.path) {
                change.add_trait(ChangeTrait::Undone);
            }
        });
    }
    if let Some(change) = LoggedChange::of(turn, done, deletes_own) {
        let standing = standing_requirements(turn.policy(), &turn.observation().home);
        if standing.iter().any(|requirement| requirement.is_called_for_by(&change)) {
            let (log, overflow) = turn.state_mut().edit_with_overflow(LOG, OLDER_CHANGES);
            log.changes.push_or_replace(overflow, change, LoggedChange::is_like);
        }
    }
    timeline::track(turn, done, deletes_own)
}

/// Takes in the run of a check. Says whether it was a run of the agent's work.
pub(crate) fn track_check(turn: &mut Turn, done: DoneEffect, status: Status) -> bool {
    let DoneEffect { outcome, effect, at } = done;
    let Some(check) = &effect.check else { return false };
    if outcome.without_changes {
        return false;
    }
    // A test suite run in some other folder says nothing about this project.
    let is_elsewhere = check.kind < CheckKind::Run
        && !matches!(effect.place, Place::Project | Place::Remote | Place::Unknown);
    let worktree = if is_elsewhere {
        effect.path.as_deref().unwrap_or_default()
    } else {
        turn.observation().worktree_of(effect)
    };
    if status == Status::Passed {
        // A one-liner exercises only the files that it names.
        let code = effect.text.as_deref().unwrap_or_default();
        let words = LazyCell::new(|| identifiers(code).collect::<HashSet<_>>());
        let names = |file: &str| {
            identifiers(path::display(worktree, file)).any(|part| words.contains(part))
        };
        verify(turn, worktree, at, |file| check.kind != CheckKind::Snippet || names(file));
    }
    if check.kind != CheckKind::Snippet {
        runs::add(turn.state_mut(), at, check, worktree, status);
    }
    true
}

/// Counts a run that started at `at` for the completion gate, as to the files in `worktree` that it `exercises`.
pub(crate) fn verify(
    turn: &mut Turn,
    worktree: &str,
    at: Moment,
    exercises: impl Fn(&str) -> bool,
) {
    let completion = Requirement::completion();
    add_result(turn, &completion, None, |change| {
        completion.follows(change, at, worktree) && exercises(&change.path)
    });
}

pub(crate) fn commit(turn: &mut Turn) {
    // A warning about configuration is given once, not again at each later stop.
    let is_stop = matches!(turn.observation.what, Observed::Stop { waiting: false, .. });
    if is_stop && turn.verdict().decision == Decision::Warn {
        add_result(turn, &Requirement::completion(), None, |change| {
            change.file == FileKind::Config
        });
    }
}
