//! Parses shell code within limits that keep the parser's time and stack bounded.

use std::panic::{AssertUnwindSafe, catch_unwind};

use brush_parser::{ParserOptions, Token, ast::Program};
use snaffle_data::Regex;

/// The longest command that is analysed.
pub const MAX_COMMAND_BYTES: usize = 512 << 10;
/// The deepest nesting of blocks and wrappers that is analysed.
pub const MAX_NESTING: usize = 16;
/// The deepest nesting of `$(...)` and `${...}` within one word. The word grammar's time is exponential in it.
const MAX_EXPANSION_DEPTH: usize = 6;
/// The most `$(` and `${` in one command. The tokenizer may recurse on each.
const MAX_EXPANSIONS: usize = 4096;
const STACK_PER_EXPANSION: usize = 16 << 10;
const MAX_TOKENS: usize = 20_000;

/// Refuses code that is too long to read, in any shell's language.
pub(super) fn check_size(source: &str) -> Result<(), String> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(too_long("it"));
    }
    Ok(())
}

pub(super) fn too_long(subject: &str) -> String {
    format!("{subject} is longer than {} KiB", MAX_COMMAND_BYTES >> 10)
}

pub(super) fn too_deep() -> String {
    "it is nested too deeply".to_owned()
}

pub(super) fn parse(source: &str) -> Result<Program, String> {
    unless_it_panics(|| parse_within_limits(source))
        .unwrap_or_else(|| Err("it is not valid shell".to_owned()))
}

fn parse_within_limits(source: &str) -> Result<Program, String> {
    check_size(source)?;
    let expansions =
        source.as_bytes().windows(2).filter(|pair| matches!(*pair, b"$(" | b"${" | b"$[")).count();
    if expansions > MAX_EXPANSIONS {
        return Err(format!("it has more than {MAX_EXPANSIONS} substitutions"));
    }
    let options = ParserOptions::default();
    let invalid = |error: &dyn std::error::Error| format!("it is not valid shell ({error})");
    let mut source = format!("{source}\n");
    // The tokenizer takes any `((` for arithmetic, and then misreads what follows, so it may need several runs.
    for _ in 0..MAX_NESTING {
        let tokenize =
            || brush_parser::uncached_tokenize_str(&source, &options.tokenizer_options());
        let tokens = if expansions > MAX_NESTING {
            stacker::grow((expansions + 64) * STACK_PER_EXPANSION, tokenize)
        } else {
            tokenize()
        };
        let mut tokens = tokens.map_err(|error| invalid(&error))?;
        if tokens.len() > MAX_TOKENS {
            return Err(format!("it has more than {MAX_TOKENS} words"));
        }
        if block_depth(&tokens) > MAX_NESTING {
            return Err(too_deep());
        }
        restore_parameters(&mut tokens, &source)?;
        let breaks = line_breaks(&tokens)?;
        let touching =
            breaks.iter().find(|&&at| is_operator(&tokens, at, "(") && touches_next(&tokens, at));
        if let Some(&at) = touching {
            let (offset, _) =
                source.char_indices().nth(tokens[at].location().end.index).ok_or_else(too_deep)?;
            source.insert(offset, ' ');
            continue;
        }
        for at in breaks.into_iter().rev() {
            tokens.insert(at + 1, Token::Operator("\n".to_owned(), tokens[at].location().clone()));
        }
        return brush_parser::parse_tokens(&tokens, &options).map_err(|error| invalid(&error));
    }
    Err(too_deep())
}

/// The tokenizer reads the inside of `${...}` as commands, and so drops spaces and what looks like a comment.
fn restore_parameters(tokens: &mut [Token], source: &str) -> Result<(), String> {
    static DROPPED: Regex = Regex::literal(r"\$\{[^}]*(?:[\s;&|()<>]#|[ \t]{2})");
    if !source.contains("${") {
        return Ok(());
    }
    let offsets: Vec<_> = source.char_indices().map(|(at, _)| at).chain([source.len()]).collect();
    for token in tokens {
        let Token::Word(text, place) = token else { continue };
        let bounds = offsets.get(place.start.index).zip(offsets.get(place.end.index));
        let written =
            bounds.and_then(|(&start, &end)| source.get(start..end)).unwrap_or_default().trim();
        if !text.contains("${") || written == text.trim() {
            continue;
        }
        if written.split_whitespace().eq(text.split_whitespace()) && !text.contains("<<") {
            written.clone_into(text);
        } else if DROPPED.find_iter(written).count() > DROPPED.find_iter(text).count() {
            return Err("it has a `#` or a run of spaces inside `${...}`".to_owned());
        }
    }
    Ok(())
}

