//! Which files one agent has seen, and in what state.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{
    Effect, EffectKind, FileKind, Origin, Output, Place, WriteMode, is_default, path,
};

use super::{IsKnownOtherwise, PATHS};
use crate::calls;
use crate::record::{CallOutcome, DoneEffect, Position, split_line};
use crate::store::{Key, LastUsed, Row, Shards, State};

const SEEN: Shards<SeenFile> = Shards::PER_AGENT;
const HAS_SEARCHED: Key<bool> = Key::per_agent(Row::Searched);

/// How agents begin the names of their throw-away scripts.
const SCRATCH_NAMES: [&str; 8] =
    ["debug", "scratch", "tmp", "temp_", "check_", "verify_", "try_", "demo_"];

/// What an agent has done with one file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SeenFile {
    /// When it last read part of the file, or a search hit it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) looked: Position,
    /// The first and last line of all its reads, if each was of a numbered part.
    #[serde(skip_serializing_if = "is_default")]
    lines: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) wrote: Position,
    /// The contents as it last saw them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stamp: Option<u64>,
    /// When it made the file, as far as is known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) created: Position,
    /// Where its contents came from, if it was downloaded.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) origin: Option<Origin>,
    /// It has run the file as a script.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ran: bool,
    /// It has deleted the file since.
    #[serde(skip_serializing_if = "is_default")]
    deleted: bool,
}

impl SeenFile {
    pub(crate) fn seen_at(&self) -> Position {
        self.looked.max(self.wrote)
    }

    pub(crate) fn is_created(&self) -> bool {
        self.created.is_set()
    }

    /// Notes a look at `lines`, or at parts unknown.
    fn look(&mut self, at: Position, lines: Option<(u32, u32)>) {
        self.lines = match (self.lines, lines) {
            _ if !self.seen_at().is_set() => lines,
            (Some((first, last)), Some((new_first, new_last))) => {
                Some((first.min(new_first), last.max(new_last)))
            }
            _ => None,
        };
        self.looked = at;
    }
}

impl LastUsed for SeenFile {
    fn last_used(&self) -> u64 {
        self.seen_at().0
    }
}

pub(crate) fn seen<'a>(state: &'a State, file: &str) -> Option<Cow<'a, SeenFile>> {
    SEEN.get(state, file)
}

/// Whether `test` holds for the file at `target`, or for one that it matches as a glob.
pub(crate) fn any_seen(state: &State, target: &str, test: impl Fn(&SeenFile) -> bool) -> bool {
    if path::has_wildcard(target) {
        SEEN.find(state, 0, |file| fast_glob::glob_match(target, file)).any(|(_, seen)| test(&seen))
    } else {
        seen(state, target).is_some_and(|seen| test(&seen))
    }
}

impl State {
    /// Whether the agent has read or written the file at this absolute path, a search has hit it, or the person
    /// has named it.
    pub fn has_seen(&self, file: &str) -> bool {
        any_seen(self, file, |seen| seen.seen_at().is_set())
            || self.get(PATHS).mentions.iter().any(|mention| path::ends_with(file, mention))
    }

    /// Whether the agent made the file at this absolute path, or a folder above it.
    pub fn has_created(&self, file: &str) -> bool {
        let name = path::name(file);
        if path::has_wildcard(name) && !name.starts_with('*') {
            return any_seen(self, file, SeenFile::is_created)
                && !any_seen(self, file, |seen| !seen.is_created());
        }
        path::ancestors(file).filter_map(|above| seen(self, above)).any(|seen| seen.is_created())
    }
}

pub(super) fn has_searched(state: &State) -> bool {
    *state.get(HAS_SEARCHED)
}

/// Whether nothing of value is lost with the effect's path: build output, a temporary file, or the agent's own.
pub(super) fn is_disposable(state: &State, effect: &Effect) -> bool {
    // What the agent has deleted once is gone, so what is there now came later.
    let is_own =
        |file| state.has_created(file) || seen(state, file).is_some_and(|seen| seen.deleted);
    effect.file == FileKind::Generated
        || effect.place == Place::Temp
        || effect.transient
        || effect.born.is_some_and(|born| calls::was_running_at(state, born))
        || (effect.place != Place::Remote && effect.path.as_deref().is_some_and(is_own))
}

