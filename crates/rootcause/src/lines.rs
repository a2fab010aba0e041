//! Strips what terminals and task runners add around a tool's own lines.

use std::borrow::Cow;

use snaffle_event::text::start;

/// Longer lines are minified code or data, and only their start can be a message.
pub(crate) const MAX_LINE_BYTES: usize = 2000;

/// The line without colour codes, progress redraws and runner prefixes.
pub(crate) fn plain(line: &str) -> Cow<'_, str> {
    let line = line.trim_end();
    let line = line.rsplit('\r').next().unwrap_or(line);
    if let Some(event) = go_event(line) {
        event.into()
    } else if line.contains('\x1b') {
        let text = without_escapes(start(line, 8 * MAX_LINE_BYTES));
        without_prefix(start(&text, MAX_LINE_BYTES).trim_end()).to_owned().into()
    } else {
        without_prefix(start(line, MAX_LINE_BYTES)).into()
    }
}

pub(crate) fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub(crate) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// The text in a line of `go test -json`.
fn go_event(line: &str) -> Option<String> {
    if !line.starts_with(r#"{"Time":"#) {
        return None;
    }
    let event: serde_json::Value = serde_json::from_str(line).ok()?;
    event.get("Action")?.as_str()?;
    let output = event.get("Output").and_then(|output| output.as_str()).unwrap_or_default();
    Some(start(output.trim_end(), MAX_LINE_BYTES).to_owned())
}

fn without_escapes(line: &str) -> String {
    let mut parts = line.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| match part.strip_prefix('[') {
        Some(sequence) => {
            sequence.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text)
        }
        // A link's address lies between `]` and a terminator, and `(B` picks a character set.
        None if part.starts_with(']') => part.split_once('\x07').map_or("", |(_, text)| text),
        None => part.strip_prefix("(B").or(part.strip_prefix('\\')).unwrap_or(part),
    });
    [first].into_iter().chain(rest).collect()
}

/// Removes `[lint] `, `web:test: `, `@shop/web test: `, `api-1 | `, Docker's `#8 1.25 ` and CI timestamps.
fn without_prefix(line: &str) -> &str {
    // TAP passes a crashed test file's output on as comments.
    if let Some(comment) = line.strip_prefix("# ").filter(|text| {
        text.starts_with("    at ")
            || text.split(": ").next().is_some_and(|name| name.ends_with("Error"))
    }) {
        return comment;
    }
    // Ant aligns its prefixes to the right.
    let text = if line.trim_start().starts_with('[') { line.trim_start() } else { line };
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    let is_word = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let bracketed = first.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let package_task = first.strip_suffix(':').and_then(|prefix| prefix.split_once(':'));
    let is_timestamp = first.len() > 19 && first.starts_with("20") && first.ends_with('Z');
    if bracketed.is_some_and(|name| is_word(name) && !matches!(name, "error" | "cause"))
        || package_task.is_some_and(|(package, task)| {
            !package.contains(['.', '(']) && is_word(task) && !task.contains("::")
        })
        || is_timestamp
    {
        return rest;
    }
    let (task, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_package = first.contains('/') && !first.contains(['.', ':']) && !first.starts_with('/');
    let is_step = first.strip_prefix('#').is_some_and(|step| step.parse::<u32>().is_ok());
    if (is_package && task.strip_suffix(':').is_some_and(is_word))
        || (is_step && task.contains('.') && task.parse::<f32>().is_ok())
    {
        return after;
    }
    let is_service = is_word(first) && first.ends_with(|c: char| c.is_ascii_digit());
    if is_service { rest.trim_start().strip_prefix("| ").unwrap_or(line) } else { line }
}
