//! `snaffle import`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Args;
use snaffle::audit::aura;
use snaffle::{Error, Folders, Layer, PolicyFiles};
use snaffle_data::SourceFile;
use snaffle_event::text::counted;

use super::{Outcome, Output, current_project, existing_path, files};

#[derive(Args)]
#[command(after_help = "Example:
  snaffle import support-agent.yaml")]
pub(super) struct Options {
    /// An AURA profile, in JSON or YAML
    #[arg(value_parser = existing_path)]
    profile: PathBuf,
    /// Replace the file of an earlier import
    #[arg(long)]
    replace: bool,
}

pub(super) fn run(Options { profile, replace }: &Options, out: &mut dyn Output) -> Outcome {
    let text = std::fs::read_to_string(profile)
        .with_context(|| format!("{} cannot be read", profile.display()))?;
    let imported = aura::import(&SourceFile::new(profile.display().to_string(), &text))
        .map_err(Error::from)?;
    ensure!(imported.rules > 0, "{} has no rule that limits anything", profile.display());
    let project = current_project();
    let file = project.policy_folder().join(format!("methodologies/{}.yaml", imported.id));
    ensure!(*replace || !file.exists(), "{} exists; give --replace", file.display());
    let source = SourceFile::new(file.display().to_string(), &imported.text);
    let layer = Layer::of_file("methodologies", source);
    PolicyFiles::read(&Folders::of_user()?, &project, true)?.with_drafts(layer).compile()?;
    files::replace(&file, &imported.text)?;
    writeln!(out, "Wrote {} to {}.", counted(imported.rules as u64, "rule"), file.display())?;
    if !imported.left_out.is_empty() {
        writeln!(out, "Not imported: {}.", imported.left_out.join(", "))?;
    }
    Ok(true)
}
