//! Finds `file:line` in the spellings that compilers and runtimes use.

use std::fmt;

use serde::{Deserialize, Serialize};
use snaffle_data::Regex;
use snaffle_event::{FileKind, path};

use crate::lines::starts_with_any;
use crate::{Conventions, Libraries};

/// A line of a file, with the file as the tool spelled it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    /// The file, which may be relative or a bare name.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A location within a line of output.
#[derive(Clone)]
pub(crate) struct Mention<'a> {
    pub(crate) before: &'a str,
    pub(crate) file: &'a str,
    pub(crate) line: u32,
    pub(crate) has_column: bool,
    /// What follows the position.
    pub(crate) after: &'a str,
}

const MAX_EXTENSION_BYTES: usize = 7;
const HOST_ENDINGS: [&str; 8] =
    [".com", ".org", ".net", ".io", ".dev", ".local", ".internal", ".test"];

impl<'a> Mention<'a> {
    /// The first location in `text`.
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        Self::in_words(text)
            .or_else(|| text.match_indices([':', '(']).find_map(|(at, _)| Self::at(text, at)))
    }

    /// `File "app.py", line 3`, bash's `run.sh: line 3:` and dash's `run.sh: 3:`.
    fn in_words(text: &'a str) -> Option<Self> {
        let dash = || {
            let (file, tail) = text.split_once(": ").filter(|(file, _)| !file.contains(' '))?;
            number(tail)?.1.starts_with(": ").then_some(("", file, tail))
        };
        let spelled = || {
            let (head, tail) = text.split_once(" line ")?;
            match head.strip_suffix("\",") {
                Some(quoted) => quoted.split_once('"').map(|(before, file)| (before, file, tail)),
                None => {
                    Some(("", head.strip_suffix(':').filter(|file| !file.contains(": "))?, tail))
                }
            }
        };
        let (before, file, tail) = spelled().or_else(dash)?;
        let is_shell = before.is_empty()
            && (!file.contains(['.', '/']) || path::parent(file).ends_with("/bin"));
        let (line, after) = number(tail)?;
        (!is_shell).then_some(Self { before, file, line, has_column: false, after })
    }

    /// `a.rs:3:7`, `a.ts(3,7)` or `A.java:[3,7]`, where `at` is the mark before the line number.
    fn at(text: &'a str, at: usize) -> Option<Self> {
        let (head, tail) = text.split_at_checked(at)?;
        let (line, rest) = number(tail.strip_prefix([':', '('])?.trim_start_matches('['))?;
        let column = rest.strip_prefix([':', ',']).and_then(number);
        let after = column.map_or(rest, |(_, after)| after).trim_start_matches([')', ']']);
        let is_call = tail.starts_with('(')
            && !(rest.starts_with([',', ')']) && after.trim_start().starts_with(':'));
        let has_dot = head.bytes().rev().take(MAX_EXTENSION_BYTES + 1).any(|byte| byte == b'.');
        let is_host = HOST_ENDINGS.iter().any(|ending| head.ends_with(ending));
        // Finding where the file starts takes a search of the line, and a line of data has hundreds of marks.
        if is_call || is_host || !(has_dot || head.ends_with("file")) {
            return None;
        }
        let word = head.rsplit([' ', '\t', '(', '\'', '"', '<', '=']).next()?;
        // A path may hold spaces, if it is absolute and plainly delimited.
        let delimited = head.rsplit(['(', '\t']).next()?.trim_start();
        let delimited = delimited.strip_prefix("at ").unwrap_or(delimited);
        let is_windows = path::is_absolute(head) && head.contains('\\') && !head.contains(": ");
        let file = if is_windows {
            head
        } else if path::is_absolute(delimited) && !delimited.contains(": ") {
            delimited
        } else {
            word
        };
        let before = head.strip_suffix(file)?;
        let file = file.trim_start_matches("file://");
        let extension = path::extension(file);
        let is_file = (1..=MAX_EXTENSION_BYTES).contains(&extension.len())
            && extension.starts_with(|c: char| c.is_ascii_alphabetic());
        let is_file = is_file || matches!(path::name(file), "Makefile" | "makefile" | "Dockerfile");
        let has_column = column.is_some();
        (is_file && !file.contains("://")).then_some(Self { before, file, line, has_column, after })
    }

    /// Whether the location opens its line, as in a compiler's diagnostic.
    pub(crate) fn opens_line(&self) -> bool {
        matches!(
            self.before.trim(),
            "" | "[ERROR]" | "[WARNING]" | "[WARN]" | "e:" | "vet:" | "[vite]"
        )
    }

    /// Whether it lies in a dependency, the language's runtime or code with no file.
    pub(crate) fn is_foreign(&self, libraries: &Libraries) -> bool {
        let file = self.file.replace('\\', "/");
        libraries.dependencies.has(&file)
            || libraries.runtimes.has(&file)
            || (file.ends_with(".go") && is_in_go_root(&file))
            || self.class().is_some_and(|class| libraries.jvm_packages.has(class))
    }

    pub(crate) fn is_in_dependency(&self, libraries: &Libraries) -> bool {
        libraries.dependencies.has(&self.file.replace('\\', "/"))
    }

    /// The qualified method of a frame on the JVM.
    fn class(&self) -> Option<&'a str> {
        let is_jvm = matches!(path::extension(self.file), "java" | "kt" | "scala" | "groovy");
        if is_jvm { self.before.strip_suffix('(')?.rsplit([' ', '\t', '/']).next() } else { None }
    }

    /// The first parts of that frame's package, which a project's packages share.
    pub(crate) fn organisation(&self) -> Option<&'a str> {
        let class = self.class()?;
        let shared = ["org.apache.", "com.google.", "com.github.", "io.github."];
        let parts = match class.split('.').next()? {
            _ if starts_with_any(class, &shared) => 3,
            "com" | "org" | "net" | "io" | "dev" => 2,
            first if first.starts_with(char::is_uppercase) => return Some(""),
            _ => 1,
        };
        class.match_indices('.').nth(parts - 1).and_then(|(end, _)| class.get(..end))
    }

    pub(crate) fn location(&self) -> SourceLine {
        SourceLine { file: self.file.to_owned(), line: self.line }
    }
}

