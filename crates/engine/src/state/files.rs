//! Which files an agent has seen, and in what state.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use snaffle_event::{Origin, Source, is_default, path};

use crate::store::{LastUsed, Shards, State};

/// What an agent has done with one file. Times are positions in the session, and 0 is never.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Mark {
    /// When it last read part of the file, or a search hit it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) looked: u64,
    /// The first and last line of all its reads, if each was of a numbered part.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lines: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) wrote: u64,
    /// The contents as it last saw them.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stamp: Option<u64>,
    /// When it made the file, as far as is known.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) created: u64,
    /// Where its contents came from, if it was downloaded.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) origin: Option<Origin>,
    /// The files that it was copied or packed from. For a folder, those of the data in it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) sources: Vec<Source>,
    /// It has run the file as a script.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ran: bool,
    /// It has deleted the file since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) deleted: bool,
    /// Version control has put the file back since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) restored: bool,
}

impl Mark {
    /// Notes a look at `lines`, or at parts unknown.
    pub(crate) fn look(&mut self, at: u64, lines: Option<(u32, u32)>) {
        let hull =
            self.lines.zip(lines).map(|(known, new)| (known.0.min(new.0), known.1.max(new.1)));
        self.lines = if self.seen_at() == 0 { lines } else { hull };
        self.looked = at;
    }

    pub(crate) fn add_sources(&mut self, sources: impl IntoIterator<Item = Source>) {
        self.sources.extend(sources);
        self.sources.sort();
        self.sources.dedup();
    }

    /// Whether what was written is still there.
    pub(crate) fn is_written(&self) -> bool {
        self.wrote > 0 && !self.deleted && !self.restored
    }

    pub(crate) fn seen_at(&self) -> u64 {
        self.looked.max(self.wrote)
    }
}

impl LastUsed for Mark {
    fn last_used(&self) -> u64 {
        self.seen_at()
    }
}

/// One set of files, for reading.
#[derive(Clone, Copy)]
pub(crate) struct FileView<'a> {
    files: &'static Shards<Mark>,
    state: &'a State,
}

impl<'a> FileView<'a> {
    pub(crate) fn get(self, file: &str) -> Option<Cow<'a, Mark>> {
        self.files.get(self.state, file)
    }

    /// Whether `test` holds for the file at `target`, or for one that it matches as a glob.
    pub(crate) fn any(self, target: &str, test: impl Fn(&Mark) -> bool) -> bool {
        if path::has_wildcard(target) {
            self.find(0, |file| fast_glob::glob_match(target, file)).any(|(_, mark)| test(&mark))
        } else {
            self.get(target).is_some_and(|mark| test(&mark))
        }
    }

    pub(crate) fn find(
        self,
        since: u64,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, Mark>)> {
        self.files.find(self.state, since, is_wanted)
    }
}

impl State {
    /// The files that this agent has seen.
    pub(crate) fn files(&self) -> FileView<'_> {
        FileView { files: &Shards::PER_AGENT, state: self }
    }

    pub(crate) fn mark_file(&mut self, file: &str) -> &mut Mark {
        Shards::PER_AGENT.entry(self, file)
    }

    /// The files that any agent has read or written. These marks hold steps.
    pub(crate) fn touched(&self) -> FileView<'_> {
        FileView { files: &Shards::SHARED, state: self }
    }

    pub(crate) fn mark_touched(&mut self, file: &str) -> &mut Mark {
        Shards::SHARED.entry(self, file)
    }
}
