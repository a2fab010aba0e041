//! PowerShell and cmd. Their commands come out as the POSIX commands that do the same, so that the same
//! rules judge them. Programs such as `git` go through the table of programs, as they do from any shell.

mod arguments;
mod cmd;
mod cmdlet;
mod powershell;
mod syntax;
mod table;
mod tokens;

use base64::Engine as _;
use snaffle_data::Regex;
use snaffle_event::{Effect, EffectKind, Exit, Origin, Output, WriteMode, path};

use super::program::Run;
use super::{Shell, Stream, Word};
use crate::Language;
use arguments::known;
use table::{Command, Handler, Parameters, TABLE};

/// What one command is run with, besides its words.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// Where the effects of its arguments begin.
    start: usize,
    input: &'a Stream,
    exit: Exit,
}

impl Call<'_> {
    fn without_input(start: usize, exit: Exit) -> Self {
        Self { start, input: &Stream::Unknown, exit }
    }
}

impl Shell<'_> {
    /// Runs code in another language than the shell's. That of PowerShell or cmd gets a shell of its own.
    pub(super) fn run_foreign(
        &mut self,
        language: Language,
        code: &Word,
        args: &[Word],
        exit: Exit,
    ) -> Stream {
        let run = match language {
            Language::Cmd => cmd::run,
            Language::Powershell => powershell::run,
            _ => {
                self.run_inline(language, &code.text);
                return Stream::Unknown;
            }
        };
        self.child_shell(|shell| shell.nested(|shell| run(shell, code, args, exit)))
    }

    /// Follows what the arguments of `pwsh` or `cmd` tell it to run.
    pub(super) fn start_windows_shell(&mut self, run: &Run, language: Language) -> Stream {
        let source = match language {
            Language::Cmd => cmd_source(run.args),
            _ => self.powershell_source(run),
        };
        let code = match source {
            CodeFrom::Code(code) => code,
            CodeFrom::File(script, args) => return self.run_script(run, &as_path(script), args),
            CodeFrom::Input => {
                run.input.clone().into_text().unwrap_or_else(|| Word::unknown("$input"))
            }
            CodeFrom::Malformed => {
                self.give_up("its encoded command is not Base64");
                return Stream::Unknown;
            }
        };
        let exec = &mut self.effects[run.exec];
        exec.origin = exec.origin.or(code.origin);
        exec.understood &= code.is_known();
        self.run_foreign(language, &code, &[], run.exit)
    }

    fn powershell_source<'r>(&mut self, run: &'r Run) -> CodeFrom<'r> {
        const WITH_VALUE: [&str; 10] = [
            "executionpolicy", "windowstyle", "inputformat", "outputformat", "configurationname",
            "configurationfile", "custompipename", "settingsfile", "psconsolefile", "version",
        ];
        let mut args = run.args;
        while let Some((first, rest)) = args.split_first() {
            let option = first.text.trim_start_matches(['-', '/']).to_ascii_lowercase();
            if option.len() == first.text.len() || option.contains(['/', '.']) {
                // Without an option, `pwsh` takes a file and `powershell` takes a command.
                let is_file = run.invocation.name == "pwsh" && !first.text.contains(' ');
                if is_file {
                    return CodeFrom::File(first, rest);
                }
                return CodeFrom::Code(Word::join(args, " "));
            }
            let is = |name: &str| name.starts_with(&option);
            let has_value = option != "i"
                && (WITH_VALUE.into_iter().any(is) || matches!(&*option, "ep" | "if" | "of"));
            match rest {
                _ if option.is_empty() => break,
                [only] if only.text == "-" => break,
                _ if is("command") => return CodeFrom::Code(Word::join(rest, " ")),
                [code, ..] if is("commandwithargs") || option == "cwa" => {
                    return CodeFrom::Code(code.clone());
                }
                [script, args @ ..] if is("file") => return CodeFrom::File(script, args),
                [code, ..] if is("encodedcommand") || option == "ec" => return decode(code),
                [folder, later @ ..]
                    if (is("workingdirectory") && option.len() > 1) || option == "wd" =>
                {
                    self.change_folder(&as_path(folder));
                    args = later;
                }
                [_, later @ ..] if has_value => args = later,
                _ => args = rest,
            }
        }
        CodeFrom::Input
    }

    /// Runs the POSIX command that starts with the words `command`, and goes on with `args`.
    fn run_posix(&mut self, command: &[&str], args: &[Word], call: Call) -> Stream {
        self.run_translated(&[&known(command), args].concat(), call)
    }

    /// Runs a POSIX command or a program.
    fn run_translated(&mut self, words: &[Word], call: Call) -> Stream {
        self.state.ignore_status();
        // Of the variables, only the stack of folders is read after the words have been expanded.
        self.for_each_state(&"DIRSTACK popd", |shell| {
            shell.command_start = call.start;
            shell.run_command(words, call.input.clone(), call.exit)
        })
    }

    /// Does what `entry` describes, unless that takes a PowerShell to do.
    fn run_entry(&mut self, entry: &Command, given: &Parameters, call: Call) -> Stream {
        let words = match entry.action {
            Some(Handler::Rename) => {
                for file in given.get("Path") {
                    let folder = file.slice(0..file.text.rfind('/').map_or(0, |at| at + 1));
                    let renamed =
                        Word::join([&folder].into_iter().chain(given.get("NewName").first()), "");
                    self.run_posix(&["mv", "--"], &[file.clone(), renamed], call);
                }
                return Stream::silent();
            }
            Some(Handler::Erase) => {
                let depth = if given.has("s") { "**/" } else { "" };
                let files = given.get("Path").iter().map(|file| {
                    let is_folder =
                        self.resolve(file).and_then(|it| self.analyzer.facts.is_folder(&it));
                    let name = path::name(&file.text);
                    if is_folder == Some(true) || matches!(name, "" | "." | "..") {
                        return Word::join([file, &Word::known(format!("{depth}*"))], "/");
                    }
                    let folder = file.slice(0..file.text.len() - name.len());
                    let name =
                        if name == "*.*" { Word::known("*") } else { file.tail(folder.text.len()) };
                    Word::join([&folder, &name], depth)
                });
                let option = if given.has("s") { "-r" } else { "-f" };
                known(&["rm", option, "--"]).into_iter().chain(files).collect()
            }
            Some(_) => known(&["true"]),
            None => given.command(entry),
        };
        let content = entry.content.as_deref().filter(|name| given.has(name));
        let content = content.map(|name| Stream::Text(Word::join(given.get(name), "\n")));
        let input = content.as_ref().unwrap_or(call.input);
        let stream = self.run_translated(&words, Call { input, ..call });
        if entry.silent {
            self.limit_output(call.start, Output::Hidden);
            return Stream::silent();
        }
        if entry.action.is_some() { Stream::Unknown } else { stream }
    }

    /// Sends the output of the effects since `start` to a file.
    fn redirect_to(&mut self, start: usize, file: &Word, mode: WriteMode, output: Option<&Stream>) {
        if output.is_some() {
            self.limit_output(start, Output::Hidden);
        }
        if !file.is_empty() && !file.text.eq_ignore_ascii_case("nul") {
            let run = self.effects[start..].iter().rfind(|effect| effect.kind == EffectKind::Exec);
            let program = run.and_then(|run| run.program.clone()).or(Some("echo".to_owned()));
            self.command_start = start;
            let write = Effect { program, ..self.write(&as_path(file), mode) };
            self.emit_filled(write, output.unwrap_or(&Stream::Unknown));
        }
    }

    /// The value of an environment variable.
    fn environment(&mut self, name: &str) -> Word {
        let workspace = self.analyzer.workspace;
        let name = name.to_ascii_uppercase();
        let usual = match &*name {
            "USERPROFILE" | "HOMEPATH" => Some(workspace.home.clone()),
            "HOMEDRIVE" => Some(String::new()),
            "TEMP" | "TMP" => Some(workspace.temp.clone()),
            "APPDATA" => Some(format!("{}/AppData/Roaming", workspace.home)),
            "LOCALAPPDATA" => Some(format!("{}/AppData/Local", workspace.home)),
            "SYSTEMDRIVE" => Some("C:".to_owned()),
            "SYSTEMROOT" | "WINDIR" => Some("C:/Windows".to_owned()),
            "PROGRAMFILES" => Some("C:/Program Files".to_owned()),
            "PROGRAMDATA" => Some("C:/ProgramData".to_owned()),
            "CD" => self.state.cwd.clone(),
            _ => None,
        };
        self.variable(&name).or(usual.map(Word::known)).unwrap_or_else(|| {
            let unknown = Word::of_variable(&name);
            self.expanded.push(name);
            unknown
        })
    }

    fn set_environment(&mut self, name: &str, value: Word) {
        self.state.variables.insert_exported(&name.to_ascii_uppercase(), value);
    }

    /// Runs a program that is not part of the shell. Arguments that look like Windows paths are taken for such.
    fn run_external(&mut self, words: &[Word], call: Call) -> Stream {
        static PATH: Regex = Regex::literal(
            r"^(?:[\w-]*=)?@?(?:[A-Za-z]:\\|\.{1,2}\\|~\\|/.*\\|[\w.-]+\\[\w.*\\-]*$)",
        );
        let Some((command, args)) = words.split_first() else { return Stream::Unknown };
        let command = as_path(command);
        let lower = path::name(&command.text).to_ascii_lowercase();
        let name = lower.trim_end_matches(".exe").trim_end_matches(".com");
        if let Some(entry) = table::find(&TABLE.cmd, name).filter(|entry| entry.external) {
            return self.run_entry(entry, &cmd::bind(entry, args), call);
        }
        let is_known = !command.text.contains('/') && self.analyzer.catalog.knows(name);
        let is_local =
            !command.text.contains('/') && matches!(path::extension(name), "bat" | "cmd" | "ps1");
        let command = match command {
            _ if is_known => Word::known(name),
            script if is_local && self.script_text(&script).is_some() => {
                Word::join([&Word::known("."), &script], "/")
            }
            command => command,
        };
        let args = args.iter().map(|arg| {
            if name != "cmd" && PATH.is_match(&arg.text) { as_path(arg) } else { arg.clone() }
        });
        self.run_translated(&[command].into_iter().chain(args).collect::<Vec<_>>(), call)
    }
}

