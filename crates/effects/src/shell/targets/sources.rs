//! Follows contents from file to file, so that reading or sending a copy counts as that of the original.

use std::ops::Range;

use snaffle_event::{CopiedFrom, Effect, EffectKind, Output, WriteMode, path};

use crate::address::leaves_machine;
use crate::shell::Shell;
use crate::{Language, Program};

impl Shell<'_> {
    /// The files whose contents the effects since `start` read. Code is left out: it holds no credentials.
    pub(in crate::shell) fn sources_since(&self, start: usize) -> Vec<CopiedFrom> {
        let mut sources = Vec::new();
        let effects = self.effects.get(start..).unwrap_or_default();
        let reads = effects.iter().filter(|effect| {
            matches!(effect.kind, EffectKind::Read | EffectKind::Search) && !effect.file.is_code()
        });
        for read in reads {
            let Some(path) = read.path.clone() else { continue };
            let source = CopiedFrom {
                path,
                recursive: read.recursive,
                matches: read.matches.clone(),
                verbatim: read.kind == EffectKind::Read
                    && !effects.iter().any(|effect| self.picks_from_input(effect)),
            };
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        sources
    }

    /// Whether this is a run of a program such as `cut` or `sed`, whose output may lack what it read.
    fn picks_from_input(&self, effect: &Effect) -> bool {
        if effect.kind != EffectKind::Exec {
            return false;
        }
        let entries = self.analyzer.catalog.entries_of(effect);
        let picks = |entry: &&Program| {
            entry.passes.is_some_and(|passes| passes >= Output::Selected)
                || entry.language.is_some_and(|language| language != Language::Shell)
        };
        entries.is_empty() || entries.iter().any(picks)
    }

    /// Hands what the earlier stages of a pipeline have read to the stage whose effects follow them.
    pub(in crate::shell) fn pass_sources_on(&mut self, earlier: Range<usize>) {
        let stage = earlier.end;
        if self.effects[stage..].iter().any(leaves_machine) {
            self.mark_sent(earlier.clone());
        }
        if self.effects[stage..].iter().any(is_filled) {
            let sources = self.sources_since(earlier.start);
            for write in self.effects[stage..].iter_mut().filter(|effect| is_filled(effect)) {
                write.sources.clone_from(&sources);
            }
        }
    }

    /// Emits a read or search, and then one of each file that its target was made from.
    pub(super) fn emit_read(&mut self, mut read: Effect) {
        // `cat *` reads nothing from the folders that it matches.
        if !read.recursive
            && read.path.is_some()
            && let Some(matches) = &mut read.matches
        {
            matches.retain(|file| self.analyzer.facts.is_folder(file) != Some(true));
        }
        let sources = self.sources_of(&read);
        let output = read.output;
        self.emit(read);
        for source in sources {
            let kind = if source.verbatim { EffectKind::Read } else { EffectKind::Search };
            self.emit(Effect {
                speculative: true,
                recursive: source.recursive,
                matches: source.matches,
                output: if source.verbatim { output } else { Output::Hidden },
                ..self.analyzer.on_path(kind, source.path)
            });
        }
    }

    /// What the files that `read` reaches were made from, in this call or an earlier one.
    fn sources_of(&self, read: &Effect) -> Vec<CopiedFrom> {
        let Some(target) = read.path.as_deref() else { return Vec::new() };
        // A search of a whole folder is not aimed at a copy in it, just as it is not at the original.
        let takes_folders = read.kind == EffectKind::Read;
        let is_reached = |file: &str| {
            path::covers(target, file)
                && (takes_folders || !path::within(target, path::parent(file)))
        };
        let mut sources = Vec::new();
        let is_file = || self.analyzer.facts.is_folder(target) == Some(false);
        if takes_folders || !read.recursive || is_file() {
            sources = self.analyzer.facts.sources(target);
        }
        for file in read.matches.iter().flatten() {
            sources.extend(self.analyzer.facts.sources(file));
        }
        for write in self.effects.iter().filter(|effect| effect.kind == EffectKind::Write) {
            let Some(file) = write.path.as_deref().filter(|file| is_reached(file)) else {
                continue;
            };
            if file == target && write.mode == Some(WriteMode::Replace) && !write.speculative {
                sources.clear();
            }
            sources.extend(write.sources.iter().cloned());
        }
        sources.sort();
        sources.dedup();
        sources.retain(|source| source.path != target);
        sources
    }
}

/// Whether it is a write that takes its contents from what a program puts out.
fn is_filled(effect: &Effect) -> bool {
    effect.kind == EffectKind::Write
        && matches!(effect.mode, Some(WriteMode::Replace | WriteMode::Append))
        && (effect.sources.is_empty() || !effect.copied)
}
