//! Parses shell code within limits that keep the parser's time and stack bounded.

use brush_parser::{ParserOptions, Token, ast::Program};

/// The longest command that is analysed.
pub const MAX_COMMAND_BYTES: usize = 512 << 10;
/// The deepest nesting of substitutions, blocks and wrappers that is analysed.
pub const MAX_NESTING: usize = 24;

pub(super) fn too_deep() -> String {
    format!("it nests deeper than {MAX_NESTING} levels")
}

pub(super) fn parse(source: &str) -> Result<Program, String> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(format!("it is longer than {} KiB", MAX_COMMAND_BYTES >> 10));
    }
    if expansion_depth(source) > MAX_NESTING {
        return Err(too_deep());
    }
    let options = ParserOptions::default();
    let invalid = |error: &dyn std::error::Error| format!("it is not valid shell ({error})");
    let tokens =
        brush_parser::uncached_tokenize_str(&format!("{source}\n"), &options.tokenizer_options())
            .map_err(|error| invalid(&error))?;
    if block_depth(&tokens) > MAX_NESTING {
        return Err(too_deep());
    }
    brush_parser::parse_tokens(&tokens, &options).map_err(|error| invalid(&error))
}

/// How deeply brackets nest inside `$(...)` and `${...}`, on which the tokenizer recurses.
fn expansion_depth(source: &str) -> usize {
    let (mut depth, mut deepest, mut previous) = (0_usize, 0, b' ');
    for byte in source.bytes() {
        match byte {
            b'(' | b'{' | b'[' if depth > 0 || previous == b'$' => depth += 1,
            b')' | b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
        previous = byte;
    }
    deepest
}

/// How deeply blocks nest, on which the grammar recurses.
fn block_depth(tokens: &[Token]) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for token in tokens {
        match token.to_str() {
            "(" | "{" | "if" | "do" | "case" => depth += 1,
            ")" | "}" | "fi" | "done" | "esac" => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
