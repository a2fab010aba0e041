//! Secrets that nothing labels plainly, and that are known by how the word itself looks.

use std::ops::Range;

use crate::value::{self, after, before};

/// A shorter word may be random and only a name, as that of a temporary folder is.
const MIN_GENERATED_BYTES: usize = 20;
/// A longer one is data, such as a picture.
const MAX_GENERATED_BYTES: usize = 256;

const PASSWORD_MARKS: [char; 7] = ['!', '#', '$', '^', '&', '*', '@'];

/// The words of `text[range]`, with their places. A quoted word is whole, and any other ends at punctuation.
fn words_in(text: &str, range: Range<usize>) -> Vec<(Range<usize>, &str)> {
    let mut words = Vec::new();
    let mut at = range.start;
    let is_end = |c: char| c.is_whitespace() || "\"'`，。：".contains(c);
    for piece in text.get(range).unwrap_or_default().split_inclusive(is_end) {
        let is_quoted =
            piece.ends_with(['"', '\'', '`']) && before(text, at).ends_with(['"', '\'', '`']);
        let is_punctuation = |c: char| is_end(c) || (!is_quoted && "()[]{}<>=,;|\\".contains(c));
        for part in piece.split_inclusive(is_punctuation) {
            let word = part.trim_end_matches(is_punctuation).trim_end_matches(['.', ':', '\\']);
            words.push((at..at + word.len(), word));
            at += part.len();
        }
    }
    words
}

