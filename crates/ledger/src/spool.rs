//! Holds events that could not be recorded, one file each, until they can be.
//!
//! The folder exists only while something waits in it, so finding that nothing does is one failed call.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::location::with_suffix;
use crate::{Result, digest, hex, in_file, private};

/// How often a new entry is put into the folder, which another process may remove for being empty.
const ATTEMPTS: usize = 8;

/// A queue on disk that any number of processes share. Only its owner can read it.
#[derive(Debug, Clone)]
pub struct Spool {
    folder: PathBuf,
}

/// One entry. Its file is named for its place in the queue and for its session.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spooled {
    order: u128,
    session_tag: String,
    file: PathBuf,
}

fn tag(text: &[u8]) -> String {
    hex(&digest([text])[..8])
}

impl Spooled {
    fn at(file: PathBuf) -> Option<Self> {
        let mut parts = file.file_name()?.to_str()?.split('-');
        let order = parts.next()?.parse().ok()?;
        let session_tag = parts.next()?.to_owned();
        Some(Self { order, session_tag, file })
    }

    /// Whether it belongs to `session`.
    pub fn is_of(&self, session: &str) -> bool {
        self.session_tag == tag(session.as_bytes())
    }

    /// What it holds, or `None` if another process has removed it since it was listed.
    pub fn read(&self) -> Result<Option<Vec<u8>>> {
        match fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => bytes.map(Some).map_err(in_file(&self.file)),
        }
    }
}

impl Spool {
    /// The queue in `folder`, which need not exist.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Where its entries are.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// All entries, the oldest first.
    pub fn list(&self) -> Vec<Spooled> {
        let Ok(files) = fs::read_dir(&self.folder) else { return Vec::new() };
        let mut entries: Vec<_> =
            files.flatten().filter_map(|file| Spooled::at(file.path())).collect();
        if entries.is_empty() {
            let _ = fs::remove_dir(&self.folder);
        }
        entries.sort();
        entries
    }

    /// Adds an entry after all that are there, even if the clock has been set back.
    pub fn add(&self, session: &str, bytes: &[u8]) -> Result<()> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let order = self.list().last().map_or(now, |last| now.max(last.order + 1));
        let name = format!("{order}-{}-{}.json", tag(session.as_bytes()), tag(bytes));
        let add = || {
            // It is written beside the folder, so that nobody reads half of it.
            let written = private::prepare(&self.folder, bytes)?.into_temp_path();
            let target = self.folder.join(&name);
            let mut moved = Ok(());
            for _ in 0..ATTEMPTS {
                moved = private::folder_of(&target).and_then(|_| fs::rename(&written, &target));
                if moved.is_ok() {
                    break;
                }
            }
            moved
        };
        add().map_err(in_file(&self.folder))
    }

    /// Removes an entry that has been recorded. If that fails, it is offered again, so recording must be idempotent.
    pub fn remove(&self, entry: &Spooled) {
        let _ = fs::remove_file(&entry.file);
        let _ = fs::remove_dir(&self.folder);
    }

    /// Moves an entry that can never be recorded out of the queue, and notes the loss.
    pub fn reject(&self, entry: &Spooled) {
        self.write_loss_marker(&entry.session_tag);
        let aside = with_suffix(&self.folder, &format!(".rejected-{}.json", entry.order));
        let _ = fs::rename(&entry.file, aside);
    }

    /// Notes that an event of `session` is lost.
    pub fn note_loss(&self, session: &str) {
        self.write_loss_marker(&tag(session.as_bytes()));
    }

    /// Whether a loss has been noted for `session`. With `clears`, it is forgotten.
    pub fn has_loss(&self, session: &str, clears: bool) -> bool {
        let mut has_loss = false;
        for marker in self.markers(&tag(session.as_bytes())) {
            has_loss |= marker.exists();
            if clears && has_loss {
                let _ = fs::remove_file(marker);
            }
        }
        has_loss
    }

    fn write_loss_marker(&self, session_tag: &str) {
        for marker in self.markers(session_tag) {
            if private::create_empty(&marker).is_ok() || marker.exists() {
                break;
            }
        }
    }

    /// A marker is an empty file, for which even a full disk has room. The second place is for a read-only one.
    fn markers(&self, session_tag: &str) -> [PathBuf; 2] {
        let spool_tag = tag(self.folder.as_os_str().as_encoded_bytes());
        [
            with_suffix(&self.folder, &format!(".lost-{session_tag}")),
            std::env::temp_dir().join(format!("snaffle-{spool_tag}.lost-{session_tag}")),
        ]
    }
}
