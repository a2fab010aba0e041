//! Collections that forget nothing, and still cost an event the same however large they grow.
//!
//! The latest entries are stored with the state. Older ones move out to keyed values, a page at a time, and
//! are fetched only by a question that needs them.
//!
//! Invariant: once a page has moved out, a page's worth stays behind. So a short collection is known to be
//! whole, and never asks the ledger.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::keyed::KeyedValues;

/// The key of a collection's [`Index`].
const INDEX: &str = "#";
/// How many entries of a [`Table`] move out at once.
const TABLE_PAGE: usize = 32;

/// Where the older entries of one collection are kept.
#[derive(Clone, Copy)]
pub(crate) struct Overflow<'a> {
    keyed: &'a KeyedValues,
    name: &'a str,
    /// The agent, tool or program whose collection it is.
    owner: &'a str,
}

#[derive(Default, Serialize, Deserialize)]
struct Index {
    pages: usize,
    /// For a table: the latest use of any entry that has moved out.
    last_used: u64,
}

impl<'a> Overflow<'a> {
    pub(super) fn new(keyed: &'a KeyedValues, name: &'a str, owner: &'a str) -> Self {
        Self { keyed, name, owner }
    }

    /// That of a collection `name` within the entry `owner` of this one.
    pub(crate) fn nested(self, name: &'a str, owner: &'a str) -> Self {
        Self { name, owner, ..self }
    }

    fn scope(self) -> String {
        format!(".{}{}", self.name, self.owner)
    }

    pub(crate) fn get<T: DeserializeOwned>(self, key: &str) -> Option<T> {
        self.keyed.get(&self.scope(), key).ok()?
    }

    pub(crate) fn set(self, key: &str, value: &impl Serialize) {
        self.keyed.set(&self.scope(), key, serde_json::to_string(value).ok());
    }

    pub(crate) fn remove(self, key: &str) {
        self.keyed.set(&self.scope(), key, None);
    }

    fn index(self) -> Index {
        self.get(INDEX).unwrap_or_default()
    }

    fn page<T: DeserializeOwned>(self, number: usize) -> Vec<T> {
        self.get(&format!("#{number}")).unwrap_or_default()
    }

    fn add_page(self, items: &[impl Serialize], last_used: u64) {
        let mut index = self.index();
        if !items.is_empty() {
            self.set(&format!("#{}", index.pages), &items);
            index.pages += 1;
        }
        index.last_used = index.last_used.max(last_used);
        self.set(INDEX, &index);
    }
}

/// A list that keeps up to twice `PAGE` items with the state.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct PagedList<T, const PAGE: usize>(Vec<T>);

impl<T, const PAGE: usize> Default for PagedList<T, PAGE> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone + Serialize + DeserializeOwned, const PAGE: usize> PagedList<T, PAGE> {
    pub(crate) fn of(item: T) -> Self {
        Self(vec![item])
    }

    fn pages(&self, overflow: Overflow) -> usize {
        if self.0.len() < PAGE { 0 } else { overflow.index().pages }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The items, the latest first. A page is fetched when the iterator reaches it.
    pub(crate) fn latest_first<'a>(
        &'a self,
        overflow: Overflow<'a>,
    ) -> impl Iterator<Item = Cow<'a, T>> {
        let pages = std::iter::once_with(move || (0..self.pages(overflow)).rev()).flatten();
        let older = pages.flat_map(move |number| overflow.page(number).into_iter().rev());
        self.0.iter().rev().map(Cow::Borrowed).chain(older.map(Cow::Owned))
    }

    /// The items, the oldest first.
    pub(crate) fn to_vec(&self, overflow: Overflow) -> Vec<T> {
        let older = (0..self.pages(overflow)).flat_map(|number| overflow.page(number));
        older.chain(self.0.iter().cloned()).collect()
    }

    pub(crate) fn push(&mut self, overflow: Overflow, item: T) {
        if self.0.len() >= 2 * PAGE {
            overflow.add_page(self.0.drain(..PAGE).as_slice(), 0);
        }
        self.0.push(item);
    }

    /// Pushes `item` in the place of one that is the same. A copy that has moved out stays.
    pub(crate) fn push_or_replace(
        &mut self,
        overflow: Overflow,
        item: T,
        is_same: impl Fn(&T, &T) -> bool,
    ) {
        if let Some(earlier) = self.0.iter().position(|known| is_same(known, &item)) {
            self.0.remove(earlier);
        }
        self.push(overflow, item);
    }

    /// Lets `change` work on all of the items, the oldest first.
    pub(crate) fn rewrite(&mut self, overflow: Overflow, change: impl FnOnce(&mut Vec<T>))
    where
        T: PartialEq,
    {
        if self.pages(overflow) == 0 {
            return change(&mut self.0);
        }
        let before = self.to_vec(overflow);
        let mut items = before.clone();
        change(&mut items);
        if items != before {
            self.clear(overflow);
            items.into_iter().for_each(|item| self.push(overflow, item));
        }
    }

    fn clear(&mut self, overflow: Overflow) {
        let pages = self.pages(overflow);
        if pages > 0 {
            (0..pages).for_each(|number| overflow.remove(&format!("#{number}")));
            overflow.remove(INDEX);
        }
        self.0.clear();
    }
}

