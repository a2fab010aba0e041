//! Redirections: what a command reads from, and which files its output lands in.

use brush_parser::ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
use snaffle_event::{Effect, EffectKind, Exit, Output, WriteMode};

use super::{Shell, Stream, Word};

/// A file that a command's output goes to.
struct Sink {
    file: Word,
    mode: WriteMode,
    is_stdout: bool,
}

impl Shell<'_> {
    /// Runs `body` with the redirections in force.
    pub(super) fn redirected(
        &mut self,
        redirects: &[&IoRedirect],
        mut input: Stream,
        body: impl FnOnce(&mut Self, Stream) -> Stream,
    ) -> Stream {
        let start = self.effects.len();
        let sinks: Vec<_> =
            redirects.iter().filter_map(|redirect| self.open(redirect, &mut input)).collect();
        // The shell opens these files before the command can change folder.
        let writes: Vec<_> = sinks.iter().map(|sink| self.write(&sink.file, sink.mode)).collect();
        let stream = body(self, input);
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
                *input = self.nested(|shell| {
                    shell.subshell(|shell| shell.list(&inner.list, Stream::Unknown, Exit::Masked))
                });
            }
            IoRedirect::File(_, Kind::Read, Target::Filename(word) | Target::Duplicate(word)) => {
                let file = self.expand_one(&word.value);
                self.emit_on(EffectKind::Read, &file, |effect| effect);
                *input = self
                    .contents(&file)
                    .map_or(Stream::Unknown, |text| Stream::Text(Word::known(text)));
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
