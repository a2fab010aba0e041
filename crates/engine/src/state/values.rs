//! What methodologies keep in `state`, for a session or for a project.
//!
//! A script only proposes changes, and they are carried out once the event is decided. A change is an
//! operation and not a new value, so that a call that waits for its result undoes nobody else's count.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::State;

const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_KEY_BYTES: usize = 1024;
/// For one methodology in one session.
const MAX_KEYS: usize = 1024;
/// For one counter, within its window.
const MAX_ENTRIES: usize = 10_000;
/// For one event.
const MAX_PROPOSALS: usize = 256;

/// Each methodology's values for the session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Values(BTreeMap<String, BTreeMap<String, Value>>);

/// Whose values are meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub(crate) methodology: String,
    /// Without it, the values are the session's.
    pub(crate) project: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Proposal {
    pub(crate) owner: Owner,
    pub(crate) key: String,
    pub(crate) update: Update,
    /// It counts only once the call has succeeded, and until then only other such scripts see it.
    pub(crate) on_success: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Update {
    /// `null` removes the value.
    Set(Value),
    /// Adds to a counter, which keeps entries for at least `window` milliseconds.
    Add { time: i64, amount: f64, window: i64 },
}

/// A counter as it is stored: the longest window that it has been given, and each time and amount within that.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Counter {
    window: i64,
    entries: Vec<(i64, f64)>,
}

impl Counter {
    pub(crate) fn of(value: &Value) -> Self {
        Self::deserialize(value).unwrap_or_default()
    }

    /// The sum of what was added after `since`.
    pub(crate) fn total(&self, since: i64) -> f64 {
        let sum: f64 =
            self.entries.iter().filter(|(time, _)| *time > since).map(|(_, amount)| amount).sum();
        // 0.1 + 0.2 must not be over a limit of 0.3.
        (sum * 1e6).round() / 1e6 + 0.0
    }
}

impl Update {
    fn apply(&self, value: &mut Value) {
        *value = match *self {
            Self::Set(ref new) => new.clone(),
            Self::Add { time, amount, window } => {
                let Counter { window: known, mut entries } = Counter::of(value);
                let window = window.max(known);
                entries.retain(|(then, _)| *then > time.saturating_sub(window));
                entries.push((time, amount));
                json!({ "window": window, "entries": entries })
            }
        };
    }
}

impl Owner {
    fn shelf_scope(&self) -> Option<String> {
        self.project.as_ref().map(|project| format!("state {} {project}", self.methodology))
    }
}

impl State {
    fn stored(&self, owner: &Owner, key: &str) -> Result<Value, String> {
        Ok(match owner.shelf_scope() {
            Some(scope) => self.keyed.get(&scope, key)?,
            None => self
                .get(crate::state::VALUES)
                .0
                .get(&owner.methodology)
                .and_then(|own| own.get(key))
                .cloned(),
        }
        .unwrap_or_default())
    }

    /// The value as it would be with this event's proposals so far.
    pub(crate) fn value(
        &self,
        owner: &Owner,
        key: &str,
        on_success: bool,
    ) -> Result<Value, String> {
        let (mut value, proposed) = (self.stored(owner, key)?, self.keyed.proposed());
        let own = proposed.iter().filter(|known| known.owner == *owner && known.key == key);
        own.filter(|known| on_success || !known.on_success)
            .for_each(|known| known.update.apply(&mut value));
        Ok(value)
    }

    /// Whether the methodology has stored anything for the session.
    pub(crate) fn remembers(&self, methodology: &str) -> bool {
        self.get(crate::state::VALUES).0.get(methodology).is_some_and(|own| !own.is_empty())
    }

    fn stored_keys(&self, owner: &Owner) -> impl Iterator<Item = &String> {
        self.get(crate::state::VALUES)
            .0
            .get(&owner.methodology)
            .into_iter()
            .flat_map(BTreeMap::keys)
    }

    /// The keys that the methodology has for the session, with this event's proposals so far.
    pub(crate) fn keys(&self, owner: &Owner, on_success: bool) -> BTreeSet<String> {
        let mut keys: BTreeSet<_> = self.stored_keys(owner).cloned().collect();
        for known in self
            .keyed
            .proposed()
            .iter()
            .filter(|known| known.owner == *owner && (on_success || !known.on_success))
        {
            match known.update {
                Update::Set(Value::Null) => keys.remove(&known.key),
                _ => keys.insert(known.key.clone()),
            };
        }
        keys
    }

    /// Nothing is ever evicted, so what would not fit is refused.
    pub(crate) fn propose(&self, proposal: Proposal) -> Result<(), String> {
        let Proposal { owner, key, update, on_success } = &proposal;
        let known = self.value(owner, key, *on_success)?;
        let limit = match update {
            _ if key.len() > MAX_KEY_BYTES => "1 KiB for a key",
            _ if self.keyed.proposed().len() >= MAX_PROPOSALS => "256 changes for one event",
            Update::Set(Value::Null) if known.is_null() => return Ok(()),
            Update::Set(value) if value.to_string().len() > MAX_VALUE_BYTES => "64 KiB for a value",
            Update::Add { time, window, .. }
                if Counter::of(&known)
                    .entries
                    .iter()
                    .filter(|(then, _)| *then > time - window)
                    .count()
                    >= MAX_ENTRIES =>
            {
                "10,000 entries for a counter"
            }
            _ if known.is_null()
                && owner.project.is_none()
                && self.stored_keys(owner).count() >= MAX_KEYS =>
            {
                "1,024 keys for a session"
            }
            _ => {
                self.keyed.proposed().push(proposal);
                return Ok(());
            }
        };
        Err(format!("`state` has a limit of {limit}"))
    }

    pub(crate) fn carry_out(&mut self, Proposal { owner, key, update, .. }: Proposal) {
        // A value that cannot be fetched must not be overwritten. The script that read it has already erred.
        let Ok(mut value) = self.stored(&owner, &key) else { return };
        update.apply(&mut value);
        match owner.shelf_scope() {
            Some(scope) => {
                self.keyed.put(&scope, &key, Some(&value).filter(|value| !value.is_null()))
            }
            None => {
                let own = self.edit(crate::state::VALUES).0.entry(owner.methodology).or_default();
                if value.is_null() {
                    own.remove(&key)
                } else {
                    own.insert(key, value)
                };
            }
        }
    }
}
