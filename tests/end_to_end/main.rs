//! Snaffle as users meet it: through the binary, in a scratch home. No agent's command in these tests is run.
#![cfg(test)]

mod agent;
mod approvals;
mod aura;
mod authoring;
mod boundaries;
#[path = "../support/cases.rs"]
mod cases;
mod commands;
mod completion;
mod crew;
mod debugging;
mod diff;
mod faults;
mod files;
mod integrations;
mod ledger;
mod library;
mod limits;
mod long_tasks;
#[cfg(unix)]
mod mcp;
#[cfg(unix)]
#[path = "../support/mcp_client.rs"]
mod mcp_client;
mod overlays;
mod policy;
mod proposals;
mod replay;
mod report;
#[path = "../support/sandbox.rs"]
mod sandbox;
mod secrets;
mod serve;
mod services;
#[cfg(unix)]
mod setup;
mod shell;
#[cfg(unix)]
mod stop_checks;
mod teams;
mod terminal;
mod tracing;
mod trust;
