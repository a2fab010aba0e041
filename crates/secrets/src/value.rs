//! Reads the value that follows a label, and says what it looks like.

use std::ops::Range;

/// The longest value that is read.
const MAX_VALUE_BYTES: usize = 8 << 10;

/// A word or a quoted text, without its quotes.
pub(crate) struct Literal<'a> {
    pub(crate) text: &'a str,
    pub(crate) range: Range<usize>,
    pub(crate) is_quoted: bool,
}

pub(crate) fn before(text: &str, at: usize) -> &str {
    text.get(..at).unwrap_or_default()
}

pub(crate) fn after(text: &str, at: usize) -> &str {
    text.get(at..).unwrap_or_default()
}

/// At most `limit` bytes of `text`, from `at`.
pub(crate) fn window(text: &str, at: usize, limit: usize) -> &str {
    let rest = after(text, at);
    (0..=limit.min(rest.len())).rev().find_map(|end| rest.get(..end)).unwrap_or_default()
}

/// The value that starts at `at`.
pub(crate) fn read(text: &str, at: usize) -> Option<Literal<'_>> {
    let rest = window(text, at, MAX_VALUE_BYTES);
    // Python's `b"..."`, Rust's `r"..."`, T-SQL's `N'...'` and the shell's `$'...'`.
    let unprefixed = rest.strip_prefix(['b', 'r', 'f', 'N', '@', '$']).unwrap_or(rest);
    let quoted = ["\"\"\"", "\\\"", "\"", "'", "`"].into_iter().find_map(|quote| {
        let inside = unprefixed.strip_prefix(quote)?;
        Some((rest.len() - inside.len(), quoted_length(inside, quote)))
    });
    let (start, length) = quoted.unwrap_or_else(|| (0, word_length(rest)));
    let range = at + start..at + start + length;
    let text = text.get(range.clone()).filter(|text| !text.is_empty())?;
    Some(Literal { text, range, is_quoted: quoted.is_some() })
}

/// A quote that is not closed on its line closed an outer text, and opens nothing.
fn quoted_length(inside: &str, quote: &str) -> usize {
    let line = inside.split('\n').next().unwrap_or_default();
    let mut ends = line.match_indices(quote).map(|(at, _)| at);
    let end = ends.find(|&at| quote == "'" || !before(line, at).ends_with('\\'));
    if line.starts_with(' ') { 0 } else { end.unwrap_or(0) }
}

/// Passwords hold any punctuation, so a mark ends one only where something else plainly starts.
fn word_length(text: &str) -> usize {
    let is_end = |c: char| c.is_whitespace() || "\"'`，。；".contains(c);
    let word = text.split(is_end).next().unwrap_or_default();
    let starts_next = |&(at, mark): &(usize, char)| {
        let rest = after(word, at + mark.len_utf8());
        let unnamed =
            rest.trim_start_matches(|c: char| c.is_ascii_alphabetic() || "_-".contains(c));
        match mark {
            ';' | ',' | '&' => {
                rest.starts_with('&') || (unnamed.len() < rest.len() && unnamed.starts_with('='))
            }
            '\\' => rest.starts_with(['n', 'r']),
            '<' => rest.starts_with('/'),
            _ => false,
        }
    };
    let end = word.char_indices().find(starts_next).map_or(word.len(), |(at, _)| at);
    before(word, end).trim_end_matches([',', ';', ')', '}', ']', '\\', '.']).len()
}

/// Whether `value` only says where a secret comes from, or that one goes here.
pub(crate) fn is_stand_in(value: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let is_one_case = !name.contains(char::is_lowercase) || is_words(name);
        name.starts_with(['{', '(']) || name.starts_with("env:") || (is_name(name) && is_one_case)
    });
    let is_bracketed =
        [("<", '>'), ("%", '%'), ("{", '}'), ("#{", '}')].into_iter().any(|(open, close)| {
            value.strip_prefix(open).is_some_and(|inside| is_words(inside.trim_end_matches(close)))
        });
    is_variable
        || is_bracketed
        || value.starts_with("<|")
        || ["{{", "<%", "[redacted", "%s", "%(", "your", "YOUR"]
            .iter()
            .any(|start| value.starts_with(start))
        || is_filler(value)
}

pub(crate) fn is_filler(value: &str) -> bool {
    ["xxxxxx", "XXXXXX", "****", "••••"].iter().any(|filler| value.contains(filler))
        || !value.contains(char::is_alphanumeric)
}

/// Whether `value` is a path or an address. Base64 may start with a slash too.
pub(crate) fn is_path_or_url(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    let is_file = value.rsplit_once('.').is_some_and(|(stem, extension)| {
        (2..=4).contains(&extension.len())
            && is_words(extension)
            && (stem.contains('/') || is_words(stem))
    });
    value.contains("://") || is_file || (is_path && !value.split('/').any(is_random))
}

/// Whether `value` is made of words, as a name or a sentence is.
pub(crate) fn is_words(value: &str) -> bool {
    value.chars().all(|c| c.is_alphabetic() || " _-.:".contains(c)) && !is_random(value)
}

/// Whether `value` is a call, an index or a field in some program.
pub(crate) fn is_expression(value: &str) -> bool {
    let start = value.trim_start_matches(['&', '*', '!', '@']);
    let (name, rest) =
        start.split_at(start.find(['(', '[', '<', '{', '!', '?']).unwrap_or(start.len()));
    let is_name =
        name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:".contains(c)) && !is_random(name);
    let is_path =
        name.contains("::") || name.split_once('.').is_some_and(|(owner, _)| is_words(owner));
    let opens =
        !rest.trim_start_matches(['!', '?']).is_empty() && rest.contains(['(', '[', '<', '{']);
    is_name && ((opens && (is_path || is_words(name))) || (is_path && is_words(name)))
}

/// Whether `value` changes between letters, digits and marks more often than a name does.
pub(crate) fn is_random(value: &str) -> bool {
    let pairs = || value.chars().zip(value.chars().skip(1));
    let is_mark = |c: char| c.is_ascii_punctuation() && !"_-./:".contains(c);
    let is_change = |&(left, right): &(char, char)| {
        let is_mixed = left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric();
        (is_mixed && left.is_ascii_digit() != right.is_ascii_digit())
            || is_mark(left) != is_mark(right)
    };
    let humps = pairs().filter(|(left, right)| left.is_lowercase() && right.is_uppercase()).count();
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    value.len() >= 8
        && !value.contains(' ')
        && ((has_digit && pairs().filter(is_change).count() >= 3)
            || (humps >= 4 && humps * 5 > value.len()))
}

/// Whether `value` could be a password in a sentence, where most words are none.
pub(crate) fn is_like_password(value: &str) -> bool {
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_mark =
        value.trim_end_matches(['!', '?']).contains(['!', '#', '$', '%', '^', '&', '*', '@', '+']);
    let is_email =
        value.split_once('@').is_some_and(|(_, host)| host.contains('.') && is_words(host));
    let is_line_of_file = value.split_once(':').is_some_and(|(file, _)| is_path_or_url(file));
    value.len() >= 8
        && has_letter
        && (has_digit || has_mark || is_random(value))
        && !(value.contains(' ') || value.starts_with('-'))
        && !(is_email || is_line_of_file || is_path_or_url(value) || is_expression(value))
}

/// Whether `value` starts with a date, as a time stamp does.
pub(crate) fn is_time(value: &str) -> bool {
    matches!(value.as_bytes(), [b'1' | b'2', _, _, _, b'-', _, _, b'-', ..])
}
