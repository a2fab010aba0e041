//! A tool's output, parsed once for both its outcome and its failure.

use std::borrow::Cow;
use std::ops::Range;

use snaffle_event::text::{distinct, fingerprint, identifiers, one_line};
use snaffle_event::{FileKinds, path};

use crate::excerpt::Excerpt;
use crate::failure::is_common;
use crate::headline::{self, Headline, Rank, Writer};
use crate::lines::starts_with_any;
use crate::location::{self, Mention};
use crate::{
    Conventions, Failure, Libraries, OutputSignals, Pattern, Patterns, UNCLASSIFIED, failed_test,
    lines,
};

const MAX_SYMPTOM_BYTES: usize = 240;
const MAX_DETAILS_BYTES: usize = 480;
const MAX_FILES: usize = 24;
const MAX_FRAMES: usize = 12;
const MAX_SYMBOLS: usize = 32;
const MAX_TESTS: usize = 8;
/// Filters keep the start or the end of the output, so this many parts are remembered from each.
const MAX_PARTS: usize = 12;
/// How many lines at the end of the output are searched for a cause, when no report names one.
const LAST_LINES: usize = 60;

/// A tool's output.
pub struct ParsedOutput<'a> {
    lines: Vec<Cow<'a, str>>,
    report: Option<Headline>,
    conventions: Conventions<'a>,
}

impl<'a> Conventions<'a> {
    /// Reads `output`, in time that grows with its length and memory that does not.
    pub fn read(self, output: &'a str) -> ParsedOutput<'a> {
        let mut excerpt = Excerpt::default();
        output.lines().for_each(|line| excerpt.push(lines::plain(line), self));
        let lines = excerpt.finish();
        ParsedOutput { report: headline::find(&lines, usize::MAX, self), lines, conventions: self }
    }
}

impl<'a> ParsedOutput<'a> {
    /// What it shows of a pass or a failure. Lines among `echoed` came from the command itself, and prove nothing.
    pub fn signals(&self, echoed: &[String]) -> OutputSignals {
        let is_own = |line: &&str| !echoed.iter().any(|echo| echo == line);
        let structured = self.report.as_ref().filter(|report| report.rank == Rank::Structured);
        let first_line = structured.and_then(|report| self.lines.get(report.at));
        let errors = first_line.is_some_and(|line| is_own(&&**line));
        let lines = self.lines.iter().map(|line| &**line).filter(is_own);
        OutputSignals::read(lines, errors, self.conventions.marks)
    }

    /// Whether a test runner says that tests passed, or names one that failed.
    pub fn ran_tests(&self) -> bool {
        let marks = &self.conventions.marks.ran_tests;
        let counts_tests = |line: &str| marks.has(line) || marks.has(line.trim_start());
        let signals = self.signals(&[]);
        self.lines.iter().any(|line| {
            (counts_tests(line) && (signals.passed || signals.failed))
                || (signals.failed && failed_test::name(line).is_some())
        })
    }

