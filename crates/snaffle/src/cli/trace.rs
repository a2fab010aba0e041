//! `snaffle trace`.

use std::io::{self, IsTerminal};

use anyhow::ensure;
use clap::Args;
use snaffle_engine::secrets::Sensitivity;
use snaffle_rootcause::{Detail, FailureContext, Trace, TraceContext, Trigger};

use super::{Outcome, Output, PolicyOptions, output};

#[derive(Args)]
#[command(after_help = "Example:\n  cargo test 2>&1 | snaffle trace")]
pub(super) struct Options {
    /// The command that gave the output
    #[arg(long)]
    command: Option<String>,
    /// Its exit status, which gives the class when the output does not
    #[arg(long, value_name = "N")]
    exit_code: Option<i64>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let policy = options.policy.compile()?.policy;
    let hint = "pipe the failing command's output in, with 2>&1";
    ensure!(!io::stdin().is_terminal(), hint);
    let text = policy.conventions().excerpt(io::stdin().lock())?;
    ensure!(!text.trim().is_empty(), "stdin is empty; {hint}");
    let text = policy.secrets.redact(&text, Sensitivity::Certain);
    let failure = policy.conventions().read(&text).failure(options.exit_code, &policy.patterns);
    let context = TraceContext { command: options.command.clone(), ..TraceContext::default() };
    let root = &options.policy.project().root;
    let pattern = policy.patterns.get(&failure.class);
    let scene =
        FailureContext { failure: &failure, pattern, root, file_kinds: policy.file_kinds() };
    let trace = Trace::new(&scene, context, Trigger::Unknown);
    if options.json {
        out.json(&trace)?;
    } else {
        writeln!(out, "{}", output::printable(&trace.render(Detail::Full)))?;
    }
    Ok(true)
}
