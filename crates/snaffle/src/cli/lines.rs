//! Reads event files line by line, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use snaffle_event::MAX_EVENT_BYTES;
use walkdir::WalkDir;

/// The files that `paths` name, with each folder's `.jsonl` files in order of name.
pub(super) fn event_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name() {
            let file = entry?.into_path();
            let extension = file.extension().unwrap_or_default();
            if ["jsonl", "ndjson"].iter().any(|known| extension.eq_ignore_ascii_case(known))
                && file.is_file()
            {
                files.push(file);
            }
        }
        ensure!(files.len() > before, "{} holds no .jsonl files", path.display());
    }
    Ok(files)
}

/// Calls `visit` with each line's number and bytes. A line past the size limit is cut just after it.
pub(super) fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
) -> Result<()> {
    let unreadable = || format!("{} cannot be read", path.display());
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).with_context(unreadable)?)
    };
    let (mut reader, mut line) = (BufReader::with_capacity(256 << 10, source), Vec::new());
    for number in 1.. {
        line.clear();
        if reader
            .by_ref()
            .take(MAX_EVENT_BYTES as u64 + 2)
            .read_until(b'\n', &mut line)
            .with_context(unreadable)?
            == 0
        {
            break;
        }
        if line.len() > MAX_EVENT_BYTES && !line.ends_with(b"\n") {
            reader.skip_until(b'\n').with_context(unreadable)?;
        }
        visit(number, &line)?;
    }
    Ok(())
}
