//! How long a writer waits for another.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How long a writer waits for a lock, or for a server. It must stay below the hook's deadline.
pub const PATIENCE: Duration = Duration::from_secs(3);

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Runs `work`, in which all waits for a lock end at `deadline`. Otherwise each one may take [`PATIENCE`].
pub fn with_deadline<T>(deadline: Instant, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Instant>);
    impl Drop for Restore {
        fn drop(&mut self) {
            DEADLINE.set(self.0);
        }
    }
    let _restore = Restore(DEADLINE.replace(Some(deadline)));
    work()
}

/// When a wait that begins now must end.
pub(super) fn deadline() -> Instant {
    DEADLINE.get().unwrap_or_else(|| Instant::now() + PATIENCE)
}
