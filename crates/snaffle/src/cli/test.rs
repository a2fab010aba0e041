//! `snaffle test`.

use std::io::{self, Write};

use anyhow::bail;
use clap::Args;
use serde_json::json;
use snaffle::{Decision, TestRun};
use snaffle_event::text::one_line;

use super::output::{self, BOLD, DIM, printable, style_of};
use super::{Outcome, PolicyOptions};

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

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let name = options.name.as_deref().unwrap_or_default();
    let is_wanted =
        |id: &str| name.is_empty() || id == name || id.split('/').any(|part| part == name);
    let run = output::busy("Running the examples", || options.policy.files()?.test(is_wanted))?;
    if run.passed + run.failures.len() == 0 {
        let policy = options.policy.compile()?.policy;
        let hint = snaffle_data::did_you_mean(
            name,
            policy.methodologies.iter().map(|known| &*known.id).filter(|id| *id != name),
        );
        bail!(
            "no methodology, rule or pattern called `{name}` has examples{}",
            if hint.is_empty() { "; a draft needs --drafts" } else { &hint }
        );
    }
    if options.json {
        output::json(
            out,
            &json!({ "ok": run.failures.is_empty(), "passed": run.passed, "failures": run.failures }),
        )?;
    } else {
        print(&run, out)?;
    }
    Ok(run.failures.is_empty())
}

pub(super) fn print(run: &TestRun, out: &mut dyn Write) -> io::Result<()> {
    let (wanted, found) = (style_of(Decision::Allow), style_of(Decision::Deny));
    for failure in &run.failures {
        let place = printable(failure.place.as_deref().unwrap_or_default());
        writeln!(out, "{BOLD}{}{BOLD:#}  {DIM}{place}{DIM:#}", printable(&failure.subject))?;
        for (number, played) in (1..).zip(&failure.steps) {
            let step = played.step.as_str().map_or_else(|| played.step.to_string(), str::to_owned);
            let (style, rules) = (style_of(played.decision), printable(&played.rules.join(", ")));
            let line = format!(
                "  {number:>2}. {style}{:5}{style:#} {}",
                played.decision,
                printable(&one_line(&step, 160))
            );
            writeln!(
                out,
                "{line}{}",
                if rules.is_empty() { rules } else { format!("  {DIM}{rules}{DIM:#}") }
            )?;
        }
        if failure.steps.is_empty() {
            writeln!(out, "  {}", printable(&one_line(&failure.example.to_string(), 300)))?;
        }
        writeln!(out, "{wanted}- expected: {}{wanted:#}", printable(&failure.expected))?;
        writeln!(out, "{found}+ actual:   {}{found:#}\n", printable(&failure.problem))?;
    }
    writeln!(out, "examples: {} passed, {} failed", run.passed, run.failures.len())
}
