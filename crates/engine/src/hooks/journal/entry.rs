//! Writes one result's reads, changes and checks into the state.

use snaffle_event::text::identifiers;
use snaffle_event::{
    Alteration, CheckKind, EditNature, Effect, EffectKind, FileKind, Output, Place, Source,
    WriteMode, path,
};
use snaffle_rootcause::{Change, ChangeKind};

use crate::state::{CheckRun, Moment, Recorded, Unverified, push_bounded, step};
use crate::{CallOutcome, Observation, State, Status};

const MAX_FOLDERS: usize = 64;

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
            if let Some(script) =
                effect.script.as_deref().filter(|script| self.state.has_created(script))
            {
                self.state.mark_file(script).ran = true;
            }
            self.touched(effect, step(at));
            match effect.kind {
                EffectKind::Exec if effect.check.is_some() => {
                    self.checked(effect, statuses.next().copied().unwrap_or_default(), at)
                }
                _ if !outcome.took_effect() => {}
                // What may not have happened lifts no gate, and may still need a check.
                _ if effect.speculative && effect.kind != EffectKind::Write => {}
                EffectKind::Read | EffectKind::Search | EffectKind::List => self.looked(effect),
                EffectKind::Write | EffectKind::Delete => self.changed(effect, at),
                EffectKind::Exec => self.altered(effect, at),
                _ => {}
            }
        }
        if let Some(outline) = &outcome.outline {
            self.state.edit(crate::state::OUTLINES).add(outline);
        }
        for file in &outcome.listed {
            self.state.mark_file(file);
        }
        for hit in &outcome.hits {
            let now = self.state.position();
            self.state.mark_file(hit).look(now, None);
            self.state.mark_touched(hit).looked = step((outcome.started_at(), 0));
        }
    }

    /// Keeps the log that scripts ask about. Any use of a file's contents counts as a read there.
    fn touched(&mut self, effect: &Effect, at: u64) {
        let Some(file) = effect.path.as_deref().filter(|_| effect.place != Place::Remote) else {
            return;
        };
        let state = &mut *self.state;
        let outcome = self.outcome;
        let is_restore = effect.mode == Some(WriteMode::Restore);
        match effect.kind {
            // One missing file fails a command that has printed all the others.
            EffectKind::Read | EffectKind::Search => {
                let mut reads =
                    outcome.call.effects.iter().filter(|other| other.kind == effect.kind);
                if outcome.took_effect() || (reads.nth(1).is_some() && effect.exists != Some(false))
                {
                    for file in effect.matches.iter().flatten().map(String::as_str).chain([file]) {
                        state.mark_touched(file).looked = at;
                    }
                }
            }
            _ if !outcome.took_effect() => {}
            _ if !effect.changes_contents() => self.keep_sources(effect, file),
            EffectKind::Write if !is_restore => {
                let mark = state.mark_touched(file);
                (mark.wrote, mark.deleted, mark.restored) = (at, false, false);
                if effect.mode == Some(WriteMode::Replace) && !effect.speculative {
                    mark.sources.clear();
                }
                self.keep_sources(effect, file);
            }
            _ if effect.speculative => {}
            _ => {
                let below = state.touched().find(0, |known| path::covers(file, known));
                let written = below.filter(|(_, mark)| mark.wrote > 0);
                let mut files: Vec<_> = written.map(|(known, _)| known.into_owned()).collect();
                files.extend((!is_restore).then(|| file.to_owned()));
                for file in files {
                    let mark = state.mark_touched(&file);
                    (mark.wrote, mark.deleted, mark.restored) = (at, !is_restore, is_restore);
                }
            }
        }
    }

    /// Remembers what `file` was made from, so that sending a copy counts as sending the original.
    fn keep_sources(&mut self, write: &Effect, file: &str) {
        if write.sources.is_empty() {
            return;
        }
        self.state.mark_touched(file).add_sources(write.sources.iter().cloned());
        let Observation { root, home, .. } = self.observation;
        let is_data = |source: &&Source| {
            matches!(FileKind::of(path::name(&source.path)), FileKind::Config | FileKind::Other)
        };
        let data: Vec<_> = write.sources.iter().filter(is_data).collect();
        // A folder as broad as the project or `/tmp` is searched all the time, for other things.
        let is_narrow = |folder: &&str| {
            !path::within(folder, root)
                && !path::within(folder, home)
                && folder.matches('/').count() > 1
        };
        if !data.is_empty() {
            for folder in path::ancestors(file).skip(1).take_while(is_narrow) {
                self.state.mark_touched(folder).add_sources(data.iter().copied().cloned());
            }
        }
    }

    fn looked(&mut self, effect: &Effect) {
        let state = &mut *self.state;
        if effect.kind != EffectKind::Read
            && effect.text.is_some()
            && !state.get(crate::state::AGENT).searched
        {
            state.edit(crate::state::AGENT).searched = true;
        }
        let Some(file) = effect.path.as_deref().filter(|_| effect.output != Output::Hidden) else {
            return;
        };
        if effect.kind == EffectKind::Read
            || (effect.kind == EffectKind::Search && effect.file != FileKind::Other)
        {
            let now = state.position();
            let mark = state.mark_file(file);
            mark.look(now, effect.lines);
            mark.stamp = effect.stamp;
        }
    }

    fn changed(&mut self, effect: &Effect, at: Moment) {
        let Some(file) = effect.path.as_deref().filter(|_| effect.place != Place::Remote) else {
            return;
        };
        let state = &mut *self.state;
        let was_own = state.has_created(file);
        let is_delete = effect.kind == EffectKind::Delete;
        if effect.place == Place::Outside && !is_delete && !effect.speculative {
            let folder = path::parent(file).to_owned();
            state.edit(crate::state::SESSION).folders.retain(|known| *known != folder);
            push_bounded(&mut state.edit(crate::state::SESSION).folders, folder, MAX_FOLDERS);
        }
        if is_delete {
            state.mark_file(file).deleted = true;
        } else if !effect.speculative {
            let moves = self
                .outcome
                .call
                .effects
                .iter()
                .any(|other| other.kind == EffectKind::Delete && other.copied);
            mark_written(state, effect, file, moves && effect.copied);
        }
        if effect.exists.is_none() && effect.changes_contents() {
            state.set_script(file, effect);
        }
        if effect.place != Place::Project
            || !effect.changes_contents()
            || effect.file == FileKind::Generated
        {
            return;
        }

        let is_scratch = state.is_scratch(file);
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

fn mark_written(state: &mut State, effect: &Effect, file: &str, is_moved: bool) {
    // Without the disk, appending and touching do not show that a file is new, since they work on old ones too.
    let looks_new = effect.mode == Some(WriteMode::Replace)
        || effect.program.as_deref() == Some("mkdir")
        || effect.origin.is_some();
    let is_new = effect.exists.map_or_else(
        || {
            looks_new
                && !state.exists(effect)
                && !state.files().any(&format!("{file}/**"), |_| true)
        },
        |exists| !exists,
    );
    let now = state.position();
    if is_moved {
        // What is moved into the agent's own folder is not the agent's own, and neither is the folder any more.
        let own: Vec<_> = path::ancestors(file)
            .skip(1)
            .filter(|above| state.files().get(above).is_some())
            .collect();
        own.into_iter().for_each(|above| state.mark_file(above).created = 0);
    } else if let Some(folder) = &effect.new_folder {
        state.mark_file(folder).created = now;
    }
    if effect.changes_contents() || is_new {
        let mark = state.mark_file(file);
        if is_new && !is_moved && (!mark.deleted || mark.created > 0) {
            mark.created = now;
        }
        // A write moves the lines that were read.
        mark.lines = None;
        (mark.wrote, mark.stamp, mark.origin, mark.deleted) =
            (now, effect.stamp, effect.origin, false);
    }
}
