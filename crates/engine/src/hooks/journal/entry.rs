//! Writes one result's reads, changes and checks into the state.

use snaffle_event::text::identifiers;
use snaffle_event::{
    Alteration, CheckKind, EditNature, Effect, EffectKind, FileKind, Place, WriteMode, path,
};
use snaffle_rootcause::{Change, ChangeKind};

use crate::state::{CheckRun, Moment, Recorded, Unverified};
use crate::{CallOutcome, Observation, State, Status};

/// One result, being written into the state.
pub(super) struct Entry<'a> {
    pub(super) state: &'a mut State,
    pub(super) observation: &'a Observation,
    pub(super) outcome: &'a CallOutcome,
}

impl Entry<'_> {
    pub(super) fn record(&mut self) {
        let outcome = self.outcome;
        let mut statuses = outcome.checks.iter();
        for (index, effect) in outcome.call.effects.iter().enumerate() {
            let at = (outcome.started_at(), index);
            let was_own = effect.path.as_deref().is_some_and(|file| self.state.has_created(file));
            crate::files::track_effect(
                self.state,
                self.observation,
                outcome,
                (crate::record::Moment::new(at.0, at.1), effect),
                State::is_named_by_failure,
            );
            match effect.kind {
                EffectKind::Exec if effect.check.is_some() => {
                    self.checked(effect, statuses.next().copied().unwrap_or_default(), at)
                }
                _ if !outcome.took_effect() => {}
                // What may not have happened lifts no gate, and may still need a check.
                _ if effect.speculative && effect.kind != EffectKind::Write => {}

                EffectKind::Write | EffectKind::Delete => self.changed(effect, at, was_own),
                EffectKind::Exec => self.altered(effect, at),
                _ => {}
            }
        }
        crate::files::track_output(self.state, outcome);
    }

    fn changed(&mut self, effect: &Effect, at: Moment, was_own: bool) {
        let Some(file) = effect.path.as_deref().filter(|_| effect.place != Place::Remote) else {
            return;
        };
        let state = &mut *self.state;

        let is_delete = effect.kind == EffectKind::Delete;
        if effect.place != Place::Project
            || !effect.changes_contents()
            || effect.file == FileKind::Generated
        {
            return;
        }

        let is_scratch = crate::files::is_scratch(state, file);
        let agent = self.observation.agent.clone();
        if is_delete || effect.mode == Some(WriteMode::Restore) {
            state.drop_unverified(|change| {
                path::within(file, &change.path) || fast_glob::glob_match(file, &change.path)
            });
        }
        if effect.file == FileKind::Document || effect.edit.nature == EditNature::Cosmetic {
            return;
        }
        if is_delete && (was_own || effect.exists == Some(false)) {
            state
                .edit(crate::state::HISTORY)
                .changes
                .retain(|recorded| recorded.change.subject != file);
            return;
        }
        state.edit(crate::state::HISTORY).stashed = false;
        if let Some(change) = Change::of_write(effect) {
            state.add_change(Recorded { at, agent: agent.clone(), change });
        }
        if effect.file != FileKind::Other && effect.mode != Some(WriteMode::Restore) && !is_scratch
        {
            let worktree = self.observation.worktree_of(effect).to_owned();
            state.add_unverified(Unverified {
                at,
                agent,
                path: file.to_owned(),
                file: effect.file,
                worktree,
            });
        }
        self.progressed();
    }

    fn altered(&mut self, effect: &Effect, at: Moment) {
        let Some(alters) = effect.alters else { return };
        let history = self.state.edit(crate::state::HISTORY);
        let was_stashed = history.stashed;
        history.stashed =
            alters == Alteration::Stash || (was_stashed && alters != Alteration::Unstash);
        let stash = history
            .changes
            .iter()
            .rposition(|recorded| recorded.change.kind == ChangeKind::Checkout);
        if let Some(stash) = stash.filter(|_| was_stashed && alters == Alteration::Unstash) {
            // Together the two leave the tree as it was.
            history.changes.remove(stash);
            return;
        }
        let change = Change::of_run(effect, alters);
        if change.kind == ChangeKind::Outage {
            history.add_outage(Recorded { at, agent: self.observation.agent.clone(), change });
        } else {
            self.state.add_change(Recorded { at, agent: self.observation.agent.clone(), change });
        }
    }

    fn checked(&mut self, effect: &Effect, status: Status, at: Moment) {
        let Some(check) = effect.check.clone().filter(|_| !self.outcome.without_changes) else {
            return;
        };
        // A test suite run in some other folder says nothing about this project.
        let is_elsewhere = !matches!(effect.place, Place::Project | Place::Remote | Place::Unknown)
            && check.kind < CheckKind::Run;
        let worktree = if is_elsewhere {
            effect.path.as_deref().unwrap_or_default()
        } else {
            self.observation.worktree_of(effect)
        };
        if status == Status::Passed {
            let exercises = |file: &str| {
                let parts: Vec<_> = identifiers(path::display(worktree, file)).collect();
                check.kind != CheckKind::Snippet
                    || identifiers(effect.text.as_deref().unwrap_or_default())
                        .any(|word| parts.contains(&word))
            };
            self.state.verify(worktree, at, exercises);
        }
        if check.kind != CheckKind::Snippet {
            let ended_at = self.state.position();
            self.state.add_run(CheckRun {
                at,
                ended_at,
                check,
                worktree: worktree.to_owned(),
                status,
            });
        }
        self.progressed();
    }

    fn progressed(&mut self) {
        if self.state.get(crate::state::AGENT).stops_blocked_idle > 0 && !self.outcome.by_snaffle {
            self.state.edit(crate::state::AGENT).stops_blocked_idle = 0;
        }
    }
}
