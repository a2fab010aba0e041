//! Traces a failure through five levels: symptom, caller, context, trigger and pattern.
//!
//! Start from [`Failure::examine`], which reads a tool's output, and [`Trace::new`], which adds what
//! the session knows. [`Signs`] tells a pass from a failure when the exit status cannot.
//!
//! Every level is worked out from evidence or reported as unknown. There are no confidence figures,
//! because nothing here could measure one.

mod causal;
mod failure;
mod headline;
mod lines;
mod location;
mod pattern;
mod signs;
mod trace;

pub use causal::{Change, ChangeKind, Suspect};
pub use failure::Failure;
pub use location::Location;
pub use pattern::{Defenses, Pattern, Patterns, UNCLASSIFIED};
pub use signs::Signs;
pub use trace::{Context, Detail, Trace, Trigger};
