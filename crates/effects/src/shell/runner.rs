//! Programs that run something else: wrappers, interpreters and task runners.

use snaffle_event::{CheckKind, EffectKind, Origin, Place, path};

use super::builtin::split_assignment;
use super::program::Run;
use super::script::interpreter;
use super::targets::is_stream;
use super::{Shell, Stream, Word};
use crate::task_names::Purpose;
use crate::{Language, Operands};

impl Shell<'_> {
    pub(super) fn run_another(&mut self, run: &Run) -> Stream {
        let (host, operands) = run.invocation.split(run.entry);
        if run.entry.remote {
            if run.entry.effect == Some(EffectKind::Network) {
                self.emit_contact(host.as_ref());
            }
            self.effects[run.exec].understood = false;
            return self.remotely(|shell| match (&run.input, operands) {
                (Stream::Text(code), []) => shell.run_code(run, Language::Shell, code),
                _ => shell.run_operands(run, operands),
            });
        }
        self.run_operands(run, operands)
    }

    fn run_operands(&mut self, run: &Run, operands: &[Word]) -> Stream {
        match run.entry.operands {
            Operands::Command => self.wrapped(run, operands),
            Operands::Shell => self.run_code(run, Language::Shell, &Word::join(operands, " ")),
            Operands::Commands => {
                let input = run.input.clone().into_text();
                for code in run.invocation.values(&run.entry.code).chain(operands).chain(&input) {
                    self.subshell(|shell| shell.run_code(run, Language::Shell, code));
                }
                Stream::Unknown
            }
            Operands::Task => self.run_task(run, operands),
            _ => self.interpret(run, operands),
        }
    }

    fn wrapped(&mut self, run: &Run, mut words: &[Word]) -> Stream {
        while let Some((first, rest)) = words.split_first()
            && let Some((name, value)) = split_assignment(first)
        {
            self.state.variables.insert_exported(name, value);
            words = rest;
        }
        if let Some(code) = run.invocation.value(&run.entry.code) {
            return self.run_code(run, Language::Shell, code);
        }
        // Some wrappers take the whole command as one argument.
        if let [code] = words
            && code.text.contains(' ')
            && !path::is_absolute(&code.text)
        {
            return self.run_code(run, Language::Shell, code);
        }
        self.run(words, run.input.clone(), run.exit)
    }

    /// Runs what a program goes on to run: a task's recipe, what follows an option such as `fd -x`, or what
    /// follows the `--` of a wrapper that nobody has described.
    pub(super) fn run_trailing_command(&mut self, run: &Run, found: &Stream) {
        self.follow_tasks(run);
        let command = &run.invocation.command;
        if let (Stream::Paths(items), false) = (found, command.is_empty()) {
            let has_marker = command.iter().any(|word| word.text.contains("{}"));
            let command =
                [command.as_slice(), &[Word::known("{}")][..usize::from(!has_marker)]].concat();
            return self.run_on_each(&command, "{}", items, run);
        }
        let is_known = |name: &Word| self.analyzer.catalog.knows(&name.text);
        let command = match run.args.splitn(2, |arg| arg.text == "--").nth(1) {
            Some(rest @ [name, ..]) if run.invocation.entry.is_none() && is_known(name) => rest,
            _ => command,
        };
        self.run(command, run.input.clone(), run.exit);
    }

    /// Runs `command` once per item, with the item in place of `marker`.
    pub(super) fn run_on_each(
        &mut self,
        command: &[Word],
        marker: &str,
        items: &[Word],
        run: &Run,
    ) {
        for item in items {
            if !self.step() {
                break;
            }
            let words: Vec<_> = command.iter().map(|word| word.substitute(marker, item)).collect();
            self.run(&words, Stream::Unknown, run.exit);
        }
    }

    fn interpret(&mut self, run: &Run, operands: &[Word]) -> Stream {
        let Run { entry, invocation, .. } = *run;
        if let Some(module) = invocation.value(&entry.module) {
            if !self.analyzer.catalog.knows(&module.text) {
                self.effects[run.exec].understood = false;
                self.mark_check(run, CheckKind::Run, &module.text, &[]);
                return Stream::Unknown;
            }
            let words = [std::slice::from_ref(module), operands].concat();
            return self.run(&words, run.input.clone(), run.exit);
        }
        let Some(language) = entry.language else {
            return operands
                .split_first()
                .map_or(Stream::Unknown, |(script, args)| self.run_script(run, script, args));
        };
        if matches!(language, Language::Powershell | Language::Cmd) {
            return self.start_windows_shell(run, language);
        }
        if language == Language::Shell
            && operands.first().is_some_and(|arg| arg.text.starts_with('+'))
        {
            return self.run_without_plus_options(run);
        }
        match operands.split_first() {
            Some((code, args)) if language == Language::Shell && invocation.has(&entry.code) => {
                self.run_shell_code(run, code, args.first(), args.get(1..).unwrap_or_default())
            }
            _ if invocation.has(&entry.code) => {
                self.run_code(run, language, &Word::join(invocation.values(&entry.code), "\n"))
            }
            Some((script, args))
                if !matches!(&*script.text, "-" | "/dev/stdin") && !invocation.has(&["-s"]) =>
            {
                self.run_script(run, script, args)
            }
            _ => match &run.input {
                Stream::Text(code) if language == Language::Shell => {
                    let names_input = operands.first().is_some_and(|first| is_stream(&first.text));
                    self.run_shell_code(run, code, None, &operands[usize::from(names_input)..])
                }
                Stream::Text(code) => self.run_code(run, language, code),
                _ => {
                    self.effects[run.exec].understood = false;
                    Stream::Unknown
                }
            },
        }
    }

    /// In `bash +e -c ls`, the first argument only switches an option off.
    fn run_without_plus_options(&mut self, run: &Run) -> Stream {
        let options = run.args.len() - run.invocation.operands.len();
        let takes_name = run.args[options].text.ends_with(['o', 'O']);
        let rest = run.args.get(options + 1 + usize::from(takes_name)..).unwrap_or_default();
        let words = [&[Word::known(&run.invocation.name)], &run.args[..options], rest].concat();
        self.run(&words, run.input.clone(), run.exit)
    }

    /// Runs shell code that is part of the command, with `name` as its `$0`.
    fn run_shell_code(
        &mut self,
        run: &Run,
        code: &Word,
        name: Option<&Word>,
        args: &[Word],
    ) -> Stream {
        let exec = &mut self.effects[run.exec];
        exec.origin = exec.origin.or(code.origin);
        exec.understood &= code.is_known();
        // Input that was the code itself is used up.
        let is_input = matches!(&run.input, Stream::Text(text) if text == code);
        let input = if is_input { Stream::Unknown } else { run.input.clone() };
        if run.invocation.name == "eval" {
            return self.run_in_place(code, input, run.exit);
        }
        let options = if run.entry.language == Some(Language::Shell) { run.args } else { &[] };
        self.run_shell((&run.invocation.name, options), code, name, args, input, run.exit)
    }

    /// Runs code that is part of the command.
    fn run_code(&mut self, run: &Run, language: Language, code: &Word) -> Stream {
        if language == Language::Shell {
            return self.run_shell_code(run, code, None, &[]);
        }
        let exec = &mut self.effects[run.exec];
        exec.origin = exec.origin.or(code.origin);
        exec.understood = false;
        exec.text = Some(code.text.clone());
        // `node -p` prints the value of its code.
        let prints = if run.invocation.has(&["-p", "--print"]) { "\nprint" } else { "" };
        self.run_inline(language, &format!("{}{prints}", code.text));
        if !self.edits_project(run) {
            self.mark_check(run, CheckKind::Snippet, &run.invocation.name, &[]);
        }
        Stream::Unknown
    }

    /// Runs a script file, and looks inside it where its text is known.
    pub(super) fn run_script(&mut self, run: &Run, script: &Word, args: &[Word]) -> Stream {
        self.effects[run.exec].understood = false;
        if script.text.starts_with("http://") || script.text.starts_with("https://") {
            self.effects[run.exec].origin = Some(Origin::Downloaded);
        } else if let Some(code) = self.script_text(script) {
            self.effects[run.exec].origin = code.origin;
            match run.entry.language.or_else(|| self.language_of(&script.text, &code.text)) {
                Some(Language::Shell) => {
                    let line = interpreter(&code.text);
                    let shell = match line.split_first() {
                        _ if run.entry.language.is_some() => (&*run.invocation.name, run.args),
                        Some((program, options)) => (&*program.text, options),
                        None => (&*run.invocation.name, &[][..]),
                    };
                    self.run_shell(shell, &code, Some(script), args, run.input.clone(), run.exit);
                }
                Some(language) => drop(self.run_foreign(language, &code, args, run.exit)),
                None => {}
            }
        }
        let file = self.target(EffectKind::Exec, script);
        self.effects[run.exec].script.clone_from(&file.path);
        let is_sourced = matches!(&*run.invocation.name, "source" | ".");
        if !matches!(file.place, Place::Project | Place::Temp)
            || is_sourced
            || self.edits_project(run)
        {
            return Stream::Unknown;
        }
        let file = file.path.unwrap_or_else(|| script.text.clone());
        // Django's `manage.py test` and the like name the task in their first argument.
        let names = [path::stem(&file)].into_iter().chain(args.first().map(|arg| &*arg.text));
        let kind = match names.map(|name| self.purpose(name)).find(|it| *it != Purpose::Unknown) {
            Some(Purpose::Chore) => return Stream::Unknown,
            // `check_cache.py` is someone's experiment, and `check.sh` is the project's test.
            Some(Purpose::Check(kind))
                if !path::stem(&file).contains('_') || path::stem(&file).ends_with("tests") =>
            {
                kind
            }
            _ => CheckKind::Run,
        };
        let name = path::display(&self.analyzer.workspace.root, &file);
        self.mark_check(run, kind, name, args);
        Stream::Unknown
    }

    /// Whether the run changes the project's code, which makes it an edit and not a check.
    fn edits_project(&self, run: &Run) -> bool {
        let mut effects = self.effects[run.exec..].iter();
        effects.any(|effect| {
            effect.changes_contents() && effect.place == Place::Project && effect.file.is_code()
        })
    }

    /// Whether `runner` would run `name` as an installed program, as `yarn jest` does, and not as a task.
    fn is_tool_of(&self, runner: &str, name: &str) -> bool {
        let catalog = self.analyzer.catalog;
        let is_program = catalog.knows(name)
            && catalog.entries(name).iter().all(|entry| entry.operands != Operands::Words);
        matches!(runner, "yarn" | "pnpm" | "bun")
            && is_program
            && self.purpose(name) != Purpose::Chore
    }

    pub(super) fn purpose(&self, task: &str) -> Purpose {
        self.analyzer.catalog.task_names.purpose(task)
    }

    fn run_task(&mut self, run: &Run, operands: &[Word]) -> Stream {
        self.effects[run.exec].understood = false;
        let runner = run.invocation.program();
        let tasks: Vec<_> =
            operands.iter().filter(|word| !word.text.contains('=')).cloned().collect();
        let Some(first) = tasks.first() else {
            if let Some(kind) = run.entry.check {
                self.mark_check(run, kind, runner, &[]);
            }
            return Stream::Unknown;
        };
        if self.file_kind(&first.text).is_code() {
            return self.run_script(run, first, &tasks[1..]);
        }
        if self.is_tool_of(runner, &first.text) {
            let from = run.args.iter().position(|arg| arg == first).unwrap_or_default();
            return self.run(&run.args[from..], run.input.clone(), run.exit);
        }
        for (index, task) in tasks.iter().enumerate() {
            if let Purpose::Check(kind) = self.purpose(&task.text) {
                self.mark_check(run, kind, &format!("{runner} {}", task.text), &tasks[index + 1..]);
                break;
            }
        }
        Stream::Unknown
    }
}
