//! Redirections: what a command reads from, and which files its output lands in.

use brush_parser::ast::{
    IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect,
    ProcessSubstitutionKind as Process,
};
use snaffle_event::{Effect, EffectKind, Output, WriteMode};

use super::targets::is_shown;
use super::{Shell, Stream, Word};

/// A file that a command's output goes to.
struct Sink {
    file: Word,
    mode: WriteMode,
    is_stdout: bool,
}

impl Shell<'_> {
    /// Runs `body` with the redirections in force. The command's effects begin at `start`.
    pub(super) fn redirected(
        &mut self,
        start: usize,
        redirects: &[&IoRedirect],
        mut input: Stream,
        body: impl FnOnce(&mut Self, Stream) -> Stream,
    ) -> Stream {
        // What another descriptor holds may reach the program too, but its standard input comes first.
        let mut other = Stream::Unknown;
        let mut sinks = Vec::new();
        for redirect in redirects {
            let is_stdin = match redirect {
                IoRedirect::File(descriptor, ..)
                | IoRedirect::HereDocument(descriptor, _)
                | IoRedirect::HereString(descriptor, _) => descriptor.unwrap_or(0) == 0,
                IoRedirect::OutputAndError(..) => false,
            };
            sinks.extend(self.open(redirect, if is_stdin { &mut input } else { &mut other }));
        }
        if input == Stream::Unknown {
            input = other;
        }
        // The shell opens these files before the command can change folder.
        let writes: Vec<_> = sinks.iter().map(|sink| self.write(&sink.file, sink.mode)).collect();
        let opened = self.effects.len();
        let stream = body(self, input);
        // A file given as input is seen only as far as the program shows what it reads.
        let runs =
            || self.effects[opened..].iter().filter(|effect| effect.kind == EffectKind::Exec);
        let is_silent = |run: &Effect| {
            matches!(run.program.as_deref(), Some("wc" | "read" | "export" | "[" | "test") | None)
        };
        if runs().any(|run| !run.understood) || runs().all(is_silent) {
            for effect in &mut self.effects[start..opened] {
                effect.output = Output::Hidden;
            }
        }
        let hidden = sinks.iter().any(|sink| sink.is_stdout);
        if hidden {
            self.limit_output(start, Output::Hidden);
        }
        let program = self.effects[start..].iter().rev().find_map(|effect| effect.program.clone());
        self.command_start = start;
        for (sink, write) in sinks.iter().zip(writes) {
            let content = if sink.is_stdout { &stream } else { &Stream::Unknown };
            self.emit_filled(Effect { program: program.clone(), ..write }, content);
        }
        for redirect in redirects {
            if let IoRedirect::File(_, _, Target::ProcessSubstitution(Process::Write, inner)) =
                redirect
            {
                self.substitute_process(inner, stream.clone());
            }
        }
        if hidden { Stream::silent() } else { stream }
    }

    /// Emits the read of `< file`, and gives what the file holds.
    pub(super) fn read_as_input(&mut self, file: &Word) -> Stream {
        self.emit_on(EffectKind::Read, file, |effect| effect);
        self.contents(file)
    }

    fn open(&mut self, redirect: &IoRedirect, input: &mut Stream) -> Option<Sink> {
        let mode = |append| if append { WriteMode::Append } else { WriteMode::Replace };
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                let document = self.expand_text(&here.doc.value);
                if !document.is_known() {
                    self.documents.push(document.clone());
                }
                *input = Stream::Text(document);
            }
            IoRedirect::HereDocument(_, here) => {
                *input = Stream::Text(self.literal(&here.doc.value))
            }
            IoRedirect::HereString(_, word) => {
                let mut line = self.expand_one(&word.value);
                line.push(&Word::known("\n"));
                *input = Stream::Text(line);
            }
            IoRedirect::OutputAndError(word, append) => {
                let file = self.expand_one(&word.value);
                return Some(Sink { file, mode: mode(*append), is_stdout: true });
            }
            IoRedirect::File(
                _,
                _,
                Target::Fd(_) | Target::ProcessSubstitution(Process::Write, _),
            ) => {}
            IoRedirect::File(_, Kind::DuplicateInput, Target::Duplicate(word)) => {
                self.expand_one(&word.value);
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, inner)) => {
                *input = self.substitute_process(inner, Stream::Unknown);
            }
            IoRedirect::File(_, Kind::Read, Target::Filename(word) | Target::Duplicate(word)) => {
                let file = self.expand_one(&word.value);
                *input = self.read_as_input(&file);
            }
            IoRedirect::File(
                descriptor,
                kind,
                Target::Filename(word) | Target::Duplicate(word),
            ) => {
                let file = self.expand_one(&word.value);
                if matches!(kind, Kind::ReadAndWrite) {
                    *input = self.read_as_input(&file);
                }
                let duplicates = matches!(kind, Kind::DuplicateOutput)
                    && file.text.chars().all(|c| c.is_ascii_digit() || c == '-');
                let mode = mode(matches!(kind, Kind::Append | Kind::ReadAndWrite));
                let is_stdout =
                    descriptor.map_or(!matches!(kind, Kind::ReadAndWrite), |fd| fd == 1);
                if !duplicates && !is_shown(&file.text) {
                    return Some(Sink { file, mode, is_stdout });
                }
            }
        }
        None
    }
}
