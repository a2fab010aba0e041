//! Reads plans as people write them, and says whether a claim of completion holds. This crate does no I/O.
//!
//! Start from [`Plan::read`], then [`Plan::check`]. A [`PlanSummary`] is what a session keeps of a plan.
//! [`markdown`] offers the same reader for other texts, such as an agent's messages.
//!
//! Real plans drift from their templates, so one reader takes every format: it looks for statuses, boxes and
//! known sections wherever they stand, and the format decides only what else a plan must have.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

mod check;
mod closing;
mod commands;
mod deferral;
mod lines;
pub mod markdown;
mod plan;
mod section;
mod status;
mod summary;

pub use check::{PlanReport, Remark, RemarkKind};
pub use closing::{Closure, scaffold};
pub use plan::{Plan, PlanFormat};
pub use summary::{Gate, PlanSummary, Terms};

/// The largest plan that is read.
pub const MAX_PLAN_BYTES: usize = 1 << 20;
