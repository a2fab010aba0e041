//! Questions about a session that both hooks and rules ask.

use snaffle_event::{EditNature, Effect, FileKind, Place, WriteMode, path};

use super::{Owed, State};
use crate::calls::{self, Attempt};
use crate::record::split_line;
use crate::{Call, Observation};

/// How agents begin the names of their throw-away scripts.
const SCRATCH_NAMES: [&str; 8] =
    ["debug", "scratch", "tmp", "temp_", "check_", "verify_", "try_", "demo_"];

impl State {
    /// Whether the agent has read or written `file`, a search has hit it, or the person has named it.
    pub(crate) fn has_seen(&self, file: &str) -> bool {
        self.files().any(file, |mark| mark.seen_at() > 0)
            || self
                .get(crate::state::SESSION)
                .mentions
                .iter()
                .any(|mention| path::ends_with(file, mention))
    }

    /// Whether the agent made `file`, or a folder above it.
    pub(crate) fn has_created(&self, file: &str) -> bool {
        if path::has_wildcard(path::name(file)) && !path::name(file).starts_with('*') {
            return self.files().any(file, |mark| mark.created > 0)
                && !self.files().any(file, |mark| mark.created == 0);
        }
        path::ancestors(file)
            .filter_map(|above| self.files().get(above))
            .any(|mark| mark.created > 0)
    }

    /// Whether nothing of value is lost with the effect's path: build output, a temporary file, or the agent's own.
    pub(crate) fn is_disposable(&self, effect: &Effect) -> bool {
        let made_by_a_run = |born| calls::was_running_at(self, born);
        // What the agent has deleted once is gone, so what is there now came later.
        let is_own = |file| {
            self.has_created(file) || self.files().get(file).is_some_and(|mark| mark.deleted)
        };
        effect.file == FileKind::Generated
            || effect.place == Place::Temp
            || effect.transient
            || effect.born.is_some_and(made_by_a_run)
            || (effect.place != Place::Remote && effect.path.as_deref().is_some_and(is_own))
    }

    /// Whether the effect's file is known to exist: from the disk, or else from what the session shows.
    pub(crate) fn exists(&self, effect: &Effect) -> bool {
        let Some(file) = effect.path.as_deref() else { return false };
        // A bare name in a trace could be a file in any folder, so it vouches only for the top one.
        let is_at_top = self.place().is_some_and(|(root, _)| root == path::parent(file));
        let is_named =
            |named: &String| (is_at_top || named.contains('/')) && path::ends_with(file, named);
        effect.exists.unwrap_or_else(|| {
            effect.mode == Some(WriteMode::Edit)
                || self.files().get(file).map_or_else(
                    || {
                        self.get(crate::state::INCIDENTS)
                            .0
                            .iter()
                            .flat_map(|incident| &incident.failure.files)
                            .any(is_named)
                    },
                    |mark| !mark.deleted,
                )
        })
    }

    /// Whether the effect's file has changed since the agent last saw it.
    pub(crate) fn is_stale(&self, effect: &Effect, agent: Option<&str>) -> bool {
        let Some((file, mark)) =
            effect.path.as_deref().and_then(|file| Some((file, self.files().get(file)?)))
        else {
            return false;
        };
        match (mark.stamp, effect.stamp) {
            (Some(seen), Some(now)) => seen != now,
            _ => self.was_changed_by_other(file, agent, (mark.seen_at(), 0)),
        }
    }

    /// Whether `file` is an experiment of the agent's own, and not part of its work.
    pub(crate) fn is_scratch(&self, file: &str) -> bool {
        let is_named_so = |part: &str| {
            let part = part.to_ascii_lowercase();
            part.contains("repro")
                || SCRATCH_NAMES
                    .iter()
                    .any(|start| part.trim_start_matches("test_").starts_with(start))
        };
        let relative = path::display(self.place().map_or("/", |(root, _)| root), file);
        self.has_created(file) && relative.split('/').any(is_named_so)
    }

    /// Whether the effect changes how existing project code behaves, which during an incident is a fix.
    pub(crate) fn is_fix(&self, effect: &Effect) -> bool {
        let Some(file) = effect.path.as_deref() else { return false };
        // What the agent has made since the failure, or made to run by hand, is not the code that failed.
        let is_own_aid = || {
            let failed_at = self
                .get(crate::state::INCIDENTS)
                .0
                .iter()
                .filter(|incident| incident.gates())
                .map(|incident| incident.failed_at)
                .max();
            self.files().get(file).is_some_and(|mark| {
                mark.created > 0 && (mark.ran || Some(mark.created) > failed_at)
            })
        };
        let is_undo = || {
            let undone = effect.edit.swap.map(|(old, new)| (new, old));
            let mut changes = self.get(crate::state::HISTORY).changes.iter();
            undone.is_some()
                && changes.any(|recorded| {
                    recorded.change.edit.swap == undone && recorded.change.subject == file
                })
        };
        matches!(effect.mode, Some(WriteMode::Replace | WriteMode::Edit | WriteMode::Append))
            && effect.place == Place::Project
            && (effect.file.is_code()
                || effect.file == FileKind::Config
                || (effect.file == FileKind::Other && path::has_wildcard(file)))
            && effect.edit.nature == EditNature::Code
            && self.exists(effect)
            && !(self.is_scratch(file) || is_own_aid() || is_undo())
    }

    /// The policy's checks that `agent` answers for.
    pub(crate) fn owed<'a>(&'a self, agent: Option<&'a str>) -> impl Iterator<Item = &'a Owed> {
        self.get(crate::state::HISTORY)
            .owed
            .iter()
            .filter(move |owed| agent.is_none() || owed.agent.as_deref() == agent)
    }

    /// The earlier results of the same call, if no agent has changed anything since.
    pub(crate) fn retried(&self, call: &Call) -> Option<&Attempt> {
        let attempt = calls::last_attempt(self, call)?;
        self.get(crate::state::HISTORY)
            .changes_since(Some((attempt.at, usize::MAX)))
            .next()
            .is_none()
            .then_some(attempt)
    }

    /// Whether an open incident gates `agent`.
    pub(crate) fn is_gated(&self, agent: Option<&str>) -> bool {
        self.get(crate::state::INCIDENTS).gating(agent).next().is_some()
    }

    /// Whether `evidence` is a file that the agent has read, or a call whose result it has had.
    pub(crate) fn has_read(&self, evidence: &str, observation: &Observation) -> bool {
        let (file, line) = split_line(evidence.trim());
        let resolved = path::resolve(&observation.cwd, file);
        let is_named = |known: &str| known == resolved || path::ends_with(known, file);
        calls::has_finished(self, evidence)
            || self.files().find(0, is_named).any(|(_, mark)| {
                let was_shown = line
                    .zip(mark.lines)
                    .is_none_or(|(line, (first, last))| (first..=last).contains(&line));
                mark.looked > 0 && was_shown
            })
    }
}
