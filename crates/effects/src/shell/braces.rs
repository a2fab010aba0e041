//! Expands brace lists such as `src/{a,b}.rs`, and sequences such as `{1..3}`.

use super::{MAX_COMMAND_BYTES, MAX_NESTING, MAX_STEPS};

/// The longest sequence of numbers that is written out. A longer one becomes a pattern that matches them all.
const MAX_NUMBERS: u64 = 10;

/// Expands `a{b,c}` to `ab` and `ac`. A list that is too large to expand whole gives nothing.
pub(super) fn braces(written: &str) -> Option<Vec<String>> {
    if !written.contains('{') {
        return Some(vec![written.to_owned()]);
    }
    let (bare, quoted) = mask_quoted(written);
    if !bare.contains('{') {
        return Some(vec![written.to_owned()]);
    }
    if quoted.len() > MAX_STEPS || bare.matches('{').count() > MAX_STEPS {
        return None;
    }
    let words = expand(&bare, 0)?;
    if words.len() * (written.len().saturating_sub(bare.len())) > MAX_COMMAND_BYTES {
        return None;
    }
    let original = |c: char| quoted.get((c as usize).checked_sub(FIRST_MASK as usize)?).copied();
    let unmask = |word: &String| -> String {
        word.chars().map(|c| original(c).map_or_else(|| c.to_string(), str::to_owned)).collect()
    };
    Some(words.iter().map(unmask).collect())
}

fn expand(mut text: &str, depth: usize) -> Option<Vec<String>> {
    if depth > MAX_NESTING {
        return None;
    }
    let mut words = vec![String::new()];
    while let Some((before, after)) = text.split_once('{') {
        let (members, rest) = members(after).unwrap_or_default();
        let tails = match members[..] {
            [] => Vec::new(),
            [only] => sequence(only).unwrap_or_default(),
            _ => {
                let mut tails = Vec::new();
                for member in members {
                    tails.extend(expand(member, depth + 1)?);
                    if tails.len() > MAX_STEPS {
                        return None;
                    }
                }
                tails
            }
        };
        if tails.is_empty() {
            words = product(&words, before, &["{".to_owned()])?;
            text = after;
        } else {
            words = product(&words, before, &tails)?;
            text = rest;
        }
    }
    product(&words, text, &[String::new()])
}

fn product(heads: &[String], between: &str, tails: &[String]) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut bytes = 0;
    for head in heads {
        for tail in tails {
            bytes += head.len() + between.len() + tail.len();
            if words.len() == MAX_STEPS || bytes > MAX_COMMAND_BYTES {
                return None;
            }
            words.push([head, between, tail].concat());
        }
    }
    Some(words)
}

/// The members of the list that `text` is the inside of, and what follows its closing brace.
fn members(text: &str) -> Option<(Vec<&str>, &str)> {
    let mut members = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, mark) in text.match_indices(['{', '}', ',']) {
        match (mark, depth) {
            ("{", _) => depth += 1,
            ("}", 1..) => depth -= 1,
            (_, 1..) => {}
            _ => {
                members.push(&text[start..at]);
                start = at + 1;
                if mark == "}" {
                    return Some((members, &text[start..]));
                }
            }
        }
    }
    None
}

/// The items of `1..3`, `01..10..2` or `a..c`.
fn sequence(text: &str) -> Option<Vec<String>> {
    let (first, rest) = text.split_once("..")?;
    let (last, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<i64>().ok()?.unsigned_abs().max(1);
    let range = |from: i64, to: i64| {
        let offsets = (0..=from.abs_diff(to)).step_by(step as usize).map(i128::from);
        offsets.map(move |offset| i128::from(from) + if from < to { offset } else { -offset })
    };
    if let (&[from], &[to]) = (first.as_bytes(), last.as_bytes())
        && from.is_ascii_alphabetic()
        && to.is_ascii_alphabetic()
    {
        let letters = range(from.into(), to.into()).map(|code| char::from(code as u8));
        return Some(letters.filter(char::is_ascii_alphabetic).map(String::from).collect());
    }
    let (from, to): (i64, i64) = (first.parse().ok()?, last.parse().ok()?);
    if from.abs_diff(to) / step >= MAX_NUMBERS {
        return Some(vec!["[0-9]*".to_owned()]);
    }
    let is_padded = [first, last].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { first.len().max(last.len()).min(64) } else { 0 };
    Some(range(from, to).map(|number| format!("{number:0width$}")).collect())
}

/// The first of the private-use characters that stand for quoted parts.
const FIRST_MASK: u32 = 0xf0000;

/// The word with one character in place of each quotation, escape and substitution, and those parts in order.
fn mask_quoted(written: &str) -> (String, Vec<&str>) {
    let mut bare = String::new();
    let mut quoted = Vec::new();
    let mut rest = written;
    while let Some(at) = rest.find(|c| "'\"`\\$(".contains(c) || c as u32 >= FIRST_MASK) {
        let (part, after) = rest[at..].split_at(quoted_length(&rest[at..]));
        bare.push_str(&rest[..at]);
        bare.extend(char::from_u32(FIRST_MASK + quoted.len().min(MAX_STEPS) as u32));
        quoted.push(part);
        rest = after;
    }
    (bare + rest, quoted)
}

/// The length of the quotation, escape or substitution that `text` starts with.
fn quoted_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut characters = text.char_indices().peekable();
    while let Some((_, c)) = characters.next() {
        match (closers.last(), c) {
            (Some(&closer), _) if closer == c => drop(closers.pop()),
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$') => {
                let opener = characters.next_if(|(_, c)| "({".contains(*c));
                closers.extend(opener.map(|(_, c)| if c == '(' { ')' } else { '}' }));
            }
            (_, '"' | '`') => closers.push(c),
            (Some('"'), _) => {}
            (_, '\'') => closers.push(c),
            (_, '(') => closers.push(')'),
            _ => {}
        }
        if closers.is_empty() {
            break;
        }
    }
    characters.next().map_or(text.len(), |(at, _)| at)
}
