//! `snaffle diagnose`. The hook sees the command and records it, so the command itself only prints.

use clap::Args;

use super::output::printable;
use super::{Outcome, Output};

#[derive(Args)]
#[command(after_help = "Example:
  snaffle diagnose --cause 'The discount is applied twice' --evidence src/cart.py:12")]
pub(super) struct Options {
    /// Why the check fails: the cause, not the symptom
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    cause: String,
    /// Lines that you have read and that show it
    #[arg(long, value_name = "PATH:LINE", required_unless_present = "unrelated", num_args = 1.., value_delimiter = ',')]
    evidence: Vec<String>,
    /// Set the failure aside. The record must show that it was there before your changes
    #[arg(long)]
    unrelated: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let label = if options.unrelated { "Unrelated" } else { "Cause" };
    writeln!(out, "{label}: {}", printable(&options.cause))?;
    if !options.evidence.is_empty() {
        writeln!(out, "Evidence: {}", printable(&options.evidence.join(", ")))?;
    }
    out.for_agents_only("")?;
    Ok(true)
}
