//! Turns what the ledger holds into a health report, and into proposals to change the policy.
//!
//! Start from [`Archive`], which reads a ledger. [`counter_deltas`] says how each record is counted and listed
//! when it is appended, so a [`Report`] reads only counters, however many records there are, and each of
//! its figures can name the records behind it. [`proposals`] drafts changes from those, and backtests them with a
//! [`Comparison`].
//!
//! The runtime counts each record as it stores it, so this crate lies below the runtime, and replays through [`Replay`].

mod archive;
mod comparison;
mod counters;
mod filter;
mod period;
pub mod proposals;
mod recent;
mod report;
mod tally;

pub use archive::{Archive, Figure, Stored};
pub use comparison::{Comparison, Replay, VerdictChange, VerdictSummary};
pub use counters::{CLEAN, Metric, OWN_SESSIONS, belongs_to, counter_deltas};
pub use filter::{Filter, FilterError};
pub use period::{date_of, moment};
pub use recent::{RecentIncident, RecentViolation, action};
pub use report::{
    Day, Flag, IncidentClass, MethodologyHealth, Outcomes, PrincipleHealth, Report, RuleHealth,
    Span, Table, Totals, Trend, UndescribedTool, duration, percentage,
};
pub use snaffle_ledger::RecordFilter;
pub use tally::Tally;
