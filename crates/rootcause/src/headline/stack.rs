//! Exceptions and tests of JavaScript and the JVM, whose frames follow the message, innermost first.

use super::{
    Headline, Log, Rank, Writer, end_of, following, indent, is_indented, mentions, names_exception,
    next_text, preceding,
};
use crate::failed_test::without_number;
use crate::location::Mention;

fn is_frame(line: &str) -> bool {
    let line = line.trim_start_matches("[ERROR]").trim_start();
    line.starts_with("at ")
        || line.starts_with("❯ ")
        || (line.ends_with(')') && !line.contains(' ') && line.contains(".java:"))
        || line.ends_with("(Native Method)")
}

/// The title in Jest's `● title`.
pub(super) fn jest_title(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix("● ").filter(|title| *title != "Console")
}

/// Jest's `● name` and TAP's `not ok`, each followed by a message and frames.
pub(super) fn titled_test(log: &Log, at: usize) -> Option<Headline> {
    let heading = log.get(at)?;
    let line = heading.trim_start();
    let title = jest_title(line);
    let did_not_run = line.ends_with("failed to run");
    let (first, message, end) = if let Some(title) = title {
        let end = end_of(log, at, |line| !line.trim_start().starts_with("● "));
        let is_message = |&(index, next): &(usize, &str)| {
            index < end && indent(next) >= indent(heading) && !next.starts_with("FAIL ")
        };
        let Some((first, message)) = next_text(log, at).filter(is_message) else {
            // A filter such as `grep` has kept the title and dropped its message.
            let writer = if did_not_run { Writer::Program } else { Writer::Test };
            return Some(Headline::new(Rank::Message, title, at..at + 1).by(writer));
        };
        (first, message, end)
    } else if let Some(numbered_title) = line.strip_prefix("not ok ") {
        let end =
            end_of(log, at, |line| (is_indented(line) || line.is_empty()) && line.trim() != "...");
        let (index, error) = following(log.get(..end)?, at)
            .find_map(|(index, line)| Some((index, line.trim_start().strip_prefix("error: ")?)))
            // Tape and node-tap give no error, and the title is the assertion's message.
            .or_else(|| (end > at + 2).then(|| (at, without_number(numbered_title))))?;
        let message = if error.starts_with('|') { log.get(index + 1)? } else { error };
        (index, message.trim().trim_matches('\''), end)
    } else {
        return None;
    };
    if message.contains("subtest") || message == "test failed" {
        return Some(Headline::new(Rank::Summary, message, at..at + 1));
    }
    let body = log.get(first..end)?;
    let field = |name| {
        let depth = indent(heading) + 2;
        let mut own = body.iter().filter(|line| indent(line) <= depth);
        own.find_map(|line| line.trim().strip_prefix(name)).map(|value| value.trim_matches('\''))
    };
    let message = match (field("name: "), title) {
        (Some(name), _) => format!("{name}: {message}"),
        (None, Some(title)) if title.ends_with("Error:") => format!("{title} {}", message.trim()),
        (None, _) => message.trim().to_owned(),
    };
    let is_thrown = names_exception(&message) || did_not_run;
    let report = Headline::new(Rank::Structured, &message, first..end.min(first + 12));
    let (opening, rest) = body.split_first()?;
    let frames = own_place(opening).into_iter().chain(mentions(rest));
    let frames = frames
        .filter(|frame| !frame.before.contains(['|', '"']) && !frame.before.contains("location:"));
    Some(report.with(frames, log).by(if is_thrown { Writer::Program } else { Writer::Test }))
}

/// A place that a message itself gives: `a.ts:4:3 - error`, or Babel's `a.js: Unexpected token (4:3)`.
fn own_place(message: &str) -> Option<Mention<'_>> {
    let babel = || {
        let (before, rest) = message.split_once("Error: ")?;
        let (file, after) = rest.split_once(": ")?;
        let (line, _) = after.strip_suffix(')')?.rsplit_once('(')?.1.split_once(':')?;
        Some(Mention { before, file, line: line.parse().ok()?, has_column: true, after })
    };
    babel().or_else(|| Mention::find(message).filter(Mention::opens_line))
}

