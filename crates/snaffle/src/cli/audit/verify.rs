//! `snaffle audit verify` and `accept`.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use snaffle::Runtime;
use snaffle::audit::{self, Break, PublicKey, aura};
use snaffle_event::text::{counted, grouped};

use crate::cli::files::open_or_stdin;
use crate::cli::output::{self, printable};
use crate::cli::{Outcome, Output, existing_path};

const BREAKS_SHOWN: usize = 50;

#[derive(Args)]
pub(in crate::cli) struct Options {
    /// A bundle or an AURA log to check, in place of the ledger
    #[arg(value_parser = existing_path)]
    file: Option<PathBuf>,
    /// Check only this session
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    session: Option<String>,
    /// A public key to trust, or a file with one [default: the ledger's own]
    #[arg(long, value_name = "KEY", value_parser = public_key)]
    key: Vec<PublicKey>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn public_key(given: &str) -> Result<PublicKey, &'static str> {
    std::fs::read_to_string(given).as_deref().unwrap_or(given).parse()
}

fn list(breaks: &[Break], label: &str, out: &mut dyn Output) -> io::Result<()> {
    for Break { session, position, cause } in breaks.iter().take(BREAKS_SHOWN) {
        writeln!(out, "{label}session {}, record {position}: {cause}", printable(session))?;
    }
    if breaks.len() > BREAKS_SHOWN {
        writeln!(out, "and {} more, which --json lists", breaks.len() - BREAKS_SHOWN)?;
    }
    Ok(())
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    if let Some(file) = &options.file {
        return of_file(file, options, out)
            .with_context(|| format!("{} cannot be verified", file.display()));
    }
    let audit = output::busy("Verifying", || {
        Runtime::open()?.verify(options.session.as_deref(), &options.key)
    })?;
    let chains = &audit.chains;
    if let Some(session) = &options.session
        && *chains == Default::default()
    {
        return Err(snaffle::Error::NoSession(session.clone()).into());
    } else if options.json {
        return Ok(out.json(&audit).map(|()| audit.ok)?);
    }
    list(&chains.breaks, "", out)?;
    list(&chains.accepted, "accepted: ", out)?;
    for hash in &audit.altered_policies {
        writeln!(out, "the stored text of the policy {} was changed", printable(hash))?;
    }
    if audit.counts_agree == Some(false) {
        writeln!(out, "the report's counters differ from a recount of the records")?;
    }
    if audit.ok && chains.sessions == 0 {
        writeln!(out, "The ledger {} holds no records.", snaffle::Setup::of_user()?.ledger())?;
        return Ok(true);
    }
    let verdict =
        if audit.ok { "every chain holds" } else { "the ledger has been altered or damaged" };
    sum_up(chains.records, chains.sessions, verdict, out)?;
    for (count, what) in [(chains.unsigned, "Not yet under a signature"), (chains.pruned, "Pruned")]
    {
        if audit.ok && count > 0 {
            writeln!(out, "{what}: {}.", grouped(count))?;
        }
    }
    Ok(audit.ok)
}

fn sum_up(records: u64, sessions: u64, verdict: &str, out: &mut dyn Output) -> io::Result<()> {
    writeln!(out, "{} in {}: {verdict}.", counted(records, "record"), counted(sessions, "session"))
}

fn of_file(file: &Path, options: &Options, out: &mut dyn Output) -> Outcome {
    let mut rest = BufReader::new(open_or_stdin(file)?);
    let mut first = Vec::new();
    while first.trim_ascii().is_empty() && rest.read_until(b'\n', &mut first)? > 0 {}
    let whole = first.as_slice().chain(rest);
    if audit::is_bundle(&first) {
        let hint = "give --key, with what `snaffle audit key` prints where it was made";
        ensure!(!options.key.is_empty(), hint);
        let bundle = audit::verify_bundle(whole, &options.key)?;
        if options.json {
            return Ok(out.json(&bundle).map(|()| bundle.ok)?);
        }
        list(&bundle.breaks, "", out)?;
        let verdict = match bundle.is_signed {
            true if bundle.ok => "every chain holds, and the key has signed it",
            true => "the key has signed it, but a chain does not hold",
            false => "it was changed or cut, or another key has signed it",
        };
        sum_up(bundle.records, bundle.sessions, verdict, out)?;
        return Ok(bundle.ok);
    }
    let is_aura = snaffle_event::parse_json::<serde_json::Value>(&first)
        .is_ok_and(|row| !row["event_id"].is_null());
    ensure!(
        is_aura,
        "it is neither a bundle, as `snaffle audit export --format bundle` writes, nor an AURA log"
    );
    ensure!(options.key.is_empty(), "it is an AURA log, which has no signature for --key to check");
    let log = aura::verify(whole)?;
    match &log.problem {
        _ if options.json => out.json(&log)?,
        Some((line, cause)) => writeln!(out, "line {line}: {}", printable(cause))?,
        None => {
            let open_end = " It has no `session.close`, so its tail may have been cut.";
            let end = if log.is_closed { "" } else { open_end };
            writeln!(out, "{} of AURA's: the chain holds.{end}", counted(log.events, "event"))?;
        }
    }
    Ok(log.ok)
}

pub(super) fn accept(out: &mut dyn Output) -> anyhow::Result<()> {
    let runtime = Runtime::open()?;
    let breaks = output::busy("Verifying", || runtime.verify(None, &[]))?.chains.breaks;
    if breaks.is_empty() {
        return Ok(writeln!(out, "Every chain holds, so there is nothing to accept.")?);
    }
    runtime.accept(&breaks)?;
    list(&breaks, "accepted: ", out)?;
    let breaks = counted(breaks.len() as u64, "break");
    Ok(writeln!(out, "Accepted {breaks}. `snaffle audit verify` will go on listing each.")?)
}
