//! Levels 1, 2 and 5: what a tool's output alone says about a failure.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use snaffle_event::path;
use snaffle_event::text::{distinct, fingerprint, identifiers, one_line};

use crate::location::Mention;
use crate::{Location, Patterns, UNCLASSIFIED, headline, lines};

const MAX_SYMPTOM_BYTES: usize = 240;
const MAX_FILES: usize = 24;
const MAX_SYMBOLS: usize = 24;
/// How many lines at the end of the output are searched for a cause, when no report names one.
const LAST_LINES: usize = 60;

/// The digest of a failed tool's output.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The message that matters.
    pub symptom: String,
    /// The same for the same failure, whatever its line numbers, addresses and timings.
    pub signature: String,
    /// How many tests or diagnostics the output reports as failing, as far as they can be told apart.
    pub extent: usize,
    /// The innermost line in the project's own code.
    pub location: Option<Location>,
    /// The project's files that the output points at: the report's own, innermost first, then the rest.
    pub files: Vec<String>,
    /// Names that the report mentions.
    pub symbols: Vec<String>,
    /// The id of the pattern that it matches.
    pub class: String,
}

impl Failure {
    /// Reads the output of a tool that failed.
    pub fn examine(output: &str, patterns: &Patterns) -> Self {
        let lines: Vec<_> = lines::clean(output).collect();
        let report = headline::find(&lines);
        let ending = &lines[lines.len().saturating_sub(LAST_LINES)..];
        let known_cause =
            || ending.iter().find(|line| patterns.recognise(line).is_some()).map(|line| &**line);
        let symptom = match &report {
            Some(report) if report.is_specific() => &report.message,
            _ => known_cause()
                .or(report.as_ref().map(|report| &*report.message))
                .or(ending.iter().map(|line| &**line).rfind(|line| !line.is_empty()))
                .unwrap_or("no output"),
        };

        let own_lines = report.as_ref().map_or(&[][..], |report| &lines[report.lines.clone()]);
        let mut frames: Vec<_> = own_lines.iter().filter_map(|line| frame(line)).collect();
        if report.as_ref().is_some_and(|report| report.innermost_last) {
            frames.reverse();
        }
        frames.extend(
            Mention::find(symptom).filter(|mention| mention.leads() && !mention.is_foreign()),
        );
        let location = frames.first().map(Mention::location);
        let elsewhere = lines.iter().filter_map(|line| frame(line));
        let files =
            distinct(frames.into_iter().chain(elsewhere).map(|mention| mention.file), MAX_FILES);

        let nearby = report.as_ref().map_or(ending, |report| {
            let around = report.lines.end.saturating_sub(3)..lines.len().min(report.lines.end + 4);
            if report.is_structured() { &lines[around] } else { ending }
        });
        let class = patterns.classify(symptom, nearby).map_or(UNCLASSIFIED, |pattern| &pattern.id);
        let test = lines.iter().find_map(|line| failed_test(line));
        let file = location.as_ref().map(|location| path::name(&location.file));
        // A bare `FAIL` is the same for every failure, so then the lines around it have to tell them apart.
        let is_vague = test.is_none()
            && !report.as_ref().is_some_and(headline::Report::is_specific)
            && patterns.recognise(symptom).is_none();
        let gist = if is_vague { stable(&ending.join(" ")) } else { stable(symptom) };
        let signature = fingerprint([&gist, file.unwrap_or_default(), test.unwrap_or_default()]);
        Self {
            extent: extent(&lines),
            symbols: symbols(symptom, test, own_lines),
            symptom: one_line(symptom, MAX_SYMPTOM_BYTES),
            signature: format!("{signature:016x}"),
            class: class.to_owned(),
            location,
            files,
        }
    }

    /// Whether the output points at the file with this normal path.
    pub fn points_at(&self, file: &str) -> bool {
        self.files.iter().any(|named| path::ends_with(file, named))
    }

    /// Whether `text` holds one of the report's names, or the name of a file that it points at.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        let text = text.replace("\\b", " ").replace("\\s", " ").to_lowercase();
        let names = self
            .symbols
            .iter()
            .map(String::as_str)
            .chain(self.files.iter().map(|file| path::stem(file)));
        let names: Vec<_> = names.map(str::to_lowercase).collect();
        // Searching for `discount` is about `apply_discount`.
        identifiers(&text).filter(|word| !is_common(word)).any(|word| {
            names.iter().any(|name| name == word || (word.len() >= 5 && name.contains(word)))
        })
    }
}

fn frame(line: &str) -> Option<Mention<'_>> {
    Mention::find(line)
        .filter(|mention| !mention.is_foreign() && !mention.after.contains("Warning"))
}

fn extent(lines: &[Cow<str>]) -> usize {
    let tests: HashSet<_> = lines.iter().filter_map(|line| failed_test(line)).collect();
    let is_diagnostic = |at: Mention| at.has_column && (at.leads() || at.before.trim() == "-->");
    tests
        .len()
        .max(lines.iter().filter(|line| Mention::find(line).is_some_and(is_diagnostic)).count())
        .max(1)
}

/// The test's name, if the line announces that one failed.
fn failed_test(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let between = |start: &str, end: &str| line.strip_prefix(start)?.split(end).next();
    let name = between("--- FAIL: ", " ")
        .or_else(|| between("___", "\n").map(|name| name.trim_matches(['_', ' '])))
        .or_else(|| between("FAILED ", " ").filter(|id| id.contains("::")))
        .or_else(|| between("thread '", "'"))
        .or_else(|| between("● ", "\n"))
        .or_else(|| between("(fail) ", " ["))
        .or_else(|| {
            between("FAIL: ", " ")
                .or_else(|| between("ERROR: ", " "))
                .filter(|name| name.starts_with("test"))
        })?;
    name.rsplit(['.', ':']).next().filter(|name| !name.is_empty())
}

/// The message with every word that holds a digit, and every temporary path, made alike.
fn stable(symptom: &str) -> String {
    let words = symptom
        .split_whitespace()
        .filter(|word| !word.contains("/tmp") && !word.contains("/var/folders/"));
    let parts = words.flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_volatile = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_digit())
            || (part.len() >= 7 && part.chars().all(|c| c.is_ascii_hexdigit()))
    };
    parts.filter(|part| !part.is_empty() && !is_volatile(part)).collect::<Vec<_>>().join(" ")
}

fn symbols(symptom: &str, test: Option<&str>, report: &[Cow<str>]) -> Vec<String> {
    // A frame's folders say nothing; the function after it and the source line under it do.
    let code = report.iter().rev().take(40).flat_map(|line| match Mention::find(line) {
        Some(mention) if mention.is_foreign() => ["", ""],
        Some(mention) => [mention.before, mention.after],
        None => [line, ""],
    });
    let subject = test.map(|test| test.trim_start_matches("test_").trim_start_matches("Test"));
    let words = [symptom].into_iter().chain(test).chain(subject).chain(code).flat_map(identifiers);
    distinct(words.filter(|word| !is_common(&word.to_ascii_lowercase())), MAX_SYMBOLS)
}

/// Words that turn up in any error or any program, and so connect nothing.
fn is_common(word: &str) -> bool {
    const COMMON: &str = "the and for not but got was has with from this that none null nil true false self def class \
        return import error errors failed fail failure test tests assert assertion expected actual want left right \
        file line module type value main src lib let const func function where call last most recent traceback \
        thread panicked note run rust_backtrace environment variable display backtrace result passed found cannot object";
    COMMON.split(' ').any(|common| common == word)
}
