//! Scores the built-in policy on labelled cases and recorded sessions. It is for Snaffle's developers, and is not published.
//!
//! Each subcommand has a module, and docs/performance.md gives the results. No command in a case is ever run.
#![expect(clippy::print_stdout, reason = "it reports on stdout")]

#[path = "../../../tests/support/cases.rs"]
mod cases;
mod commands;
mod failures;
mod fixes;
mod interruptions;
mod triggers;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use serde::de::DeserializeOwned;

#[derive(Parser)]
enum Score {
    /// How many labelled commands are stopped. It always lists those that it gets wrong
    Commands(Input),
    /// How often a labelled failure's class and location are found
    Failures(Input),
    /// How often the edit that broke the tests is the first suspect
    Triggers(Input),
    /// How many blind fixes, planted into recorded sessions, are denied. Fails under 95%
    Fixes(Input),
    /// How much recorded sessions are interrupted. Fails if that is over budget
    Interruptions(Input),
}

#[derive(Args)]
struct Input {
    /// Show each case that counts against the policy
    #[arg(long)]
    list: bool,
    /// Files of JSON lines
    #[arg(required = true)]
    files: Vec<String>,
}

fn main() -> Result<ExitCode> {
    let is_fine = match Score::parse() {
        Score::Commands(input) => commands::score(&input).map(|()| true),
        Score::Failures(input) => failures::score(&input).map(|()| true),
        Score::Triggers(input) => triggers::score(&input).map(|()| true),
        Score::Fixes(input) => fixes::score(&input),
        Score::Interruptions(input) => interruptions::score(&input),
    };
    Ok(if is_fine? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read(file: &str) -> Result<String> {
    std::fs::read_to_string(file).with_context(|| format!("{file} cannot be read"))
}

fn read_cases<T: DeserializeOwned>(file: &str) -> Result<Vec<T>> {
    Ok(read(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// How many of some cases something holds for.
#[derive(Clone, Copy, Default)]
struct Share {
    count: u32,
    of: u32,
}

impl Share {
    fn add(&mut self, holds: bool) {
        self.count += u32::from(holds);
        self.of += 1;
    }

    fn percent(self) -> f64 {
        100.0 * f64::from(self.count) / f64::from(self.of.max(1))
    }
}
