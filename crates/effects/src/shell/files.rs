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
        let recursive = run.invocation.is_on(&run.entry.recursive);
        let pattern = leading.as_ref().map(|word| word.text.clone());
        let here = [Word::known(".")];
        let is_silent = run.invocation.has_own(&run.entry.silent);
        let mut each = |kind, operands: &[Word], output| {
            for operand in operands {
                let sought = pattern.clone().filter(|_| kind != EffectKind::Read);
                let output = if is_silent { Output::Hidden } else { output };
                self.emit_on(kind, operand, |effect| Effect {
                    recursive: recursive
                        || (kind == EffectKind::Read && operand.text.contains("**")),
                    text: sought.or(effect.text.clone()),
                    output,
                    ..effect
                });
            }
        };
        match run.entry.operands {
            Operands::Read => {
                static WRITES: Regex = Regex::literal(
                    r#"\bprintf?\b[^;{}]*(?:>|\|)\s*["(]|(?:^|[;/\d$])\s*g?w +[\w./-]+\s*$"#,
                );
                let (operands, written) =
                    operands.split_at(if run.entry.second_written && operands.len() == 2 {
                        1
                    } else {
                        operands.len()
                    });
                each(EffectKind::Read, operands, Output::Whole);
                for file in written {
                    self.emit_filled(self.write(file, WriteMode::Replace), &Stream::Unknown);
                }
                // The programs of `awk` and `sed` can write files of their own choosing.
                if pattern.as_deref().is_some_and(|program| {
                    (program.contains("print") || program.contains("w "))
                        && WRITES.is_match(program)
                }) {
                    self.effects[run.exec].understood = false;
                }
                // An `awk` program can start commands, in a syntax close enough to Perl's.
                if let Some(program) = pattern
                    .as_deref()
                    .filter(|program| run.entry.language.is_some() && program.contains("system("))
                {
                    self.effects[run.exec].understood = false;
                    self.run_inline(Language::Perl, program);
                }
                return self.passed_through(run, operands);
            }
            Operands::Measure => each(EffectKind::Read, operands, Output::Hidden),
            Operands::Delete => each(EffectKind::Delete, operands, Output::Whole),
            Operands::List | Operands::Search => {
                let is_list = run.entry.operands == Operands::List;
                let is_filter = !is_list
                    && operands.is_empty()
                    && (!recursive || !matches!(run.input, Stream::Unknown));
                if is_filter {
                    return if matches!(run.input, Stream::Paths(_)) {
                        run.input.clone()
                    } else {
                        Stream::Unknown
                    };
                }
                let roots = if operands.is_empty() { &here } else { operands };
                each(
                    if is_list { EffectKind::List } else { EffectKind::Search },
                    roots,
                    Output::Whole,
                );
                let globs = run.invocation.values(&run.entry.only).filter(|_| recursive);
                let aimed: Vec<_> = globs
                    .flat_map(|glob| roots.iter().filter_map(|root| root.narrowed_to(glob)))
                    .collect();
                each(EffectKind::Search, &aimed, Output::Whole);
                let extension = run
                    .invocation
                    .value(&["-e"])
                    .filter(|_| is_list)
                    .map(|extension| format!("*.{}", extension.text));
                let name = extension.or(pattern
                    .clone()
                    .filter(|name| is_list && name.contains(char::is_alphanumeric))
                    .map(|name| {
                        format!("*{name}*").replace("*^", "").replace("$*", "").replace('\\', "")
                    }));
                let below = Word::known(format!(
                    "{}{}",
                    if recursive { "**/" } else { "" },
                    name.as_deref().unwrap_or("*")
                ));
                let found = |root: &Word| {
                    if self.is_folder(root) {
                        Word::join([root, &below], "/")
                    } else {
                        root.clone()
                    }
                };
                return Stream::Paths(roots.iter().map(found).collect());
            }
            Operands::History => {
                let files = self.paths_among_revisions(run, operands);
                for file in if files.is_empty() { &here } else { &files[..] } {
                    self.emit_on(EffectKind::Search, file, |effect| effect);
                }
            }
            Operands::Url => return self.fetch(run, operands),
            Operands::Socket => return self.connect(run),
            Operands::Pack => self.pack(run, leading.as_ref(), operands, recursive),
            Operands::Sync => self.synchronise(run, operands, recursive),
            _ => return self.change_files(run, pattern.as_deref(), operands, recursive),
        }
        Stream::Unknown
    }

    fn change_files(
        &mut self,
        run: &Run,
        expression: Option<&str>,
        operands: &[Word],
        recursive: bool,
    ) -> Stream {
        match run.entry.operands {
            Operands::Replace | Operands::Append => {
                let mode = if run.entry.operands == Operands::Append {
                    WriteMode::Append
                } else {
                    WriteMode::Replace
                };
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
                let from_files = operands
                    .iter()
                    .chain(run.invocation.values(&["-i"]))
                    .map(|file| self.contents(file));
                let given = operands
                    .iter()
                    .filter(|word| word.text.contains('\n'))
                    .map(|word| Stream::Text(word.clone()));
                let patch =
                    given.chain([run.input.clone()]).chain(from_files).find_map(Stream::into_text);
                self.apply_patch(&patch.unwrap_or_default().text);
            }
            Operands::Unpack => self.unpack(run, operands),
            Operands::Blocks => {
                let side = |name: &str| {
                    operands
                        .iter()
                        .find(|word| word.text.starts_with(name))
                        .map(|word| word.tail(name.len()))
                };
                let output = if side("of=").is_some() { Output::Hidden } else { Output::Whole };
                side("if=").inspect(|file| {
                    self.emit_on(EffectKind::Read, file, |effect| Effect { output, ..effect })
                });
                let sources = self.sources_in(run.exec..self.effects.len());
                side("of=").inspect(|file| {
                    self.emit_filled(
                        Effect { copied: true, sources, ..self.write(file, WriteMode::Replace) },
                        &Stream::Unknown,
                    )
                });
            }
            Operands::Metadata => {
                for file in operands {
                    self.emit(Effect { recursive, ..self.write(file, WriteMode::Metadata) });
                }
            }
            _ => self.transfer(run, operands, recursive),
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
        for write in
            self.effects[start..].iter_mut().filter(|effect| file.is_some() && effect.path == file)
        {
            write.mode = write
                .mode
                .map(|mode| if mode == WriteMode::Replace { WriteMode::Append } else { mode });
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
        let after_dashes =
            run.args.iter().position(|arg| arg.text == "--").map(|at| &run.args[at + 1..]);
        if let Some(paths) = after_dashes {
            return paths.to_vec();
        }
        let candidates = operands.iter().map(|word| {
            if word.text == ":/" {
                Word::known(".")
            } else {
                word.tail(word.text.find(':').map_or(0, |colon| colon + 1))
            }
        });
        candidates
            .filter(|word| {
                let exists =
                    self.resolve(word).and_then(|target| self.analyzer.facts.exists(&target));
                let looks_like_file =
                    !matches!(self.file_kind(&word.text), FileKind::Other | FileKind::Generated);
                matches!(&*word.text, "." | "./" | "*")
                    || word.text.ends_with('/')
                    || run.invocation.name.ends_with("restore")
                    || (run.entry.operands == Operands::Restore
                        && operands.len() > 1
                        && Some(&word.text) != operands.first().map(|first| &first.text))
                    || exists == Some(true)
                    || looks_like_file
            })
            .collect()
    }
}
