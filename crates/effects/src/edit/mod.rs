//! Summarises what a write changes: code, logging or only comments, in what way, and which names.

mod nature;
mod shape;
mod tokens;

use nature::{Side, is_debug_text, nature};
use snaffle_data::Regex;
use snaffle_event::code::is_keyword;
use snaffle_event::text::{changed_lines, distinct, fingerprint, identifiers, start};
use snaffle_event::{Edit, EditNature, EditShape, Effect, WriteMode, path};

const MAX_SYMBOLS: usize = 12;
const MAX_VALUES: usize = 4;
/// How much of a changed text is searched for names and values, which only help to trace a failure.
const MAX_SEARCHED_BYTES: usize = 64 << 10;
/// The most text, old and new together, that is compared. A larger edit counts as a rewrite of code.
const MAX_COMPARED_BYTES: usize = 512 << 10;

/// Summarises a write of `effect.text` as a whole file, or at a file's end.
pub(crate) fn whole(mut effect: Effect) -> Effect {
    let replaced = effect.replaced.take();
    let Some(text) = effect.text.take() else { return effect };
    if effect.mode == Some(WriteMode::Append) {
        return partial(effect, "", &text);
    }
    if let Some(old) = replaced {
        return partial(effect, &old, &text);
    }
    effect.edit.symbols = distinct(absent_from("", start(&text, MAX_SEARCHED_BYTES)), MAX_SYMBOLS);
    Effect { text: Some(text), ..effect }
}

/// Summarises the replacement of `old` by `new`.
pub(crate) fn partial(effect: Effect, old: &str, new: &str) -> Effect {
    let extension = path::extension(effect.path.as_deref().unwrap_or_default());
    let (nature, shape) = if old.len() + new.len() > MAX_COMPARED_BYTES {
        (EditNature::Code, EditShape::Rewrite)
    } else {
        let before = Side::new(extension, old);
        let after = Side::new(extension, new);
        (nature(extension, &before, &after), shape::shape(&before.code, &after.code))
    };
    let (_, removed, added) = changed_lines(old, new);
    let removed = start(removed, MAX_SEARCHED_BYTES);
    let added = start(added, MAX_SEARCHED_BYTES);
    let symbols = absent_from(added, removed).chain(absent_from(removed, added));
    let edit = Edit {
        nature,
        shape,
        symbols: distinct(symbols, MAX_SYMBOLS),
        values: distinct(tokens::changed_values(removed, added), MAX_VALUES),
        swap: Some((fingerprint([old]), fingerprint([new]))),
        ..Edit::default()
    };
    let replaced = (!old.is_empty()).then(|| old.to_owned());
    Effect { edit, text: Some(new.to_owned()), replaced, ..effect }
}

/// Summarises an in-place edit by a `sed` or `perl` expression.
pub(crate) fn by_expression(effect: Effect, expression: &str) -> Effect {
    static INSERT: Regex = Regex::literal(r"(?s)^(?:\d+|\$|/(?:[^/\\]|\\.)*/) ?[ai][\\ ]\s*(.*)$");
    let unescaped = |text: &str| text.replace("\\n", "\n").replace('\\', "");
    let substitution =
        expression.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').strip_prefix('s');
    if let Some(rest) = substitution
        && let Some(separator) = rest.chars().next().filter(char::is_ascii_punctuation)
        && let [_, old, new, _] = rest.split(separator).collect::<Vec<_>>()[..]
    {
        let old = old.trim_start_matches('^').trim_end_matches('$');
        return partial(effect, &old.replace('\\', ""), &unescaped(new));
    }
    if expression.ends_with("/d") && is_debug_text(expression) {
        let edit = Edit { nature: EditNature::Logging, ..Edit::default() };
        return Effect { edit, text: Some(expression.to_owned()), ..effect };
    }
    if let Some(address) = expression.strip_suffix('d')
        && !INSERT.is_match(expression)
    {
        let pattern = address.strip_prefix('/').map(|pattern| pattern.trim_end_matches('/'));
        let mut effect = partial(effect, &pattern.unwrap_or_default().replace('\\', ""), "");
        let (first, last) = address.split_once(',').unwrap_or((address, address));
        effect.lines = first.parse().ok().map(|first| (first, last.parse().unwrap_or(u32::MAX)));
        effect.edit =
            Edit { nature: EditNature::Code, shape: EditShape::Removal, swap: None, ..effect.edit };
        return effect;
    }
    if let Some(inserted) = INSERT.captures(expression) {
        return partial(effect, "", &unescaped(&inserted[1]));
    }
    whole(Effect { text: Some(expression.to_owned()), ..effect })
}

/// The names in `text` that it has more often than `other` does. In an import or export, all names count.
fn absent_from<'a>(other: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    // The words of a message are not names.
    let names = |code| -> Vec<_> {
        tokens::tokens(code).filter(|token| !token.contains(' ')).flat_map(identifiers).collect()
    };
    let own = names(text);
    let is_interface =
        own.iter().take(4).any(|word| matches!(*word, "import" | "export" | "exports"));
    let changed = tokens::surplus(&own, &if is_interface { Vec::new() } else { names(other) });
    changed.into_iter().filter(|word| !is_keyword(word))
}

#[cfg(test)]
mod tests {
    use snaffle_event::EffectKind;

    use super::*;

    #[test]
    fn a_change_of_code_at_the_end_of_a_large_edit_is_not_cosmetic() {
        for bytes in [MAX_SEARCHED_BYTES, MAX_COMPARED_BYTES] {
            let comments = "# Why it is so.\n".repeat(bytes / 8);
            let write = Effect { path: Some("/a.py".into()), ..Effect::new(EffectKind::Write) };
            let edit = partial(write, "rate = 1\n", &format!("{comments}rate = 2\n")).edit;
            assert_eq!(edit.nature, EditNature::Code);
        }
    }
}
