//! How the runtime and its integrations share work between threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if its last holder panicked, since a panic in one event must not take later ones down.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work`, which may wait on the disk, away from tokio's workers.
#[cfg(feature = "tokio")]
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = tracing::Span::current();
    match tokio::task::spawn_blocking(move || span.in_scope(work)).await {
        Ok(value) => value,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // Only a runtime that is shutting down cancels the work, and it drops this task too.
        Err(_) => std::future::pending().await,
    }
}
