//! Compares old and new code token by token.
//!
//! One token changed alone nearly always changes what the code does. To say the same in other words
//! takes several changes that make up for one another, or a well-known idiom.

use std::collections::{HashMap, HashSet};

use snaffle_event::EditShape;
use snaffle_event::code::{defined_name, is_keyword};
use snaffle_event::text::changed_lines;

use super::tokens::{is_sentence, is_word, surplus, tokens};

/// The most tokens that a term such as `+ 1` or `.trim()` has.
const MAX_TERM: usize = 4;
/// Spellings that mean the same, or nearly always do.
const IDIOMS: [&[&str]; 10] = [
    &["> 0", "!= 0", "!== 0", ">= 1"],
    &["> 0", "!= 0", "!== 0", "self .", "this .", ""],
    &["> - 1", "!= - 1", "!== - 1", ">= 0"],
    &["== - 1", "=== - 1", "< 0"],
    &["var", "let", "const"],
    &["==", "==="],
    &["!=", "!=="],
    &["return", "return None"],
    &["&", ""],
    &["'utf8'", "\"utf8\"", "'utf-8'", "\"utf-8\"", ""],
];

pub(super) fn shape(old: &str, new: &str) -> EditShape {
    let (before, after): (Vec<_>, Vec<_>) = (tokens(old).collect(), tokens(new).collect());
    let head = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
    let tails = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = tails.take_while(|(old, new)| old == new).count();
    let (removed, added) = (&before[head..before.len() - tail], &after[head..after.len() - tail]);
    let pairs =
        removed.iter().copied().zip(added.iter().copied()).filter(|_| removed.len() == added.len());
    let differing: Vec<_> = pairs.filter(|(old, new)| old != new).collect();
    let (lost, gained) = (surplus(removed, added), surplus(added, removed));
    // A short string is a key or a value, and a longer one with spaces is a message.
    let is_prose = |token: &str| token.len() > 8 && !is_word(token) && token.contains(' ');
    let is_reworded =
        !differing.is_empty() && differing.iter().all(|(old, new)| is_prose(old) && is_prose(new));
    let is_negation = |token: &&str| {
        matches!(*token, "!" | "not" | "continue" | "else" | "return" | "==" | "!=" | "===" | "!==")
    };

    if is_reworded || (is_sentence(old) && is_sentence(new)) {
        EditShape::Wording
    } else if is_rename(&differing, &before) {
        EditShape::Rename
    } else if removed.is_empty() && keeps_lines(old, new) && adds_definition(old, new) {
        EditShape::Addition
    } else if is_idiom(&before, &after, head, tail)
        || matches!((removed, added), (["unwrap", "("], ["expect", "(", _]))
        || (only_adds_names(&lost, &gained)
            && keeps_terms(&before, &after)
            && !keeps_lines(old, new))
    {
        EditShape::Restatement
    } else if lost.is_empty() && gained.is_empty() {
        let is_same = only_commutes(removed)
            || keeps_conditions(&before, &after)
            || keeps_signs(
                &before[head.saturating_sub(1)..before.len() - tail],
                &after[head.saturating_sub(1)..after.len() - tail],
            )
            || only_wraps(removed, added, &before[..head]);
        let moves_statements = removed.iter().any(|token| matches!(*token, "if" | "=" | ":="));
        match (is_same, moves_statements) {
            (true, _) => EditShape::Restatement,
            (_, true) => EditShape::Rewrite,
            _ => EditShape::Tweak,
        }
    } else if differing.len() == 1
        || (removed.len().min(added.len()) == 0 && removed.len().max(added.len()) <= MAX_TERM)
    {
        EditShape::Tweak
    } else if added.is_empty() || (gained.is_empty() && !unbinds(&lost)) {
        EditShape::Removal
    } else if removed.is_empty() {
        EditShape::Insertion
    } else if lost.iter().chain(&gained).all(is_negation)
        && removed.iter().any(|token| matches!(*token, "{" | "?" | "else"))
    {
        // A condition was turned round, and its branches with it.
        EditShape::Restatement
    } else if gains_offset(added, &lost, &gained) {
        EditShape::Tweak
    } else {
        EditShape::Rewrite
    }
}

