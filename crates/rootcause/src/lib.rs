//! Traces a failure through five levels: symptom, caller, context, trigger and pattern.
//!
//! Start from [`Conventions::read`]. It gives a [`ParsedOutput`], which digests a tool's output into a [`Failure`], and
//! [`Trace::new`] adds what the session knows. [`OutputSignals`] tells a pass from a failure when the exit status cannot.
//!
//! Every level is worked out from evidence or reported as unknown. There are no confidence figures,
//! because nothing here could measure one.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

mod causal;
mod chain;
mod conventions;
mod excerpt;
mod failed_test;
mod failure;
mod headline;
mod lines;
mod location;
mod outline;
mod pattern;
mod reading;
mod signals;
mod trace;

pub use causal::{Candidate, Change, ChangeKind, FailureContext, Suspect};
pub use chain::{Chain, chains};
pub use conventions::{Conventions, Libraries, RunnerMarks};
pub use failure::Failure;
pub use location::SourceLine;
pub use outline::Outline;
pub use pattern::{Defenses, Pattern, Patterns, UNCLASSIFIED};
pub use reading::ParsedOutput;
pub use signals::OutputSignals;
pub use trace::{Detail, Trace, TraceContext, Trigger};
