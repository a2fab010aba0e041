//! Walks a shell command's syntax tree as the shell would run it, without running anything.

mod files;
mod find;
mod heredoc;
mod invocation;
mod network;
mod parse;
mod program;
mod redirect;
mod runner;
mod simple;
mod word;

use std::collections::HashMap;
use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundCommand, CompoundList, CompoundListItem, ExtendedTestExpr,
    ForClauseCommand, Pipeline, SeparatorOperator,
};
use snaffle_event::{Effect, EffectKind, Exit, Origin, Output, WriteMode, path};

pub use parse::{MAX_COMMAND_BYTES, MAX_NESTING};
pub(crate) use word::{Word, unescape};

use crate::Analyzer;

/// The most commands and effects that one call may unfold into, through loops and scripts.
const MAX_STEPS: usize = 4000;
/// The most values of a `for` loop that are followed one by one.
const MAX_UNROLLED: usize = 32;

/// What is known about the data that flows out of a command.
#[derive(Debug, Clone, Default)]
pub(crate) enum Stream {
    #[default]
    Unknown,
    /// Exactly this text.
    Text(Word),
    /// File names that match these patterns.
    Paths(Vec<Word>),
}

impl Stream {
    fn into_text(self) -> Option<Word> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn origin(&self) -> Option<Origin> {
        if let Self::Text(text) = self { text.origin } else { None }
    }
}

/// The state that a subshell copies and throws away.
#[derive(Debug, Clone, Default)]
struct Scope {
    /// `None` after a `cd` to somewhere unknown.
    cwd: Option<String>,
    variables: HashMap<String, Word>,
    /// `$1` and the rest, where they are known.
    arguments: Option<Vec<Word>>,
    errexit: bool,
    pipefail: bool,
    privileged: bool,
    remote: bool,
    /// The program that effects are credited to.
    program: Option<String>,
}

/// An abstract shell that collects effects.
pub(crate) struct Shell<'a> {
    analyzer: Analyzer<'a>,
    scope: Scope,
    effects: Vec<Effect>,
    depth: usize,
    steps: usize,
    /// Where the effects of the innermost simple command begin.
    command_start: usize,
    /// What each `<(...)` prints. The one at index `n` is the file `/dev/fd/n`.
    substituted: Vec<Stream>,
    /// Variables from the environment that have been expanded since the last `exec`.
    expanded: Vec<String>,
    functions: HashMap<String, Rc<CompoundCommand>>,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(analyzer: Analyzer<'a>) -> Self {
        let scope = Scope { cwd: Some(analyzer.site.cwd.clone()), ..Scope::default() };
        Self {
            analyzer,
            scope,
            effects: Vec::new(),
            depth: 0,
            steps: 0,
            command_start: 0,
            substituted: Vec::new(),
            expanded: Vec::new(),
            functions: HashMap::new(),
        }
    }

    /// Analyses the command of a tool call.
    pub(crate) fn run_call(&mut self, command: &str, exit: Exit) {
        self.run_source(command, Stream::Unknown, exit);
    }

    /// The effects, in order.
    pub(crate) fn finish(mut self) -> Vec<Effect> {
        if self.steps > MAX_STEPS {
            self.effects.push(problem(format!("it unfolds into more than {MAX_STEPS} steps")));
        }
        // A file that the same call has read is being transformed, not replaced blindly.
        let mut read = std::collections::HashSet::new();
        for effect in &mut self.effects {
            if matches!(effect.kind, EffectKind::Read | EffectKind::Search) {
                read.extend(effect.path.clone());
            } else if effect.mode == Some(WriteMode::Replace)
                && effect.path.as_ref().is_some_and(|path| read.contains(path))
            {
                effect.mode = Some(WriteMode::Edit);
            }
        }
        for at in 0..self.effects.len() {
            self.effects[at].transient = is_transient(&self.effects, at);
        }
        self.effects
    }

    pub(crate) fn emit(&mut self, mut effect: Effect) {
        if self.step() {
            effect.privileged |= self.scope.privileged;
            effect.program = effect.program.or_else(|| self.scope.program.clone());
            self.effects.push(effect);
        }
    }

    fn step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    /// Runs `walk` one level deeper, unless that is past the limit.
    fn nested(&mut self, walk: impl FnOnce(&mut Self) -> Stream) -> Stream {
        // A wrapper such as `bash -c` takes two levels: the program, and its code.
        if self.depth >= 2 * MAX_NESTING {
            self.emit(problem(parse::too_deep()));
            return Stream::Unknown;
        }
        self.depth += 1;
        let stream = if self.step() { walk(self) } else { Stream::Unknown };
        self.depth -= 1;
        stream
    }

    fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope.clone();
        let result = walk(self);
        self.scope = scope;
        result
    }

    /// Runs a branch that may not be taken. What it changes is unknown afterwards.
    fn maybe(&mut self, walk: impl FnOnce(&mut Self)) {
        let before = self.scope.clone();
        walk(self);
        self.scope.cwd.take_if(|cwd| Some(&*cwd) != before.cwd.as_ref());
        for (name, value) in &mut self.scope.variables {
            if before.variables.get(name).is_some_and(|earlier| earlier != value) {
                *value = Word::unknown(format!("${name}"));
            }
        }
    }

    /// Notes that at most `output` reaches the agent from the effects since `start`.
    fn limit_output(&mut self, start: usize, output: Output) {
        for effect in &mut self.effects[start..] {
            effect.output = effect.output.max(output);
        }
    }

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

    fn list(&mut self, list: &CompoundList, input: Stream, exit: Exit) -> Stream {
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
    fn call_function(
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
    fn set_arguments(&mut self, args: &[Word]) -> Option<Vec<Word>> {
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

/// Whether the effect at `at` deletes what the same call made, or only clears the way for making it.
fn is_transient(effects: &[Effect], at: usize) -> bool {
    let delete = &effects[at];
    let Some(target) = delete.path.as_deref().filter(|_| delete.kind == EffectKind::Delete) else {
        return false;
    };
    let made = |write: &Effect| {
        let is_new =
            write.exists.map_or(write.program.as_deref() == Some("mkdir"), |exists| !exists);
        let top = write.new_folder.as_deref().or(write.path.as_deref());
        write.kind == EffectKind::Write
            && is_new
            && top.is_some_and(|top| path::within(top, target))
    };
    let moved_in =
        effects[..at].iter().any(|effect| effect.kind == EffectKind::Delete && effect.copied);
    (!moved_in && effects[..at].iter().any(made))
        || (delete.exists == Some(false) && effects[at..].iter().any(made))
}

/// Stands for a command that could not be analysed, and so may do anything.
fn problem(cause: String) -> Effect {
    Effect { problem: Some(cause), ..Effect::new(EffectKind::Exec) }
}
