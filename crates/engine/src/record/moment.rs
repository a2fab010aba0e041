//! When something happened within a session, down to the commands of one line.

use serde::{Deserialize, Serialize};

use super::Position;

/// A call's position in the session, and an effect's index in the call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Moment(Position, usize);

/// A [`Moment`] as one number, for tables with many entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Step(u64);

impl Moment {
    pub(crate) fn new(call: Position, effect: usize) -> Self {
        Self(call, effect)
    }

    pub(crate) fn start_of(call: Position) -> Self {
        Self(call, 0)
    }

    pub(crate) fn end_of(call: Position) -> Self {
        Self(call, usize::MAX)
    }

    pub(crate) fn call(self) -> Position {
        self.0
    }

    pub(crate) fn step(self) -> Step {
        const PER_CALL: u64 = 10_000;
        Step(self.0.0 * PER_CALL + (self.1 as u64).min(PER_CALL - 1))
    }
}

impl Step {
    pub(crate) const NEVER: Self = Self(0);
}

impl From<Step> for u64 {
    fn from(step: Step) -> Self {
        step.0
    }
}
