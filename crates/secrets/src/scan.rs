//! Finds every secret in a text, in one pass.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use snaffle_data::{Additive, List, Packed};

use crate::label::{self, Labels, Strength};
use crate::value::{self, after, before};
use crate::{MARKER, MODEL_MARKER, SecretDefinitions, SecretShape, Sensitivity, words};

/// Keywords are looked up by this many of their first bytes.
const KEY_BYTES: usize = 2;
/// The size of the set that rules most positions out, in 64-bit words.
const FILTER_WORDS: usize = 128;

/// How far before a label, and after it, a password may stand that nothing else ties to it.
const NEAR_BEFORE_BYTES: usize = 80;
const NEAR_AFTER_BYTES: usize = 160;

/// What counts as a secret, ready to search for.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Secrets {
    shapes: Packed<Vec<Packed<SecretShape>>>,
    /// How many of the shapes, from the first, are built in.
    built_in_shapes: usize,
    /// The shapes that have no keyword, and are tried on all of every text.
    unindexed: Vec<usize>,
    /// Has a bit for the first three bytes of each keyword.
    filter: Vec<u64>,
    /// In lower case, and sorted.
    keywords: Packed<Vec<Keyword>>,
    pub(crate) labels: Packed<Labels>,
    /// Globs of the files that hold credentials.
    pub files: Packed<List<String>>,
    /// Globs of those among them that hold none.
    pub public_files: Packed<List<String>>,
    /// Programs whose output may be a secret with no label.
    pub programs: Packed<List<String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Keyword {
    text: String,
    /// The shape that may start here. Without one, the keyword is a label.
    shape: Option<usize>,
}

/// A secret in a text.
#[derive(Debug, Clone)]
pub(crate) struct Hit<'a> {
    pub(crate) range: Range<usize>,
    pub(crate) kind: &'a str,
}

/// The word and the bit of the filter that stand for three bytes, in any case.
fn filter_bit([first, second, third]: [u8; 3]) -> (usize, u64) {
    let hash =
        (u32::from_le_bytes([first, second, third, 0]) | 0x20_2020).wrapping_mul(0x9e37_79b1) >> 19;
    (hash as usize >> 6, 1 << (hash & 63))
}

impl Secrets {
    /// The built-in definitions, and `own`.
    pub fn new(own: SecretDefinitions) -> Self {
        let mut all = SecretDefinitions::built_in();
        let built_in_shapes = all.shapes.len();
        all.add(own);

        let mut keywords = Vec::new();
        let mut unindexed = Vec::new();
        for (index, shape) in all.shapes.iter().enumerate() {
            let own = shape.keywords();
            if own.is_empty() || own.iter().any(|keyword| keyword.len() < KEY_BYTES) {
                unindexed.push(index);
            } else {
                let lower = own.iter().map(|text| text.to_ascii_lowercase());
                keywords.extend(lower.map(|text| Keyword { text, shape: Some(index) }));
            }
        }
        for label in all.labels.iter().chain(all.weak_labels.iter()) {
            // A name is found by its last word, and a phrase by all of them.
            let words = label::words(label);
            let last = words.last().filter(|word| words.len() == 1 || word.len() > KEY_BYTES);
            let spellings = last.cloned().into_iter().chain([words.join(" ")]);
            keywords.extend(spellings.map(|text| Keyword { text, shape: None }));
        }
        keywords.sort();
        keywords.dedup();

        let mut filter = vec![0; FILTER_WORDS];
        for keyword in &keywords {
            let starts = match *keyword.text.as_bytes() {
                [first, second, third, ..] => vec![[first, second, third]],
                [first, second] => (0..=u8::MAX).map(|third| [first, second, third]).collect(),
                _ => Vec::new(),
            };
            for (word, bit) in starts.into_iter().map(filter_bit) {
                if let Some(word) = filter.get_mut(word) {
                    *word |= bit;
                }
            }
        }
        Self {
            labels: Labels::new(&all).into(),
            shapes: Vec::from_iter(all.shapes.0.into_iter().map(Packed::from)).into(),
            built_in_shapes,
            unindexed,
            filter,
            keywords: keywords.into(),
            programs: all.programs.into(),
            files: all.files.into(),
            public_files: all.public_files.into(),
        }
    }

