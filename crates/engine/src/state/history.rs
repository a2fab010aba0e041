//! The session's recent changes and check runs, and which changes no check has covered.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{Check, CheckKind, FileKind, is_default};
use snaffle_rootcause::{Change, ChangeKind};

use super::{PagedList, State, push_bounded};
use crate::Status;

const MAX_CHANGES: usize = 48;
const MAX_OUTAGES: usize = 4;
const RUNS: &str = "runs";
const UNVERIFIED: &str = "unverified";
/// By path: the latest change to a file among those that are no longer listed, and who made it.
const OLDER_CHANGES: &str = "changes";
/// By agent: it made one of those changes to code.
const AUTHORS: &str = "authors";

/// A call's position in the session, and an effect's position in the call.
pub(crate) type Moment = (u64, usize);

/// A moment as one number, which orders the commands of a line too. 0 is never.
pub(crate) fn step((call, effect): Moment) -> u64 {
    const PER_CALL: u64 = 10_000;
    call * PER_CALL + (effect as u64).min(PER_CALL - 1)
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct History {
    /// The latest changes.
    pub(crate) changes: Vec<Recorded>,
    /// When the latest change was made that is no longer among them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unlisted_until: Option<Moment>,
    runs: PagedList<CheckRun, 12>,
    /// Changes since the person's last prompt that no passing check has followed.
    unverified: PagedList<Unverified, 32>,
    /// The latest services that were out of reach.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) outages: Vec<Recorded>,
    /// The policy's checks that changes since the person's last prompt call for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) owed: Vec<Owed>,
    /// The agent's work is put aside, and it has changed nothing since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stashed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Owed {
    pub(crate) name: String,
    pub(crate) worktree: String,
    pub(crate) agent: Option<String>,
    /// When the latest change that calls for it was done.
    pub(crate) at: u64,
    /// The symptom, if Snaffle has run it since and it failed.
    pub(crate) failure: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recorded {
    pub(crate) at: Moment,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) agent: Option<String>,
    pub(crate) change: Change,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CheckRun {
    pub(crate) at: Moment,
    /// The position of its result in the session.
    #[serde(default)]
    pub(crate) ended_at: u64,
    pub(crate) check: Check,
    pub(crate) worktree: String,
    pub(crate) status: Status,
}

#[derive(Debug, Clone, Serialize, Deserialize, PartialEq)]
pub(crate) struct Unverified {
    pub(crate) at: Moment,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) agent: Option<String>,
    pub(crate) path: String,
    pub(crate) file: FileKind,
    pub(crate) worktree: String,
}

impl Recorded {
    fn edits_code(&self) -> bool {
        self.change.kind == ChangeKind::Edit && FileKind::of(&self.change.subject).is_code()
    }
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

impl History {
    pub(crate) fn add_outage(&mut self, outage: Recorded) {
        self.outages.retain(|known| known.change.subject != outage.change.subject);
        push_bounded(&mut self.outages, outage, MAX_OUTAGES);
    }

    pub(crate) fn changes_since(
        &self,
        since: Option<Moment>,
    ) -> impl DoubleEndedIterator<Item = &Recorded> {
        self.changes.iter().filter(move |recorded| Some(recorded.at) > since)
    }
}

impl State {
    pub(crate) fn add_change(&mut self, change: Recorded) {
        let keyed = self.keyed.clone();
        let history = self.edit(crate::state::HISTORY);
        if history.changes.len() >= MAX_CHANGES {
            let oldest = history.changes.remove(0);
            history.unlisted_until = history.unlisted_until.max(Some(oldest.at));
            let older_changes = keyed.overflow(OLDER_CHANGES, "");
            older_changes.set(&oldest.change.subject, &(oldest.at, &oldest.agent));
            if oldest.edits_code() {
                keyed.overflow(AUTHORS, "").set(oldest.agent.as_deref().unwrap_or_default(), &true);
            }
        }
        history.changes.push(change);
    }

    /// Whether an agent other than `agent` has changed `file` after `since`.
    pub(crate) fn was_changed_by_other(
        &self,
        file: &str,
        agent: Option<&str>,
        since: Moment,
    ) -> bool {
        let history = self.get(crate::state::HISTORY);
        let is_listed = history
            .changes_since(Some(since))
            .any(|recorded| recorded.change.subject == file && recorded.agent.as_deref() != agent);
        let is_older = || {
            let older =
                self.keyed.overflow(OLDER_CHANGES, "").get::<(Moment, Option<String>)>(file);
            older.is_some_and(|(at, author)| at > since && author.as_deref() != agent)
        };
        is_listed || (history.unlisted_until > Some(since) && is_older())
    }

    /// Whether `agent` has changed code in this session.
    pub(crate) fn has_authored(&self, agent: Option<&str>) -> bool {
        let history = self.get(crate::state::HISTORY);
        let did_earlier =
            || self.keyed.overflow(AUTHORS, "").get(agent.unwrap_or_default()) == Some(true);
        history
            .changes
            .iter()
            .any(|recorded| recorded.agent.as_deref() == agent && recorded.edits_code())
            || (history.unlisted_until.is_some() && did_earlier())
    }

    /// The changes that `agent` answers for and no check has covered. The main agent answers for all.
    pub(crate) fn unverified(&self, agent: Option<&str>) -> Vec<Unverified> {
        let mut changes =
            self.get(crate::state::HISTORY).unverified.to_vec(self.keyed.overflow(UNVERIFIED, ""));
        let mut listed = std::collections::HashSet::new();
        changes.retain(|change| {
            (agent.is_none() || change.agent.as_deref() == agent)
                && listed.insert(change.path.clone())
        });
        changes
    }

    pub(crate) fn add_unverified(&mut self, change: Unverified) {
        let keyed = self.keyed.clone();
        let overflow = keyed.overflow(UNVERIFIED, "");
        self.edit(crate::state::HISTORY).unverified.push_or_replace(
            overflow,
            change,
            |known, new| known.path == new.path,
        );
    }

    /// The changes that are `done` no longer need a check.
    pub(crate) fn drop_unverified(&mut self, is_done: impl Fn(&Unverified) -> bool) {
        let keyed = self.keyed.clone();
        let overflow = keyed.overflow(UNVERIFIED, "");
        self.edit(crate::state::HISTORY)
            .unverified
            .rewrite(overflow, |items| items.retain(|change| !is_done(change)));
    }

    /// Counts a run that started at `at` as evidence for the earlier changes in `worktree` that it `exercises`.
    pub(crate) fn verify(&mut self, worktree: &str, at: Moment, exercises: impl Fn(&str) -> bool) {
        self.drop_unverified(|change| {
            change.at <= at && change.worktree == worktree && exercises(&change.path)
        });
    }

    /// The runs of checks, the one that ended last first.
    pub(crate) fn runs(&self) -> impl Iterator<Item = Cow<'_, CheckRun>> {
        self.get(crate::state::HISTORY).runs.latest_first(self.keyed.overflow(RUNS, ""))
    }

    /// The runs that started after the position `since`, the latest first.
    pub(crate) fn runs_since(&self, since: u64) -> impl Iterator<Item = Cow<'_, CheckRun>> {
        let ended_since = self.runs().take_while(move |run| run.ended_at.max(run.at.0) > since);
        ended_since.filter(move |run| run.at.0 > since)
    }

    /// Keeps each check's latest run of each status, so that a failure does not erase when it last passed.
    pub(crate) fn add_run(&mut self, run: CheckRun) {
        let keyed = self.keyed.clone();
        let overflow = keyed.overflow(RUNS, "");
        self.edit(crate::state::HISTORY).runs.push_or_replace(overflow, run, |known, new| {
            (&known.check, &known.worktree, known.status) == (&new.check, &new.worktree, new.status)
        });
    }

    /// The earliest of the last passes of `checks`, or `None` if one of them has never passed.
    pub(crate) fn last_pass<'a>(
        &self,
        checks: impl IntoIterator<Item = &'a Check>,
    ) -> Option<Moment> {
        let last =
            |check| self.runs().find(|run| run.status == Status::Passed && run.covers(check));
        checks.into_iter().map(|check| last(check).map(|run| run.at)).min().flatten()
    }
}
