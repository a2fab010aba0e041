//! Lines that call themselves errors, in no particular format.

use super::stack::jest_title;
use super::{Lines, Rank, Report, Source, next_text};

const STARTS: [&str; 18] = [
    "[fatal]", "error", "fatal", "fail", "failed", "failure", "npm err", "npm error", "conflict",
    "e:", "[error]", "<tool_use_error>", "(fail)", "err_pnpm", "✗", "✘", "×", "panic",
];
const PARTS: [&str; 8] = [
    " error: ", " Error: ", " ERROR ", " ERROR: ", " FATAL: ", ": *** ", "undefined reference",
    "multiple definition",
];
const SUMMARIES: [&str; 19] = [
    "task failed", "exited with", "exit status", "exit code", "run failed", "could not compile",
    "test failed", "error: script", "compilation error", "build fail", "errors:", "failures:",
    "failures (", "error: subprocess-exited", "did not run successfully", "lifecycle script",
    "some problems were", "build errors", "tests run:",
];

pub(super) fn message(lines: &Lines, at: usize) -> Option<Report> {
    let line = lines.get(at)?.trim_start();
    let starts = |start: &&str| {
        let (head, rest) = line.split_at_checked(start.len()).unwrap_or_default();
        let is_word = head.ends_with(char::is_alphabetic) && !head.starts_with("ERR_");
        head.eq_ignore_ascii_case(start)
            && !(is_word && rest.starts_with(|c: char| c.is_alphanumeric() || "_.=(".contains(c)))
    };
    let ends_in_failure = line.ends_with(" FAILED") && !line.starts_with([':', '>']);
    if !ends_in_failure
        && !STARTS.iter().any(starts)
        && !PARTS.iter().any(|part| line.contains(part))
    {
        return None;
    }
    let lower = line.to_ascii_lowercase();
    // Jest names the file, and then each of its tests that failed.
    let heads_tests = line.starts_with("FAIL ")
        && next_text(lines, at).is_some_and(|(_, next)| jest_title(next).is_some());
    let is_summary = heads_tests
        || line.split_whitespace().nth(1).is_none()
        || line.starts_with("FAIL\t")
        || line.starts_with("FAILED: ")
        || (line.contains(": *** [") && line.contains("] Error"))
        || SUMMARIES.iter().any(|phrase| lower.contains(phrase));
    // A script's own verdict on its result.
    let source = if line.starts_with("FAIL:") || line.starts_with("FAILED:") || ends_in_failure {
        Source::Test
    } else {
        Source::Program
    };
    let text = line.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>");
    Some(
        Report::new(if is_summary { Rank::Summary } else { Rank::Message }, text, at..at + 1)
            .by(if is_summary { Source::Program } else { source }),
    )
}
