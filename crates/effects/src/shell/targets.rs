//! Makes effects on the paths that words name.

mod sources;

use snaffle_event::{Effect, EffectKind, FileKind, Place, WriteMode, path};

use super::{Shell, Stream, Word};
use crate::address::{contact, socket_address};
use crate::edit;

impl Shell<'_> {
    /// The normal path that `word` names, if that can be known.
    pub(super) fn resolve(&self, word: &Word) -> Option<String> {
        let base = if path::is_absolute(&word.text) { "/" } else { self.state.cwd.as_deref()? };
        match &*word.text {
            text if text.is_empty() || !word.is_known() => None,
            text if self.state.remote => Some(path::resolve(base, text)),
            text => Some(self.analyzer.workspace.resolve(base, text)),
        }
    }

    /// The kind of `file`, by its name alone.
    pub(super) fn file_kind(&self, file: &str) -> FileKind {
        self.analyzer.catalog.file_kinds.of_name(file)
    }

    /// An effect on the path that `word` names.
    pub(crate) fn target(&self, kind: EffectKind, word: &Word) -> Effect {
        let text = (kind == EffectKind::Delete).then(|| word.text.clone());
        let file = self.file_kind(word.text.trim_end_matches('/'));
        let resolved = self.resolve(word);
        if self.state.remote {
            let is_temporary = resolved.as_deref().is_some_and(|it| it.starts_with("/tmp/"));
            let file = if is_temporary { FileKind::Generated } else { file };
            let place = Place::Remote;
            return Effect { path: resolved, place, file, text, ..Effect::new(kind) };
        }
        if let Some(target) = resolved {
            return Effect { text, ..self.analyzer.on_path(kind, target) };
        }
        if socket_address(&word.text).is_some() {
            return Effect { path: Some(word.text.clone()), ..Effect::new(kind) };
        }
        // `/tmp/run-$ID` is not known, but its folder is.
        let start = word.known_start();
        let near =
            if start.is_empty() { None } else { self.resolve(&Word::known(format!("{start}*"))) };
        let near = near.map(|near| self.analyzer.on_path(kind, near)).unwrap_or_default();
        let file = if near.file == FileKind::Generated { near.file } else { file };
        // Rules can still go by the name in `$DIR/.env`.
        let is_read = matches!(kind, EffectKind::Read | EffectKind::Search);
        let matches = is_read.then(|| vec![word.text.clone()]);
        Effect { matches, place: near.place, file, text, ..Effect::new(kind) }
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
        if let Some(address) = socket_address(&word.text) {
            self.emit(contact(&address));
        } else if !is_stream(&word.text) {
            let effect = complete(self.target(kind, word));
            match kind {
                EffectKind::Read | EffectKind::Search => self.emit_read(effect),
                _ => self.emit(effect),
            }
        }
    }

    pub(crate) fn emit_delete(&mut self, word: &Word, recursive: bool) {
        self.emit_on(EffectKind::Delete, word, |effect| Effect { recursive, ..effect });
    }

    /// Emits a write that takes its text from `content`.
    pub(crate) fn emit_filled(&mut self, mut write: Effect, content: &Stream) {
        if let Some(address) = write.path.as_deref().and_then(socket_address) {
            return self.emit_contact(Some(&address));
        }
        if !write.copied {
            write.sources = self.sources_since(self.command_start);
        }
        if let Stream::Text(text) = content {
            write.origin = text.origin;
            write.text = text.origin.is_none().then(|| text.text.clone());
        }
        if !write.path.as_deref().is_some_and(|file| is_stream(file) || path::name(file) == "-") {
            self.emit(edit::whole(write));
        }
    }

    /// What a file holds, if this call or the agent earlier has written it.
    pub(super) fn contents(&self, word: &Word) -> Stream {
        if let Some(index) = word.text.strip_prefix("/dev/fd/") {
            let printed = index.parse().ok().and_then(|index: usize| self.substituted.get(index));
            return printed.cloned().unwrap_or_default();
        }
        if socket_address(&word.text).is_some() {
            return super::network::download();
        }
        let file = match self.resolve(word) {
            Some(file) if !self.state.remote => self.analyzer.follow_links(EffectKind::Read, file),
            _ => return Stream::Unknown,
        };
        let facts = self.analyzer.facts;
        let last_change = self.effects.iter().rfind(|effect| {
            let counts = !effect.speculative || effect.origin.is_some();
            counts && effect.changes_contents() && effect.path.as_ref() == Some(&file)
        });
        let (text, origin) = match last_change {
            Some(write) if write.mode == Some(WriteMode::Replace) || write.origin.is_some() => {
                (write.text.clone(), write.origin)
            }
            _ if file == "/dev/null" => (Some(String::new()), None),
            _ => (facts.text(&file), facts.origin(&file)),
        };
        let contents = origin.map(Word::from_origin).or(text.map(Word::known));
        contents.map_or(Stream::Unknown, Stream::Text)
    }
}

/// Whether what is written to `file` reaches the agent.
pub(super) fn is_shown(file: &str) -> bool {
    matches!(file, "/dev/stdout" | "/dev/stderr" | "/dev/tty")
}

pub(super) fn is_stream(file: &str) -> bool {
    let device = file.strip_prefix("/dev/").unwrap_or_default();
    file == "-"
        || is_shown(file)
        || matches!(device, "null" | "stdin" | "zero" | "random" | "urandom")
        || device.starts_with("fd/")
}
