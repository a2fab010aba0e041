//! Turns what the ledger holds into a health report.
//!
//! Start from [`Report::read`]. [`counts`] and [`tags`] say how each record is filed when it is
//! appended, so a report reads a few counters and the latest records, however many there are.

mod recent;
mod report;
mod tally;

pub use recent::{RecentIncident, RecentViolation, action};
pub use report::{
    Day, IncidentClass, MethodologyHealth, PrincipleHealth, Report, Totals, UndescribedTool,
    Violations,
};
pub use tally::{Tally, counts, tags};
