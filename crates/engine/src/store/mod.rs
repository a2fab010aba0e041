//! Where a session's state is kept. The store knows no subject.
//!
//! A subject declares a [`Key`] for each of its rows, and a [`Collection`] for what it keeps by key. Both are
//! private to it, as are their types, so nothing else can reach that state.
//!
//! An event costs the same however long the session has run, so a row does not grow with history. What a
//! verdict rests on moves out to keyed values (see `overflow`). Only what would lift a gate, or serves as
//! advice, is ever forgotten.

mod keyed;
mod overflow;
mod rows;
mod shards;
mod slot;
mod upgrade;

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

pub(crate) use keyed::Collection;
use keyed::KeyedValues;
pub use keyed::{KeyValueStore, Writes};
pub(crate) use overflow::{LastUsed, Overflow, PagedList, Table};
use rows::Rows;
pub(crate) use rows::{Key, Row};
pub(crate) use shards::Shards;
pub(crate) use slot::Stored;

use crate::record::Position;

/// The state of one session, as one of its agents sees it.
#[derive(Debug, Clone, Default)]
pub struct State {
    position: Position,
    shared: Rows,
    /// The rows of the agent whose event is being decided, and the scope that they are stored under.
    agent: Rows,
    agent_scope: String,
    /// The rows of the other agents that are in memory, by scope.
    other_agents: HashMap<String, Rows>,
    keyed: Arc<KeyedValues>,
}

impl State {
    /// The scope of the rows that all agents share.
    pub const SHARED: &str = "";

    /// A session that has had `events` events, from its stored shared rows.
    pub fn restore(events: u64, shared: Vec<(String, String)>) -> Self {
        Self { position: Position(events), shared: Rows::load(shared), ..Self::default() }
    }

    /// Turns to `agent`. If its rows are not in memory, `fetch` is asked for those stored under a scope.
    pub fn enter<E>(
        &mut self,
        agent: Option<&str>,
        fetch: impl FnOnce(&str) -> Result<Vec<(String, String)>, E>,
    ) -> Result<(), E> {
        let agent = agent.unwrap_or_default();
        if self.agent_scope.strip_prefix('@') == Some(agent) {
            return Ok(());
        }
        let scope = format!("@{agent}");
        let rows = match self.other_agents.remove(&scope) {
            Some(rows) => rows,
            None => Rows::load(fetch(&scope)?),
        };
        let left_rows = mem::replace(&mut self.agent, rows);
        let left_scope = mem::replace(&mut self.agent_scope, scope);
        self.other_agents.insert(left_scope, left_rows);
        Ok(())
    }

    /// Makes `store` the source of keyed values, for one event.
    pub fn attach_store(&mut self, store: KeyValueStore) {
        self.keyed = KeyedValues::over(store).into();
    }

    /// Lets go of that store, and gives the values that the event has changed.
    pub fn detach_store(&mut self) -> Writes {
        mem::take(&mut self.keyed).take_writes()
    }

    /// How many events the session has had.
    pub fn events(&self) -> u64 {
        self.position.0
    }

    /// The position of the event that is being decided, or else of the latest.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The rows that changed since the last call, as scope, name and value.
    pub fn take_changes(&mut self) -> Vec<(String, String, String)> {
        let shared = self.shared.take_changes(Self::SHARED);
        shared.chain(self.agent.take_changes(&self.agent_scope)).collect()
    }

    /// Whether a stored row could not be decoded, and so was started afresh.
    pub fn is_damaged(&self) -> bool {
        self.shared.is_damaged() || self.agent.is_damaged()
    }

    pub(crate) fn advance(&mut self) {
        self.position = self.position.next();
    }

    pub(crate) fn get<T: Stored>(&self, key: Key<T>) -> &T {
        let rows = if key.is_per_agent { &self.agent } else { &self.shared };
        rows.slot(key).get()
    }

    pub(crate) fn edit<T: Stored>(&mut self, key: Key<T>) -> &mut T {
        self.edit_with_overflow(key, "").0
    }

    /// Where the row at `key` keeps the older entries of its list or table `name`.
    pub(crate) fn overflow<'a, T>(&'a self, key: Key<T>, name: &'a str) -> Overflow<'a> {
        let owner = if key.is_per_agent { &self.agent_scope } else { Self::SHARED };
        Overflow::new(&self.keyed, name, owner)
    }

    /// [`edit`](Self::edit) and [`overflow`](Self::overflow) at once.
    pub(crate) fn edit_with_overflow<'a, T: Stored>(
        &'a mut self,
        key: Key<T>,
        name: &'a str,
    ) -> (&'a mut T, Overflow<'a>) {
        let (rows, owner) = if key.is_per_agent {
            (&mut self.agent, &*self.agent_scope)
        } else {
            (&mut self.shared, Self::SHARED)
        };
        (rows.slot_mut(key).edit(), Overflow::new(&self.keyed, name, owner))
    }
}

/// Appends `item`, and drops the oldest one if that makes more than `limit`.
pub(crate) fn push_bounded<T>(items: &mut Vec<T>, item: T, limit: usize) {
    if items.len() >= limit {
        items.remove(0);
    }
    items.push(item);
}
