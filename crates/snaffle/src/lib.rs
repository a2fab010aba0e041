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
//! This crate is the one to import. It gathers what an embedder needs from the crates that do the work, so that
//! those can be rearranged without breaking anyone.

pub use snaffle_builtin::policy as built_in;
pub use snaffle_engine::{
    Aim, Answer, Audit, Call, Cleaning, Directive, Ending, FindingOutcome, Goal, GoalStatus, Hook,
    HookManager, HookStage, Incident, MethodologyGate, Miss, Observation, Observed, Order,
    PhaseState, Record, RootCauseEngine, RuleTrial, SessionPlan, State, Status, TaskState,
    ToolGuard, Turn,
};
pub use snaffle_event::{
    CheckKind, Decision, Effect, EffectKind, Event, EventBody, EventError, FileKind, Finding,
    HookPoint, IdToken, Identity, Person, Position, RuleId, Verdict,
};
pub use snaffle_evolution::{Filter, Report, VerdictChange, VerdictSummary, proposals as evolve};
#[cfg(feature = "hosts")]
pub use snaffle_hosts as hosts;
pub use snaffle_ledger::Location;
#[cfg(feature = "mcp")]
pub use snaffle_mcp as mcp;
pub use snaffle_policy::{Budget, Compiled, Layer, Policy};

pub use snaffle_runtime::{
    Approval, ApprovalRequest, Builder, By, Comparison, DIAGNOSE_DESCRIPTION, Decided, Error,
    ExampleFailure, Explanation, Folders, Guarded, Handled, Oidc, OpenCall, PlayedStep,
    PolicyFiles, Project, Reply, Runtime, Session, Setup, TestRun, audit, diagnose_schema,
    example_steps, plans, recorded_event,
};
#[cfg(feature = "server")]
pub use snaffle_server as server;
