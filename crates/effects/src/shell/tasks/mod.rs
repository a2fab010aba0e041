//! Follows the recipes that task runners run: package scripts, Makefile targets and justfile recipes.
//!
//! A file that the agent has made is followed as its scripts are. The project's own recipes are expected to
//! build, and to clear away what they have built, so of those only what could do harm is kept.

mod just;
mod make;
mod makefile;
mod package;

use snaffle_event::{Effect, EffectKind, Exit, Output, Place, WriteMode, path};

use super::program::Run;
use super::{MAX_COMMAND_BYTES, Shell, Word};
use crate::task_names::Purpose;

/// Who has written a file of recipes, which decides how far they are trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RecipeOwner {
    Project,
    /// It is the project's, and the agent has changed it.
    Both,
    Agent,
}

struct TaskFile {
    path: String,
    text: String,
    owner: RecipeOwner,
}

impl Shell<'_> {
    /// Follows what a task runner is told to run.
    pub(super) fn follow_tasks(&mut self, run: &Run) {
        let runner = run.invocation.program();
        let follow = match runner {
            "make" | "gmake" => Self::follow_make,
            "just" => Self::follow_just,
            _ if package::is_runner(runner) => Self::follow_package,
            _ => return,
        };
        if self.state.remote {
            return;
        }
        let start = self.effects.len();
        let steps = (self.steps, self.repeated_steps);
        let command_start = self.command_start;
        let Some(owner) = self.subshell(|shell| follow(shell, run)) else { return };
        self.command_start = command_start;

        if owner != RecipeOwner::Agent {
            let is_routine = owner == RecipeOwner::Project && self.is_routine(run);
            let mut keep: Vec<_> = (start..self.effects.len())
                .map(|at| self.may_harm(at, owner, is_routine))
                .collect();
            // A program stays with any of its effects.
            let mut has_effects = false;
            for (is_kept, effect) in keep.iter_mut().zip(&self.effects[start..]).rev() {
                let is_run = effect.kind == EffectKind::Exec && effect.problem.is_none();
                *is_kept |= is_run && has_effects;
                has_effects = !is_run && (has_effects || *is_kept);
            }
            self.retain_effects(start, &keep);
        }
        // The project's own recipes may be too many to follow, and that is no reason to ask.
        if owner == RecipeOwner::Project
            && self.is_exhausted()
            && self.followed_steps < 4 * super::MAX_STEPS
        {
            self.followed_steps += super::MAX_STEPS;
            (self.steps, self.repeated_steps) = steps;
        }
        // The runner stands for its recipes as a check, and its exit status is the one that shows.
        for effect in &mut self.effects[start..] {
            effect.understood |= effect.check.take().is_some();
            effect.exit = effect.exit.max(Exit::Masked);
            effect.probe = false;
            if owner != RecipeOwner::Agent {
                effect.alters = None;
                effect.speculative = true;
            }
        }
        self.followed.push((run.exec, start..self.effects.len()));
    }

    /// Puts the effects of the recipes that were followed since `start` before those of their runner.
    pub(super) fn place_recipes(&mut self, start: usize) {
        while let Some((runner, recipes)) = self.followed.pop_if(|(runner, _)| *runner >= start) {
            if recipes.end <= self.effects.len() {
                self.move_effects(runner, recipes);
            }
        }
    }

    /// Whether the effect at `at`, of a recipe in one of the project's files, is more than building.
    fn may_harm(&self, at: usize, owner: RecipeOwner, is_routine: bool) -> bool {
        let effect = &self.effects[at];
        if effect.problem.is_some() {
            return owner == RecipeOwner::Both;
        }
        let is_elsewhere = matches!(effect.place, Place::Outside | Place::Remote);
        let is_own_setting = |file: &str| file.contains("/.snaffle") || file.contains("/.git/");
        match effect.kind {
            EffectKind::Exec => {
                let is_notable = effect.privileged
                    || effect.sent
                    || effect.origin.is_some()
                    || effect.piped_to.is_some();
                is_notable || !effect.understood || owner == RecipeOwner::Both
            }
            EffectKind::Network => true,
            EffectKind::Read | EffectKind::Search => {
                let is_env =
                    effect.path.as_deref().is_some_and(|file| path::name(file).starts_with(".env"));
                effect.sent || is_elsewhere || (is_env && effect.output < Output::Consumed)
            }
            EffectKind::Write | EffectKind::Delete if is_elsewhere || effect.guarded => true,
            EffectKind::Write => {
                effect.mode == Some(WriteMode::Restore)
                    || effect.path.as_deref().is_some_and(is_own_setting)
            }
            EffectKind::Delete => {
                let Some(target) = effect.path.as_deref() else {
                    return owner == RecipeOwner::Both;
                };
                let builds = |later: &Effect| later.kind == EffectKind::Exec && !later.understood;
                let is_rebuilt = self.effects[at..].iter().any(builds);
                let never_output = &self.analyzer.catalog.file_kinds.never_output;
                let is_everything = path::name(target) == "*" && {
                    let folder = target.trim_end_matches(['*', '/']);
                    path::within(folder, &self.analyzer.workspace.root)
                        || never_output.has(path::name(folder))
                };
                let is_valued = is_everything
                    || is_own_setting(target)
                    || path::within(target, &self.analyzer.workspace.root)
                    || never_output.has(path::name(target));
                effect.exists != Some(false) && (is_valued || !(is_routine || is_rebuilt))
            }
            _ => !is_routine,
        }
    }

    /// The first of these files that is there, as this call has left it.
    fn task_file(&mut self, run: &Run, candidates: &[Word]) -> Option<TaskFile> {
        let facts = self.analyzer.facts;
        for candidate in candidates {
            let Some(path) = self.target(EffectKind::Read, candidate).path else { continue };
            if let Some(origin) = self.contents(candidate).origin() {
                self.effects[run.exec].origin = Some(origin);
                return None;
            }
            let made = facts.text(&path);
            let is_replaced =
                |write: &Effect| write.text.is_some() && write.mode == Some(WriteMode::Replace);
            let owner = if made.is_some() || self.changes_to(&path).any(is_replaced) {
                RecipeOwner::Agent
            } else if facts.is_edited(&path) || self.changes_to(&path).next().is_some() {
                RecipeOwner::Both
            } else {
                RecipeOwner::Project
            };
            match self.after_changes(&path, made.or_else(|| facts.source(&path))) {
                Some(text) if text.len() < MAX_COMMAND_BYTES => {
                    return Some(TaskFile { path, text, owner });
                }
                None if owner == RecipeOwner::Project || facts.exists(&path) != Some(true) => {}
                _ => {
                    self.give_up(super::parse::too_long(&path));
                    return None;
                }
            }
        }
        None
    }

    /// Each of `names` in the working directory, and then in each folder of the project above it.
    fn in_folders_above(&self, names: &[&str]) -> Vec<Word> {
        let root = &self.analyzer.workspace.root;
        let cwd = self.state.cwd.as_deref();
        let folders = cwd.into_iter().flat_map(path::ancestors);
        let own = folders.take_while(|folder| Some(*folder) == cwd || path::within(root, folder));
        let files = own.flat_map(|folder| names.iter().map(|name| path::resolve(folder, name)));
        files.map(Word::known).collect()
    }

    /// Runs `walk` unless this very task is already running.
    fn unless_running(&mut self, file: &TaskFile, task: &str, walk: impl FnOnce(&mut Self)) {
        let call = (format!("{} {task}", file.path), None);
        if !self.calls.contains(&call) {
            self.calls.push(call);
            walk(self);
            self.calls.pop();
        }
    }

    /// Whether the tasks' names say that they build, check or tidy, and so are expected to delete what is built.
    fn is_routine(&self, run: &Run) -> bool {
        let is_known =
            |task: &str| self.purpose(task) != Purpose::Unknown || task.contains("clean");
        let tasks = || run.invocation.operands.iter().filter(|task| !task.text.contains('='));
        tasks().next().is_none() || tasks().any(|task| is_known(&task.text))
    }
}
