//! `snaffle plan`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use clap::Subcommand;
use snaffle::plans::{self, Plan, PlanFormat, PlanReport, Remark};
use snaffle::{Audit, Error, Order, Runtime};
use snaffle_event::text::counted;

use super::files::git;
use super::orders::Recipient;
use super::output::{self, BOLD, DIM, printable};
use super::{Outcome, Output, Person, current_project, duration, existing_path};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  snaffle plan new 'Add tax to the cart' --age
  snaffle plan check docs/plans/tax.md
  snaffle plan close docs/plans/tax.md --audited 'Read the diff, and tried three rates'")]
pub(super) enum Command {
    /// Start a plan
    New {
        /// What it is to reach
        #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
        title: String,
        /// Write an AGE plan in docs/plans/, and not task_plan.md, findings.md and progress.md
        #[arg(long)]
        age: bool,
    },
    /// Say whether a plan claims completion, and what is wrong with it
    Check {
        /// The plan [default: the active task_plan.md]
        #[arg(value_parser = existing_path)]
        file: Option<PathBuf>,
        /// The earlier version to compare it with [default: the one in git's HEAD]
        #[arg(long, value_name = "FILE", value_parser = existing_path)]
        before: Option<PathBuf>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Make a plan a session's own
    Use {
        /// The plan [default: the active task_plan.md]
        #[arg(value_parser = existing_path)]
        file: Option<PathBuf>,
        #[command(flatten)]
        recipient: Recipient,
    },
    /// Let a session have no plan
    Clear(Recipient),
    /// Pin a plan's goal and gates, so that agents can tick them and not change them
    Attest {
        /// The plan [default: the active task_plan.md]
        #[arg(value_parser = existing_path)]
        file: Option<PathBuf>,
        #[command(flatten)]
        person: Person,
    },
    /// State what an audit has found. An agent that wrote none of the work runs this, and the hook records it
    Audit {
        /// The plan
        #[arg(value_parser = existing_path)]
        file: PathBuf,
        /// What you looked at and ran
        #[arg(
            long,
            value_name = "TEXT",
            allow_hyphen_values = true,
            required_unless_present = "remaining"
        )]
        evidence: Option<String>,
        /// Something that is not done, which fails the audit. Give it once for each
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        remaining: Vec<String>,
    },
    /// Run a plan's gates and, after a passed audit, mark it complete
    Close {
        /// The plan [default: the active task_plan.md]
        #[arg(value_parser = existing_path)]
        file: Option<PathBuf>,
        /// You have audited the work yourself, and this is your evidence
        #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        audited: Option<String>,
        /// How long each gate's command may take
        #[arg(long, value_name = "TIME", default_value = "30m", value_parser = duration)]
        timeout: Duration,
        #[command(flatten)]
        person: Person,
    },
}

fn chosen(file: &Option<PathBuf>) -> anyhow::Result<PathBuf> {
    if let Some(file) = file {
        return Ok(file.clone());
    }
    plans::active(Path::new(&current_project().root))?
        .context("this project has no task_plan.md; name the plan's file")
}

pub(super) fn run(command: &Command, out: &mut dyn Output) -> Outcome {
    match command {
        Command::New { title, age } => {
            let format = if *age { PlanFormat::Age } else { PlanFormat::Pwf };
            let files = scaffold(Path::new(&current_project().root), title, format)?;
            files.iter().try_for_each(|file| writeln!(out, "Wrote {}", file.display()))?;
        }
        Command::Check { file, before, json } => {
            return check(&chosen(file)?, before.as_deref(), *json, out);
        }
        Command::Use { file, recipient } => {
            let file = dunce::canonicalize(chosen(file)?)?.to_string_lossy().into_owned();
            return recipient.give(Order::UsePlan { file: Some(file) }, out);
        }
        Command::Clear(recipient) => return recipient.give(Order::UsePlan { file: None }, out),
        Command::Attest { file, person } => {
            let file = chosen(file)?;
            Runtime::open()?.attest_plan(&file, person.by()?)?;
            let gates = counted(plans::read(&file)?.summary().terms.gates.len() as u64, "gate");
            writeln!(out, "Attested the goal and {gates} of {}.", file.display())?;
        }
        Command::Audit { remaining, .. } => {
            match &remaining[..] {
                [] => writeln!(out, "Audit: passed")?,
                left => writeln!(out, "Audit: failed. Remaining: {}", printable(&left.join("; ")))?,
            }
            out.for_agents_only("A person uses `snaffle plan close --audited`.")?;
        }
        Command::Close { file, audited, timeout, person } => {
            let file = chosen(file)?;
            let by = person.by()?;
            let audit = audited.clone().map(|evidence| Audit {
                by: by.name.clone(),
                passed: true,
                evidence,
                ..Audit::default()
            });
            let mut starts =
                |command: &str| drop(writeln!(out, "{DIM}Running {}{DIM:#}", printable(command)));
            let obstacles = Runtime::open()?.close_plan(&file, audit, by, *timeout, &mut starts)?;
            let state = if obstacles.is_empty() { "closed." } else { "not closed:" };
            writeln!(out, "{} is {state}", file.display())?;
            obstacles.iter().try_for_each(|obstacle| writeln!(out, "  {}", printable(obstacle)))?;
            return Ok(obstacles.is_empty());
        }
    }
    Ok(true)
}

