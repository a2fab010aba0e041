//! A Makefile's variables, and the expansion of `$(...)`.

use std::collections::BTreeMap;
use std::rc::Rc;

use snaffle_event::path;

use super::make::stem;
use crate::shell::{MAX_COMMAND_BYTES, MAX_NESTING, Shell, Stream, Word};

/// The most references that one run of `make` expands.
const MAX_REFERENCES: usize = 20_000;

#[derive(Debug, Clone, Default)]
pub(super) struct MakeRule {
    pub(super) targets: Vec<String>,
    pub(super) prerequisites: Vec<String>,
    /// Variables that hold only for these targets.
    pub(super) assignments: Vec<String>,
    pub(super) recipe: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct MakeVariable {
    /// The part that has been expanded already.
    value: Word,
    /// The part that is expanded at each use.
    deferred: String,
    /// The command line gave it, so the file cannot change it.
    is_fixed: bool,
}

/// One run of `make`.
pub(super) struct Make<'s, 'a> {
    pub(super) shell: &'s mut Shell<'a>,
    variables: BTreeMap<String, Rc<MakeVariable>>,
    /// What each variable was before the innermost target or `$(call)` assigned it.
    shadowed: BTreeMap<String, Option<Rc<MakeVariable>>>,
    pub(super) exported: Vec<String>,
    pub(super) rules: Vec<MakeRule>,
    /// Lines that `$(eval)` has made, and that are still to be read.
    pub(super) evaluated: Vec<String>,
    depth: usize,
    references: usize,
}

impl<'s, 'a> Make<'s, 'a> {
    pub(super) fn new(shell: &'s mut Shell<'a>) -> Self {
        let cwd = shell.variable("PWD");
        let mut make = Self {
            shell,
            variables: BTreeMap::new(),
            shadowed: BTreeMap::new(),
            exported: Vec::new(),
            rules: Vec::new(),
            evaluated: Vec::new(),
            depth: 0,
            references: 0,
        };
        for (name, value) in [("MAKE", "make"), ("RM", "rm -f"), ("CC", "cc"), ("CXX", "c++")] {
            make.set(name, Word::known(value));
        }
        if let Some(cwd) = cwd {
            make.set("CURDIR", cwd);
        }
        make
    }

    pub(super) fn set(&mut self, name: &str, value: Word) {
        self.store(name, MakeVariable { value, ..MakeVariable::default() });
    }

    fn store(&mut self, name: &str, variable: MakeVariable) {
        let earlier = self.variables.insert(name.to_owned(), Rc::new(variable));
        self.shadowed.entry(name.to_owned()).or_insert(earlier);
    }

