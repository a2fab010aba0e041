//! Runs PowerShell's commands: cmdlets, functions, methods and programs.

use snaffle_data::Regex;
use snaffle_event::{Effect, EffectKind, Exit, Output, path};

use super::arguments::{Argument, bind, blocks, known};
use super::powershell::{Object, PowerShell, as_stream, derived};
use super::syntax::{Block, Node, Segment};
use super::table::{self, Command, Handler, Parameters, TABLE};
use super::{Call, as_path};
use crate::shell::{Stream, Word};

/// One command of a pipeline.
#[derive(Clone, Copy)]
struct Stage<'a> {
    segment: &'a Segment,
    arguments: &'a [Argument],
    /// The items that are piped into it, which are also the call's input.
    piped: Option<&'a [Word]>,
    call: Call<'a>,
}

impl Stage<'_> {
    /// The words that a program is given for its arguments.
    fn words(&self) -> impl Iterator<Item = Word> {
        self.arguments.iter().cloned().flat_map(Argument::words)
    }
}

impl PowerShell<'_, '_> {
    pub(super) fn command(
        &mut self,
        segment: &Segment,
        piped: Option<&[Word]>,
        exit: Exit,
    ) -> Object {
        let start = self.shell.effects.len();
        let command = self.evaluate(&segment.words[0]);
        let mut arguments = Vec::new();
        for node in &segment.words[1..] {
            match (node, self.evaluate(node)) {
                (Node::Parameter(name, value), _) => {
                    let value = value.as_ref().map(|value| self.evaluate(value));
                    arguments.push(Argument::Named(name.clone(), value));
                }
                (Node::Splat(_), Object::Table(entries)) => {
                    let named = |(name, items)| Argument::Named(name, Some(Object::Items(items)));
                    arguments.extend(entries.into_iter().map(named));
                }
                (Node::Splat(_), list) => {
                    arguments.extend(list.items().iter().map(Argument::of_text))
                }
                (_, value) => arguments.push(Argument::Plain(value)),
            }
        }
        let input = as_stream(piped.unwrap_or_default().to_vec());
        let call = Call { start, input: &input, exit };
        let stage = Stage { segment, arguments: &arguments, piped, call };
        if let Object::Script(block) = command {
            return self.run_body(&block, stage);
        }
        let values: Vec<_> =
            command.items().into_iter().map(|name| self.run_named(name, stage)).collect();
        self.list(values)
    }

    fn run_named(&mut self, name: Word, stage: Stage) -> Object {
        let Stage { segment, arguments, call, .. } = stage;
        let name = self.aliases.get(&name.text.to_ascii_lowercase()).cloned().unwrap_or(name);
        let lower = name.text.to_ascii_lowercase();
        // While a function runs, its name means the command.
        if let Some(body) = self.functions.remove(&lower) {
            let value = self.run_body(&body, stage);
            self.functions.insert(lower.clone(), body);
            // Its definition may have been skipped, so a command that it hides is followed too.
            let hidden = table::find(&TABLE.powershell, &lower);
            if hidden.is_none_or(|entry| entry.action.is_some())
                && !self.shell.analyzer.catalog.knows(&lower)
            {
                return value;
            }
        }
        let bare =
            if lower.starts_with("microsoft.powershell.") { path::name(&lower) } else { &lower };
        let entry = table::find(&TABLE.powershell, bare);
        let entry =
            entry.filter(|entry| !bare.contains('.') && !self.is_program(bare, entry, arguments));
        if entry.is_none_or(|entry| entry.action != Some(Handler::Print)) {
            self.shell.limit_output(call.start, Output::Hidden);
        }
        if let Some(entry) = entry {
            return self.run_cmdlet(entry, stage);
        }
        // `pwsh { ... }` is given a block, and `& ([scriptblock]::Create('...'))` is given code.
        self.run_blocks(arguments);
        if segment.source.to_ascii_lowercase().contains("scriptblock]::create") {
            return self.evaluate_text(&name, call);
        }
        let words: Vec<_> = [name].into_iter().chain(stage.words()).collect();
        match (self.shell.run_external(&words, call), call.input.origin()) {
            (Stream::Unknown, Some(origin)) => Object::one(Word::from_origin(origin)),
            (stream, _) => self.output(call.start, stream),
        }
    }

    fn run_blocks(&mut self, arguments: &[Argument]) {
        for block in blocks(arguments) {
            self.optional_block(&block);
        }
    }

