//! `snaffle audit`.

use std::io::Write;

use clap::Subcommand;
use serde_json::json;
use snaffle::Runtime;
use snaffle_event::text::counted;

use super::{Outcome, output};

#[derive(Subcommand)]
pub(super) enum Command {
    /// Recompute each session's hash chain, and recount the report's figures
    Verify {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

pub(super) fn run(command: &Command, out: &mut dyn Write) -> Outcome {
    let Command::Verify { json } = command;
    let runtime = Runtime::open()?;
    let (result, counts_agree) = (runtime.verify()?, runtime.counts_agree()?);
    let holds = result.breaks.is_empty() && counts_agree;
    if *json {
        let breaks = result
            .breaks
            .iter()
            .map(|at| json!({ "session": at.session, "position": at.position, "cause": at.cause }));
        let breaks: Vec<_> = breaks.collect();
        output::json(
            out,
            &json!({ "ok": holds, "sessions": result.sessions, "records": result.records, "breaks": breaks, "counts_agree": counts_agree }),
        )?;
        return Ok(holds);
    }
    for at in &result.breaks {
        writeln!(
            out,
            "session {}, record {}: {}",
            output::printable(&at.session),
            at.position,
            at.cause
        )?;
    }
    if !counts_agree {
        writeln!(out, "the report's counters differ from a recount of the records")?;
    }
    let verdict =
        if holds { "every chain holds" } else { "the ledger has been altered or damaged" };
    writeln!(
        out,
        "{} in {}: {verdict}.",
        counted(result.records, "record"),
        counted(result.sessions, "session")
    )?;
    Ok(holds)
}
