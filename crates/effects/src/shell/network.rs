//! Programs that reach other machines, and what they take with them.

use snaffle_event::{Effect, EffectKind, Origin, Output, WriteMode, path};

use super::program::Run;
use super::{Shell, Stream, Word};
use crate::address::{contact, is_remote, leaves_machine};

pub(super) fn download() -> Stream {
    Stream::Text(Word::from_origin(Origin::Downloaded))
}

impl Shell<'_> {
    /// Records a contact. What the command has read or run so far, as arguments or input, goes with it.
    pub(crate) fn emit_contact(&mut self, address: Option<&Word>) {
        let effect = address.map_or(Effect::new(EffectKind::Network), contact);
        if leaves_machine(&effect) {
            self.mark_sent(self.command_start..self.effects.len());
        }
        self.emit(effect);
    }

    pub(super) fn mark_sent(&mut self, effects: std::ops::Range<usize>) {
        let sender = &self.state.program;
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
        self.emit_contact(run.invocation.operands.iter().find(is_address));
    }

    /// Reads the files that a program's arguments name for upload, or have taken their text from.
    pub(super) fn read_uploads(&mut self, run: &Run) {
        let values = run.invocation.all_values();
        let values = values.filter(|(option, _)| !run.entry.credentials.has(option));
        let values: Vec<_> = values.map(|(_, value)| value).collect();
        let items = if run.entry.request_items { &run.invocation.operands[..] } else { &[] };
        for file in values.iter().copied().chain(items).flat_map(attached_files) {
            self.read_unseen(&file, false);
        }
        let arguments: Vec<_> = values.into_iter().chain(&run.invocation.operands).collect();
        // After `key=$(cat .env)`, the word `$key` still spells that substitution.
        let earlier = self.effects[..self.command_start.min(self.effects.len())].iter();
        let is_substituted = |file: &&str| {
            let names_it = |word: &&Word| {
                let unknown = &word.text[word.known_start().len()..];
                unknown.contains(['(', '`']) && unknown.contains(path::name(file))
            };
            arguments.iter().any(names_it)
        };
        let substituted: Vec<_> = earlier
            .filter(|effect| matches!(effect.kind, EffectKind::Read | EffectKind::Search))
            .filter_map(|effect| effect.path.as_deref().filter(is_substituted).map(Word::known))
            .collect();
        for file in &substituted {
            self.read_unseen(file, false);
        }
    }

    /// `curl`, `wget` and the like. What they print or save is a download.
    pub(super) fn fetch(&mut self, run: &Run, operands: &[Word]) -> Stream {
        let saves = run.invocation.has(&run.entry.saves)
            || (run.entry.saves.has("always") && !run.invocation.has(&run.entry.writes));
        for address in operands.iter().chain(run.invocation.values(&["--url"])) {
            if address.text.starts_with("file://") {
                self.emit_on(EffectKind::Read, &address.tail("file://".len()), |effect| effect);
                continue;
            }
            self.emit_contact(Some(address));
            let name = path::name(address.text.split(['?', '#']).next().unwrap_or_default());
            if saves && !name.is_empty() {
                let file = into_folder(run, &Word::known(name));
                self.emit_filled(self.write(&file, WriteMode::Append), &download());
            }
        }
        download()
    }

    /// `nc`, `socat` and the like, which join a connection to their input and output, or to a program.
    pub(super) fn connect(&mut self, run: &Run) -> Stream {
        self.effects[run.exec].understood = false;
        let mut programs: Vec<_> = run.invocation.values(&run.entry.code).cloned().collect();
        let mut peer = run.invocation.value(&["-connect"]).cloned();
        for operand in &run.invocation.operands {
            // `socat` takes addresses of the form `TYPE:target,options`.
            let (kind, _) = operand.text.split_once(':').unwrap_or_default();
            let target = operand.tail(if kind.is_empty() { 0 } else { kind.len() + 1 });
            let without_options = Word::known(target.text.split(',').next().unwrap_or_default());
            match kind.to_ascii_lowercase().as_str() {
                "exec" | "system" | "shell" => programs.push(without_options),
                "file" | "open" | "gopen" => self.read_unseen(&without_options, false),
                kind if kind.contains("listen") || run.invocation.has(&["-l", "--listen"]) => {}
                _ if target.text.contains('.') || target.text.starts_with("localhost") => {
                    peer.get_or_insert(target);
                }
                _ => {}
            }
        }
        self.emit_contact(peer.as_ref());
        for program in programs {
            self.child_shell(|shell| shell.run_in_place(&program, download(), run.exit));
        }
        download()
    }

    /// `scp`, `rsync` and cloud copies, where either side may be remote.
    pub(super) fn synchronise(&mut self, run: &Run, operands: &[Word]) {
        let recursive = run.is_recursive();
        // Whatever follows a remote destination is the value of some option.
        let operands = match operands.iter().rposition(|operand| is_remote(&operand.text)) {
            Some(last) if !is_remote(&operands[0].text) => &operands[..=last],
            _ => operands,
        };
        let Some((destination, sources)) = operands.split_last() else { return };
        let (remote, local): (Vec<_>, Vec<_>) =
            sources.iter().partition(|source| is_remote(&source.text));
        for source in remote {
            self.emit(contact(source));
        }
        let start = self.effects.len();
        for source in &local {
            self.read_whole(run, source);
        }
        let is_mirror = run.invocation.is_on(&run.entry.mirrors);
        if is_remote(&destination.text) {
            self.effects[run.exec].understood = false;
            self.emit_contact(Some(destination));
            let folder = destination.tail(destination.text.find(':').unwrap_or_default() + 1);
            if is_mirror {
                self.remotely(|shell| shell.emit_delete(&folder, recursive));
            }
        } else {
            let sources = self.sources_since(start);
            let write = self.write(destination, WriteMode::Append);
            self.emit(Effect { copied: true, recursive, sources, ..write });
            if is_mirror {
                self.emit_delete(destination, recursive);
            }
        }
        if run.invocation.is_on(&run.entry.removes) {
            self.effects[run.exec].understood = false;
            let copied = !is_remote(&destination.text);
            for source in local {
                let remove = |effect| Effect { copied, recursive, ..effect };
                self.emit_on(EffectKind::Delete, source, remove);
            }
        }
    }

    /// Emits a read of which the agent sees nothing.
    pub(super) fn read_unseen(&mut self, file: &Word, recursive: bool) {
        let unseen = |effect| Effect { output: Output::Hidden, recursive, ..effect };
        self.emit_on(EffectKind::Read, file, unseen);
    }

    /// Runs `walk` as if on another machine or in a container, whose files are not ours.
    pub(super) fn remotely<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.subshell(|shell| {
            shell.state.remote = true;
            shell.state.cwd = Some("~".to_owned());
            shell.state.variables.0.clear();
            walk(shell)
        })
    }
}

