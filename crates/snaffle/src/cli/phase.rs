//! `snaffle phase`.

use std::io::Write;

use clap::Subcommand;
use snaffle::Order;

use super::Outcome;
use super::orders::{ShowOptions, Target};
use super::output::{self, printable};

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
        target: Target,
    },
    /// Ask to move on. Agents run this, and the hook judges and records it
    Next {
        /// Where to [default: the first phase that may follow]
        phase: Option<String>,
    },
}

pub(super) fn run(command: &Command, out: &mut dyn Write) -> Outcome {
    match command {
        Command::Show(options) => match options.course()?.stage {
            stage if options.json => output::json(out, &stage)?,
            stage => writeln!(
                out,
                "{}",
                printable(&stage.map_or("auto".into(), |stage| stage.to_string()))
            )?,
        },
        Command::Set { phase, workflow, target } => {
            return target
                .give(Order::SetPhase { phase: phase.clone(), workflow: workflow.clone() }, out);
        }
        Command::Next { phase } => {
            writeln!(
                out,
                "Asked to move on to {}.",
                printable(phase.as_deref().unwrap_or("the next phase"))
            )?;
            output::for_agents_only(out, "A person uses `snaffle phase set`.")?;
        }
    }
    Ok(true)
}
