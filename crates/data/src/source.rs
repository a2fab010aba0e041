//! Reads a file that a person wrote, and says where it is wrong.

use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use serde_yaml::Value;

use crate::locate::{Step, locate};

const QUOTE_IT: &str = "; put single quotes around the whole value";

/// A data file's name and text.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SourceFile {
    /// The name that errors show.
    pub name: String,
    /// The contents, without a byte order mark.
    pub text: std::sync::Arc<str>,
}

impl SourceFile {
    /// A file with this name and text.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: text.trim_start_matches('\u{feff}').into() }
    }

    /// Parses the file as YAML. A file that is empty or all comments gives `None`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<Option<T>, Problem> {
        let typed = serde_yaml::from_str(&self.text).map_err(|error| self.located(&error))?;
        // A typed map would keep the last of two equal keys, and a typed string would drop a `!tag`.
        let plain: Value =
            serde_yaml::from_str(&self.text).map_err(|error| self.located(&error))?;
        let Some(tag) = first_tag(&plain) else { return Ok(typed) };
        let mut lines = (1..).zip(self.text.lines());
        let found = lines.find_map(|(line, text)| Some((line, text.find(&tag)? + 1)));
        let (line, column) = found.unwrap_or((1, 1));
        Err(self.problem_at_line(line, column, format!("YAML reads `{tag}` as a tag{QUOTE_IT}")))
    }

    fn located(&self, error: &serde_yaml::Error) -> Problem {
        let plainer = |message: String, name| {
            message.replace(&format!("expected {name}"), "expected a whole number")
        };
        let message = ["u32", "u64", "usize"].into_iter().fold(error.to_string(), plainer);
        let Some(at) = error.location() else { return Problem::in_file(&self.name, message) };
        let mut message =
            message.replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
        message += &hint(&message);
        message += typing_hint(self.text.lines().nth(at.line() - 1).unwrap_or_default(), &message);
        self.problem_at_line(at.line(), at.column(), message)
    }

    /// A problem with the value at `path`.
    pub fn problem(&self, path: &[Step], message: impl Into<String>) -> Problem {
        let (line, column) = self.position(path);
        self.problem_at_line(line, column, message)
    }

    /// The line and column of the value at `path`.
    pub fn position(&self, path: &[Step]) -> (usize, usize) {
        locate(&self.text, path).map_or((1, 1), |at| (at.line(), at.column()))
    }

    /// A problem at a line and column, both counted from 1.
    pub fn problem_at_line(
        &self,
        line: usize,
        column: usize,
        message: impl Into<String>,
    ) -> Problem {
        let source = self.text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        Problem {
            position: Some((line, column)),
            snippet: source.chars().take(160).collect(),
            ..Problem::in_file(&self.name, message)
        }
    }
}

/// Parses a table that a crate includes.
#[expect(clippy::expect_used, reason = "the build or a test reads each one")]
pub fn built_in<T: DeserializeOwned>(yaml: &str) -> T {
    serde_yaml::from_str(yaml).expect("a built-in table parses")
}

/// The usual ways in which a line that looks right is not YAML, or is other YAML than was meant.
fn typing_hint(line: &str, message: &str) -> &'static str {
    let (_, value) = line.split_once(": ").unwrap_or_default();
    let value = value.split(" #").next().unwrap_or_default().trim();
    let is_quoted = value.ends_with('"') && value.matches('"').count() == 2;
    if line.trim_start_matches(' ').starts_with('\t') {
        "; indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "; remove the Markdown fence"
    } else if line.contains(['\u{a0}', '\u{3000}']) {
        "; this line has a space that is not a plain one"
    } else if value.starts_with('"') && is_quoted {
        let wants_number =
            message.contains("invalid type: string") && message.contains("whole number");
        if wants_number { "; remove the quotes" } else { "" }
    } else if value.starts_with(['"', '!', '`'])
        || value.starts_with("{{")
        || message.starts_with("mapping values")
    {
        QUOTE_IT
    } else {
        ""
    }
}

fn first_tag(value: &Value) -> Option<String> {
    match value {
        Value::Tagged(tagged) => Some(tagged.tag.to_string()),
        Value::Sequence(items) => items.iter().find_map(first_tag),
        Value::Mapping(fields) => fields.values().find_map(first_tag),
        _ => None,
    }
}

/// Serde lists the valid names in backticks, after the unknown one.
fn hint(message: &str) -> String {
    let Some((_, rest)) = message.split_once("unknown ") else { return String::new() };
    let mut names = rest.split('`').skip(1).step_by(2);
    names.next().map(|unknown| did_you_mean(unknown, names)).unwrap_or_default()
}

/// A suggestion to append to a message, or nothing when no known name is close.
pub fn did_you_mean<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let unknown = unknown.to_lowercase();
    let likeness =
        |name: &str| strsim::normalized_damerau_levenshtein(&unknown, &name.to_lowercase());
    let scored = known.into_iter().map(|name| (likeness(name), name));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((0.5.., name)) => format!("; did you mean `{name}`?"),
        _ => String::new(),
    }
}

/// A mistake in a data file. `{:#}` also shows the line that it is on.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    /// The file's name.
    pub file: String,
    /// Line and column, from 1, unless the whole file is at fault.
    pub position: Option<(usize, usize)>,
    /// What is wrong.
    pub message: String,
    snippet: String,
}

impl Problem {
    /// A problem with a file as a whole.
    pub fn in_file(file: impl Into<String>, message: impl Into<String>) -> Self {
        Self { file: file.into(), position: None, message: message.into(), snippet: String::new() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some((line, column)) = self.position else {
            return write!(f, "{}: {}", self.file, self.message);
        };
        write!(f, "{}:{line}:{column}: {}", self.file, self.message)?;
        if f.alternate() && !self.snippet.trim().is_empty() {
            let indent = column.min(self.snippet.len());
            write!(f, "\n{line:>5} | {}\n      | {:>indent$}", self.snippet, "^")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::List;

    #[derive(Debug, serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Sample {
        programs: List<String>,
    }

    fn parse(text: &str) -> Result<Option<Sample>, Problem> {
        SourceFile::new("a.yaml", text).parse()
    }

    #[test]
    fn an_unknown_key_gets_its_line_and_the_nearest_name() {
        let message = parse("# note\nprogarms: git\n").unwrap_err().to_string();
        assert!(message.starts_with("a.yaml:2:1: unknown field `progarms`"), "{message}");
        assert!(message.ends_with("did you mean `programs`?"), "{message}");
    }

    #[test]
    fn files_as_people_save_them_read_like_clean_ones() {
        for text in ["programs: [git]", "programs: git\r\n", "\u{feff}---\nprograms:\n- git\n"] {
            assert_eq!(*parse(text).unwrap().unwrap().programs, ["git"], "{text:?}");
        }
        for text in ["", "# nothing yet\n", "\u{feff}", "---\n"] {
            assert!(parse(text).unwrap().is_none(), "{text:?}");
        }
    }

    #[test]
    fn a_path_leads_to_its_line() {
        let file = SourceFile::new("a.yaml", "rules:\n  - when: a\n  - id: b\n    when: c\n");
        let path = [Step::Key("rules"), Step::Item(1), Step::Key("when")];
        assert_eq!(file.position(&path), (4, 11));
    }
}
