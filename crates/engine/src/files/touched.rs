//! Which files any of a session's agents has read, written or deleted, and what each was made from.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{CopiedFrom, Effect, EffectKind, FileKind, WriteMode, is_default, path};

use crate::record::{CallOutcome, DoneEffect, Moment, Observation, Step};
use crate::store::{LastUsed, Shards, State};
use crate::turn::Turn;

pub(super) const TOUCHED: Shards<TouchedFile> = Shards::SHARED;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TouchedFile {
    /// Any use of its contents counts, such as a search or a copy.
    #[serde(skip_serializing_if = "is_default")]
    looked: Step,
    /// Its latest write, deletion or restore.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) wrote: Step,
    /// The files that it was copied or packed from. For a folder, those of the data in it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sources: Vec<CopiedFrom>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) deleted: bool,
    /// Version control has put it back.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) restored: bool,
}

impl TouchedFile {
    pub(super) fn is_read(&self) -> bool {
        self.looked > Step::NEVER
    }

    /// Whether what was written is still there.
    pub(crate) fn is_written(&self) -> bool {
        self.wrote > Step::NEVER && !self.deleted && !self.restored
    }

    fn change(&mut self, at: Step, effect: &Effect) {
        self.wrote = at;
        self.restored = effect.mode == Some(WriteMode::Restore);
        self.deleted = effect.kind == EffectKind::Delete && !self.restored;
    }

    fn add_sources<'a>(&mut self, sources: impl IntoIterator<Item = &'a CopiedFrom>) {
        self.sources.extend(sources.into_iter().cloned());
        self.sources.sort();
        self.sources.dedup();
    }
}

impl LastUsed for TouchedFile {
    fn last_used(&self) -> u64 {
        self.looked.max(self.wrote).into()
    }
}

pub(crate) fn touched<'a>(state: &'a State, file: &str) -> Option<Cow<'a, TouchedFile>> {
    TOUCHED.get(state, file)
}

pub(super) fn track(turn: &mut Turn, done: DoneEffect, file: &str) {
    let DoneEffect { outcome, effect, .. } = done;
    let at = done.at.step();
    let state = turn.state_mut();
    let is_restore = effect.mode == Some(WriteMode::Restore);
    match effect.kind {
        EffectKind::Read | EffectKind::Search => {
            // One missing file fails a command that has printed all the others.
            let has_others = || {
                outcome.call.effects.iter().filter(|other| other.kind == effect.kind).count() > 1
            };
            if outcome.took_effect() || (effect.exists != Some(false) && has_others()) {
                for file in effect.matches.iter().flatten().map(String::as_str).chain([file]) {
                    TOUCHED.entry(state, file).looked = at;
                }
            }
        }
        _ if !outcome.took_effect() => {}
        _ if !effect.changes_contents() => keep_sources(turn, effect, file),
        EffectKind::Write if !is_restore => {
            let touched = TOUCHED.entry(state, file);
            touched.change(at, effect);
            if effect.mode == Some(WriteMode::Replace) && !effect.speculative {
                touched.sources.clear();
            }
            keep_sources(turn, effect, file);
        }
        _ if effect.speculative => {}
        // A deletion or a restore reaches all that was written below its path.
        _ => {
            let below = TOUCHED.find(state, 0, |known| path::covers(file, known));
            let written = below.filter(|(_, touched)| touched.wrote > Step::NEVER);
            let mut files: Vec<_> = written.map(|(known, _)| known.into_owned()).collect();
            if !is_restore {
                files.push(file.to_owned());
            }
            for file in files {
                TOUCHED.entry(state, &file).change(at, effect);
            }
        }
    }
}

pub(super) fn track_output(state: &mut State, outcome: &CallOutcome) {
    for hit in &outcome.hits {
        TOUCHED.entry(state, hit).looked = Moment::start_of(outcome.started_at()).step();
    }
}

/// Remembers what `file` was made from, so that sending a copy counts as sending the original.
fn keep_sources(turn: &mut Turn, write: &Effect, file: &str) {
    let Observation { root, home, .. } = turn.observation();
    let file_kinds = turn.policy().file_kinds();
    let state = turn.state_mut();
    if write.sources.is_empty() {
        return;
    }
    TOUCHED.entry(state, file).add_sources(&write.sources);
    let is_data = |source: &&CopiedFrom| {
        matches!(file_kinds.of_name(&source.path), FileKind::Config | FileKind::Other)
    };
    let data: Vec<_> = write.sources.iter().filter(is_data).collect();
    // A folder as broad as the project or `/tmp` is searched all the time, for other things.
    let is_broad = |folder: &str| path::within(folder, root) || path::within(folder, home);
    let is_narrow = |folder: &&str| !is_broad(folder) && folder.matches('/').count() > 1;
    if !data.is_empty() {
        for folder in path::ancestors(file).skip(1).take_while(is_narrow) {
            TOUCHED.entry(state, folder).add_sources(data.iter().copied());
        }
    }
}
