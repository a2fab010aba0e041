//! `snaffle diff`.

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::{Context, Result, ensure};
use clap::Args;
use serde_json::json;
use snaffle::{Comparison, Folders, Layer, Policy, PolicyFiles, Project, Runtime, VerdictChange};
use snaffle_event::text::{counted, one_line};

use super::files::{git, replace};
use super::output::{self, BOLD, DIM, printable, style_of};
use super::{Outcome, Output, PolicyOptions, existing_path, recordings};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle diff                       Your edits since the last commit, on this project's stored sessions
  snaffle diff --drafts              The drafts, against the policy in force
  snaffle diff --base main logs/     This branch's policy, on event files or transcripts")]
pub(super) struct Options {
    /// Event files, transcripts or folders of them [default: this project's sessions in the ledger]
    #[arg(value_name = "PATH", value_parser = existing_path)]
    paths: Vec<PathBuf>,
    /// Use the stored sessions of all projects
    #[arg(long, conflicts_with = "paths")]
    all: bool,
    /// The old policy is the project's at this git revision [default: HEAD]
    #[arg(long, value_name = "REVISION", conflicts_with = "old")]
    base: Option<String>,
    /// The old policy is in this folder, or in its .snaffle/
    #[arg(long, value_name = "FOLDER", value_parser = existing_path)]
    old: Option<PathBuf>,
    /// The new policy is in this folder, or in its .snaffle/ [default: the project's, as it is]
    #[arg(long, value_name = "FOLDER", value_parser = existing_path, conflicts_with = "drafts")]
    new: Option<PathBuf>,
    /// Exit with 1 if any verdict changes
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let project = options.policy.project();
    let (old, old_name) = options.old_policy(&project).context("the old policy cannot be used")?;
    let new = match &options.new {
        Some(folder) => in_named_folder(folder, &project)?,
        None => options.policy.compile()?.policy,
    };
    let mut comparison = Comparison::new(old, new);
    let mut changes = Vec::new();
    let mut is_whole = true;
    if options.paths.is_empty() {
        let mut has_others = false;
        output::busy("Replaying the ledger", || {
            Runtime::open()?.records(|record| {
                if options.all || record.observation.project() == project.repository {
                    changes.extend(comparison.stored(&record.observation)?);
                } else {
                    has_others = true;
                }
                Ok::<_, snaffle::Error>(())
            })
        })?;
        let hint = if has_others { ", or add --all for those of other projects" } else { "" };
        ensure!(
            comparison.events() > 0,
            "the ledger has no sessions of this project; name event files or transcripts{hint}"
        );
    } else {
        let read = recordings::for_each_event(&options.paths, UNIX_EPOCH, |event, _| {
            changes.extend(comparison.event(event)?);
            Ok(())
        });
        is_whole = read?.confirm()?;
    }

    let events = comparison.events();
    let sessions = comparison.sessions();
    let out: &mut dyn Output = &mut BufWriter::new(out);
    if options.json {
        out.json(&json!({ "events": events, "sessions": sessions, "changes": changes }))?;
    } else {
        print(&changes, out)?;
        let verdicts = counted(changes.len() as u64, "verdict");
        let events = counted(events, "event");
        let sessions = counted(sessions as u64, "session");
        writeln!(out, "{verdicts} changed in {events} of {sessions}, against {old_name}.")?;
    }
    out.flush()?;
    Ok(is_whole && (changes.is_empty() || !options.exit_code))
}

impl Options {
    /// The old policy, and what to call it.
    fn old_policy(&self, project: &Project) -> Result<(Policy, String)> {
        let trusted = self.policy.trust || Folders::of_user()?.trusted_commands(project).is_some();
        if let Some(folder) = &self.old {
            let name = printable(&folder.display().to_string());
            return Ok((in_named_folder(folder, project)?, name));
        } else if self.base.is_none() && (self.policy.drafts || self.new.is_some()) {
            let policy = in_folder(&project.policy_folder(), project, trusted)?;
            return Ok((policy, "the policy in force".into()));
        }
        let copy = tempfile::tempdir()?;
        let revision = self.base.as_deref().unwrap_or("HEAD");
        let name = match check_out(project, revision, copy.path()) {
            Err(error) if self.base.is_some() => return Err(error),
            Ok(files) if files > 0 => format!("the policy at {}", printable(revision)),
            _ => "no project policy".into(),
        };
        Ok((in_folder(&copy.path().join(".snaffle"), project, trusted)?, name))
    }
}

/// An empty folder stands for no project policy. One with only other files is a mistake.
fn in_named_folder(folder: &Path, project: &Project) -> Result<Policy> {
    let inner = folder.join(".snaffle");
    let is_policy = inner.is_dir()
        || Layer::read("", folder, true)?.files().next().is_some()
        || folder.read_dir()?.next().is_none();
    ensure!(is_policy, "{} holds no policy files", folder.display());
    in_folder(if inner.is_dir() { &inner } else { folder }, project, true)
}

fn in_folder(folder: &Path, project: &Project, trust: bool) -> Result<Policy> {
    let project = Project { policy: Some(folder.to_owned()), ..project.clone() };
    Ok(PolicyFiles::read(&Folders::of_user()?, &project, trust)?.compile()?.policy)
}

/// Copies the project's policy files at `revision` into `target`, and gives their number.
fn check_out(project: &Project, revision: &str, target: &Path) -> Result<usize> {
    let policy = project.policy_folder();
    let git = |arguments: &[&str]| git(policy.parent().unwrap_or(&policy), arguments);
    let names =
        git(&["ls-tree", "-r", "-z", "--name-only", "--end-of-options", revision, ".snaffle"])?;
    let mut names: Vec<_> = names.split_terminator('\0').collect();
    names.retain(|name| name.starts_with(".snaffle/") && !name.contains("/../"));
    for name in &names {
        replace(&target.join(name), &git(&["cat-file", "blob", &format!("{revision}:./{name}")])?)?;
    }
    Ok(names.len())
}

fn print(changes: &[VerdictChange], out: &mut dyn Output) -> Result<()> {
    let mut by_rule: BTreeMap<&str, [u64; 2]> = BTreeMap::new();
    for change in changes {
        let VerdictChange { session, index, action, old, new, .. } = change;
        let [before, after] = [old.decision, new.decision]
            .map(|decision| format!("{style}{decision}{style:#}", style = style_of(decision)));
        let action = printable(&one_line(action, 100));
        let event = format!("{} {index}", printable(session));
        writeln!(out, "{before} -> {after}  {BOLD}{action}{BOLD:#}  {DIM}{event}{DIM:#}")?;
        for (column, sign, own, other) in [(0, '-', old, new), (1, '+', new, old)] {
            for (rule, level) in &own.rules {
                if other.rules.get(rule) != Some(level) {
                    writeln!(out, "  {sign} {} ({level})", printable(rule))?;
                    by_rule.entry(rule).or_default()[column] += 1;
                }
            }
        }
    }
    let rows = by_rule
        .iter()
        .map(|(rule, [gone, new])| [(*rule).to_owned(), gone.to_string(), new.to_string()]);
    out.table(["Rule", "Gone", "New"], rows)?;
    Ok(write!(out, "{}", if changes.is_empty() { "" } else { "\n" })?)
}
