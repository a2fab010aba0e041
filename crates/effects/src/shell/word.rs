//! Expands words: quotes, escapes, `~`, braces, variables and substitutions.

use brush_parser::ParserOptions;
use brush_parser::ast::{Assignment, AssignmentName, AssignmentValue};
use brush_parser::word::{
    self, Parameter, ParameterExpr, TildeExpr, WordPiece, WordPieceWithSource,
};
use snaffle_event::{Exit, Origin};

use super::braces::braces;
use super::heredoc::parse_word;
use super::parse::{is_tractable, unless_it_panics};
use super::{MAX_COMMAND_BYTES, Shell, Stream};

/// A word's value, as far as it can be known before the command runs.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// The value, with each unknown part left as it was written.
    pub(crate) text: String,
    /// Where the first unknown part begins.
    unknown_from: Option<usize>,
    /// Where an unknown part came from.
    pub(crate) origin: Option<Origin>,
}

impl Word {
    /// The files below this folder that a search's `glob` picks, unless it only leaves some out.
    pub(crate) fn narrowed_to(&self, glob: &Self) -> Option<Self> {
        let between = if glob.text.contains('/') { "/" } else { "/**/" };
        (!glob.text.is_empty() && !glob.text.starts_with('!'))
            .then(|| Self::join([self, glob], between))
    }

    pub(crate) fn known(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn unknown(written: impl Into<String>) -> Self {
        Self { text: written.into(), unknown_from: Some(0), origin: None }
    }

    /// Text of which only the origin is known.
    pub(crate) fn from_origin(origin: Origin) -> Self {
        Self { origin: Some(origin), ..Self::unknown(format!("${origin}")) }
    }

    pub(crate) fn is_known(&self) -> bool {
        self.unknown_from.is_none()
    }

    /// The part before anything unknown.
    pub(crate) fn known_start(&self) -> &str {
        &self.text[..self.unknown_from.unwrap_or(self.text.len())]
    }

    pub(crate) fn push(&mut self, other: &Self) {
        self.origin = self.origin.or(other.origin);
        // Variables that double themselves must not exhaust memory.
        if self.text.len() + other.text.len() > MAX_COMMAND_BYTES {
            self.unknown_from.get_or_insert(self.text.len());
            return;
        }
        self.unknown_from = self.unknown_from.or(other.unknown_from.map(|at| at + self.text.len()));
        self.text.push_str(&other.text);
    }

    /// The word without its first `bytes` bytes.
    pub(crate) fn tail(&self, bytes: usize) -> Self {
        Self {
            text: self.text[bytes..].to_owned(),
            unknown_from: self.unknown_from.map(|at| at.saturating_sub(bytes)),
            origin: self.origin,
        }
    }

    pub(crate) fn join<'a>(words: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.into_iter().enumerate() {
            if index > 0 {
                joined.push(&Self::known(separator));
            }
            joined.push(word);
        }
        joined
    }

    /// The word with `value` in place of each `marker`.
    pub(crate) fn substitute(&self, marker: &str, value: &Self) -> Self {
        let mut result = Self::default();
        for (index, part) in self.text.split(marker).enumerate() {
            if index > 0 {
                result.push(value);
            }
            result.push(&if self.is_known() { Self::known(part) } else { Self::unknown(part) });
        }
        result
    }

    /// Splits a known word at white space, as the shell does with an unquoted expansion.
    pub(crate) fn fields(self) -> Vec<Self> {
        if self.is_known() {
            self.text.split_whitespace().map(Self::known).collect()
        } else {
            vec![self]
        }
    }
}

