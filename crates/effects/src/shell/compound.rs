//! Walks blocks, conditions, loops and tests.

use brush_parser::ast::{
    CaseClauseCommand, CaseItemPostAction, Command, CompoundCommand, CompoundList,
    ExtendedTestExpr, ForClauseCommand, IfClauseCommand, RedirectList,
};
use snaffle_event::{Effect, EffectKind, Exit, path};

use super::state::{Jump, ShellState};
use super::syntax::masked_unless;
use super::{Shell, Stream, Word};

impl Shell<'_> {
    pub(super) fn command(&mut self, command: &Command, input: Stream, exit: Exit) -> Stream {
        match command {
            Command::Simple(simple) => self.simple(simple, input, exit),
            Command::Compound(compound, redirects) => self.block(compound, redirects, input, exit),
            Command::Function(function) => {
                self.define_function(function);
                Stream::silent()
            }
            Command::ExtendedTest(test, redirects) => {
                self.redirected(self.effects.len(), &listed(redirects), input, |shell, _| {
                    shell.extended_test(&test.expr, exit);
                    Stream::silent()
                })
            }
        }
    }

    pub(super) fn block(
        &mut self,
        compound: &CompoundCommand,
        redirects: &Option<RedirectList>,
        input: Stream,
        exit: Exit,
    ) -> Stream {
        self.redirected(self.effects.len(), &listed(redirects), input, |shell, input| {
            shell.nested(|shell| shell.compound(compound, input, exit))
        })
    }

    fn extended_test(&mut self, test: &ExtendedTestExpr, exit: Exit) {
        let written = test.to_string();
        self.note_tested(&written);
        let mut words = Vec::new();
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(a, b) | ExtendedTestExpr::Or(a, b) => {
                    pending.extend([&**b, &**a]);
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                    pending.push(inner);
                }
                ExtendedTestExpr::UnaryTest(_, word) => words.push(self.expand_one(&word.value)),
                ExtendedTestExpr::BinaryTest(_, a, b) => {
                    words.extend([self.expand_one(&a.value), self.expand_one(&b.value)]);
                }
            }
        }
        let args = written.split(' ').map(|word| word.trim_matches(['"', '\'']).to_owned());
        self.emit(Effect {
            args: args.collect(),
            understood: true,
            probe: true,
            exit,
            ..Effect::new(EffectKind::Exec)
        });
        if let ([folder], Some((before, _))) = (&words[..], written.split_once("-d ")) {
            self.found_folder(folder, before.contains('!'));
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, input: Stream, exit: Exit) -> Stream {
        let masked = masked_unless(false, exit);
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, input, exit),
            CompoundCommand::Subshell(inner) => {
                return self.subshell(|shell| shell.list(&inner.list, input, exit));
            }
            CompoundCommand::Coprocess(inner) => {
                let body = &inner.body;
                self.subshell(|shell| {
                    shell.for_each_state(body, |shell| {
                        shell.command(body, Stream::Unknown, Exit::Background)
                    })
                });
            }
            CompoundCommand::ForClause(clause) => {
                let values = clause.values.iter().flatten();
                let written: Vec<_> = values.map(|word| word.value.as_str()).collect();
                return self.for_each_state(&written.join(" "), |shell| {
                    shell.in_loop(|shell| shell.for_each(clause, &input, masked))
                });
            }
            CompoundCommand::Arithmetic(sum) => {
                let code = &sum.expr.value;
                // To `dash`, `((a b))` is a command in two subshells.
                if self.state.options.posix && is_command(code) {
                    return self
                        .subshell(|shell| shell.run_in_place(&Word::known(code), input, exit));
                }
                self.arithmetic(code);
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                for sum in [&clause.initializer, &clause.condition, &clause.updater] {
                    sum.iter().for_each(|sum| self.arithmetic(&sum.value));
                }
                self.in_loop(|shell| {
                    shell.until_stable(|shell| shell.round(&clause.body.list, &input, masked));
                });
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                let is_until = matches!(compound, CompoundCommand::UntilClause(_));
                self.in_loop(|shell| {
                    shell.until_stable(|shell| {
                        let mut last = shell.condition(&clause.0, &input, masked);
                        if is_until {
                            std::mem::swap(&mut shell.state, &mut last);
                        }
                        shell.jumps.push((Jump::Break, last));
                        shell.round(&clause.1.list, &input, masked);
                    });
                });
            }
            CompoundCommand::CaseClause(clause) => return self.case(clause, &input, masked),
            CompoundCommand::IfClause(clause) => return self.branch(clause, &input, masked),
        }
        Stream::Unknown
    }

    /// Runs a condition, and gives the state if it fails.
    fn condition(&mut self, list: &CompoundList, input: &Stream, exit: Exit) -> ShellState {
        let outer = std::mem::replace(&mut self.state.is_tested, true);
        self.list(list, input.clone(), exit);
        self.state.set_tested(outer);
        let failed = self.state.take_failure();
        ShellState { by_mishap: self.state.by_mishap, ..failed }
    }

    fn branch(&mut self, clause: &IfClauseCommand, input: &Stream, exit: Exit) -> Stream {
        let start = self.effects.len();
        let elses = clause.elses.iter().flatten();
        let branches = [(Some(&clause.condition), &clause.then)]
            .into_iter()
            .chain(elses.map(|branch| (branch.condition.as_ref(), &branch.body)));
        let mut ends = Vec::new();
        let mut streams = vec![Stream::Unknown];
        for (condition, body) in branches {
            let otherwise = match condition {
                Some(condition) => self.condition(condition, input, exit),
                None => ShellState { has_ended: true, ..self.state.clone() },
            };
            streams.push(self.list(body, input.clone(), exit));
            ends.push(std::mem::replace(&mut self.state, otherwise));
        }
        self.join(ends);
        if clause.elses.is_none() {
            self.spare_existing(start, true);
        }
        Stream::concat(streams)
    }

    fn case(&mut self, clause: &CaseClauseCommand, input: &Stream, exit: Exit) -> Stream {
        self.note_tested(&clause.value.value);
        self.expand_one(&clause.value.value);
        let mut ends = Vec::new();
        let mut streams = vec![Stream::Unknown];
        for case in &clause.cases {
            for pattern in &case.patterns {
                self.expand_one(&pattern.value);
            }
            let mut unmatched = self.state.clone();
            streams.extend(case.cmd.iter().map(|body| self.list(body, input.clone(), exit)));
            if matches!(case.post_action, CaseItemPostAction::ExitCase) {
                unmatched.has_ended |= case.patterns.iter().any(|pattern| pattern.value == "*");
                ends.push(std::mem::replace(&mut self.state, unmatched));
            } else {
                self.state.merge(unmatched);
            }
        }
        self.join(ends);
        Stream::concat(streams)
    }

    /// Merges the states at the ends of some branches with the present one. The first is the main one.
    pub(super) fn join(&mut self, ends: Vec<ShellState>) {
        ends.into_iter().rev().for_each(|end| self.state.merge_as_main(end));
    }

    fn for_each(&mut self, clause: &ForClauseCommand, input: &Stream, exit: Exit) -> Stream {
        let values: Vec<_> = match &clause.values {
            Some(words) => words.iter().flat_map(|word| self.expand(&word.value)).collect(),
            None => self.expand("\"$@\""),
        };
        let name = &clause.variable_name;
        if values.is_empty() {
            // The list may only seem empty, so the body is still read.
            self.subshell(|shell| {
                shell.state.variables.forget(name);
                shell.round(&clause.body.list, input, exit)
            });
        }
        let mut streams = Vec::new();
        for value in values {
            if !self.step() {
                break;
            }
            let mut round = |shell: &mut Self| {
                shell.state.variables.insert(name, value.clone());
                streams.push(shell.round(&clause.body.list, input, exit));
            };
            if value.is_known() && !path::has_wildcard(&value.text) {
                round(self);
            } else {
                self.state.variables.insert(name, value.clone());
                self.until_stable(round);
            }
        }
        Stream::concat(streams)
    }

    fn in_loop<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.state.in_loop, true);
        let first = self.jumps.len();
        let result = walk(self);
        self.merge_jumps(first, Jump::Break);
        self.state.in_loop = outer;
        result
    }

    fn round(&mut self, body: &CompoundList, input: &Stream, exit: Exit) -> Stream {
        let first = self.jumps.len();
        let stream = self.list(body, input.clone(), exit);
        let may_jump = self.jumps.len() > first;
        self.merge_jumps(first, Jump::Continue);
        self.state.ignore_status();
        if may_jump { Stream::concat(vec![stream, Stream::Unknown]) } else { stream }
    }

    /// Adds the states at the jumps of this kind since the one at `first`.
    pub(super) fn merge_jumps(&mut self, first: usize, kind: Jump) {
        for (jump, state) in self.jumps.split_off(first) {
            if jump == kind {
                self.state.merge(state);
            } else {
                self.jumps.push((jump, state));
            }
        }
    }
}

fn listed(redirects: &Option<RedirectList>) -> Vec<&brush_parser::ast::IoRedirect> {
    redirects.iter().flat_map(|list| &list.0).collect()
}

/// Whether what stands between `((` and `))` reads as a program with arguments, and not as a sum.
fn is_command(code: &str) -> bool {
    let mut words = code.split_whitespace();
    let is_program = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    let is_operator = |word: &str| word.chars().all(|c| "+-*/%<>=!&|^?:,".contains(c));
    words.next().is_some_and(is_program) && words.next().is_some_and(|word| !is_operator(word))
}
