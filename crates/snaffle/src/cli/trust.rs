//! `snaffle trust`.

use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use snaffle::{Folders, PolicyFiles, Project};

use super::Outcome;
use super::output::printable;

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle trust
  snaffle trust --undo")]
pub(super) struct Options {
    /// Take the trust back
    #[arg(long)]
    undo: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let here = Path::new(".");
    let folders = Folders::of_user()?;
    let project = folders.project_with_removed_policy(here).unwrap_or_else(|| Project::at(here));
    if options.undo {
        folders.distrust(&project)?;
        writeln!(
            out,
            "{} is not trusted. Its policy can only tighten the others.",
            project.repository
        )?;
        return Ok(true);
    }
    let so_far = PolicyFiles::read(&folders, &project, false).and_then(|files| files.compile());
    let commands = folders.trust(&project)?;
    writeln!(
        out,
        "Trusted {} and its worktrees. Its policy now applies in full.",
        project.repository
    )?;
    for loosened in so_far
        .iter()
        .flat_map(|compiled| compiled.policy.withheld.iter().chain(&compiled.policy.waiting))
    {
        writeln!(out, "  now in force: {}", printable(loosened))?;
    }
    list_commands(&commands, out)?;
    Ok(true)
}

pub(super) fn list_commands(commands: &[String], out: &mut dyn Write) -> io::Result<()> {
    commands.iter().try_for_each(|command| writeln!(out, "  may run {}", printable(command)))
}
