//! Secrets that are known by the name beside them, in code, settings, commands and prose.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use snaffle_data::{List, Regex};

use crate::SecretDefinitions;
use crate::value::{self, Literal, after, before, window};

const MAX_NAME_BYTES: usize = 96;
/// How far a value may stand from its label.
const MAX_DISTANCE_BYTES: usize = 200;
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
pub fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for letter in name.chars() {
        if !letter.is_alphabetic() || (previous.is_lowercase() && letter.is_uppercase()) {
            words.push(String::new());
        }
        if letter.is_alphabetic()
            && let Some(word) = words.last_mut()
        {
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
    let head = before(text, keyword.start).chars().rev().take(MAX_NAME_BYTES);
    let head = head.take_while(|c| is_in_name(*c));
    let tail = after(text, keyword.end).chars().take(MAX_NAME_BYTES).take_while(|c| is_in_name(*c));
    let mut name = keyword.start - head.count()..keyword.end + tail.count();
    // The `n` of an escaped line break is no part of it.
    if before(text, name.start).ends_with('\\') && name.start < keyword.start {
        name.start += 1;
    }
    (name.len() < MAX_NAME_BYTES).then_some(name)
}

impl Labels {
    pub(crate) fn new(definitions: &SecretDefinitions) -> Self {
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
        let spells = |label: &String| {
            (1..=3).any(|count| {
                let end = words.iter().skip(words.len().saturating_sub(count));
                end.flat_map(|word| word.bytes()).eq(label.bytes())
            })
        };
        // `PGPASSWORD` has a label, and `bypass` has none.
        let is_label = |label: &&String| {
            spells(label) || (label.len() > SHORT_LABEL_BYTES && last.ends_with(*label))
        };
        match self.strong.iter().find(is_label) {
            Some(_) if words.len() == 1 && last.len() <= SHORT_LABEL_BYTES => Some(Strength::Short),
            Some(_) => Some(Strength::Strong),
            None => self.weak.iter().any(spells).then_some(Strength::Weak),
        }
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
            _ => value.len() >= 4 && !value::is_path_or_url(value),
        };
        is_secret && !value::is_stand_in(value) && !self.placeholders.has(&value.to_lowercase())
    }

    /// The secret that the name at `name` labels.
    pub(crate) fn secret_after(
        &self,
        text: &str,
        name: Range<usize>,
        strength: Strength,
    ) -> Option<Range<usize>> {
        let spelling = text.get(name.clone())?;
        let rest = window(text, name.end, MAX_DISTANCE_BYTES);
        let Some((length, syntax)) = separator(spelling, rest, before(text, name.start)) else {
            return self.secret_in_prose(text, name.end, strength);
        };
        let value = value::read(text, name.end + length)?;
        if self.is_secret(value.text, strength) && self.is_literal(&value, text, syntax, strength) {
            return Some(value.range);
        }
        self.wrapped_literal(text, &value, strength)
    }

    /// Whether `value` is the secret itself. Without quotes it may be code, or the next word of a message.
    fn is_literal(&self, value: &Literal, text: &str, syntax: Syntax, strength: Strength) -> bool {
        let is_word = value::is_words(value.text);
        // As in `password=password`, or `get("password", "new_password")`.
        let names_secret =
            is_word && !value.text.contains(['-', ' ']) && self.strength(value.text).is_some();
        if value.is_quoted {
            return syntax != Syntax::Loose
                || !is_word
                || (strength == Strength::Strong && !names_secret);
        }
        if names_secret || value.text.starts_with('-') {
            return false;
        }
        let rest =
            window(text, value.range.end, MAX_DISTANCE_BYTES).trim_start_matches([' ', '\t']);
        let ends_line =
            rest.is_empty() || rest.starts_with(['\r', '\n', '#']) || rest.starts_with("\\n");
        match syntax {
            Syntax::Variable => true,
            _ if value::is_expression(value.text) => false,
            Syntax::Plain => true,
            Syntax::Loose if strength == Strength::Short => {
                value::is_random(value.text)
                    || (ends_line && !is_word && !value.text.contains(['_', '/']))
            }
            Syntax::Loose => value.text.len() >= 6 && (ends_line || !is_word),
        }
    }

    /// The text in a conversion such as `[]byte("...")`. A short text or a name is only a key to look a secret up by.
    fn wrapped_literal(
        &self,
        text: &str,
        call: &Literal,
        strength: Strength,
    ) -> Option<Range<usize>> {
        let inner = value::read(text, call.range.end)
            .filter(|inner| inner.is_quoted && call.text.ends_with('('))?;
        let is_name = !inner.text.contains(char::is_lowercase)
            || inner.text.contains([' ', '/'])
            || inner.text.split(['.', ':']).any(|part| self.strength(part).is_some());
        (inner.text.len() >= 12 && !is_name && self.is_secret(inner.text, strength))
            .then_some(inner.range)
    }

    /// The word that the rest of the sentence gives as the secret: "the password for staging is ...".
    fn secret_in_prose(&self, text: &str, from: usize, strength: Strength) -> Option<Range<usize>> {
        if !after(text, from).starts_with([' ', '\t', '*', '`']) {
            return None;
        }
        let mut at = from;
        let mut previous = "";
        for word in window(text, from, MAX_DISTANCE_BYTES).split_inclusive(char::is_whitespace) {
            let start = at + word.len() - word.trim_start_matches(['*', '(', ':']).len();
            at += word.len();
            let is_announced = previous.is_empty()
                || previous.ends_with(':')
                || ["is", "to", "as", "was", "now"].contains(&previous);
            if is_announced
                && let Some(value) = value::read(text, start)
                && !(previous.is_empty() && is_plain_word(&value))
                && self.could_be_given(&value, strength)
            {
                return Some(value.range);
            }
            let spoken = word.trim();
            if spoken.contains(char::is_alphanumeric) {
                previous = spoken;
            }
            if spoken.ends_with(['.', ';']) || (word.ends_with('\n') && !previous.ends_with(':')) {
                break;
            }
        }
        None
    }

    /// Whether a sentence that goes on with `value` gives a secret, and not a description such as "too short".
    fn could_be_given(&self, value: &Literal, strength: Strength) -> bool {
        let is_quoted_word = value.is_quoted
            && value.text.len() >= 8
            && !value.text.contains([' ', '_'])
            && self.strength(value.text).is_none();
        let is_adjective = ["ed", "ing", "ly", "ion", "ble", "ive", "ent", "ate", "al"]
            .iter()
            .any(|end| value.text.ends_with(end));
        let is_passphrase = value.text.len() >= 13
            && !is_adjective
            && value.text.chars().all(|c| c.is_lowercase() || c == '-')
            && self.strength(value.text).is_none();
        match strength {
            Strength::Strong => {
                (is_quoted_word || is_passphrase || value::is_like_password(value.text))
                    && self.is_secret(value.text, strength)
            }
            _ => self.is_secret(value.text, Strength::Weak),
        }
    }
}

