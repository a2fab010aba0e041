//! Programs whose operands are files, and the making of effects on paths.

use snaffle_event::{Effect, EffectKind, FileKind, Output, Place, WriteMode, path};

use super::program::Run;
use super::{Shell, Stream, Word};
use crate::{Operands, edit};

impl Shell<'_> {
    /// The normal path that `word` names, if that can be known.
    pub(super) fn resolve(&self, word: &Word) -> Option<String> {
        let base = if path::is_absolute(&word.text) { "/" } else { self.scope.cwd.as_deref()? };
        (word.is_known() && !word.text.is_empty())
            .then(|| self.analyzer.site.resolve(base, &word.text))
    }

    /// An effect on the path that `word` names.
    pub(crate) fn target(&self, kind: EffectKind, word: &Word) -> Effect {
        if let Some(target) = self.resolve(word) {
            return self.analyzer.on_path(kind, target);
        }
        // `/tmp/run-$ID` is not known, but its folder is.
        let start = word.known_start();
        let near =
            (!start.is_empty()).then(|| self.resolve(&Word::known(format!("{start}*")))).flatten();
        let place = near.map_or(Place::Unknown, |near| self.analyzer.on_path(kind, near).place);
        Effect { place, file: FileKind::of(path::name(&word.text)), ..Effect::new(kind) }
    }

    pub(crate) fn write(&self, word: &Word, mode: WriteMode) -> Effect {
        self.analyzer.as_write(self.target(EffectKind::Write, word), mode)
    }

    /// Emits an effect on a file, unless the word names a stream such as `/dev/null`.
    pub(crate) fn emit_on(
        &mut self,
        kind: EffectKind,
        word: &Word,
        complete: impl FnOnce(Effect) -> Effect,
    ) {
        if !is_stream(&word.text) {
            self.emit(complete(self.target(kind, word)));
        }
    }

    /// Emits a write that takes its text from `content`.
    pub(crate) fn emit_filled(&mut self, mut write: Effect, content: &Stream) {
        if let Stream::Text(text) = content {
            write.text = Some(text.text.clone());
        }
        if !write.path.as_deref().is_some_and(|file| is_stream(file) || path::name(file) == "-") {
            self.emit(edit::whole(write));
        }
    }

    /// The text of a file that this call, or the agent earlier, has written.
    pub(super) fn contents(&self, word: &Word) -> Option<String> {
        let file = self.target(EffectKind::Read, word).path?;
        match self
            .effects
            .iter()
            .rfind(|effect| effect.changes_contents() && effect.path.as_ref() == Some(&file))
        {
            Some(write) if write.mode == Some(WriteMode::Replace) => write.text.clone(),
            _ => self.analyzer.facts.text(&file),
        }
    }

    pub(super) fn act_on_files(&mut self, run: &Run) -> Stream {
        let (leading, operands) = run.invocation.split(run.entry);
        let recursive =
            run.entry.recursive.has("always") || run.invocation.has(&run.entry.recursive);
        let pattern = leading.map(|word| word.text);
        let here = [Word::known(".")];
        let mut each = |kind, operands: &[Word], output| {
            for operand in operands {
                let text = pattern.clone().filter(|_| kind != EffectKind::Read);
                self.emit_on(kind, operand, |effect| Effect { recursive, text, output, ..effect });
            }
        };
        match run.entry.operands {
            Operands::Read => {
                each(EffectKind::Read, operands, Output::Whole);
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
                let below = Word::known(if recursive { "**/*" } else { "*" });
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
            Operands::Url => {
                for address in operands {
                    self.emit(Effect {
                        text: Some(address.text.clone()),
                        ..Effect::new(EffectKind::Network)
                    });
                }
            }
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
                for file in operands {
                    self.emit_filled(self.write(file, mode), &run.input);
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
                let from_file = operands
                    .iter()
                    .chain(run.invocation.values(&["-i"]))
                    .find_map(|file| self.contents(file));
                let given = operands
                    .iter()
                    .find(|word| word.text.contains('\n'))
                    .map(|word| word.text.clone());
                let piped = if let Stream::Text(text) = &run.input {
                    Some(text.text.clone())
                } else {
                    None
                };
                self.apply_patch(&given.or(piped).or(from_file).unwrap_or_default());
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

    /// Copies, moves and links.
    fn transfer(&mut self, run: &Run, operands: &[Word], recursive: bool) {
        let folder = run.invocation.value(&["-t", "--target-directory"]);
        let Some((destination, sources)) =
            folder.map(|folder| (folder, operands)).or(operands.split_last())
        else {
            return;
        };
        let into_folder = folder.is_some() || sources.len() > 1 || self.is_folder(destination);
        for source in sources {
            let name = Word::known(path::name(source.text.trim_end_matches('/')));
            let name = if source.is_known() { name } else { Word::unknown(name.text) };
            let file = if into_folder {
                Word::join([destination, &name], "/")
            } else {
                destination.clone()
            };
            if run.entry.operands == Operands::Link {
                self.emit(self.write(&file, WriteMode::Metadata));
                continue;
            }
            let content = self
                .contents(source)
                .map_or(Stream::Unknown, |text| Stream::Text(Word::known(text)));
            self.emit_on(EffectKind::Read, source, |effect| Effect {
                output: Output::Hidden,
                recursive,
                ..effect
            });
            let keeps = run.invocation.has(&["-n", "--no-clobber"]) || self.is_folder(source);
            let write =
                self.write(&file, if keeps { WriteMode::Append } else { WriteMode::Replace });
            self.emit_filled(Effect { copied: true, recursive, ..write }, &content);
            if run.entry.operands == Operands::Move {
                self.emit_on(EffectKind::Delete, source, |effect| Effect {
                    copied: true,
                    ..effect
                });
            }
        }
    }

    /// What a program such as `cat` prints.
    fn passed_through(&self, run: &Run, operands: &[Word]) -> Stream {
        match (operands, &run.input) {
            ([], Stream::Paths(_)) => run.input.clone(),
            _ if run.entry.passes != Some(Output::Whole) => Stream::Unknown,
            ([], input) => input.clone(),
            ([file], _) => {
                self.contents(file).map_or(Stream::Unknown, |text| Stream::Text(Word::known(text)))
            }
            _ => Stream::Unknown,
        }
    }

    /// Without the disk, a name with no extension is taken for a folder.
    fn is_folder(&self, word: &Word) -> bool {
        let on_disk = self.resolve(word).and_then(|target| self.analyzer.facts.is_folder(&target));
        let name = path::name(&word.text);
        matches!(name, "" | "." | "..")
            || on_disk
                .unwrap_or(!name.contains(['.', '*']) && FileKind::of(name) == FileKind::Other)
    }

    /// Git takes revisions and paths in the same position.
    fn paths_among_revisions(&self, run: &Run, operands: &[Word]) -> Vec<Word> {
        let after_dashes =
            run.args.iter().position(|arg| arg.text == "--").map(|at| &run.args[at + 1..]);
        if let Some(paths) = after_dashes {
            return paths.to_vec();
        }
        let candidates =
            operands.iter().map(|word| word.tail(word.text.find(':').map_or(0, |colon| colon + 1)));
        candidates
            .filter(|word| {
                let exists =
                    self.resolve(word).and_then(|target| self.analyzer.facts.exists(&target));
                let looks_like_file = !matches!(
                    FileKind::of(path::name(&word.text)),
                    FileKind::Other | FileKind::Generated
                );
                word.text == "." || exists == Some(true) || looks_like_file
            })
            .collect()
    }
}

fn is_stream(file: &str) -> bool {
    matches!(
        file,
        "-" | "/dev/null" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr" | "/dev/tty" | "/dev/zero"
    ) || file.starts_with("/dev/fd/")
}
