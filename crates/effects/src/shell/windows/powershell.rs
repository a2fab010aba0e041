//! Follows PowerShell's statements and expressions.

use std::collections::HashMap;

use snaffle_event::{EffectKind, Exit, Output, path};

use super::Call;
use super::arguments::Argument;
use super::syntax::{self, Block, Node, Segment, Statement};

use crate::shell::syntax::masked_unless;
use crate::shell::{MAX_NESTING, MAX_STEPS, Shell, Stream, UNKNOWN_OUTPUT, Word};

/// Members that give the same path or text. An index has no name, and may be that of any item.
const KEEP_THE_VALUE: [&str; 8] =
    ["", "fullname", "path", "name", "pspath", "content", "tostring", "trim"];

#[derive(Debug, Clone)]
pub(super) enum Object {
    /// A list, or one item. A variable that a branch may have assigned holds each value that it may have.
    Items(Vec<Word>),
    Script(Block),
    Table(Vec<(String, Vec<Word>)>),
}

impl Object {
    pub(super) fn one(word: Word) -> Self {
        Self::Items(vec![word])
    }

    pub(super) fn items(self) -> Vec<Word> {
        match self {
            Self::Items(items) => items,
            Self::Script(_) => vec![Word::unknown("{...}")],
            Self::Table(entries) => entries.into_iter().flat_map(|(_, items)| items).collect(),
        }
    }
}

pub(super) struct PowerShell<'s, 'a> {
    pub(super) shell: &'s mut Shell<'a>,
    pub(super) variables: HashMap<String, Object>,
    pub(super) functions: HashMap<String, Block>,
    pub(super) aliases: HashMap<String, Word>,
    /// The arguments of the function or script that is running.
    pub(super) arguments: Vec<Argument>,
    /// What the statement at hand assigns may be skipped.
    pub(super) is_conditional: bool,
    depth: usize,
}

pub(super) fn run(shell: &mut Shell, code: &Word, args: &[Word], exit: Exit) -> Stream {
    let mut powershell = PowerShell {
        shell,
        variables: HashMap::from([("args".to_owned(), Object::Items(args.to_vec()))]),
        functions: HashMap::new(),
        aliases: HashMap::new(),
        arguments: args.iter().map(Argument::of_text).collect(),
        is_conditional: false,
        depth: 0,
    };
    as_stream(powershell.run_text(code, exit).items())
}

pub(super) fn as_stream(items: Vec<Word>) -> Stream {
    let is_pattern = |item: &Word| path::has_wildcard(&item.text) && !item.text.contains(' ');
    match &items[..] {
        [] => Stream::Unknown,
        [only] if !only.is_known() && only.origin.is_none() => Stream::Unknown,
        _ if items.iter().any(is_pattern) => Stream::Paths(items),
        _ => Stream::Text(Word::join(&items, "\n")),
    }
}

impl PowerShell<'_, '_> {
    pub(super) fn run_text(&mut self, code: &Word, exit: Exit) -> Object {
        match syntax::parse(&self.shell.as_source(code)) {
            Ok(block) => self.block(&block, exit),
            Err(cause) => {
                self.shell.give_up(cause);
                Object::Items(Vec::new())
            }
        }
    }

    /// Runs statements, and gives all that they put out.
    pub(super) fn block(&mut self, statements: &[Statement], exit: Exit) -> Object {
        if self.depth >= 2 * MAX_NESTING {
            self.shell.give_up(crate::shell::parse::too_deep());
            self.shell.steps += MAX_STEPS / 8;
            return Object::Items(Vec::new());
        }
        self.depth += 1;
        let mut values = Vec::new();
        for (index, statement) in statements.iter().enumerate() {
            if !self.shell.step() {
                break;
            }
            let is_reported =
                index + 1 == statements.len() || matches!(statement, Statement::Pipeline(_, true));
            values.push(self.statement(statement, masked_unless(is_reported, exit)));
        }
        self.depth -= 1;
        if values.len() == 1 { values.remove(0) } else { self.list(values) }
    }

    /// One list of all the items. Its size counts against the steps, so that lists cannot double without end.
    pub(super) fn list(&mut self, values: impl IntoIterator<Item = Object>) -> Object {
        let mut items = Vec::new();
        for item in values.into_iter().flat_map(Object::items) {
            self.shell.count_steps(&item, items.len());
            if self.shell.is_exhausted() {
                break;
            }
            items.push(item);
        }
        Object::Items(items)
    }

    /// Runs statements that may be skipped.
    pub(super) fn optional_block(&mut self, statements: &[Statement]) -> Object {
        let before = self.shell.state.clone();
        let outer = std::mem::replace(&mut self.is_conditional, true);
        let value = self.block(statements, Exit::Masked);
        self.is_conditional = outer;
        self.shell.state.merge(before);
        value
    }

