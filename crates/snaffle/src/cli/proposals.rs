//! `snaffle proposals` and `snaffle wrong`.

use std::io;
use std::path::Path;

use clap::{Args, Subcommand};
use serde_json::json;
use snaffle::Runtime;
use snaffle::evolve::{Action, Backtest, Offer};
use snaffle_event::text::{grouped, one_line};

use super::output::{self, BOLD, DIM, printable};
use super::{Outcome, Output, Person};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle proposals                      List what the record suggests
  snaffle proposals show 3fa9c21e        Its evidence, diff and backtest
  snaffle proposals apply 3fa9c21e")]
pub(super) struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show a proposal's evidence and diff, and run its backtest
    Show {
        /// The proposal's id
        id: String,
    },
    /// Write its file into the policy
    Apply(DecisionOptions),
    /// Hide it until its evidence has doubled
    Reject(DecisionOptions),
    /// Remove its file again
    #[command(alias = "rollback")]
    RollBack(DecisionOptions),
}

#[derive(Args)]
struct DecisionOptions {
    /// The proposal's id
    id: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    person: Person,
}

#[derive(Args)]
#[command(after_help = "Example:
  snaffle wrong job-7 17 --rule safe-operations/bulk-delete

`snaffle report` and the dashboard give each finding's session and index. `snaffle case` turns one into a test.")]
pub(super) struct WrongOptions {
    /// The session's id
    session: String,
    /// The event's index in it
    index: u64,
    /// The rule that was wrong [default: the strictest that fired]
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// Take the mark back
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    person: Person,
}

pub(super) fn wrong(options: &WrongOptions, out: &mut dyn Output) -> Outcome {
    let WrongOptions { session, index, rule, undo, person } = options;
    let rule =
        Runtime::open()?.mark_wrong(session, *index, rule.as_deref(), &person.name()?, !undo)?;
    let state = if *undo { "no longer marked" } else { "marked" };
    writeln!(out, "That finding of {} is {state} wrong.", printable(&rule))?;
    Ok(true)
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let folder = Path::new(".");
    let (action, DecisionOptions { id, reason, person }) = match &options.command {
        None => return list(&runtime.proposals(folder)?, options.json, out),
        Some(Command::Show { id }) => {
            let offer = runtime.proposal(folder, id)?;
            let backtest =
                output::busy("Running the backtest", || runtime.backtest(folder, &offer))?;
            if options.json {
                out.json(&offer.with_backtest(&backtest))?;
            } else {
                show(&offer, &backtest, out)?;
            }
            return Ok(true);
        }
        Some(Command::Apply(decision)) => (Action::Apply, decision),
        Some(Command::Reject(decision)) => (Action::Reject, decision),
        Some(Command::RollBack(decision)) => (Action::RollBack, decision),
    };
    let file = printable(&runtime.proposal(folder, id)?.path().display().to_string());
    let offer = runtime.decide(folder, id, action, &person.name()?, reason.as_deref())?;
    match action {
        _ if options.json => out.json(&offer)?,
        Action::Apply => writeln!(
            out,
            "Wrote {file}, which applies from the next event. `snaffle report` will compare before and after."
        )?,
        Action::Reject => writeln!(out, "Rejected. It comes back only if its evidence doubles.")?,
        Action::RollBack => writeln!(out, "Removed {file}.")?,
    }
    Ok(true)
}

fn list(offers: &[Offer], as_json: bool, out: &mut dyn Output) -> Outcome {
    if as_json {
        out.json(&json!({ "proposals": offers }))?;
    } else if offers.is_empty() {
        writeln!(
            out,
            "There are no proposals. They come from findings that people override or mark wrong, and from recurring failures."
        )?;
    } else {
        let row = |Offer { proposal, status, .. }: &Offer| {
            let whose = if proposal.project.is_some() { "project" } else { "user" };
            let title = one_line(&proposal.title, 100);
            [proposal.id.clone(), status.to_string(), whose.to_owned(), title]
        };
        let heading = ["Proposal", "status", "policy", "change"];
        out.text_table(heading, offers.iter().map(row))?;
        let hint = "`snaffle proposals show ID` gives the evidence, the diff and a backtest.";
        writeln!(out, "\n{DIM}{hint}{DIM:#}")?;
    }
    Ok(true)
}

fn show(offer: &Offer, backtest: &Backtest, out: &mut dyn Output) -> io::Result<()> {
    let Offer { proposal, status, .. } = offer;
    let title = printable(&proposal.title);
    writeln!(out, "{BOLD}{title}{BOLD:#}  {DIM}{}, {status}{DIM:#}", proposal.id)?;
    writeln!(out, "{}\n", printable(&proposal.reason))?;
    let evidence = proposal.evidence.iter().map(|event| {
        [one_line(&event.action, 70), format!("{} {}", one_line(&event.session, 40), event.index)]
    });
    out.text_table(["Evidence", "session and index"], evidence)?;
    let folder = printable(&offer.policy.display().to_string());
    writeln!(out, "\n{BOLD}Diff{BOLD:#} in {folder}\n{}", printable(&offer.diff))?;
    writeln!(out, "{BOLD}Backtest{BOLD:#}\n{}", backtest.sample())?;
    let figures = backtest.figures();
    figures.iter().try_for_each(|(count, what)| writeln!(out, "{:>7}  {what}", grouped(*count)))
}
