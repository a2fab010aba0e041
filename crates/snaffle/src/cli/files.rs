//! How commands read their input, and write the files that people also edit.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use snaffle_policy::FileType;

/// The file, or for `-`, stdin.
pub(super) fn open_or_stdin(file: &Path) -> io::Result<Box<dyn io::Read>> {
    Ok(if file == Path::new("-") { Box::new(io::stdin()) } else { Box::new(fs::File::open(file)?) })
}

/// What git prints in `folder`.
pub(super) fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    let run = Command::new("git").args(arguments).current_dir(folder).output();
    let run = run.context("git cannot be run")?;
    ensure!(run.status.success(), "git says: {}", String::from_utf8_lossy(&run.stderr).trim());
    Ok(String::from_utf8_lossy(&run.stdout).into_owned())
}

/// Replaces a file in one step, through any link, and keeps its permissions.
pub(super) fn replace(file: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        let Ok(real) = fs::canonicalize(file) else {
            fs::create_dir_all(file.parent().unwrap_or(file))?;
            return fs::write(file, text);
        };
        let mut new = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(&real))?;
        new.write_all(text.as_bytes())?;
        new.as_file().set_permissions(fs::metadata(&real)?.permissions())?;
        new.persist(&real).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("{} cannot be written", file.display()))
}

/// The file, or its twin with the other spelling of `.yaml`, if either exists.
pub(super) fn existing(file: &Path) -> Option<PathBuf> {
    let is_yaml = file.extension().is_some_and(|extension| extension != "rhai");
    let spellings: &[&str] = if is_yaml { &["yaml", "yml"] } else { &[] };
    let twins = spellings.iter().map(|extension| file.with_extension(extension));
    twins.chain([file.to_owned()]).find(|file| file.symlink_metadata().is_ok())
}

/// Writes a policy file at `name` within `policy`, linked to a schema that editors complete it from.
pub(super) fn write_linked(
    policy: &Path,
    name: &str,
    kind: FileType,
    text: &str,
) -> Result<PathBuf> {
    let schema = format!("schemas/{kind}.json");
    replace(&policy.join(&schema), &format!("{:#}\n", kind.schema()))?;
    let file = policy.join(name);
    let up = "../".repeat(name.matches('/').count());
    replace(&file, &format!("# yaml-language-server: $schema={up}{schema}\n{text}"))?;
    Ok(file)
}
