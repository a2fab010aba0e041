//! What compilers, linters and build tools say about a line of a file.

use snaffle_event::FileKind;

use super::{
    Headline, Log, Rank, Writer, end_of, following, is_indented, mentions, names_exception,
    next_text, preceding,
};
use crate::lines::{contains_any, starts_with_any};
use crate::location::{Mention, number};

/// Whether a message carries a lint rule's code, as `F401 unused` or `unused (errcheck)` do.
fn cites_rule(message: &str) -> bool {
    let code = message.split([' ', ':']).next().unwrap_or_default();
    let digits = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let linter = message.strip_suffix(')').and_then(|text| text.rsplit_once(" ("));
    (digits.len() < code.len() && digits.len() >= 3 && digits.parse::<u32>().is_ok())
        || message.starts_with("lint/")
        || message.contains(" [SC")
        || linter.is_some_and(|(_, name)| {
            name != "typecheck"
                && name.len() > 2
                && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
        })
}

/// A message with `--> file:line` under it, from rustc, Cargo and Ruff.
pub(super) fn with_arrow(log: &Log, at: usize) -> Option<Headline> {
    let title = Some(log.get(at)?.trim_start()).filter(|title| !title.starts_with('|'))?;
    let place = Mention::find(log.get(at + 1)?.trim_start().strip_prefix("--> ")?)?;
    let rank = match title {
        _ if title.starts_with("warning") => Rank::Warning,
        _ if title.starts_with("note") || title.starts_with("help") => Rank::Summary,
        _ => Rank::Structured,
    };
    let end = end_of(log, at, |line| !line.is_empty());
    let marks = ["clippy::", "-D warnings", "#[deny(", "rust-clippy"];
    let is_lint =
        cites_rule(title) || log.get(at..end)?.iter().any(|line| contains_any(line, &marks));
    // An error inside a dependency's macro goes on to point at its use.
    let others = mentions(log.get(at + 2..end).unwrap_or_default())
        .filter(|other| matches!(other.before.trim(), ":::" | "-->"));
    let report = Headline::new(rank, title, at..end).with([place].into_iter().chain(others), log);
    Some(report.by(if is_lint { Writer::Linter } else { Writer::Compiler }))
}

/// ESLint lists `line:column  error  message` under each file's name.
pub(super) fn listed_under_file(log: &Log, at: usize) -> Option<Headline> {
    let (line, rest) = number(log.get(at)?.strip_prefix("  ")?.trim_start())?;
    let text = number(rest.strip_prefix(':')?)?.1.strip_prefix("  ")?.trim_start();
    let rank = match text.split(' ').next()?.to_ascii_lowercase().as_str() {
        "error" | "error:" => Rank::Structured,
        "warning" | "warning:" => Rank::Warning,
        _ => return None,
    };
    let (_, file) = preceding(log, at).find(|(_, line)| !is_indented(line))?;
    Some(Headline::new(rank, text, at..at + 1).at_line(file, Some(line)).by(Writer::Linter))
}

