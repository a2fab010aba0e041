//! A table of files, spread over several rows by the hash of each path.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use snaffle_event::text::fingerprint;

use super::rows::SHARDS;
use super::slot::Stored;
use super::{Key, LastUsed, State, Table};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Shard<T> {
    #[serde(rename = "marks", default)]
    files: Table<T>,
}

/// Names the table that a session's agents share, or the one that each has, and the type of its entries.
pub(crate) struct Shards<T> {
    is_per_agent: bool,
    entry: PhantomData<fn() -> T>,
}

fn shard_of(file: &str) -> usize {
    (fingerprint([file]) >> 32) as usize % SHARDS.len()
}

impl<T: Stored + Serialize + LastUsed> Shards<T> {
    pub(crate) const SHARED: Self = Self { is_per_agent: false, entry: PhantomData };
    pub(crate) const PER_AGENT: Self = Self { is_per_agent: true, entry: PhantomData };

    fn key(&self, shard: usize) -> Key<Shard<T>> {
        Key::shard(shard, self.is_per_agent)
    }

    pub(crate) fn get<'a>(&self, state: &'a State, file: &str) -> Option<Cow<'a, T>> {
        let shard = shard_of(file);
        let key = self.key(shard);
        state.get(key).files.get(state.overflow(key, SHARDS[shard]), file)
    }

    /// The entry for `file`, which is made if there is none.
    pub(crate) fn entry<'a>(&self, state: &'a mut State, file: &str) -> &'a mut T {
        let shard = shard_of(file);
        let (shard, overflow) = state.edit_with_overflow(self.key(shard), SHARDS[shard]);
        shard.files.entry(overflow, file)
    }

    /// The files with a wanted path. Those that were last used before `since` may be left out.
    pub(crate) fn find<'a>(
        &self,
        state: &'a State,
        since: u64,
        is_wanted: impl Fn(&str) -> bool,
    ) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, T>)> {
        SHARDS.iter().enumerate().flat_map(move |(shard, name)| {
            let key = self.key(shard);
            state.get(key).files.find(state.overflow(key, name), since, &is_wanted)
        })
    }
}
