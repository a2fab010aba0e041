//! Picks the line that says what went wrong, and the lines that belong with it.
//!
//! Output is read once, in order. Each line is tried as the start of a known report format, and the
//! first report of the highest rank wins: later errors often follow from the first.

use std::borrow::Cow;
use std::ops::Range;

use crate::location::Mention;

/// How far from its first line a report is followed.
const MAX_REPORT_LINES: usize = 400;

/// One error report within the output.
#[derive(Debug, Clone)]
pub(crate) struct Report {
    /// What went wrong, without the location.
    pub(crate) message: String,
    /// The lines that hold its locations.
    pub(crate) lines: Range<usize>,
    /// Python prints the innermost frame last. Most others print it first.
    pub(crate) innermost_last: bool,
    rank: Rank,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Says only that something failed.
    Summary,
    /// A warning, which matters if nothing worse is there.
    Warning,
    /// An error message of no particular format.
    Message,
    /// A compiler's diagnostic, an exception or a failed test.
    Structured,
}

impl Report {
    fn new(rank: Rank, message: &str, lines: Range<usize>) -> Self {
        Self { message: message.trim().to_owned(), lines, innermost_last: false, rank }
    }

    /// Whether this is more than a line that happens to look like an error.
    pub(crate) fn is_structured(&self) -> bool {
        self.rank == Rank::Structured
    }

    /// Whether it names a cause, and not merely that something failed.
    pub(crate) fn is_specific(&self) -> bool {
        self.rank >= Rank::Message
    }
}

type Lines<'a> = [Cow<'a, str>];

/// The report that matters most.
pub(crate) fn find(lines: &Lines) -> Option<Report> {
    let mut best: Option<Report> = None;
    for at in 0..lines.len() {
        let Some(report) = recognise(lines, at) else { continue };
        if report.is_structured() {
            return Some(report);
        }
        if best.as_ref().is_none_or(|best| report.rank > best.rank) {
            best = Some(report);
        }
    }
    best
}

fn recognise(lines: &Lines, at: usize) -> Option<Report> {
    const FORMATS: [fn(&Lines, usize) -> Option<Report>; 8] =
        [python, pytest, panic, go_test, titled_test, diagnostic, exception, message];
    if lines[at].is_empty() {
        return None;
    }
    FORMATS.iter().find_map(|format| format(lines, at))
}

/// The lines after `at`, within reach, with their indices.
fn following<'a>(lines: &'a Lines, at: usize) -> impl Iterator<Item = (usize, &'a str)> {
    (at + 1..lines.len().min(at + MAX_REPORT_LINES)).map(|index| (index, &*lines[index]))
}

