//! `snaffle diagnose`. The hook sees the command and records it, so the command itself only prints.

use std::io::Write;

use clap::Args;

use super::Outcome;
use super::output::printable;

#[derive(Args)]
pub(super) struct Options {
    /// Why the check fails: the cause, not the symptom
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    cause: String,
    /// Lines that you have read and that show it
    #[arg(long, value_name = "PATH:LINE", required = true, num_args = 1.., value_delimiter = ',')]
    evidence: Vec<String>,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    writeln!(
        out,
        "Cause: {}\nEvidence: {}",
        printable(&options.cause),
        printable(&options.evidence.join(", "))
    )?;
    Ok(true)
}
