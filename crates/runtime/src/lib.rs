//! Does the I/O around the engine: finds an event's project, loads its policy, looks at the disk, and writes the ledger.
//!
//! Start from [`Runtime`], which a [`Builder`] or the user's [`Setup`] makes. A [`Session`] is one agent's handle on it.
//!
//! The hook, the server, the MCP proxy and Python all call this one runtime, and the engine that decides does no
//! I/O, so every integration gives the same verdicts. Embedders import it through the crate `snaffle`.

mod approvals;
pub mod audit;
mod backend;
mod builder;
mod disk;
mod error;
mod events;
mod evolution;
mod examples;
mod folders;
mod group_commit;
mod judge;
mod known_files;
mod orders;
mod outage;
mod people;
pub mod plans;
mod policies;
pub mod process;
mod project;
mod records;
mod runtime;
#[cfg(feature = "client")]
mod services;
mod session;
mod setup;
mod stop_checks;
mod store;
pub mod threads;

pub use approvals::{Approval, ApprovalRequest};
pub use builder::Builder;
pub use error::Error;
pub use evolution::{Comparison, Replayer};
pub use examples::{ExampleFailure, PlayedStep, TestRun, example_steps, recorded_event};
pub use folders::Folders;
pub use judge::Explanation;
pub use outage::Deferred;
pub use people::By;
pub use policies::PolicyFiles;
pub use project::Project;
use runtime::Sender;
pub use runtime::{Decided, Handled, Runtime, request_key};
pub use session::{DIAGNOSE_DESCRIPTION, Guarded, OpenCall, POLL, Reply, Session, diagnose_schema};
pub use setup::{Oidc, Setup};
