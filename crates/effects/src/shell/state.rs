//! The state of a shell: its folder, variables, functions and options.
//!
//! Where a command may have gone either way, the states are merged. The folder and each variable then
//! have one main value, and others that they may have instead.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::Word;
use super::function::Function;

/// With more values than this, those of a variable that accumulates are no longer kept apart.
const MAX_PARTIAL_VALUES: usize = 4;

/// The most folders that are told apart, of those that a failure may have left the shell in.
const MAX_STRAY_FOLDERS: usize = 4;

/// The state that a subshell copies and throws away.
#[derive(Debug, Clone, Default)]
pub(super) struct ShellState {
    /// `None` after a `cd` to somewhere unknown.
    pub(super) cwd: Option<String>,
    pub(super) other_cwds: Vec<Alternative<String>>,
    /// Folders that a test has found to exist.
    pub(super) found_folders: Vec<String>,
    pub(super) variables: Variables,
    /// What `local` has hidden in the innermost function.
    pub(super) hidden: Vec<(String, Option<Rc<Variable>>)>,
    /// `$1` and the rest, where they are known.
    pub(super) arguments: Option<Vec<Word>>,
    /// `$0`, where it is known.
    pub(super) script_name: Option<Word>,
    pub(super) functions: BTreeMap<String, Function>,
    pub(super) options: ShellOptions,
    pub(super) status: LastStatus,
    /// The command's status is being tested, as by `if`.
    pub(super) is_tested: bool,
    pub(super) in_loop: bool,
    pub(super) in_function: bool,
    /// No run gets here, as after `exit`. The commands that follow are still read.
    pub(super) has_ended: bool,
    /// A run gets here only if something has gone wrong, such as a `cd`.
    pub(super) by_mishap: bool,
    pub(super) privileged: bool,
    pub(super) remote: bool,
    /// The program that effects are credited to.
    pub(super) program: Option<String>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ShellOptions {
    pub(super) errexit: bool,
    pub(super) pipefail: bool,
    pub(super) nounset: bool,
    pub(super) allexport: bool,
    /// The shell may be one without Bash's extensions, such as `dash`.
    pub(super) posix: bool,
}

/// How the last command may have ended.
#[derive(Debug, Clone, Default)]
pub(super) enum LastStatus {
    /// It leaves the same state whether it passes or fails.
    #[default]
    Either,
    Passes,
    /// If it fails, it leaves this state instead.
    Fails(Box<ShellState>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Jump {
    Break,
    Continue,
    Return,
}

/// A value that something may have in place of its main one.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Alternative<T> {
    /// `None` is an unknown folder, or a variable that was never assigned.
    pub(super) value: Option<T>,
    /// It has this value only if something has gone wrong.
    pub(super) by_mishap: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Variable {
    /// An array's items, a plain variable's one value, or nothing after `unset`.
    pub(super) items: Vec<Word>,
    pub(super) others: Vec<Alternative<Vec<Word>>>,
    pub(super) is_exported: bool,
    /// It has been given a value that is made from its own.
    pub(super) accumulates: bool,
}

/// The variables that the command has assigned.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Variables(pub(super) BTreeMap<String, Rc<Variable>>);

impl Variables {
    pub(super) fn get(&self, name: &str) -> Option<&Variable> {
        self.0.get(name).map(|variable| &**variable)
    }

    pub(super) fn insert(&mut self, name: &str, value: Word) {
        self.insert_items(name, vec![value]);
    }

    pub(super) fn insert_items(&mut self, name: &str, items: Vec<Word>) {
        let is_exported = self.get(name).is_some_and(|variable| variable.is_exported);
        let accumulates = self.get(name).is_some_and(|variable| variable.accumulates);
        let variable = Variable { items, others: Vec::new(), is_exported, accumulates };
        self.0.insert(name.to_owned(), Rc::new(variable));
    }

    pub(super) fn insert_exported(&mut self, name: &str, value: Word) {
        self.insert(name, value);
        self.export(name);
    }

    /// Notes that the variable now has a value that cannot be known.
    pub(super) fn forget(&mut self, name: &str) {
        self.insert(name, Word::of_variable(name));
    }

    pub(super) fn edit(&mut self, name: &str) -> Option<&mut Variable> {
        self.0.get_mut(name).map(Rc::make_mut)
    }

    pub(super) fn export(&mut self, name: &str) {
        if let Some(variable) = self.edit(name) {
            variable.is_exported = true;
        }
    }

    /// Puts back what a variable was before it was hidden.
    pub(super) fn restore(&mut self, name: &str, earlier: Option<Rc<Variable>>) {
        match earlier {
            Some(variable) => self.0.insert(name.to_owned(), variable),
            None => self.0.remove(name),
        };
    }

    fn merge(&mut self, mut other: Self, by_mishap: bool) {
        let unassigned = Alternative { value: None, by_mishap: true };
        for (name, own) in &mut self.0 {
            match other.0.remove(name) {
                Some(theirs) if Rc::ptr_eq(own, &theirs) => {}
                Some(theirs) => Rc::make_mut(own).merge(name, &theirs, by_mishap),
                None => add(&mut Rc::make_mut(own).others, unassigned.clone()),
            }
        }
        for (name, mut theirs) in other.0 {
            add(&mut Rc::make_mut(&mut theirs).others, unassigned.clone());
            self.0.insert(name, theirs);
        }
    }
}

impl Variable {
    fn merge(&mut self, name: &str, other: &Self, by_mishap: bool) {
        self.is_exported &= other.is_exported;
        let main = Alternative { value: Some(other.items.clone()), by_mishap };
        for mut value in std::iter::once(main).chain(other.others.iter().cloned()) {
            value.by_mishap |= by_mishap;
            if value.value.as_ref() != Some(&self.items) {
                add(&mut self.others, value);
            }
        }
        self.accumulates |= other.accumulates;
        if self.accumulates && self.others.len() > MAX_PARTIAL_VALUES {
            self.collapse_values(name);
        }
    }

    /// A list that may grow in each round of a loop has too many values to follow. They are replaced by two:
    /// one that holds the terms of them all, and one that is unknown.
    fn collapse_values(&mut self, name: &str) {
        let others = std::mem::take(&mut self.others).into_iter().filter_map(|other| other.value);
        let mut values: Vec<_> = others.chain([std::mem::take(&mut self.items)]).collect();
        values.sort_by_key(|items| items.iter().map(|item| item.text.len()).sum::<usize>());
        self.items = values.pop().unwrap_or_default();
        let terms =
            |items: &[Word]| items.iter().cloned().flat_map(Word::fields).collect::<Vec<_>>();
        let mut seen: HashSet<_> = terms(&self.items).into_iter().map(|term| term.text).collect();
        let mut missing = terms(&values.concat());
        missing.retain(|term| seen.insert(term.text.clone()));
        match &mut self.items[..] {
            [text] if !missing.is_empty() => {
                *text = Word::join([&*text].into_iter().chain(&missing), " ")
            }
            _ => self.items.extend(missing),
        }
        let unknown = vec![Word::of_variable(name)];
        self.others.push(Alternative { value: Some(unknown), by_mishap: true });
    }
}

impl<T> Alternative<T> {
    /// A value that it may have though nothing has gone wrong.
    pub(super) fn usual(value: T) -> Self {
        Self { value: Some(value), by_mishap: false }
    }
}

/// Adds `new` to `others`. A value that also arises without a mishap counts as a usual one.
pub(super) fn add<T: PartialEq>(others: &mut Vec<Alternative<T>>, new: Alternative<T>) {
    match others.iter_mut().find(|known| known.value == new.value) {
        Some(known) => known.by_mishap &= new.by_mishap,
        None => others.push(new),
    }
}

impl ShellState {
    /// Makes this the state of a new shell that the present one starts.
    pub(super) fn start_child(&mut self) {
        self.variables.0.remove("IFS");
        // A variable that is not exported arrives only if the environment had it already.
        for variable in self.variables.0.values_mut().filter(|variable| !variable.is_exported) {
            add(&mut Rc::make_mut(variable).others, Alternative { value: None, by_mishap: true });
        }
        self.functions.values_mut().for_each(|function| function.is_certain = false);
        self.arguments = Some(Vec::new());
        self.script_name = None;
        self.options = ShellOptions { posix: true, ..ShellOptions::default() };
        self.status = LastStatus::Either;
        self.is_tested = false;
        self.in_loop = false;
        self.in_function = false;
    }

    pub(super) fn set_tested(&mut self, is_tested: bool) {
        self.is_tested = is_tested;
        if let LastStatus::Fails(failed) = &mut self.status {
            failed.is_tested = is_tested;
        }
    }

    /// The state if the last command has failed. What remains is the state if it has passed.
    pub(super) fn take_failure(&mut self) -> Self {
        match std::mem::take(&mut self.status) {
            LastStatus::Either => self.clone(),
            LastStatus::Passes => Self { has_ended: true, ..self.clone() },
            LastStatus::Fails(failed) => *failed,
        }
    }

    /// Goes on whether the last command has passed or failed.
    pub(super) fn ignore_status(&mut self) {
        if let LastStatus::Fails(failed) = std::mem::take(&mut self.status) {
            self.merge(*failed);
        }
    }

    /// Adds a state that the shell may be in instead.
    pub(super) fn merge(&mut self, mut other: Self) {
        self.ignore_status();
        other.ignore_status();
        if (self.has_ended, self.by_mishap) > (other.has_ended, other.by_mishap) {
            std::mem::swap(self, &mut other);
        }
        if other.has_ended && !self.has_ended {
            return;
        }
        let by_mishap = other.by_mishap && !self.by_mishap;
        for mut cwd in
            [Alternative { value: other.cwd, by_mishap }].into_iter().chain(other.other_cwds)
        {
            cwd.by_mishap |= by_mishap;
            if cwd.value != self.cwd {
                add(&mut self.other_cwds, cwd);
            }
        }
        // Each `cd` in a loop may fail, and the ways to go astray multiply. The later ones count as unknown.
        let mut mishaps = 0;
        self.other_cwds.retain(|cwd| {
            mishaps += usize::from(cwd.by_mishap && cwd.value.is_some());
            !cwd.by_mishap || cwd.value.is_none() || mishaps <= MAX_STRAY_FOLDERS
        });
        if mishaps > MAX_STRAY_FOLDERS {
            add(&mut self.other_cwds, Alternative { value: None, by_mishap: true });
        }
        self.found_folders.retain(|folder| other.found_folders.contains(folder));
        self.variables.merge(other.variables, by_mishap);
        if self.arguments != other.arguments {
            self.arguments = None;
        }
        for (name, function) in &mut self.functions {
            function.merge(other.functions.remove(name));
        }
        for (name, mut function) in other.functions {
            function.merge(None);
            self.functions.insert(name, function);
        }
        self.options.errexit &= other.options.errexit;
        self.options.pipefail &= other.options.pipefail;
        self.options.nounset &= other.options.nounset;
        self.options.allexport &= other.options.allexport;
    }

    /// As [`merge`](Self::merge), but the values of `main` become the main ones.
    pub(super) fn merge_as_main(&mut self, main: Self) {
        let other = std::mem::replace(self, main);
        self.merge(other);
    }

    /// Whether a command would mean the same in both states.
    pub(super) fn reads_like(&self, other: &Self) -> bool {
        self.cwd == other.cwd
            && self.other_cwds == other.other_cwds
            && self.variables == other.variables
            && self.arguments == other.arguments
            && self.functions.keys().eq(other.functions.keys())
    }
}
