//! Secrets that are known by the name beside them, in code, settings, commands and prose.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snaffle_data::{List, Regex};

use crate::Definitions;
use crate::value::{self, Value, after, before, window};

const MAX_NAME_BYTES: usize = 96;
/// How far a value may stand from its label.
const MAX_DISTANCE_BYTES: usize = 200;
/// The same in the words of a sentence.
const MAX_DISTANCE_WORDS: usize = 12;
/// A label this short, such as `pass`, is also an ordinary word.
const SHORT_LABEL_BYTES: usize = 4;

/// How surely a name is that of a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    /// Only if the value looks random.
    Weak,
    /// Wherever it is plainly given a value.
    Short,
    Strong,
}

/// The words that names are judged by, in lower case and without separators.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Labels {
    strong: List<String>,
    weak: List<String>,
    about: List<String>,
    not: List<String>,
    placeholders: List<String>,
}

/// The words of `name` in lower case, whether it is written `apiKey`, `API_KEY` or `--api-key`.
pub(crate) fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in name.chars() {
        if !letter.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphabetic()) {
            word.extend(letter.to_lowercase());
        }
        previous = letter;
    }
    words.retain(|word| !word.is_empty());
    words
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

/// The name that the bytes at `keyword` are a part of, unless it is too long to be one.
pub(crate) fn name_around(text: &str, keyword: Range<usize>) -> Option<Range<usize>> {
    let head = before(text, keyword.start)
        .chars()
        .rev()
        .take(MAX_NAME_BYTES)
        .take_while(|c| is_in_name(*c));
    let tail = after(text, keyword.end).chars().take(MAX_NAME_BYTES).take_while(|c| is_in_name(*c));
    let mut name = keyword.start - head.count()..keyword.end + tail.count();
    // The `n` of an escaped line break is no part of it.
    if before(text, name.start).ends_with('\\') && name.start < keyword.start {
        name.start += 1;
    }
    (name.len() < MAX_NAME_BYTES).then_some(name)
}

impl Labels {
    pub(crate) fn new(definitions: &Definitions) -> Self {
        let joined = |list: &List<String>| list.iter().map(|label| words(label).concat()).collect();
        Self {
            strong: List(joined(&definitions.labels)),
            weak: List(joined(&definitions.weak_labels)),
            about: List(joined(&definitions.about_secrets)),
            not: List(joined(&definitions.not_secrets)),
            placeholders: List(
                definitions.placeholders.iter().map(|word| word.to_lowercase()).collect(),
            ),
        }
    }

    /// The label that `words` end with, and how strong it is by itself.
    fn last_label(&self, words: &[String]) -> Option<Strength> {
        let last = words.last()?;
        let is_label = |label: &&String| {
            let spells_it = |count: usize| {
                let end = words.iter().skip(words.len().saturating_sub(count));
                end.flat_map(|word| word.bytes()).eq(label.bytes())
            };
            // `PGPASSWORD` has a label, and `bypass` has none.
            (1..=3).any(spells_it) || (label.len() > SHORT_LABEL_BYTES && last.ends_with(*label))
        };
        match self.strong.iter().find(is_label) {
            Some(_) if words.len() == 1 && last.len() <= SHORT_LABEL_BYTES => Some(Strength::Short),
            Some(_) => Some(Strength::Strong),
            None => self.weak.has(last).then_some(Strength::Weak),
        }
    }

    /// Whether any word of `name` is a label.
    pub(crate) fn has_label(&self, name: &str) -> bool {
        let words = words(name);
        (1..=words.len()).filter_map(|end| self.last_label(words.get(..end)?)).next().is_some()
    }

    /// How surely `name` is that of a secret. Its last label decides.
    pub(crate) fn strength(&self, name: &str) -> Option<Strength> {
        let words = words(name);
        let mut rest = words.as_slice();
        while let [earlier @ .., word] = rest {
            if let Some(strength) = self.last_label(rest) {
                let is_denied = earlier.last().is_some_and(|previous| self.not.has(previous));
                // With more words after it, as in `token_kinds` or `SECRET_KEY_BASE`, only the value can tell.
                let strength =
                    if rest.len() < words.len() { strength.min(Strength::Short) } else { strength };
                return (!is_denied).then_some(strength);
            } else if self.about.has(word) {
                return None;
            }
            rest = earlier;
        }
        None
    }

