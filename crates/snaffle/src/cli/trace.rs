//! `snaffle trace`.

use std::io::{self, Read, Write};

use anyhow::ensure;
use clap::Args;
use snaffle_engine::secrets::{Scope, redact};
use snaffle_event::MAX_EVENT_BYTES;
use snaffle_rootcause::{Context, Detail, Failure, Trace, Trigger};

use super::{Outcome, PolicyOptions, output};

#[derive(Args)]
#[command(after_help = "Example:\n  cargo test 2>&1 | snaffle trace")]
pub(super) struct Options {
    /// The command that gave the output
    #[arg(long)]
    command: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let policy = options.policy.compile()?.policy;
    let mut bytes = Vec::new();
    io::stdin().take(MAX_EVENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_EVENT_BYTES,
        "the input is larger than the limit of {} MiB",
        MAX_EVENT_BYTES >> 20
    );
    ensure!(
        !bytes.trim_ascii().is_empty(),
        "stdin is empty; pipe the failing command's output in, with 2>&1"
    );
    let failure = Failure::examine(
        &redact(&String::from_utf8_lossy(&bytes), Scope::Certain),
        &policy.patterns,
    );
    let context = Context { command: options.command.clone(), ..Context::default() };
    let trace = Trace::new(
        &failure,
        context,
        Trigger::Unknown,
        &policy.patterns,
        &options.policy.project().root,
    );
    if options.json {
        output::json(out, &trace)?;
    } else {
        writeln!(out, "{}", output::printable(&trace.render(Detail::Full)))?;
    }
    Ok(true)
}
