//! Does the I/O around the engine: finds an event's project, loads its policy, looks at the disk, and writes the ledger.
//!
//! Start from [`Runtime`], which a [`Builder`] or the user's [`Setup`] makes. A [`Session`] is one agent's handle on it.
//!
//! The hook, the server, the MCP proxy and Python all call this one runtime, and the engine that decides does no
//! I/O, so every integration gives the same verdicts. Embedders import it through the crate `snaffle`.

pub mod audit;
mod comparison;
mod diagnose;
mod disk;
mod error;
pub mod evolve;
mod examples;
mod filter;
mod folders;
mod known_files;
mod open_call;
#[cfg(feature = "client")]
mod outside;
pub mod plans;
mod policies;
mod policy_files;
pub mod process;
mod project;
mod runtime;
mod session;
mod setup;
pub mod threads;

pub use comparison::{Change, Comparison, Ruling};
pub use diagnose::{DIAGNOSE_DESCRIPTION, diagnose_schema};
pub use error::Error;
pub use examples::{ExampleFailure, PlayedStep, TestRun, example_steps, recorded_event};
pub use filter::Filter;
pub use folders::Folders;
pub use open_call::{Guarded, OpenCall, POLL, Reply};
pub use policy_files::PolicyFiles;
pub use project::Project;
pub use runtime::{
    Approval, Builder, By, Decided, Deferred, Explanation, Handled, Request, Runtime, request_key,
};
pub use session::Session;
pub use setup::{Oidc, Setup};