/// Whether the tokens between the shared `head` and `tail` are one well-known spelling for another.
fn is_idiom(before: &[&str], after: &[&str], head: usize, tail: usize) -> bool {
    let spelled = |tokens: &[&str], (back, on): (usize, usize)| {
        Some(tokens.get(head.checked_sub(back)?..tokens.len() - tail + on)?.join(" "))
    };
    let is_pair = |(old, new): (String, String)| {
        let unquoted = |text: &str| {
            text.trim_matches(['\'', '"'])
                .trim_start_matches("node:")
                .trim_end_matches(".js")
                .to_owned()
        };
        let assigned = new.strip_suffix('=').zip(old.strip_prefix("= "));
        IDIOMS.iter().any(|idiom| idiom.contains(&&*old) && idiom.contains(&&*new))
            || (!old.contains(' ')
                && old.starts_with(['\'', '"'])
                && unquoted(&old) == unquoted(&new))
            || assigned.is_some_and(|(operator, term)| {
                head > 0 && term == format!("{} {operator}", before[head - 1])
            })
    };
    let is_short = before.len().max(after.len()) - head - tail <= MAX_TERM;
    let mut widths = [(0, 0), (0, 1), (0, 2), (1, 0)].into_iter().filter(|_| is_short);
    widths.any(|width| spelled(before, width).zip(spelled(after, width)).is_some_and(is_pair))
}

/// Whether the operands only change sides of an operator for which that makes no difference.
fn only_commutes(moved: &[&str]) -> bool {
    let mut depth = 0;
    let mut operators = moved.iter().filter(|token| {
        depth += i32::from(matches!(**token, "(" | "[")) - i32::from(matches!(**token, ")" | "]"));
        let is_mark = !is_word(token) && !token.starts_with(['(', ')', '[', ']', '.', '\'', '"']);
        depth <= 0 && (is_mark || matches!(**token, "and" | "or"))
    });
    let commutes = |token: &&str| {
        matches!(*token, "||" | "&&" | "|" | "&" | "*" | "==" | "===" | "!=" | "and" | "or")
    };
    operators.next().is_some_and(commutes) && operators.all(commutes)
}

/// Whether the conditions that `&&` or `||` joins are the same ones in another order.
fn keeps_conditions(before: &[&str], after: &[&str]) -> bool {
    let conditions = |tokens: &[&str]| {
        let parts = tokens.split(|token| {
            matches!(
                *token,
                "&&" | "||" | "and" | "or" | "if" | "while" | "return" | "{" | ":" | ";"
            )
        });
        let mut parts: Vec<_> =
            parts.map(|part| part.concat().trim_matches(['(', ')']).to_owned()).collect();
        parts.sort();
        parts
    };
    let joins_by = |operators: [&str; 2]| before.iter().any(|token| operators.contains(token));
    joins_by(["&&", "and"]) != joins_by(["||", "or"]) && conditions(before) == conditions(after)
}

/// Whether terms of a sum were reordered, each with its own sign.
fn keeps_signs(before: &[&str], after: &[&str]) -> bool {
    let signed = |tokens: &[&str]| {
        let terms = tokens.windows(2).filter(|pair| matches!(pair[0], "+" | "-"));
        let mut terms: Vec<_> = terms.map(<[&str]>::concat).collect();
        terms.sort();
        terms
    };
    // Without a minus, the sum may be of strings, whose order matters.
    before.contains(&"-")
        && !before.contains(&"(")
        && !before.contains(&",")
        && !after.contains(&"(")
        && signed(before) == signed(after)
}

/// Whether brackets were only put round, or taken from, all that is assigned, returned or tested.
fn only_wraps(removed: &[&str], added: &[&str], ahead: &[&str]) -> bool {
    let wraps = |outer: &[&str], inner: &[&str]| matches!(outer, ["(" | "{", middle @ .., ")" | "}"] if middle == inner);
    let stands_alone = matches!(ahead.last(), Some(&")"))
        || !(matches!(ahead.last(), Some(&("/" | "-" | "!" | "not" | "%")))
            || removed.iter().any(|token| matches!(*token, "+" | "-" | "||" | "or")));
    (wraps(added, removed) || wraps(removed, added)) && stands_alone
}

/// Whether all the old code remains, and what is new computes nothing: a variable, a type or a qualifier.
fn only_adds_names(lost: &[&str], gained: &[&str]) -> bool {
    let is_annotated = gained.iter().any(|token| matches!(*token, ":" | "->" | "::"));
    let is_inert = |token: &&str| match *token {
        "=" | ":=" | ":" | "->" | "::" => true,
        ">" | "<" | "[" | "]" | "." | "&" | "|" => is_annotated,
        "let" | "var" | "const" | "mut" | "final" | "auto" | "return" => true,
        name => is_name(name) && (is_annotated || !is_keyword(name)),
    };
    lost.is_empty()
        && gained.len() < 64
        && (is_annotated || repeats_name(gained))
        && gained.iter().all(is_inert)
}

/// Whether each sum, difference and comparison still has its operands in their order.
fn keeps_terms(before: &[&str], after: &[&str]) -> bool {
    let terms = before
        .windows(3)
        .filter(|term| matches!(term[1], "+" | "-" | "/" | "<" | ">" | "<=" | ">="));
    let is_swapped = |term: &[&str]| after.windows(3).any(|other| other.iter().rev().eq(term));
    terms.take(64).all(|term| after.windows(3).any(|other| other == term) || !is_swapped(term))
}