    /// Those that apply with no settings.
    pub fn built_in() -> &'static Self {
        static BUILT_IN: LazyLock<Secrets> =
            LazyLock::new(|| Secrets::new(SecretDefinitions::default()));
        &BUILT_IN
    }

    /// The shapes that settings have added for these `kinds` of credential.
    pub fn own_shapes(&self, kinds: &[String]) -> Vec<SecretShape> {
        if kinds.is_empty() {
            return Vec::new();
        }
        let own = self.shapes.iter().skip(self.built_in_shapes);
        own.filter(|shape| kinds.contains(&shape.kind))
            .map(|shape| SecretShape::clone(shape))
            .collect()
    }

    /// `text` with each secret replaced by its kind.
    pub fn redact<'a>(&self, text: &'a str, sensitivity: Sensitivity) -> Cow<'a, str> {
        replace(text, self.find(text, sensitivity), sensitivity)
    }

    /// The kinds of credential that `text` surely holds.
    pub fn kinds(&self, text: &str) -> Vec<String> {
        let mut kinds = Vec::new();
        for Hit { kind, .. } in self.find(text, Sensitivity::Certain) {
            if !kinds.iter().any(|known| known == kind) {
                kinds.push(kind.to_owned());
            }
        }
        kinds
    }

    /// Whether `text` holds a secret that was redacted, or has a word that labels one.
    pub fn is_about_secrets(&self, text: &str) -> bool {
        text.contains(MARKER)
            || self.keywords_in(text).any(|(at, keyword)| {
                let name = label::name_around(text, at..at + keyword.text.len())
                    .and_then(|name| text.get(name));
                keyword.shape.is_none()
                    && name.is_some_and(|name| self.labels.strength(name).is_some())
            })
    }

    /// The first position from `from` at which a keyword may start.
    fn next_candidate(&self, bytes: &[u8], from: usize) -> Option<usize> {
        let filter = self.filter.as_slice();
        let mut rest = bytes.get(from..)?;
        while let [first, second, third, ..] = *rest {
            let (word, bit) = filter_bit([first, second, third]);
            if matches!(filter.get(word), Some(word) if word & bit != 0) {
                return Some(bytes.len() - rest.len());
            }
            rest = rest.split_at(1).1;
        }
        None
    }

    /// Each keyword in `text`, with its position.
    fn keywords_in<'a>(&'a self, text: &str) -> impl Iterator<Item = (usize, &'a Keyword)> {
        let bytes = text.as_bytes();
        let candidates = std::iter::successors(self.next_candidate(bytes, 0), move |at| {
            self.next_candidate(bytes, at + 1)
        });
        candidates.flat_map(move |at| {
            let rest = bytes.get(at..).unwrap_or_default();
            let key: [u8; KEY_BYTES] = rest.first_chunk().copied().unwrap_or_default();
            let key = key.map(|byte| byte.to_ascii_lowercase());
            // For so few bytes, a loop is far quicker than a call of `memcmp`.
            let first = self.keywords.partition_point(|keyword| keyword.text.bytes().lt(key));
            let later = self.keywords.iter().skip(first);
            let alike = later.take_while(move |keyword| keyword.text.as_bytes().starts_with(&key));
            let is_here = move |keyword: &&Keyword| {
                rest.get(..keyword.text.len())
                    .is_some_and(|start| start.eq_ignore_ascii_case(keyword.text.as_bytes()))
            };
            // A label ends a word: `path` has no `pat`.
            let is_whole = move |keyword: &&Keyword| {
                let end = rest.get(keyword.text.len() - 1..).unwrap_or_default();
                let goes_on =
                    matches!(end, [b'a'..=b'z', b'a'..=b'z', ..] | [b'A'..=b'Z', b'A'..=b'Z', ..]);
                keyword.shape.is_some() || !goes_on
            };
            alike.filter(is_here).filter(is_whole).map(move |keyword| (at, keyword))
        })
    }

    /// The secrets in `text`, in order. They may overlap.
    pub(crate) fn find(&self, text: &str, sensitivity: Sensitivity) -> Vec<Hit<'_>> {
        let mut found: Vec<Hit> = Vec::new();
        let mut last_name = 0..0;
        let mut searched = 0;
        let secret = |range| Hit { range, kind: "secret" };
        for (at, keyword) in self.keywords_in(text) {
            if found.last().is_some_and(|last| last.range.contains(&at)) {
                continue;
            }
            if let Some(index) = keyword.shape {
                found.extend(self.shape(index, sensitivity).and_then(|it| it.hit_at(text, at)));
            } else if sensitivity > Sensitivity::Certain
                && let Some(name) = label::name_around(text, at..at + keyword.text.len())
                && std::mem::replace(&mut last_name, name.clone()) != name
                && let Some(strength) =
                    text.get(name.clone()).and_then(|name| self.labels.strength(name))
            {
                let value = self.labels.secret_after(text, name.clone(), strength);
                let is_variable = before(text, name.start).ends_with(['$', '{']);
                if value.is_none() && !is_variable {
                    let near = surroundings(text, name, searched);
                    searched = near.end;
                    let passwords = words::passwords_in(text, near, strength == Strength::Strong);
                    found.extend(passwords.into_iter().map(secret));
                }
                found.extend(value.map(secret));
            }
        }
        for shape in self.unindexed.iter().filter_map(|index| self.shape(*index, sensitivity)) {
            let ranges = shape.secrets_in(text).into_iter();
            found.extend(ranges.map(|range| Hit { range, kind: &shape.kind }));
        }
        if sensitivity >= Sensitivity::Likely {
            found
                .extend(words::generated(text).into_iter().chain(words::made_up(text)).map(secret));
        }
        if sensitivity == Sensitivity::Suspected {
            found.extend(words::suspects(text).into_iter().map(secret));
        }
        found.sort_by_key(|secret| secret.range.start);
        found
    }

    /// The shape at `index`, if it is looked for at this `sensitivity`.
    fn shape(&self, index: usize, sensitivity: Sensitivity) -> Option<&SecretShape> {
        let shape = self.shapes.get(index)?;
        (sensitivity > Sensitivity::Certain || !shape.ledger_only).then_some(shape)
    }
}

