//! `snaffle goal`.

use clap::{Args, Subcommand};
use snaffle::{Aim, Budget, Order};
use snaffle_event::text::{counted, grouped};

use super::orders::{Recipient, ShowOptions};
use super::output::printable;
use super::{Outcome, Output};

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
    Pause(Recipient),
    /// Take the goal up again, with its budget afresh
    Resume(Recipient),
    /// Count the goal as reached
    Complete(Recipient),
    /// Drop the goal
    Clear(Recipient),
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
    recipient: Recipient,
}

impl SetOptions {
    fn aim(&self) -> Aim {
        let Self { tokens, calls, minutes, step_tokens, continuations, .. } = *self;
        Aim {
            objective: self.objective.clone(),
            budget: Budget { tokens, calls, minutes, step_tokens },
            continuations,
            checks: self.checks.clone(),
            scope: self.scope.clone(),
        }
    }
}

pub(super) fn run(command: Command, out: &mut dyn Output) -> Outcome {
    match command {
        Command::Show(options) => show(&options, out),
        Command::Set(options) => options.recipient.give(Order::SetGoal(options.aim()), out),
        Command::Pause(recipient) => recipient.give(Order::PauseGoal {}, out),
        Command::Resume(recipient) => recipient.give(Order::ResumeGoal {}, out),
        Command::Complete(recipient) => recipient.give(Order::CompleteGoal {}, out),
        Command::Clear(recipient) => recipient.give(Order::ClearGoal {}, out),
    }
}

fn show(options: &ShowOptions, out: &mut dyn Output) -> Outcome {
    let goal = options.task_state()?.goal;
    if options.json {
        out.json(&goal)?;
    } else if let Some(goal) = goal {
        writeln!(out, "{}", printable(&goal.to_string()))?;
        let Aim { budget, checks, scope, .. } = &goal.aim;
        let limits = budget.against([u64::MAX; 4]);
        let limits = limits.map(|(name, _, limit)| format!("{} {name}", grouped(limit))).collect();
        for (label, items) in [("Must pass", checks), ("Scope", scope), ("Budget", &limits)] {
            if !items.is_empty() {
                writeln!(out, "{label}: {}", printable(&items.join("; ")))?;
            }
        }
        let used = format!("{}, {} tokens", counted(goal.calls, "call"), grouped(goal.tokens));
        writeln!(
            out,
            "Used: {used}, {} of {} continuations",
            goal.continued,
            goal.continuations()
        )?;
    } else {
        writeln!(out, "The session has no goal.")?;
    }
    Ok(true)
}