    fn statement(&mut self, statement: &Statement, exit: Exit) -> Object {
        match statement {
            Statement::Pipeline(segments, is_followed) => {
                let value = self.pipeline(segments, exit);
                let is_stop = |item: &Word| item.text.eq_ignore_ascii_case("stop");
                let on_error = self.variables.get("erroractionpreference");
                let stops =
                    matches!(on_error, Some(Object::Items(items)) if items.iter().all(is_stop));
                if *is_followed || stops {
                    self.shell.state.take_failure();
                }
                return value;
            }
            Statement::Assignment(target, adds, statement) => {
                let value = self.captured(std::slice::from_ref(statement));
                match target {
                    Node::Variable(name) if *adds => {
                        let earlier = self.variable(name);
                        let all = self.list([earlier, value]);
                        self.assign(name, all);
                    }
                    Node::Variable(name) => self.assign(name, value),
                    other => drop(self.evaluate(other)),
                }
            }
            Statement::ForEach(name, items, body) => {
                let items = self.captured(items).items();
                return self.for_each(name, items, body);
            }
            Statement::Function(name, body) => {
                drop(self.functions.insert(name.clone(), body.clone()))
            }
            Statement::Parameters(parameters) => self.bind_parameters(parameters),
            Statement::Control(conditions, bodies) => {
                for condition in conditions {
                    self.captured(condition);
                }
                let values: Vec<_> = bodies.iter().map(|body| self.optional_block(body)).collect();
                return self.list(values);
            }
        }
        Object::Items(Vec::new())
    }

    pub(super) fn for_each(
        &mut self,
        name: &str,
        mut items: Vec<Word>,
        body: &[Statement],
    ) -> Object {
        if items.is_empty() {
            items.push(Word::of_variable(name));
        }
        let mut values = Vec::new();
        for item in items {
            self.variables.insert(name.to_owned(), Object::one(item));
            values.push(self.block(body, Exit::Masked));
        }
        self.list(values)
    }

    pub(super) fn assign(&mut self, name: &str, mut value: Object) {
        if let Some(name) = name.strip_prefix("env:") {
            return self.shell.set_environment(name, Word::join(&value.items(), " "));
        }
        if let (true, Some(Object::Items(earlier)), Object::Items(items)) =
            (self.is_conditional, self.variables.get(name), &mut value)
        {
            let new: std::collections::HashSet<_> =
                items.iter().map(|item| item.text.clone()).collect();
            items.extend(earlier.iter().filter(|item| !new.contains(&item.text)).cloned());
        }
        self.variables.insert(name.to_owned(), value);
    }

    pub(super) fn variable(&mut self, name: &str) -> Object {
        if let Some(value) = self.variables.get(if name == "psitem" { "_" } else { name }) {
            return value.clone();
        }
        Object::one(match name {
            "null" => Word::default(),
            "true" | "false" => Word::known(name),
            "home" => self.shell.environment("USERPROFILE"),
            "pwd" => self.shell.environment("CD"),
            "profile" => Word::known("~/Documents/PowerShell/profile.ps1"),
            _ => match name.strip_prefix("env:") {
                Some(name) => self.shell.environment(name),
                None => Word::of_variable(name),
            },
        })
    }

    /// Runs statements whose output becomes a value, and is not shown.
    fn captured(&mut self, statements: &[Statement]) -> Object {
        let start = self.shell.effects.len();
        let value = self.block(statements, Exit::Masked);
        self.shell.limit_output(start, Output::Hidden);
        self.shell.expanded.clear();
        value
    }

    fn pipeline(&mut self, segments: &[Segment], exit: Exit) -> Object {
        let start = self.shell.effects.len();
        let mut piped = None;
        for (index, segment) in segments.iter().enumerate() {
            let begin = self.shell.effects.len();
            let exit = masked_unless(index + 1 == segments.len(), exit);
            let mut value = match &segment.words[..] {
                [expression] if !segment.is_command => self.show(expression, exit),
                _ => self.command(segment, piped.map(Object::items).as_deref(), exit),
            };
            for (file, mode, is_output) in &segment.redirects {
                let output = is_output.then(|| {
                    as_stream(std::mem::replace(&mut value, Object::Items(Vec::new())).items())
                });
                for file in self.evaluate(file).items() {
                    self.shell.redirect_to(start, &file, *mode, output.as_ref());
                }
            }
            if index > 0 {
                self.shell.pipe(start..begin, None, Stream::Unknown);
            }
            piped = Some(value);
        }
        piped.unwrap_or(Object::Items(Vec::new()))
    }

    /// An expression by itself prints its value.
    fn show(&mut self, expression: &Node, exit: Exit) -> Object {
        let start = self.shell.effects.len();
        let value = self.evaluate(expression);
        if matches!(expression, Node::Variable(_) | Node::Joined(_))
            && !self.shell.expanded.is_empty()
        {
            self.shell.run_posix(
                &["echo"],
                &value.clone().items(),
                Call::without_input(start, exit),
            );
        }
        if matches!(expression, Node::Operation(_)) {
            self.shell.expanded.clear();
            self.shell.limit_output(start, Output::Consumed);
        }
        value
    }

