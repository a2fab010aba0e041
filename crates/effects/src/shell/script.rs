//! Finds the text of a script that is about to run.

use snaffle_event::{Effect, EffectKind, Exit, WriteMode, path};

use super::{MAX_COMMAND_BYTES, Shell, Stream, Word};
use crate::Language;

impl Shell<'_> {
    /// What a script holds, if this call or the agent earlier has written it.
    pub(super) fn script_text(&mut self, script: &Word) -> Option<Word> {
        let mut text = self.contents(script).into_text();
        if let Some(file) = self.target(EffectKind::Read, script).path
            && text.as_ref().is_none_or(|text| text.origin.is_none())
            && self.changes_to(&file).any(|write| write.mode != Some(WriteMode::Replace))
        {
            text = self.after_changes(&file, self.analyzer.facts.text(&file)).map(Word::known);
        }
        let text = text?;
        if text.text.len() >= MAX_COMMAND_BYTES {
            self.give_up(super::parse::too_long(&script.text));
            return None;
        }
        let document = self.documents.iter().rfind(|document| document.text == text.text);
        Some(document.cloned().unwrap_or(text))
    }

    /// This call's writes to `file` so far.
    pub(super) fn changes_to<'s>(&'s self, file: &'s str) -> impl Iterator<Item = &'s Effect> {
        self.effects.iter().filter(move |effect| {
            effect.kind == EffectKind::Write
                && !effect.speculative
                && effect.changes_contents()
                && effect.path.as_deref() == Some(file)
        })
    }

    /// What `file`, which held `text`, holds after those of this call's writes that are known.
    pub(super) fn after_changes(&self, file: &str, mut text: Option<String>) -> Option<String> {
        for write in self.changes_to(file) {
            let Some(new) = &write.text else { continue };
            text = match (write.mode, &write.replaced, text) {
                (Some(WriteMode::Replace), ..) => Some(new.clone()),
                (Some(WriteMode::Append), _, text) => Some(text.unwrap_or_default() + new),
                (_, Some(old), Some(text)) if text.contains(old) => {
                    let count = text.matches(old).count().min(MAX_COMMAND_BYTES / new.len().max(1));
                    Some(text.replacen(old, new, count))
                }
                (_, None, Some(text)) if write.edit.swap.is_some() => {
                    Some(format!("{text}\n{new}"))
                }
                (.., text) => text,
            };
        }
        text
    }

    /// Runs shell code, with `name` as its `$0` and `arguments` as the rest.
    ///
    /// `shell` is the shell's program, and the options that it is given.
    pub(super) fn run_shell(
        &mut self,
        shell: (&str, &[Word]),
        code: &Word,
        name: Option<&Word>,
        arguments: &[Word],
        input: Stream,
        exit: Exit,
    ) -> Stream {
        let (program, options) = shell;
        if matches!(program, "source" | ".") {
            let outer =
                (!arguments.is_empty()).then(|| self.state.arguments.replace(arguments.to_vec()));
            let stream = self.run_in_place(code, input, exit);
            self.state.ignore_status();
            self.state.arguments = outer.unwrap_or(self.state.arguments.take());
            return stream;
        }
        self.child_shell(|shell| {
            shell.state.options.posix = !matches!(program, "bash" | "zsh" | "ksh");
            shell.set_options(options);
            shell.state.script_name = name.cloned();
            shell.state.arguments = Some(arguments.to_vec());
            shell.run_in_place(code, input, exit)
        })
    }

    /// The language of a script that is run by its own name. One that names none is run by the shell.
    pub(super) fn language_of(&self, script: &str, text: &str) -> Option<Language> {
        let named = interpreter(text).first().and_then(|program| {
            let program = program.text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            self.analyzer.catalog.entries(program).iter().find_map(|entry| entry.language)
        });
        let is_plain = path::extension(script).is_empty() && !text.contains('\0');
        named
            .or(Language::of_file(script))
            .or((is_plain || text.starts_with("#!")).then_some(Language::Shell))
    }
}

/// The program that a script's `#!` line names, and its options.
pub(super) fn interpreter(text: &str) -> Vec<Word> {
    let line = text.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or_default();
    let words = line.split_whitespace().map(path::name);
    words.skip_while(|word| matches!(*word, "env" | "-S")).map(Word::known).collect()
}
