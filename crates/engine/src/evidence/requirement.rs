//! What each gate asks of the log. All that the gates disagree on is stated here.

use std::collections::HashSet;

use snaffle_event::FileKind;
use snaffle_policy::StopCheck;

use super::change::ChangeTrait::{
    Alteration, Broad, ByCheck, Cosmetic, EarlierTask, Notes, Scratch, Undone,
};
use super::change::{ChangeTrait, LoggedChange, Proof};
use crate::patterns::path_matches;
use crate::record::Moment;

pub(super) struct Requirement<'a> {
    pub(super) proof: Proof,
    /// The files whose change calls for it.
    files: Files<'a>,
    /// A change with any of these does not.
    ignores: &'static [ChangeTrait],
    unit: Unit,
    /// A run counts only if it began after the change's result, and not merely after its call.
    waits_for_result: bool,
    /// A later run that fails, or is out of date, takes a pass back.
    pub(super) latest_run_decides: bool,
}

enum Files<'a> {
    CodeAndConfig,
    /// Those, and a folder or wildcard that may hold some.
    MaybeCodeOrConfig,
    AllButDocumentsAndOutput,
    /// Those that fit a glob, and any folder or wildcard.
    Matching {
        globs: &'a [String],
        home: &'a str,
    },
}

/// What is reported as one change: the latest stands for the earlier ones.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    File,
    AgentInWorktree,
    /// A run in any worktree counts, too.
    Session,
}

impl<'a> Requirement<'a> {
    /// The completion gate: some check has passed since each change of behaviour in this task.
    pub(super) fn completion() -> Self {
        Self {
            proof: Proof::AnyCheck,
            files: Files::CodeAndConfig,
            ignores: &[Alteration, Cosmetic, Scratch, Undone, EarlierTask],
            unit: Unit::File,
            waits_for_result: false,
            latest_run_decides: false,
        }
    }

    /// One of the policy's `checks`. It may be a formatter or a spelling check, so a comment or `index.html` calls for it.
    pub(super) fn stop_check(check: &'a StopCheck, home: &'a str) -> Self {
        Self {
            proof: Proof::StopCheck(check.name.clone()),
            files: if check.paths.is_empty() {
                Files::AllButDocumentsAndOutput
            } else {
                Files::Matching { globs: &check.paths, home }
            },
            ignores: &[Alteration, Scratch, ByCheck, EarlierTask],
            unit: Unit::AgentInWorktree,
            waits_for_result: true,
            latest_run_decides: false,
        }
    }

    /// A gate of a phase, a goal or a plan. It vouches for the project as it stands, so `repro.py` calls for it too.
    pub(super) fn gate(command: String) -> Self {
        Self {
            proof: Proof::Gate(command),
            files: Files::MaybeCodeOrConfig,
            ignores: &[Notes],
            unit: Unit::Session,
            waits_for_result: false,
            latest_run_decides: true,
        }
    }

    pub(super) fn is_called_for_by(&self, change: &LoggedChange) -> bool {
        if self.ignores.iter().any(|ignored| change.has(*ignored)) {
            return false;
        }
        if let Some(proof) = &change.only_for {
            return *proof == self.proof;
        }
        let is_code_or_config = change.file.is_code() || change.file == FileKind::Config;
        match self.files {
            _ if change.has(Alteration) => true,
            Files::CodeAndConfig => is_code_or_config,
            Files::MaybeCodeOrConfig => {
                is_code_or_config || (change.file == FileKind::Other && change.has(Broad))
            }
            Files::AllButDocumentsAndOutput => {
                !matches!(change.file, FileKind::Document | FileKind::Generated)
            }
            Files::Matching { globs, home } => {
                let fits = |glob: &String| path_matches(glob, &change.path, &change.worktree, home);
                change.has(Broad) || globs.iter().any(fits)
            }
        }
    }

    /// Whether a run that began at `at` in `worktree` has seen `change`.
    pub(super) fn follows(&self, change: &LoggedChange, at: Moment, worktree: &str) -> bool {
        let is_later =
            if self.waits_for_result { change.done_at <= at.call() } else { change.at <= at };
        is_later && (self.unit == Unit::Session || change.worktree == worktree)
    }

    /// The indices of the changes that call for it and lack its proof, the oldest first.
    pub(super) fn uncovered(&self, changes: &[LoggedChange]) -> Vec<usize> {
        let mut units = HashSet::new();
        let mut found = Vec::new();
        for (index, change) in changes.iter().enumerate().rev() {
            let unit = match self.unit {
                Unit::File => (&*change.path, None),
                Unit::AgentInWorktree => (&*change.worktree, change.agent.as_deref()),
                Unit::Session => ("", None),
            };
            let is_latest = self.is_called_for_by(change) && units.insert(unit);
            if is_latest && !change.has_passed(&self.proof) {
                found.push(index);
            }
        }
        found.reverse();
        found
    }
}
