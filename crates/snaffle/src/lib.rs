//! Snaffle enforces how AI agents work: it judges each event in an agent's life against a policy.
//!
//! Start from [`Runtime`]. Give it each [`Event`], and act on the [`Verdict`]. Snaffle wraps your loop
//! and never owns it. A [`Session`] does that for one agent, and guards a tool in one call.
//!
//! ```
//! use snaffle::{Decision, Event, Runtime};
//!
//! let runtime = Runtime::builder().build();
//! let call = r#"{"type": "tool_call", "session": "s1", "role": "plan",
//!                "tool": "Bash", "input": {"command": "echo done > notes.txt"}}"#;
//! let verdict = runtime.handle(&Event::from_json(call)?);
//! assert_eq!(verdict.decision, Decision::Deny);
//! assert_eq!(verdict.findings[0].rule, "least-privilege/read-only-role");
//! # Ok::<(), snaffle::EventError>(())
//! ```
//!
//! This crate does the I/O: it finds the project, loads the policy, looks at the disk and writes the
//! ledger. The deciding is done by an engine that does none, so every door gives the same verdicts.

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
#[cfg(feature = "mcp")]
pub mod mcp;
mod open_call;
#[cfg(feature = "client")]
mod outside;
pub mod plans;
mod policies;
mod policy_files;
#[doc(hidden)]
pub mod process;
mod project;
mod runtime;
#[cfg(feature = "server")]
pub mod server;
mod session;
mod setup;

pub use comparison::{Change, Comparison, Ruling};
pub use diagnose::{DIAGNOSE_DESCRIPTION, diagnose_schema};
pub use error::Error;
pub use examples::{ExampleFailure, PlayedStep, TestRun, example_steps, recorded_event};
pub use filter::Filter;
pub use folders::Folders;
pub use open_call::{Guarded, OpenCall, Reply};
pub use policies::built_in;
pub use policy_files::PolicyFiles;
pub use project::Project;
pub use runtime::{Approval, Builder, By, Decided, Explanation, Handled, Request, Runtime};
pub use session::Session;
pub use setup::{Oidc, Setup};
pub use snaffle_engine::{
    Aim, Answer, Audit, Call, Cleaning, Directive, Ending, FindingOutcome, Goal, GoalStatus, Hook,
    HookManager, MethodologyGate, Miss, Observation, Observed, Order, Pinned, Record,
    RootCauseEngine, Stage, TaskState, ToolGuard, Trial, Turn,
};
pub use snaffle_event::{
    Decision, Effect, EffectKind, Event, EventBody, EventError, Finding, HookPoint, IdToken,
    Identity, Person, Verdict,
};
pub use snaffle_evolution::Report;
#[cfg(feature = "hosts")]
pub use snaffle_hosts as hosts;
pub use snaffle_ledger::Location;
pub use snaffle_policy::{Budget, Compiled, Layer, Policy};
