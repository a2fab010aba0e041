//! Gives a PowerShell command's arguments to its parameters.

use std::iter::Peekable;

use snaffle_event::path;

use super::powershell::{Object, PowerShell};
use super::syntax::{Block, Node};
use super::table::{Command, Handler, Parameters};
use crate::shell::Word;

#[derive(Debug, Clone)]
pub(super) enum Argument {
    /// `-Name`, or `-Name:value`.
    Named(String, Option<Object>),
    Plain(Object),
}

impl Argument {
    pub(super) fn of_text(word: &Word) -> Self {
        match word.text.strip_prefix('-') {
            Some(name) => Self::Named(name.to_owned(), None),
            None => Self::Plain(Object::one(word.clone())),
        }
    }

    /// The words that a program is given for it.
    pub(super) fn words(self) -> Vec<Word> {
        match self {
            Self::Named(name, None) => vec![Word::known(format!("-{name}"))],
            Self::Named(name, Some(value)) => {
                let items = Word::join(&value.items(), ",");
                vec![Word::join([&Word::known(format!("-{name}")), &items], ":")]
            }
            Self::Plain(value) => value.items(),
        }
    }
}

pub(super) fn known(words: &[&str]) -> Vec<Word> {
    words.iter().copied().map(Word::known).collect()
}

pub(super) fn bind(entry: &Command, arguments: &[Argument], piped: Option<&[Word]>) -> Parameters {
    let mut given = Parameters::default();
    let mut plain = Vec::new();
    let mut unclaimed = Vec::new();
    let mut arguments = arguments.iter().cloned().peekable();
    while let Some(argument) = arguments.next() {
        let (written, value) = match argument {
            Argument::Plain(value) => {
                plain.push(value.items());
                continue;
            }
            Argument::Named(written, value) => (written, value),
        };
        match entry.parameter(&written) {
            Some((name, true)) => {
                // Only a switch that is known to be on makes a dry run.
                let state =
                    value.map_or("true".to_owned(), |value| Word::join(&value.items(), "").text);
                if state == "true" || (state != "false" && name != "WhatIf") {
                    given.add(name, []);
                }
            }
            Some((name, false)) => {
                let value = value.or_else(|| next_plain(&mut arguments));
                given.add(name, value.into_iter().flat_map(Object::items));
            }
            None if value.is_some() => {}
            None => unclaimed.extend(next_plain(&mut arguments).map(Object::items)),
        }
    }
    if let (Some(name), Some(items)) = (&entry.piped, piped)
        && !given.has(name)
        && plain.len() < entry.positional.len()
    {
        // Input that is not known may name any number of files.
        let is_open =
            |item: &Word| name == "Path" && item.known_start().is_empty() && !item.is_known();
        let any = Word::unknown("*(input)");
        let items = items.iter().map(|item| if is_open(item) { &any } else { item });
        given.add(name, items.cloned());
    }
    // A switch that the table lacks must not swallow what the command acts on.
    if plain.is_empty()
        && entry.positional.first().is_some_and(|first| !given.has(first))
        && entry.action.is_none()
        && given.0.values().all(Vec::is_empty)
    {
        plain = unclaimed;
    }
    given.complete(entry, plain)
}

impl PowerShell<'_, '_> {
    /// Whether an alias such as `rm` or `curl` is given the options of the program that has its name.
    pub(super) fn is_program(&self, name: &str, entry: &Command, arguments: &[Argument]) -> bool {
        let is_foreign = |argument: &Argument| match argument {
            Argument::Named(option, _) => {
                option.len() == 1 || (option.len() < 5 && entry.parameter(option).is_none())
            }
            Argument::Plain(Object::Items(items)) => {
                items.iter().any(|item| item.text.starts_with("--"))
            }
            Argument::Plain(_) => false,
        };
        !name.contains('-')
            && self.shell.analyzer.catalog.knows(name)
            && arguments.iter().any(is_foreign)
            && arguments.iter().any(|argument| matches!(argument, Argument::Plain(_)))
    }

    pub(super) fn bind_parameters(&mut self, parameters: &[(String, Option<Node>)]) {
        let mut named = Vec::new();
        let mut plain = Vec::new();
        let mut arguments = self.arguments.clone().into_iter().peekable();
        while let Some(argument) = arguments.next() {
            match argument {
                Argument::Plain(value) => plain.push(value),
                Argument::Named(name, value) => {
                    let value = value.or_else(|| next_plain(&mut arguments));
                    let value = value.unwrap_or(Object::one(Word::known("true")));
                    named.push((name.to_ascii_lowercase(), value));
                }
            }
        }
        let mut plain = plain.into_iter();
        for (name, default) in parameters {
            let default = default.as_ref().map(|default| self.evaluate(default));
            let given = named.iter().find(|(written, _)| name.starts_with(written));
            let value = given.map(|(_, value)| value.clone()).or_else(|| plain.next()).or(default);
            let value = value.unwrap_or_else(|| Object::one(Word::of_variable(name)));
            self.variables.insert(name.clone(), value);
        }
    }

    /// Makes `Path` name what the cmdlet acts on, where other parameters add to it.
    pub(super) fn complete_paths(
        &mut self,
        entry: &Command,
        given: &mut Parameters,
        is_piped: bool,
    ) {
        let lists = entry.action == Some(Handler::List);
        let takes_names = entry.action.is_none() && entry.positional[..] == ["Path"];
        let names = if takes_names { given.get("Name").to_vec() } else { Vec::new() };
        let mut patterns = [given.get("Filter"), given.get("Include")].concat();
        if entry.positional.has("Destination") && !given.has("Destination") {
            given.add("Destination", known(&["."]));
        }
        if !lists && patterns.is_empty() && names.is_empty() {
            return;
        }
        let mut folders = given.0.remove("Path").unwrap_or_else(|| known(&["."]));
        // In `Get-ChildItem src/*.log`, the last part is the pattern.
        if let [only] = &folders[..]
            && !is_piped
            && let name = path::name(&only.text)
            && (path::has_wildcard(name) || (lists && self.is_file(only)))
        {
            let folder = only.slice(0..only.text.len() - name.len());
            if patterns.is_empty() {
                patterns.push(only.tail(folder.text.len()));
            }
            folders = vec![if folder.is_empty() { Word::known(".") } else { folder }];
        }
        if patterns.is_empty() {
            patterns = if names.is_empty() { known(&["*"]) } else { names };
        }
        let between = if given.has("Recurse") || given.has("Depth") { "/**/" } else { "/" };
        given.add("Path", self.product(&folders, between, &patterns));
        given.add("Folder", folders);
    }

    fn is_file(&self, word: &Word) -> bool {
        let facts = self.shell.analyzer.facts;
        self.shell.resolve(word).is_some_and(|file| {
            facts.exists(&file) == Some(true) && facts.is_folder(&file) == Some(false)
        })
    }
}

fn next_plain(arguments: &mut Peekable<impl Iterator<Item = Argument>>) -> Option<Object> {
    match arguments.next_if(|argument| matches!(argument, Argument::Plain(_)))? {
        Argument::Plain(value) => Some(value),
        Argument::Named(..) => None,
    }
}

pub(super) fn blocks(arguments: &[Argument]) -> Vec<Block> {
    let block = |argument: &Argument| match argument {
        Argument::Plain(Object::Script(block))
        | Argument::Named(_, Some(Object::Script(block))) => Some(block.clone()),
        _ => None,
    };
    arguments.iter().filter_map(block).collect()
}
