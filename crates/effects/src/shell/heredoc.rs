//! Parses words that hold a here-document inside `$(...)`, as commit messages usually do.
//!
//! The word grammar does not know here-documents, so a quote or bracket in one would end the
//! substitution in the wrong place. Their bodies are blanked out while it runs.

use brush_parser::ParserOptions;
use brush_parser::word::{self, WordPiece, WordPieceWithSource};
use snaffle_data::Regex;

use super::parse::{is_tractable, unless_it_panics};

/// The pieces of a written word.
pub(super) fn parse_word(written: &str) -> Option<Vec<WordPieceWithSource>> {
    let parse = |text: &str| {
        if !is_tractable(text, false) {
            return None;
        }
        unless_it_panics(|| word::parse(text, &ParserOptions::default()))?.ok()
    };
    let Some(blanked) = blank_bodies(written) else { return parse(written) };
    let mut pieces = parse(&blanked)?;
    if restore(&mut pieces, written, &blanked) { Some(pieces) } else { parse(written) }
}

/// The word with each body replaced by as many `x`, so that positions stay the same.
fn blank_bodies(written: &str) -> Option<String> {
    static OPENER: Regex = Regex::literal(r#"(?:^|[^<])<<-? *\\?["']?([\w.-]+)"#);
    if !written.contains("$(") || !written.contains("<<") {
        return None;
    }
    let mut blanked = String::with_capacity(written.len());
    let mut terminator = None;
    for line in written.split_inclusive('\n') {
        match terminator {
            Some(tag) if line.trim() != tag => {
                blanked.extend(std::iter::repeat_n('x', line.len()));
                continue;
            }
            Some(_) => terminator = None,
            None => terminator = OPENER.captures(line).and_then(|it| Some(it.get(1)?.as_str())),
        }
        blanked.push_str(line);
    }
    terminator.is_none().then_some(blanked)
}

/// Puts the bodies back. Fails if one lay outside any substitution, and so was no here-document.
fn restore(pieces: &mut [WordPieceWithSource], written: &str, blanked: &str) -> bool {
    pieces.iter_mut().all(|WordPieceWithSource { piece, start_index, end_index }| {
        let Some(source) = written.get(*start_index..*end_index) else { return false };
        match piece {
            WordPiece::DoubleQuotedSequence(inner) => restore(inner, written, blanked),
            WordPiece::CommandSubstitution(code) => {
                source[2..source.len() - 1].clone_into(code);
                true
            }
            _ => blanked.get(*start_index..*end_index) == Some(source),
        }
    })
}
