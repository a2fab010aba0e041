//! `snaffle goal`.

use std::io::Write;

use clap::{Args, Subcommand};
use snaffle::{Aim, Budget, Order};
use snaffle_event::text::{counted, grouped};

use super::Outcome;
use super::orders::{ShowOptions, Target};
use super::output::{self, printable};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  snaffle goal set 'Make the checkout take under 1 s' --check 'make bench' --minutes 60
  snaffle goal show")]
pub(super) enum Command {
    /// Show a session's goal, and what it has used
    Show(ShowOptions),
    /// Give a session an objective that lasts across turns
    Set(SetOptions),
    /// Let the agent stop, and keep the goal
    Pause(Target),
    /// Take the goal up again, with its budget afresh
    Resume(Target),
    /// Count the goal as reached
    Complete(Target),
    /// Drop the goal
    Clear(Target),
}

#[derive(Args)]
pub(super) struct SetOptions {
    /// What is to be reached
    objective: String,
    /// A command, or the name of a check, that must pass before the goal counts as reached
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// A glob of the files that may be changed without asking
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    /// How often a stop may be turned into more work [default: 50]
    #[arg(long, value_name = "N")]
    continuations: Option<u32>,
    /// A budget of tool calls
    #[arg(long, value_name = "N")]
    calls: Option<u64>,
    /// A budget of time
    #[arg(long, value_name = "N")]
    minutes: Option<u64>,
    /// A budget of tokens, for an agent that reports them
    #[arg(long, value_name = "N")]
    tokens: Option<u64>,
    /// The most tokens of one call of the model
    #[arg(long, value_name = "N")]
    step_tokens: Option<u64>,
    #[command(flatten)]
    target: Target,
}

pub(super) fn run(command: Command, out: &mut dyn Write) -> Outcome {
    match command {
        Command::Show(options) => show(&options, out),
        Command::Set(SetOptions {
            objective,
            checks,
            scope,
            continuations,
            calls,
            minutes,
            tokens,
            step_tokens,
            target,
        }) => {
            let budget = Budget { tokens, calls, minutes, step_tokens };
            target
                .give(Order::SetGoal(Aim { objective, budget, continuations, checks, scope }), out)
        }
        Command::Pause(target) => target.give(Order::PauseGoal {}, out),
        Command::Resume(target) => target.give(Order::ResumeGoal {}, out),
        Command::Complete(target) => target.give(Order::CompleteGoal {}, out),
        Command::Clear(target) => target.give(Order::ClearGoal {}, out),
    }
}

fn show(options: &ShowOptions, out: &mut dyn Write) -> Outcome {
    match options.course()?.goal {
        goal if options.json => output::json(out, &goal)?,
        None => writeln!(out, "The session has no goal.")?,
        Some(goal) => {
            writeln!(out, "{}", printable(&goal.to_string()))?;
            let limits = goal
                .aim
                .budget
                .against([u64::MAX; 4])
                .map(|(name, _, limit)| format!("{} {name}", grouped(limit)));
            for (label, items) in [
                ("Must pass", &goal.aim.checks),
                ("Scope", &goal.aim.scope),
                ("Budget", &limits.collect()),
            ] {
                if !items.is_empty() {
                    writeln!(out, "{label}: {}", printable(&items.join("; ")))?;
                }
            }
            let (calls, tokens) = (counted(goal.calls, "call"), grouped(goal.tokens));
            writeln!(
                out,
                "Used: {calls}, {tokens} tokens, {} of {} continuations",
                goal.continued,
                goal.continuations()
            )?;
        }
    }
    Ok(true)
}
