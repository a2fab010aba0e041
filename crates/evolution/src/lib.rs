//! Turns what the ledger holds into a health report, and into proposals to change the policy.
//!
//! Start from [`Archive`], which reads a ledger. [`marks`] says how each record is counted and listed
//! when it is appended, so a [`Report`] reads only counters, however many records there are, and each of
//! its figures can name the records behind it.

mod archive;
mod marks;
mod period;
pub mod proposals;
mod recent;
mod report;
mod tally;

pub use archive::{Archive, Figure, Stored};
pub use marks::{CLEAN, Metric, OWN_SESSIONS, marks};
pub use period::{date_of, day_from, moment};
pub use recent::{RecentIncident, RecentViolation, action};
pub use report::{
    Day, Flag, IncidentClass, MethodologyHealth, Outcomes, PrincipleHealth, Report, RuleHealth,
    Span, Table, Totals, Trend, UndescribedTool, duration, percentage,
};
pub use snaffle_ledger::Scope;
pub use tally::Tally;
