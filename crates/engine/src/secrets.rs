//! Finds credentials in text, so that they are neither stored nor shown to a model.
//!
//! A shape is tried only where its keyword occurs, so clean text compiles no regex at all.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use serde_json::Value;
use snaffle_data::Regex;
use snaffle_event::text::{Trigrams, start};

/// How eagerly to look.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only what is surely a credential. Hiding anything else from a model would break its work.
    Certain,
    /// Also whatever is labelled as one, such as `password=...`. This is for what is stored.
    Likely,
}

struct Shape {
    kind: &'static str,
    keywords: &'static [&'static str],
    /// Matched where a keyword starts. The first group, or else the whole match, is the secret.
    regex: Regex,
}

const fn shape(
    kind: &'static str,
    keywords: &'static [&'static str],
    regex: &'static str,
) -> Shape {
    Shape { kind, keywords, regex: Regex::literal(regex) }
}

static CERTAIN: [Shape; 13] = [
    shape(
        "private key",
        &["-----BEGIN "],
        r"^-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:(?:\s|\\[rn]|[→:,-])*[A-Za-z0-9+/=]+){0,12}?(?:\s|\\[rn]|[→:,-])*[A-Za-z0-9+/=]{40,}(?:(?:\s|\\[rn]|→)*[A-Za-z0-9+/=]+)*)",
    ),
    shape("AWS access key", &["AKIA", "ASIA"], r"^A[KS]IA[A-Z0-9]{16}\b"),
    shape(
        "AWS secret key",
        &["ACCESS_KEY", "access_key"],
        r#"^\w+["']? *[=:] *["']?([A-Za-z0-9/+]{40})(?:[^A-Za-z0-9/+]|$)"#,
    ),
    shape(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"^(?:gh._|github_pat_)\w{30,}",
    ),
    shape("GitLab token", &["glpat-"], r"^glpat-[\w-]{20,}"),
    shape("Slack token", &["xox"], r"^xox[abeprs]-\d[\w-]{20,}"),
    shape(
        "Slack webhook",
        &["hooks.slack.com"],
        r"^hooks\.slack\.com/services/(T\w+/B\w+/\w{20,})",
    ),
    shape("API key", &["sk-"], r"^sk-(?:(?:ant|proj|or|svcacct)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    shape(
        "Stripe key",
        &["sk_live_", "rk_live_", "whsec_"],
        r"^(?:.k_live|whsec)_[A-Za-z0-9]{16,}",
    ),
    shape("Google API key", &["AIza"], r"^AIza[\w-]{35}"),
    shape(
        "package token",
        &["npm_", "pypi-", "hf_"],
        r"^(?:npm_[A-Za-z0-9]{36}|pypi-Ag[\w-]{50,}|hf_[A-Za-z0-9]{34})",
    ),
    shape("SendGrid key", &["SG."], r"^SG\.[\w-]{22}\.[\w-]{43}"),
    shape("JSON web token", &["eyJ"], r"^eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}"),
];

