//! Secrets that are known by their form.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Captures;
use serde::de::IntoDeserializer;
use serde::de::value::Error;
use serde::{Deserialize, Serialize};
use snaffle_data::{List, Regex};

use crate::value::{self, after, before, window};

/// How far from its keyword a shape may end: a token, or a command line with its options.
const MAX_MATCH_BYTES: usize = 8 << 10;
/// The most text between two lines of a key: its headers, and what `grep` or `diff` puts before a line.
const MAX_GAP_BYTES: usize = 400;
/// A full line of a key has at least this many characters.
const MIN_LINE_BYTES: usize = 40;

/// The form of one kind of secret.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretShape {
    /// What the secret is called in messages, and in the text that takes its place.
    pub kind: String,
    /// What it looks like.
    regex: Regex,
    /// Texts, in any case, of which every match starts with one. By default, the letters that `regex` starts with.
    #[serde(default)]
    keywords: List<String>,
    /// Where the secret lies.
    #[serde(default)]
    secret: Position,
    /// It is kept out of the ledger, and a model may still see it.
    #[serde(default)]
    pub(crate) ledger_only: bool,
    #[serde(skip)]
    anchored: OnceLock<Option<Regex>>,
}

/// Where a secret lies in relation to the match.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Position {
    /// It is the first group that matched, or without one, the whole match.
    #[default]
    Match,
    /// It is the word or the quoted text that follows.
    ValueAfter,
    /// It reaches back to the nearest colon.
    ValueBefore,
    /// It is the lines of Base64 that follow.
    BlockAfter,
    /// It is the lines of Base64 that come before.
    BlockBefore,
}

impl PartialEq for SecretShape {
    fn eq(&self, other: &Self) -> bool {
        snaffle_data::same(self, other)
    }
}

impl Eq for SecretShape {}

impl SecretShape {
    /// The texts of which every match starts with one. There are none if that is not known.
    pub(crate) fn keywords(&self) -> Vec<&str> {
        if !self.keywords.is_empty() {
            return self.keywords.iter().map(String::as_str).collect();
        }
        let source = self.regex.as_str().trim_start_matches(r"\b");
        let rest =
            source.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        let is_last_optional = rest.starts_with(['?', '*', '{']);
        let length = (source.len() - rest.len()).saturating_sub(usize::from(is_last_optional));
        if source.contains('|') { Vec::new() } else { vec![before(source, length)] }
    }

    /// The secret, if a match starts at `at`.
    pub(crate) fn secret_at(&self, text: &str, at: usize) -> Option<Range<usize>> {
        let anchored = self.anchored.get_or_init(|| {
            let source = format!("^(?:{})", self.regex.as_str());
            Regex::deserialize(IntoDeserializer::<Error>::into_deserializer(source)).ok()
        });
        let groups = anchored.as_ref()?.captures(window(text, at, MAX_MATCH_BYTES))?;
        self.locate(text, at, &groups)
    }

    /// Every secret of this shape, for a shape that has no keywords to be found by.
    pub(crate) fn secrets_in(&self, text: &str) -> Vec<Range<usize>> {
        let matches = self.regex.captures_iter(text);
        matches.filter_map(|groups| self.locate(text, 0, &groups)).collect()
    }

    /// The secret that a match stands for. Its `groups` are counted from `at` in `text`.
    fn locate(&self, text: &str, at: usize, groups: &Captures) -> Option<Range<usize>> {
        let group = groups.iter().skip(1).flatten().next().or(groups.get(0))?;
        let found = at + group.start()..at + group.end();
        let secret = match self.secret {
            Position::Match => found,
            Position::ValueAfter => {
                let value = value::read(text, found.end)?;
                if !value.is_quoted && value.text.starts_with('-') {
                    return None;
                }
                value.range
            }
            Position::ValueBefore => {
                let word = before(text, found.start).rsplit([' ', '\n', '"', '\'', '`']).next()?;
                let (_, password) = word.split_once(':')?;
                found.start - password.len()..found.start
            }
            Position::BlockAfter => found.end..found.end + block_length(after(text, found.end))?,
            Position::BlockBefore => {
                block_start(before(text, found.start))?..line_end_before(text, found.start)
            }
        };
        (!secret.is_empty()).then_some(secret)
    }
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+/=".contains(c)
}

fn is_key_line(word: &str) -> bool {
    word.len() >= MIN_LINE_BYTES
        && word.contains(char::is_uppercase)
        && word.contains(char::is_lowercase)
}

/// Where the line before the one that holds `at` ends, or `at` if the text has no lines there.
fn line_end_before(text: &str, at: usize) -> usize {
    let head = before(text, at);
    let last_line = head.rsplit('\n').next().unwrap_or_default();
    if last_line.len() == head.len() || last_line.split(|c| !is_base64(c)).any(is_key_line) {
        at
    } else {
        at - last_line.len() - 1
    }
}

/// How much of `text` is the body of a key, whatever stands before each of its lines.
fn block_length(text: &str) -> Option<usize> {
    let mut end = 0;
    let mut at = 0;
    for piece in text.split_inclusive(|c| !is_base64(c)) {
        let word = piece.trim_end_matches(|c| !is_base64(c));
        if at - end > MAX_GAP_BYTES {
            break;
        } else if after(text, at).starts_with("-----END") {
            // The last line is a short one.
            return (end > 0).then(|| line_end_before(text, at).max(end));
        } else if is_key_line(word) {
            end = at + word.len();
        }
        at += piece.len();
    }
    (end > 0).then_some(end)
}

/// Where the body of a key starts that `text` ends with, as when only the end of a key was printed.
fn block_start(text: &str) -> Option<usize> {
    let mut start = text.len();
    let mut at = text.len();
    for piece in text.split_inclusive(|c| !is_base64(c)).rev() {
        if start - at > MAX_GAP_BYTES || after(text, at).starts_with("-----BEGIN") {
            break;
        }
        at -= piece.len();
        if is_key_line(piece) {
            start = at;
        }
    }
    (start < text.len()).then_some(start)
}
