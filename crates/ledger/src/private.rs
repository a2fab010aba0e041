//! Files and folders that only their owner can read.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// The folder of `path`, which is made if it is not there.
pub(crate) fn folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map(|()| folder)
}

fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.open(path).or_else(|_| folder_of(path).and_then(|_| options.open(path)))
}

/// Opens a file for appending, and if it is not there, makes it readable only by its owner.
pub fn append_private(path: &Path) -> io::Result<File> {
    open(path, OpenOptions::new().create(true).append(true))
}

/// Waits for the lock on a file that serves as one. It is held as long as the result.
pub fn lock_file(path: &Path) -> io::Result<File> {
    append_private(path).and_then(|file| file.lock().map(|()| file))
}

/// Makes an empty file. It fails if the name is taken, even by a link.
pub(crate) fn create_empty(path: &Path) -> io::Result<()> {
    open(path, OpenOptions::new().create_new(true).write(true)).map(drop)
}

/// A file that holds `bytes`, and is ready to take the name `path`.
pub(crate) fn prepare(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path)?)?;
    file.write_all(bytes).map(|()| file)
}

/// Replaces a file in one step, readable only by its owner.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    prepare(path, bytes)?.persist(path).map(drop).map_err(|error| error.error)
}
