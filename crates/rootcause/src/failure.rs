//! What is kept of a failure, and how it relates to files, names and other failures.

use serde::{Deserialize, Serialize};
use snaffle_event::text::{Words, identifiers};
use snaffle_event::{FileKind, FileKinds, is_default, path};

use crate::{Chain, SourceLine};

/// The digest of a failed tool's output.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// The message that matters.
    pub symptom: String,
    /// The message and the lines after it, which show the values compared.
    pub details: String,
    /// Stands for the first failed test, or else for the message and its file. Numbers play no part.
    pub signature: String,
    /// Stands for the message, if the output has all of it.
    pub gist: Option<u64>,
    /// Stands for each of the first and the last failed tests or diagnostics.
    pub parts: Vec<u32>,
    /// How many tests or diagnostics the output reports as failing, as far as they can be told apart.
    pub extent: usize,
    /// The output says only that something failed.
    #[serde(skip_serializing_if = "is_default")]
    pub is_vague: bool,
    /// A filter such as `tail` let only part of the output through.
    #[serde(skip_serializing_if = "is_default")]
    pub is_filtered: bool,
    /// The innermost line in the project's own code.
    pub location: Option<SourceLine>,
    /// That line, and those that led to it.
    pub frames: Vec<SourceLine>,
    /// It was raised in a dependency.
    #[serde(skip_serializing_if = "is_default")]
    pub in_library: bool,
    /// The project's files that the output points at: the report's own, innermost first, then the rest.
    pub files: Vec<String>,
    /// The first tests that failed.
    pub tests: Vec<String>,
    /// Names that the report mentions.
    pub symbols: Vec<String>,
    /// How the failing code comes to use what was recently changed.
    #[serde(skip_serializing_if = "is_default")]
    pub chains: Vec<Chain>,
    /// The id of the pattern that it matches.
    pub class: String,
}

impl Failure {
    /// Whether this is `earlier` over again. `same_check` says that one check gave both.
    pub fn repeats(&self, earlier: &Self, same_check: bool) -> bool {
        if self.signature == earlier.signature {
            // A test that now fails further on, or in another way, has made progress.
            return self.gist.zip(earlier.gist).is_none_or(|(now, then)| now == then);
        }
        let is_filtered = self.is_filtered || earlier.is_filtered;
        let overlaps = self.parts.iter().any(|part| earlier.parts.contains(part));
        let hides_all = |failure: &Self| failure.is_vague && failure.is_filtered;
        (is_filtered && overlaps) || (same_check && (hides_all(self) || hides_all(earlier)))
    }

    /// Whether the output points at the file with this normal path.
    pub fn points_at(&self, file: &str) -> bool {
        self.files.iter().any(|named| path::ends_with(file, named))
    }

    /// Whether `text` holds one of the report's names, or the name of a file that it points at.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        let text = text.replace("\\b", " ").replace("\\s", " ").to_lowercase();
        let stems = self.files.iter().map(|file| path::stem(file));
        let names = self.symbols.iter().map(String::as_str).chain(stems);
        let names: Vec<_> = names.map(str::to_lowercase).collect();
        // Searching for `discount` is about `apply_discount`.
        identifiers(&text).filter(|word| !is_common(word)).any(|word| {
            names.iter().any(|name| name == word || (word.len() >= 5 && name.contains(word)))
        })
    }

    /// Whether a failed test goes by `name`. A title may have those of its groups before it.
    pub(crate) fn names_test(&self, name: &str) -> bool {
        self.tests.iter().any(|test| test == name || (name.contains(' ') && test.ends_with(name)))
    }

    /// Whether a failed test, or a file of tests that the output points at, has the words of `name` among its own.
    pub(crate) fn is_named_after(&self, name: &str, file_kinds: &FileKinds) -> bool {
        let plain = name.replace(['_', '-'], "").to_lowercase();
        let has_it = |own: &str| {
            let mut cuts = own.char_indices().filter_map(|(at, _)| own.split_at_checked(at));
            cuts.any(|(before, rest)| {
                let starts_word = rest.starts_with(char::is_uppercase)
                    || !before.ends_with(char::is_alphanumeric);
                starts_word && rest.replace(['_', '-', ' '], "").to_lowercase().starts_with(&plain)
            })
        };
        let test_files = self.files.iter().filter(|file| file_kinds.of(file) == FileKind::Test);
        let tests = self.tests.iter().take(2).map(String::as_str);
        let mut own = tests.chain(test_files.map(|file| path::stem(file)));
        plain.len() > 2 && !is_common(&plain) && plain != "index" && own.any(has_it)
    }

    /// Whether the details have `value`, and not merely as part of a longer word or a line number.
    pub(crate) fn shows(&self, value: &str) -> bool {
        self.details.match_indices(value).any(|(at, _)| {
            let before = self.details.get(..at).unwrap_or_default();
            let after = self.details.get(at + value.len()..).unwrap_or_default();
            !before.ends_with(|c: char| c.is_alphanumeric() || c == ':')
                && !after.starts_with(char::is_alphanumeric)
        })
    }

    pub(crate) fn lies_beside(&self, file: &str) -> bool {
        self.files.iter().any(|named| path::ends_with(path::parent(file), path::parent(named)))
    }
}

/// Words that turn up in any error or any program, and so connect nothing.
pub(crate) fn is_common(word: &str) -> bool {
    static COMMON: Words = Words::new(
        "the and for not but got was has with from this that none null nil true false self def class \
        return import error errors failed fail failure test tests assert assertion expected actual want left right \
        file line module type value main src lib let const func function where call last most recent traceback \
        thread panicked note run rust_backtrace environment variable display backtrace result passed found cannot object",
    );
    COMMON.has(word)
}
