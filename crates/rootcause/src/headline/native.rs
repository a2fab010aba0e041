//! Run-time failures and tests of Rust, Go, C and C++.

use super::{
    Headline, Log, Rank, Writer, end_of, following, is_indented, mentions, next_text, numbered,
    preceding,
};
use crate::lines::{contains_any, starts_with_any};
use crate::location::Mention;

/// Rust's and Go's panics, and the reports of sanitizers and Valgrind.
pub(super) fn panic(log: &Log, at: usize) -> Option<Headline> {
    let line = log.get(at)?.trim_start();
    let is_rust = line.starts_with("thread '") && line.contains("panicked at");
    let is_go = starts_with_any(line, &["panic: ", "fatal error: ", "WARNING: DATA RACE"]);
    let is_checker = (line.contains("Sanitizer: ") && !line.starts_with("SUMMARY"))
        || (line.starts_with("==") && line.contains("== Invalid "));
    if !is_rust && !is_go && !is_checker {
        return None;
    }
    let next_report = ["---- ", "thread '", "FAIL", "failures:", "SUMMARY: ", "make"];
    let body = at..end_of(log, at, |line| !starts_with_any(line.trim_start(), &next_report));
    let is_frame = |frame: &Mention| !is_go || frame.before.trim().is_empty();
    let frames = mentions(log.get(body.clone())?).filter(is_frame);
    let next = if is_rust && line.ends_with(':') { log.get(at + 1) } else { None };
    let in_test = is_rust && !line.starts_with("thread 'main'") && !line.contains("<unnamed>");
    let report =
        Headline::new(Rank::Structured, next.map_or(line, |next| next), body).with(frames, log);
    Some(report.by(if in_test { Writer::Test } else { Writer::Program }))
}

/// An error that left Rust's `main`, with its causes or its backtrace.
pub(super) fn error_chain(log: &Log, at: usize) -> Option<Headline> {
    let message = log.get(at)?.strip_prefix("Error: ")?;
    next_text(log, at).filter(|(_, line)| matches!(*line, "Caused by:" | "Stack backtrace:"))?;
    let end = end_of(log, at, |line| line.is_empty() || is_indented(line) || line.ends_with(':'));
    let below = log.get(at + 1..end)?;
    let causes = below.iter().take_while(|line| *line != "Stack backtrace:");
    let causes =
        causes.filter(|line| is_indented(line)).map(|line| line.trim().to_owned()).collect();
    Some(Headline {
        causes,
        ..Headline::new(Rank::Structured, message, at..end).with(mentions(below), log)
    })
}

/// What Go's `t.Log` and `t.Error` print alike.
fn logged(line: &str) -> Option<Mention<'_>> {
    if !is_indented(line) || !line.contains(".go:") {
        return None;
    }
    let place = Mention::find(line)?;
    (place.opens_line() && place.file.ends_with(".go") && place.after.starts_with(':'))
        .then_some(place)
}

fn complains(text: &str) -> bool {
    const WORDS: [&str; 13] = [
        "expect", "want", "got ", "got:", "should", "must ", "failed", "error", "mismatch",
        "missing", "not ", "cannot", "differ",
    ];
    let lower = snaffle_event::text::start(text, 90).to_ascii_lowercase();
    lower.len() <= 1 || contains_any(&lower, &WORDS)
}