/// Right after a label, such a word is the rest of a phrase: "password authentication".
fn is_plain_word(value: &Literal) -> bool {
    !value.is_quoted && value::is_words(value.text) && !value.text.contains('-')
}

/// How plainly a name is given a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// `NAME=value`, where nothing is code.
    Variable,
    /// Nothing but a value can follow, though it may be an expression: `name=value`, `--name value`.
    Plain,
    /// It may also be a type or a message: `name: value`.
    Loose,
}

/// The length of what stands between `name` and its value. `head` comes before the name, and `rest` after it.
fn separator(name: &str, rest: &str, head: &str) -> Option<(usize, Syntax)> {
    // The value has a name of its own: `name="password" value=`, or `- name: DB_PASSWORD` above `value:`.
    static NAMED_VALUE: Regex = Regex::literal(
        r#"(?i)^[\\"']*(?:</\w+>)?(?:,?\s+(?:[+-]\s+)?|:? *\{[^{}]*?)[\\"'<]*(?:\w*value|default|string)[\\"']*\s*[=:>] *"#,
    );
    // A type stands in between: `password: str = "`, or `password string = "`.
    static TYPED: Regex = Regex::literal(r#"^((?::\s*|\s+)[&\w][\w&' .|<>\[\]]{0,30}? = *)["']"#);
    // It is an argument: `setPassword("`, `define("DB_PASSWORD", "`, or `field("Password").fill("`.
    static ARGUMENT: Regex = Regex::literal(
        r#"^((?:[\\"']+\s*,|[\\"']+\s*\)\.(?:fill|type|send_?[kK]eys|set\w*)\(|\()\s*)\\?["']"#,
    );

    let line = rest.split('\n').next().unwrap_or_default();
    let closed = rest.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let spaced = closed.trim_start_matches([' ', '\t']);
    let length_to = |value: &str| rest.len() - value.len();
    let lead = |regex: &Regex| Some(regex.captures(rest)?.get(1)?.end());

    if ["alue", "default", "<string>"].iter().any(|word| rest.contains(word))
        && let Some(found) = NAMED_VALUE.find(rest)
    {
        return Some((found.end(), Syntax::Plain));
    }
    if !spaced.starts_with('=')
        && line.contains(" = ")
        && let Some(length) = lead(&TYPED)
    {
        return Some((length, Syntax::Plain));
    }
    let is_option_value = name.starts_with('-') && closed.starts_with(' ');
    if is_option_value || (closed.starts_with('>') && head.ends_with(['<', ':'])) {
        return Some((length_to(spaced.trim_start_matches('>')), Syntax::Plain));
    }
    // In a list of names, the next one is no value.
    let is_first_argument = head.trim_end_matches(['"', '\'', '\\']).trim_end().ends_with('(');
    if spaced.starts_with('(')
        || (spaced.starts_with([',', ')']) && (is_first_argument || name.starts_with('-')))
    {
        return Some((lead(&ARGUMENT)?, Syntax::Loose));
    }

    let operators = ["===", "==", "=>", ":=", ":-", "?=", "=", ":", "："];
    let operator = operators
        .into_iter()
        .find(|operator| spaced.starts_with(operator) && !spaced.starts_with("::"))?;
    let tight = after(spaced, operator.len());
    let mut value = tight.trim_start_matches("** ").trim_start_matches([' ', '\t']);
    // YAML may put the value on the next line, as after `password: >-`, and so may a person.
    if let Some(next_line) = value.trim_start_matches(['>', '|', '-', '\r']).strip_prefix('\n') {
        value = next_line.trim_start_matches([' ', '\n', '`']);
        let word = value.lines().next()?.trim_end();
        return (value::is_like_password(word) && !word.ends_with(':'))
            .then(|| (length_to(value), Syntax::Loose));
    }
    let is_tight = matches!(operator, "=" | ":-")
        && spaced.len() == closed.len()
        && value.len() == tight.len();
    let syntax = if is_tight && !name.contains(char::is_lowercase) {
        Syntax::Variable
    } else if is_tight || value.starts_with(['"', '\'', '\\']) {
        Syntax::Plain
    } else {
        Syntax::Loose
    };
    Some((length_to(value), syntax))
}
