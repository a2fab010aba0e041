//! Removes the same secrets from a text and from all that is derived from it.

use std::borrow::Cow;
use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::{Map, Value};

use crate::scan::{Hit, replace};
use crate::value::{self, after, before};
use crate::{MARKER, Secrets, Sensitivity, file};

/// A shorter value would be found all over the place.
const MIN_KNOWN_BYTES: usize = 4;
/// A text with more secrets than this is not searched again for each of them.
const MAX_COMPARED: usize = 64;
/// Keys whose value says what the `value` or `text` beside them is.
const NAMING_KEYS: [&str; 6] = ["name", "key", "field", "selector", "element", "label"];

/// Cleans texts that belong together, such as a command and the arguments that it expands to.
///
/// [`learn`](Self::learn) from all of them first. A secret that any of them shows is then removed from each.
#[derive(Clone)]
pub struct Redactor<'a> {
    secrets: &'a Secrets,
    has_found: bool,
    /// Each value with its kind.
    known: BTreeMap<String, &'a str>,
    /// Ordinary words that are removed only where they are labelled, as in `PASSWORD=postgres psql -U postgres`.
    spared: BTreeSet<String>,
    searcher: OnceCell<Option<(AhoCorasick, Vec<&'a str>)>>,
}

impl<'a> Redactor<'a> {
    /// One that has learnt nothing yet.
    pub fn new(secrets: &'a Secrets) -> Self {
        Self {
            secrets,
            has_found: false,
            known: BTreeMap::new(),
            spared: BTreeSet::new(),
            searcher: OnceCell::new(),
        }
    }

    /// Whether anything that it has learnt from holds a secret.
    pub fn has_found(&self) -> bool {
        self.has_found
    }

    /// A copy that leaves ordinary words alone where nothing labels them. `None` if no secret is such a word.
    pub fn without_words(&self) -> Option<Self> {
        let mut known = self.known.clone();
        known.retain(|value, _| !value::is_words(value));
        let has_words = known.len() < self.known.len();
        has_words.then(|| Self { known, searcher: OnceCell::new(), ..self.clone() })
    }

    fn remember(&mut self, value: &str, kind: &'a str) {
        self.has_found = true;
        if value.len() >= MIN_KNOWN_BYTES && !self.spared.contains(value) {
            // A shell or a JSON parser takes the backslashes out.
            self.known.extend([(value.to_owned(), kind), (value.replace('\\', ""), kind)]);
            self.searcher.take();
        }
    }

    /// Notes the secrets in `text`.
    pub fn learn(&mut self, text: &str) {
        self.learn_found(text, self.secrets.find(text, Sensitivity::Likely));
    }

    fn learn_found(&mut self, text: &str, found: Vec<Hit<'a>>) {
        let is_crowded = found.len() > MAX_COMPARED;
        let rest = LazyCell::new(|| replace(text, found.clone(), Sensitivity::Likely));
        for Hit { range, kind } in &found {
            let value = text.get(range.clone()).unwrap_or_default();
            if value::is_words(value) && (value == text || is_crowded || rest.contains(value)) {
                self.spared.insert(value.to_owned());
            }
            self.remember(value, kind);
        }
    }

    /// Notes the secrets in a command that is given as its words.
    pub fn learn_command(&mut self, words: &[&str]) {
        self.learn(&join(words).0);
    }

    /// Notes that `text` is from a file of credentials.
    pub fn learn_file(&mut self, text: &str) {
        self.has_found = true;
        for value in file::values(text) {
            self.remember(value, file::KIND);
            // An ordinary word may be spared, but not where it is assigned.
            if value.len() >= MIN_KNOWN_BYTES && value::is_words(value) {
                self.remember(&format!("={value}"), file::KIND);
            }
        }
    }

    /// Notes the secrets in `json`, where a key labels its value.
    pub fn learn_json(&mut self, json: &Value) {
        self.learn_field("", json);
    }