/// `--- FAIL: Name`. Its messages come after it, or with `-v` before it.
pub(super) fn go_test(log: &Log, at: usize) -> Option<Headline> {
    let line = log.get(at)?.trim_start();
    let Some(name) = line.strip_prefix("--- FAIL: ").and_then(|rest| rest.split(' ').next()) else {
        // The heading may have been cut off.
        let testify = || Mention::find(line.strip_prefix("Error Trace:")?);
        let place = logged(log.get(at)?).filter(|place| complains(place.after)).or_else(testify)?;
        let message = Some(place.after.trim_start_matches(':')).filter(|text| !text.is_empty());
        let message = message.or(next_text(log, at).map(|(_, next)| next))?;
        return Some(Headline {
            rank: Rank::Warning,
            ..Headline::of_test(message, at).with([place], log)
        });
    };
    let end = end_of(log, at, is_indented);
    if let Some(report) = log.get(end).and_then(|_| panic(log, end)) {
        return Some(report);
    }
    let mut logs: Vec<_> = numbered(log, at + 1..end)
        .filter_map(|(index, line)| Some((index, logged(line)?)))
        .collect();
    if logs.is_empty() {
        // With subtests, only lines under the heading of one that failed are about the failure.
        let failed: Vec<_> = log
            .get(at..end)?
            .iter()
            .filter_map(|line| line.trim_start().strip_prefix("--- FAIL: ")?.split(' ').next())
            .collect();
        let mut pending = Vec::new();
        let is_heading = |line: &str| line.starts_with("=== ");
        for (index, line) in
            preceding(log, at).filter(|(_, line)| is_heading(line) || is_indented(line))
        {
            if !is_heading(line) {
                pending.extend(logged(line).map(|place| (index, place)));
            } else if line.rsplit(' ').next().is_some_and(|test| failed.contains(&test)) {
                logs.append(&mut pending);
            } else {
                pending.clear();
            }
        }
        logs.reverse();
    }
    let complaint = logs.iter().find(|(_, place)| complains(place.after));
    let Some((index, place)) = complaint.or(logs.last()).cloned() else {
        return Some(Headline::new(Rank::Message, line, at..at + 1).by(Writer::Test));
    };
    let text = place.after.trim_start_matches([':', ' ']);
    // Testify leaves the first line empty and puts the message under `Error:`.
    let mut below = following(log, index).take(4);
    let testify =
        below.find(|(_, line)| text.is_empty() && line.trim_start().starts_with("Error: "));
    let testify = testify.map(|(from, _)| {
        let rest = log.iter().skip(from).take(2).map(|line| line.trim());
        rest.collect::<Vec<_>>().join(" ")
    });
    let message = format!("FAIL {name}: {}", testify.as_deref().unwrap_or(text));
    Some(Headline::of_test(&message, index).with([place], log))
}

/// GoogleTest, Catch2, Unity, Check and CMocka.
pub(super) fn c_test(log: &Log, at: usize) -> Option<Headline> {
    let line = &**log.get(at)?;
    if !contains_any(line, &["Failure", "FAIL", ":F:"]) {
        return None;
    }
    if line == "unknown file: Failure" {
        return Some(Headline::of_test(next_text(log, at)?.1, at));
    }
    let place = Mention::find(line)?;
    let text = place.after.trim_start_matches([':', ' ']);
    let message = if matches!(text, "Failure" | "FAILED:" | "error: Failure!") {
        let details = following(log, at).take(3).map(|(_, line)| line.trim());
        details.take_while(|line| !line.starts_with('[')).collect::<Vec<_>>().join(" ")
    } else if place.opens_line() && (text.contains(":FAIL") || text.starts_with("F:")) {
        text.to_owned()
    } else {
        return None;
    };
    Some(Headline::of_test(&message, at).with([place], log))
}

/// A failed `assert`, or a C++ exception that nothing caught.
pub(super) fn abort(log: &Log, at: usize) -> Option<Headline> {
    let line = &**log.get(at)?;
    if line.starts_with("terminate called after throwing") {
        let what = next_text(log, at).map(|(_, line)| line.trim());
        let what = what.filter(|what| what.starts_with("what()")).unwrap_or_default();
        return Some(Headline::new(Rank::Structured, &format!("{line} {what}"), at..at + 1));
    }
    let (_, rest) =
        line.split_once(": Assertion ").filter(|(_, rest)| rest.ends_with("failed."))?;
    let report = Headline::new(Rank::Structured, &format!("Assertion {rest}"), at..at + 1);
    Some(report.with(Mention::find(line), log))
}
