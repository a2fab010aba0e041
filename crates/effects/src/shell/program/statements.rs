//! Clients that take statements: those of databases, and `sftp` and its kind.

use snaffle_event::EffectKind;

use super::Run;
use crate::shell::{Shell, Stream, Word};

/// How a client is told to run the rest of the line in a shell.
const SHELL_ESCAPES: [&str; 5] = ["\\! ", ".shell ", ".system ", "system ", "!"];

impl Shell<'_> {
    /// Gathers what the client is told to do, wherever that is given.
    pub(super) fn take_statements(&mut self, run: &Run) -> Stream {
        let given = run.invocation.values(&run.entry.code).chain(&run.invocation.operands).cloned();
        let files = run.invocation.values(&run.entry.reads).map(|file| self.contents(file));
        let statements: Vec<_> =
            given.chain(files.chain([run.input.clone()]).filter_map(Stream::into_text)).collect();
        let text = Word::join(&statements, " ;\n").text;
        if let Some(language) = run.entry.language {
            self.run_inline(language, &text);
        }
        for line in text.lines().map(str::trim) {
            let code = SHELL_ESCAPES.iter().find_map(|start| line.strip_prefix(start));
            // `!= 7` and `system = 'a'` continue a statement.
            if let Some(code) = code.filter(|code| code.starts_with(char::is_alphabetic)) {
                self.speculate(|shell| shell.run_child(&Word::known(code)));
            }
        }
        if run.entry.effect == Some(EffectKind::Network) {
            self.read_put_files(&text);
        }
        let effect = &mut self.effects[run.exec];
        effect.understood = false;
        effect.text = Some(text);
        Stream::Unknown
    }

    /// Lets rules read what the command itself gives an undescribed program as input, which may be statements.
    pub(super) fn keep_input(&mut self, run: &Run) {
        let Stream::Text(input) = &run.input else { return };
        let may_be_file = self.effects.iter().any(|effect| effect.kind == EffectKind::Read);
        let exec = &mut self.effects[run.exec];
        if !exec.understood && exec.text.is_none() && input.origin.is_none() && !may_be_file {
            exec.text = Some(input.text.clone());
        }
    }

    fn read_put_files(&mut self, statements: &str) {
        for statement in statements.split([';', '\n']) {
            let words = shlex::split(statement).unwrap_or_default();
            let mut words = words.iter().filter(|word| !word.starts_with('-'));
            let count = match words.next().map(String::as_str) {
                Some("put") => 1,
                Some("mput") => usize::MAX,
                _ => 0,
            };
            for file in words.take(count) {
                self.read_unseen(&Word::known(file), false);
            }
        }
    }
}
