//! `snaffle report`.

use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use snaffle::{Report, Runtime};
use snaffle_event::text::{counted, grouped, one_line};

use super::Outcome;
use super::output::{self, BOLD, DIM, printable, style_of};

const RULES_SHOWN: usize = 15;
const CLASSES_SHOWN: usize = 8;
const RECENT_SHOWN: usize = 5;

#[derive(Args)]
pub(super) struct Options {
    /// Cover only the events of this job, in whichever sessions
    #[arg(long, value_name = "ID")]
    trace: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let (runtime, folder) = (Runtime::open()?, Path::new("."));
    let report = match &options.trace {
        Some(trace) => runtime.report_on_trace(folder, trace)?,
        None => runtime.report(folder)?,
    };
    if options.json {
        output::json(out, &report)?;
    } else if let Some(trace) = options.trace.as_ref().filter(|_| report.totals.events == 0) {
        writeln!(out, "No event has the trace id {}.", printable(trace))?;
    } else if report.totals.events == 0 {
        writeln!(
            out,
            "Nothing is recorded yet. Guard a project with `snaffle init`, or try `snaffle demo`."
        )?;
    } else {
        print(&report, out)?;
    }
    Ok(true)
}

pub(super) fn print(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let totals = &report.totals;
    match report.health {
        Some(health) => writeln!(
            out,
            "{BOLD}Health {health:.1}{BOLD:#}: the percentage of {} that drew no finding",
            counted(totals.actions, "action")
        )?,
        None => writeln!(out, "{BOLD}Health unknown{BOLD:#}: there has been no tool call or stop")?,
    }
    let sample = [
        (totals.sessions, "session"),
        (totals.events, "event"),
        (totals.tool_calls, "tool call"),
        (totals.stops, "stop"),
    ];
    writeln!(out, "{}", sample.map(|(count, noun)| counted(count, noun)).join(", "))?;
    let mut outcomes =
        vec![(totals.denied, "denied"), (totals.asked, "asked"), (totals.warned, "warned")];
    outcomes.extend(
        [(totals.shadowed, "only recorded"), (totals.gates_unmet, "let through at the stop cap")]
            .iter()
            .filter(|(count, _)| *count > 0),
    );
    writeln!(
        out,
        "{}",
        outcomes
            .iter()
            .map(|(count, what)| format!("{} {what}", grouped(*count)))
            .collect::<Vec<_>>()
            .join(", ")
    )?;

    let rules = report.top_violations.iter().take(RULES_SHOWN);
    let rules = rules.map(|row| {
        [
            row.rule.clone(),
            grouped(row.count),
            grouped(row.denied),
            grouped(row.asked),
            grouped(row.warned),
        ]
    });
    output::table(out, ["Top violations", "count", "denied", "asked", "warned"], rules)?;
    let awake = report.methodologies.iter().filter(|row| row.woke > 0);
    let awake = awake.map(|row| {
        [row.id.clone(), grouped(row.woke), grouped(row.violations), grouped(row.blocked)]
    });
    output::table(out, ["Methodologies", "woke", "violations", "blocked"], awake)?;
    let classes = report
        .incidents
        .iter()
        .take(CLASSES_SHOWN)
        .map(|row| [row.class.clone(), grouped(row.opened), grouped(row.closed)]);
    output::table(out, ["Incidents", "opened", "closed"], classes)?;

    undescribed_tools(report, out)?;

    if !report.recent_violations.is_empty() {
        writeln!(out, "\n{BOLD}Latest findings{BOLD:#}")?;
    }
    for violation in report.recent_violations.iter().take(RECENT_SHOWN) {
        let (finding, style) = (&violation.finding, style_of(violation.finding.decision));
        let session = one_line(&violation.session, 40);
        writeln!(
            out,
            "{style}{:5}{style:#} {} {DIM}in {session}{DIM:#}",
            finding.decision,
            printable(&finding.rule)
        )?;
        writeln!(out, "      {}", one_line(&violation.action, 100))?;
    }
    Ok(())
}

pub(super) fn undescribed_tools(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let tools = &report.undescribed_tools;
    let rows =
        tools.iter().take(RULES_SHOWN).map(|row| [one_line(&row.tool, 60), grouped(row.calls)]);
    output::table(out, ["Tools that nobody has described", "calls"], rows)?;
    if tools.len() > RULES_SHOWN {
        writeln!(out, "and {} more", tools.len() - RULES_SHOWN)?;
    }
    if !tools.is_empty() {
        writeln!(
            out,
            "{DIM}Each counts as a change to the world. Say what it does under `tools` in snaffle.yaml.{DIM:#}"
        )?;
    }
    Ok(())
}