    fn learn_field(&mut self, name: &str, json: &Value) {
        match json {
            Value::String(text) => self.learn_found(text, self.secrets.find_in_field(name, text)),
            Value::Number(number) => self.has_found |= self.secrets.is_secret_number(name, number),
            Value::Array(items) => {
                if let Some(words) = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
                    self.learn_command(&words);
                }
                items.iter().for_each(|item| self.learn_field(name, item));
            }
            Value::Object(fields) => {
                let label = label_of(fields);
                for (key, field) in fields {
                    self.learn(key);
                    self.learn_field(name_of(key, label.as_deref()), field);
                }
            }
            _ => {}
        }
    }

    fn find_known(&self, text: &str) -> Vec<Hit<'a>> {
        if self.known.is_empty() {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_init(|| {
            let searcher = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostLongest)
                .build(self.known.keys());
            Some((searcher.ok()?, self.known.values().copied().collect()))
        });
        // With too many values to search for, nothing of the text is kept.
        let Some((searcher, kinds)) = searcher else {
            return vec![Hit { range: 0..text.len(), kind: "secret" }];
        };
        let whole = |found: aho_corasick::Match| {
            let start = found.start() + usize::from(after(text, found.start()).starts_with('='));
            let is_inside_word = before(text, start).ends_with(char::is_alphanumeric)
                || after(text, found.end()).starts_with(char::is_alphanumeric);
            let kind = kinds.get(found.pattern().as_usize())?;
            let is_telling = !is_inside_word || found.len() >= 2 * MIN_KNOWN_BYTES;
            is_telling.then(|| Hit { range: start..found.end(), kind })
        };
        searcher.find_iter(text).filter_map(whole).collect()
    }

    /// `text` without what was `found` in it, and without the secrets that were learnt.
    fn without<'t>(&self, text: &'t str, mut found: Vec<Hit<'a>>) -> Cow<'t, str> {
        found.extend(self.find_known(text));
        found.sort_by_key(|secret| secret.range.start);
        replace(text, found, Sensitivity::Likely)
    }

    /// `text` without the secrets that it shows, and without those that were learnt.
    pub fn redact<'t>(&self, text: &'t str, sensitivity: Sensitivity) -> Cow<'t, str> {
        self.without(text, self.secrets.find(text, sensitivity))
    }

    /// Redacts `text` in place.
    pub fn clean(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.redact(text, Sensitivity::Likely) {
            *text = clean;
        }
    }

    /// The words of a command, redacted. One word may label the next.
    pub fn redact_command(&self, words: &[&str]) -> Vec<String> {
        let (line, places) = join(words);
        let found = self.secrets.find(&line, Sensitivity::Likely);
        let redact = |(word, place): (&&str, Range<usize>)| {
            let within = found.iter().filter_map(|Hit { range, kind }| {
                let part = range.start.max(place.start)..range.end.min(place.end);
                let in_word = || part.start - place.start..part.end - place.start;
                (!part.is_empty()).then(|| Hit { range: in_word(), kind })
            });
            self.without(word, within.collect()).into_owned()
        };
        words.iter().zip(places).map(redact).collect()
    }

    /// Redacts each key and value of `json` in place.
    pub fn clean_json(&self, json: &mut Value) {
        self.clean_field("", json);
    }

    fn clean_field(&self, name: &str, json: &mut Value) {
        match json {
            Value::String(text) => {
                let found = self.secrets.find_in_field(name, text);
                if let Cow::Owned(clean) = self.without(text, found) {
                    *text = clean;
                }
            }
            Value::Number(number) if self.secrets.is_secret_number(name, number) => {
                *json = format!("{MARKER}secret]").into();
            }
            Value::Array(items) => {
                if let Some(words) = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() {
                    *items = self.redact_command(&words).into_iter().map(Value::String).collect();
                }
                items.iter_mut().for_each(|item| self.clean_field(name, item));
            }
            Value::Object(fields) => {
                let label = label_of(fields);
                for (key, field) in fields.iter_mut() {
                    self.clean_field(name_of(key, label.as_deref()), field);
                }
                self.secrets.redact_keys(fields, Sensitivity::Likely);
            }
            _ => {}
        }
    }
}

