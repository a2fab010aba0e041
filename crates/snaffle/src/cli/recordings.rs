//! Reads event files and hosts' transcripts, line by line and in bounded memory.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use snaffle::{Error, Event, EventBody};
use snaffle_event::text::counted;
use snaffle_event::{EventError, MAX_EVENT_BYTES, parse_json, path};
use snaffle_hosts::Transcript;
use walkdir::WalkDir;

use super::files::open_or_stdin;
use super::output::{QUIET_START, printable};

const SKIPS_NAMED: usize = 20;
/// A session's first prompt is within this many lines of a transcript's start.
const OPENING_LINES: usize = 100;

/// What was read.
pub(super) struct Summary {
    pub(super) files: usize,
    pub(super) elapsed: Duration,
    pub(super) skipped: Skipped,
}

/// The lines that could not be read, and the events that could not be judged.
#[derive(Clone, Default, Serialize)]
pub(super) struct Skipped {
    pub(super) count: u64,
    first: Vec<Skip>,
}

#[derive(Clone, Serialize)]
struct Skip {
    file: String,
    #[serde(flatten)]
    position: PlaceInFile,
    cause: String,
}

/// A line of a file, or the id of a row in OpenCode's table `part`.
#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
enum PlaceInFile {
    Line(usize),
    Part(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { file, position, cause } = self;
        match position {
            PlaceInFile::Line(line) => write!(f, "{file}:{line}: {cause}"),
            PlaceInFile::Part(id) => write!(f, "{file}:{id}: {cause}"),
        }
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} that could not be read or judged", counted(self.count, "event"))
    }
}

impl Summary {
    /// Whether nothing was skipped. If something was, stderr is told.
    pub(super) fn confirm(&self) -> io::Result<bool> {
        if self.skipped.count > 0 {
            writeln!(io::stderr(), "snaffle: skipped {}", self.skipped)?;
        }
        Ok(self.skipped.count == 0)
    }
}

/// Calls `visit` with each event and the line that it came from.
///
/// An unreadable line, a refused event and a panic are each reported and skipped. What has not changed `since` is left out.
pub(super) fn for_each_event(
    paths: &[PathBuf],
    since: SystemTime,
    visit: impl FnMut(&Event, &[u8]) -> Result<()>,
) -> Result<Summary> {
    let files = event_files(paths, since)?;
    let size = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {eta:>4} {wide_msg}")?;
    let progress = ProgressBar::with_draw_target(Some(size), ProgressDrawTarget::hidden());
    let progress = progress.with_style(style);
    let show_at = Some(Instant::now() + QUIET_START);
    let mut walk = Walk { visit, progress, show_at, skipped: Skipped::default() };
    for file in &files {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        walk.progress.set_message(printable(&name));
        if is_database(file) {
            walk.database(file, since)?;
        } else {
            walk.lines(file)?;
        }
    }
    walk.progress.finish_and_clear();
    Ok(Summary { files: files.len(), elapsed: walk.progress.elapsed(), skipped: walk.skipped })
}

struct Walk<F> {
    visit: F,
    progress: ProgressBar,
    show_at: Option<Instant>,
    skipped: Skipped,
}

impl<F: FnMut(&Event, &[u8]) -> Result<()>> Walk<F> {
    fn lines(&mut self, file: &Path) -> Result<()> {
        let mut reader = Reader::Undecided;
        let mut position = PlaceInFile::Line(0);
        for_each_line(file, |number, line| {
            self.progress.inc(line.len() as u64 + 1);
            if self.show_at.take_if(|at| *at < Instant::now()).is_some() {
                self.progress.set_draw_target(ProgressDrawTarget::stderr());
            }
            position = PlaceInFile::Line(number);
            let events = catching(|| Ok(reader.read(line, file)?));
            self.visit_all(events, line, file, &position).map(ControlFlow::Continue)
        })?;
        self.visit_all(catching(|| Ok(reader.finish())), &[], file, &position)
    }

