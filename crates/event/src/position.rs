//! Where an event stands in its session.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An event's place in its session, from 1. People and JSON output see its [`index`](Self::index), from 0.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Position(pub u64);

impl Position {
    /// Before the first event, and so the time of what has not happened.
    pub const NEVER: Self = Self(0);

    /// That of the event with this index.
    pub fn of_index(index: u64) -> Self {
        Self(index.saturating_add(1))
    }

    /// How many events came before it.
    pub fn index(self) -> u64 {
        self.0.saturating_sub(1)
    }

    /// That of the event after it.
    #[must_use]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Whether it is an event's.
    pub fn is_set(self) -> bool {
        self != Self::NEVER
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
