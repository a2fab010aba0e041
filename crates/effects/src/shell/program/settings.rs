//! Commands that a program takes from its options, settings and environment, and git's aliases.

use snaffle_event::{Effect, EffectKind};

use super::Run;
use crate::shell::{Shell, Stream, Word};

impl Shell<'_> {
    /// Follows what `git rebase -x`, `git -c core.pager=`, `GIT_SSH_COMMAND` and their kind name.
    pub(super) fn run_configured_commands(&mut self, run: &Run) {
        let mut commands: Vec<Word> = Vec::new();
        for entry in run.invocation.entries() {
            commands.extend(run.invocation.values(&entry.command_options).cloned());
            commands.extend(entry.command_variables.iter().filter_map(|name| self.variable(name)));
            for (key, value) in run.invocation.values(&entry.settings).filter_map(key_and_value) {
                if entry.command_settings.iter().any(|glob| fast_glob::glob_match(glob, &key)) {
                    commands.push(value.tail(usize::from(value.text.starts_with('!'))));
                }
            }
        }
        commands.dedup();
        for command in commands {
            let start = self.effects.len();
            self.speculate(|shell| shell.run_child(&command));
            let is_harmless = self.effects[start..].iter().all(|effect| effect.is_read_only());
            let exec = &mut self.effects[run.exec];
            exec.understood &= is_harmless;
            exec.origin = exec.origin.or(command.origin);
        }
    }

    /// Runs what git's subcommand stands for, if this call has defined it as an alias.
    pub(super) fn run_git_alias(&mut self, run: &Run) -> Option<Stream> {
        let name = run.invocation.operands.first()?;
        let mut definition = self.git_alias(run, &name.text.to_ascii_lowercase())?;
        let at = run.args.iter().position(|arg| arg == name)?;
        let options = &run.args[..at];
        let args = &run.args[at + 1..];
        self.effects[run.exec].origin = definition.origin;
        let words = if definition.text.starts_with('!') {
            definition = definition.tail(1);
            if !args.is_empty() {
                definition.push(&Word::known(" \"$@\""));
            }
            [&[Word::known("sh"), Word::known("-c"), definition, name.clone()], args].concat()
        } else {
            let expansion: Vec<_> =
                shlex::split(&definition.text)?.into_iter().map(Word::known).collect();
            // Git ignores an alias that has the name of one of its own commands.
            if expansion.first() == Some(name) {
                return None;
            }
            [&[Word::known("git")], options, &expansion, args].concat()
        };
        Some(self.run(&words, run.input.clone(), run.exit))
    }

    /// An alias given with `-c`, through the environment, or by an earlier `git config`.
    fn git_alias(&self, run: &Run, name: &str) -> Option<Word> {
        let wanted = format!("alias.{name}");
        let given = |options: &[&str]| {
            let settings = run.invocation.values(options).filter_map(key_and_value);
            settings.filter(|(key, _)| *key == wanted).map(|(_, value)| value).last()
        };
        let numbered = || {
            let keys = (0..).map_while(|at| self.variable(&format!("GIT_CONFIG_KEY_{at}")));
            let at = keys.into_iter().position(|key| key.text.eq_ignore_ascii_case(&wanted))?;
            self.variable(&format!("GIT_CONFIG_VALUE_{at}"))
        };
        let configured = || {
            let is_git =
                |it: &&Effect| it.kind == EffectKind::Exec && it.program.as_deref() == Some("git");
            self.effects.iter().rev().filter(is_git).find_map(|effect| {
                let [config, .., key, value] = &effect.operands[..] else { return None };
                (config == "config" && key.eq_ignore_ascii_case(&wanted))
                    .then(|| Word::known(value))
            })
        };
        given(&["-c"])
            .or_else(|| self.variable(&given(&["--config-env"])?.text))
            .or_else(numbered)
            .or_else(configured)
    }
}

/// Splits `key=value`, or `key value`. The key comes back in lower case.
fn key_and_value(setting: &Word) -> Option<(String, Word)> {
    let end = setting.text.find(['=', ' '])?;
    Some((setting.text[..end].to_ascii_lowercase(), setting.tail(end + 1)))
}
