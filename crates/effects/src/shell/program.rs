//! One simple command: names its program, records the `exec`, and hands its operands on.

mod each;
mod settings;
mod speculation;
mod statements;

use snaffle_event::{
    Check, CheckKind, Effect, EffectKind, Exit, Origin, Place, Verbs, WriteMode, path,
};

use super::invocation::Invocation;
use super::network::{download, into_folder};
use super::print::print;
use super::{Shell, Stream, Word};
use crate::task_names::Purpose;
use crate::{Operands, Program, TaskNames};

/// A program that is about to act on its operands.
pub(super) struct Run<'a> {
    pub(super) entry: &'a Program,
    pub(super) invocation: &'a Invocation<'a>,
    /// The arguments as given.
    pub(super) args: &'a [Word],
    pub(super) input: Stream,
    pub(super) exit: Exit,
    /// The index of its `exec` among the effects.
    pub(super) exec: usize,
}

impl Run<'_> {
    pub(super) fn is_recursive(&self) -> bool {
        self.invocation.is_on(&self.entry.recursive)
    }
}

impl Shell<'_> {
    /// Records what running `words` does.
    pub(crate) fn run(&mut self, words: &[Word], input: Stream, exit: Exit) -> Stream {
        // A redirection with no command empties its file.
        let Some((command, args)) = words.split_first() else { return Stream::silent() };
        let (program, args) = self.identify(command, args);
        let invocation = Invocation::parse(self.analyzer.catalog, &program, &args);
        // `eval` and `source` act in this shell; everything else is a process of its own.
        let in_place = matches!(&*program, "eval" | "source" | ".");
        let outer = self.state.clone();
        let stream =
            self.nested(|shell| shell.invoke(command, &invocation, &args, input.clone(), exit));
        if in_place {
            self.state.program = outer.program;
        } else {
            self.state = outer;
            self.run_alternatives(command, &invocation, &args, &input);
        }
        stream
    }

    fn invoke(
        &mut self,
        command: &Word,
        invocation: &Invocation,
        args: &[Word],
        input: Stream,
        exit: Exit,
    ) -> Stream {
        for folder in &invocation.folders {
            self.change_folder(folder);
        }
        self.state.program = Some(invocation.program().to_owned());
        let unknown = Program::default();
        let script = self.is_project_script(command, invocation.entry);
        let entry = if script { &unknown } else { invocation.entry.unwrap_or(&unknown) };
        self.state.privileged |= entry.privileged;

        let exec = self.effects.len();
        let mut effect = self.exec(args, exit);
        effect.flags.clone_from(&invocation.flags);
        if entry.operands == Operands::Task {
            // What follows `--` is handed to the task, whose options it is.
            let handed_on = invocation.operands.iter().filter(|word| word.text.starts_with("--"));
            let names = handed_on.filter_map(|word| word.text.split('=').next());
            effect.flags.extend(names.map(str::to_owned));
        }
        effect.operands = invocation.words().map(str::to_owned).collect();
        effect.origin = command.origin;
        effect.script = if command.text.contains('/') { self.resolve(command) } else { None };
        effect.verbs = match entry.operands {
            _ if entry.many_tasks => Verbs::All,
            _ if invocation.name.contains(' ') => Verbs::First,
            Operands::Unknown | Operands::Task | Operands::Script => Verbs::First,
            _ => Verbs::None,
        };
        effect.probe = entry.probe;
        effect.alters = entry.alters;
        effect.understood = entry.operands != Operands::Unknown && entry.alters.is_none();
        self.emit(effect);
        if exec == self.effects.len() {
            return Stream::Unknown;
        }
        // What a program that nobody has described does with such an option is anyone's guess.
        if invocation.is_dry_run(entry) && command.origin.is_none() {
            let effect = &mut self.effects[exec];
            effect.dry_run = true;
            effect.alters = None;
            effect.understood =
                invocation.entry.is_some() && !script || invocation.operands.is_empty();
            return Stream::Unknown;
        }
        if invocation.name == "git push" {
            self.effects[exec].branch =
                self.state.cwd.as_deref().and_then(|cwd| self.analyzer.facts.branch(cwd));
        }

        let run = Run { entry, invocation, args, input, exit, exec };
        let stream = if script {
            self.run_script(&run, command, args)
        } else {
            self.run_program(&run, command)
        };
        self.effects[exec].mends =
            self.effects[exec].check.is_some() && mends(&run, &self.analyzer.catalog.task_names);
        if invocation.entry.is_none() || script || entry.operands == Operands::Script {
            self.keep_input(&run);
        }
        // A program whose effects are unknown may be a wrapper.
        let is_opaque = self.effects.len() == exec + 1 && invocation.entry.is_none();
        if is_opaque && (script || !self.analyzer.catalog.knows(invocation.program())) {
            return self.run_wrapped_command(&run);
        }
        stream
    }

    fn run_program(&mut self, run: &Run, command: &Word) -> Stream {
        let Run { entry, invocation, exec, .. } = *run;
        self.run_configured_commands(run);
        if invocation.name == "git"
            && let Some(stream) = self.run_git_alias(run)
        {
            return stream;
        }
        if let Some(kind) = entry.check
            && entry.operands != Operands::Task
        {
            self.mark_check(run, kind, &invocation.name, &invocation.operands);
        }
        if command.text.contains('/')
            && let Some(origin) = self.contents(command).origin()
        {
            self.effects[exec].origin = Some(origin);
        }
        for file in invocation.values(&entry.reads) {
            // What `jq --rawfile` reads can end up in the output.
            if entry.operands == Operands::Read && !invocation.has(&entry.writes) {
                self.emit_on(EffectKind::Read, file, |effect| effect);
            } else {
                self.read_unseen(file, false);
            }
        }
        if entry.effect.is_some() || matches!(entry.operands, Operands::Url | Operands::Socket) {
            self.read_uploads(run);
        }
        if let Some(kind) = entry.effect.filter(|kind| *kind != EffectKind::Network) {
            self.emit(Effect::new(kind));
        }
        let contacts = entry.effect == Some(EffectKind::Network) && !entry.remote;
        let uploads =
            matches!(entry.operands, Operands::Read | Operands::Measure | Operands::Statements);
        if contacts && !uploads {
            self.contact_among(run);
        }
        let stream = self.act_on_operands(run);
        if contacts && uploads {
            self.effects[exec].understood = false;
            self.contact_among(run);
        }
        if entry.remote {
            self.remotely(|shell| shell.run_trailing_command(run, &stream));
        } else {
            self.run_trailing_command(run, &stream);
        }
        for file in invocation.values(&entry.writes) {
            let is_download = entry.operands == Operands::Url;
            let file = if is_download { into_folder(run, file) } else { file.clone() };
            self.emit_filled(self.write(&file, WriteMode::Replace), &stream);
        }
        let code = self.effects[exec].text.as_deref();
        if entry.language.is_some() && code.is_some_and(crate::inline::downloads) {
            download()
        } else if entry.decodes {
            Stream::Text(Word::from_origin(run.input.origin().unwrap_or(Origin::Decoded)))
        } else {
            stream
        }
    }

    fn act_on_operands(&mut self, run: &Run) -> Stream {
        match run.entry.operands {
            Operands::Unknown | Operands::Words => self.known_output(run),
            Operands::Print => print(&run.invocation.name, run.args),
            Operands::Statements => self.take_statements(run),
            Operands::Find => self.find(run),
            Operands::Each => self.run_for_items(run),
            Operands::Command
            | Operands::Shell
            | Operands::Commands
            | Operands::Script
            | Operands::Task => self.run_another(run),
            _ => self.act_on_files(run),
        }
    }

    /// What the few programs that commands use to build paths will print.
    fn known_output(&self, run: &Run) -> Stream {
        let workspace = self.analyzer.workspace;
        let operands = &run.invocation.operands;
        let printed = match &*run.invocation.name {
            "mktemp" => Some(Word::known(format!("{}/tmp.{}", workspace.temp, run.exec))),
            "git rev-parse" if run.invocation.has(&["--show-toplevel"]) => {
                Some(Word::known(&workspace.root))
            }
            ":" | "true" => Some(Word::default()),
            "which" | "command" if operands.len() == 1 => {
                Some(Word::known(format!("/usr/local/bin/{}", operands[0].text)))
            }
            "realpath" => operands.first().cloned(),
            "pwd" => self.variable("PWD"),
            _ => None,
        };
        printed.map_or(Stream::Unknown, Stream::Text)
    }

    /// The run of a program in the working directory, with the variables that its arguments have used.
    pub(super) fn exec(&mut self, args: &[Word], exit: Exit) -> Effect {
        let mut effect = self.target(EffectKind::Exec, &Word::known("."));
        effect.args = args.iter().map(|word| word.text.clone()).collect();
        Effect { exit, variables: std::mem::take(&mut self.expanded), ..effect }
    }

    /// Marks the run as a check, narrowed by `operands` and by its filtering options.
    pub(super) fn mark_check(&mut self, run: &Run, kind: CheckKind, name: &str, operands: &[Word]) {
        let filters = operands.iter().chain(run.invocation.values(&run.entry.narrowed_by));
        let scope = filters.map(|word| {
            word.text.trim_start_matches("./").trim_end_matches("/...").trim_end_matches('/')
        });
        let scope =
            scope.filter(|filter| !matches!(*filter, "" | "." | "...") && !filter.starts_with('-'));
        let scope = snaffle_event::text::distinct(scope, 16);
        let check = Check { kind, name: name.to_owned(), scope, quiet: run.entry.quiet };
        self.effects[run.exec].check = Some(check);
    }

    /// The program's name in the catalog: `/usr/bin/python3.12` is `python`, and `git-reset` is `git reset`.
    fn identify(&self, command: &Word, args: &[Word]) -> (String, Vec<Word>) {
        let catalog = self.analyzer.catalog;
        let mut name = path::name(&command.text).to_owned();
        let extension = path::extension(&name).to_ascii_lowercase();
        if matches!(&*extension, "exe" | "cmd" | "bat" | "com") {
            name = name[..name.len() - ".exe".len()].to_ascii_lowercase();
        }
        let name = name.as_str();
        let mut args = args.to_vec();
        if catalog.knows(name) {
            return (name.to_owned(), args);
        }
        if let Some(subcommand) = name.strip_prefix("git-") {
            args.insert(0, Word::known(subcommand));
            return ("git".to_owned(), args);
        }
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        // Package runners take `name@version`, and `mkfs.ext4` is one of a family.
        let first = name.split(['@', '.']).next().unwrap_or_default();
        let family = (name.contains('@') || matches!(first, "mkfs" | "fsck")).then_some(first);
        // A variable such as `$PYTHON` conventionally holds the program that it is named after.
        let by_variable =
            name.strip_prefix('$').map(|name| name.trim_matches(['{', '}']).to_ascii_lowercase());
        // Windows and macOS find a program in any case.
        let lower_case = name.to_ascii_lowercase();
        let spellings = [Some(unversioned), family, by_variable.as_deref(), Some(&lower_case)];
        let known = spellings.into_iter().flatten().find(|name| catalog.knows(name));
        (known.unwrap_or(name).to_owned(), args)
    }

    /// Whether `command` is one of the project's own programs, such as `bin/test`, and not a vendored tool.
    fn is_project_script(&self, command: &Word, entry: Option<&Program>) -> bool {
        let is_tool = entry.map_or_else(
            || self.analyzer.catalog.knows(path::name(&command.text)),
            |entry| entry.operands != Operands::Words,
        );
        command.text.contains('/')
            && !is_tool
            && matches!(self.target(EffectKind::Exec, command).place, Place::Project | Place::Temp)
    }

    pub(crate) fn change_folder(&mut self, folder: &Word) {
        let previous = self.variable("PWD").unwrap_or_else(|| Word::unknown("$OLDPWD"));
        let folder =
            if folder.text == "-" { self.variable("OLDPWD") } else { Some(folder.clone()) };
        self.state.cwd = folder.and_then(|folder| self.resolve(&folder));
        self.state.variables.insert("OLDPWD", previous);
    }
}

/// Whether a check is also told to change something.
fn mends(run: &Run, names: &TaskNames) -> bool {
    let is_told = |arg: &Word| {
        run.entry.mends.has(&arg.text)
            || (arg.text.starts_with('-') && names.asks_to_mend(&arg.text))
    };
    let tasks = match run.entry.operands {
        Operands::Task if run.entry.many_tasks => &run.invocation.operands[..],
        Operands::Task => run.invocation.operands.get(..1).unwrap_or_default(),
        _ => &[],
    };
    // In `make test install`, only one task is the check.
    let is_chore =
        |task: &Word| task.text != "clean" && names.purpose(&task.text) == Purpose::Chore;
    run.invocation.has(&run.entry.mends)
        || run.args.iter().any(is_told)
        || tasks.iter().any(|task| names.asks_to_mend(&task.text) || is_chore(task))
}