    fn database(&mut self, file: &Path, since: SystemTime) -> Result<()> {
        snaffle_hosts::read_database(file, milliseconds(since), |id, events| {
            let events = events.map(|events| events.into_iter().map(unguarded).collect());
            let position = PlaceInFile::Part(id.to_owned());
            self.visit_all(events.map_err(Into::into), id.as_bytes(), file, &position)
        })
        .with_context(|| format!("{} cannot be read as OpenCode's database", file.display()))
    }

    /// One line may stand for several events, and a bad one does not take the others with it.
    fn visit_all(
        &mut self,
        events: Result<Vec<Event>>,
        line: &[u8],
        file: &Path,
        position: &PlaceInFile,
    ) -> Result<()> {
        let events = match events {
            Ok(events) => events,
            Err(problem) => return self.skip(problem, file, position),
        };
        for event in &events {
            if let Err(problem) = catching(|| (self.visit)(event, line)) {
                self.skip(problem, file, position)?;
            }
        }
        Ok(())
    }

    /// Reports `problem` if it is one event's own. Any other, such as a full disk, is given back and ends the walk.
    fn skip(&mut self, problem: anyhow::Error, file: &Path, position: &PlaceInFile) -> Result<()> {
        use Error::{Identity, Input, Panic};
        let is_refused = matches!(problem.downcast_ref(), Some(Input(_) | Identity(_) | Panic(_)));
        if !is_refused && !problem.is::<EventError>() {
            return Err(problem);
        }
        self.skipped.count += 1;
        if self.skipped.first.len() < SKIPS_NAMED {
            let file = file.display().to_string();
            let skip = Skip { file, position: position.clone(), cause: problem.to_string() };
            self.progress.suspend(|| writeln!(io::stderr(), "{}", printable(&skip.to_string())))?;
            self.skipped.first.push(skip);
        }
        Ok(())
    }
}

fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    Error::catching(work)?
}

/// The calls in a host's transcript have already run, whatever the verdict on them is now.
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

    /// The events that only the end of the file shows.
    fn finish(self) -> Vec<Event> {
        let Self::Transcript(mut transcript) = self else { return Vec::new() };
        transcript.finish().into_iter().map(unguarded).collect()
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
            let is_named =
                ["jsonl", "ndjson"].iter().any(|own| extension.eq_ignore_ascii_case(own));
            if is_named && file.is_file() {
                files.push(file);
            }
        }
        let is_found = files.len() > before;
        ensure!(is_found || since > UNIX_EPOCH, "{} holds no .jsonl files", path.display());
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
            snaffle_hosts::read_database(&file, milliseconds(since), |_, events| {
                for event in events.iter().flatten() {
                    note(event);
                }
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
    let source = open_or_stdin(path).with_context(unreadable)?;
    let mut reader = BufReader::with_capacity(256 << 10, source);
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let mut limited = reader.by_ref().take(MAX_EVENT_BYTES as u64 + 2);
        if limited.read_until(b'\n', &mut line).with_context(unreadable)? == 0 {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn prompts(sessions: &[&str]) -> tempfile::NamedTempFile {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        for session in sessions {
            writeln!(file, r#"{{"type":"prompt","session":"{session}","text":"Go."}}"#).unwrap();
        }
        file
    }

    #[test]
    fn a_panic_costs_only_its_own_event() {
        let file = prompts(&["a", "bad", "b"]);
        let mut seen = Vec::new();
        let summary = for_each_event(&[file.path().into()], UNIX_EPOCH, |event, _| {
            assert!(event.session != "bad", "a reader slipped");
            seen.push(event.session.clone());
            Ok(())
        });
        assert_eq!(seen, ["a", "b"]);
        let skip = serde_json::json!({ "file": file.path(), "line": 2, "cause": "internal error: a reader slipped" });
        assert_eq!(
            serde_json::to_value(summary.unwrap().skipped).unwrap(),
            serde_json::json!({ "count": 1, "first": [skip] })
        );
    }

    #[test]
    fn a_fault_that_is_not_the_events_own_ends_the_walk() {
        let file = prompts(&["a", "b"]);
        let mut visits = 0;
        let summary = for_each_event(&[file.path().into()], UNIX_EPOCH, |_, _| {
            visits += 1;
            Err(Error::NoLedger.into())
        });
        assert_eq!((summary.is_err(), visits), (true, 1));
    }
}