fn is_hex(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

/// Whether `word` is as long as a commit's or a file's hash.
fn is_hash(word: &str) -> bool {
    matches!(word.len(), 7..=12 | 40 | 64) && is_hex(word)
}

fn has_both_cases(word: &str) -> bool {
    word.contains(char::is_uppercase) && word.contains(char::is_lowercase)
}

/// Whether `word` meets a password policy as people do: with a mark among its words, or a digit for a letter.
fn is_made_up(word: &str) -> bool {
    let is_digit_for_letter = |four: &[u8]| {
        matches!(four, [letter, digit, b'a'..=b'z', b'a'..=b'z']
            if letter.is_ascii_alphabetic() && b"013457".contains(digit))
    };
    // A mark at either end is a program's: `&name`, `Type*`.
    let has_mark = word
        .trim_matches(['&', '*', '@', '#', '$', '^'])
        .trim_start_matches('!')
        .contains(PASSWORD_MARKS);
    has_both_cases(word)
        && word.contains(char::is_numeric)
        && (has_mark || word.as_bytes().windows(4).any(is_digit_for_letter))
}

/// Whether `word` is like `Winter2031`, and not like `HmacSha256`.
fn ends_in_number(word: &str) -> bool {
    let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_size =
        |number: u32| number.is_power_of_two() || number.is_multiple_of(128) || number == 509;
    word.len() >= 10
        && has_both_cases(word)
        && after(word, name.len()).parse().is_ok_and(|number| !is_size(number))
}

/// The words that stand by themselves, and that only a password looks like.
pub(crate) fn made_up(text: &str) -> Vec<Range<usize>> {
    let is_edge = |c: char| c.is_whitespace() || "\"'`".contains(c);
    let is_in_word =
        |c: char| c.is_alphanumeric() || PASSWORD_MARKS.contains(&c) || "_-.?+".contains(c);
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(digit) = after(text, from).bytes().position(|byte| byte.is_ascii_digit()) {
        let at = from + digit;
        let start = before(text, at).trim_end_matches(is_in_word).len();
        from = text.len() - after(text, at).trim_start_matches(is_in_word).len();
        if (8..=64).contains(&(from - start)) {
            let word = text.get(start..from).unwrap_or_default().trim_end_matches(['.', '?']);
            let stands_alone = before(text, start).chars().next_back().is_none_or(is_edge)
                && after(text, from).chars().next().is_none_or(|next| is_edge(next) || next == ',');
            if stands_alone
                && is_made_up(word)
                && value::is_like_password(word)
                && !is_id(word)
                && !is_structured(word)
            {
                found.push(start..start + word.len());
            }
        }
    }
    found
}

/// Whether `word` is like `cus_9s6XKzkNRiz8i3`.
fn is_id(word: &str) -> bool {
    word.split_once('_').is_some_and(|(kind, id)| {
        kind.len() <= 5
            && kind.chars().all(|c| c.is_ascii_lowercase())
            && !id.contains(['_', '-'])
            && id.len() < 32
    })
}

/// Whether `word` has parts that a rule may need, as a path, a refspec or a variable has.
fn is_structured(word: &str) -> bool {
    let is_name = |part: &str| part.len() >= 3 && part.chars().all(|c| c.is_ascii_lowercase());
    word.starts_with(['$', '+', ':'])
        || word.contains("::")
        || (word.contains(['/', ':']) && word.split(['/', ':']).any(is_name))
}

/// Whether `head` announces a hash, a public key or data.
fn is_public(head: &str) -> bool {
    let last_word = head
        .chars()
        .rev()
        .take(2 * MAX_GENERATED_BYTES)
        .take_while(|c| !c.is_whitespace() && *c != '"');
    let start =
        after(head, head.len() - last_word.map(char::len_utf8).sum::<usize>()).to_ascii_lowercase();
    ["sha1", "sha256", "sha384", "sha512", "h1:", "md5", "base64,"]
        .iter()
        .any(|mark| start.contains(mark))
        || ["ssh-rsa ", "ssh-ed25519 ", "nistp256 "].iter().any(|kind| head.ends_with(kind))
}

/// The words of `text[range]` that could be a password, given that a label shows one to be near.
pub(crate) fn passwords_in(text: &str, range: Range<usize>, takes_hex: bool) -> Vec<Range<usize>> {
    let is_password = |(place, word): &(Range<usize>, &str)| {
        let is_one_word = word.chars().all(|c| c.is_alphanumeric() || c == '-');
        let is_random = value::is_random(word)
            && (is_one_word || has_both_cases(word))
            && word.contains(char::is_numeric);
        value::is_like_password(word)
            && (is_random || is_made_up(word) || (is_one_word && ends_in_number(word)))
            && (!is_hex(word) || (takes_hex && !is_hash(word)))
            && !(value::is_time(word) || is_structured(word) || is_public(before(text, place.end)))
    };
    words_in(text, range).into_iter().filter(is_password).map(|(place, _)| place).collect()
}

/// The words that could be a secret in the output of a command that is about secrets.
pub(crate) fn suspects(text: &str) -> Vec<Range<usize>> {
    let only = text.trim();
    if only.len() >= 12 && !only.contains(char::is_whitespace) && !value::is_path_or_url(only) {
        let start = text.len() - text.trim_start().len();
        return std::iter::once(start..start + only.len()).collect();
    }
    let is_suspect = |(place, word): &(Range<usize>, &str)| {
        let is_name = word.contains(['-', '_', '.', '/'])
            && !value::is_random(word)
            && !word.contains(['!', '#', '$', '%']);
        value::is_like_password(word)
            && !(is_name
                || is_hash(word)
                || value::is_time(word)
                || is_public(before(text, place.end)))
    };
    words_in(text, 0..text.len()).into_iter().filter(is_suspect).map(|(place, _)| place).collect()
}

/// The words that a machine has made up at random, and that are no hash, no path and no record's id.
pub(crate) fn generated(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let is_in_word =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/');
    let mut found = Vec::new();
    // A word of the least length holds one of these positions, so the others need no look.
    let mut at = MIN_GENERATED_BYTES - 1;
    while let Some((head, tail)) = bytes.split_at_checked(at).filter(|(_, tail)| !tail.is_empty()) {
        let end = at + tail.iter().take_while(|byte| is_in_word(byte)).count();
        let start = at - head.iter().rev().take_while(|byte| is_in_word(byte)).count();
        let word = text.get(start..end).unwrap_or_default();
        if (MIN_GENERATED_BYTES..=MAX_GENERATED_BYTES).contains(&word.len()) && is_generated(word) {
            let is_in_path = before(text, start).ends_with(['.', '\\']) || word.starts_with('/');
            let has_extension = after(text, end)
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(char::is_alphabetic));
            if !(is_in_path || has_extension || is_public(before(text, end))) {
                found.push(start..end);
            }
        }
        at = end + MIN_GENERATED_BYTES;
    }
    found
}

fn is_generated(word: &str) -> bool {
    let is_random_part = |part: &str| {
        let pairs = part.as_bytes().windows(2);
        let changes = pairs.filter(
            |pair| matches!(pair, [left, right] if left.is_ascii_digit() != right.is_ascii_digit()),
        );
        part.len() >= 16
            && changes.count() >= 5
            && !is_hex(part)
            && part.contains(char::is_lowercase)
    };
    !is_id(word) && !is_structured(word) && word.split(['_', '-', '/']).any(is_random_part)
}
