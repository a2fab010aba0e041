//! AURA's formats: its event log, and the rules of its agents' profiles.

mod canonical;
mod log;
mod profile;

pub use log::{Checked, export, verify};
pub use profile::{Imported, import};