/// The text of an exception, if the line holds one.
fn thrown(line: &str) -> Option<&str> {
    let line = line.trim_start_matches("[ERROR]").trim_start();
    let line = match line.strip_prefix("Exception in thread \"") {
        Some(rest) => rest.split_once("\" ")?.1,
        None => line,
    };
    let starts = ["=> ", "Caused by: ", "Suppressed: ", "[cause]: ", "cause: ", "Uncaught "];
    let line = starts.iter().find_map(|start| line.strip_prefix(start)).unwrap_or(line);
    (names_exception(line) || line.starts_with("error: ")).then_some(line)
}

/// An exception with its frames. On the JVM, the last `Caused by` is the one that matters.
pub(super) fn exception(log: &Log, at: usize) -> Option<Headline> {
    let message = thrown(log.get(at)?)?;
    let is_next = |line: &str| {
        thrown(line).is_some() || line.starts_with("--- ") || line.contains(" panicked at ")
    };
    let mut until_next = following(log, at).take(60).take_while(|(_, line)| !is_next(line));
    let Some((first, _)) = until_next.find(|(_, line)| is_frame(line)) else {
        // Gradle puts the location on the exception's own line, and a test's own message goes with it.
        let place = Mention::find(message).filter(|place| place.before.ends_with(" at "));
        let rank = if place.is_some() { Rank::Structured } else { Rank::Message };
        return names_exception(message)
            .then(|| Headline::new(rank, message, at..at + 1).with(place, log));
    };
    let is_part = |line: &str| {
        is_frame(line) || line.trim_start().starts_with("... ") || line.trim() == "[...]"
    };
    let mut end = end_of(log, first, is_part);
    // Node prints a syntax error's own location above the message, and bundlers print theirs below it.
    let above = preceding(log, at).take(5).filter(|(_, line)| !is_indented(line));
    let above = above.filter_map(|(_, line)| own_place(line)).find(|place| place.after.is_empty());
    let below = log.get(at..first)?.iter().take(3).find_map(|line| own_place(line));
    let message = below.as_ref().and_then(|place| place.after.strip_prefix(':')).unwrap_or(message);
    let outer: Vec<_> =
        above.into_iter().chain(below).chain(mentions(log.get(first..end)?)).collect();
    let mut report = Headline::new(Rank::Structured, message, at..end);
    let mut frames = outer.clone();
    while let Some(line) =
        log.get(end).filter(|line| end < at + 300 && line.to_lowercase().contains("cause"))
        && let Some(cause) = thrown(line)
    {
        let next = end_of(log, end, is_part);
        frames.splice(..0, mentions(log.get(end + 1..next)?));
        report.causes.push(std::mem::replace(&mut report.message, cause.to_owned()));
        report.body = end..next;
        end = next;
    }
    // The outermost frame that is not the runtime's is the test or `main`, and shows which packages are the project's.
    let is_foreign = |frame: &Mention| frame.is_foreign(log.conventions.libraries);
    let entry = outer.iter().rfind(|frame| !is_foreign(frame)).and_then(Mention::organisation);
    let is_own = |frame: &Mention| {
        entry.is_none() || frame.organisation().is_none_or(|own| Some(own) == entry)
    };
    report.in_library =
        frames.iter().find(|frame| !is_foreign(frame)).is_some_and(|frame| !is_own(frame));
    Some(report.with(frames.into_iter().filter(is_own), log))
}

/// Maven's summary of a failed test: `[ERROR]   CartTest.adds:9 expected: <1>`.
pub(super) fn surefire(log: &Log, at: usize) -> Option<Headline> {
    let (test, message) = log.get(at)?.strip_prefix("[ERROR]   ")?.split_once(' ')?;
    let (class, _) = test.split_once('.')?;
    let line = test.split("->").next()?.rsplit_once(':')?.1.parse().ok()?;
    let report = Headline::of_test(message.trim_start_matches("» "), at);
    Some(report.at_line(&format!("{class}.java"), Some(line)))
}