    /// Levels 1, 2 and 5, given that the tool failed.
    pub fn failure(&self, exit_code: Option<i64>, patterns: &Patterns) -> Failure {
        let lines = self.lines.as_slice();
        let Conventions { file_kinds, libraries, .. } = self.conventions;
        let report = self.report(patterns);
        let stated = || lines.first()?.strip_prefix("Exit code ")?.parse().ok();
        let pattern = self
            .classify(&report, patterns)
            .or_else(|| patterns.of_exit(exit_code.or_else(stated)?));
        let tests = distinct(lines.iter().filter_map(|line| failed_test::name(line)), 512);
        let mut frames = report.frames.clone();
        if frames.is_empty() && report.rank != Rank::Structured {
            // The place may follow on a line of its own.
            let reach = if report.body.is_empty() { 0 } else { 2 };
            let next = lines.iter().skip(report.body.end).take(reach).map(|line| &**line);
            let next = next
                .filter(|line| starts_with_any(line.trim_start(), &["file:", "error: ", "at "]));
            let mut texts = [&*report.message].into_iter().chain(next);
            frames.extend(texts.find_map(|text| location::in_message(text, self.conventions)));
        }
        frames.dedup();
        frames.truncate(MAX_FRAMES);
        let is_warned = |index: usize| {
            let above = index.checked_sub(1).and_then(|above| lines.get(above));
            above.is_some_and(|line| line.starts_with("warning"))
        };
        let elsewhere = lines.iter().enumerate().filter(|(index, _)| !is_warned(*index));
        let elsewhere = elsewhere.filter_map(|(_, line)| Mention::find(line)).filter(|place| {
            !place.is_foreign(libraries)
                && !place.after.contains("arning")
                && !place.before.contains("*** [")
        });
        let listed = lines.iter().filter_map(|line| failed_file(line, file_kinds));
        let named = frames.iter().map(|at| at.file.as_str()).chain(elsewhere.map(|at| at.file));

        let is_vague = report.rank < Rank::Message && pattern.is_none();
        let is_assertion = pattern.is_some_and(|pattern| pattern.of_tests);
        // A bare `FAIL` is the same for every failure, so then the lines around it have to tell them apart.
        let gist = if is_vague {
            gist_of(&self.ending().join(" "), false)
        } else {
            gist_of(&report.message, is_assertion)
        };
        let signature = match tests.first() {
            Some(test) => fingerprint([test]),
            None => diagnostic_id(&gist, frames.first().map_or("", |at| &at.file)),
        };
        let mut parts: Vec<_> = tests.iter().map(|test| fingerprint([test])).collect();
        if parts.is_empty() {
            parts.extend(self.diagnostics());
        }
        let extent = parts.len().max(1);
        if parts.len() > 2 * MAX_PARTS {
            parts.drain(MAX_PARTS..parts.len() - MAX_PARTS);
        }
        let body = self.within(report.body.clone());
        Failure {
            symbols: symbols(&report.message, tests.first(), body, libraries),
            symptom: one_line(&report.message, MAX_SYMPTOM_BYTES),
            details: self.details(&report),
            signature: format!("{signature:016x}"),
            gist: (report.rank == Rank::Structured).then(|| fingerprint([gist])),
            class: pattern.map_or(UNCLASSIFIED, |pattern| &pattern.id).to_owned(),
            location: frames.first().cloned(),
            files: distinct(named.chain(listed), MAX_FILES),
            tests: tests.into_iter().take(MAX_TESTS).map(|test| one_line(&test, 120)).collect(),
            parts: parts.into_iter().map(|part| part as u32).collect(),
            in_library: report.in_library,
            is_vague,
            extent,
            frames,
            ..Failure::default()
        }
    }

    fn details(&self, report: &Headline) -> String {
        let after = self.lines.iter().skip(report.at).take(12).map(|line| line.trim());
        let is_value = |line: &&str| {
            line.starts_with(['E', '-', '+'])
                || (line.contains(':') && Mention::find(line).is_none())
        };
        let values = after.take_while(|line| !line.starts_with("stack")).filter(is_value);
        let details: Vec<_> = [&*report.message].into_iter().chain(values).collect();
        one_line(&details.join(" "), MAX_DETAILS_BYTES)
    }

    /// The lines in `range`, as far as there are any.
    fn within(&self, range: Range<usize>) -> &[Cow<'a, str>] {
        self.lines.get(range.start..range.end.min(self.lines.len())).unwrap_or_default()
    }

    fn ending(&self) -> &[Cow<'a, str>] {
        self.within(self.lines.len().saturating_sub(LAST_LINES)..self.lines.len())
    }

    /// A loose message gives way to a line near it, or near the end, that names a known cause.
    fn report(&self, patterns: &Patterns) -> Headline {
        let found = self.report.clone().unwrap_or_else(|| {
            let last = self.lines.iter().rfind(|line| !line.is_empty());
            let message = last.map_or("no output", |line| line).to_owned();
            Headline { message, ..Headline::default() }
        });
        let is_settled = found.rank == Rank::Message
            && (found.writer == Writer::Test
                || !found.frames.is_empty()
                || patterns.recognise(&found.message).is_some());
        if found.rank == Rank::Structured || is_settled {
            return found;
        }
        let near = found.at.saturating_sub(3)..self.lines.len().min(found.at + 12);
        let near = if found.rank == Rank::Message { near } else { 0..0 };
        let ending = self.lines.len() - self.ending().len()..self.lines.len();
        let is_warning = |line: &str| {
            line.to_ascii_lowercase().contains("warn") || line.starts_with("checking ")
        };
        let mut lines = near
            .chain(ending)
            .filter_map(|at| Some((at, self.lines.get(at)?)))
            .filter(|(_, line)| !is_warning(line));
        match lines.find(|(_, line)| patterns.recognise(line).is_some()) {
            Some((at, cause)) => Headline { at, ..Headline::new(Rank::Message, cause, at..at + 1) },
            None => found,
        }
    }

