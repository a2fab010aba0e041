//! Programs whose operands are files.

mod transfer;

use snaffle_data::Regex;
use snaffle_event::{Effect, EffectKind, FileKind, Output, WriteMode, path};

use super::program::Run;
use super::targets::is_stream;
use super::{Shell, Stream, Word};
use crate::{Language, Operands, edit};

impl Shell<'_> {
    pub(super) fn act_on_files(&mut self, run: &Run) -> Stream {
        let (leading, operands) = run.invocation.split(run.entry);
        let recursive = run.is_recursive();
        let pattern = leading.as_ref().map(|word| &*word.text);
        match run.entry.operands {
            Operands::Read => return self.show_files(run, pattern, operands),
            Operands::Measure => operands.iter().for_each(|file| {
                self.read_unseen(file, recursive || file.text.contains("**"));
            }),
            Operands::Delete => self.emit_each(run, EffectKind::Delete, pattern, operands),
            Operands::List | Operands::Search => return self.look_through(run, pattern, operands),
            Operands::History => {
                let here = [Word::known(".")];
                let files = self.paths_among_revisions(run, operands);
                for file in if files.is_empty() { &here } else { &files[..] } {
                    self.emit_on(EffectKind::Search, file, |effect| effect);
                }
            }
            Operands::Url => return self.fetch(run, operands),
            Operands::Socket => return self.connect(run),
            Operands::Pack => self.pack(run, leading.as_ref(), operands),
            Operands::Sync => self.synchronise(run, operands),
            _ => return self.change_files(run, pattern, operands),
        }
        Stream::Unknown
    }

    /// Emits an effect on each of `files`, with `pattern` as what it looks for.
    fn emit_each(&mut self, run: &Run, kind: EffectKind, pattern: Option<&str>, files: &[Word]) {
        let is_silent = run.invocation.has_own(&run.entry.silent);
        for file in files {
            self.emit_on(kind, file, |effect| Effect {
                recursive: run.is_recursive()
                    || (kind == EffectKind::Read && file.text.contains("**")),
                text: pattern.map(str::to_owned).or(effect.text),
                output: if is_silent { Output::Hidden } else { Output::Whole },
                ..effect
            });
        }
    }

    /// `cat`, and filters such as `awk` and `sed`, which also take a `program`.
    fn show_files(&mut self, run: &Run, program: Option<&str>, operands: &[Word]) -> Stream {
        static WRITES: Regex = Regex::literal(
            r#"\bprintf?\b[^;{}]*(?:>|\|)\s*["(]|(?:^|[;/\d$])\s*g?w +[\w./-]+\s*$"#,
        );
        let has_output = run.entry.second_written && operands.len() == 2;
        let (read, written) = operands.split_at(if has_output { 1 } else { operands.len() });
        self.emit_each(run, EffectKind::Read, None, read);
        for file in written {
            self.emit_filled(self.write(file, WriteMode::Replace), &Stream::Unknown);
        }
        let program = program.unwrap_or_default();
        // The programs of `awk` and `sed` can write files of their own choosing.
        if (program.contains("print") || program.contains("w ")) && WRITES.is_match(program) {
            self.effects[run.exec].understood = false;
        }
        // An `awk` program can start commands, in a syntax close enough to Perl's.
        if run.entry.language.is_some() && program.contains("system(") {
            self.effects[run.exec].understood = false;
            self.run_inline(Language::Perl, program);
        }
        self.passed_through(run, read)
    }

    /// A listing or a search. Gives the patterns of the files that it may name.
    fn look_through(&mut self, run: &Run, pattern: Option<&str>, operands: &[Word]) -> Stream {
        let lists = run.entry.operands == Operands::List;
        let kind = if lists { EffectKind::List } else { EffectKind::Search };
        let recursive = run.is_recursive();
        let reads_input = !recursive || run.input != Stream::Unknown;
        if kind == EffectKind::Search && operands.is_empty() && reads_input {
            let is_of_paths = matches!(run.input, Stream::Paths(_));
            return if is_of_paths { run.input.clone() } else { Stream::Unknown };
        }
        let here = [Word::known(".")];
        let roots = if operands.is_empty() { &here } else { operands };
        self.emit_each(run, kind, pattern, roots);
        if recursive {
            for glob in run.invocation.values(&run.entry.only) {
                let aimed: Vec<_> =
                    roots.iter().filter_map(|root| root.narrowed_to(glob)).collect();
                self.emit_each(run, EffectKind::Search, pattern, &aimed);
            }
        }
        // `fd` lists the files with an extension, or those whose name a regex matches.
        let name = match (kind, run.invocation.value(&["-e"]), pattern) {
            (EffectKind::List, Some(extension), _) => format!("*.{}", extension.text),
            (EffectKind::List, _, Some(regex)) if regex.contains(char::is_alphanumeric) => {
                format!("*{regex}*").replace("*^", "").replace("$*", "").replace('\\', "")
            }
            _ => "*".to_owned(),
        };
        let below = Word::known(if recursive { format!("**/{name}") } else { name });
        let found = |root: &Word| {
            if self.is_folder(root) { Word::join([root, &below], "/") } else { root.clone() }
        };
        Stream::Paths(roots.iter().map(found).collect())
    }

    fn change_files(&mut self, run: &Run, expression: Option<&str>, operands: &[Word]) -> Stream {
        let recursive = run.is_recursive();
        match run.entry.operands {
            Operands::Replace | Operands::Append => {
                let appends = run.entry.operands == Operands::Append;
                let mode = if appends { WriteMode::Append } else { WriteMode::Replace };
                let nothing = Stream::Text(Word::default());
                let content = if run.entry.passes.is_some() { &run.input } else { &nothing };
                for file in operands {
                    self.emit_filled(self.write(file, mode), content);
                }
                return run.input.clone();
            }
            Operands::Edit => {
                for file in operands {
                    let write = self.write(file, WriteMode::Edit);
                    self.emit(match expression {
                        Some(expression) => edit::by_expression(write, expression),
                        None => write,
                    });
                }
            }
            Operands::Restore => {
                for file in self.paths_among_revisions(run, operands) {
                    self.effects[run.exec].alters = None;
                    self.emit(self.write(&file, WriteMode::Restore));
                }
            }
            Operands::Patch => {
                let inline = operands.iter().filter(|word| word.text.contains('\n')).cloned();
                let files = operands.iter().chain(run.invocation.values(&["-i"]));
                let streams =
                    [run.input.clone()].into_iter().chain(files.map(|file| self.contents(file)));
                let patch = inline.chain(streams.filter_map(Stream::into_text)).next();
                self.apply_patch(&patch.unwrap_or_default().text);
            }
            Operands::Unpack => self.unpack(run, operands),
            Operands::Blocks => {
                let side = |name: &str| {
                    Some(operands.iter().find(|word| word.text.starts_with(name))?.tail(name.len()))
                };
                let output = if side("of=").is_some() { Output::Hidden } else { Output::Whole };
                if let Some(file) = side("if=") {
                    self.emit_on(EffectKind::Read, &file, |effect| Effect { output, ..effect });
                }
                if let Some(file) = side("of=") {
                    let sources = self.sources_since(run.exec);
                    let write = self.write(&file, WriteMode::Replace);
                    self.emit_filled(Effect { copied: true, sources, ..write }, &Stream::Unknown);
                }
            }
            Operands::Metadata => {
                for file in operands {
                    self.emit(Effect { recursive, ..self.write(file, WriteMode::Metadata) });
                }
            }
            _ => self.transfer(run, operands),
        }
        Stream::Unknown
    }

    /// `[ -f a ] || cp b a` replaces nothing. The test is the effect at `start`, and what it guards
    /// follows it and runs if the test gives `runs_if`.
    pub(super) fn spare_existing(&mut self, start: usize, runs_if: bool) {
        let Some(test) = self.effects.get(start).filter(|test| test.probe) else { return };
        let args: Vec<_> = test.args.iter().map(String::as_str).filter(|arg| *arg != "]").collect();
        let file = match (&args[..], runs_if) {
            (["-f" | "-e", file], false) | (["!", "-f" | "-e", file], true) => {
                self.target(EffectKind::Read, &Word::known(*file)).path
            }
            _ => return,
        };
        for write in &mut self.effects[start..] {
            if file.is_some() && write.path == file && write.mode == Some(WriteMode::Replace) {
                write.mode = Some(WriteMode::Append);
            }
        }
    }

    /// What a program such as `cat` prints.
    fn passed_through(&self, run: &Run, operands: &[Word]) -> Stream {
        match (operands, &run.input) {
            ([], Stream::Paths(_)) => run.input.clone(),
            _ if run.entry.passes != Some(Output::Whole) => Stream::Unknown,
            ([], input) => input.clone(),
            ([file], _) => self.contents(file),
            _ => Stream::Unknown,
        }
    }

    /// Without the disk, a name with no extension is taken for a folder.
    pub(super) fn is_folder(&self, word: &Word) -> bool {
        if is_stream(&word.text) {
            return false;
        }
        let on_disk = self.resolve(word).and_then(|target| self.analyzer.facts.is_folder(&target));
        let name = path::name(&word.text);
        matches!(name, "" | "." | "..")
            || on_disk
                .unwrap_or(!name.contains(['.', '*']) && self.file_kind(name) == FileKind::Other)
    }

    /// Git takes revisions and paths in the same position.
    fn paths_among_revisions(&self, run: &Run, operands: &[Word]) -> Vec<Word> {
        if let Some(dashes) = run.args.iter().position(|arg| arg.text == "--") {
            return run.args[dashes + 1..].to_vec();
        }
        let candidates = operands.iter().map(|word| match &*word.text {
            ":/" => Word::known("."),
            text => word.tail(text.find(':').map_or(0, |colon| colon + 1)),
        });
        let is_path = |word: &Word| {
            let exists = self.resolve(word).and_then(|target| self.analyzer.facts.exists(&target));
            let follows_revision = operands.len() > 1 && word.text != operands[0].text;
            matches!(&*word.text, "." | "./" | "*")
                || word.text.ends_with('/')
                || run.invocation.name.ends_with("restore")
                || (run.entry.operands == Operands::Restore && follows_revision)
                || exists == Some(true)
                || !matches!(self.file_kind(&word.text), FileKind::Other | FileKind::Generated)
        };
        candidates.filter(is_path).collect()
    }
}
