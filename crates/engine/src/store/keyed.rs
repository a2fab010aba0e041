//! Values that outlive a session or have no bound, and so are fetched one key at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::State;

/// Gives the stored value for a scope and a key. A scope that starts with a dot is the session's own.
///
/// Invariant: no other writer can change a value between its fetching and the storing of this event.
pub type KeyValueStore = Box<dyn Fn(&str, &str) -> Result<Option<String>, String> + Send + Sync>;

/// What an event has stored, by scope and key. `None` removes the value.
pub type Writes = BTreeMap<(String, String), Option<String>>;

/// Names a scope of keyed values, and their type.
pub(crate) struct Collection<T> {
    scope: Cow<'static, str>,
    value: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Collection<T> {
    pub(crate) const fn named(scope: &'static str) -> Self {
        Self { scope: Cow::Borrowed(scope), value: PhantomData }
    }

    /// The part of this collection that belongs to `owner`, such as a project.
    pub(crate) fn of(&self, owner: &str) -> Self {
        Self { scope: format!("{} {owner}", self.scope).into(), value: PhantomData }
    }

    pub(crate) fn try_get(&self, state: &State, key: &str) -> Result<Option<T>, String> {
        state.keyed.get(&self.scope, key)
    }

    /// If the ledger cannot be read, the runtime gives up the whole event, so that `None` reaches no verdict.
    pub(crate) fn get(&self, state: &State, key: &str) -> Option<T> {
        self.try_get(state, key).ok()?
    }

    pub(crate) fn set(&self, state: &State, key: &str, value: &T) {
        state.keyed.set(&self.scope, key, serde_json::to_string(value).ok());
    }

    /// Stores a value that is encoded already.
    pub(crate) fn set_encoded(&self, state: &State, key: &str, value: String) {
        state.keyed.set(&self.scope, key, Some(value));
    }

    pub(crate) fn remove(&self, state: &State, key: &str) {
        state.keyed.set(&self.scope, key, None);
    }
}

/// One event's view of the keyed values: the store's, overlaid with the event's own writes.
#[derive(Default)]
pub(super) struct KeyedValues {
    store: Option<KeyValueStore>,
    writes: Mutex<Writes>,
}

impl KeyedValues {
    pub(super) fn over(store: KeyValueStore) -> Self {
        Self { store: Some(store), ..Self::default() }
    }

    fn writes(&self) -> MutexGuard<'_, Writes> {
        self.writes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take_writes(&self) -> Writes {
        mem::take(&mut self.writes())
    }

    pub(super) fn get<T: DeserializeOwned>(
        &self,
        scope: &str,
        key: &str,
    ) -> Result<Option<T>, String> {
        let written = self.writes().get(&(scope.to_owned(), key.to_owned())).cloned();
        let stored = match (written, &self.store) {
            (None, Some(store)) => store(scope, key)?,
            (written, _) => written.flatten(),
        };
        let decode = |text: String| serde_json::from_str(&text).map_err(|error| error.to_string());
        stored.map(decode).transpose()
    }

    pub(super) fn set(&self, scope: &str, key: &str, value: Option<String>) {
        self.writes().insert((scope.to_owned(), key.to_owned()), value);
    }
}

impl fmt::Debug for KeyedValues {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("KeyedValues").field("writes", &self.writes).finish_non_exhaustive()
    }
}