impl Secrets {
    /// The secrets in `text`, which is the value of the field `name`.
    fn find_in_field(&self, name: &str, text: &str) -> Vec<Hit<'_>> {
        let lower = name.to_ascii_lowercase();
        if lower.ends_with("authorization") || lower.ends_with("cookie") {
            let lead = format!("{name}: ");
            let mut found = self.find(&[&lead, text].concat(), Sensitivity::Likely);
            for Hit { range, .. } in &mut found {
                *range =
                    range.start.saturating_sub(lead.len())..range.end.saturating_sub(lead.len());
            }
            found
        } else if self.is_labelled(name, text) {
            vec![Hit { range: 0..text.len(), kind: "secret" }]
        } else if text.contains(char::is_whitespace) || text.contains("://") {
            self.find(text, Sensitivity::Likely)
        } else {
            self.find(text, Sensitivity::Labelled)
        }
    }

    fn is_labelled(&self, name: &str, value: &str) -> bool {
        // A form's field is described in words, such as "Password on the login page".
        let strengths =
            || name.split(' ').chain([name]).filter_map(|name| self.labels.strength(name));
        self.is_about_secrets(name)
            && strengths().max().is_some_and(|strength| self.labels.is_secret(value, strength))
    }

    /// A number under a name such as `max_tokens` is a count or a cursor, and no secret.
    fn is_secret_number(&self, name: &str, number: &serde_json::Number) -> bool {
        !name.to_ascii_lowercase().contains("token") && self.is_labelled(name, &number.to_string())
    }

    /// Hides from a model the credentials in an object's keys, and those that only their key shows, such as `SecretAccessKey`.
    pub fn redact_fields(&self, fields: &mut Map<String, Value>) {
        for (key, field) in fields.iter_mut() {
            let Value::String(text) = field else { continue };
            let lead = format!("{key}: ");
            if self.is_about_secrets(key)
                && let Some(clean) = self
                    .redact(&[&lead, text.as_str()].concat(), Sensitivity::Certain)
                    .strip_prefix(&lead)
            {
                clean.clone_into(text);
            }
        }
        self.redact_keys(fields, Sensitivity::Certain);
    }

    fn redact_keys(&self, fields: &mut Map<String, Value>, sensitivity: Sensitivity) {
        if fields.keys().any(|key| matches!(self.redact(key, sensitivity), Cow::Owned(_))) {
            // The number keeps keys apart that differed only in their secret.
            let rename = |(number, (key, field)): (usize, (String, Value))| match self
                .redact(&key, sensitivity)
            {
                Cow::Owned(clean) => (format!("{clean} {number}"), field),
                Cow::Borrowed(_) => (key, field),
            };
            *fields = std::mem::take(fields).into_iter().enumerate().map(rename).collect();
        }
    }
}

/// What an object such as `{"name": "DB_PASSWORD", "value": ...}` calls its value.
fn label_of(fields: &Map<String, Value>) -> Option<String> {
    NAMING_KEYS.iter().find_map(|key| fields.get(*key)?.as_str()).map(str::to_owned)
}

fn name_of<'n>(key: &'n str, label: Option<&'n str>) -> &'n str {
    match label {
        Some(label) if matches!(key, "value" | "text") => label,
        _ => key,
    }
}

/// The words as one line, with the place of each in it.
fn join(words: &[&str]) -> (String, Vec<Range<usize>>) {
    let mut line = String::new();
    let mut places = Vec::new();
    for word in words {
        let quote = if word.contains(' ') && !word.contains(['\'', '=']) { "'" } else { "" };
        line.extend([" ", quote]);
        places.push(line.len()..line.len() + word.len());
        line.extend([word, quote]);
    }
    (line, places)
}
