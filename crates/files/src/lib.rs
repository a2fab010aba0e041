//! Opens files whose path someone else has chosen, without harming a database that this process holds.
//!
//! On Unix, closing any descriptor of a file drops all of the process's locks on that file. SQLite would not notice,
//! and the next client would delete the log that it is still writing to. So a database's files are reserved here,
//! and are then refused under any name, including symbolic and hard links.
//!
//! Start from [`open`], which takes the place of [`File::open`]. The ledger calls [`reserve`].

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::time::SystemTime;

static RESERVED: RwLock<Vec<PathBuf>> = RwLock::new(Vec::new());

/// From now on, [`open`] refuses whichever file is at `path`.
pub fn reserve(path: PathBuf) {
    let mut reserved = RESERVED.write().unwrap_or_else(PoisonError::into_inner);
    if !reserved.contains(&path) {
        reserved.push(path);
    }
}

/// The device and inode of a file, on systems that have them.
pub fn identity(file: &Metadata) -> Option<(u64, u64)> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some((file.dev(), file.ino()))
    }

    #[cfg(not(unix))]
    {
        let _ = file;
        None
    }
}

/// When a file's contents or name last changed. Unlike the time of modification, no program or copy can set it.
pub fn changed_at(file: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let seconds = file.ctime().try_into().ok()?;
        let nanoseconds = file.ctime_nsec().try_into().ok()?;
        Some(SystemTime::UNIX_EPOCH + std::time::Duration::new(seconds, nanoseconds))
    }

    #[cfg(not(unix))]
    file.modified().ok()
}

fn is_reserved(file: &Metadata) -> bool {
    let Some(wanted) = identity(file) else { return false };
    let reserved = RESERVED.read().unwrap_or_else(PoisonError::into_inner);
    reserved.iter().any(|path| fs::metadata(path).is_ok_and(|own| identity(&own) == Some(wanted)))
}

/// As [`File::open`], but a [reserved](reserve) file is refused.
pub fn open(path: impl AsRef<Path>) -> io::Result<File> {
    let refusal = || io::Error::new(io::ErrorKind::PermissionDenied, "it is a part of the ledger");
    let named = fs::metadata(&path)?;
    if is_reserved(&named) {
        return Err(refusal());
    }
    let file = File::open(&path)?;
    let opened = file.metadata()?;
    if identity(&opened) != identity(&named) && is_reserved(&opened) {
        // A link was changed in between. Only closing does harm, so the descriptor stays open.
        std::mem::forget(file);
        return Err(refusal());
    }
    Ok(file)
}

/// As [`fs::read_to_string`], but a [reserved](reserve) file is refused.
pub fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    io::read_to_string(open(path)?)
}
