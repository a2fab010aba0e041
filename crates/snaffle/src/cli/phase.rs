//! `snaffle phase`.

use clap::Subcommand;
use snaffle::Order;

use super::orders::{Recipient, ShowOptions};
use super::output::printable;
use super::{Outcome, Output};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  snaffle phase set plan               Let the agent look and plan, and change nothing
  snaffle phase set --workflow standard
  snaffle phase set auto               Lift the limits")]
pub(super) enum Command {
    /// Show a session's phase
    Show(ShowOptions),
    /// Put a session in a phase, or start it on a workflow
    Set {
        /// plan, prepare, execute, assess, auto, or one of your workflow's
        #[arg(required_unless_present = "workflow")]
        phase: Option<String>,
        /// Enforce this workflow's order and gates from now on
        #[arg(long, value_name = "NAME")]
        workflow: Option<String>,
        #[command(flatten)]
        recipient: Recipient,
    },
    /// Ask to move on. Agents run this, and the hook judges and records it
    Next {
        /// Where to [default: the first phase that may follow]
        phase: Option<String>,
    },
}

pub(super) fn run(command: &Command, out: &mut dyn Output) -> Outcome {
    match command {
        Command::Show(options) => match options.task_state()?.stage {
            stage if options.json => out.json(&stage)?,
            Some(stage) => writeln!(out, "{}", printable(&stage.to_string()))?,
            None => writeln!(out, "auto")?,
        },
        Command::Set { phase, workflow, recipient } => {
            let order = Order::SetPhase { phase: phase.clone(), workflow: workflow.clone() };
            return recipient.give(order, out);
        }
        Command::Next { phase } => {
            let phase = printable(phase.as_deref().unwrap_or("the next phase"));
            writeln!(out, "Asked to move on to {phase}.")?;
            out.for_agents_only("A person uses `snaffle phase set`.")?;
        }
    }
    Ok(true)
}
