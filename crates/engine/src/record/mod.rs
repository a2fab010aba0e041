//! The formats that the ledger stores. A [`Record`] is an [`Observation`] with its [`Judgement`].
//!
//! Every release reads what earlier ones wrote, so a field that is renamed here keeps its stored name.

mod briefing;
mod call;
mod cleaning;
mod directive;
mod judgement;
mod moment;
mod observation;
mod task;

pub use briefing::{Briefing, Instructions, Skill};
pub use call::{Call, CallOutcome, Status};
pub(crate) use call::{DoneEffect, plain};
pub use cleaning::Cleaning;
pub use directive::{Aim, Directive, Order};
pub use judgement::{EventRef, FindingOutcome, Judgement, Note, Record};
pub(crate) use moment::{Moment, Step};
pub(crate) use observation::split_line;
pub use observation::{Diagnosis, Grant, Observation, Observed, Review};
pub(crate) use snaffle_event::Position;
pub use task::{Audit, Ending, GoalStatus, PlanFile, Statement};
