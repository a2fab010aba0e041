//! Answers the engine's questions about the real disk.

use std::fs;
use std::io::Read;
use std::path::Path;

use snaffle_effects::{Facts, MAX_COMMAND_BYTES, Worktree};
use snaffle_event::path;

/// Larger files are told apart by this much of their start, and their length.
const MAX_STAMPED_BYTES: u64 = 1 << 20;

pub(crate) struct Disk;

/// A path of this machine in normal form, with links followed as far as it exists.
pub(crate) fn normal(path: &Path) -> String {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let written = path::resolve("/", &absolute.to_string_lossy());
    Disk.real_path(&written).unwrap_or(written)
}

/// Opening a pipe or a device could wait for ever, so only plain files are read.
fn read_start(path: &str, limit: u64) -> Option<(Vec<u8>, u64)> {
    let length = fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len();
    let mut bytes = Vec::with_capacity(length.min(limit) as usize);
    snaffle_files::open(path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
    Some((bytes, length))
}

/// The folder that `.git` in `root` points to, if it is a file.
fn linked_git_folder(root: &str) -> Option<String> {
    let pointer = Disk.text(&format!("{root}/.git"))?;
    Some(path::resolve(root, pointer.strip_prefix("gitdir:")?.trim()))
}

impl Facts for Disk {
    fn exists(&self, path: &str) -> Option<bool> {
        Path::new(path).try_exists().ok()
    }

    fn is_folder(&self, path: &str) -> Option<bool> {
        Some(Path::new(path).is_dir())
    }

    fn stamp(&self, path: &str) -> Option<u64> {
        let (bytes, length) = read_start(path, MAX_STAMPED_BYTES)?;
        Some(snaffle_event::text::fingerprint([&bytes[..], &length.to_be_bytes()]))
    }

    fn real_path(&self, target: &str) -> Option<String> {
        // These lead to whatever this process has open, which is not what the agent's will have.
        if target.starts_with("/dev/") || target.starts_with("/proc/") {
            return None;
        }
        Path::new(target).ancestors().find_map(|ancestor| {
            let real = dunce::canonicalize(ancestor).ok()?;
            let rest = path::below(ancestor.to_str()?, target)?;
            Some(path::resolve(real.to_str()?, &format!("./{rest}")))
        })
    }

    fn worktree(&self, target: &str) -> Option<Worktree> {
        let (root, marker) = Path::new(target)
            .ancestors()
            .find_map(|folder| Some((folder, fs::metadata(folder.join(".git")).ok()?)))?;
        let root = root.to_str()?.to_owned();
        // In a linked worktree `.git` is a file that points into the main checkout's `.git/worktrees`.
        let linked = if marker.is_file() { linked_git_folder(&root) } else { None };
        let shared = linked.and_then(|folder| {
            let (shared, _) = folder.rsplit_once("/worktrees/")?;
            self.real_path(shared.strip_suffix("/.git").unwrap_or(shared))
        });
        Some(Worktree { repository: shared.unwrap_or_else(|| root.clone()), root })
    }

    fn born(&self, path: &str) -> Option<i64> {
        let created = fs::symlink_metadata(path).ok()?.created().ok()?;
        Some(jiff::Timestamp::try_from(created).ok()?.as_millisecond())
    }

    fn branch(&self, folder: &str) -> Option<String> {
        let root = self.worktree(folder)?.root;
        let git = linked_git_folder(&root).unwrap_or_else(|| format!("{root}/.git"));
        let head = self.text(&format!("{git}/HEAD"))?;
        Some(head.strip_prefix("ref: refs/heads/")?.trim().to_owned())
    }

    fn source(&self, path: &str) -> Option<String> {
        self.text(path).filter(|text| text.len() < MAX_COMMAND_BYTES)
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn text(&self, path: &str) -> Option<String> {
        let (bytes, _) = read_start(path, MAX_COMMAND_BYTES as u64)?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
