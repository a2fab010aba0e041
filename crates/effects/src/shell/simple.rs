//! Expands a simple command's assignments, words and redirections, and runs it.

use brush_parser::ast::{CommandPrefixOrSuffixItem as Item, SimpleCommand, SubshellCommand};
use snaffle_event::{Exit, Output};

use super::program::declares_variables;
use super::{Shell, Stream, Word};

impl Shell<'_> {
    pub(super) fn simple(&mut self, command: &SimpleCommand, input: Stream, exit: Exit) -> Stream {
        let start = self.effects.len();
        let (mut words, mut redirects, mut assigned) = (Vec::new(), Vec::new(), Vec::new());
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => assigned.push(self.assignment(assignment)),
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
            if command.word_or_name.is_none() {
                self.scope.variables.extend(assigned.drain(..));
            }
        }
        words.extend(command.word_or_name.iter().flat_map(|word| self.expand(&word.value)));
        let declares = words.first().is_some_and(|name| declares_variables(&name.text));
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if declares => {
                    let (name, value) = self.assignment(assignment);
                    self.scope.variables.insert(name, value);
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    words.extend(self.expand(&word.value))
                }
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::ProcessSubstitution(_, inner) => {
                    let printed = self.substitute_process(inner);
                    words.push(Word::known(format!("/dev/fd/{}", self.substituted.len())));
                    self.substituted.push(printed);
                }
            }
        }
        // What a substitution prints becomes an argument, which the agent sees only if it is echoed.
        if !words
            .first()
            .is_some_and(|name| matches!(&*name.text, "echo" | "printf" | "cat" | "diff"))
        {
            self.limit_output(start, Output::Hidden);
        }
        self.redirected(start, &redirects, input, |shell, input| {
            shell.command_start = start;
            if assigned.is_empty() {
                return shell.run(&words, input, exit);
            }
            shell.subshell(|shell| {
                shell.scope.variables.extend(assigned);
                shell.run(&words, input, exit)
            })
        })
    }

    /// What `<(...)` prints.
    pub(super) fn substitute_process(&mut self, inner: &SubshellCommand) -> Stream {
        self.nested(|shell| {
            shell.subshell(|shell| shell.list(&inner.list, Stream::Unknown, Exit::Masked))
        })
    }
}
