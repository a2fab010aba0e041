//! Expands words: quotes, escapes, `~`, braces, variables and substitutions.

use brush_parser::ParserOptions;
use brush_parser::word::{self, TildeExpr, WordPiece, WordPieceWithSource};
use snaffle_event::Exit;

use super::braces::braces;
use super::branches::names;
use super::heredoc::parse_word;
use super::parameter::Expansion;
use super::parse::{is_tractable, too_long, unless_it_panics};
use super::word::Fields;
use super::{Shell, Stream, UNKNOWN_OUTPUT, Word, unescape};

/// The first of the private-use characters that stand for words in nested code.
const FIRST_PLACEHOLDER: u32 = 0x10_0000;

/// Where a piece of a word stands, which decides how it is split and what quotes mean in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    /// The results of its expansions are split.
    Argument,
    /// Its own text is split too, as in the default of `${a:-b c}`.
    Default,
    /// It stays one word, as an assigned value does.
    Value,
    DoubleQuotes,
    Document,
}

impl Shell<'_> {
    /// The arguments that one written word becomes.
    pub(super) fn expand(&mut self, written: &str) -> Vec<Word> {
        if !written.contains(['$', '`', '\'', '"', '\\', '~', '{']) {
            return vec![self.literal(written)];
        }
        let Some(alternatives) = braces(written) else { return vec![self.unreadable(written)] };
        let mut fields = Fields::default();
        for written in alternatives {
            self.add_word(&mut fields, &written, Quoting::Argument);
            fields.end_field();
        }
        let words = fields.finish();
        words.iter().for_each(|word| self.check_length(word));
        words
    }

    /// Expands a word that stays one word, such as an assigned value.
    pub(super) fn expand_one(&mut self, written: &str) -> Word {
        let mut fields = Fields::default();
        self.add_word(&mut fields, written, Quoting::Value);
        self.joined(fields)
    }

    /// Expands text in which quotes mean nothing, such as a here-document.
    pub(super) fn expand_text(&mut self, written: &str) -> Word {
        if !written.contains(['$', '`', '\\']) {
            return self.literal(written);
        }
        let parts: Vec<_> = written.split(r"\\").map(|part| part.replace("\\\n", "")).collect();
        let written = parts.join(r"\\");
        let parse = || word::parse_heredoc(&written, &ParserOptions::default());
        let parsed = if is_tractable(&written, true) { unless_it_panics(parse) } else { None };
        let Some(Ok(pieces)) = parsed else {
            return self.unreadable(&written);
        };
        let mut fields = Fields::default();
        self.add_pieces(&mut fields, &written, &pieces, Quoting::Document);
        self.joined(fields)
    }

    fn joined(&mut self, fields: Fields) -> Word {
        let word = Word::join(&fields.finish(), " ");
        self.check_length(&word);
        word
    }

    pub(super) fn check_length(&mut self, word: &Word) {
        if word.is_cut {
            self.give_up(too_long("one of its words"));
        }
    }

    /// A word that cannot be parsed may hide a command.
    fn unreadable(&mut self, written: &str) -> Word {
        self.give_up("one of its words is malformed, too large or nested too deeply");
        Word::unknown(written)
    }

    /// `code` as text for another shell to parse. Its unknown parts become placeholders: this shell has already
    /// expanded them, so the other's quotes and variables must not give them a value.
    pub(super) fn as_source(&mut self, code: &Word) -> String {
        self.check_length(code);
        let parts = code.parts().into_iter();
        parts.map(|part| if part.is_known() { part.text } else { self.quote(&part).text }).collect()
    }

    /// A placeholder that stands for exactly `word` in code.
    pub(super) fn quote(&mut self, word: &Word) -> Word {
        let mut word = word.clone();
        // The origin is noted on the program that is given the code, and not on each word again.
        word.origin = None;
        let Some(placeholder) = char::from_u32(FIRST_PLACEHOLDER + self.placeholders.len() as u32)
        else {
            return self.unreadable(&word.text);
        };
        self.placeholders.push(word);
        Word::known(placeholder)
    }

    /// Text that needs no expansion, with the words that its placeholders stand for.
    pub(super) fn literal(&mut self, text: &str) -> Word {
        if self.placeholders.is_empty() {
            return Word::known(text);
        }
        let mut word = Word::default();
        let mut end = 0;
        for (at, character) in text.char_indices() {
            let index = (character as u32).checked_sub(FIRST_PLACEHOLDER);
            let Some(held) = index.and_then(|index| self.placeholders.get(index as usize)) else {
                continue;
            };
            word.push(&Word::known(&text[end..at]));
            word.push(held);
            end = at + character.len_utf8();
            if !held.is_known() && !held.text.contains('(') {
                self.expanded.extend(names(&held.text).next().map(str::to_owned));
            }
        }
        word.push(&Word::known(&text[end..]));
        word
    }

    fn add_word(&mut self, fields: &mut Fields, written: &str, quoting: Quoting) {
        match parse_word(written) {
            Some(pieces) => self.add_pieces(fields, written, &pieces, quoting),
            None => fields.push(&self.unreadable(written)),
        }
    }

    fn add_pieces(
        &mut self,
        fields: &mut Fields,
        written: &str,
        pieces: &[WordPieceWithSource],
        quoting: Quoting,
    ) {
        for piece in pieces {
            if self.is_exhausted() {
                return;
            }
            let source = written.get(piece.start_index..piece.end_index).unwrap_or(written);
            let whole = |word: Option<Word>| word.map(Expansion::Whole);
            let expansion = match &piece.piece {
                WordPiece::Text(text) if quoting == Quoting::Default => {
                    Some(Expansion::Items(vec![self.literal(text)]))
                }
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    whole(Some(self.literal(text)))
                }
                WordPiece::AnsiCQuotedText(text) => {
                    let text = unescape(text);
                    whole(Some(self.literal(text.split('\0').next().unwrap_or_default())))
                }
                WordPiece::EscapeSequence(text) => {
                    whole(Some(self.literal(&text.get(1..).unwrap_or_default().replace('\n', ""))))
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    // Quotes make an argument even of nothing.
                    if inner.is_empty() {
                        fields.push(&Word::default());
                    }
                    self.add_pieces(fields, written, inner, Quoting::DoubleQuotes);
                    continue;
                }
                WordPiece::TildeExpansion(tilde) => whole(self.tilde(tilde)),
                WordPiece::ParameterExpansion(expression) => self.parameter(expression, source),
                WordPiece::CommandSubstitution(code) => self.substitution(code),
                WordPiece::BackquotedCommandSubstitution(_) => {
                    self.substitution(&unquote_backquoted(source, quoting == Quoting::DoubleQuotes))
                }
                WordPiece::ArithmeticExpression(sum) if is_balanced(&sum.value) => {
                    self.arithmetic(&sum.value);
                    None
                }
                // `$((a); (b))` only starts and ends as arithmetic does.
                WordPiece::ArithmeticExpression(sum) => {
                    self.substitution(&format!("({})", sum.value))
                }
            };
            let unknown = || Expansion::Whole(Word::unknown(self.literal(source).text));
            let expansion = expansion.unwrap_or_else(unknown);
            self.add_expansion(fields, expansion, quoting);
        }
    }

    fn add_expansion(&mut self, fields: &mut Fields, expansion: Expansion, quoting: Quoting) {
        match expansion {
            Expansion::Whole(word) => fields.push(&word),
            Expansion::Items(items) => {
                let separators = self.separators();
                for (index, item) in items.iter().enumerate() {
                    self.count_steps(item, index);
                    if index > 0 {
                        fields.end_field();
                    }
                    if !matches!(quoting, Quoting::Argument | Quoting::Default) {
                        fields.push(item);
                    } else {
                        fields.split(item, &separators);
                    }
                }
            }
            Expansion::Written(written) => match quoting {
                Quoting::Argument | Quoting::Default => {
                    self.add_word(fields, &written, Quoting::Default)
                }
                // Here single quotes are plain text, and do not stop a substitution.
                Quoting::DoubleQuotes | Quoting::Document if written.contains('\'') => {
                    let value = self.expand_text(&written);
                    let has_quotes = written.contains('"');
                    fields.push(&if has_quotes { Word::unknown(written) } else { value });
                }
                _ => {
                    fields.push(&Word::default());
                    self.add_word(fields, &written, quoting);
                }
            },
        }
    }

    fn tilde(&self, tilde: &TildeExpr) -> Option<Word> {
        match tilde {
            TildeExpr::Home => self.variable("HOME").or_else(|| self.inherited("HOME")),
            TildeExpr::WorkingDir => self.variable("PWD"),
            TildeExpr::OldWorkingDir => self.variable("OLDPWD"),
            TildeExpr::UserHome(user) if user == "root" => Some(Word::known("/root")),
            TildeExpr::UserHome(user) => Some(Word::known(format!("/home/{user}"))),
            _ => None,
        }
    }

    fn substitution(&mut self, code: &str) -> Option<Expansion> {
        // `$(<file)` is short for `$(cat <file)`.
        let is_file = code.trim_start().starts_with('<') && !code.trim_start().starts_with("<(");
        let code = Word::known(if is_file { format!("cat {code}") } else { code.to_owned() });
        let stream = self.subshell(|shell| {
            shell.state.options.errexit = false;
            shell.state.in_loop = false;
            shell.run_in_place(&code, Stream::Unknown, Exit::Masked)
        });
        match stream {
            Stream::Text(text)
                if text.is_known()
                    || text.origin.is_some()
                    || !text.text.contains(UNKNOWN_OUTPUT) =>
            {
                let length = text.text.trim_end_matches('\n').len();
                Some(Expansion::Items(vec![text.slice(0..length)]))
            }
            Stream::Paths(patterns) => Some(Expansion::Items(patterns)),
            _ => None,
        }
    }
}

/// The code between backquotes, in which a backslash quotes only a few characters.
fn unquote_backquoted(source: &str, is_quoted: bool) -> String {
    let inside = source.get(1..source.len().saturating_sub(1)).unwrap_or_default();
    let mut code = String::new();
    let mut characters = inside.chars().peekable();
    while let Some(character) = characters.next() {
        let is_escaped = |next: &char| {
            character == '\\' && ("$`\\".contains(*next) || (is_quoted && *next == '"'))
        };
        code.push(characters.next_if(is_escaped).unwrap_or(character));
    }
    code
}

fn is_balanced(sum: &str) -> bool {
    let mut depth = 0;
    sum.chars().all(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth >= 0
    })
}