/// Where `file` lands, given an option such as `--output-dir`.
pub(super) fn into_folder(run: &Run, file: &Word) -> Word {
    run.invocation.value(&run.entry.into).map_or_else(|| file.clone(), |folder| below(folder, file))
}

/// `file`, as seen from `folder`.
pub(super) fn below(folder: &Word, file: &Word) -> Word {
    if path::is_absolute(&file.text) { file.clone() } else { Word::join([folder, file], "/") }
}

/// The files in `@file`, `field=@a,b;type=text/plain`, `field=<file`, `field@file` and `file://file`.
fn attached_files(argument: &Word) -> Vec<Word> {
    let text = argument.text.as_str();
    let name =
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-[]".contains(byte));
    let name = name.count();
    let is_scheme = matches!(&text[..name], "file" | "fileb");
    let marks = ["@", "=@", "=<", ":=@", if is_scheme { "://" } else { "@" }];
    let Some(mark) = marks.into_iter().find(|mark| text[name..].starts_with(mark)) else {
        return Vec::new();
    };
    let files = argument.tail(name + mark.len());
    if !files.is_known() {
        return vec![files];
    }
    let list = files.text.split(';').next().unwrap_or_default();
    list.split(',').map(|file| Word::known(file.trim_matches('"'))).collect()
}