/// A heading with the place, and the message on the lines near it.
pub(super) fn under_heading(log: &Log, at: usize) -> Option<Headline> {
    let line = log.get(at)?.trim_start();
    let below = |count| {
        let texts = following(log, at).take(count).map(|(_, line)| line.trim());
        texts.collect::<Vec<_>>().join(" ")
    };
    let report =
        |message: &str| Headline::new(Rank::Structured, message, at..log.len().min(at + 8));
    if let Some(rest) = line.strip_prefix("CMake Error") {
        let end = end_of(log, at, |line| line.is_empty() || is_indented(line));
        let has_calls = log.get(end).is_some_and(|line| line.starts_with("Call Stack"));
        let calls = if has_calls { log.get(end..end_of(log, end, is_indented))? } else { &[] };
        let frames = Mention::find(rest).into_iter().chain(mentions(calls));
        let own = rest.strip_prefix(':').unwrap_or_default();
        let message = format!("CMake Error:{own} {}", below((end - at - 1).min(4)));
        return Some(report(&message).with(frames, log));
    }
    if line == "* What went wrong:" {
        let place = preceding(log, at).take(3).find_map(|(_, line)| {
            let (file, line) = line.split_once(" '")?.1.split_once("' line: ")?;
            Some((file, line.parse().ok()))
        });
        let (file, line) = place.unwrap_or_default();
        let end = end_of(log, at, |line| !line.is_empty());
        let report = report(&below(end - at - 1)).at_line(file, line);
        return Some(Headline { rank: Rank::Message, ..report });
    }
    if let Some(("✘" | "X", message)) = line.split_once(" [ERROR] ") {
        let place = Mention::find(next_text(log, at)?.1);
        return Some(report(message).with(place, log).by(Writer::Compiler));
    }
    if let Some((file, rest)) = line.strip_prefix("In ").and_then(|rest| rest.split_once(" line "))
    {
        let (_, finding) =
            following(log, at).take(3).find_map(|(_, line)| line.split_once(" SC"))?;
        let line = number(rest).map(|(line, _)| line);
        return Some(report(&format!("SC{finding}")).at_line(file, line).by(Writer::Linter));
    }
    if let Some(place) = line.strip_prefix("Diff in ").and_then(Mention::find) {
        return Some(report("the code is not formatted").with([place], log).by(Writer::Linter));
    }
    // Webpack, and Eclipse's compiler.
    let (count, rest) = line.split_once("ERROR in ")?;
    if !count.chars().all(|c| c.is_ascii_digit() || ". ".contains(c)) {
        return None;
    }
    let spaced = rest.split_once(" (at line ").or(rest.rsplit_once(' '));
    let report = report(&below(3)).by(Writer::Compiler);
    Some(match (Mention::find(rest), spaced) {
        (Some(place), _) => report.with([place], log),
        (None, Some((file, line))) => report.at_line(file, number(line).map(|(line, _)| line)),
        (None, None) => report,
    })
}

/// `file:line: message`, which most compilers and linters print.
pub(super) fn after_location(log: &Log, at: usize) -> Option<Headline> {
    let line = &**log.get(at)?;
    let place = Mention::find(line).filter(Mention::opens_line)?;
    let text = place.after.trim_start_matches([':', ' ', '-']);
    let lower = text.to_ascii_lowercase();
    let label = lower.split(':').next().unwrap_or_default();
    let is_context =
        starts_with_any(&lower, &["in ", "note", "required ", "recursively ", "from "]);
    let is_error = starts_with_any(&lower, &["error", "fatal error", "runtime error", "***"])
        || place.before.contains("ERROR");
    // CTest prints a failed test's own output under its verdict.
    let above = preceding(log, at).next();
    if above.is_some_and(|(_, line)| line.contains("***Failed")) && !text.is_empty() {
        return Some(Headline::of_test(text, at).with([place], log));
    }
    let rank = if text.is_empty() || is_context || names_exception(text) {
        return None;
    } else if label.ends_with("warning")
        || lower.starts_with("warning")
        || place.before.contains("WARN")
    {
        Rank::Warning
    } else if is_error
        || ((place.has_column || cites_rule(text))
            && place.after.starts_with([':', ' '])
            && !is_indented(line))
    {
        Rank::Structured
    } else if is_indented(line) {
        return None;
    } else if !line
        .get(place.before.len() + place.file.len()..)
        .is_some_and(|rest| rest.starts_with(": "))
        && log.conventions.file_kinds.of_name(place.file) != FileKind::Config
    {
        // Without a column or a label this is as likely a search's hit. Only shells leave a space before the line.
        return None;
    } else {
        Rank::Message
    };
    // An error in a library's template or macro is the fault of the project's line that led to it.
    let context = preceding(log, at).take(40).take_while(|(_, line)| !line.contains("error: "));
    let notes = following(log, at).take(80).take_while(|(_, line)| !line.contains("error: "));
    let marks = ["required from", "requested here", "in expansion of", "inlined from"];
    let leads_here = |(_, line): &(usize, &str)| contains_any(line, &marks);
    let uses = context.chain(notes).filter(leads_here).filter_map(|(_, line)| Mention::find(line));
    let is_in_library = rank == Rank::Structured && place.is_foreign(log.conventions.libraries);
    let uses: Vec<_> = if is_in_library { uses.collect() } else { Vec::new() };
    let writer = match rank {
        _ if cites_rule(text) => Writer::Linter,
        Rank::Message => Writer::Program,
        _ => Writer::Compiler,
    };
    let report = Headline::new(rank, text, at..log.len().min(at + 4)).by(writer);
    Some(report.with([place].into_iter().chain(uses), log))
}
