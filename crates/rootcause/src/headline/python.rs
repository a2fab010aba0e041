//! Python's tracebacks, pytest and doctest.

use super::{
    Headline, Log, MAX_REPORT_LINES, Rank, Writer, end_of, following, indent, mentions,
    names_exception, numbered, preceding,
};
use crate::lines::starts_with_any;
use crate::location::Mention;

fn is_chain_link(line: &str) -> bool {
    let line = unbarred(line).trim_start();
    line.starts_with("During handling of the above") || line.starts_with("The above exception was")
}

/// An exception group draws a bar down the left of its tracebacks.
fn unbarred(line: &str) -> &str {
    let text = line.trim_start();
    text.strip_prefix("| ").or(text.strip_prefix("+ ")).unwrap_or(line)
}

/// `ValueError: text` or `app.Stop`, and not other output that landed among the frames.
fn is_raised(line: &str) -> bool {
    let name = line.trim_start().split(": ").next().unwrap_or_default().trim_end_matches(':');
    let class = name.rsplit('.').next().unwrap_or(name);
    name.chars().all(|c| c.is_alphanumeric() || "._<>".contains(c))
        && class.contains(char::is_lowercase)
        && (name.contains('.') || class.starts_with(char::is_uppercase))
}

/// In a chain, the last exception is the one that ended the program. In a group, the first one counts.
pub(super) fn traceback(log: &Log, at: usize) -> Option<Headline> {
    let first = unbarred(log.get(at)?);
    let text = first.trim_start().trim_start_matches("Exception Group ");
    let follows_frame = || {
        !at.is_multiple_of(100)
            && preceding(log, at)
                .take(3)
                .any(|(_, line)| line.contains("File \"") || line.contains("Traceback ("))
    };
    let depth = match text {
        _ if text.starts_with("Traceback (most recent") => indent(first),
        // The heading may have been cut off. Only a few of the later frames are tried, to reach the end of a deep one.
        _ if text.starts_with("File \"") && indent(first) >= 2 && !follows_frame() => {
            indent(first) - 2
        }
        _ => return None,
    };
    // The interpreter reports these and goes on.
    let is_ignored = |(_, line): (_, &str)| {
        line.starts_with("Error processing line") || line.starts_with("Exception ignored")
    };
    let rank =
        if preceding(log, at).take(3).any(is_ignored) { Rank::Warning } else { Rank::Structured };
    let mut start = at;
    let mut earlier: Option<Headline> = None;
    loop {
        let mut outdented = following(log, start).map(|(index, line)| (index, unbarred(line)));
        let raised = outdented.find(|(_, line)| indent(line) <= depth && is_raised(line));
        let Some((end, message)) = raised else { return earlier };
        let frames = mentions(log.get(start..end)?).filter(|frame| frame.before.contains("File "));
        let mut report = Headline::new(rank, message, start..end + 1).with(frames.rev(), log);
        if let Some(earlier) = earlier {
            report.frames.extend(earlier.frames);
            report.causes = [vec![earlier.message], earlier.causes].concat();
        }
        let opens_group = |line: &str| line.trim_start().starts_with("+-+-");
        let mut below = following(log, end).take(6);
        match below.find(|(_, line)| is_chain_link(line) || opens_group(line)) {
            Some((link, _)) if link < at + MAX_REPORT_LINES => {
                start = link;
                earlier = Some(report);
            }
            _ => return Some(report),
        }
    }
}

/// Pytest marks the exception with `E`, between the frames of one failed test.
pub(super) fn pytest(log: &Log, at: usize) -> Option<Headline> {
    log.get(at)?.strip_prefix("E   ")?;
    let is_border = |line: &str| starts_with_any(line, &["___", "===", "---"]);
    let end = end_of(log, at, |line| !is_border(line));
    let start = at - preceding(log, at).take_while(|(_, line)| !is_border(line)).count();
    let link =
        numbered(log, at..end).rfind(|(_, line)| is_chain_link(line)).map(|(index, _)| index);
    let marked = |from: usize, to: usize| {
        numbered(log, from..to).filter_map(|(_, line)| line.strip_prefix("E   ")).map(str::trim)
    };
    let last = link.unwrap_or(at);
    let message = marked(last, end).find(|line| names_exception(line)).or(marked(last, end).next());
    let is_frame =
        |frame: &Mention| frame.opens_line() || frame.before.to_lowercase().contains("file ");
    let frames = mentions(log.get(start..end)?).filter(is_frame);
    let message = message.or(marked(at, end).next())?;
    let report = Headline::new(Rank::Structured, message, link.unwrap_or(start)..end);
    let causes = marked(at, last).filter(|line| names_exception(line)).map(str::to_owned).collect();
    let is_from_test = !is_raised(message) || message.starts_with("Failed: ");
    let writer = if is_from_test { Writer::Test } else { Writer::Program };
    Some(Headline { causes, ..report.with(frames.rev(), log).by(writer) })
}

pub(super) fn doctest(log: &Log, at: usize) -> Option<Headline> {
    if log.get(at)? != "Failed example:" {
        return None;
    }
    let (_, heading) = preceding(log, at).next()?;
    let end = end_of(log, at, |line| !line.starts_with("****"));
    let body = log.get(at..end)?;
    if body.iter().any(|line| line == "Exception raised:") {
        return None;
    }
    let message = body.iter().take(8).map(|line| line.trim());
    let report = Headline::new(Rank::Structured, &message.collect::<Vec<_>>().join(" "), at..end);
    Some(report.with(Mention::find(heading), log).by(Writer::Test))
}

/// Pytest's one line per failure: `FAILED id - message`, or with `--tb=line`, `file:line: message`.
pub(super) fn summary(log: &Log, at: usize) -> Option<Headline> {
    let line = &**log.get(at)?;
    let listed = line.strip_prefix("FAILED ").or(line.strip_prefix("ERROR "));
    if let Some((_, message)) = listed.and_then(|rest| rest.split_once(" - ")) {
        return Some(Headline::new(Rank::Message, message, at..at + 1).by(Writer::Test));
    }
    let place =
        Mention::find(line).filter(|place| place.opens_line() && place.file.ends_with(".py"))?;
    let message = place.after.strip_prefix(": ")?;
    (names_exception(message) || message.starts_with("assert "))
        .then(|| Headline::new(Rank::Message, message, at..at + 1).with([place], log))
}