/// Whether a rewrite adds or subtracts a number that the old code did not have, and drops none in exchange.
fn gains_offset(added: &[&str], lost: &[&str], gained: &[&str]) -> bool {
    let is_number = |token: &&str| token.starts_with(|c: char| c.is_ascii_digit());
    let is_offset = |term: &[&str]| {
        is_word(term[0])
            && !matches!(term[0], "length" | "size")
            && matches!(term[1], "+" | "-")
            && is_number(&term[2])
            && gained.contains(&term[2])
    };
    !lost.iter().any(is_number) && added.len() < 64 && added.windows(3).any(is_offset)
}

/// Whether what is lost is a variable or parameter, as when its value is written in its place.
fn unbinds(lost: &[&str]) -> bool {
    lost.iter().any(|token| matches!(*token, "=" | ":=" | "lambda" | "|" | "return" | "else"))
        || repeats_name(lost)
}

fn repeats_name(tokens: &[&str]) -> bool {
    let recurs = |name| tokens.iter().filter(|other| *other == name).count() > 1;
    tokens.iter().take(64).any(|name| is_word(name) && recurs(name))
}

fn is_name(token: &str) -> bool {
    is_word(token) && !token.starts_with(|c: char| c.is_ascii_digit())
}

fn keeps_lines(old: &str, new: &str) -> bool {
    let mut lines = new.lines();
    old.lines().all(|line| lines.any(|other| other == line))
}

/// `min` for `max` also swaps one name for another, so the old name must recur, and must go wherever it stood.
fn is_rename(differing: &[(&str, &str)], before: &[&str]) -> bool {
    let renamed: HashMap<_, _> = differing.iter().copied().collect();
    let uses = before.iter().filter(|token| renamed.contains_key(*token)).count();
    uses == differing.len()
        && uses >= 2 * renamed.len().max(1)
        && differing.iter().all(|(old, new)| is_name(old) && is_name(new) && renamed[old] == *new)
        && renamed.values().collect::<HashSet<_>>().is_disjoint(&before.iter().collect())
}

fn adds_definition(old: &str, new: &str) -> bool {
    let (old, new) = (format!("{old}\n"), format!("{new}\n"));
    let (_, _, added) = changed_lines(&old, &new);
    // Shared lines such as a closing brace can shift where the new text seems to start.
    added.lines().take(3).any(|line| defined_name(line).is_some())
}

#[cfg(test)]
mod tests {
    use super::EditShape::*;
    use super::shape;

    #[test]
    fn edits_are_told_apart_by_their_tokens() {
        for (old, new, expected) in [
            ("if a < b {", "if a <= b {", Tweak),
            ("return min(a, b)", "return max(a, b)", Tweak),
            ("f(a, b) + g(a, b)", "f(b, a) + g(b, a)", Tweak),
            ("return a - b", "return b - a", Tweak),
            ("f(a) || g(a)", "g(a) || f(a)", Restatement),
            ("return f(g(a))", "inner = g(a)\nreturn f(inner)", Restatement),
            ("def f(a):", "def f(a: list[int]) -> None:", Restatement),
            ("return xs[:n]", "return xs[:n - 1]", Tweak),
            ("n = len(xs)\nreturn n", "count = len(xs)\nreturn count", Rename),
            ("n = len(xs)\nreturn n * n", "count = len(xs)\nreturn count * n", Rewrite),
            ("if n >= 32 {", "if n > 31 {", Rewrite),
            ("if at > -1 {", "if at >= 0 {", Restatement),
            ("n = n + step", "n += step", Restatement),
            ("if ok {\nreturn a\n}\nreturn b", "if !ok {\nreturn b\n}\nreturn a", Restatement),
            ("if ok {", "if !ok {", Tweak),
            ("return f(xs, n)", "end = n + 1\nreturn f(xs, end, None)", Tweak),
            ("return a + b * c", "return (a + b) * c", Tweak),
            ("fail('no such user')", "fail('unknown user')", Wording),
            ("row['id']", "row['key']", Tweak),
            ("a()\nb(1, 2)\nc()", "a()\nc()", Removal),
            ("a()\nc()", "a()\nb(1, 2)\nc()", Insertion),
            ("fn a() {", "fn b() -> u8 {\n1\n}\nfn a() {", Addition),
            ("return a + b", "total = sum([a, b])\nreturn total", Rewrite),
        ] {
            assert_eq!(shape(old, new), expected, "{old:?} -> {new:?}");
        }
    }
}
