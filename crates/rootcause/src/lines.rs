//! Strips what terminals and task runners add around a tool's own lines.

use std::borrow::Cow;

use snaffle_event::text::start;

/// Longer lines are minified code or data, and only their start can be a message.
const MAX_LINE_BYTES: usize = 2000;

/// The lines of `output` without colour codes, progress redraws and runner prefixes.
pub(crate) fn clean(output: &str) -> impl Iterator<Item = Cow<'_, str>> {
    output.lines().map(|line| {
        let line = line.trim_end();
        let line = start(line.rsplit('\r').next().unwrap_or(line), MAX_LINE_BYTES);
        if line.contains('\x1b') {
            without_prefix(without_escapes(line).trim_end()).to_owned().into()
        } else {
            without_prefix(line).into()
        }
    })
}

fn without_escapes(line: &str) -> String {
    let mut parts = line.split('\x1b');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| match part.strip_prefix('[') {
        Some(sequence) => {
            sequence.split_once(|c: char| c.is_ascii_alphabetic()).map_or("", |(_, text)| text)
        }
        None => part,
    });
    [first].into_iter().chain(rest).collect()
}

/// Removes `[lint] `, `web:test: `, `@shop/web test: ` and CI timestamps.
fn without_prefix(line: &str) -> &str {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let is_word = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    let bracketed = first.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
    let package_task = first.strip_suffix(':').and_then(|prefix| prefix.split_once(':'));
    let is_timestamp = first.len() > 19 && first.starts_with("20") && first.ends_with('Z');
    if bracketed.is_some_and(|name| is_word(name) && name != "error")
        || package_task.is_some_and(|(package, task)| {
            !package.contains(['.', '(']) && is_word(task) && !task.contains("::")
        })
        || is_timestamp
    {
        return rest;
    }
    let (task, after) = rest.split_once(' ').unwrap_or((rest, ""));
    if first.starts_with('@') && first.contains('/') && task.strip_suffix(':').is_some_and(is_word)
    {
        return after;
    }
    line
}