/// The tokens after which the grammar needs a line break, to read them as the shell does.
///
/// It takes `( (a) )` for arithmetic, which to the shell is so only if both pairs of brackets touch. It also
/// takes the end of `(case ... esac)` for a pattern.
fn line_breaks(tokens: &[Token]) -> Result<Vec<usize>, String> {
    let is = |at, mark| is_operator(tokens, at, mark);
    let closing = |open: usize| {
        let mut depth = 0;
        (open..tokens.len()).find(|&at| {
            depth += i32::from(is(at, "(")) - i32::from(is(at, ")"));
            depth == 0
        })
    };
    let mut breaks = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let starts_command = at == 0 || precedes_command(&tokens[at - 1]);
        if is(at, "(") && is(at + 1, "(") {
            let is_process =
                at > 0 && (is(at - 1, "<") || is(at - 1, ">")) && touches_next(tokens, at - 1);
            let may_be_sum = !is_process && touches_next(tokens, at);
            match if may_be_sum { closing(at + 1) } else { None } {
                Some(end) if is(end + 1, ")") && touches_next(tokens, end) => at = end,
                // Bash tries arithmetic first, and then runs the document's lines as commands.
                Some(end) if (at..end).any(|at| is(at, "<<") || is(at, "<<-")) => {
                    return Err("it has a here-document after `((`".to_owned());
                }
                _ => breaks.push(at),
            }
        } else if (is(at, "<<") || is(at, "<<-")) && !is_document(&tokens[at + 1..]) {
            // A `((` within `$(...)` leaves the tokenizer taking `<<` for a shift.
            // One that opens two subshells does too, until the next run.
            if !breaks.iter().any(|&at| is(at, "(") && touches_next(tokens, at)) {
                return Err(
                    "one of its here-documents follows arithmetic and cannot be found".to_owned()
                );
            }
        } else if starts_command && tokens[at].to_str() == "esac" && is(at + 1, ")") {
            breaks.push(at);
        } else if starts_command && tokens[at].to_str() == "[[" {
            // In a test, brackets only group.
            at += tokens[at..].iter().position(|token| token.to_str() == "]]").unwrap_or(0);
        }
        at += 1;
    }
    Ok(breaks)
}

/// Whether `tokens` start with a here-document's tag, its body and its closing tag.
fn is_document(tokens: &[Token]) -> bool {
    let tag = |token: &Token| token.to_str().trim().replace(['\'', '"', '\\'], "");
    matches!(tokens, [opening, Token::Word(..), closing, ..] if tag(opening) == tag(closing))
}

fn is_operator(tokens: &[Token], at: usize, mark: &str) -> bool {
    matches!(tokens.get(at), Some(Token::Operator(text, _)) if text == mark)
}

fn touches_next(tokens: &[Token], at: usize) -> bool {
    tokens[at].location().end.index == tokens[at + 1].location().start.index
}

/// Whether the word grammar, which backtracks, can be trusted to finish on `text`.
///
/// In a here-document, quotes mean something only inside a substitution.
pub(super) fn is_tractable(text: &str, is_heredoc: bool) -> bool {
    // For each bracket or quote that is open: the byte that closes it, and what it costs.
    let mut open: Vec<(u8, usize)> = Vec::new();
    let mut previous = b' ';
    let mut cost = 0;
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        let innermost = open.last().map(|&(closer, _)| closer);
        let is_literal = innermost == Some(b'"') || (is_heredoc && innermost.is_none());
        let opened = match (previous, byte) {
            _ if innermost == Some(byte) => None,
            (_, b'\\') => bytes.next().and(None),
            _ if innermost == Some(b'\'') => None,
            (_, b'\'') if is_literal => None,
            (b'$', b'\'') => Some((b'\'', 0)),
            (_, b'\'' | b'`') if bytes.any(|later| later == byte) => None,
            (_, b'\'' | b'`') => return false,
            (_, b'"') if !is_literal => Some((b'"', 0)),
            (b'$', b'(') => Some((b')', 1)),
            (b'$', b'{') => Some((b'}', 1)),
            (b'$', b'[') => Some((b']', 2)),
            (_, b'[') if innermost == Some(b'}') => Some((b']', 2)),
            (_, b'(') if !is_literal => Some((b')', 0)),
            _ => None,
        };
        open.extend(opened);
        cost += opened.map_or(0, |(_, cost)| cost);
        if cost > MAX_EXPANSION_DEPTH || open.len() > MAX_NESTING {
            return false;
        }
        if innermost == Some(byte) {
            cost -= open.pop().map_or(0, |(_, cost)| cost);
        }
        previous = byte;
    }
    // Each bracket that is never closed multiplies the backtracking, and the shell would refuse it anyway.
    cost == 0
}

/// Runs part of the shell grammar, which panics on some malformed text, such as a number too large for it.
pub(super) fn unless_it_panics<T>(parse: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(parse)).ok()
}

/// How deeply blocks nest, on which the grammar recurses.
fn block_depth(tokens: &[Token]) -> usize {
    let mut open = Vec::new();
    let mut prefixes = 0;
    let mut deepest = 0;
    let mut starts_command = true;
    for token in tokens {
        let text = token.to_str();
        let closer = match text {
            "(" => Some(")"),
            "{" => Some("}"),
            "if" if starts_command => Some("fi"),
            "while" | "until" | "for" if starts_command => Some("done"),
            "case" if starts_command => Some("esac"),
            _ => None,
        };
        open.extend(closer);
        if starts_command || matches!(text, ")" | "}") {
            open.pop_if(|closer| *closer == text);
        }
        prefixes = if matches!(text, "!" | "coproc") { prefixes + 1 } else { 0 };
        deepest = deepest.max(open.len() + prefixes);
        starts_command = precedes_command(token);
    }
    deepest
}

fn precedes_command(token: &Token) -> bool {
    const KEYWORDS: [&str; 15] = [
        "{", "}", "!", "if", "then", "else", "elif", "while", "until", "do", "time", "coproc",
        "fi", "done", "esac",
    ];
    matches!(token, Token::Operator(..)) || KEYWORDS.contains(&token.to_str())
}
