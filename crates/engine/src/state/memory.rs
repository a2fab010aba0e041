//! Values that outlive a session or have no bound, and so are fetched one key at a time.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Proposal;

/// Gives the stored value for a scope and a key. A scope that starts with a dot is the session's own.
///
/// Invariant: no other writer can change a value between its fetching and the storing of this event.
pub type KeyValueStore = Box<dyn Fn(&str, &str) -> Result<Option<String>, String> + Send + Sync>;

/// What an event has stored, by scope and key. `None` removes the value.
pub type Writes = BTreeMap<(String, String), Option<String>>;

/// One event's view of the stored values.
#[derive(Default)]
pub(crate) struct Memory {
    pub(super) shelf: Option<KeyValueStore>,
    pub(super) written: Mutex<Writes>,
    /// What scripts want changed, which waits until the event is decided.
    pub(super) proposed: Mutex<Vec<Proposal>>,
}

impl Memory {
    pub(super) fn written(&self) -> MutexGuard<'_, Writes> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn proposed(&self) -> MutexGuard<'_, Vec<Proposal>> {
        self.proposed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn get<T: DeserializeOwned>(
        &self,
        scope: &str,
        key: &str,
    ) -> Result<Option<T>, String> {
        let written = self.written().get(&(scope.to_owned(), key.to_owned())).cloned();
        let stored = match (written, &self.shelf) {
            (None, Some(shelf)) => shelf(scope, key)?,
            (written, _) => written.flatten(),
        };
        let decode = |text: String| serde_json::from_str(&text).map_err(|error| error.to_string());
        stored.map(decode).transpose()
    }

    pub(crate) fn set(&self, scope: &str, key: &str, value: Option<&impl Serialize>) {
        let value = value.and_then(|value| serde_json::to_string(value).ok());
        self.written().insert((scope.to_owned(), key.to_owned()), value);
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Memory").field("written", &self.written).finish_non_exhaustive()
    }
}
