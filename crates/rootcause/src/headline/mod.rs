//! Picks the line that says what went wrong, and the frames that belong with it.
//!
//! Output is read once, in order. Each line is tried as the start of a known report format, and the
//! first report of the highest rank wins: later errors often follow from the first.

mod diagnostic;
mod message;
mod native;
mod python;
mod stack;

use std::borrow::Cow;
use std::ops::{Deref, Range};

use crate::lines::starts_with_any;
use crate::location::Mention;
use crate::{Conventions, SourceLine};

/// How far from its first line a report is followed.
pub(crate) const MAX_REPORT_LINES: usize = 400;

/// One error report within the output.
#[derive(Debug, Clone, Default)]
pub(crate) struct Headline {
    /// The line at which it was recognised.
    pub(crate) at: usize,
    pub(crate) rank: Rank,
    /// What went wrong, without the location.
    pub(crate) message: String,
    /// The lines that say more about it.
    pub(crate) body: Range<usize>,
    /// Its frames in the project's own code, innermost first.
    pub(crate) frames: Vec<SourceLine>,
    /// Whether it was raised in a dependency.
    pub(crate) in_library: bool,
    /// The other exceptions of its chain.
    pub(crate) causes: Vec<String>,
    pub(crate) writer: Writer,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    /// Says only that something failed.
    #[default]
    Summary,
    /// A warning, which matters if nothing worse is there.
    Warning,
    /// An error message of no particular format.
    Message,
    /// A compiler's diagnostic, an exception or a failed test.
    Structured,
}

/// Who wrote the message, which tells how far its words can be trusted to name a class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Writer {
    #[default]
    Program,
    Test,
    Compiler,
    Linter,
}

impl Headline {
    pub(crate) fn new(rank: Rank, message: &str, body: Range<usize>) -> Self {
        Self { message: message.trim().to_owned(), body, rank, ..Self::default() }
    }

    /// A failed test that the line at `at` reports in full.
    fn of_test(message: &str, at: usize) -> Self {
        Self::new(Rank::Structured, message, at..at + 1).by(Writer::Test)
    }

    fn by(self, writer: Writer) -> Self {
        Self { writer, ..self }
    }

    /// Adds the project's own among `frames`, which are innermost first.
    fn with<'a>(mut self, frames: impl IntoIterator<Item = Mention<'a>>, log: &Log) -> Self {
        let libraries = log.conventions.libraries;
        for frame in frames {
            if frame.is_foreign(libraries) {
                self.in_library |= self.frames.is_empty() && frame.is_in_dependency(libraries);
            } else {
                self.frames.push(frame.location());
            }
        }
        self
    }

    fn at_line(mut self, file: &str, line: Option<u32>) -> Self {
        self.frames.extend(line.map(|line| SourceLine { file: file.to_owned(), line }));
        self
    }
}

type Lines<'a> = [Cow<'a, str>];

/// The lines of an output, with the tables that they are read by.
struct Log<'a> {
    lines: &'a Lines<'a>,
    conventions: Conventions<'a>,
}

impl<'a> Deref for Log<'a> {
    type Target = Lines<'a>;

    fn deref(&self) -> &Lines<'a> {
        self.lines
    }
}

/// Gives the report that starts at a line, if it is of one format.
type Recogniser = fn(&Log, usize) -> Option<Headline>;

const RECOGNISERS: [Recogniser; 17] = [
    python::traceback,
    python::pytest,
    python::doctest,
    native::panic,
    native::error_chain,
    native::go_test,
    native::c_test,
    native::abort,
    stack::titled_test,
    diagnostic::with_arrow,
    diagnostic::listed_under_file,
    diagnostic::under_heading,
    stack::surefire,
    diagnostic::after_location,
    stack::exception,
    python::summary,
    message::message,
];

/// The report that matters most, among those that start in the first `limit` lines.
pub(crate) fn find(lines: &Lines, limit: usize, conventions: Conventions) -> Option<Headline> {
    let log = Log { lines, conventions };
    let mut best: Option<Headline> = None;
    for (at, _) in numbered(lines, 0..limit).filter(|(_, line)| !line.is_empty()) {
        let Some(report) = RECOGNISERS.iter().find_map(|format| format(&log, at)) else { continue };
        if best.as_ref().is_none_or(|best| report.rank > best.rank) {
            let is_final = report.rank == Rank::Structured;
            best = Some(Headline { at, ..report });
            if is_final {
                break;
            }
        }
    }
    best
}

/// The lines in `range`, as far as there are any, with their indices.
fn numbered<'a>(
    lines: &'a Lines,
    range: Range<usize>,
) -> impl DoubleEndedIterator<Item = (usize, &'a str)> + Clone {
    let range = range.start..range.end.min(lines.len());
    let within = lines.get(range.clone()).unwrap_or_default();
    range.zip(within.iter().map(|line| &**line))
}

/// The lines after `at`, within reach, with their indices.
fn following<'a>(lines: &'a Lines, at: usize) -> impl Iterator<Item = (usize, &'a str)> + Clone {
    numbered(lines, at + 1..at + MAX_REPORT_LINES)
}

/// The lines before `at`, within reach, nearest first.
fn preceding<'a>(lines: &'a Lines, at: usize) -> impl Iterator<Item = (usize, &'a str)> {
    numbered(lines, at.saturating_sub(MAX_REPORT_LINES)..at).rev()
}

/// The index after the run of lines that follow `at` and pass `belongs`.
fn end_of(lines: &Lines, at: usize, belongs: impl Fn(&str) -> bool) -> usize {
    at + 1 + following(lines, at).take_while(|(_, line)| belongs(line)).count()
}

/// The next line that has any text.
fn next_text<'a>(lines: &'a Lines, at: usize) -> Option<(usize, &'a str)> {
    following(lines, at).take(4).find(|(_, line)| !line.is_empty())
}

fn mentions<'a>(lines: &'a Lines) -> impl DoubleEndedIterator<Item = Mention<'a>> {
    lines.iter().filter_map(|line| Mention::find(line))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

/// Whether `line` starts with the name of an exception's type.
fn names_exception(line: &str) -> bool {
    let rest = line.trim_start_matches(|c| c != ':' && c != ' ');
    let name = line.strip_suffix(rest).unwrap_or(line);
    let class = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '$');
    ["Error", "Exception", "Failure", "Throwable"].iter().any(|end| class.ends_with(end))
        && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
        && (rest.is_empty() || starts_with_any(rest, &[":", " [", " at "]))
}