/// Matched against the text in lower case.
static LIKELY: [Shape; 6] = [
    shape("password", &["://"], r"^://[^\s:/@]*:([^\s/@$]+)@"),
    shape(
        "token",
        &["bearer ", "authorization: "],
        r"^(?:authorization: )?(?:bearer|basic|token) ([\w.+/=~-]{8,})",
    ),
    shape(
        "password",
        &["--password ", "--token ", "--api-key ", "--secret "],
        r#"^\S+ ["']?([^\s"'$-][^\s"']+)"#,
    ),
    shape("password", &["-u ", "--user "], r#"^\S+ ["']?[\w.@-]+:([^\s"'$/][^\s"']{3,})"#),
    shape(
        "password",
        &["mysql ", "sshpass "],
        r#"^\w+ (?:[^\n|;&]{0,120} )?-p ?["']?([^\s"'$-][^\s"']{3,})"#,
    ),
    shape(
        "secret",
        &["passw", "secret", "token", "api_key", "apikey", "api-key", "private_key"],
        r#"^[\w-]{0,24}\\?["']?(?: *[=:] *\\?["']([^"'\n$\\]{4,})|(?:=|: +| = )([^\s"'$;&|,()<>{}\[\]]{6,})(?:[\s"';&|,]|$))"#,
    ),
];

/// The furthest that a secret reaches from its keyword: a 16,384-bit key in PEM.
const MAX_SECRET_BYTES: usize = 16 << 10;
/// How far from a label its value is sought.
const MAX_LABELLED_BYTES: usize = 1 << 10;

fn find(text: &str, scope: Scope) -> Vec<(Range<usize>, &'static str)> {
    let mut found = Vec::new();
    if text.len() < 8 {
        return found;
    }
    let trigrams = Trigrams::of(text);
    let mut scan = |text: &str, shapes: &'static [Shape], reach: usize, at_word_start: bool| {
        for shape in shapes {
            for keyword in shape
                .keywords
                .iter()
                .filter(|keyword| trigrams.admit(keyword) && text.contains(**keyword))
            {
                let mut covered = 0;
                for at in memmem::find_iter(text.as_bytes(), keyword) {
                    if at < covered || (at_word_start && is_mid_word(&text[..at])) {
                        continue;
                    }
                    let Some(groups) = shape.regex.captures(start(&text[at..], reach)) else {
                        continue;
                    };
                    let Some(secret) = groups.iter().skip(1).flatten().next().or(groups.get(0))
                    else {
                        continue;
                    };
                    covered = at + secret.end();
                    if !is_placeholder(secret.as_str()) {
                        found.push((at + secret.start()..covered, shape.kind));
                    }
                }
            }
        }
    };
    scan(text, &CERTAIN, MAX_SECRET_BYTES, true);
    if scope == Scope::Likely
        && LIKELY.iter().flat_map(|shape| shape.keywords).any(|keyword| trigrams.admit(keyword))
    {
        scan(&text.to_ascii_lowercase(), &LIKELY, MAX_LABELLED_BYTES, false);
    }
    found.sort_by_key(|(range, _)| range.start);
    found
}

/// An escape, such as `\t`, `%3D` or a colour's, ends in a letter or a digit and is no part of the next word.
fn is_mid_word(before: &str) -> bool {
    let escape = |lead: &str, digits: usize| {
        let at = before.len().saturating_sub(digits);
        before.get(at..).is_some_and(|code| code.bytes().all(|byte| byte.is_ascii_hexdigit()))
            && before[..at].ends_with(lead)
    };
    let is_escape = || {
        let is_colour = before[..before.len() - 1]
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == ';')
            .ends_with('[');
        ["\\n", "\\r", "\\t"].iter().any(|end| before.ends_with(end))
            || [("%", 2), ("\\x", 2), ("\\u", 4)]
                .into_iter()
                .any(|(lead, digits)| escape(lead, digits))
            || (is_colour && before.ends_with(['m', 'K']))
    };
    before.ends_with(|c: char| c.is_ascii_alphanumeric()) && !is_escape()
}

fn is_placeholder(secret: &str) -> bool {
    ["xxxxxx", "XXXXXX", "[redacted"].iter().any(|filler| secret.contains(filler))
}

/// `text` with each secret replaced by its kind.
pub fn redact(text: &str, scope: Scope) -> Cow<'_, str> {
    let found = find(text, scope);
    if found.is_empty() {
        return text.into();
    }
    // A model may copy what it reads, and its own marker lets a rule keep that out of files.
    let marker = if scope == Scope::Certain { "[redacted by Snaffle: " } else { "[redacted " };
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for (range, kind) in found {
        if range.start >= done {
            clean.extend([&text[done..range.start], marker, kind, "]"]);
        }
        done = done.max(range.end);
    }
    (clean + &text[done..]).into()
}

