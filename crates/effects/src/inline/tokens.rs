//! Splits Python, JavaScript and Perl into the little that finding calls needs.

use crate::Language;
use crate::shell::{Word, unescape};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token<'a> {
    /// A name with its dots, such as `os.path.join`. A method on an expression starts with its dot.
    Name(&'a str),
    /// A string literal, known up to its first interpolation.
    Text(Word),
    /// Perl's backticks.
    Command(Word),
    Symbol(char),
}

pub(super) fn tokenize(language: Language, code: &str) -> Vec<Token<'_>> {
    let comment = if language == Language::Javascript { "//" } else { "#" };
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | '$');
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with(comment) {
            rest.find('\n').unwrap_or(rest.len())
        } else if language == Language::Javascript && rest.starts_with("/*") {
            rest.find("*/").map_or(rest.len(), |end| end + 2)
        } else if matches!(first, '"' | '\'' | '`') {
            let is_prefix =
                |name: &str| name.len() <= 2 && name.chars().all(|c| "rbfuRBFU".contains(c));
            let prefix = tokens.pop_if(|last| {
                language == Language::Python && matches!(last, Token::Name(name) if is_prefix(name))
            });
            let interpolation = match (language, first, prefix) {
                (_, _, Some(Token::Name(prefix))) if prefix.contains(['f', 'F']) => Some("{"),
                (Language::Javascript, '`', _) => Some("${"),
                (Language::Perl, '"' | '`', _) => Some("$"),
                _ => None,
            };
            let (length, text) = literal(rest, interpolation);
            tokens.push(if language == Language::Perl && first == '`' {
                Token::Command(text)
            } else {
                Token::Text(text)
            });
            length
        } else if is_name(first) {
            let length = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
            tokens.push(Token::Name(&rest[..length]));
            length
        } else {
            if first == '\n' || !first.is_whitespace() {
                tokens.push(Token::Symbol(first));
            }
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

/// The length and value of the string literal that `code` starts with.
fn literal(code: &str, interpolation: Option<&str>) -> (usize, Word) {
    let quote =
        if code.starts_with("\"\"\"") || code.starts_with("'''") { &code[..3] } else { &code[..1] };
    let body = &code[quote.len()..];
    let mut escaped = false;
    let end = body.char_indices().find(|&(at, c)| {
        // An unclosed quote, as in a regex literal, must not swallow the lines after it.
        let closes = !escaped
            && (body[at..].starts_with(quote) || (c == '\n' && matches!(quote, "'" | "\"")));
        escaped = !escaped && c == '\\';
        closes
    });
    let end = end.map_or(body.len(), |(at, _)| at);
    let text = unescape(&body[..end]);
    let (known, unknown) =
        text.split_at(interpolation.and_then(|mark| text.find(mark)).unwrap_or(text.len()));
    let mut word = Word::known(known);
    if !unknown.is_empty() {
        word.push(&Word::unknown(unknown));
    }
    ((end + 2 * quote.len()).min(code.len()), word)
}
