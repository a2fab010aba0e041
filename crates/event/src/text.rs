//! Bounds and summaries for text that agents and tools produce.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::Hasher;

pub use crate::lookup::{Trigrams, Words};

/// `text` cut to about `limit` bytes, keeping its start and its end.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = start(text, limit / 2);
    let tail = (text.len() - limit / 2..).find_map(|at| text.get(at..)).unwrap_or_default();
    format!("{head} […] {tail}").into()
}

/// At most the first `limit` bytes of `text`.
pub fn start(text: &str, limit: usize) -> &str {
    (0..=limit.min(text.len())).rev().find_map(|at| text.get(..at)).unwrap_or_default()
}

/// The start of `text` on one line of about `limit` bytes, with no control characters.
pub fn one_line(text: &str, limit: usize) -> String {
    let mut line = String::new();
    let words = text.split(|c: char| c.is_whitespace() || is_directive(c));
    for word in words.filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(start(word, limit.saturating_add(4)));
        if line.len() > limit {
            return format!("{}…", start(&line, limit).trim_end());
        }
    }
    line
}

/// `text` with nothing in it that a terminal would act on, or that would show it in another order.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| is_directive(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn is_directive(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The words of `text` that could be names in a program.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| {
        (3..=64).contains(&word.len()) && !word.starts_with(|c: char| c.is_ascii_digit())
    })
}

/// The number of lines that both texts start with, then the part of each that differs, in whole lines.
///
/// This is no diff: it only trims the lines that both share at each end, which takes one pass.
pub fn changed_lines<'a>(old: &'a str, new: &'a str) -> (usize, &'a str, &'a str) {
    let lines = |text: &'a str| text.split_inclusive('\n');
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| {
        let same = pairs.take_while(|(old, new)| old == new);
        same.fold((0, 0), |(lines, bytes), (line, _)| (lines + 1, bytes + line.len()))
    };
    let (skipped, head) = shared(&mut lines(old).zip(lines(new)));
    let [old, new] = [old, new].map(|text| text.get(head..).unwrap_or_default());
    let (_, tail) = shared(&mut lines(old).rev().zip(lines(new).rev()));
    (skipped, start(old, old.len() - tail), start(new, new.len() - tail))
}

/// Where `phrase` starts in `text`. A `*` in it stands for any text.
pub fn find_phrase(text: &str, phrase: &str) -> Option<usize> {
    let mut parts = phrase.split('*');
    // `contains` is vectorised and `find` is not, and most phrases are absent.
    let first = parts.next().filter(|first| text.contains(first))?;
    let start = text.find(first)?;
    let rest = text.get(start + first.len()..)?;
    parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)).map(|_| start)
}

/// The first `limit` distinct items.
pub fn distinct<'a>(items: impl Iterator<Item = &'a str>, limit: usize) -> Vec<String> {
    let mut seen = BTreeSet::new();
    items.filter(|item| seen.insert(*item)).take(limit).map(str::to_owned).collect()
}

/// A short hash that is the same in every release. It tells texts apart; it proves nothing.
pub fn fingerprint(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    for part in parts {
        hasher.write(part.as_ref());
        hasher.write_u8(0xff);
    }
    hasher.finish()
}

/// `1 file` or `2 files`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match (count, noun.ends_with('x')) {
        (1, _) => "",
        (_, true) => "es",
        (_, false) => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// A number with thousands separated by commas.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(clip("错误错误错误", 8), "错 […] 误");
        assert_eq!(one_line("a\x1b[31m\n\n错误错误", 12), "a [31m 错…");
        assert_eq!(one_line("a\n错误", usize::MAX), "a 错误");
    }

    #[test]
    fn counts_read_naturally() {
        assert_eq!(counted(1, "fix"), "1 fix");
        assert_eq!(counted(13_008, "fix"), "13,008 fixes");
    }
}
