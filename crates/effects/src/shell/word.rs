//! A word's value, of which parts may be unknown.

use std::ops::Range;

use snaffle_event::Origin;

use super::MAX_COMMAND_BYTES;

/// A word's value, as far as it can be known before the command runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// The value, with each unknown part left as it was written.
    pub(crate) text: String,
    /// Where the unknown parts are, in order.
    unknown: Vec<Range<usize>>,
    /// Where an unknown part came from.
    pub(crate) origin: Option<Origin>,
    /// It grew too long, and some of it was dropped.
    pub(super) is_cut: bool,
}

impl Word {
    /// The files below this folder that a search's `glob` picks, unless it only leaves some out.
    pub(crate) fn narrowed_to(&self, glob: &Self) -> Option<Self> {
        let between = if glob.text.contains('/') { "/" } else { "/**/" };
        (!glob.text.is_empty() && !glob.text.starts_with('!'))
            .then(|| Self::join([self, glob], between))
    }

    pub(crate) fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn unknown(written: impl Into<String>) -> Self {
        let mut word = Self::known(written);
        word.unknown.push(0..word.text.len());
        word
    }

    /// The unknown value of the variable `name`.
    pub(super) fn of_variable(name: &str) -> Self {
        Self::unknown(format!("${name}"))
    }

    /// Text of which only the origin is known.
    pub(crate) fn from_origin(origin: Origin) -> Self {
        Self { origin: Some(origin), ..Self::unknown(format!("${origin}")) }
    }

    pub(crate) fn is_known(&self) -> bool {
        self.unknown.is_empty()
    }

    /// Whether it is known to be the empty text.
    pub(super) fn is_empty(&self) -> bool {
        self.is_known() && self.text.is_empty()
    }

    /// The part before anything unknown.
    pub(crate) fn known_start(&self) -> &str {
        &self.text[..self.unknown.first().map_or(self.text.len(), |part| part.start)]
    }

    pub(crate) fn push(&mut self, other: &Self) {
        let length = self.text.len();
        self.origin = self.origin.or(other.origin);
        self.is_cut |= other.is_cut;
        // Variables that double themselves must not exhaust memory.
        let parts = self.unknown.len() + other.unknown.len();
        if length + other.text.len() + parts > MAX_COMMAND_BYTES {
            self.unknown.push(length..length);
            self.is_cut = true;
            return;
        }
        self.unknown
            .extend(other.unknown.iter().map(|part| part.start + length..part.end + length));
        self.text.push_str(&other.text);
    }

    /// The word without its first `bytes` bytes.
    pub(crate) fn tail(&self, bytes: usize) -> Self {
        self.slice(bytes..self.text.len())
    }

    pub(crate) fn slice(&self, bytes: Range<usize>) -> Self {
        let first = self.unknown.partition_point(|part| part.end < bytes.start);
        let unknown = self.unknown[first..]
            .iter()
            .take_while(|part| part.start <= bytes.end)
            .filter(|part| part.is_empty() || (part.start < bytes.end && part.end > bytes.start))
            .map(|part| {
                part.start.saturating_sub(bytes.start)..part.end.min(bytes.end) - bytes.start
            })
            .collect();
        Self { text: self.text[bytes].to_owned(), unknown, ..*self }
    }

    /// Its known and unknown parts, in order.
    pub(super) fn parts(&self) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut end = 0;
        for part in &self.unknown {
            parts.push(Self::known(&self.text[end..part.start]));
            parts.push(Self { origin: self.origin, ..Self::unknown(&self.text[part.clone()]) });
            end = part.end;
        }
        parts.push(Self::known(&self.text[end..]));
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// The word with `change` made to each known part.
    pub(super) fn map_known(&self, change: impl Fn(&str) -> String) -> Self {
        let mut result = Self { origin: self.origin, is_cut: self.is_cut, ..Self::default() };
        for part in self.parts() {
            result.push(&if part.is_known() { Self::known(change(&part.text)) } else { part });
        }
        result
    }

    pub(crate) fn join<'a>(words: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.into_iter().enumerate() {
            if index > 0 {
                joined.push(&Self::known(separator));
            }
            joined.push(word);
        }
        joined
    }

    /// The word with `value` in place of each `marker`.
    pub(crate) fn substitute(&self, marker: &str, value: &Self) -> Self {
        let mut result = Self::default();
        let mut end = 0;
        for (at, _) in self.text.match_indices(marker) {
            result.push(&self.slice(end..at));
            result.push(value);
            end = at + marker.len();
        }
        result.push(&self.tail(end));
        result
    }

    /// Splits the word at white space, as the shell does with an unquoted expansion.
    pub(crate) fn fields(self) -> Vec<Self> {
        let mut fields = Fields::default();
        fields.split(&self, DEFAULT_IFS);
        fields.finish()
    }
}

/// The characters at which the shell splits an expansion, unless `IFS` names others.
pub(super) const DEFAULT_IFS: &str = " \t\n";

/// Collects the arguments that a word becomes.
#[derive(Default)]
pub(super) struct Fields {
    finished: Vec<Word>,
    current: Option<Word>,
    /// White space ended the last field, so a separator that follows ends no other.
    follows_space: bool,
}

impl Fields {
    /// Adds text that is not split.
    pub(super) fn push(&mut self, word: &Word) {
        self.current.get_or_insert_default().push(word);
        self.follows_space = false;
    }

    /// Adds text that is split at `separators`.
    pub(super) fn split(&mut self, word: &Word, separators: &str) {
        for part in word.parts() {
            if !part.is_known() {
                self.push(&part);
                continue;
            }
            for run in part.text.split_inclusive(|c| separators.contains(c)) {
                let text = run.trim_end_matches(|c| separators.contains(c));
                if !text.is_empty() {
                    self.push(&Word::known(text));
                }
                match run[text.len()..].chars().next() {
                    Some(' ' | '\t' | '\n') => {
                        self.follows_space |= self.current.is_some();
                        self.end_field();
                    }
                    Some(_) if self.follows_space => self.follows_space = false,
                    Some(_) => self.finished.push(self.current.take().unwrap_or_default()),
                    None => {}
                }
            }
        }
    }

    pub(super) fn end_field(&mut self) {
        self.finished.extend(self.current.take());
    }

    pub(super) fn finish(mut self) -> Vec<Word> {
        self.end_field();
        self.finished
    }
}

/// Resolves the backslash escapes that shells, `printf` and most languages share.
pub(crate) fn unescape(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let code = |skip: usize, most: usize, radix: u32| {
            let digits = after[skip..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            let number = u32::from_str_radix(&after[skip..skip + digits], radix).ok()?;
            Some((char::from_u32(number)?, skip + digits))
        };
        let escape = match after.chars().next() {
            Some('n') => Some(('\n', 1)),
            Some('r') => Some(('\r', 1)),
            Some('t') => Some(('\t', 1)),
            Some(quoted @ ('\\' | '\'' | '"')) => Some((quoted, 1)),
            Some('x') => code(1, 2, 16),
            Some('u') => code(1, 4, 16),
            Some('U') => code(1, 8, 16),
            _ => code(0, 3, 8),
        };
        let (character, length) = escape.unwrap_or(('\\', 0));
        result.push(character);
        rest = &after[length..];
    }
    result + rest
}
