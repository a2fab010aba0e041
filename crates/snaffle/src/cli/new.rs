//! `snaffle new` and `snaffle schema`.

use anyhow::{bail, ensure};
use clap::Args;
use clap::builder::PossibleValuesParser;
use snaffle_policy::FileType;

use super::files::{existing, write_linked};
use super::{Outcome, Output, current_project};

const METHODOLOGY: &str = include_str!("methodology.yaml");
const EXTENSION: &str = "id: NAME\nextend: true                       # what you write here is added to the built-in methodology\n";

#[derive(Args)]
#[command(after_help = "Example:
  snaffle new release-safety")]
pub(super) struct Options {
    /// Its id, such as release-safety
    #[arg(value_parser = id)]
    id: String,
    /// Write it to .snaffle/drafts/, where it does nothing until it is promoted
    #[arg(long)]
    draft: bool,
}

#[derive(Args)]
#[command(after_help = "Example:
  snaffle schema methodology > methodology.schema.json")]
pub(super) struct SchemaOptions {
    /// The kind of file
    #[arg(value_parser = PossibleValuesParser::new(FileType::ALL.iter().map(|kind| kind.name())))]
    kind: String,
}

fn id(argument: &str) -> anyhow::Result<String> {
    let is_plain = argument.starts_with(char::is_alphabetic)
        && argument.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    ensure!(is_plain, "use letters, digits, `-` and `_`, and start with a letter");
    Ok(argument.to_owned())
}

pub(super) fn run(Options { id, draft }: &Options, out: &mut dyn Output) -> Outcome {
    let policy = current_project().policy_folder();
    let name = format!("{}methodologies/{id}.yaml", if *draft { "drafts/" } else { "" });
    if let Some(file) = existing(&policy.join(&name)) {
        bail!("{} already exists, and is left unchanged", file.display());
    }
    // The scaffold would replace a built-in methodology, and so drop its rules.
    let is_built_in = snaffle::built_in().methodologies.iter().any(|known| known.id == *id);
    let text = if is_built_in { EXTENSION } else { METHODOLOGY }.replacen("NAME", id, 1);
    let file = write_linked(&policy, &name, FileType::Methodology, &text)?;
    let (state, flag) = if *draft {
        ("It does nothing until a person runs `snaffle promote`.", " --drafts")
    } else if is_built_in {
        ("It adds to the built-in methodology.", "")
    } else {
        ("Its sample rule, against editing lock files by hand, is in force now.", "")
    };
    writeln!(out, "Wrote {}. {state}", file.display())?;
    writeln!(out, "Edit it, then run `snaffle test {id}{flag}`.")?;
    Ok(true)
}

pub(super) fn schema(options: &SchemaOptions, out: &mut dyn Output) -> Outcome {
    for kind in FileType::ALL.iter().filter(|kind| kind.name() == options.kind) {
        writeln!(out, "{:#}", kind.schema())?;
    }
    Ok(true)
}
