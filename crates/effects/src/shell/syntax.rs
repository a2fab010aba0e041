//! Walks lists of commands, their `&&` and `||`, and pipelines.

use std::ops::Range;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CompoundList, CompoundListItem, Pipeline, SeparatorOperator,
};
use snaffle_event::{Effect, EffectKind, Exit, Origin, Output};

use super::state::{LastStatus, ShellState};
use super::{Shell, Stream, Word, parse};
use crate::Language;

impl Shell<'_> {
    /// Runs code, of which parts may be unknown, in a shell of its own. It is given no arguments, its
    /// input is unknown, and its exit status does not show.
    pub(crate) fn run_child(&mut self, code: &Word) -> Stream {
        self.child_shell(|shell| shell.run_in_place(code, Stream::Unknown, Exit::Masked))
    }

    pub(super) fn child_shell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        self.subshell(|shell| {
            shell.state.start_child();
            walk(shell)
        })
    }

    /// Runs code in this shell, as `eval` does.
    pub(super) fn run_in_place(&mut self, code: &Word, input: Stream, exit: Exit) -> Stream {
        let source = self.as_source(code);
        self.nested(|shell| match parse::parse(&source) {
            Ok(program) => {
                let items: Vec<_> =
                    program.complete_commands.iter().flat_map(|list| &list.0).collect();
                shell.items(&items, input, exit)
            }
            Err(cause) => {
                shell.give_up(cause);
                Stream::Unknown
            }
        })
    }

    pub(super) fn list(&mut self, list: &CompoundList, input: Stream, exit: Exit) -> Stream {
        self.items(&list.0.iter().collect::<Vec<_>>(), input, exit)
    }

    fn items(&mut self, items: &[&CompoundListItem], input: Stream, exit: Exit) -> Stream {
        let mut streams = Vec::new();
        for (index, CompoundListItem(chain, separator)) in items.iter().enumerate() {
            if self.is_exhausted() {
                break;
            }
            self.state.ignore_status();
            streams.push(match separator {
                SeparatorOperator::Async => {
                    self.subshell(|shell| shell.chain(chain, input.clone(), Exit::Background))
                }
                SeparatorOperator::Sequence => {
                    let is_reported = index + 1 == items.len() || self.state.options.errexit;
                    self.chain(chain, input.clone(), masked_unless(is_reported, exit))
                }
            });
            self.note_for_traps();
        }
        Stream::concat(streams)
    }

    fn chain(&mut self, chain: &AndOrList, input: Stream, exit: Exit) -> Stream {
        // Only what follows the last `||`, and is not its alternative, must pass for the chain to pass.
        let is_or = |link: &AndOr| matches!(link, AndOr::Or(next) if !is_exit(next));
        let last_or = chain.additional.iter().rposition(is_or);
        let start = self.effects.len();
        let first_exit = masked_unless(last_or.is_none(), exit);
        let Some(second) = chain.additional.first() else {
            return self.chained(&chain.first, false, input, first_exit);
        };
        let mut streams = vec![self.chained(&chain.first, true, input.clone(), first_exit)];
        let mut failed = self.take_failure();
        for (index, link) in chain.additional.iter().enumerate() {
            let exit = masked_unless(last_or.is_none_or(|or| index > or), exit);
            let is_tested = index + 1 < chain.additional.len();
            match link {
                AndOr::And(next) => {
                    let before = self.state.cwd.clone();
                    streams.push(self.chained(next, is_tested, input.clone(), exit));
                    // In `mkdir a && cd a`, the folder is taken to be made and entered.
                    if self.state.cwd != before && self.is_in_new_folder() {
                        failed.cwd.clone_from(&self.state.cwd);
                    }
                    failed.merge(self.take_failure());
                }
                AndOr::Or(next) => {
                    failed.by_mishap &= failed.cwd != self.state.cwd;
                    let passed = std::mem::replace(&mut self.state, failed);
                    let printed = self.chained(next, is_tested, input.clone(), exit);
                    if printed != Stream::silent() && !self.state.has_ended {
                        // `$(git rev-parse --show-toplevel || pwd)` is taken for its first answer.
                        let is_fallback = index == 0 && streams[0] != Stream::silent();
                        if !is_fallback {
                            streams.extend([Stream::Unknown, printed]);
                        }
                    }
                    failed = self.take_failure();
                    self.state.merge_as_main(passed);
                }
            }
        }
        self.state.status = LastStatus::Fails(failed.into());
        self.spare_existing(start, matches!(second, AndOr::And(_)));
        Stream::concat(streams)
    }

    /// The state if the last command has failed. What remains is the state if it has passed.
    pub(super) fn take_failure(&mut self) -> ShellState {
        let mut failed = self.state.take_failure();
        let last = self.effects.iter().rfind(|effect| effect.kind == EffectKind::Exec);
        // A test is expected to go either way.
        failed.by_mishap |= last.is_some_and(|run| !run.probe);
        failed
    }

    /// Runs one pipeline of a chain. If its status `is_tested`, `set -e` does not end the shell.
    fn chained(
        &mut self,
        pipeline: &Pipeline,
        is_tested: bool,
        input: Stream,
        exit: Exit,
    ) -> Stream {
        let outer = self.state.is_tested;
        self.state.is_tested |= is_tested || pipeline.bang;
        let exit = masked_unless(!pipeline.bang, exit);
        let stream = match &pipeline.seq[..] {
            [only @ (Command::Compound(_, None) | Command::Function(_))] => {
                self.command(only, input, exit)
            }
            [only @ Command::Compound(_, Some(redirects))] => {
                self.for_each_state(redirects, |shell| shell.command(only, input.clone(), exit))
            }
            [only] => self.for_each_state(only, |shell| shell.command(only, input.clone(), exit)),
            _ => self.for_each_state(pipeline, |shell| shell.stages(pipeline, input.clone(), exit)),
        };
        let is_simple = matches!(pipeline.seq[..], [Command::Simple(_)]);
        if pipeline.bang {
            let failed = self.state.take_failure();
            let passed = std::mem::replace(&mut self.state, failed);
            self.state.status = LastStatus::Fails(passed.into());
        } else if is_simple && self.state.options.errexit && !self.state.is_tested {
            self.state.status = LastStatus::Passes;
        }
        self.state.set_tested(outer);
        stream
    }

    fn stages(&mut self, pipeline: &Pipeline, mut stream: Stream, exit: Exit) -> Stream {
        let start = self.effects.len();
        for (index, command) in pipeline.seq.iter().enumerate() {
            let exit =
                masked_unless(index + 1 == pipeline.seq.len() || self.state.options.pipefail, exit);
            let stage = self.effects.len();
            let origin = stream.origin();
            let printed = self.subshell(|shell| shell.command(command, stream, exit));
            stream = self.pipe(start..stage, origin, printed);
        }
        stream
    }

    /// Pipes the `earlier` effects, whose output came from `origin`, into those that follow them.
    pub(super) fn pipe(
        &mut self,
        earlier: Range<usize>,
        origin: Option<Origin>,
        printed: Stream,
    ) -> Stream {
        self.pass_sources_on(earlier.clone());
        let reader =
            (earlier.end..self.effects.len()).find(|&at| self.effects[at].kind == EffectKind::Exec);
        if origin.is_none()
            && reader.is_some_and(|reader| self.runs_unknown_input(earlier.start, reader))
        {
            self.give_up("it pipes code that it computes into a shell");
        }
        let passes = reader.map_or(Output::Selected, |reader| self.passes(reader));
        for effect in &mut self.effects[earlier] {
            effect.output = effect.output.max(passes);
            effect.piped_to = effect.piped_to.or(reader);
        }
        match (printed, origin) {
            // A download that has been through a filter is still a download.
            (Stream::Unknown, Some(origin)) => Stream::Text(Word::from_origin(origin)),
            (printed, _) => printed,
        }
    }

    /// Whether the `exec` at `reader` is a shell that runs unknown code, which the programs since `start` compute.
    /// `cat script | sh` does not count, since that is no different from `sh script`.
    fn runs_unknown_input(&self, start: usize, reader: usize) -> bool {
        let run = &self.effects[reader];
        let is_shell = || {
            let entries = self.analyzer.catalog.entries_of(run);
            entries.iter().any(|entry| entry.language == Some(Language::Shell))
        };
        let computes = |effect: &Effect| {
            effect.kind == EffectKind::Exec && effect.program.as_deref() != Some("cat")
        };
        !run.understood
            && run.operands.is_empty()
            && reader + 1 == self.effects.len()
            && is_shell()
            && self.effects[start..reader].iter().any(computes)
    }

    /// How much of its input the `exec` at `reader` lets the agent see.
    fn passes(&self, reader: usize) -> Output {
        let run = &self.effects[reader];
        let entries = self.analyzer.catalog.entries_of(run);
        let is_understood = self.effects[reader..]
            .iter()
            .all(|effect| effect.kind != EffectKind::Exec || effect.understood);
        let otherwise = if is_understood { Output::Selected } else { Output::Consumed };
        entries.iter().find_map(|entry| entry.passes).unwrap_or(otherwise).max(run.output)
    }
}

pub(super) fn masked_unless(reported: bool, exit: Exit) -> Exit {
    if reported { exit } else { exit.max(Exit::Masked) }
}

/// Whether this is `exit` with a failing status, which after `||` passes a failure on.
fn is_exit(pipeline: &Pipeline) -> bool {
    let text = pipeline.to_string();
    text.split_whitespace().next() == Some("exit") && text.trim() != "exit 0"
}