/// An unused path in `folder`, named by today's date and `title`. Without an `ending` it is a folder's, and is ASCII.
pub(super) fn dated(root: &Path, folder: &str, title: &str, ending: &str) -> PathBuf {
    let is_folder = ending.is_empty();
    let is_kept = |c: char| if is_folder { c.is_ascii_alphanumeric() } else { c.is_alphanumeric() };
    let words = title.split(|c| !is_kept(c)).filter(|word| !word.is_empty());
    let slug: String = words.take(6).map(|word| format!("-{:.20}", word.to_lowercase())).collect();
    let names = (1..).map(|number| match number {
        1 => format!("{}{slug}{ending}", plans::today()),
        _ => format!("{}{slug}-{number}{ending}", plans::today()),
    });
    names.map(|name| root.join(folder).join(name)).find(|path| !path.exists()).unwrap_or_default()
}

/// No file is replaced: where the top folder has a plan's files, the new ones get a folder of their own.
fn scaffold(root: &Path, title: &str, format: PlanFormat) -> anyhow::Result<Vec<PathBuf>> {
    let files = plans::scaffold(format, title, &plans::today());
    let is_taken =
        root.join(".planning").exists() || files.iter().any(|(name, _)| root.join(name).exists());
    let folder = if is_taken { dated(root, ".planning", title, "") } else { root.to_owned() };
    let write = |(name, text): (&str, String)| {
        let file = if name.is_empty() {
            dated(root, "docs/plans", title, ".md")
        } else {
            folder.join(name)
        };
        let written = fs::create_dir_all(file.parent().unwrap_or(root))
            .and_then(|()| File::create_new(&file)?.write_all(text.as_bytes()));
        written.with_context(|| format!("{} cannot be written", file.display())).map(|()| file)
    };
    files.into_iter().map(write).collect()
}

/// The plan as it was last committed, if it was.
fn committed(file: &Path) -> Option<Plan> {
    let file = dunce::canonicalize(file).ok()?;
    let name = format!("HEAD:./{}", file.file_name()?.to_str()?);
    Some(Plan::read(&git(file.parent()?, &["cat-file", "blob", &name]).ok()?))
}

fn check(file: &Path, before: Option<&Path>, as_json: bool, out: &mut dyn Output) -> Outcome {
    let plan = plans::read(file)?;
    let mut report = plan.check();
    let earlier = before.map(plans::read).transpose()?.or_else(|| committed(file));
    report.problems.extend(earlier.iter().flat_map(|earlier| plan.changes_from(earlier)));
    match Runtime::open().and_then(|runtime| runtime.plan_breaches(file, &plan)) {
        Ok(breaches) => report.problems.extend(breaches),
        // Where there is no ledger to hold an attestation, there is none.
        Err(Error::Elsewhere(_) | Error::NoHome) => {}
        Err(error) => {
            output::complain(&anyhow!(error).context("an attestation was not looked for"))
        }
    }
    report.problems.sort_by_key(|remark| remark.line);
    if as_json {
        out.json(&report)?
    } else {
        show(file, &report, out)?
    }
    Ok(report.problems.is_empty())
}

fn show(file: &Path, report: &PlanReport, out: &mut dyn Output) -> std::io::Result<()> {
    let name = printable(&file.to_string_lossy());
    for (label, remarks) in [("", &report.problems), ("advice: ", &report.advice)] {
        let style = if label.is_empty() { BOLD } else { DIM };
        for Remark { line, message, .. } in remarks {
            writeln!(out, "{style}{name}:{line}:{style:#} {label}{}", printable(message))?;
        }
    }
    let claim = match (report.claims_complete, report.problems.is_empty()) {
        _ if report.format == PlanFormat::Unrecognised => return Ok(()),
        (true, true) => "is complete",
        (true, false) => "claims completion, and is not complete",
        (false, _) => "does not claim completion",
    };
    let problems = counted(report.problems.len() as u64, "problem");
    let PlanReport { format, done, open, .. } = report;
    writeln!(out, "The plan ({format}) {claim}: {done} done, {open} open, {problems}.")
}
