//! Sets of names or lines that are cheap to decode and quick to ask.

use std::ops::Range;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Additive, List};

/// A set of texts, written as a list. A `*` in an entry stands for any text.
///
/// All entries share one string, so decoding takes three allocations however many there are.
#[derive(Debug, Clone, Default, schemars::JsonSchema)]
#[schemars(with = "List<String>", inline)]
pub struct TextSet {
    /// The entries as written, each followed by a line break.
    text: String,
    /// Where those without a `*` lie in `text`, each with its [`key`], and sorted by that.
    exact: Vec<(u32, Range<usize>)>,
    wildcards: Vec<Wildcard>,
}

/// An entry with a `*`, by where its text lies. The common forms are told apart ahead, to be as quick as plain code.
#[derive(Debug, Clone, Serialize, Deserialize)]
enum Wildcard {
    Starts(Range<usize>),
    Ends(Range<usize>),
    Contains(Range<usize>),
    /// The range includes each `*`.
    Other(Range<usize>),
}

/// A hash that reads two bytes, and so rules a text out sooner than a comparison would.
fn key(text: &str) -> u32 {
    let first = text.bytes().next().unwrap_or_default();
    let last = text.bytes().next_back().unwrap_or_default();
    u32::from_le_bytes([first, last, text.len() as u8, 0])
}

impl TextSet {
    /// The set of `entries`.
    pub fn new(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut set = Self::default();
        for entry in entries {
            // A YAML block ends in a line break, which must not leave an empty entry behind.
            let entry = entry.as_ref().trim_end_matches('\n');
            let start = set.text.len();
            let end = start + entry.len();
            match entry.split('*').collect::<Vec<_>>()[..] {
                [_] => set.exact.push((key(entry), start..end)),
                [_, ""] => set.wildcards.push(Wildcard::Starts(start..end - 1)),
                ["", _] => set.wildcards.push(Wildcard::Ends(start + 1..end)),
                ["", _, ""] => set.wildcards.push(Wildcard::Contains(start + 1..end - 1)),
                _ => set.wildcards.push(Wildcard::Other(start..end)),
            }
            set.text.extend([entry, "\n"]);
        }
        set.exact.sort_by_key(|(key, _)| *key);
        set
    }

    /// The entries, as written.
    pub fn entries(&self) -> impl Iterator<Item = &str> {
        self.text.split_terminator('\n')
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// Whether an entry stands for the whole of `text`.
    #[inline]
    pub fn has(&self, text: &str) -> bool {
        let part = |range: &Range<usize>| &self.text[range.clone()];
        // Most texts differ in the first byte, which a loop finds out sooner than a call of `memcmp`.
        let bytes = |range: &Range<usize>| self.text.as_bytes()[range.clone()].iter().copied();
        let fits = |wildcard: &Wildcard| match wildcard {
            Wildcard::Starts(start) => text.bytes().take(start.len()).eq(bytes(start)),
            Wildcard::Ends(end) => text.bytes().rev().take(end.len()).eq(bytes(end).rev()),
            Wildcard::Contains(inner) => text.contains(part(inner)),
            Wildcard::Other(entry) => last_gap(text, part(entry)).is_some(),
        };
        let wanted = key(text);
        let alike = &self.exact[self.exact.partition_point(|(key, _)| *key < wanted)..];
        alike.iter().take_while(|(key, _)| *key == wanted).any(|(_, entry)| part(entry) == text)
            || self.wildcards.iter().any(fits)
    }
}

/// What the last `*` of `entry` stands for, if `text` fits it.
fn last_gap<'a>(text: &'a str, entry: &str) -> Option<&'a str> {
    let mut parts = entry.split('*');
    let inner = text.strip_prefix(parts.next()?)?.strip_suffix(parts.next_back()?)?;
    parts.try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
}

impl Additive for TextSet {
    fn add(&mut self, more: Self) {
        *self = Self::new(self.entries().chain(more.entries()));
    }
}

impl Serialize for TextSet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return serializer.collect_seq(self.entries());
        }
        (&self.text, &self.exact, &self.wildcards).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TextSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Ok(Self::new(List::<String>::deserialize(deserializer)?.0));
        }
        let (text, exact, wildcards) = Deserialize::deserialize(deserializer)?;
        Ok(Self { text, exact, wildcards })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_stands_for_a_whole_text_in_both_encodings() {
        let written = TextSet::new(["cats", "é", "cat\n", "ab*ba", "*.log", "*ok*", "a*1*2*z"]);
        let decoded = crate::unpack(crate::pack(&written)).unwrap();
        assert_eq!(written.entries().count(), 7);
        for set in [written, decoded] {
            for text in ["cat", "cats", "é", "abba", "ab-ba", ".log", "looks", "a12z", "a.1.2.z"] {
                assert!(set.has(text), "{text}");
            }
            for text in ["", "ca", "Cat", "cats\né", "aba", "a.logs", "a21z"] {
                assert!(!set.has(text), "{text}");
            }
        }
    }
}
