//! The rows that a session's state is stored in. Each is JSON, and is decoded only when an event needs it.

use std::marker::PhantomData;

use snaffle_event::named_enum;

use super::slot::Slot;

named_enum! {
    /// The stored name of each row.
    pub(crate) enum Row {
        Activity = "activity",
        Approvals = "approvals",
        Awake = "awake",
        Briefed = "briefed",
        Briefing = "briefing",
        Calls = "calls",
        Doubts = "doubts",
        Errors = "errors",
        Evidence = "evidence",
        Following = "following",
        General = "general",
        Identity = "identity",
        Incidents = "incidents",
        Member = "member",
        Outages = "outages",
        Outlines = "outlines",
        Paths = "paths",
        Pause = "pause",
        PlanTexts = "plan_texts",
        Scripts = "scripts",
        Searched = "searched",
        Stops = "stops",
        Summary = "summary",
        Task = "task",
        Timeline = "timeline",
        Told = "told",
        Values = "values",
        Watching = "watching",
        Working = "working",
    }
}

/// The rows that files are spread over, so that a call decodes and rewrites only a few.
pub(super) const SHARDS: [&str; 16] = [
    "files0", "files1", "files2", "files3", "files4", "files5", "files6", "files7", "files8",
    "files9", "filesa", "filesb", "filesc", "filesd", "filese", "filesf",
];

/// Names a row, and the type of what it holds.
///
/// Invariant: only one key is declared for a row, so the row is never read as another type.
pub(crate) struct Key<T> {
    index: usize,
    pub(super) is_per_agent: bool,
    value: PhantomData<fn() -> T>,
}

impl<T> Key<T> {
    /// A row that all of a session's agents share.
    pub(crate) const fn shared(row: Row) -> Self {
        Self { index: row as usize, is_per_agent: false, value: PhantomData }
    }

    /// A row that each agent has one of.
    pub(crate) const fn per_agent(row: Row) -> Self {
        Self { index: row as usize, is_per_agent: true, value: PhantomData }
    }

    pub(super) fn shard(shard: usize, is_per_agent: bool) -> Self {
        Self { index: Row::ALL.len() + shard, is_per_agent, value: PhantomData }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

/// The rows of one scope, in the order of [`names`].
#[derive(Debug, Clone)]
pub(super) struct Rows(Vec<Slot>);

fn names() -> impl Iterator<Item = &'static str> {
    Row::ALL.iter().map(|row| row.name()).chain(SHARDS)
}

impl Default for Rows {
    fn default() -> Self {
        Self(names().map(|_| Slot::default()).collect())
    }
}

impl Rows {
    pub(super) fn load(stored: Vec<(String, String)>) -> Self {
        let mut rows = Self::default();
        for (row, value) in super::upgrade::derived_rows(&stored) {
            rows.0[row as usize] = Slot::of(value);
        }
        for (name, value) in stored {
            if let Some(index) = names().position(|known| known == name) {
                rows.0[index] = Slot::of(value);
            }
        }
        rows
    }

    pub(super) fn slot<T>(&self, key: Key<T>) -> &Slot {
        &self.0[key.index]
    }

    pub(super) fn slot_mut<T>(&mut self, key: Key<T>) -> &mut Slot {
        &mut self.0[key.index]
    }

    pub(super) fn take_changes(
        &mut self,
        scope: &str,
    ) -> impl Iterator<Item = (String, String, String)> {
        names().zip(&mut self.0).filter_map(move |(name, slot)| {
            let value = slot.take_change()?;
            Some((scope.to_owned(), name.to_owned(), value))
        })
    }

    pub(super) fn is_damaged(&self) -> bool {
        self.0.iter().any(Slot::is_damaged)
    }
}
