//! Removes the same secrets from a text and from all that is derived from it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use crate::scan::{Found, replace};
use crate::value::{self, after, before};
use crate::{MARKER, Scope, Secrets};

/// A shorter value would be found all over the place.
const MIN_KNOWN_BYTES: usize = 4;
const FILE_KIND: &str = "credentials";

/// Cleans texts that belong together, such as a command and the arguments that it expands to.
///
/// [`learn`](Self::learn) from all of them first. A secret that any of them shows is then removed from each.
pub struct Redactor<'a> {
    secrets: &'a Secrets,
    /// Each value with its kind.
    known: BTreeMap<String, &'a str>,
    searcher: OnceCell<Option<(AhoCorasick, Vec<&'a str>)>>,
}

impl<'a> Redactor<'a> {
    /// One that has learnt nothing yet.
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, known: BTreeMap::new(), searcher: OnceCell::new() }
    }

    /// Whether nothing that it has learnt from holds a secret.
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    fn know(&mut self, value: &str, kind: &'a str) {
        self.known.insert(value.to_owned(), kind);
        self.searcher.take();
    }

    /// Notes the secrets in `text`.
    pub fn learn(&mut self, text: &str) {
        for Found { range, kind } in self.secrets.find(text, Scope::Likely) {
            self.know(text.get(range).unwrap_or_default(), kind);
        }
    }

    /// Notes the secrets in `json`, where a key labels its value.
    pub fn learn_json(&mut self, json: &Value) {
        self.learn_field("", json);
    }

    fn learn_field(&mut self, name: &str, json: &Value) {
        let secrets = self.secrets;
        let is_labelled = |value: &str| {
            let strength = secrets
                .is_about_secrets(&[name, " "].concat())
                .then(|| secrets.labels.strength(name));
            strength.flatten().is_some_and(|strength| secrets.labels.is_secret(value, strength))
        };
        match json {
            Value::String(text) if is_labelled(text) => self.know(text, "secret"),
            // A header or an option makes sense only with its name.
            Value::String(text) if text.len() < 1024 && !text.contains('\n') && is_header(name) => {
                self.learn(&format!("{name}: {text}"));
            }
            Value::String(text) => self.learn(text),
            Value::Number(number) if is_labelled(&number.to_string()) => {
                self.know(&number.to_string(), "secret")
            }
            Value::Array(items) => {
                let words: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
                self.learn_command(words.unwrap_or_default());
                items.iter().for_each(|item| self.learn_field(name, item));
            }
            Value::Object(fields) => {
                // `{"name": "DB_PASSWORD", "value": ...}`, or a form's field and the text typed into it.
                let label = ["name", "key", "field", "selector", "element", "label"]
                    .iter()
                    .find_map(|key| fields.get(*key)?.as_str());
                for (key, field) in fields {
                    self.learn(key);
                    let is_value = matches!(key.as_str(), "value" | "text");
                    self.learn_field(label.filter(|_| is_value).unwrap_or(key), field);
                }
            }
            _ => {}
        }
    }

    /// Notes the secrets in a command that is given as its words.
    pub fn learn_command<'w>(&mut self, words: impl IntoIterator<Item = &'w str>) {
        let mut line = String::new();
        for word in words {
            let quote = if word.contains(' ') && !word.contains(['\'', '=']) { "'" } else { "" };
            line.extend([" ", quote, word, quote]);
        }
        self.learn(&line);
    }

    /// Notes that `text` is from a file of credentials. All of it is secret, apart from the names of variables.
    pub fn learn_file(&mut self, text: &str) {
        for line in text.lines().map(str::trim).filter(|line| !line.contains(MARKER)) {
            let secret = variable_value(line).unwrap_or(line);
            let bare = secret.trim_matches(['"', '\'']);
            if bare.contains(char::is_alphanumeric) {
                self.know(bare, FILE_KIND);
            }
        }
    }

    /// Stops looking for each ordinary word that `original` also has in another place.
    ///
    /// In `PASSWORD=postgres psql -U postgres`, the second one is no secret, and rules may need it.
    pub fn spare_words_of(&mut self, original: &str) {
        let labelled = self.secrets.redact(original, Scope::Likely);
        let is_spared = |value: &str, kind: &str| {
            kind != FILE_KIND && !value::is_like_password(value) && labelled.contains(value)
        };
        // The entry stays, as a sign that there was a secret.
        if self.known.iter().any(|(value, kind)| is_spared(value, kind)) {
            self.known.retain(|value, kind| !is_spared(value, kind));
            self.know("", "");
        }
    }

    fn find_known(&self, text: &str) -> Vec<Found<'a>> {
        let searcher = self.searcher.get_or_init(|| {
            let known = self.known.iter().filter(|(value, _)| value.len() >= MIN_KNOWN_BYTES);
            let (values, kinds): (Vec<_>, _) = known.unzip();
            let searcher =
                AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values);
            Some((searcher.ok()?, kinds))
        });
        let Some((searcher, kinds)) = searcher else {
            return vec![Found { range: 0..text.len(), kind: "secret" }];
        };
        let is_whole = |found: &aho_corasick::Match| {
            let is_inside_word = before(text, found.start()).ends_with(char::is_alphanumeric)
                || after(text, found.end()).starts_with(char::is_alphanumeric);
            !is_inside_word || found.len() >= 2 * MIN_KNOWN_BYTES
        };
        let found = searcher.find_iter(text).filter(is_whole);
        found
            .filter_map(|found| {
                Some(Found { range: found.range(), kind: kinds.get(found.pattern().as_usize())? })
            })
            .collect()
    }

    /// `text` without the secrets that it shows, and without those that were learnt.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut found = self.secrets.find(text, Scope::Likely);
        found.extend(self.find_known(text));
        found.sort_by_key(|secret| secret.range.start);
        replace(text, found, Scope::Likely)
    }

    /// Does [`redact`](Self::redact) in place, and says whether anything was removed.
    pub fn clean(&self, text: &mut String) -> bool {
        let Cow::Owned(clean) = self.redact(text) else { return false };
        *text = clean;
        true
    }

    /// Cleans each key and value of `json`.
    pub fn clean_json(&self, json: &mut Value) {
        match json {
            Value::String(text) => drop(self.clean(text)),
            Value::Number(number) if self.known.get(&number.to_string()) == Some(&"secret") => {
                *json = format!("{MARKER}secret]").into();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean_json(item)),
            Value::Object(fields) => {
                self.secrets.redact_keys(fields, Scope::Likely);
                fields.values_mut().for_each(|field| self.clean_json(field));
            }
            _ => {}
        }
    }
}

impl Secrets {
    /// Redacts the keys of an object, and leaves its values.
    pub fn redact_keys(&self, fields: &mut serde_json::Map<String, Value>, scope: Scope) {
        if fields.keys().any(|key| matches!(self.redact(key, scope), Cow::Owned(_))) {
            // The number keeps keys apart that differed only in their secret.
            let rename =
                |(number, (key, field)): (usize, (String, Value))| match self.redact(&key, scope) {
                    Cow::Owned(clean) => (format!("{clean} {number}"), field),
                    Cow::Borrowed(_) => (key, field),
                };
            *fields = std::mem::take(fields).into_iter().enumerate().map(rename).collect();
        }
    }
}

fn is_header(name: &str) -> bool {
    ["authorization", "proxy-authorization", "cookie", "set-cookie"]
        .iter()
        .any(|header| name.eq_ignore_ascii_case(header))
}

/// What a line such as `export NAME=value` assigns.
fn variable_value(line: &str) -> Option<&str> {
    let (name, value) = line.trim_start_matches("export ").split_once('=')?;
    let is_name =
        name.trim_end().chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    // A short last line of Base64 ends in `=` too.
    (is_name && !value.trim_matches('=').is_empty()).then(|| value.trim())
}