    pub(super) fn evaluate(&mut self, node: &Node) -> Object {
        match node {
            Node::Text(text) => Object::one(self.shell.literal(text)),
            Node::Parameter(name, _) => Object::one(Word::known(format!("-{name}"))),
            Node::Type(name) => Object::one(Word::unknown(format!("[{name}]"))),
            Node::Variable(name) | Node::Splat(name) => self.variable(name),
            Node::Script(block) => Object::Script(block.clone()),
            Node::Group(block) => self.block(block, Exit::Masked),
            Node::List(nodes) => {
                let values: Vec<_> = nodes.iter().map(|node| self.evaluate(node)).collect();
                self.list(values)
            }
            Node::Joined(parts) => {
                let mut joined = vec![Word::default()];
                for part in parts {
                    let tails = self.evaluate(part).items();
                    joined = self.product(&joined, "", &tails);
                }
                Object::Items(joined)
            }
            Node::Table(entries) => {
                let entry = |(key, value): &(String, Statement)| {
                    (key.clone(), self.captured(std::slice::from_ref(value)).items())
                };
                Object::Table(entries.iter().map(entry).collect())
            }
            Node::Access(target, steps) => self.access(target, steps),
            Node::Operation(operands) => self.operation(operands),
        }
    }

    /// Each of `heads` joined to each of `tails`.
    pub(super) fn product(&mut self, heads: &[Word], between: &str, tails: &[Word]) -> Vec<Word> {
        if tails.is_empty() {
            return heads.to_vec();
        }
        let joined = heads.iter().flat_map(|head| {
            tails.iter().map(move |tail| Object::one(Word::join([head, tail], between)))
        });
        self.list(joined).items()
    }

    fn operation(&mut self, operands: &[(String, Node)]) -> Object {
        let mut result = Vec::new();
        for (operator, operand) in operands {
            let items = self.evaluate(operand).items();
            match (&**operator, &result[..], &items[..]) {
                ("+", [_], [_]) => result = self.product(&result, "", &items),
                ("" | "," | "+" | "??" | ":", ..) => result.extend(items),
                ("?", ..) => result = items,
                ("-join", [_, ..], [separator]) => {
                    result = vec![Word::join(&result, &separator.text)]
                }
                _ => result = vec![derived(result.iter().chain(&items))],
            }
        }
        self.list([Object::Items(result)])
    }

    fn access(&mut self, target: &Node, steps: &[(String, Option<Block>)]) -> Object {
        let start = self.shell.effects.len();
        let mut value = self.evaluate(target);
        for (index, (name, args)) in steps.iter().enumerate() {
            let lower = name.to_ascii_lowercase();
            let given = args.iter().flat_map(|args| args.iter());
            if matches!(&*lower, "foreach" | "where") {
                self.variables.insert("_".to_owned(), value.clone());
            }
            let given: Vec<_> =
                given.map(|arg| self.block(std::slice::from_ref(arg), Exit::Masked)).collect();
            value = match (value, &*lower) {
                (Object::Script(block), _) => self.optional_block(&block),
                (Object::Table(entries), _) if args.is_none() => {
                    let found = entries.into_iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
                    Object::Items(found.map_or_else(|| vec![derived([])], |(_, items)| items))
                }
                (same, name) if KEEP_THE_VALUE.contains(&name) => same,
                (other, name) if args.is_none() => {
                    let is_size = matches!(name, "count" | "length");
                    let output = if is_size { Output::Hidden } else { Output::Selected };
                    self.shell.limit_output(start, output);
                    Object::one(derived(&other.items()))
                }
                (object, _) => {
                    let owner = match target {
                        Node::Type(owner) if index == 0 => {
                            format!("{}::", owner.rsplit('.').next().unwrap_or_default())
                        }
                        _ => ".".to_owned(),
                    };
                    self.method(start, &format!("{owner}{name}"), object, given)
                }
            };
        }
        value
    }

    /// What the effects since `start` put out, given the stream of the POSIX command.
    pub(super) fn output(&self, start: usize, stream: Stream) -> Object {
        Object::Items(match stream {
            Stream::Paths(patterns) => patterns,
            Stream::Text(text) if text.is_empty() => Vec::new(),
            Stream::Text(text) => vec![text.slice(0..text.text.trim_end_matches('\n').len())],
            // A value that is written as a substitution keeps its link to the file that it came from.
            Stream::Unknown => {
                let read =
                    self.shell.effects[start..].iter().rfind(|it| it.kind == EffectKind::Read);
                let file = read.and_then(|read| shlex::try_quote(read.path.as_deref()?).ok());
                let written = file.map_or(UNKNOWN_OUTPUT.into(), |file| format!("$(cat {file})"));
                vec![Word::unknown(written)]
            }
        })
    }
}

/// An unknown value that is computed from `words`, and so comes from where they do.
pub(super) fn derived<'w>(words: impl IntoIterator<Item = &'w Word>) -> Word {
    let is_read = |word: &Word| !word.is_known() && word.text.contains("$(cat ");
    let source = words.into_iter().find(|word| word.origin.is_some() || is_read(word));
    source.cloned().unwrap_or_else(|| Word::unknown("$computed"))
}
