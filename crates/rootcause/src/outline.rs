//! What each definition in a file uses.

use serde::{Deserialize, Serialize};
use snaffle_event::code::{defined_name, is_keyword};
use snaffle_event::path;
use snaffle_event::text::identifiers;

const MAX_DEFINITIONS: usize = 512;
const MAX_USES: usize = 96;

/// A file's definitions. It holds their names, and none of the file's text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// The file's normal path.
    pub file: String,
    pub(crate) definitions: Vec<Definition>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) line: u32,
    /// The type that it is a member of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) owner: Option<String>,
    /// The names in its body, with spaces between them.
    pub(crate) uses: String,
}

impl Outline {
    /// Outlines `text`, which may be part of the file, with line numbers as a `Read` tool prints them.
    pub fn of(file: &str, text: &str) -> Self {
        let mut definitions: Vec<(Definition, Vec<&str>)> = Vec::new();
        let mut outer = None;
        for (index, line) in (1..).zip(text.lines()) {
            let numbered = line.trim_start().split_once(['→', '\t']);
            let numbered = numbered.and_then(|(number, code)| Some((number.parse().ok()?, code)));
            let (line, code) = numbered.unwrap_or((index, line));
            if ["#", "//", "*", "/*"].iter().any(|mark| code.trim_start().starts_with(mark)) {
                continue;
            }
            let defined = implemented_type(code).or_else(|| defined_name(code));
            if let Some(name) = defined {
                if definitions.len() == MAX_DEFINITIONS {
                    break;
                }
                let is_nested = code.starts_with([' ', '\t']);
                let owner = stated_owner(code).or(outer.filter(|_| is_nested)).map(str::to_owned);
                outer = if is_nested { outer } else { Some(name) };
                let definition =
                    Definition { name: name.to_owned(), line, owner, uses: String::new() };
                definitions.push((definition, Vec::new()));
            }
            let Some((_, uses)) = definitions.last_mut() else { continue };
            let required =
                code.split_once("require(").and_then(|(_, rest)| rest.split(['\'', '"']).nth(1));
            let module =
                required.map(path::stem).map(|name| if name.is_empty() { "index" } else { name });
            let short = code
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| word.len() == 2 && word.starts_with(char::is_uppercase));
            let words = identifiers(code).chain(short).filter(|word| Some(*word) != defined);
            for word in words.chain(module).filter(|word| !is_keyword(word)) {
                if uses.len() < MAX_USES && !uses.contains(&word) {
                    uses.push(word);
                }
            }
        }
        let definitions = definitions
            .into_iter()
            .map(|(known, uses)| Definition { uses: uses.join(" "), ..known });
        Self { file: file.to_owned(), definitions: definitions.collect() }
    }

    /// About how many bytes it takes to keep.
    pub fn size(&self) -> usize {
        self.definitions.iter().map(|known| known.name.len() + known.uses.len() + 32).sum()
    }

    /// The one definition that has every name in `code`, if just one does.
    pub fn holder_of(&self, code: &str) -> Option<&str> {
        let names = || identifiers(code).filter(|word| !is_keyword(word));
        names().next()?;
        let has = |known: &Definition, word| {
            known.name == word || known.uses.split(' ').any(|used| used == word)
        };
        let mut holders =
            self.definitions.iter().filter(|known| names().all(|word| has(known, word)));
        holders.next().filter(|_| holders.next().is_none()).map(|known| known.name.as_str())
    }
}

/// The type that a definition belongs to, if its own line says: a Go receiver, or a JavaScript prototype.
fn stated_owner(line: &str) -> Option<&str> {
    let receiver = line
        .strip_prefix("func (")
        .and_then(|rest| identifiers(rest.split([')', '[']).next()?).last());
    receiver.or_else(|| Some(line.split_once(".prototype.")?.0))
}

/// The type in Rust's `impl Type` or `impl Trait for Type`.
fn implemented_type(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("impl").filter(|rest| rest.starts_with([' ', '<']))?;
    identifiers(rest.rsplit(" for ").next()?).find(|word| word.starts_with(char::is_uppercase))
}
