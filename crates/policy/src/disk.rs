//! Lists and reads a policy's files, within limits.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use snaffle_data::{Problem, SourceFile};

/// The largest policy file that is read.
pub const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_DEPTH: usize = 8;
/// How long an editor may take between emptying a file and writing it.
const SAVING: Duration = Duration::from_millis(25);

/// The files in `folder` and in the folders below it, in order of name.
pub(crate) fn list_deep(folder: &Path, trusted: bool) -> Result<Vec<PathBuf>, Problem> {
    collect(folder, trusted, 0)
}

fn collect(folder: &Path, trusted: bool, depth: usize) -> Result<Vec<PathBuf>, Problem> {
    refuse_link(folder, trusted)?;
    if depth > MAX_DEPTH {
        let why = format!("it lies more than {MAX_DEPTH} folders deep");
        return Err(Problem::in_file(folder.display().to_string(), why));
    }
    let mut files = Vec::new();
    for entry in list(folder)? {
        if is_policy_file(&entry) {
            files.push(entry);
        } else if entry.is_dir() {
            files.extend(collect(&entry, trusted, depth + 1)?);
        }
    }
    Ok(files)
}

/// Git leaves an empty folder for a submodule that has not been fetched, which would pass for an empty policy.
fn refuse_unfetched(folder: &Path) -> Result<(), Problem> {
    let Some(root) = folder.ancestors().skip(1).find(|above| above.join(".git").exists()) else {
        return Ok(());
    };
    let modules = root.join(".gitmodules");
    if modules.is_symlink() {
        return Ok(());
    }
    let Ok(modules) = read_once(&modules) else { return Ok(()) };
    let names_folder = |line: &str| {
        line.split_once('=').is_some_and(|(key, value)| {
            key.trim() == "path" && root.join(value.trim().trim_matches('"')) == folder
        })
    };
    let Some(index) = modules.text.lines().position(names_folder) else { return Ok(()) };
    let why =
        "this submodule holds policy, and has not been fetched; run `git submodule update --init`";
    Err(modules.problem_at_line(index + 1, 1, why))
}

/// An error quotes the file, so a stranger's link must not lead to a private one.
fn refuse_link(path: &Path, trusted: bool) -> Result<(), Problem> {
    if !trusted && path.is_symlink() {
        let why = "it is a link, and the project is not trusted; see `snaffle trust`";
        return Err(Problem::in_file(path.display().to_string(), why));
    }
    Ok(())
}

pub(crate) fn is_policy_file(path: &Path) -> bool {
    is_yaml(path) || extension(path).as_deref() == Some("rhai")
}

/// The folder's entries in order of name, without editors' hidden files.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !folder.is_symlink() => {
            return Ok(Vec::new());
        }
        entries => entries
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .map_err(|error| unreadable(folder, &error))?,
    };
    if entries.is_empty() {
        refuse_unfetched(folder)?;
    }
    let visible =
        entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

pub(crate) fn is_yaml(path: &Path) -> bool {
    matches!(extension(path).as_deref(), Some("yaml" | "yml"))
}

pub(crate) fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

pub(crate) fn read(path: &Path, trusted: bool) -> Result<SourceFile, Problem> {
    refuse_link(path, trusted)?;
    let file = read_once(path)?;
    // An editor that saves in place empties the file first, and for that moment its rules would be off.
    let age = || fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    if file.text.is_empty() && age().is_some_and(|age| age < SAVING) {
        std::thread::sleep(SAVING);
        return read_once(path);
    }
    Ok(file)
}

fn read_once(path: &Path) -> Result<SourceFile, Problem> {
    let name = path.display().to_string();
    let mut text = String::with_capacity(8 << 10);
    let result = snaffle_files::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    if result.map_err(|error| unreadable(path, &error))? as u64 > MAX_FILE_BYTES {
        let why = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Problem::in_file(name, why));
    }
    Ok(SourceFile::new(name, &text))
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::in_file(path.display().to_string(), format!("cannot be read: {error}"))
}
