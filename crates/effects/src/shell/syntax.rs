//! Walks the syntax tree: lists, pipelines, blocks, loops and functions.

use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundCommand, CompoundList, CompoundListItem, ExtendedTestExpr,
    ForClauseCommand, Pipeline, SeparatorOperator,
};
use snaffle_event::{Effect, EffectKind, Exit, Output};

use super::{MAX_UNROLLED, Shell, Stream, Word, parse, problem};

impl Shell<'_> {
    pub(crate) fn run_source(&mut self, source: &str, input: Stream, exit: Exit) -> Stream {
        self.nested(|shell| match parse::parse(source) {
            Ok(program) => {
                let items: Vec<_> =
                    program.complete_commands.iter().flat_map(|list| &list.0).collect();
                shell.items(&items, input, exit)
            }
            Err(cause) => {
                shell.emit(problem(cause));
                Stream::Unknown
            }
        })
    }

    pub(super) fn list(&mut self, list: &CompoundList, input: Stream, exit: Exit) -> Stream {
        self.items(&list.0.iter().collect::<Vec<_>>(), input, exit)
    }

    fn items(&mut self, items: &[&CompoundListItem], input: Stream, exit: Exit) -> Stream {
        let mut stream = Stream::Unknown;
        for (index, CompoundListItem(chain, separator)) in items.iter().enumerate() {
            let exit = match separator {
                SeparatorOperator::Async => Exit::Background,
                SeparatorOperator::Sequence => {
                    masked_unless(index + 1 == items.len() || self.scope.errexit, exit)
                }
            };
            stream = self.chain(chain, input.clone(), exit);
        }
        if items.len() == 1 { stream } else { Stream::Unknown }
    }

    fn chain(&mut self, chain: &AndOrList, input: Stream, exit: Exit) -> Stream {
        // Only what follows the last `||`, and is not its alternative, must pass for the chain to pass.
        let last_or = chain
            .additional
            .iter()
            .rposition(|link| matches!(link, AndOr::Or(next) if !is_exit(next)));
        let start = self.effects.len();
        let mut stream = self.pipeline(&chain.first, input, masked_unless(last_or.is_none(), exit));
        for (index, link) in chain.additional.iter().enumerate() {
            let (AndOr::And(next) | AndOr::Or(next)) = link;
            let exit = masked_unless(last_or.is_none_or(|or| index > or), exit);
            match link {
                AndOr::And(_) => stream = self.pipeline(next, Stream::Unknown, exit),
                AndOr::Or(_) => {
                    self.maybe(|shell| drop(shell.pipeline(next, Stream::Unknown, exit)))
                }
            }
        }
        if let Some(link) = chain.additional.first() {
            self.spare_existing(start, matches!(link, AndOr::And(_)));
        }
        stream
    }

    fn pipeline(&mut self, pipeline: &Pipeline, mut stream: Stream, exit: Exit) -> Stream {
        let exit = masked_unless(!pipeline.bang, exit);
        if let [only] = &pipeline.seq[..] {
            return self.command(only, stream, exit);
        }
        let start = self.effects.len();
        for (index, command) in pipeline.seq.iter().enumerate() {
            let exit = masked_unless(index + 1 == pipeline.seq.len() || self.scope.pipefail, exit);
            let stage = self.effects.len();
            let origin = stream.origin();
            stream = match (self.subshell(|shell| shell.command(command, stream, exit)), origin) {
                // A download that has been through a filter is still a download.
                (Stream::Unknown, Some(origin)) => Stream::Text(Word::from_origin(origin)),
                (printed, _) => printed,
            };
            if self.effects[stage..].iter().any(crate::address::leaves_machine) {
                self.mark_sent(start..stage);
            }
            let reader =
                (stage..self.effects.len()).find(|&at| self.effects[at].kind == EffectKind::Exec);
            let passes = reader.map_or(Output::Selected, |reader| self.passes(reader));
            for earlier in &mut self.effects[start..stage] {
                earlier.output = earlier.output.max(passes);
                earlier.piped_to = earlier.piped_to.or(reader);
            }
        }
        stream
    }

    /// How much of its input the `exec` at `reader` lets the agent see.
    fn passes(&self, reader: usize) -> Output {
        let run = &self.effects[reader];
        let entries = self.analyzer.catalog.entries(run.program.as_deref().unwrap_or_default());
        let is_understood = self.effects[reader..]
            .iter()
            .all(|effect| effect.kind != EffectKind::Exec || effect.understood);
        let otherwise = if is_understood { Output::Selected } else { Output::Consumed };
        entries.iter().find_map(|entry| entry.passes).unwrap_or(otherwise).max(run.output)
    }

    fn command(&mut self, command: &Command, input: Stream, exit: Exit) -> Stream {
        match command {
            Command::Simple(simple) => self.simple(simple, input, exit),
            Command::Compound(compound, redirects) => {
                let redirects: Vec<_> = redirects.iter().flat_map(|list| &list.0).collect();
                self.redirected(self.effects.len(), &redirects, input, |shell, input| {
                    shell.nested(|shell| shell.compound(compound, input, exit))
                })
            }
            Command::Function(function) => {
                self.functions
                    .insert(function.fname.value.clone(), Rc::new(function.body.0.clone()));
                Stream::Unknown
            }
            Command::ExtendedTest(test, _) => {
                self.test(&test.expr);
                let args = test
                    .expr
                    .to_string()
                    .split(' ')
                    .map(|word| word.trim_matches(['"', '\'']).to_owned())
                    .collect();
                self.emit(Effect {
                    args,
                    understood: true,
                    probe: true,
                    exit,
                    ..Effect::new(EffectKind::Exec)
                });
                Stream::Unknown
            }
        }
    }

    /// Runs the shell function `name`, if there is one. While it runs, its name means the program.
    pub(super) fn call_function(
        &mut self,
        name: &str,
        args: &[Word],
        input: &Stream,
        exit: Exit,
    ) -> Option<Stream> {
        let (name, body) = self.functions.remove_entry(name)?;
        let outer = self.set_arguments(args);
        let start = self.effects.len();
        let stream = self.nested(|shell| shell.compound(&body, input.clone(), exit));
        if self.effects[start..]
            .iter()
            .filter(|effect| {
                effect.program.as_ref() == Some(&name) && effect.exit == Exit::Background
            })
            .count()
            > 1
        {
            self.emit(problem("it starts copies of itself without end".to_owned()));
        }
        self.scope.arguments = outer;
        self.functions.insert(name, body);
        Some(stream)
    }

    /// Sets `$1` and the rest, and gives what they were.
    pub(super) fn set_arguments(&mut self, args: &[Word]) -> Option<Vec<Word>> {
        self.scope.arguments.replace(args.to_vec())
    }

    fn test(&mut self, test: &ExtendedTestExpr) {
        let mut pending = vec![test];
        while let Some(test) = pending.pop() {
            match test {
                ExtendedTestExpr::And(a, b) | ExtendedTestExpr::Or(a, b) => {
                    pending.extend([&**b, &**a])
                }
                ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                    pending.push(inner)
                }
                ExtendedTestExpr::UnaryTest(_, word) => drop(self.expand(&word.value)),
                ExtendedTestExpr::BinaryTest(_, a, b) => {
                    drop((self.expand(&a.value), self.expand(&b.value)))
                }
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, input: Stream, exit: Exit) -> Stream {
        let masked = masked_unless(false, exit);
        let mut lists = Vec::new();
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, input, exit),
            CompoundCommand::Subshell(inner) => {
                return self.subshell(|shell| shell.list(&inner.list, input, exit));
            }
            CompoundCommand::Coprocess(inner) => {
                return self.command(&inner.body, input, Exit::Background);
            }
            CompoundCommand::ForClause(clause) => self.for_each(clause, masked),
            CompoundCommand::Arithmetic(sum) => drop(self.expand_text(&sum.expr.value)),
            CompoundCommand::ArithmeticForClause(clause) => lists.push(&clause.body.list),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                lists.extend([&clause.0, &clause.1.list]);
            }
            CompoundCommand::CaseClause(clause) => {
                self.expand(&clause.value.value);
                lists.extend(clause.cases.iter().filter_map(|case| case.cmd.as_ref()));
            }
            CompoundCommand::IfClause(clause) => {
                lists.extend([&clause.condition, &clause.then]);
                for branch in clause.elses.iter().flatten() {
                    lists.extend(branch.condition.iter().chain([&branch.body]));
                }
            }
        }
        let start = self.effects.len();
        for list in lists {
            self.maybe(|shell| drop(shell.list(list, input.clone(), masked)));
        }
        if matches!(compound, CompoundCommand::IfClause(clause) if clause.elses.is_none()) {
            self.spare_existing(start, true);
        }
        Stream::Unknown
    }

    fn for_each(&mut self, clause: &ForClauseCommand, exit: Exit) {
        let mut values: Vec<_> =
            clause.values.iter().flatten().flat_map(|word| self.expand(&word.value)).collect();
        values.dedup();
        if values.is_empty() || values.len() > MAX_UNROLLED {
            values = vec![Word::unknown(format!("${}", clause.variable_name))];
        }
        for value in values {
            self.scope.variables.insert(clause.variable_name.clone(), value);
            self.list(&clause.body.list, Stream::Unknown, exit);
        }
    }
}

fn masked_unless(reported: bool, exit: Exit) -> Exit {
    if reported { exit } else { exit.max(Exit::Masked) }
}

/// Whether this is `exit` with a failing status, which after `||` passes a failure on.
fn is_exit(pipeline: &Pipeline) -> bool {
    let text = pipeline.to_string();
    text.split_whitespace().next() == Some("exit") && text.trim() != "exit 0"
}
