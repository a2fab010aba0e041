//! `snaffle report`.

use std::io;
use std::path::Path;

use anyhow::{Context, ensure};
use clap::Args;
use snaffle::{Filter, Report, Runtime};

use super::output::{self, BOLD};
use super::{Outcome, Output};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle report --project . --since 7d
  snaffle report --markdown --fail-under 95 >> \"$GITHUB_STEP_SUMMARY\"")]
pub(super) struct Options {
    #[command(flatten)]
    filter: Filter,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Print Markdown
    #[arg(long, group = "form")]
    markdown: bool,
    /// Print a few lines for an agent that decides what to change, with the open proposals
    #[arg(long, group = "form")]
    briefing: bool,
    /// Exit with 1 if health is below this, or unknown
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_under: Option<f64>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("give a number from 0 to 100")
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let folder = Path::new(".");
    let report = runtime.report_on(folder, &options.filter)?;
    if options.json {
        out.json(&report)?;
    } else if options.markdown {
        write!(out, "{}", report.markdown())?;
    } else if options.briefing {
        writeln!(out, "{}", output::printable(&runtime.briefing(folder, &options.filter)?))?;
    } else if report.totals.events == 0 && options.filter != Filter::default() {
        writeln!(out, "No recorded event fits that filter.")?;
    } else if report.totals.events == 0 {
        let hint = "Guard a project with `snaffle init`, or try `snaffle demo`.";
        writeln!(out, "Nothing is recorded yet. {hint}")?;
    } else {
        print(&report, out)?;
    }
    if let Some(least) = options.fail_under {
        let health = report.health.context("health is unknown, because no action is recorded")?;
        ensure!(health >= least, "health is {health:.1}, which is under {least}");
    }
    Ok(true)
}

pub(super) fn print(report: &Report, out: &mut dyn Output) -> io::Result<()> {
    for (number, line) in report.summary().iter().enumerate() {
        match line.split_once(':') {
            Some((score, rest)) if number == 0 => writeln!(out, "{BOLD}{score}{BOLD:#}:{rest}")?,
            _ => writeln!(out, "{line}")?,
        }
    }
    report.tables().iter().try_for_each(|table| out.report_table(table))
}
