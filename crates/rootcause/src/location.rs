//! Finds `file:line` in the spellings that compilers and runtimes use.

use std::fmt;

use serde::{Deserialize, Serialize};
use snaffle_event::path;

/// A line of a file, with the file as the tool spelled it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    /// The file, which may be relative or a bare name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A location within a line of output.
pub(crate) struct Mention<'a> {
    pub(crate) before: &'a str,
    pub(crate) file: &'a str,
    pub(crate) line: u32,
    pub(crate) has_column: bool,
    /// What follows the position.
    pub(crate) after: &'a str,
}

const LIBRARY_FOLDERS: [&str; 16] = [
    "site-packages/", "dist-packages/", "node_modules/", "/lib/python", "/rustc/",
    ".cargo/registry/", ".cargo/git/", "/rustlib/", "/pkg/mod/", "/usr/lib/", "/usr/include/",
    "/usr/share/", "/gems/", "/src/runtime/", "/src/testing/", "node:",
];
const LIBRARY_PACKAGES: [&str; 11] = [
    "java.", "javax.", "jdk.", "sun.", "kotlin.", "junit.", "org.junit.", "org.opentest4j.",
    "org.gradle.", "org.assertj.", "org.hamcrest.",
];

impl<'a> Mention<'a> {
    /// The first location in `text`.
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        Self::python(text)
            .or_else(|| text.match_indices([':', '(']).find_map(|(at, _)| Self::at(text, at)))
    }

    /// `File "app.py", line 3`, and the shell's `run.sh: line 3:`.
    fn python(text: &'a str) -> Option<Self> {
        let (head, tail) = text.split_once(" line ")?;
        let (before, file) = match head.strip_suffix("\",") {
            Some(quoted) => quoted.split_once('"')?,
            None => (
                "",
                head.strip_suffix(':')
                    .filter(|file| file.contains(['.', '/']) && !file.starts_with("/bin/"))?,
            ),
        };
        let (line, after) = number(tail)?;
        Some(Self { before, file, line, has_column: false, after })
    }

    /// `a.rs:3:7`, `a.ts(3,7)` or `A.java:[3,7]`, where `at` is the mark before the line number.
    fn at(text: &'a str, at: usize) -> Option<Self> {
        let (line, rest) = number(text[at + 1..].trim_start_matches('['))?;
        let head = &text[..at];
        let word = head.rsplit([' ', '\t', '(', '\'', '"', '<', '=']).next()?;
        // A path may hold spaces, if it is absolute and plainly delimited.
        let delimited = head.rsplit(['(', '\t']).next()?.trim_start();
        let delimited = delimited.strip_prefix("at ").unwrap_or(delimited);
        let file = if path::is_absolute(delimited) && !delimited.contains(": ") {
            delimited
        } else {
            word
        };
        let before = &head[..head.len() - file.len()];
        let file = file.trim_start_matches("file://");
        let extension = path::extension(file);
        let is_file = (1..=7).contains(&extension.len())
            && extension.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_call = text[at..].starts_with('(') && !rest.starts_with([',', ')']);
        let is_host = file.contains("://")
            || matches!(extension, "com" | "org" | "net" | "io" | "dev" | "local");
        let column = rest.strip_prefix([':', ',']).and_then(number);
        let after = column.map_or(rest, |(_, after)| after).trim_start_matches([')', ']']);
        let is_call =
            is_call || (text[at..].starts_with('(') && !after.trim_start().starts_with(':'));
        (is_file && !is_call && !is_host).then_some(Self {
            before,
            file,
            line,
            has_column: column.is_some(),
            after,
        })
    }

    /// Whether the location opens its line, as in a compiler's diagnostic.
    pub(crate) fn leads(&self) -> bool {
        matches!(self.before.trim(), "" | "[ERROR]" | "e:" | "vet:")
    }

    /// Whether it lies in a dependency, the language's runtime or code with no file.
    pub(crate) fn is_foreign(&self) -> bool {
        let class = self.before.trim_start().strip_prefix("at ").unwrap_or_default();
        let class = class.rsplit('/').next().unwrap_or(class);
        let file = self.file.replace('\\', "/");
        file.starts_with('<')
            || (file.contains("/go")
                && file.contains("/src/")
                && path::is_absolute(&file)
                && is_go_root(&file))
            || LIBRARY_FOLDERS.iter().any(|folder| file.contains(folder))
            || LIBRARY_PACKAGES.iter().any(|package| class.starts_with(package))
    }

    pub(crate) fn location(&self) -> Location {
        Location { file: self.file.to_owned(), line: self.line }
    }
}

/// Go's standard library lies in `src/` of a folder named `go`, `libexec` or after its version.
fn is_go_root(file: &str) -> bool {
    let folder = path::name(file.split("/src/").next().unwrap_or_default());
    file.starts_with("/usr/local/go/")
        || folder == "libexec"
        || folder.trim_start_matches(['g', 'o', '-']).starts_with("1.")
}

fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}