    /// The message decides if it can. Then come its causes, its hints, and the lines that go with it.
    fn classify<'p>(&self, report: &Headline, patterns: &'p Patterns) -> Option<&'p Pattern> {
        let settled = patterns.recognise(&report.message);
        if report.writer == Writer::Linter {
            return settled;
        }
        let Range { start, end } = report.body;
        let nearby = match report.writer {
            Writer::Test => &[],
            Writer::Compiler => self.within(start..end.min(start + 1)),
            _ => self.within(end.saturating_sub(1)..end + 3),
        };
        let of_tests =
            || patterns.iter().find(|pattern| pattern.of_tests && report.writer == Writer::Test);
        settled
            .or_else(|| report.causes.iter().find_map(|cause| patterns.recognise(cause)))
            .or_else(of_tests)
            .or_else(|| patterns.hinted(&report.message))
            .or_else(|| nearby.iter().find_map(|line| patterns.recognise(line)))
            .or_else(|| {
                // A label such as `Usage:` says something even among lines of no known format.
                let labels =
                    self.ending().iter().filter_map(|line| line.split_inclusive(':').next());
                let mut labels = labels.filter(|label| {
                    report.rank < Rank::Structured && label.ends_with(':') && !label.contains(' ')
                });
                labels.find_map(|label| patterns.hinted(label))
            })
    }

    /// A fingerprint for each of a compiler's or linter's findings.
    fn diagnostics(&self) -> impl Iterator<Item = u64> {
        self.lines.iter().enumerate().filter_map(|(index, line)| {
            let place = Mention::find(line).filter(|place| place.has_column)?;
            let message = match place.before.trim() {
                "-->" => self.lines.get(index.checked_sub(1)?)?,
                _ if place.opens_line() => place.after.trim_start_matches([':', ' ', '-']),
                _ => return None,
            };
            let is_aside = starts_with_any(message, &["warning", "note", "help"]);
            (!is_aside).then(|| diagnostic_id(&gist_of(message, false), place.file))
        })
    }
}

/// Stands for one diagnostic.
fn diagnostic_id(gist: &str, file: &str) -> u64 {
    fingerprint([gist, path::name(file)])
}

/// The file in a runner's summary line, which gives no line number.
fn failed_file<'a>(line: &'a str, file_kinds: &FileKinds) -> Option<&'a str> {
    let (mark, rest) = line.trim_start().split_once(' ')?;
    let file = rest.trim_start().split([' ', ':']).next()?;
    (matches!(mark, "FAILED" | "FAIL" | "ERROR") && file_kinds.of_name(file).is_code())
        .then_some(file)
}

/// The message without what changes from run to run: numbers, addresses, temporary paths and compared values.
fn gist_of(message: &str, has_values: bool) -> String {
    let unquoted = message.split(['\'', '"']).step_by(2).collect::<Vec<_>>().join(" ");
    let words = if has_values { &unquoted } else { message }
        .split_whitespace()
        .filter(|word| !word.contains("/tmp") && !word.contains("/var/folders/"));
    let parts = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_volatile = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            || (part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit()))
    };
    parts.filter(|part| !part.is_empty() && !is_volatile(part)).collect::<Vec<_>>().join(" ")
}

fn symbols(
    symptom: &str,
    test: Option<&String>,
    body: &[Cow<str>],
    libraries: &Libraries,
) -> Vec<String> {
    // A frame's folders say nothing; the function after it and the source line under it do.
    let code = body.iter().rev().take(40).flat_map(|line| match Mention::find(line) {
        Some(mention) if mention.is_foreign(libraries) => ["", ""],
        Some(mention) => [mention.before, mention.after],
        None => [line, ""],
    });
    let test = test.map(String::as_str);
    let subject = test.map(|test| test.trim_start_matches("test_").trim_start_matches("Test"));
    let words = [symptom].into_iter().chain(test).chain(subject).chain(code).flat_map(identifiers);
    distinct(words.filter(|word| !is_common(&word.to_ascii_lowercase())), MAX_SYMBOLS)
}
