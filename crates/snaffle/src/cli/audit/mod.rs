//! `snaffle audit`.

mod show;
mod verify;

use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use clap::{Args, Subcommand, ValueEnum};
use snaffle::Runtime;
use snaffle::audit::{Restored, aura};
use snaffle_event::text::counted;

use super::{Outcome, Output, chosen_session, duration, existing_path, output};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  snaffle audit verify
  snaffle audit show                                     The latest session of this project
  snaffle audit backup ledger-backup.db
  snaffle audit export --format bundle > audit.jsonl
  snaffle audit verify audit.jsonl --key \"$(snaffle audit key)\"")]
pub(super) enum Command {
    /// Check the ledger, a bundle or an AURA log, and say where it does not hold
    Verify(verify::Options),
    /// Sign that you know of the breaks that `verify` finds, such as after a power cut
    Accept,
    /// Print the public key that checks this ledger's signatures
    Key,
    /// Report on one session: the rules that were declared, against what was observed
    Show {
        /// The session's id [default: this project's latest]
        session: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show how two sessions differ
    Compare {
        /// The first session's id
        a: String,
        /// The second's
        b: String,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write records to stdout
    Export(Export),
    /// Copy the ledger and its proofs into one file, also while agents work
    Backup {
        /// The file to make
        file: PathBuf,
    },
    /// Replace the ledger with a backup, and set the present one aside
    Restore {
        /// A file that `backup` has made, or a copy of a ledger
        #[arg(value_parser = existing_path)]
        file: PathBuf,
    },
    /// Remove old sessions, keep their chains verifiable, and give the space back
    Prune {
        /// The age of a session's last event, such as 90d [default: `retention` in runtime.yaml]
        #[arg(long, value_name = "TIME", value_parser = duration)]
        older_than: Option<Duration>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub(super) struct Export {
    /// The sessions' ids [default: all]
    sessions: Vec<String>,
    /// The form of the output
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// A line for each record
    Jsonl,
    /// The same with the policies, signed
    Bundle,
    /// One session as AURA's log
    Aura,
    /// A line of OTLP for each span
    #[cfg(feature = "otlp")]
    Otlp,
}

pub(super) fn run(command: &Command, out: &mut dyn Output) -> Outcome {
    match command {
        Command::Verify(options) => return verify::run(options, out),
        Command::Accept => verify::accept(out)?,
        Command::Key => writeln!(out, "{}", Runtime::open()?.public_key()?)?,
        Command::Show { session, json } => return show::receipt(session.as_deref(), *json, out),
        Command::Compare { a, b, json } => return show::comparison(a, b, *json, out),
        Command::Export(options) => export(options)?,
        Command::Backup { file } => {
            output::busy("Copying", || Runtime::open()?.back_up(file))?;
            let file = file.display();
            writeln!(out, "Backed up to {file}. `snaffle audit restore` brings it back.")?;
        }
        Command::Restore { file } => return restore(file, out),
        Command::Prune { older_than, json } => {
            let runtime = Runtime::open()?;
            let age = older_than.or(runtime.retention());
            let age = age.context("give --older-than, or set `retention` in runtime.yaml")?;
            let pruned = output::busy("Pruning", || runtime.prune_and_shrink(age))?;
            if *json {
                out.json(&pruned)?;
            } else {
                let records = counted(pruned.records, "record");
                writeln!(out, "Pruned {records} of {}.", counted(pruned.sessions, "session"))?;
                for session in &pruned.kept {
                    writeln!(out, "Kept {}, which does not verify.", output::printable(session))?;
                }
            }
        }
    }
    Ok(true)
}

fn restore(file: &Path, out: &mut dyn Output) -> Outcome {
    let Restored { set_aside, sessions_cut, audit } =
        output::busy("Restoring", || Runtime::open()?.restore(file))?;
    let records = counted(audit.chains.records, "record");
    writeln!(out, "Restored {records} of {}.", counted(audit.chains.sessions, "session"))?;
    writeln!(out, "The ledger as it was is in {}.", set_aside.display())?;
    if sessions_cut > 0 {
        let sessions = counted(sessions_cut as u64, "session");
        writeln!(
            out,
            "The backup lacks later records of {sessions}. `snaffle audit verify` lists each as accepted."
        )?;
    }
    if !audit.ok {
        writeln!(out, "What was restored does not verify; see `snaffle audit verify`.")?;
    }
    Ok(audit.ok)
}

/// The bytes go out as they are, since a filter for colours would break their hashes.
fn export(Export { sessions, format }: &Export) -> anyhow::Result<()> {
    let runtime = Runtime::open()?;
    let out: &mut dyn Output = &mut BufWriter::new(std::io::stdout().lock());
    match (format, &sessions[..]) {
        (Format::Jsonl | Format::Bundle, _) => {
            runtime.export::<anyhow::Error>(sessions, *format == Format::Bundle, out)?
        }
        (Format::Aura, [_, _, ..]) => bail!("an AURA log holds one session"),
        (Format::Aura, _) => {
            let session = chosen_session(&runtime, sessions.first().map(String::as_str))?;
            aura::export(&runtime.records_of(&session)?, out)?;
        }
        #[cfg(feature = "otlp")]
        (Format::Otlp, _) => runtime.records::<anyhow::Error>(|record| {
            use snaffle::audit::otlp;
            if sessions.is_empty() || sessions.contains(&record.observation.session) {
                out.json(&otlp::request(vec![otlp::span(&record)]))?;
            }
            Ok(())
        })?,
    }
    Ok(out.flush()?)
}
