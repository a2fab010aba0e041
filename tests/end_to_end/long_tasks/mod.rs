//! Phases, goals and plans, and the run that drives them.

mod goals;
mod phases;
mod plans;
#[cfg(unix)]
mod run;
