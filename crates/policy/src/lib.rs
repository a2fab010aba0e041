//! Turns policy files into the form that the engine evaluates.
//!
//! Start from [`compile`], which takes [`Layer`]s (built-in, the user's, the project's) and gives a
//! [`Policy`] or every [`Problem`](snaffle_data::Problem) found, each with its file and line.
//!
//! Where two policies apply, [`Policy::tightened_by`] and [`Policy::joined_by`] make one that stops what either stops.
//!
//! A hook process starts cold, so all reading, checking and indexing happens here, once. The result
//! is a binary value whose rules are decoded only when an event makes them candidates.

mod combine;
mod compile;
mod constitution;
mod disk;
mod duration;
mod filter;
mod host_settings;
mod hosts;
mod layer;
mod methodology;
mod permissions;
mod policy;
mod replay_edit;
mod rule;
mod schema;
mod script_uses;
mod settings;
mod spelling;
mod stop_check;
mod template;
mod watch;
mod workflow;

pub use compile::{Compiled, Example, ScriptError, Validator, compile};
pub use constitution::{Dimension, Principle};
pub use disk::MAX_FILE_BYTES;
pub use duration::milliseconds;
pub use filter::{Filter, Situation};
pub use host_settings::describe_settings_change;
pub use hosts::HostConventions;
pub use layer::{ADJUSTMENTS, Layer};
pub use methodology::{Author, Condition, Methodology};
pub use policy::{Facet, Policy};
pub use rule::{Level, Rule};
pub use schema::FileType;
pub use script_uses::ScriptUses;
pub use settings::{Budget, Caps, Exception, Profile};
pub use spelling::glob_alternatives;
pub use stop_check::{CheckMode, MAX_CHECK_SECONDS, StopCheck};
pub use template::{Template, TemplatePart};
pub use watch::{Escalation, Watch, WatchTrigger};
pub use workflow::{AUTO, Phase, STANDARD, Workflow};