/// Go's standard library lies in `src/` of a folder named `go`, `libexec` or after its version.
fn is_in_go_root(file: &str) -> bool {
    let Some((root, package)) = file.split_once("/src/") else { return false };
    let folder = path::name(root);
    // In a GOPATH, which is also called `go`, a package's path starts with a host.
    (folder == "go" && package.split('/').next().is_some_and(|first| !first.contains('.')))
        || folder == "libexec"
        || folder.trim_start_matches(['g', 'o', '-']).starts_with("1.")
}

/// The project's line that a loose message names in passing.
pub(crate) fn in_message(message: &str, conventions: Conventions) -> Option<SourceLine> {
    static WORDED: Regex = Regex::literal(
        r#"line (\d+)(?:, column \d+)? (?:in file|in|of) ["']?([\w./-]+\w)|([\w./-]+\w)["']?(?:,|:| at| on|, at|:.*\(at|:.*@) \(?line:? (\d+)"#,
    );
    // Make's closing line names the recipe that ran the failing command.
    let place = Mention::find(message).filter(|place| !place.before.contains("*** "));
    let place = place.or_else(|| {
        let found = if message.contains("line") { WORDED.captures(message)? } else { return None };
        let line = found.get(1).or(found.get(4))?.as_str().parse().ok()?;
        let file = found.get(2).or(found.get(3))?.as_str();
        Some(Mention { before: "", file, line, has_column: false, after: "" })
    })?;
    let is_file = conventions.file_kinds.of_name(place.file) != FileKind::Other
        || (place.opens_line() && place.file.contains('/'));
    (is_file && !place.is_foreign(conventions.libraries)).then(|| place.location())
}

pub(crate) fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) =
        text.split_at_checked(text.bytes().take_while(u8::is_ascii_digit).count())?;
    Some((digits.parse().ok()?, rest))
}
