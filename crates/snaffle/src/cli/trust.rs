//! `snaffle trust`.

use std::io;
use std::path::Path;

use clap::Args;
use snaffle::{Compiled, Folders, PolicyFiles};

use super::output::printable;
use super::{Outcome, Output, current_project};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle trust
  snaffle trust --undo")]
pub(super) struct Options {
    /// Take the trust back
    #[arg(long)]
    undo: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let folders = Folders::of_user()?;
    let project =
        folders.project_with_removed_policy(Path::new(".")).unwrap_or_else(current_project);
    let repository = &project.repository;
    if options.undo {
        folders.distrust(&project)?;
        writeln!(out, "{repository} is not trusted. Its policy can only tighten the others.")?;
        return Ok(true);
    }
    let before = PolicyFiles::read(&folders, &project, false).and_then(|files| files.compile());
    let commands = folders.trust(&project)?;
    writeln!(out, "Trusted {repository} and its worktrees. Its policy now applies in full.")?;
    if let Ok(Compiled { policy, .. }) = before {
        for loosened in policy.withheld.iter().chain(&policy.waiting) {
            writeln!(out, "  now in force: {}", printable(loosened))?;
        }
    }
    list_commands(&commands, out)?;
    Ok(true)
}

pub(super) fn list_commands(commands: &[String], out: &mut dyn Output) -> io::Result<()> {
    commands.iter().try_for_each(|command| writeln!(out, "  may run {}", printable(command)))
}