    /// Whether `value` is a secret, given that it is plainly the value of a name of this `strength`.
    pub(crate) fn is_secret(&self, value: &str, strength: Strength) -> bool {
        let is_secret = match strength {
            Strength::Weak => value::is_random(value) && value::is_like_password(value),
            // A sentence is a message about a password. A passphrase has no capital and no full stop.
            _ if value.contains(' ') => {
                !value.starts_with(char::is_uppercase)
                    || !value::is_words(value.trim_end_matches(['!', '?']))
            }
            _ => value.len() >= 4 && !value::is_place(value),
        };
        is_secret && !value::is_stand_in(value) && !self.placeholders.has(&value.to_lowercase())
    }

    /// The secret that the name at `name` labels.
    pub(crate) fn secret_after(&self, text: &str, name: Range<usize>) -> Option<Range<usize>> {
        let spelling = text.get(name.clone())?;
        let strength = self.strength(spelling)?;
        let rest = window(text, name.end, MAX_DISTANCE_BYTES);
        match separator(spelling, rest, before(text, name.start)) {
            Some((length, is_plain)) => {
                let Some(value) = value::read(text, name.end + length) else {
                    return Self::alone_on_next_line(text, name.end + length, strength);
                };
                let is_secret = self.is_secret(value.text, strength)
                    && self.is_literal(&value, text, is_plain, strength);
                is_secret.then_some(value.range)
            }
            None => self.secret_in_prose(text, name.end, strength),
        }
    }

    /// Whether `value` is the secret itself. Without quotes it may be code, or the next word of a message.
    fn is_literal(&self, value: &Value, text: &str, is_plain: bool, strength: Strength) -> bool {
        let is_name = value::is_words(value.text);
        // `password=password` and `["password", "new_password"]` only name one.
        if is_name
            && !value.text.contains(['-', ' '])
            && self.strength(value.text).is_some()
            && !value.is_quoted
        {
            return false;
        }
        let rest = after(text, value.range.end).split('\n').next().unwrap_or_default().trim();
        let ends_line = rest.is_empty() || rest.starts_with('#') || rest.starts_with("\\n");
        match () {
            _ if value.is_quoted => {
                is_plain
                    || !is_name
                    || (strength == Strength::Strong && self.strength(value.text).is_none())
            }
            _ if value::is_expression(value.text) || value.text.starts_with('-') => false,
            _ if is_plain => true,
            _ if strength == Strength::Short => {
                value::is_random(value.text)
                    || (ends_line && !is_name && !value.text.contains(['_', '/']))
            }
            _ => value.text.len() >= 6 && (!is_name || ends_line),
        }
    }

    /// The word that has the line after `at` to itself, if it looks like a secret.
    fn alone_on_next_line(text: &str, at: usize, strength: Strength) -> Option<Range<usize>> {
        let rest = window(text, at, MAX_DISTANCE_BYTES);
        let start = at + rest.len() - rest.trim_start_matches(['\r', '\n', ' ', '`']).len();
        let value = value::read(text, start)?;
        let is_alone = after(text, value.range.end)
            .chars()
            .next()
            .is_none_or(|next| "\r\n\"'`".contains(next));
        let is_secret = value::is_like_password(value.text)
            && !value.text.ends_with(':')
            && (strength == Strength::Strong || value::is_random(value.text));
        (is_alone && is_secret && !value::is_stand_in(value.text)).then_some(value.range)
    }

    /// The first word of the rest of the sentence that looks like a secret.
    fn secret_in_prose(&self, text: &str, from: usize, strength: Strength) -> Option<Range<usize>> {
        if !after(text, from).starts_with([' ', '\t', '*', '`']) {
            return None;
        }
        let mut at = from;
        let mut previous = "";
        let mut line_breaks = 0;
        for (count, word) in
            window(text, from, MAX_DISTANCE_BYTES).split_inclusive(char::is_whitespace).enumerate()
        {
            let start = at + word.len() - word.trim_start_matches(['*', '(', ':']).len();
            at += word.len();
            if let Some(value) = value::read(text, start) {
                let is_announced = ["is", "to", "as", "was"].contains(&previous)
                    || previous.ends_with(':')
                    || previous.is_empty();
                let is_candidate = match strength {
                    Strength::Strong if is_announced => {
                        value::is_like_password(value.text)
                            || (value.is_quoted
                                && !value.text.contains([' ', '_'])
                                && self.strength(value.text).is_none()
                                && value.text.len() >= 8)
                    }
                    _ => {
                        value::is_like_password(value.text)
                            && value::is_random(value.text)
                            && (is_announced || !is_hash(value.text))
                            && !value.text.contains("::")
                    }
                };
                if is_candidate && self.is_secret(value.text, Strength::Strong) {
                    return Some(value.range);
                }
            }
            let spoken = word.trim();
            previous = if spoken.contains(char::is_alphanumeric) { spoken } else { previous };
            line_breaks += usize::from(word.ends_with('\n'));
            let has_ended = line_breaks > 0 && !previous.ends_with(':');
            if has_ended
                || spoken.ends_with(['.', ';'])
                || (count > MAX_DISTANCE_WORDS && !previous.is_empty())
            {
                break;
            }
        }
        None
    }
}