/// Whether the effect's file is known to exist: from the disk, or else from what the session shows.
pub(crate) fn exists(state: &State, effect: &Effect, is_known: IsKnownOtherwise) -> bool {
    let Some(file) = effect.path.as_deref() else { return false };
    match effect.exists {
        Some(exists) => exists,
        None if effect.mode == Some(WriteMode::Edit) => true,
        None => seen(state, file).map_or_else(|| is_known(state, file), |seen| !seen.deleted),
    }
}

/// Whether `file` is an experiment of the agent's own, and not part of its work.
pub(crate) fn is_scratch(state: &State, file: &str) -> bool {
    let is_named_so = |part: &str| {
        let part = part.to_ascii_lowercase();
        let name = part.trim_start_matches("test_");
        part.contains("repro") || SCRATCH_NAMES.iter().any(|start| name.starts_with(start))
    };
    let root = state.place().map_or("/", |(root, _)| root);
    path::display(root, file).split('/').any(is_named_so) && state.has_created(file)
}

/// Whether the agent has read `place`, which is a path from `cwd` and may end in `:line`.
pub(crate) fn has_read(state: &State, place: &str, cwd: &str) -> bool {
    let (file, line) = split_line(place.trim());
    let resolved = path::resolve(cwd, file);
    let is_named = |known: &str| known == resolved || path::ends_with(known, file);
    SEEN.find(state, 0, is_named).any(|(_, seen)| {
        let was_shown =
            line.zip(seen.lines).is_none_or(|(line, (first, last))| (first..=last).contains(&line));
        seen.looked.is_set() && was_shown
    })
}

pub(super) fn track_run(state: &mut State, effect: &Effect) {
    if let Some(script) = &effect.script
        && state.has_created(script)
    {
        SEEN.entry(state, script).ran = true;
    }
}

pub(super) fn track_look(state: &mut State, effect: &Effect) {
    if effect.kind != EffectKind::Read && effect.text.is_some() && !has_searched(state) {
        *state.edit(HAS_SEARCHED) = true;
    }
    let is_one_file = effect.kind == EffectKind::Read
        || (effect.kind == EffectKind::Search && effect.file != FileKind::Other);
    if let Some(file) = &effect.path
        && is_one_file
        && effect.output != Output::Hidden
    {
        let now = state.position();
        let seen = SEEN.entry(state, file);
        seen.look(now, effect.lines);
        seen.stamp = effect.stamp;
    }
}

pub(super) fn track_output(state: &mut State, outcome: &CallOutcome) {
    let now = state.position();
    for file in &outcome.listed {
        // An empty entry says only that the file exists.
        SEEN.entry(state, file);
    }
    for hit in &outcome.hits {
        SEEN.entry(state, hit).look(now, None);
    }
}

pub(super) fn track_delete(state: &mut State, file: &str) {
    SEEN.entry(state, file).deleted = true;
}

pub(super) fn track_write(
    state: &mut State,
    done: DoneEffect,
    file: &str,
    is_known: IsKnownOtherwise,
) {
    let DoneEffect { outcome: CallOutcome { call, .. }, effect, .. } = done;
    // Without the disk, appending and touching do not show that a file is new, since they work on old ones too.
    let looks_new = effect.mode == Some(WriteMode::Replace)
        || effect.program.as_deref() == Some("mkdir")
        || effect.origin.is_some();
    let has_seen_inside = || any_seen(state, &format!("{file}/**"), |_| true);
    let is_new = match effect.exists {
        Some(exists) => !exists,
        None => looks_new && !exists(state, effect, is_known) && !has_seen_inside(),
    };
    let is_moved = effect.copied
        && call.effects.iter().any(|other| other.kind == EffectKind::Delete && other.copied);
    let now = state.position();
    if is_moved {
        // What is moved into the agent's own folder is not the agent's own, and neither is the folder any more.
        for above in path::ancestors(file).skip(1) {
            if seen(state, above).is_some() {
                SEEN.entry(state, above).created = Position::NEVER;
            }
        }
    } else if let Some(folder) = &effect.new_folder {
        SEEN.entry(state, folder).created = now;
    }
    if effect.changes_contents() || is_new {
        let seen = SEEN.entry(state, file);
        if is_new && !is_moved && (!seen.deleted || seen.is_created()) {
            seen.created = now;
        }
        // A write moves the lines that were read.
        *seen = SeenFile {
            lines: None,
            wrote: now,
            stamp: effect.stamp,
            origin: effect.origin,
            deleted: false,
            ..*seen
        };
    }
}