    fn run_body(&mut self, body: &Block, stage: Stage) -> Object {
        let outer = self.variables.clone();
        self.variables.insert("args".to_owned(), Object::Items(stage.words().collect()));
        if let Some(items) = stage.piped {
            self.variables.insert("_".to_owned(), Object::Items(items.to_vec()));
            self.variables.insert("input".to_owned(), Object::Items(items.to_vec()));
        }
        let arguments = std::mem::replace(&mut self.arguments, stage.arguments.to_vec());
        let value = self.block(body, stage.call.exit);
        self.arguments = arguments;
        // What it has assigned is its own, unless it said otherwise, so either value may hold afterwards.
        let mut inner = std::mem::replace(&mut self.variables, outer);
        let was_conditional = std::mem::replace(&mut self.is_conditional, true);
        inner.retain(|name, _| !matches!(&**name, "args" | "_" | "input"));
        inner.into_iter().for_each(|(name, value)| self.assign(&name, value));
        self.is_conditional = was_conditional;
        value
    }

    fn run_cmdlet(&mut self, entry: &Command, stage: Stage) -> Object {
        let Stage { segment, arguments, piped, call } = stage;
        // `Select-String` takes files from its input only if that lists files.
        let is_text = entry.positional.has("Pattern") && !matches!(call.input, Stream::Paths(_));
        let mut given = bind(entry, arguments, if is_text { None } else { piped });
        let is_piped = piped.is_some();
        let items = piped.unwrap_or_default().to_vec();
        if entry.action == Some(Handler::Each) {
            self.run_harmless(stage);
            let each = |block: &Block| self.for_each("_", items.clone(), block);
            let mut values: Vec<_> = blocks(arguments).iter().map(each).collect();
            if let ([], [member]) = (&values[..], given.get("MemberName")) {
                let name = format!(".{}", member.text);
                self.method(call.start, &name, Object::Items(items.clone()), Vec::new());
                values.push(Object::Items(items));
            }
            return self.list(values);
        }
        if is_piped {
            self.variables.insert("_".to_owned(), Object::Items(items.clone()));
        }
        self.run_blocks(arguments);
        if given.has("WhatIf") {
            self.run_harmless(stage);
            return Object::Items(Vec::new());
        }
        if let Some(value) = self.read_environment(entry, &given, call) {
            return value;
        }
        self.complete_paths(entry, &mut given, is_piped);
        match entry.action {
            Some(Handler::List) => {
                let options: &[_] =
                    if given.has("Recurse") { &["ls", "-R", "--"] } else { &["ls", "--"] };
                self.shell.run_posix(options, given.get("Folder"), call);
                Object::Items(given.get("Path").to_vec())
            }
            Some(Handler::Path) => Object::Items(given.get("Path").to_vec()),
            Some(Handler::Join) => {
                let below = Word::join(given.get("ChildPath"), "/");
                Object::Items(self.product(given.get("Path"), "/", &[as_path(&below)]))
            }
            Some(Handler::Evaluate) => {
                self.evaluate_text(&Word::join(given.get("Command"), "\n"), call)
            }
            Some(Handler::Start) => self.start_process(&given, call),
            Some(Handler::Filter) => {
                self.run_harmless(stage);
                Object::Items(narrowed(items, &segment.source))
            }
            Some(Handler::Pass) => {
                self.run_harmless(stage);
                Object::Items(if is_piped { items } else { stage.words().collect() })
            }
            Some(Handler::Print) => {
                self.shell.run_posix(&["echo"], given.get("Object"), call);
                Object::Items(given.get("Object").to_vec())
            }
            Some(action @ (Handler::Alias | Handler::Assign)) => {
                let name = Word::join(given.get("Name"), "").text.to_ascii_lowercase();
                if action == Handler::Alias {
                    self.aliases.insert(name, Word::join(given.get("Value"), ""));
                } else {
                    self.assign(&name, Object::Items(given.get("Value").to_vec()));
                }
                Object::Items(Vec::new())
            }
            Some(Handler::Nothing) => {
                self.run_harmless(stage);
                Object::one(derived(&items))
            }
            Some(Handler::Refuse) => {
                let name = command_name(segment);
                self.shell.give_up(format!("nobody has described what `{name}` takes away"));
                Object::Items(Vec::new())
            }
            _ => {
                let stream = self.shell.run_entry(entry, &given, call);
                if given.says("ErrorAction", "stop") {
                    self.shell.state.take_failure();
                }
                self.output(call.start, stream)
            }
        }
    }

    /// Records a command that changes nothing.
    fn run_harmless(&mut self, Stage { segment, call, .. }: Stage) {
        let run = self.shell.target(EffectKind::Exec, &Word::known("."));
        let program = Some(command_name(segment).to_owned());
        self.shell.emit(Effect { program, understood: true, exit: call.exit, ..run });
    }

