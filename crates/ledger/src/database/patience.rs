//! How long a writer waits for another.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long a writer waits for a lock, or for a server. It must stay below the hook's deadline.
pub const PATIENCE: Duration = Duration::from_secs(3);

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// While it lives, this thread's waits for a lock all end at one time. Otherwise each one may take [`PATIENCE`].
#[must_use]
pub struct Deadline {
    previous: Option<Instant>,
}

impl Deadline {
    /// Ends them at `time`.
    pub fn at(time: Instant) -> Self {
        Self { previous: DEADLINE.replace(Some(time)) }
    }
}

impl Drop for Deadline {
    fn drop(&mut self) {
        DEADLINE.set(self.previous);
    }
}

/// When a wait that begins now must end.
pub(super) fn deadline() -> Instant {
    DEADLINE.get().unwrap_or_else(|| Instant::now() + PATIENCE)
}