/// A commit's or a file's hash is often near the word "token", and is seldom one.
fn is_hash(word: &str) -> bool {
    matches!(word.len(), 7..=12 | 40 | 64) && word.chars().all(|c| c.is_ascii_hexdigit())
}

/// The length of what stands between a name and its value, and whether nothing but a value can follow that.
fn separator(name: &str, rest: &str, head: &str) -> Option<(usize, bool)> {
    // The value has a name of its own: `name="password" value=`, or `- name: DB_PASSWORD` above `value:`.
    static NAMED_VALUE: Regex = Regex::literal(
        r#"(?i)^[\\"']*(?:</\w+>)?,?\s+(?:[+-]\s+)?[\\"'<]*(?:\w*value|default|string)[\\"']*\s*[=:>] *"#,
    );
    // A type stands in between: `password: str =`, or `password string =`.
    static TYPED: Regex = Regex::literal(r#"^(?::\s*|\s+)[&\w][\w&' .|<>\[\]]{0,30}? = *"#);

    let closed = rest.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let was_quoted = closed.len() < rest.len();
    let spaced = closed.trim_start_matches([' ', '\t']);
    let length_to = |value: &str| rest.len() - value.len();
    let skip_spaces = |value: &'_ str| value.len() - value.trim_start_matches([' ', '\t']).len();
    let is_quote_next = |value: &str| value.trim_start().starts_with(['"', '\'', '\\']);

    if rest.contains("alue") || rest.contains("default") || rest.contains("<string>") {
        if let Some(found) = NAMED_VALUE.find(rest) {
            return Some((found.end(), true));
        }
    }
    if rest.split('\n').next().is_some_and(|line| line.contains(" = \"") || line.contains(" = '"))
        && let Some(found) =
            TYPED.find(rest).filter(|found| is_quote_next(after(rest, found.end())))
    {
        return Some((found.end(), true));
    }
    if name.starts_with('-') && closed.starts_with(' ') {
        return Some((length_to(spaced), true));
    }
    if let Some(value) = closed.strip_prefix('>').filter(|_| head.ends_with(['<', ':'])) {
        return Some((length_to(value), true));
    }
    // An argument of a call: `setPassword("...")`, or `define("DB_PASSWORD", "...")`.
    let argument = if was_quoted { closed.strip_prefix(',') } else { closed.strip_prefix('(') };
    if let Some(value) = argument.filter(|value| is_quote_next(value)) {
        let is_call = !was_quoted
            || head.trim_end_matches(['"', '\'', '\\']).ends_with('(')
            || name.starts_with('-');
        return is_call.then(|| (length_to(value.trim_start()), false));
    }
    let operator = ["===", "==", "=>", ":=", ":-", "?=", "=", ":", "："]
        .into_iter()
        .find(|operator| spaced.starts_with(operator))?;
    let value = after(spaced, operator.len());
    // YAML may put the value on the next line: `password: >-`.
    let value = match value.trim_start_matches([' ', '>', '|', '-']).strip_prefix('\n') {
        Some(next_line) if value.trim_start().starts_with(['>', '|']) => next_line,
        _ => value,
    };
    let value = value.strip_prefix("** ").unwrap_or(value);
    let is_tight =
        matches!(operator, "=" | ":-") && spaced.len() == closed.len() && skip_spaces(value) == 0;
    let is_path = operator == ":" && value.starts_with(':');
    (!is_path).then(|| (length_to(value) + skip_spaces(value), is_tight || is_quote_next(value)))
}