impl Shell<'_> {
    /// The arguments that one written word becomes.
    pub(super) fn expand(&mut self, written: &str) -> Vec<Word> {
        if !written.contains(['$', '`', '\'', '"', '\\', '~', '{']) {
            return vec![Word::known(written)];
        }
        if let ("\"$@\"" | "\"${@}\"", Some(arguments)) = (written, &self.scope.arguments) {
            return arguments.clone();
        }
        let Some(alternatives) = braces(written) else { return vec![self.unreadable(written)] };
        let mut words = Vec::new();
        for written in alternatives {
            let Some(pieces) = parse_word(&written) else {
                words.push(self.unreadable(&written));
                continue;
            };
            let value = self.pieces(&written, &pieces);
            let splits = |piece: &WordPiece| {
                use WordPiece::{
                    BackquotedCommandSubstitution, CommandSubstitution, ParameterExpansion,
                };
                matches!(
                    piece,
                    ParameterExpansion(_)
                        | CommandSubstitution(_)
                        | BackquotedCommandSubstitution(_)
                )
            };
            match &pieces[..] {
                [only] if splits(&only.piece) => words.extend(value.fields()),
                _ if written.ends_with("[@]}\"") => words.extend(value.fields()),
                _ if !written.contains(['"', '\'', '\\', '~'])
                    && !written.contains("$HOME")
                    && !written.contains("PWD") =>
                {
                    words.extend(value.fields())
                }
                _ => words.push(value),
            }
        }
        words
    }

    /// Expands a word that stays one word, such as an assigned value.
    pub(super) fn expand_one(&mut self, written: &str) -> Word {
        match parse_word(written) {
            Some(pieces) => self.pieces(written, &pieces),
            None => self.unreadable(written),
        }
    }

    /// Expands text in which quotes mean nothing, such as a here-document.
    pub(super) fn expand_text(&mut self, written: &str) -> Word {
        if !written.contains(['$', '`', '\\']) {
            return Word::known(written);
        }
        let parse = || unless_it_panics(|| word::parse_heredoc(written, &ParserOptions::default()));
        match is_tractable(written, true).then(parse).flatten() {
            Some(Ok(pieces)) => self.pieces(written, &pieces),
            _ => self.unreadable(written),
        }
    }

    /// A word that cannot be parsed may hide a command.
    fn unreadable(&mut self, written: &str) -> Word {
        self.emit(super::problem("one of its words is malformed or nested too deeply".to_owned()));
        Word::unknown(written)
    }

    pub(super) fn assignment(&mut self, assignment: &Assignment) -> (String, Word) {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let mut value = if assignment.append {
            self.variable(name).unwrap_or_default()
        } else {
            Word::default()
        };
        value.push(&match &assignment.value {
            AssignmentValue::Scalar(word) => self.expand_one(&word.value),
            AssignmentValue::Array(items) => Word::join(
                &items.iter().map(|(_, word)| self.expand_one(&word.value)).collect::<Vec<_>>(),
                " ",
            ),
        });
        (name.clone(), value)
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Word> {
        let site = self.analyzer.site;
        self.scope.variables.get(name).cloned().or_else(|| match name {
            "IFS" => Some(Word::known(" ")),
            "HOME" if self.scope.remote => Some(Word::known("~")),
            "HOME" => Some(Word::known(&site.home)),
            "TMPDIR" => Some(Word::known(format!("{}/", site.temp))),
            "PWD" => self.scope.cwd.clone().map(Word::known),
            _ => None,
        })
    }

    fn pieces(&mut self, written: &str, pieces: &[WordPieceWithSource]) -> Word {
        let mut value = Word::default();
        for piece in pieces {
            let source = written.get(piece.start_index..piece.end_index).unwrap_or(written);
            let known = match &piece.piece {
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    Some(Word::known(text))
                }
                WordPiece::AnsiCQuotedText(text) => Some(Word::known(unescape(text))),
                WordPiece::EscapeSequence(text) => {
                    Some(Word::known(text.get(1..).unwrap_or_default().replace('\n', "")))
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    Some(self.pieces(written, inner))
                }
                WordPiece::TildeExpansion(TildeExpr::Home) => self.variable("HOME"),
                WordPiece::TildeExpansion(TildeExpr::WorkingDir) => self.variable("PWD"),
                WordPiece::TildeExpansion(TildeExpr::UserHome(user)) => {
                    Some(Word::known(if user == "root" {
                        "/root".to_owned()
                    } else {
                        format!("/home/{user}")
                    }))
                }
                WordPiece::TildeExpansion(_) => None,
                WordPiece::ParameterExpansion(expression) => self.parameter(expression, source),
                WordPiece::CommandSubstitution(code)
                | WordPiece::BackquotedCommandSubstitution(code) => self.substitution(code),
                WordPiece::ArithmeticExpression(sum) => {
                    self.expand_text(&sum.value);
                    None
                }
            };
            value.push(&known.unwrap_or_else(|| Word::unknown(source)));
        }
        value
    }

    fn parameter(&mut self, expression: &ParameterExpr, source: &str) -> Option<Word> {
        let (parameter, default) = match expression {
            ParameterExpr::Parameter { parameter, indirect: false }
            | ParameterExpr::IndicateErrorIfNullOrUnset { parameter, indirect: false, .. } => {
                (parameter, &None)
            }
            ParameterExpr::UseDefaultValues { parameter, default_value, .. }
            | ParameterExpr::AssignDefaultValues { parameter, default_value, .. } => {
                (parameter, default_value)
            }
            // `${x%pattern}` and the like give something unknown, and may hold a substitution.
            _ => {
                self.expand_text(source.get(2..source.len() - 1).unwrap_or_default());
                return None;
            }
        };
        let default = default.as_ref().map(|written| self.expand_one(written));
        let value = match parameter {
            Parameter::Named(name) | Parameter::NamedWithAllIndices { name, .. } => {
                self.variable(name)
            }
            Parameter::Positional(number) => {
                let index = (*number as usize).checked_sub(1)?;
                self.scope.arguments.as_ref().and_then(|arguments| arguments.get(index).cloned())
            }
            Parameter::Special(word::SpecialParameter::AllPositionalParameters { .. }) => {
                self.scope.arguments.as_ref().map(|arguments| Word::join(arguments, " "))
            }
            _ => None,
        };
        if let (None, Parameter::Named(name)) = (&value, parameter) {
            self.expanded.push(name.clone());
        }
        value.or(default)
    }

    fn substitution(&mut self, code: &str) -> Option<Word> {
        let stream = self.subshell(|shell| shell.run_source(code, Stream::Unknown, Exit::Masked));
        match stream {
            Stream::Text(word) if word.is_known() => {
                Some(Word::known(word.text.trim_end_matches('\n')))
            }
            Stream::Text(word) => Some(word),
            Stream::Paths(patterns) => Some(Word::join(&patterns, " ")),
            Stream::Unknown => None,
        }
    }
}

/// Resolves the backslash escapes that shells, `printf` and most languages share.
pub(crate) fn unescape(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let code =
            |digits: Option<&str>, radix| u8::from_str_radix(digits?, radix).ok().map(char::from);
        let (character, length) = match after.chars().next() {
            Some('n') => ('\n', 1),
            Some('t') => ('\t', 1),
            Some(quoted @ ('\\' | '\'' | '"')) => (quoted, 1),
            Some('x') => code(after.get(1..3), 16).map_or(('\\', 0), |character| (character, 3)),
            _ => code(after.get(..3), 8).map_or(('\\', 0), |character| (character, 3)),
        };
        result.push(character);
        rest = &after[length..];
    }
    result + rest
}