/// Where a shell takes its code from.
enum CodeFrom<'a> {
    Code(Word),
    File(&'a Word, &'a [Word]),
    Input,
    Malformed,
}

/// What follows `/c` or `/k`. Git Bash needs the slash doubled.
fn cmd_source(args: &[Word]) -> CodeFrom<'_> {
    static SWITCH: Regex = Regex::literal(r"(?i)^(?:/+[^/ ]+)*?/+[ckr]");
    let found =
        args.iter().enumerate().find_map(|(at, arg)| Some((at, SWITCH.find(&arg.text)?.end())));
    let Some((at, end)) = found else { return CodeFrom::Input };
    let attached = args[at].tail(end);
    let mut words = [&attached].into_iter().chain(&args[at + 1..]).filter(|word| !word.is_empty());
    // cmd takes the quotes off the first word, and the others keep those that their spaces need.
    let mut line = words.next().cloned().unwrap_or_default();
    for word in words {
        let quote = if word.text.contains(' ') && !word.text.contains('"') { "\"" } else { "" };
        line.push(&Word::join([&Word::known(" "), word, &Word::default()], quote));
    }
    CodeFrom::Code(line)
}

/// The argument of `-EncodedCommand` is UTF-16 in Base64.
fn decode(encoded: &Word) -> CodeFrom<'static> {
    if !encoded.is_known() {
        return CodeFrom::Code(Word::from_origin(encoded.origin.unwrap_or(Origin::Decoded)));
    }
    let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(encoded.text.trim()) else {
        return CodeFrom::Malformed;
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
    let mut code = Word::known(String::from_utf16_lossy(&units));
    code.origin = Some(Origin::Decoded);
    CodeFrom::Code(code)
}

/// A Windows path with `/` between its parts. `E:` is that drive's root.
fn as_path(word: &Word) -> Word {
    let word = if word.text.starts_with(r"\\?\") { word.tail(4) } else { word.clone() };
    let mut path = word.map_known(|text| text.replace('\\', "/"));
    if matches!(path.text.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic()) {
        path.push(&Word::known("/"));
    }
    path
}
