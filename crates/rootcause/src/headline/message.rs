//! Lines that call themselves errors, in no particular format.

use super::stack::jest_title;
use super::{Headline, Log, Rank, Writer, next_text};

pub(super) fn message(log: &Log, at: usize) -> Option<Headline> {
    let line = log.get(at)?.trim_start();
    let marks = log.conventions.marks;
    let starts = |start: &String| {
        let (head, rest) = line.split_at_checked(start.len()).unwrap_or_default();
        let is_word = head.ends_with(char::is_alphabetic) && !head.starts_with("ERR_");
        head.eq_ignore_ascii_case(start)
            && !(is_word && rest.starts_with(|c: char| c.is_alphanumeric() || "_.=(".contains(c)))
    };
    let ends_in_failure = line.ends_with(" FAILED") && !line.starts_with([':', '>']);
    let is_from_make = line.contains(": *** ");
    if !(ends_in_failure
        || is_from_make
        || marks.error_labels.iter().any(starts)
        || marks.errors.has(line))
    {
        return None;
    }
    // Jest names the file, and then each of its tests that failed.
    let heads_tests = line.starts_with("FAIL ")
        && next_text(log, at).is_some_and(|(_, next)| jest_title(next).is_some());
    let is_summary = heads_tests
        || line.split_whitespace().nth(1).is_none()
        || line.starts_with("FAIL\t")
        || line.starts_with("FAILED: ")
        || (line.contains(": *** [") && line.contains("] Error"))
        || marks.summaries.has(&line.to_ascii_lowercase());
    // A script's own verdict on its result.
    let is_verdict = line.starts_with("FAIL:") || line.starts_with("FAILED:") || ends_in_failure;
    let text = line.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>");
    let report =
        Headline::new(if is_summary { Rank::Summary } else { Rank::Message }, text, at..at + 1);
    Some(if is_verdict && !is_summary { report.by(Writer::Test) } else { report })
}