/// What a [`Table`] holds.
pub(crate) trait LastUsed {
    /// When it was last used. The oldest entries move out first.
    fn last_used(&self) -> u64;
}

/// A map from names. An entry that has moved out has a keyed value of its own, and its name is listed on a page.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Table<V>(BTreeMap<String, V>);

fn entry_key(name: &str) -> String {
    format!("={name}")
}

impl<V: LastUsed + Clone + Default + Serialize + DeserializeOwned> Table<V> {
    fn is_whole(&self) -> bool {
        self.0.len() < TABLE_PAGE
    }

    pub(crate) fn get(&self, overflow: Overflow, name: &str) -> Option<Cow<'_, V>> {
        match self.0.get(name) {
            Some(entry) => Some(Cow::Borrowed(entry)),
            None if self.is_whole() => None,
            None => overflow.get(&entry_key(name)).map(Cow::Owned),
        }
    }

    /// The entry for `name`, which is made if there is none.
    pub(crate) fn entry(&mut self, overflow: Overflow, name: &str) -> &mut V {
        let mut older = None;
        if !self.0.contains_key(name) {
            older = self.get(overflow, name).map(Cow::into_owned);
            if self.0.len() >= 2 * TABLE_PAGE {
                self.move_out(overflow);
            }
        }
        self.0.entry(name.to_owned()).or_insert_with(|| older.unwrap_or_default())
    }

    fn move_out(&mut self, overflow: Overflow) {
        let mut oldest: Vec<_> = std::mem::take(&mut self.0).into_iter().collect();
        oldest.sort_by_key(|(_, entry)| entry.last_used());
        self.0.extend(oldest.drain(TABLE_PAGE..));
        let mut unlisted = Vec::new();
        for (name, entry) in &oldest {
            let key = entry_key(name);
            if overflow.get::<serde::de::IgnoredAny>(&key).is_none() {
                unlisted.push(name);
            }
            overflow.set(&key, entry);
        }
        overflow.add_page(&unlisted, oldest.last().map_or(0, |(_, entry)| entry.last_used()));
    }

    /// The entries with a wanted name. Those that were last used before `since` may be left out.
    pub(crate) fn find(
        &self,
        overflow: Overflow,
        since: u64,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Vec<(Cow<'_, str>, Cow<'_, V>)> {
        let recent = self.0.iter().filter(|(name, _)| is_wanted(name));
        let mut found: Vec<_> =
            recent.map(|(name, entry)| (name.into(), Cow::Borrowed(entry))).collect();
        let index = if self.is_whole() { Index::default() } else { overflow.index() };
        if index.last_used >= since {
            let names = (0..index.pages).flat_map(|number| overflow.page::<String>(number));
            for name in names.filter(|name| is_wanted(name) && !self.0.contains_key(name)) {
                let entry = overflow.get(&entry_key(&name));
                found.extend(entry.map(|entry| (name.into(), Cow::Owned(entry))));
            }
        }
        found
    }
}
