//! Redirections: what a command reads from, and which files its output lands in.

use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
use snaffle_event::{Effect, EffectKind, Output, WriteMode};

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
        let sinks: Vec<_> =
            redirects.iter().filter_map(|redirect| self.open(redirect, &mut input)).collect();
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
            self.effects[start..opened]
                .iter_mut()
                .for_each(|effect| effect.output = Output::Hidden);
        }
        let hidden = sinks.iter().any(|sink| sink.is_stdout);
        if hidden {
            self.limit_output(start, Output::Hidden);
        }
        let program = self.effects[start..].iter().rev().find_map(|effect| effect.program.clone());
        for (sink, write) in sinks.iter().zip(writes) {
            let content = if sink.is_stdout { &stream } else { &Stream::Unknown };
            self.emit_filled(Effect { program: program.clone(), ..write }, content);
        }
        if hidden { Stream::Unknown } else { stream }
    }

    fn open(&mut self, redirect: &IoRedirect, input: &mut Stream) -> Option<Sink> {
        let mode = |append| if append { WriteMode::Append } else { WriteMode::Replace };
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                *input = Stream::Text(self.expand_text(&here.doc.value));
            }
            IoRedirect::HereDocument(_, here) => {
                *input = Stream::Text(Word::known(&here.doc.value))
            }
            IoRedirect::HereString(_, word) => *input = Stream::Text(self.expand_one(&word.value)),
            IoRedirect::OutputAndError(word, append) => {
                return Some(Sink {
                    file: self.expand_one(&word.value),
                    mode: mode(*append),
                    is_stdout: true,
                });
            }
            IoRedirect::File(_, _, Target::Fd(_))
            | IoRedirect::File(_, Kind::DuplicateInput, _) => {}
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, inner)) => {
                *input = self.substitute_process(inner);
            }
            IoRedirect::File(_, Kind::Read, Target::Filename(word) | Target::Duplicate(word)) => {
                let file = self.expand_one(&word.value);
                self.emit_on(EffectKind::Read, &file, |effect| effect);
                *input = self.contents(&file);
            }
            IoRedirect::File(
                descriptor,
                kind,
                Target::Filename(word) | Target::Duplicate(word),
            ) => {
                let file = self.expand_one(&word.value);
                let duplicates = matches!(kind, Kind::DuplicateOutput)
                    && file.text.chars().all(|c| c.is_ascii_digit() || c == '-');
                let mode = mode(matches!(kind, Kind::Append | Kind::ReadAndWrite));
                let shown =
                    duplicates || matches!(&*file.text, "/dev/stdout" | "/dev/stderr" | "/dev/tty");
                return (!shown).then(|| Sink {
                    file,
                    mode,
                    is_stdout: descriptor.unwrap_or(1) == 1,
                });
            }
        }
        None
    }
}
