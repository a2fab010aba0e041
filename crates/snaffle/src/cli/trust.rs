//! `snaffle trust`.

use std::io::Write;
use std::path::Path;

use snaffle::{Folders, Project};

use super::Outcome;

pub(super) fn run(out: &mut dyn Write) -> Outcome {
    let project = Project::at(Path::new("."));
    Folders::of_user()?.trust(&project)?;
    writeln!(
        out,
        "Trusted {} and its worktrees. Its policy now applies in full.",
        project.repository
    )?;
    Ok(true)
}
