//! Copies, moves, links and archives.

use snaffle_event::{Effect, EffectKind, Output, WriteMode, path};

use crate::Operands;
use crate::shell::network::{below, into_folder};
use crate::shell::program::Run;
use crate::shell::targets::{is_shown, is_stream};
use crate::shell::{Shell, Stream, Word};

impl Shell<'_> {
    /// Copies, moves and links.
    pub(super) fn transfer(&mut self, run: &Run, operands: &[Word]) {
        let recursive = run.is_recursive();
        let folder = run.invocation.value(&["-t", "--target-directory"]);
        let sides = folder.map(|folder| (folder, operands)).or(operands.split_last());
        let Some((destination, sources)) = sides else { return };
        let is_into_folder = (folder.is_some() || sources.len() > 1 || self.is_folder(destination))
            && !run.invocation.has(&["-T", "--no-target-directory"]);
        for source in sources {
            let name = Word::known(path::name(source.text.trim_end_matches('/')));
            let name = if source.is_known() { name } else { Word::unknown(name.text) };
            let file = if is_into_folder {
                Word::join([destination, &name], "/")
            } else {
                destination.clone()
            };
            let start = self.effects.len();
            if run.entry.operands == Operands::Link {
                // A link reads nothing until it is used.
                self.read_unseen(source, false);
                let sources = self.sources_since(start);
                self.effects.truncate(start);
                self.emit(Effect { sources, ..self.write(&file, WriteMode::Metadata) });
                continue;
            }
            let content = self.contents(source);
            let output = if is_shown(&destination.text) { Output::Whole } else { Output::Hidden };
            self.emit_on(EffectKind::Read, source, |effect| Effect { output, recursive, ..effect });
            let sources = self.sources_since(start);
            let keeps = run.invocation.has(&["-n", "--no-clobber"]) || self.is_folder(source);
            let write =
                self.write(&file, if keeps { WriteMode::Append } else { WriteMode::Replace });
            self.emit_filled(Effect { copied: true, recursive, sources, ..write }, &content);
            if run.entry.operands == Operands::Move {
                let copied = !is_stream(&destination.text);
                let delete = |effect| Effect { copied, recursive: !copied, ..effect };
                self.emit_on(EffectKind::Delete, source, delete);
            }
        }
    }

    /// `tar -c`, `zip`, `gzip` and the like.
    pub(super) fn pack(&mut self, run: &Run, archive: Option<&Word>, files: &[Word]) {
        let has_output = run.invocation.has(&run.entry.writes);
        let listed = match &run.input {
            Stream::Paths(patterns) if run.invocation.has(&["-T", "--files-from", "-@"]) => {
                patterns
            }
            _ => &[][..],
        };
        let mut files = [files, listed].concat();
        let folders: Vec<_> = run.invocation.values(&run.entry.into).collect();
        if !folders.is_empty() {
            let in_each = |file| folders.iter().map(move |folder| below(folder, file));
            files = files.iter().flat_map(in_each).collect();
        }
        for file in &files {
            let start = self.effects.len();
            self.read_whole(run, file);
            if !has_output && let Some(suffix) = &run.entry.suffix {
                let packed = Word::join([file, &Word::known(suffix)], "");
                let sources = self.sources_since(start);
                self.emit(Effect { sources, ..self.write(&packed, WriteMode::Append) });
            }
        }
        if let Some(archive) = archive {
            self.emit_filled(self.write(archive, WriteMode::Append), &Stream::Unknown);
        }
        if run.invocation.is_on(&run.entry.removes) {
            files.iter().for_each(|file| self.emit_delete(file, run.is_recursive()));
        }
    }

    /// Unpacks an archive. Members that are named are known to be written.
    pub(super) fn unpack(&mut self, run: &Run, members: &[Word]) {
        // `gunzip a.gz` makes `a`, which is a download if `a.gz` was.
        if let Some(suffix) = &run.entry.suffix {
            for packed in members {
                let Some(name) = packed.text.strip_suffix(suffix) else { continue };
                let origin = self.contents(packed).origin();
                self.emit(Effect { origin, ..self.write(&Word::known(name), WriteMode::Append) });
            }
            self.effects[run.exec].understood = false;
            return;
        }
        for member in [&Word::known(".")].into_iter().chain(members) {
            let write = self.write(&into_folder(run, member), WriteMode::Append);
            self.emit(Effect { recursive: true, ..write });
        }
    }

    /// Reads a file, or a folder with the files that the disk shows in it and no option leaves out.
    pub(in crate::shell) fn read_whole(&mut self, run: &Run, source: &Word) {
        let recursive = run.is_recursive();
        let excluded: Vec<_> =
            run.invocation.values(&run.entry.excludes).map(|glob| glob.text.as_str()).collect();
        // A filter that is kept in a file, or picks what to take, may leave out anything.
        let filters = ["exclude", "include", "filter", "files-from"];
        let is_filtered = run.invocation.flags.iter().any(|flag| {
            !run.entry.excludes.has(flag) && filters.iter().any(|word| flag.contains(word))
        });
        let mut inside = Vec::new();
        if recursive && !is_filtered && !self.state.remote {
            let folder = self.resolve(source);
            inside = folder.map_or(inside, |folder| self.analyzer.data_files(&folder, &excluded));
        }
        self.emit_on(EffectKind::Read, source, |mut effect| {
            if !inside.is_empty() {
                effect.matches = Some(inside);
            }
            Effect { output: Output::Hidden, recursive, ..effect }
        });
    }
}