    /// Runs `work`, and then undoes what it has assigned.
    pub(super) fn with_own_variables<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.shadowed);
        let result = work(self);
        for (name, earlier) in std::mem::replace(&mut self.shadowed, outer) {
            match earlier {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(&name),
            };
        }
        result
    }

    pub(super) fn override_variable(&mut self, name: &str, value: Word) {
        let name = name.trim_end_matches(':');
        self.exported.push(name.to_owned());
        self.store(name, MakeVariable { value, deferred: String::new(), is_fixed: true });
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.variables.contains_key(name) || self.shell.variable(name).is_some()
    }

    pub(super) fn recipe_prefix(&self) -> char {
        let Some(chosen) = self.variables.get(".RECIPEPREFIX") else { return '\t' };
        chosen.value.text.chars().chain(chosen.deferred.chars()).next().unwrap_or('\t')
    }

    pub(super) fn assign(&mut self, name: &str, operator: &str, text: &str) {
        let earlier = self.variables.get(name).map(|it| (**it).clone()).unwrap_or_default();
        let (value, deferred) = match operator {
            _ if earlier.is_fixed => return,
            "?=" if self.is_defined(name) => return,
            "+=" if earlier.deferred.len() < MAX_COMMAND_BYTES => {
                (earlier.value, earlier.deferred + " " + text)
            }
            "=" | "?=" => (Word::default(), text.to_owned()),
            "!=" => (self.function("shell", text), String::new()),
            _ => (self.expand(text), String::new()),
        };
        self.store(name, MakeVariable { value, deferred, is_fixed: false });
    }

    /// The text of a conditional's side, in which a variable that is not defined is empty.
    pub(super) fn expand_defined(&mut self, text: &str) -> Option<String> {
        let parts = self.expand(text).parts();
        let is_variable = |part: &Word| !part.text.contains('(');
        let known = parts.iter().filter(|part| part.is_known()).map(|part| part.text.as_str());
        parts.iter().all(|part| part.is_known() || is_variable(part)).then(|| known.collect())
    }

    pub(super) fn expand(&mut self, mut text: &str) -> Word {
        let mut value = Word::default();
        while let Some((before, after)) = text.split_once('$') {
            value.push(&Word::known(before));
            let Some(first) = after.chars().next() else { return value };
            let mut reference;
            (reference, text) = after.split_at(first.len_utf8());
            if let '(' | '{' = first {
                let closer = if first == '(' { ')' } else { '}' };
                let Some(end) = find_outside_references(text, &[closer]) else {
                    self.shell.give_up("its Makefile has a reference that is not closed");
                    return value;
                };
                reference = &text[..end];
                text = &text[end + 1..];
            }
            self.references += 1 + value.text.len() / 4096;
            if self.depth > 2 * MAX_NESTING || self.references > MAX_REFERENCES {
                if !self.shell.is_exhausted() {
                    self.shell.give_up("its Makefile's variables unfold too far");
                }
                self.references = MAX_REFERENCES;
                return Word::unknown("$(...)");
            }
            self.depth += 1;
            value.push(&if first == '$' { Word::known("$") } else { self.reference(reference) });
            self.depth -= 1;
        }
        value.push(&Word::known(text));
        value
    }

    fn reference(&mut self, reference: &str) -> Word {
        match find_outside_references(reference, &[' ', '\t', ':']).map(|at| reference.split_at(at))
        {
            // `$(FILES:.c=.o)`
            Some((name, change)) if change.starts_with(':') => {
                let (old, new) = change[1..].split_once('=').unwrap_or_default();
                let any = if old.contains('%') { "" } else { "%" };
                self.function("patsubst", &format!("{any}{old},{any}{new},$({name})"))
            }
            Some((name, args)) => self.function(name, args.trim_start()),
            None => {
                let name = self.expand(reference).text;
                let Some(variable) = self.variables.get(&name).cloned() else {
                    return self.shell.variable(&name).unwrap_or_else(|| Word::of_variable(&name));
                };
                Word::join([&variable.value, &self.expand(&variable.deferred)], "")
            }
        }
    }

    fn function(&mut self, name: &str, text: &str) -> Word {
        let unknown = Word::unknown(format!("$({name} ...)"));
        let mut args = Vec::new();
        let mut rest = text;
        while let Some(comma) = find_outside_references(rest, &[',']) {
            args.push(&rest[..comma]);
            rest = &rest[comma + 1..];
        }
        args.push(rest);
        match (name, &args[..]) {
            ("shell", _) => {
                let code = self.expand(text);
                match self.shell.run_child(&code) {
                    Stream::Text(printed) => Word::join(&printed.fields(), " "),
                    Stream::Paths(patterns) => Word::join(&patterns, " "),
                    Stream::Unknown => unknown,
                }
            }
            ("eval", _) => {
                let lines = self.expand(text).text;
                self.evaluated.push(lines);
                Word::default()
            }
            ("info" | "warning" | "error", _) => {
                self.expand(text);
                Word::default()
            }
            ("wildcard" | "strip" | "sort" | "abspath" | "realpath", _) => self.expand(text),
            ("if", [condition, branches @ ..]) => {
                let holds =
                    self.expand_defined(condition).is_none_or(|text| !text.trim().is_empty());
                self.expand(branches.get(usize::from(!holds)).unwrap_or(&""))
            }
            ("call", [function, values @ ..]) => {
                let values: Vec<_> = values.iter().map(|value| self.expand(value)).collect();
                self.with_own_variables(|make| {
                    for (index, value) in values.into_iter().enumerate() {
                        make.set(&(index + 1).to_string(), value);
                    }
                    make.expand(&format!("$({})", function.trim()))
                })
            }
            ("foreach", [variable, list, body @ ..]) => {
                let mut results = Vec::new();
                for item in self.expand(list).fields() {
                    if self.references >= MAX_REFERENCES {
                        break;
                    }
                    self.references += 1;
                    self.set(variable.trim(), item);
                    results.push(self.expand(&body.join(",")));
                }
                Word::join(&results, " ")
            }
            _ => {
                let mut values: Vec<_> = args.iter().map(|arg| self.expand(arg)).collect();
                let names = values.pop().unwrap_or_default().fields();
                let options: Vec<_> = values.iter().map(|value| value.text.as_str()).collect();
                self.references += names.len() * (1 + options.concat().len()) / 256;
                if self.references > MAX_REFERENCES {
                    return self.expand("$()");
                }
                let is_known = names.iter().chain(&values).all(Word::is_known);
                let changed: Option<Vec<_>> =
                    names.iter().map(|it| change_name(name, &options, &it.text)).collect();
                match changed {
                    Some(names) if is_known => Word::known(names.join(" ")),
                    _ => unknown,
                }
            }
        }
    }
}

/// What one of the functions on lists of names makes of `name`.
fn change_name(function: &str, options: &[&str], name: &str) -> Option<String> {
    Some(match (function, options) {
        ("addprefix", [prefix]) => format!("{}{name}", prefix.trim()),
        ("addsuffix", [suffix]) => format!("{name}{}", suffix.trim()),
        ("subst", [old, new]) if !old.is_empty() && name.len() * new.len() < MAX_COMMAND_BYTES => {
            name.replace(old, new)
        }
        ("patsubst", [old, new]) => stem(old.trim(), name)
            .map_or_else(|| name.to_owned(), |stem| new.trim().replacen('%', stem, 1)),
        ("notdir", []) => path::name(name).to_owned(),
        _ => return None,
    })
}

/// Where the first of `marks` is that no brackets hold, and that no backslash quotes.
pub(super) fn find_outside_references(text: &str, marks: &[char]) -> Option<usize> {
    let mut depth = 0_usize;
    let mut previous = ' ';
    text.find(|character| {
        let is_found = depth == 0 && marks.contains(&character) && previous != '\\';
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = character;
        is_found
    })
}
