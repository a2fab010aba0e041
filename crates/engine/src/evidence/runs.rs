//! The runs of tests, builds, lints and scripts.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{Check, CheckKind};

use super::LOG;
use crate::record::{Moment, Position, Status};
use crate::session::prompted_at;
use crate::store::State;

const OLDER_RUNS: &str = "runs";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CheckRun {
    pub(crate) at: Moment,
    /// The position of its result.
    #[serde(default)]
    ended_at: Position,
    pub(crate) check: Check,
    pub(crate) worktree: String,
    pub(crate) status: Status,
}

impl CheckRun {
    /// Whether this run includes all that `other` would have run.
    pub(crate) fn covers(&self, other: &Check) -> bool {
        let own = &self.check;
        let includes = |wide: &String, narrow: &String| {
            narrow.starts_with(wide.as_str()) || wide.contains(narrow.as_str())
        };
        if own.name == other.name {
            let is_wider = |wide| other.scope.iter().any(|narrow| includes(wide, narrow));
            return own.scope.iter().all(is_wider)
                || (!other.scope.is_empty()
                    && other.scope.iter().all(|narrow| own.scope.contains(narrow)));
        }
        // `make test` stands for `pytest`, and tests that ran have been built.
        match (own.kind, other.kind) {
            (CheckKind::Run | CheckKind::Snippet, _) => false,
            (CheckKind::Test, CheckKind::Build) => true,
            (own_kind, other_kind) => own_kind == other_kind && own.scope.is_empty(),
        }
    }
}

/// Keeps each check's latest run of each status, so that a failure does not erase when it last passed.
pub(super) fn add(state: &mut State, at: Moment, check: &Check, worktree: &str, status: Status) {
    let run = CheckRun {
        at,
        ended_at: state.position(),
        check: check.clone(),
        worktree: worktree.to_owned(),
        status,
    };
    let (log, overflow) = state.edit_with_overflow(LOG, OLDER_RUNS);
    log.runs.push_or_replace(overflow, run, |known, new| {
        (&known.check, &known.worktree, known.status) == (&new.check, &new.worktree, new.status)
    });
}

/// The runs, the one that ended last first.
pub(crate) fn runs(state: &State) -> impl Iterator<Item = Cow<'_, CheckRun>> {
    state.get(LOG).runs.latest_first(state.overflow(LOG, OLDER_RUNS))
}

/// The runs that started with the call at `first` or later, the latest first.
pub(crate) fn runs_since(
    state: &State,
    first: Position,
) -> impl Iterator<Item = Cow<'_, CheckRun>> {
    let ended_since = runs(state).take_while(move |run| run.ended_at.max(run.at.call()) >= first);
    ended_since.filter(move |run| run.at.call() >= first)
}

/// The earliest of the last passes of `checks`, or `None` if one of them has never passed.
pub(crate) fn last_pass<'a>(
    state: &State,
    checks: impl IntoIterator<Item = &'a Check>,
) -> Option<Moment> {
    let last = |check| runs(state).find(|run| run.status == Status::Passed && run.covers(check));
    checks.into_iter().map(|check| last(check).map(|run| run.at)).min().flatten()
}

impl State {
    /// How each check of this kind has ended since the person's last prompt, the latest first.
    pub fn check_results(&self, kind: CheckKind) -> impl Iterator<Item = Status> {
        let runs = runs_since(self, prompted_at(self).next());
        runs.filter(move |run| run.check.kind == kind).map(|run| run.status)
    }
}
