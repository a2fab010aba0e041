//! Expands a simple command's assignments, words and redirections, and runs it.

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item,
    ProcessSubstitutionKind, SimpleCommand, SubshellCommand,
};
use snaffle_event::{Exit, Output};

use super::branches::names;
use super::builtin::is_declaration;
use super::state::LastStatus;
use super::{Shell, Stream, Word};

impl Shell<'_> {
    pub(super) fn simple(&mut self, command: &SimpleCommand, input: Stream, exit: Exit) -> Stream {
        let start = self.effects.len();
        let mut redirects = Vec::new();
        let mut assignments = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => assignments.push(assignment),
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        let mut words: Vec<_> =
            command.word_or_name.iter().flat_map(|word| self.expand(&word.value)).collect();
        let name = words.first().map(|name| name.text.clone()).unwrap_or_default();
        if matches!(&*name, "[" | "test") {
            self.note_tested(&command.to_string());
        }
        let mut declared = Vec::new();
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if is_declaration(&name) => {
                    declared.push(self.assignment(assignment));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.expand(&word.value));
                }
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::ProcessSubstitution(kind, inner) => {
                    // What `tee >(sh)` writes is its own input.
                    let is_sink = matches!(kind, ProcessSubstitutionKind::Write);
                    let given = if is_sink { input.clone() } else { Stream::Unknown };
                    let printed = self.substitute_process(inner, given);
                    words.push(Word::known(format!("/dev/fd/{}", self.substituted.len())));
                    self.substituted.push(printed);
                }
            }
        }
        for (variable, items) in declared {
            self.declare(&name, &words, &variable, Some(items));
        }
        // Assignments before a command hold only while it runs, and its redirections do not see them.
        let mut assigned = Vec::new();
        let before =
            (!words.is_empty() && !assignments.is_empty()).then(|| self.state.variables.clone());
        for assignment in assignments {
            let (variable, items) = self.assignment(assignment);
            self.state.variables.insert_items(&variable, items.clone());
            if let Some(assigned) = self.state.variables.edit(&variable) {
                assigned.accumulates =
                    assignment.append || mentions(&assignment.value.to_string(), &variable);
            }
            if self.state.options.allexport {
                self.state.variables.export(&variable);
            }
            assigned.push((variable, items));
        }
        if let Some(before) = &before {
            self.state.variables = before.clone();
        }
        // What a substitution prints becomes an argument, which the agent sees only if it is echoed.
        if !matches!(&*name, "echo" | "printf" | "cat" | "diff") {
            self.limit_output(start, Output::Hidden);
        }
        if words.is_empty() && redirects.is_empty() && self.effects.len() == start {
            self.state.status = LastStatus::Passes;
        }
        self.redirected(start, &redirects, input, |shell, input| {
            shell.command_start = start;
            let Some(before) = before else { return shell.run_words(&words, input, exit) };
            for (variable, items) in &assigned {
                shell.state.variables.insert_items(variable, items.clone());
                shell.state.variables.export(variable);
            }
            let stream = shell.run_words(&words, input, exit);
            for (variable, _) in assigned {
                let earlier = before.0.get(&variable).cloned();
                if let LastStatus::Fails(failed) = &mut shell.state.status {
                    failed.variables.restore(&variable, earlier.clone());
                }
                shell.state.variables.restore(&variable, earlier);
            }
            stream
        })
    }

    fn run_words(&mut self, words: &[Word], input: Stream, exit: Exit) -> Stream {
        self.run_function(words, &input, exit)
            .unwrap_or_else(|| self.run_command(words, input, exit))
    }

    /// The variable that is assigned, and its items afterwards.
    fn assignment(&mut self, assignment: &Assignment) -> (String, Vec<Word>) {
        let (name, index) = match &assignment.name {
            AssignmentName::VariableName(name) => (name, Some(0)),
            AssignmentName::ArrayElementName(name, index) => (name, self.index(index)),
        };
        let mut items = self.items_of(name).unwrap_or_default();
        match &assignment.value {
            AssignmentValue::Scalar(word) => {
                let value = self.expand_one(&word.value);
                match index.and_then(|index| items.get_mut(index)) {
                    Some(item) if assignment.append => item.push(&value),
                    Some(item) => *item = value,
                    None => items.push(value),
                }
            }
            AssignmentValue::Array(elements) => {
                if !assignment.append {
                    items.clear();
                }
                for (key, word) in elements {
                    key.iter().for_each(|key| drop(self.expand_one(&key.value)));
                    items.extend(self.expand(&word.value));
                }
            }
        }
        (name.clone(), items)
    }

    /// Runs `<(...)` or `>(...)`, and gives what it prints.
    pub(super) fn substitute_process(&mut self, inner: &SubshellCommand, input: Stream) -> Stream {
        self.nested(|shell| shell.subshell(|shell| shell.list(&inner.list, input, Exit::Masked)))
    }
}

/// Whether `written` expands the variable `name`.
fn mentions(written: &str, name: &str) -> bool {
    written.split('$').skip(1).any(|expansion| names(expansion).next() == Some(name))
}
