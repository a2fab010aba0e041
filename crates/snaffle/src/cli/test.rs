//! `snaffle test`.

use std::io;

use anyhow::bail;
use clap::Args;
use serde_json::json;
use snaffle::{Decision, TestRun};
use snaffle_event::text::one_line;

use super::output::{self, BOLD, DIM, printable, style_of};
use super::{Outcome, Output, PolicyOptions};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle test                  Every example
  snaffle test release-safety   One methodology's")]
pub(super) struct Options {
    /// Only this methodology, rule or pattern
    name: Option<String>,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let name = options.name.as_deref().unwrap_or_default();
    let is_wanted =
        |id: &str| name.is_empty() || id == name || id.split('/').any(|part| part == name);
    let run = output::busy("Running the examples", || options.policy.files()?.test(is_wanted))?;
    if run.passed + run.failures.len() == 0 {
        let policy = options.policy.compile()?.policy;
        let ids = policy.methodologies.iter().map(|known| &*known.id);
        let hint = snaffle_data::did_you_mean(name, ids.filter(|id| *id != name));
        let hint = if hint.is_empty() { "; a draft needs --drafts" } else { &hint };
        bail!("no methodology, rule or pattern called `{name}` has examples{hint}");
    }
    let is_fine = run.failures.is_empty();
    if options.json {
        out.json(&json!({ "ok": is_fine, "passed": run.passed, "failures": run.failures }))?;
    } else {
        print(&run, out)?;
    }
    Ok(is_fine)
}

pub(super) fn print(run: &TestRun, out: &mut dyn Output) -> io::Result<()> {
    let [wanted, found] = [Decision::Allow, Decision::Deny].map(style_of);
    for failure in &run.failures {
        let place = printable(failure.place.as_deref().unwrap_or_default());
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{place}{DIM:#}", printable(&failure.subject))?;
        for (number, played) in (1..).zip(&failure.steps) {
            let step = played.step.as_str().map_or_else(|| played.step.to_string(), str::to_owned);
            let step = printable(&one_line(&step, 160));
            let style = style_of(played.decision);
            let rules = printable(&played.rules.join(", "));
            let rules = if rules.is_empty() { rules } else { format!("  {DIM}{rules}{DIM:#}") };
            writeln!(out, "  {number:>2}. {style}{:5}{style:#} {step}{rules}", played.decision)?;
        }
        if failure.steps.is_empty() {
            writeln!(out, "  {}", printable(&one_line(&failure.example.to_string(), 300)))?;
        }
        writeln!(out, "{wanted}- expected: {}{wanted:#}", printable(&failure.expected))?;
        writeln!(out, "{found}+ actual:   {}{found:#}\n", printable(&failure.problem))?;
    }
    writeln!(out, "examples: {} passed, {} failed", run.passed, run.failures.len())
}
