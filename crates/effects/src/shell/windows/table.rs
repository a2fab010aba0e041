//! The table of what Windows commands do, and the binding of their parameters.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use snaffle_data::{List, built_in};

use crate::shell::Word;

/// It is read on first use, so that a POSIX command does not pay for it.
pub(super) static TABLE: LazyLock<CommandTable> =
    LazyLock::new(|| built_in(include_str!("../../../data/windows.yaml")));

/// data/windows.yaml explains the keys.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CommandTable {
    switches: List<String>,
    synonyms: BTreeMap<String, String>,
    paths: List<String>,
    pub(super) powershell: Vec<Command>,
    pub(super) methods: Vec<Command>,
    pub(super) cmd: Vec<Command>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Command {
    names: List<String>,
    pub(super) positional: List<String>,
    pub(super) switches: List<String>,
    values: List<String>,
    pub(super) piped: Option<String>,
    pub(super) content: Option<String>,
    like: String,
    cases: Vec<(String, String)>,
    pub(super) action: Option<Handler>,
    pub(super) silent: bool,
    pub(super) external: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Handler {
    /// Gives `Path` a `NewName` in the same folder.
    Rename,
    /// Deletes files, and those in a folder that is named. With `/s`, it does so at every depth.
    Erase,
    /// Lists `Path`, and gives what it finds.
    List,
    /// Gives `Path`.
    Path,
    /// Gives its arguments as one path.
    Join,
    /// Runs text as code.
    Evaluate,
    /// Runs a program.
    Start,
    /// Runs its blocks on each item of its input.
    Each,
    /// Gives the items of its input that meet a condition.
    Filter,
    /// Gives its input, or some of it.
    Pass,
    Print,
    Alias,
    Assign,
    Nothing,
    /// It takes something away, and nobody has described what.
    Refuse,
}

pub(super) fn find<'a>(entries: &'a [Command], name: &str) -> Option<&'a Command> {
    let name = name.to_ascii_lowercase();
    let fits = |pattern: &String| {
        pattern.eq_ignore_ascii_case(&name)
            || (pattern.contains(['*', '{'])
                && fast_glob::glob_match(pattern.to_ascii_lowercase(), &name))
    };
    entries.iter().find(|entry| entry.names.iter().any(fits))
}

impl Command {
    /// The full name of the parameter that `written` abbreviates, and whether it is a switch.
    pub(super) fn parameter(&self, written: &str) -> Option<(&str, bool)> {
        let switches = self.switches.iter().chain(&*TABLE.switches).map(|name| (&**name, true));
        let values = self.positional.iter().chain(&*self.values).map(|name| (&**name, false));
        let own = switches.chain(values);
        let synonyms = TABLE.synonyms.iter().filter_map(|(synonym, name)| {
            Some((&**synonym, own.clone().find(|(own, _)| own == name)?))
        });
        let spellings = own.clone().map(|parameter| (parameter.0, parameter)).chain(synonyms);
        let abbreviates = |name: &str| {
            name.get(..written.len()).is_some_and(|start| start.eq_ignore_ascii_case(written))
        };
        // A name that is written in full counts before the first that it abbreviates.
        let fitting = spellings.filter(|(name, _)| abbreviates(name));
        fitting.min_by_key(|(name, _)| name.len() > written.len()).map(|(_, parameter)| parameter)
    }
}

/// The values of a command's parameters, by their full names. A switch has none.
#[derive(Debug, Default)]
pub(super) struct Parameters(pub(super) BTreeMap<String, Vec<Word>>);

impl Parameters {
    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn get(&self, name: &str) -> &[Word] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether the parameter `name` has `value`, in any case.
    pub(super) fn says(&self, name: &str, value: &str) -> bool {
        self.get(name).iter().any(|given| given.text.eq_ignore_ascii_case(value))
    }

    pub(super) fn add(&mut self, name: &str, values: impl IntoIterator<Item = Word>) {
        self.0.entry(name.to_owned()).or_default().extend(values);
    }

    /// Gives arguments without a name to the parameters that have no value yet, and puts `/` in all paths.
    pub(super) fn complete(mut self, entry: &Command, arguments: Vec<Vec<Word>>) -> Self {
        let open: Vec<_> = entry.positional.iter().filter(|name| !self.has(name)).collect();
        for (index, values) in arguments.into_iter().enumerate() {
            if let Some(name) = open.get(index).or(open.last()) {
                self.add(name, values);
            }
        }
        for (_, paths) in self.0.iter_mut().filter(|(name, _)| TABLE.paths.has(name)) {
            *paths = paths.iter().map(super::as_path).collect();
        }
        self
    }

    /// The POSIX command that does what `entry` does with these parameters.
    pub(super) fn command(&self, entry: &Command) -> Vec<Word> {
        let applies = |condition: &str| match condition.split_once('=') {
            Some((name, start)) => {
                self.get(name).iter().any(|value| value.text.to_lowercase().starts_with(start))
            }
            None => self.has(condition),
        };
        let case = entry.cases.iter().find(|(condition, _)| applies(condition));
        let mut words = Vec::new();
        for word in case.map_or(&entry.like, |(_, like)| like).split(' ') {
            let Some((option, name)) = word.strip_suffix('}').and_then(|word| word.split_once('{'))
            else {
                words.push(Word::known(word));
                continue;
            };
            if let Some((switch, option)) = name.split_once('?') {
                words.extend(self.has(switch).then(|| Word::known(option)));
            }
            for value in self.get(name) {
                words.extend(option.strip_suffix('=').map(Word::known));
                words.push(match name {
                    // HTTP's methods are written in capitals.
                    "Method" => value.map_known(str::to_uppercase),
                    _ => value.clone(),
                });
            }
        }
        words
    }
}