/// The lines before `at`, within reach, nearest first.
fn preceding<'a>(lines: &'a Lines, at: usize) -> impl Iterator<Item = (usize, &'a str)> {
    (at.saturating_sub(MAX_REPORT_LINES)..at).rev().map(|index| (index, &*lines[index]))
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

fn is_chain_link(line: &str) -> bool {
    line.starts_with("During handling of the above") || line.starts_with("The above exception was")
}

/// A traceback. In a chain, the last exception is the one that ended the program.
fn python(lines: &Lines, at: usize) -> Option<Report> {
    if !lines[at].starts_with("Traceback (most recent") && !lines[at].starts_with("  File \"") {
        return None;
    }
    let mut start = at;
    loop {
        let (end, message) = (start + 1..lines.len())
            .map(|i| (i, &*lines[i]))
            .find(|(_, line)| !line.is_empty() && !is_indented(line))?;
        match following(lines, end).take(4).find(|(_, line)| is_chain_link(line)) {
            Some((link, _)) if link + 3 < lines.len() => start = link + 2,
            _ => {
                return Some(Report {
                    innermost_last: true,
                    ..Report::new(Rank::Structured, message, start..end)
                });
            }
        }
    }
}

/// Pytest marks the exception with `E`, between the frames of one failed test.
fn pytest(lines: &Lines, at: usize) -> Option<Report> {
    lines[at].strip_prefix("E   ")?;
    let is_border = |line: &str| ["___", "===", "---"].iter().any(|start| line.starts_with(start));
    let end =
        following(lines, at).find(|(_, line)| is_border(line)).map_or(lines.len(), |(end, _)| end);
    let end = end.min(at + MAX_REPORT_LINES);
    let link = (at..end).rfind(|&index| is_chain_link(&lines[index]));
    let start =
        link.or(preceding(lines, at).find(|(_, line)| is_border(line)).map(|(start, _)| start));
    let marked: Vec<_> = lines[link.unwrap_or(at)..end]
        .iter()
        .filter_map(|line| line.strip_prefix("E   "))
        .collect();
    let message = marked.iter().find(|line| names_exception(line.trim())).or(marked.first())?;
    Some(Report {
        innermost_last: true,
        ..Report::new(Rank::Structured, message, start.unwrap_or(at)..end)
    })
}

/// Rust's and Go's panics, and sanitizers' reports.
fn panic(lines: &Lines, at: usize) -> Option<Report> {
    let line = &*lines[at];
    let end = following(lines, at)
        .take(60)
        .take_while(|(_, line)| !line.starts_with("---- "))
        .last()
        .map_or(at, |(end, _)| end);
    if line.starts_with("thread '") && line.contains("panicked at") {
        let message =
            if line.ends_with(':') { lines.get(at + 1).map_or(line, |next| next) } else { line };
        return Some(Report::new(Rank::Structured, message, at..end + 1));
    }
    let starts = ["panic: ", "fatal error: ", "WARNING: DATA RACE"];
    let is_panic = starts.iter().any(|start| line.starts_with(start))
        || (line.starts_with("==") && line.contains("Sanitizer"));
    is_panic.then(|| Report::new(Rank::Structured, line, at..end + 1))
}

/// `--- FAIL: Name`. Its messages come after it, or with `-v` before it.
fn go_test(lines: &Lines, at: usize) -> Option<Report> {
    let line = lines[at].trim_start();
    let name = line.strip_prefix("--- FAIL: ")?.split(' ').next()?;
    let own = following(lines, at)
        .take_while(|(_, line)| is_indented(line))
        .last()
        .map_or(at, |(end, _)| end);
    if let Some(report) = lines.get(own + 1).and_then(|_| panic(lines, own + 1)) {
        return Some(report);
    }
    let logged = |index: &usize| {
        is_indented(&lines[*index]) && Mention::find(&lines[*index]).is_some_and(|at| at.leads())
    };
    let after = (at + 1..=own).find(logged);
    let before = || {
        // With subtests, only lines under the heading of one that failed are about the failure.
        let failed = |heading: &str| {
            let test = heading.rsplit(' ').next().unwrap_or_default();
            test == name
                || lines[at..=own].iter().any(|line| line.contains(&format!("--- FAIL: {test} ")))
        };
        let headings =
            preceding(lines, at).filter(|(_, line)| line.starts_with("=== ") && failed(line));
        let first_lines = headings.filter_map(|(heading, _)| {
            (heading + 1..at).take_while(|&index| !lines[index].starts_with("=== ")).find(logged)
        });
        first_lines.last()
    };
    let Some(index) = after.or_else(before) else {
        return Some(Report::new(Rank::Message, line, at..at + 1));
    };
    let text = Mention::find(&lines[index])?.after.trim_start_matches([':', ' ']);
    // Testify leaves the first line empty and puts the message under `Error:`.
    let testify = following(lines, index)
        .take(4)
        .find_map(|(_, line)| line.trim_start().strip_prefix("Error: "));
    let text = if text.is_empty() { testify.unwrap_or_default().trim() } else { text };
    Some(Report::new(Rank::Structured, &format!("FAIL {name}: {text}"), index..index + 1))
}

/// Jest's `● name` and TAP's `not ok`, each followed by a message and frames.
fn titled_test(lines: &Lines, at: usize) -> Option<Report> {
    let line = lines[at].trim_start();
    let message = if line.starts_with("● ") && line != "● Console" {
        following(lines, at).map(|(_, line)| line).find(|line| !line.is_empty())?
    } else if line.starts_with("not ok ") {
        let (index, error) = following(lines, at)
            .take(12)
            .find_map(|(i, line)| Some((i, line.trim_start().strip_prefix("error: ")?)))?;
        if error.starts_with('|') { lines.get(index + 1)? } else { error.trim_matches('\'') }
    } else {
        return None;
    };
    let first_frame = following(lines, at)
        .find(|(_, line)| is_frame(line) || line.trim_start().starts_with("stack:"));
    let start = first_frame.map_or(at, |(index, _)| index);
    let rank = if message.contains("subtest") || message == "test failed" {
        Rank::Summary
    } else {
        Rank::Structured
    };
    Some(Report::new(rank, message, start..lines.len().min(start + 12)))
}

/// `file:line: message`, from compilers and linters, or a message with the location on a line nearby.
fn diagnostic(lines: &Lines, at: usize) -> Option<Report> {
    let line = &*lines[at];
    if let Some(place) = line.trim_start().strip_prefix("--> ") {
        let title = &lines[at.checked_sub(1)?];
        let rank = if title.starts_with("warning") { Rank::Warning } else { Rank::Structured };
        return Mention::find(place).map(|_| Report::new(rank, title, at..at + 1));
    }
    if is_indented(line) {
        return stylish(lines, at);
    }
    let mention = Mention::find(line).filter(Mention::leads)?;
    let text = mention.after.trim_start_matches([':', ' ', '-']);
    let lower = text.to_ascii_lowercase();
    let is_error = lower.starts_with("error")
        || lower.starts_with("fatal error")
        || mention.before.contains("ERROR");
    let rank = if text.is_empty()
        || lower.starts_with("in ")
        || lower.starts_with("note")
        || names_exception(text)
    {
        return None;
    } else if lower.split(':').next().is_some_and(|word| word.ends_with("warning")) {
        Rank::Warning
    } else if is_error || (mention.has_column && mention.after.starts_with([':', ' '])) {
        Rank::Structured
    } else if mention.file.ends_with(".sh") || lower.contains("undefined reference") {
        Rank::Message
    } else {
        return None;
    };
    Some(Report::new(rank, text, at..at + 1))
}

/// ESLint lists `line:column  error  message` under each file's name.
fn stylish(lines: &Lines, at: usize) -> Option<Report> {
    let (position, text) = lines[at].trim_start().split_once("  ")?;
    let (line, column) = position.split_once(':')?;
    (line.parse::<u32>().is_ok()
        && column.parse::<u32>().is_ok()
        && text.trim_start().starts_with("error"))
    .then_some(())?;
    let (file, _) = preceding(lines, at).find(|(_, line)| !is_indented(line))?;
    Some(Report::new(Rank::Structured, &format!("{}:{line}: {}", lines[file], text.trim()), at..at))
}

fn names_exception(line: &str) -> bool {
    let name = line.split([':', ' ']).next().unwrap_or_default();
    let rest = &line[name.len()..];
    ["Error", "Exception", "Failure"].iter().any(|end| name.ends_with(end))
        && name.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
        && (rest.is_empty() || rest.starts_with(':') || rest.starts_with(" ["))
}

fn is_frame(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("at ") || line.starts_with("❯ ")
}

/// An exception followed by `at` frames, from JavaScript or the JVM.
fn exception(lines: &Lines, at: usize) -> Option<Report> {
    let line = lines[at].trim_start();
    let line = line
        .strip_prefix("Exception in thread ")
        .and_then(|rest| rest.split_once("\" "))
        .map_or(line, |(_, rest)| rest);
    if !names_exception(line) && !line.starts_with("error: ") {
        return None;
    }
    let is_next = |line: &str| {
        names_exception(line) || line.starts_with("error: ") || line.starts_with("--- ")
    };
    let first = following(lines, at)
        .take(40)
        .take_while(|(_, line)| !is_next(line))
        .find(|(_, line)| is_frame(line));
    let Some((first, _)) = first else {
        // Gradle puts the location on the exception's own line.
        return names_exception(line).then(|| Report::new(Rank::Message, line, at..at + 1));
    };
    let last = following(lines, first)
        .take_while(|(_, line)| is_frame(line))
        .last()
        .map_or(first, |(last, _)| last);
    // Node prints a syntax error's own location above the message.
    let above = preceding(lines, at).take(5).find(|(_, line)| {
        !is_indented(line)
            && Mention::find(line)
                .is_some_and(|mention| mention.leads() && mention.after.is_empty())
    });
    Some(Report::new(Rank::Structured, line, above.map_or(first, |(index, _)| index)..last + 1))
}

/// A line that calls itself an error.
fn message(lines: &Lines, at: usize) -> Option<Report> {
    const STARTS: [&str; 12] = [
        "error", "fatal", "fail", "npm err", "conflict (", "e: ", "[error]", "<tool_use_error>",
        "(fail)", "✗", "✘", "×",
    ];
    const SUMMARIES: [&str; 12] = [
        "task failed", "exited with", "exit status", "exit code", "run failed",
        "could not compile", "test failed", "error: script", "compilation error", "build fail",
        "errors:", "failures:",
    ];
    let line = lines[at].trim_start();
    let starts =
        |start: &&str| line.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start));
    if !STARTS.iter().any(starts)
        && !line.contains(" error: ")
        && !line.contains(" ERROR ")
        && !line.contains(": *** ")
    {
        return None;
    }
    let lower = line.to_ascii_lowercase();
    let is_summary = line.split_whitespace().nth(1).is_none()
        || line.starts_with("FAIL\t")
        || (line.contains(": *** [") && line.contains("] Error"))
        || SUMMARIES.iter().any(|phrase| lower.contains(phrase));
    let text = line.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>");
    Some(Report::new(if is_summary { Rank::Summary } else { Rank::Message }, text, at..at))
}
