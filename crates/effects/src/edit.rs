//! Summarises what a write changes: code, logging or only comments, and which names.

use std::collections::HashSet;

use snaffle_data::Regex;
use snaffle_event::text::{distinct, fingerprint, identifiers};
use snaffle_event::{Edit, EditNature, Effect, WriteMode, path};

const MAX_SYMBOLS: usize = 12;

/// Summarises a write of `effect.text` as a whole file, or at a file's end.
pub(crate) fn whole(mut effect: Effect) -> Effect {
    let Some(text) = effect.text.take() else { return effect };
    if effect.mode == Some(WriteMode::Append) {
        return partial(effect, "", &text);
    }
    effect.edit.symbols = distinct(identifiers(&text), MAX_SYMBOLS);
    Effect { text: Some(text), ..effect }
}

/// Summarises the replacement of `old` by `new`.
pub(crate) fn partial(effect: Effect, old: &str, new: &str) -> Effect {
    let extension = path::extension(effect.path.as_deref().unwrap_or_default());
    let (removed, added) = (absent_from(new, old), absent_from(old, new));
    let edit = Edit {
        nature: nature(extension, old, new),
        symbols: distinct(added.into_iter().chain(removed), MAX_SYMBOLS),
        swap: Some((fingerprint([old]), fingerprint([new]))),
    };
    Effect {
        edit,
        text: Some(new.to_owned()),
        replaced: Some(old.to_owned()).filter(|old| !old.is_empty()),
        ..effect
    }
}

/// Summarises an in-place edit by a `sed` or `perl` expression.
pub(crate) fn by_expression(effect: Effect, expression: &str) -> Effect {
    static INSERT: Regex = Regex::literal(r"(?s)^(?:\d+|\$|/(?:[^/\\]|\\.)*/) ?[ai][\\ ]\s*(.*)$");
    let substitution =
        expression.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').strip_prefix('s');
    if let Some(rest) = substitution
        && let Some(separator) = rest.chars().next().filter(char::is_ascii_punctuation)
        && let [_, old, new, _] = rest.split(separator).collect::<Vec<_>>()[..]
    {
        return partial(
            effect,
            &old.trim_start_matches('^').trim_end_matches('$').replace('\\', ""),
            &new.replace("\\n", "\n").replace('\\', ""),
        );
    }
    if expression.ends_with("/d") && is_debug_text(expression) {
        let edit = Edit { nature: EditNature::Logging, ..Edit::default() };
        return Effect { edit, text: Some(expression.to_owned()), ..effect };
    }
    if let Some(inserted) = INSERT.captures(expression) {
        return partial(effect, "", &inserted[1].replace("\\n", "\n").replace('\\', ""));
    }
    whole(Effect { text: Some(expression.to_owned()), ..effect })
}

/// The identifiers on the lines of `text` that `other` does not have.
fn absent_from<'a>(other: &str, text: &'a str) -> Vec<&'a str> {
    let known: HashSet<_> = other.lines().map(str::trim).collect();
    let changed = text.lines().filter(|line| !known.contains(line.trim()));
    changed.flat_map(identifiers).take(MAX_SYMBOLS * 8).collect()
}

fn nature(extension: &str, old: &str, new: &str) -> EditNature {
    if old.is_empty() && new.is_empty() {
        return EditNature::Code;
    }
    let comment: &[&str] = match extension {
        "py" | "pyi" | "sh" | "bash" | "zsh" | "rb" | "pl" | "r" | "ex" | "exs" | "yaml"
        | "yml" | "toml" => &["#"],
        "sql" | "lua" | "hs" => &["--"],
        _ => &["//", "/*", "* ", "*/"],
    };
    let indentation_matters = matches!(extension, "py" | "pyi" | "yaml" | "yml" | "hs");
    let is_comment = |line: &str| {
        // A fragment such as `* rate` is arithmetic, and a comment's continuation is prose.
        let is_product =
            line.starts_with("* ") && (line.ends_with(';') || line.split(' ').count() < 4);
        comment.iter().any(|start| line.starts_with(start)) && !is_directive(line) && !is_product
    };
    let essence = |text: &str, with_logging: bool| -> Vec<String> {
        let lines = text.lines().filter(|line| {
            let code = line.trim();
            !code.is_empty() && !is_comment(code) && (with_logging || !is_logging(code))
        });
        lines
            .map(|line| if indentation_matters { line.trim_end() } else { line.trim() }.to_owned())
            .collect()
    };
    let (before, after) = (essence(old, true), essence(new, true));
    if before == after {
        EditNature::Cosmetic
    } else if essence(old, false) == essence(new, false)
        && (is_debug_text(new) || is_one_sided(&before, &after))
    {
        EditNature::Logging
    } else {
        EditNature::Code
    }
}

/// Whether lines were only added or only removed. Rewriting a `print` may change the program's result.
fn is_one_sided(old: &[String], new: &[String]) -> bool {
    let (shorter, longer) = if old.len() < new.len() { (old, new) } else { (new, old) };
    let mut rest = longer.iter();
    shorter.iter().all(|line| rest.any(|other| other == line))
}

/// Comments that compilers and linters act on.
fn is_directive(comment: &str) -> bool {
    ["#!", "//go:", "nolint", "noqa", "@ts-", "eslint-", "type: ignore"]
        .iter()
        .any(|mark| comment.contains(mark))
}

fn is_debug_text(text: &str) -> bool {
    text.contains("DEBUG")
}

fn is_logging(line: &str) -> bool {
    // `import sys; print(x)` and `if ready: print(x)` only log.
    let guarded =
        line.starts_with("import ") || line.starts_with("if ") || line.starts_with("for ");
    let line = line
        .find(" print(")
        .filter(|&at| guarded && line[..at].ends_with([':', ';']))
        .map_or(line, |at| &line[at + 1..]);
    const CALLS: [&str; 22] = [
        "print(", "pprint(", "println!(", "eprintln!(", "print!(", "dbg!(", "printf(",
        "fprintf(stderr", "puts ", "console.", "log.", "log::", "logger.", "logging.", "tracing::",
        "slog.", "fmt.Print", "fmt.Fprintf(os.Stderr", "t.Log", "System.out.print",
        "System.err.print", "traceback.print",
    ];
    // A second statement on the line could be anything.
    CALLS.iter().any(|call| line.starts_with(call)) && !line.trim_end_matches(';').contains(");")
}

#[cfg(test)]
mod tests {
    use super::EditNature::*;
    use super::nature;

    #[test]
    fn edits_are_told_apart_by_what_their_changed_lines_hold() {
        for (extension, old, new, expected) in [
            ("py", "x = 1", "# why\nx = 1", Cosmetic),
            ("rs", "let x = 1;", "    let x = 1;\n", Cosmetic),
            ("py", "x = 1", "    x = 1", Code),
            ("rs", "fn a() {}", "#[test]\nfn a() {}", Code),
            ("c", "a();", "*p = 1;\na();", Code),
            ("py", "x = 1", "# x = 1", Code),
            ("py", "x = 1", "x = 1\nprint(x)", Logging),
            ("py", "x = 1", "x = 1\nif x: print(x)", Logging),
            ("js", "* 0.9", "* 0.8", Code),
            ("py", "print(a - b)", "print(a + b)", Code),
            ("js", "go()", "console.log(x); x = 2\ngo()", Code),
            ("go", "a()\nb()", "b()\na()", Code),
        ] {
            assert_eq!(nature(extension, old, new), expected, "{old:?} -> {new:?}");
        }
    }
}
