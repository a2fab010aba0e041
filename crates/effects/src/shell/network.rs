//! Programs that reach other machines, and what they take with them.

use snaffle_event::{Effect, EffectKind, Origin, Output, WriteMode, path};

use super::program::Run;
use super::{Shell, Stream, Word};
use crate::address::{contact, is_remote, leaves_machine};

impl Shell<'_> {
    /// Records a contact. What the command has read or run so far, as arguments or input, goes with it.
    pub(super) fn emit_contact(&mut self, effect: Effect) {
        if leaves_machine(&effect) {
            self.mark_sent(self.command_start..self.effects.len());
        }
        self.emit(effect);
    }

    pub(super) fn mark_sent(&mut self, effects: std::ops::Range<usize>) {
        let sender = &self.scope.program;
        let carried = self.effects[effects]
            .iter_mut()
            .filter(|effect| effect.kind != EffectKind::Exec || effect.program != *sender);
        carried.for_each(|effect| effect.sent = true);
    }

    /// The contact of a program whose operands mean something else, such as `git clone`.
    pub(super) fn contact_among(&mut self, run: &Run) {
        let is_address = |word: &&Word| {
            word.text.starts_with("git@")
                || word.text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(' '))
        };
        self.emit_contact(
            run.invocation
                .operands
                .iter()
                .find(is_address)
                .map_or(Effect::new(EffectKind::Network), contact),
        );
    }

    /// Reads the files that options name for upload: `-T file`, or `-d @file` and `-F field=@file`.
    pub(super) fn read_uploads(&mut self, run: &Run) {
        let after_at = |word: &Word| {
            let at = word.text.find('@').filter(|&at| at == 0 || word.text[..at].ends_with('='))?;
            Some(word.tail(at + 1))
        };
        let marked = run.invocation.values(&run.entry.values).filter_map(after_at);
        for file in run.invocation.values(&run.entry.reads).cloned().chain(marked) {
            self.emit_on(EffectKind::Read, &file, |effect| Effect {
                output: Output::Hidden,
                ..effect
            });
        }
    }

    /// `curl`, `wget` and the like. What they print or save is a download.
    pub(super) fn fetch(&mut self, run: &Run, addresses: &[Word]) -> Stream {
        let download = Stream::Text(Word::from_origin(Origin::Downloaded));
        let is_named = run.invocation.has(&run.entry.writes);
        for address in addresses {
            self.emit_contact(contact(address));
            let name = path::name(address.text.split(['?', '#']).next().unwrap_or_default());
            if !is_named
                && (run.entry.saves.has("always") || run.invocation.has(&run.entry.saves))
                && !name.is_empty()
            {
                self.emit_filled(self.write(&Word::known(name), WriteMode::Append), &download);
            }
        }
        download
    }

    /// `scp`, `rsync` and cloud copies, where either side may be remote.
    pub(super) fn synchronise(&mut self, run: &Run, operands: &[Word], recursive: bool) {
        // Whatever follows a remote destination is the value of some option.
        let end = operands
            .iter()
            .skip(1)
            .rposition(|operand| is_remote(&operand.text))
            .map_or(operands.len(), |at| at + 2);
        let operands = if operands.first().is_some_and(|first| is_remote(&first.text)) {
            operands
        } else {
            &operands[..end]
        };
        let Some((destination, sources)) = operands.split_last() else { return };
        let (remote, local): (Vec<_>, Vec<_>) =
            sources.iter().partition(|source| is_remote(&source.text));
        for source in remote {
            self.emit(contact(source));
        }
        for source in local {
            self.emit_on(EffectKind::Read, source, |effect| Effect {
                output: Output::Hidden,
                recursive,
                ..effect
            });
        }
        let is_mirror = run.invocation.flags.iter().any(|flag| flag.starts_with("--delete"));
        if is_remote(&destination.text) {
            self.emit_contact(contact(destination));
            let folder = destination.tail(destination.text.find(':').unwrap_or_default() + 1);
            if is_mirror {
                self.remotely(|shell| {
                    shell.emit_on(EffectKind::Delete, &folder, |effect| Effect {
                        recursive,
                        ..effect
                    })
                });
            }
            return;
        }
        self.emit(Effect { copied: true, recursive, ..self.write(destination, WriteMode::Append) });
        if is_mirror {
            self.emit_on(EffectKind::Delete, destination, |effect| Effect { recursive, ..effect });
        }
    }

    /// Runs `walk` as if on another machine or in a container, whose files are not ours.
    pub(super) fn remotely<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.subshell(|shell| {
            shell.scope.remote = true;
            shell.scope.cwd = Some("~".to_owned());
            shell.scope.variables.clear();
            walk(shell)
        })
    }
}
