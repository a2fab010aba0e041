//! What a script's writes to `state` are, until the event is decided.
//!
//! A write is an operation and not a new value, so that a call that waits for its result undoes nobody else's count.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The writes of one event's scripts, in order.
#[derive(Clone, Default)]
pub(crate) struct PendingWrites(Arc<Mutex<Vec<ValueWrite>>>);

impl PendingWrites {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Vec<ValueWrite>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whose values are meant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ValueOwner {
    pub(crate) methodology: String,
    /// Without it, the values are the session's.
    pub(crate) project: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ValueWrite {
    pub(crate) owner: ValueOwner,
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

    /// How many amounts were added after `since`.
    pub(crate) fn entries_since(&self, since: i64) -> usize {
        self.entries.iter().filter(|(time, _)| *time > since).count()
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
    pub(crate) fn apply(&self, value: &mut Value) {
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