/// The kinds of credential that `text` surely holds.
pub(crate) fn kinds(text: &str) -> Vec<String> {
    snaffle_event::text::distinct(
        find(text, Scope::Certain).into_iter().map(|(_, kind)| kind),
        CERTAIN.len(),
    )
}

fn redact_in_place(text: &mut String) {
    if let Cow::Owned(clean) = redact(text, Scope::Likely) {
        *text = clean;
    }
}

/// Redacts a value whose label stands apart from it: the argument before it, or its key in an object.
pub(crate) fn redact_labelled(label: &str, value: &mut String) {
    redact_in_place(value);
    if value.len() < MAX_LABELLED_BYTES
        && let Cow::Owned(clean) = redact(&[label, value].concat(), Scope::Likely)
        && let Some(clean) = clean.strip_prefix(label)
    {
        clean.clone_into(value);
    }
}

pub(crate) fn redact_keys(fields: &mut serde_json::Map<String, Value>, scope: Scope) {
    if fields.keys().any(|key| matches!(redact(key, scope), Cow::Owned(_))) {
        // The number keeps keys apart that differed only in their secret.
        let rename = |(number, (key, field)): (usize, (String, Value))| match redact(&key, scope) {
            Cow::Owned(clean) => (format!("{clean} {number}"), field),
            Cow::Borrowed(_) => (key, field),
        };
        *fields = std::mem::take(fields).into_iter().enumerate().map(rename).collect();
    }
}

pub(crate) fn redact_json(value: &mut Value) {
    match value {
        Value::String(text) => redact_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(redact_json),
        Value::Object(fields) => {
            redact_keys(fields, Scope::Likely);
            for (key, field) in fields {
                match field {
                    Value::String(text) => redact_labelled(&[key, "=\""].concat(), text),
                    _ => redact_json(field),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_removed_and_their_surroundings_kept() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        assert_eq!(
            redact(&format!("use {token} now"), Scope::Certain),
            "use [redacted by Snaffle: GitHub token] now"
        );
        let key = format!(
            "-----BEGIN RSA PRIVATE KEY-----\n{0}\n{0}\nAb==\n-----END RSA PRIVATE KEY-----",
            "Mq9".repeat(21)
        );
        assert_eq!(
            redact(&key, Scope::Certain),
            "-----BEGIN RSA PRIVATE KEY-----[redacted by Snaffle: private key]\n-----END RSA PRIVATE KEY-----"
        );
    }

    #[test]
    fn labelled_values_are_removed_only_from_what_is_stored() {
        for text in [
            "psql postgres://app:hunter22@db/shop",
            "DB_PASSWORD=hunter22 make",
            r#"{"apiKey": "hunter22"}"#,
            "curl -H 'Authorization: Bearer hunter22'",
            "curl -u admin:hunter22 localhost",
            "mysql -u root -phunter22",
            "login --password hunter22",
        ] {
            assert!(!redact(text, Scope::Likely).contains("hunter22"), "{text}");
            assert_eq!(redact(text, Scope::Certain), text);
        }
    }

    #[test]
    fn an_escape_before_a_secret_does_not_hide_it() {
        let token = format!("ghp_{}", "a1B2".repeat(9));
        for before in [
            "\x1b[1;32m", "\x1b[m\x1b[K", r"\u001b[0m", r"a\t", r"a\r", r"\x20", r"\u003d",
            "key%3D", "é",
        ] {
            assert!(
                !redact(&format!("{before}{token}"), Scope::Certain).contains(&token),
                "{before:?}"
            );
        }
    }

    #[test]
    fn look_alikes_stay() {
        for text in [
            "task-0123456789abcdef0123456789abcdef0123",
            "TOKEN=$GITHUB_TOKEN",
            "token = read_token(path)",
            "if line == '-----BEGIN RSA PRIVATE KEY-----': return parse(line)",
        ] {
            assert_eq!(redact(text, Scope::Likely), text);
        }
    }
}