impl SecretShape {
    /// The secret, if a match starts at `at` and is no stand-in.
    fn hit_at(&self, text: &str, at: usize) -> Option<Hit<'_>> {
        let range = self.secret_at(text, at)?;
        let secret = text.get(range.clone())?;
        let is_secret = if self.ledger_only {
            let is_quoted = before(text, range.start).ends_with(['"', '\'']);
            !value::is_stand_in(secret) && (is_quoted || !value::is_expression(secret))
        } else {
            !value::is_filler(secret)
        };
        // `task-0123...` holds no `sk-` key.
        let is_inside_word = range.start == at
            && secret.starts_with(char::is_alphanumeric)
            && is_mid_word(before(text, at));
        (is_secret && !is_inside_word).then_some(Hit { range, kind: &self.kind })
    }
}

/// The whole words near `name`, from `from` on.
fn surroundings(text: &str, name: Range<usize>, from: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let is_break = |at: &usize| {
        bytes.get(*at).is_none_or(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte))
    };
    let earliest = name.start.saturating_sub(NEAR_BEFORE_BYTES);
    let start = (earliest..name.start).find(|at| *at == 0 || is_break(at)).unwrap_or(name.start);
    let latest = text.len().min(name.end + NEAR_AFTER_BYTES);
    let end = (name.end..=latest).rfind(is_break).unwrap_or(name.end);
    start.max(from).min(end)..text.len().min(end + usize::from(is_break(&end)))
}

/// An escape, such as `\t`, `%3D` or a colour's, ends in a letter or a digit and is no part of the next word.
fn is_mid_word(head: &str) -> bool {
    let ends_in_code = |(lead, digits): (&str, usize)| {
        let at = head.len().saturating_sub(digits);
        after(head, at).bytes().all(|byte| byte.is_ascii_hexdigit())
            && before(head, at).ends_with(lead)
    };
    let is_colour = head.strip_suffix(['m', 'K']).is_some_and(|code| {
        code.trim_end_matches(|c: char| c.is_ascii_digit() || c == ';').ends_with('[')
    });
    let is_escape = is_colour
        || ["\\n", "\\r", "\\t"].iter().any(|end| head.ends_with(end))
        || [("%", 2), ("\\x", 2), ("\\u", 4)].into_iter().any(ends_in_code);
    head.ends_with(|c: char| c.is_ascii_alphanumeric()) && !is_escape
}

/// `text` with a marker in place of each of `found`, which is in order.
pub(crate) fn replace<'a>(
    text: &'a str,
    found: Vec<Hit>,
    sensitivity: Sensitivity,
) -> Cow<'a, str> {
    if found.is_empty() {
        return text.into();
    }
    let marker = if sensitivity == Sensitivity::Certain { MODEL_MARKER } else { MARKER };
    let mut clean = String::with_capacity(text.len());
    let mut done = 0;
    for Hit { range, kind } in found {
        if let Some(kept) = text.get(done..range.start) {
            clean.extend([kept, marker, kind, "]"]);
        }
        done = done.max(range.end);
    }
    (clean + after(text, done)).into()
}
