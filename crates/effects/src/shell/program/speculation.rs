//! What a command may also do, where the catalog cannot say: an unknown option may take a value, and
//! an unknown program may run its arguments. Rules see these effects, and nothing counts as evidence.

use snaffle_event::{Exit, path};

use super::Run;
use crate::shell::invocation::{Invocation, MAX_READINGS};
use crate::shell::{Shell, Stream, Word};
use crate::{Language, Operands};

/// How many words of its own a wrapper may have before the command, apart from options and values.
const MAX_LEADING_WORDS: usize = 2;

impl Shell<'_> {
    /// Runs `walk`, and marks its effects as ones that may not happen.
    pub(super) fn speculate<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.effects.len();
        let command_start = self.command_start;
        let result = self.subshell(|shell| shell.nested(walk));
        self.command_start = command_start;
        for effect in &mut self.effects[start..] {
            effect.speculative = true;
            effect.check = None;
            effect.alters = None;
        }
        result
    }

    /// Follows each reading of the arguments that would run or write something else than `plain` does.
    pub(super) fn run_alternatives(
        &mut self,
        command: &Word,
        plain: &Invocation,
        args: &[Word],
        input: &Stream,
    ) {
        let Some(readings) = plain.alternatives(self.analyzer.catalog, args) else {
            let options = format!("the unknown options of `{}`", plain.program());
            return self.give_up(format!("{options} can be read in more than {MAX_READINGS} ways"));
        };
        let mut followed = vec![plain];
        for reading in &readings {
            if followed.iter().all(|earlier| self.adds_to(earlier, reading)) {
                followed.push(reading);
                self.speculate(|shell| {
                    shell.invoke(command, reading, args, input.clone(), Exit::Masked)
                });
            }
        }
    }

    /// Whether `reading` makes sense, and does something that `earlier` does not.
    fn adds_to(&self, earlier: &Invocation, reading: &Invocation) -> bool {
        let entry = match reading.entry {
            Some(entry) if reading.name == earlier.name => entry,
            _ => return self.has_other_subcommands(earlier, reading),
        };
        let brings_code = reading.has(&entry.code) || reading.has(&entry.module);
        let operands = reading.split(entry).1;
        let first = operands.iter().find(|word| !is_assignment(word));
        let first = first.and_then(|word| word.text.split(' ').next()).unwrap_or_default();
        let is_other = reading.operands != earlier.operands;
        match entry.operands {
            Operands::Command | Operands::Each | Operands::Shell => {
                is_other && (brings_code || first.contains('/') || self.recognises(first))
            }
            Operands::Script => is_other && (brings_code || Language::of_file(first).is_some()),
            Operands::Copy | Operands::Move | Operands::Link | Operands::Sync => {
                reading.operands.last() != earlier.operands.last()
            }
            _ => self.has_other_subcommands(earlier, reading),
        }
    }

    fn has_other_subcommands(&self, earlier: &Invocation, reading: &Invocation) -> bool {
        let known = reading.name.matches(' ').count();
        let depth = reading.subcommand_depth(self.analyzer.catalog).max(known + 1);
        let mut earlier_words = earlier.words();
        reading.words().take(depth).any(|word| earlier_words.next() != Some(word))
    }

    /// Whether the catalog describes the program, or a rule names it.
    pub(super) fn recognises(&self, command: &str) -> bool {
        let catalog = self.analyzer.catalog;
        let (program, _) = self.identify(&Word::known(command), &[]);
        catalog.knows(&program) || catalog.watched_depth(&program).is_some()
    }

    /// Follows the known command among an unknown program's arguments, as in `rtk git reset --hard`.
    pub(super) fn run_wrapped_command(&mut self, run: &Run) -> Stream {
        let mut leading_words = 0;
        for (at, arg) in run.args.iter().enumerate() {
            let before = at.checked_sub(1).map_or("", |before| run.args[before].text.as_str());
            if arg.text.starts_with('-') || is_assignment(arg) {
                continue;
            }
            if self.is_command(&run.args[at..]) {
                return self.speculate(|shell| {
                    shell.run(&run.args[at..], run.input.clone(), Exit::Masked)
                });
            }
            let brings_code =
                matches!(before.trim_start_matches('-'), "c" | "cmd" | "command" | "exec" | "run");
            if brings_code
                && arg.text.split_once(' ').is_some_and(|(first, _)| self.recognises(first))
            {
                return self.speculate(|shell| shell.run_child(arg));
            }
            leading_words += usize::from(!before.starts_with('-'));
            if leading_words > MAX_LEADING_WORDS {
                break;
            }
        }
        Stream::Unknown
    }

    /// Whether `words` look like a run of a known program, and not like a subcommand of the same name.
    fn is_command(&self, words: &[Word]) -> bool {
        let [name, args @ ..] = words else { return false };
        // `src/make` is a file that the program is given, and `/usr/bin/make` is a program.
        let is_file = name.text.contains('/') && !path::parent(&name.text).ends_with("bin");
        if is_file || name.text.contains(' ') || !name.is_known() || !self.recognises(&name.text) {
            return false;
        }
        let is_telling = |arg: &Word| {
            let is_short_option = arg.text.starts_with('-') && !arg.text.starts_with("--");
            is_short_option || arg.text.contains(['/', '.', '~', '*'])
        };
        !self.analyzer.catalog.is_common_word(&name.text) || args.iter().any(is_telling)
    }
}

fn is_assignment(word: &Word) -> bool {
    word.text.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']))
}
