//! The engine's own tests. Each is a list of events, with no process, disk or database.
#![cfg(test)]

mod approvals;
mod calls;
mod evidence;
mod format_1;
mod hooks;
mod incidents;
mod layers;
mod scripts;
mod session;
mod task;
