//! Changes of folder, which may fail and leave the shell where it was.

use snaffle_event::{Effect, EffectKind, path};

use super::state::{LastStatus, ShellState};
use super::{Shell, Word};

impl Shell<'_> {
    /// `cd`, `pushd` and `popd`.
    pub(super) fn enter_folder(&mut self, name: &str, operand: Option<&Word>) {
        let before = self.state.clone();
        let stack = self.state.variables.get("DIRSTACK").map(|stack| stack.items.clone());
        let mut stack = stack.unwrap_or_default();
        let here = self.variable("PWD").unwrap_or_else(|| Word::unknown("$PWD"));
        let folder = match (name, operand) {
            ("cd", None) => self.variable("HOME"),
            ("popd", _) | (_, None) => stack.pop(),
            (_, Some(folder)) if folder.is_empty() => Some(here.clone()),
            (_, Some(folder)) => Some(folder.clone()),
        };
        if name == "pushd" {
            stack.push(here);
        }
        if name != "cd" {
            self.state.variables.insert_items("DIRSTACK", stack);
        }
        self.change_folder(&folder.unwrap_or_else(|| Word::unknown("$OLDPWD")));

        let exists =
            self.state.cwd.as_deref().map_or(Some(true), |cwd| self.has_folder(cwd, &before));
        self.state.status = match exists {
            Some(true) => LastStatus::Passes,
            _ => {
                let by_mishap = before.by_mishap || exists.is_none();
                LastStatus::Fails(ShellState { by_mishap, ..before }.into())
            }
        };
    }

    /// Whether `folder` is there by now, as seen from the state `before`.
    fn has_folder(&self, folder: &str, before: &ShellState) -> Option<bool> {
        let workspace = self.analyzer.workspace;
        if let Some(is_made) = self.last_change_of(folder) {
            return is_made.then_some(true);
        }
        let standing =
            [&workspace.cwd, &workspace.home, &workspace.temp].into_iter().chain(&before.cwd);
        let mut known = standing.chain(&before.found_folders);
        // A wildcard can only have expanded to a folder that exists.
        if path::has_wildcard(folder) || known.any(|known| path::within(folder, known)) {
            return Some(true);
        }
        if self.state.remote {
            return None;
        }
        let may_be_made =
            self.effects.iter().any(|effect| !effect.is_read_only() || effect.problem.is_some());
        match self.analyzer.facts.is_folder(folder).or_else(|| self.analyzer.facts.exists(folder)) {
            Some(false) if may_be_made => None,
            exists => exists,
        }
    }

    /// `true` if the last thing that this call did to `folder` was to make it, and `false` if it was to delete it.
    fn last_change_of(&self, folder: &str) -> Option<bool> {
        let has_mktemp = self.effects.iter().any(|it| it.program.as_deref() == Some("mktemp"));
        if !has_mktemp && self.effects.iter().all(Effect::is_read_only) {
            return None;
        }
        let real = self.analyzer.facts.real_path(folder);
        let real = real.as_deref().unwrap_or(folder);
        let changed =
            self.effects.iter().rev().filter(|effect| !effect.speculative).find_map(|effect| {
                let target = effect.path.as_deref()?;
                match effect.kind {
                    EffectKind::Write if path::within(real, target) => Some(true),
                    EffectKind::Delete if path::covers(target, real) => Some(false),
                    _ => None,
                }
            });
        let is_from_mktemp = path::parent(folder) == self.analyzer.workspace.temp
            && path::name(folder).starts_with("tmp.")
            && has_mktemp;
        changed.or(is_from_mktemp.then_some(true))
    }

    pub(super) fn is_in_new_folder(&self) -> bool {
        self.state.cwd.as_deref().is_some_and(|cwd| self.last_change_of(cwd) == Some(true))
    }

    /// Notes the test `-d folder`, or `! -d folder`.
    pub(super) fn found_folder(&mut self, folder: &Word, is_negated: bool) {
        let mut failed = self.state.take_failure();
        let folder = self.resolve(folder);
        let found = if is_negated { &mut failed } else { &mut self.state };
        found.found_folders.extend(folder);
        self.state.status = LastStatus::Fails(failed.into());
    }
}
