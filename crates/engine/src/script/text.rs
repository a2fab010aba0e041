//! Functions on text in scripts.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex_lite::{Regex, RegexBuilder};
use rhai::{Dynamic, Engine, ImmutableString};
use snaffle_event::text::find_phrase;
use snaffle_policy::{Author, glob_alternatives};

use super::budget::{self, Checked};
use super::texts;

const MAX_CACHED_REGEXES: usize = 256;
/// A compiled regex is known by the first of these sizes that it fits in.
const REGEX_BYTES: [usize; 3] = [4 << 10, 32 << 10, 256 << 10];
/// What a usual regex takes for a byte of text.
const UNITS_PER_MATCHED_BYTE: usize = 32;

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("matches", |text: &str, pattern: &str| {
            compiled(pattern, text).map(|regex| regex.is_match(text))
        })
        .register_fn("count", |text: &str, pattern: &str| {
            let regex = compiled(pattern, text)?;
            Ok(super::number(regex.find_iter(text).take_while(|_| budget::spend(1)).count()))
                as Checked<_>
        })
        .register_fn("like", |text: &str, globs: Dynamic| {
            each(&globs).iter().any(|glob| {
                budget::spend((text.len() as u64).saturating_mul(glob_alternatives(glob)))
                    && fast_glob::glob_match(glob.as_str(), text)
            })
        })
        .register_fn("without", |text: &str, pattern: &str| {
            let regex = compiled(pattern, text)?;
            let parts: Vec<_> = regex.split(text).take_while(|_| budget::spend(1)).collect();
            Ok(parts.join(" ")) as Checked<_>
        })
        .register_fn("lines", |text: &str| texts(text.lines().take(super::MAX_ITEMS)))
        .register_fn("join", |items: rhai::Array, separator: &str| {
            let items: Vec<_> = items.iter().map(Dynamic::to_string).collect();
            budget::reserve_text(items.len().saturating_mul(separator.len()))?;
            Ok(items.join(separator)) as Checked<_>
        })
        .register_fn("section", section)
        .register_fn("says", says)
        .register_fn("words", |text: &str| texts(words(&text.to_lowercase())));
}

/// An argument that is one string or a list of them.
pub(crate) fn each(value: &Dynamic) -> Vec<ImmutableString> {
    let text = |item: &Dynamic| {
        item.clone().into_immutable_string().unwrap_or_else(|_| item.to_string().into())
    };
    let mut items: Vec<_> = value
        .as_array_ref()
        .map_or_else(|_| vec![text(value)], |items| items.iter().map(text).collect());
    // These are mostly globs. Once the allowance is spent the script fails, so a part of them will do.
    if budget::running().is_some() {
        items.retain(|item| budget::spend(glob_alternatives(item).saturating_mul(100)));
    }
    items
}

fn compiled(pattern: &str, text: &str) -> Checked<Arc<Regex>> {
    let (regex, size) = regex(pattern)?;
    // At worst, each byte of the text is tried against each part of the regex.
    let per_byte = match budget::running() {
        Some(Author::Untrusted) => size / 32,
        _ => UNITS_PER_MATCHED_BYTE,
    };
    budget::charge((size + text.len() * per_byte) as u64)?;
    Ok(regex)
}

/// The regex, and a bound on its size.
pub(crate) fn regex(pattern: &str) -> Result<(Arc<Regex>, usize), String> {
    type Cache = HashMap<String, (Arc<Regex>, usize)>;
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = cache.get(pattern) {
        return Ok(known.clone());
    }
    let build = |size| {
        RegexBuilder::new(pattern).size_limit(size).build().map(|regex| (Arc::new(regex), size))
    };
    let [small, medium, large] = REGEX_BYTES;
    let built = build(small)
        .or_else(|_| build(medium))
        .or_else(|_| build(large))
        .map_err(|error| format!("`{pattern}` is not a valid regex: {error}"))?;
    if cache.len() >= MAX_CACHED_REGEXES {
        cache.clear();
    }
    cache.insert(pattern.to_owned(), built.clone());
    Ok(built)
}

/// Whether one sentence of `text` holds one of the phrases, whatever the case, contractions and Markdown.
fn says(text: &str, phrases: Dynamic) -> bool {
    let plain = text.to_lowercase().replace('’', "'").replace(['*', '`'], "");
    let plain = plain.replace("can't", "cannot").replace("n't", " not").replace(". ", "\n");
    each(&phrases).iter().map(|phrase| phrase.to_lowercase()).any(|phrase| {
        budget::spend(plain.len() as u64)
            && find_phrase(&plain, &phrase).is_some()
            && plain.lines().any(|sentence| find_phrase(sentence, &phrase).is_some())
    })
}

/// The lines, other than blank ones and "None", under each Markdown heading or `Label:` that starts with one of the names.
fn section(text: &str, names: Dynamic) -> Dynamic {
    let names = each(&names);
    let mut lines = Vec::new();
    let mut is_inside = false;
    let headings = snaffle_plan::markdown::heading_lines(text);
    let numbered = (1..).zip(text.lines().map(str::trim));
    for (number, line) in numbered.filter(|(_, line)| !line.is_empty()) {
        let (label, rest) = line.split_once([':', '：']).unwrap_or((line, ""));
        let rest = rest.trim_matches(['*', ' ']);
        let is_marked = line.starts_with('#') && headings.binary_search(&number).is_ok();
        let is_heading = is_marked || (label != line && rest.is_empty());
        let label = label.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        let is_named = budget::spend(names.len() as u64 * 50)
            && (is_heading || !rest.is_empty())
            && names.iter().any(|name| label.starts_with(&name.to_lowercase()));
        if is_named && !rest.is_empty() {
            lines.push(rest);
        } else if is_heading {
            is_inside = is_named;
        } else if is_inside {
            lines.push(line);
        }
    }
    let is_none = |line: &&str| {
        let words = line.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        ["none", "n/a", "nothing", "no open", "no further", "no remaining", "无", "没有"]
            .iter()
            .any(|start| words.starts_with(start))
    };
    texts(lines.into_iter().filter(|line| !is_none(line)).take(super::MAX_ITEMS))
}

/// In scripts that put no spaces between words, each character counts as one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    runs.flat_map(|run| run.split_inclusive(|c: char| c >= '\u{2e80}'))
        .filter(|word| !word.is_empty())
}
