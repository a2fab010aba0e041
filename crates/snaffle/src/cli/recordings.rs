//! Reads event files and hosts' transcripts, line by line and in bounded memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use snaffle::{Error, Event, EventBody};
use snaffle_event::text::counted;
use snaffle_event::{EventError, MAX_EVENT_BYTES, parse_json, path};
use snaffle_hosts::Transcript;
use walkdir::WalkDir;

use super::output::{QUIET_START, printable};

const BAD_LINES_SHOWN: u64 = 20;
/// A session's first prompt is within this many lines of a transcript's start.
const OPENING_LINES: usize = 100;

/// What was read.
pub(super) struct Summary {
    pub(super) files: usize,
    pub(super) elapsed: Duration,
    bad_lines: u64,
}

impl Summary {
    /// Whether every line could be read. If not, stderr is told.
    pub(super) fn confirm(&self) -> io::Result<bool> {
        if self.bad_lines > 0 {
            writeln!(
                io::stderr(),
                "snaffle: skipped {} that could not be read",
                counted(self.bad_lines, "line")
            )?;
        }
        Ok(self.bad_lines == 0)
    }
}

/// Calls `visit` with each event and the line that it came from. A bad line is reported and skipped.
///
/// What has not changed `since` is left out.
pub(super) fn for_each_event(
    paths: &[PathBuf],
    since: SystemTime,
    mut visit: impl FnMut(&Event, &[u8]) -> Result<()>,
) -> Result<Summary> {
    let files = event_files(paths, since)?;
    let size = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {eta:>4} {wide_msg}")?;
    let progress =
        ProgressBar::with_draw_target(Some(size), ProgressDrawTarget::hidden()).with_style(style);
    let (mut show_at, mut bad_lines) = (Some(Instant::now() + QUIET_START), 0);
    for file in &files {
        progress.set_message(printable(&file.file_name().unwrap_or_default().to_string_lossy()));
        if is_database(file) {
            let sound = |event: &Event, key: &[u8]| match visit(&unguarded(event.clone()), key) {
                Err(problem) if matches!(problem.downcast_ref(), Some(Error::Input(_))) => Ok(()),
                other => other,
            };
            snaffle_hosts::read_database(file, milliseconds(since), sound).with_context(|| {
                format!("{} cannot be read as OpenCode's database", file.display())
            })?;
            continue;
        }
        let mut reader = Reader::Undecided;
        for_each_line(file, |number, line| {
            progress.inc(line.len() as u64 + 1);
            if show_at.take_if(|at| *at < Instant::now()).is_some() {
                progress.set_draw_target(ProgressDrawTarget::stderr());
            }
            let result = reader
                .read(line, file)
                .map_err(anyhow::Error::from)
                .and_then(|events| events.iter().try_for_each(|event| visit(event, line)));
            match result {
                Err(problem)
                    if problem.is::<EventError>()
                        || matches!(problem.downcast_ref(), Some(Error::Input(_))) =>
                {
                    bad_lines += 1;
                    if bad_lines <= BAD_LINES_SHOWN {
                        progress.suspend(|| {
                            writeln!(
                                io::stderr(),
                                "{}",
                                printable(&format!("{}:{number}: {problem}", file.display()))
                            )
                        })?;
                    }
                    Ok(())
                }
                other => other,
            }
            .map(ControlFlow::Continue)
        })?;
        if let Reader::Transcript(mut transcript) = reader {
            transcript.finish().into_iter().try_for_each(|event| visit(&unguarded(event), &[]))?;
        }
    }
    progress.finish_and_clear();
    Ok(Summary { files: files.len(), elapsed: progress.elapsed(), bad_lines })
}

/// What a host has logged went ahead without today's verdict on it.
fn unguarded(event: Event) -> Event {
    Event { unguarded: true, ..event }
}

/// A file's first line of JSON tells what it is.
enum Reader {
    Undecided,
    Events,
    Transcript(Box<dyn Transcript>),
}

impl Reader {
    fn read(&mut self, line: &[u8], file: &Path) -> Result<Vec<Event>, EventError> {
        match self {
            _ if line.is_empty() => Ok(Vec::new()),
            Self::Events => Ok(vec![Event::from_json(line)?]),
            Self::Transcript(transcript) => {
                Ok(transcript.read(parse_json(line)?).into_iter().map(unguarded).collect())
            }
            Self::Undecided => {
                *self = snaffle_hosts::transcript(&parse_json(line)?, file)
                    .map_or(Self::Events, Self::Transcript);
                self.read(line, file)
            }
        }
    }
}

/// The files that `paths` name, with each folder's `.jsonl` files in order of name.
fn event_files(paths: &[PathBuf], since: SystemTime) -> Result<Vec<PathBuf>> {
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
        ensure!(
            files.len() > before || since > UNIX_EPOCH,
            "{} holds no .jsonl files",
            path.display()
        );
    }
    files.retain(|file| is_database(file) || modified(file).is_none_or(|time| time >= since));
    Ok(files)
}

fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "db")
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|file| file.modified()).ok()
}

fn milliseconds(time: SystemTime) -> i64 {
    jiff::Timestamp::try_from(time).map_or(0, |time| time.as_millisecond())
}

/// The id of the latest session in `transcripts` that began after `since` and had a prompt, in `root` if that is given.
pub(super) fn latest_session(
    transcripts: &Path,
    since: SystemTime,
    root: Option<&str>,
) -> Option<String> {
    let mut firsts = HashMap::new();
    let mut note = |event: &Event| {
        let is_prompt = matches!(event.body, EventBody::Prompt { .. }) && event.agent.is_none();
        if is_prompt {
            firsts.entry(event.session.clone()).or_insert((event.time, event.cwd.clone()));
        }
        is_prompt
    };
    // What cannot be read shows nothing either way.
    for file in event_files(&[transcripts.to_owned()], since).ok()? {
        let mut reader = Reader::Undecided;
        let _ = if is_database(&file) {
            snaffle_hosts::read_database(&file, milliseconds(since), |event, _| {
                note(event);
                Ok(())
            })
        } else {
            for_each_line(&file, |number, line| {
                let is_over =
                    reader.read(line, &file)?.iter().any(&mut note) || number > OPENING_LINES;
                Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })
        };
    }
    let is_here = |cwd: &Option<String>| {
        root.is_none_or(|root| cwd.as_deref().is_some_and(|cwd| path::within(root, cwd)))
    };
    let here = firsts
        .into_iter()
        .filter(|(_, (time, cwd))| *time > Some(milliseconds(since)) && is_here(cwd));
    here.max_by_key(|(_, (time, _))| *time).map(|(session, _)| session)
}

/// Calls `visit` with each line's number and bytes. A line past the size limit is cut just after it.
fn for_each_line(
    path: &Path,
    mut visit: impl FnMut(usize, &[u8]) -> Result<ControlFlow<()>>,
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
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if visit(number, line)?.is_break() {
            break;
        }
    }
    Ok(())
}
