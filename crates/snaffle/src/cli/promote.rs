//! `snaffle promote`.

use std::fs;

use anyhow::{Context, bail, ensure};
use clap::Args;
use snaffle::{Folders, Layer, PolicyFiles};
use snaffle_data::{SourceFile, did_you_mean};
use snaffle_event::path;

use super::files::{existing, replace};
use super::output::printable;
use super::{Outcome, Output, current_project, test};

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle diff --drafts   See first what they would change
  snaffle promote")]
pub(super) struct Options {
    /// Only the drafts with these names [default: all]
    names: Vec<String>,
    /// Let a draft take the place of the file with its name
    #[arg(long)]
    replace: bool,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let project = current_project();
    let policy = project.policy_folder();
    let folders = Folders::of_user()?;
    let folder = policy.join("drafts");
    let mut drafts = Layer::read_drafts(&folder)?;
    let is_called = |file: &SourceFile, name: &str| {
        [path::stem(&file.name), path::name(&file.name)].contains(&name)
    };
    for name in &options.names {
        if !drafts.files().any(|file| is_called(file, name)) {
            let hint = did_you_mean(name, drafts.files().map(|file| path::stem(&file.name)));
            bail!("there is no draft `{name}` in {}{hint}", folder.display());
        }
    }
    drafts.retain(|file| {
        options.names.is_empty() || options.names.iter().any(|name| is_called(file, name))
    });
    let moves: Vec<_> = drafts
        .placed_files()
        .map(|(folder, file)| (file, policy.join(folder).join(path::name(&file.name))))
        .collect();
    ensure!(!moves.is_empty(), "there are no drafts in {}", folder.display());
    if !options.replace
        && let Some(file) = moves.iter().find_map(|(_, target)| existing(target))
    {
        bail!("a draft would take the place of {}; add --replace if it should", file.display());
    }
    let files = || PolicyFiles::read(&folders, &project, false);
    let mut run = files()?.with_drafts(drafts.clone()).test(|_| true)?;
    if !run.failures.is_empty()
        && let Ok(before) = files()?.test(|_| true)
    {
        // What fails at the same place without the drafts is not their doing.
        run.failures.retain(|now| {
            !before.failures.iter().any(|then| {
                now.place.is_some() && (&then.place, &then.example) == (&now.place, &now.example)
            })
        });
    }
    if !run.failures.is_empty() {
        test::print(&run, out)?;
        bail!("nothing was promoted, because examples fail");
    }

    // Scripts go first, so that no event meets a rule without its script.
    let (scripts, others): (Vec<_>, Vec<_>) =
        moves.into_iter().partition(|(file, _)| path::extension(&file.name) == "rhai");
    for (draft, target) in scripts.into_iter().chain(others) {
        let target = existing(&target).unwrap_or(target);
        // This is the text that was tested, whatever the file holds by now.
        replace(&target, &draft.text.replacen("$schema=../../", "$schema=../", 1))?;
        fs::remove_file(&draft.name)
            .with_context(|| format!("{} cannot be removed", draft.name))?;
        writeln!(out, "Promoted {}", printable(&target.display().to_string()))?;
    }
    Ok(true)
}
