//! Parses shell code within limits that keep the parser's time and stack bounded.

use std::panic::{AssertUnwindSafe, catch_unwind};

use brush_parser::{ParserOptions, Token, ast::Program};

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

pub(super) fn too_deep() -> String {
    "it is nested too deeply".to_owned()
}

pub(super) fn parse(source: &str) -> Result<Program, String> {
    unless_it_panics(|| parse_within_limits(source))
        .unwrap_or_else(|| Err("it is not valid shell".to_owned()))
}

fn parse_within_limits(source: &str) -> Result<Program, String> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(format!("it is longer than {} KiB", MAX_COMMAND_BYTES >> 10));
    }
    let expansions =
        source.as_bytes().windows(2).filter(|pair| matches!(*pair, b"$(" | b"${" | b"$[")).count();
    if expansions > MAX_EXPANSIONS {
        return Err(format!("it has more than {MAX_EXPANSIONS} substitutions"));
    }
    let options = ParserOptions::default();
    let invalid = |error: &dyn std::error::Error| format!("it is not valid shell ({error})");
    let tokenize = || {
        brush_parser::uncached_tokenize_str(&format!("{source}\n"), &options.tokenizer_options())
    };
    let tokens = if expansions > MAX_NESTING {
        stacker::grow((expansions + 64) * STACK_PER_EXPANSION, tokenize)
    } else {
        tokenize()
    };
    let tokens = tokens.map_err(|error| invalid(&error))?;
    if tokens.len() > MAX_TOKENS {
        return Err(format!("it has more than {MAX_TOKENS} words"));
    }
    if block_depth(&tokens) > MAX_NESTING {
        return Err(too_deep());
    }
    brush_parser::parse_tokens(&tokens, &options).map_err(|error| invalid(&error))
}

/// Whether the word grammar, which backtracks, can be trusted to finish on `text`.
///
/// In a here-document, quotes mean something only inside a substitution.
pub(super) fn is_tractable(text: &str, is_heredoc: bool) -> bool {
    // For each bracket or quote that is open: the byte that closes it, and what it costs.
    let mut open: Vec<(u8, usize)> = Vec::new();
    let (mut previous, mut cost) = (b' ', 0);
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
    let (mut open, mut prefixes, mut deepest) = (Vec::new(), 0, 0);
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
        starts_command = matches!(token, Token::Operator(..))
            || matches!(
                text,
                "{" | "}"
                    | "!"
                    | "if"
                    | "then"
                    | "else"
                    | "elif"
                    | "while"
                    | "until"
                    | "do"
                    | "time"
                    | "coproc"
                    | "fi"
                    | "done"
                    | "esac"
            );
    }
    deepest
}