    /// The drive `Env:` holds the environment, and no files.
    fn read_environment(
        &mut self,
        entry: &Command,
        given: &Parameters,
        call: Call,
    ) -> Option<Object> {
        let [only] = given.get("Path") else { return None };
        let (drive, name) = only.text.split_once(':')?;
        if !["env", "variable", "alias", "function"].contains(&&*drive.to_ascii_lowercase()) {
            return None;
        }
        let is_read = matches!(entry.action, Some(Handler::List | Handler::Path))
            || entry.switches.has("Raw");
        let name = name.trim_start_matches('/');
        let words = match name {
            _ if !is_read || !drive.eq_ignore_ascii_case("env") => known(&["true"]),
            "" | "*" => known(&["printenv"]),
            _ => known(&["printenv", name]),
        };
        self.shell.run_translated(&words, Call::without_input(call.start, call.exit));
        Some(Object::one(derived([])))
    }

    /// `Invoke-Expression`.
    fn evaluate_text(&mut self, code: &Word, Call { start, exit, .. }: Call) -> Object {
        self.shell.limit_output(start, Output::Hidden);
        let run = self.shell.target(EffectKind::Exec, &Word::known("."));
        let program = Some("Invoke-Expression".to_owned());
        let understood = code.is_known();
        self.shell.emit(Effect { program, origin: code.origin, understood, exit, ..run });
        if code.origin.is_none() && code.known_start().trim().is_empty() && !code.is_empty() {
            self.shell.give_up("it runs text that it has computed as code");
        }
        self.run_text(code, exit)
    }

    fn start_process(&mut self, given: &Parameters, call: Call) -> Object {
        static ARGUMENT: Regex = Regex::literal(r#""([^"]*)"|\S+"#);
        // The arguments are joined into one line, which the program splits again.
        let line = Word::join(given.get("ArgumentList"), " ");
        let args = ARGUMENT
            .captures_iter(&line.text)
            .filter_map(|found| found.get(1).or(found.get(0)))
            .map(|arg| line.slice(arg.range()));
        let words: Vec<_> = given.get("Path").iter().take(1).cloned().chain(args).collect();
        let call = Call::without_input(call.start, call.exit.max(Exit::Background));
        self.shell.subshell(|shell| {
            shell.state.privileged |= given.says("Verb", "runas");
            given.get("WorkingDirectory").iter().for_each(|folder| shell.change_folder(folder));
            shell.run_external(&words, call)
        });
        Object::Items(Vec::new())
    }

    /// Calls `Type::Name` or `.Name`. The effects of its object and arguments begin at `start`.
    pub(super) fn method(
        &mut self,
        start: usize,
        name: &str,
        object: Object,
        args: Vec<Object>,
    ) -> Object {
        let call = Call::without_input(start, Exit::Masked);
        let arguments: Vec<_> = args.iter().cloned().map(Argument::Plain).collect();
        self.run_blocks(&arguments);
        let values: Vec<_> = [object].into_iter().chain(args).map(Object::items).collect();
        let result = Object::one(derived(values.iter().flatten()));
        let Some(entry) = table::find(&TABLE.methods, name) else {
            if name.contains("::") {
                self.shell.run_translated(&[Word::known(name)], call);
            }
            return result;
        };
        let mut given = Parameters::default();
        for (index, items) in values.iter().enumerate() {
            let is_content = entry.content == Some(index.to_string());
            let items = items.iter().map(|it| if is_content { it.clone() } else { as_path(it) });
            given.add(&index.to_string(), items);
        }
        let args = &values[1..];
        match entry.action {
            Some(Handler::Nothing) => result,
            Some(Handler::Join) => Object::one(Word::join(args.iter().flatten(), "/")),
            Some(Handler::Evaluate) => {
                self.evaluate_text(&Word::join(args.iter().flatten(), "\n"), call)
            }
            Some(Handler::Start) => {
                given.add("Path", given.get("1").to_vec());
                given.add("ArgumentList", args.iter().skip(1).flatten().cloned());
                self.start_process(&given, call)
            }
            _ => {
                let stream = self.shell.run_entry(entry, &given, call);
                self.output(start, stream)
            }
        }
    }
}

fn command_name(segment: &Segment) -> &str {
    segment.source.split_whitespace().find(|word| !matches!(*word, "&" | ".")).unwrap_or_default()
}

/// The listed files that pass `Where-Object`, if its `source` asks only for one name or extension.
fn narrowed(items: Vec<Word>, source: &str) -> Vec<Word> {
    static BY_NAME: Regex = Regex::literal(
        r#"(?i)^\S+\s*\{?\s*(?:\$_\.)?(name|extension)\s+-(?:eq|like)\s+['"]?([\w.*-]+)['"]?\s*\}?\s*$"#,
    );
    let Some(found) = BY_NAME.captures(source) else { return items };
    let any = if found[1].eq_ignore_ascii_case("extension") { "*" } else { "" };
    let name = Word::known(format!("{any}{}", &found[2]));
    let narrow = |item: Word| match item.text.strip_suffix("/*") {
        Some(folder) => Word::join([&item.slice(0..folder.len()), &name], "/"),
        None => item,
    };
    items.into_iter().map(narrow).collect()
}
