//! An abstract shell: it follows a command as a shell would, and collects effects without running anything.

mod braces;
mod branches;
mod builtin;
mod compound;
mod expand;
mod files;
mod find;
mod folder;
mod function;
mod heredoc;
mod invocation;
mod network;
mod parameter;
mod parse;
mod print;
mod program;
mod redirect;
mod runner;
mod script;
mod simple;
mod state;
mod syntax;
mod targets;
mod tasks;
mod windows;
mod word;

use std::collections::HashSet;
use std::ops::Range;

use snaffle_event::{Effect, EffectKind, Exit, Origin, Output, WriteMode, path};

pub use parse::{MAX_COMMAND_BYTES, MAX_NESTING};
pub(crate) use word::{Word, unescape};

use crate::{Analyzer, Language};
use function::Trap;
use state::{Jump, ShellState};

/// The most commands and effects that one call may unfold into, through loops and scripts.
const MAX_STEPS: usize = 4000;
/// How much expanded text counts as one step.
const BYTES_PER_STEP: usize = 4 << 10;
/// How many items of a list count as one step.
const ITEMS_PER_STEP: usize = 64;

/// Stands in a text for what a command prints, where that is not known.
const UNKNOWN_OUTPUT: &str = "$output";

/// What is known about the data that flows out of a command.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Stream {
    #[default]
    Unknown,
    /// Exactly this text.
    Text(Word),
    /// File names that match these patterns.
    Paths(Vec<Word>),
}

impl Stream {
    fn into_text(self) -> Option<Word> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn origin(&self) -> Option<Origin> {
        if let Self::Text(text) = self { text.origin } else { None }
    }

    /// The output of a command that prints nothing.
    fn silent() -> Self {
        Self::Text(Word::default())
    }

    /// What several commands print, one after another.
    fn concat(mut streams: Vec<Self>) -> Self {
        streams.retain(|stream| !matches!(stream, Self::Text(text) if text.is_empty()));
        if streams.len() < 2 {
            return streams.pop().unwrap_or_else(Self::silent);
        }
        if !streams.iter().any(|stream| matches!(stream, Self::Text(_))) {
            return Self::Unknown;
        }
        let mut all = Word::default();
        for stream in streams {
            all.push(&stream.into_text().unwrap_or_else(|| Word::unknown(UNKNOWN_OUTPUT)));
        }
        Self::Text(all)
    }
}

/// An abstract shell that collects effects.
pub(crate) struct Shell<'a> {
    analyzer: Analyzer<'a>,
    state: ShellState,
    effects: Vec<Effect>,
    depth: usize,
    steps: usize,
    /// Where the effects of the innermost simple command begin.
    command_start: usize,
    /// What each `<(...)` prints. The one at index `n` is the file `/dev/fd/n`.
    substituted: Vec<Stream>,
    /// Variables from the environment that have been expanded since the last `exec`.
    expanded: Vec<String>,
    /// Steps spent on following commands again with other values, which seldom adds an effect.
    repeated_steps: usize,
    /// The words that placeholders in nested code stand for.
    placeholders: Vec<Word>,
    /// Here-documents with unknown parts, which may be written to a script and then run.
    documents: Vec<Word>,
    /// Variables that a test has looked at, so that the command has allowed for their being unset.
    tested: HashSet<String>,
    /// The function calls in progress, with their arguments.
    calls: Vec<(String, Option<Vec<Word>>)>,
    /// The state at each `break`, `continue` or `return` that has not yet reached its end.
    jumps: Vec<(Jump, ShellState)>,
    traps: Vec<Trap>,
    /// For each task runner whose recipes have just been followed: its `exec`, and their effects.
    followed: Vec<(usize, Range<usize>)>,
    /// Steps that were given back, because a project's own recipes had used them all up.
    followed_steps: usize,
}

impl<'a> Shell<'a> {
    pub(crate) fn new(analyzer: Analyzer<'a>) -> Self {
        // A tool's command is given no arguments, so its `$1` is unset.
        let state = ShellState {
            cwd: Some(analyzer.workspace.cwd.clone()),
            arguments: Some(Vec::new()),
            ..ShellState::default()
        };
        Self {
            analyzer,
            state,
            effects: Vec::new(),
            depth: 0,
            steps: 0,
            command_start: 0,
            substituted: Vec::new(),
            expanded: Vec::new(),
            repeated_steps: 0,
            placeholders: Vec::new(),
            documents: Vec::new(),
            tested: HashSet::new(),
            calls: Vec::new(),
            jumps: Vec::new(),
            traps: Vec::new(),
            followed: Vec::new(),
            followed_steps: 0,
        }
    }

    /// Analyses the command of a tool call.
    pub(crate) fn run_call(&mut self, command: &str, language: Language, exit: Exit) {
        let code = Word::known(command);
        if language == Language::Shell {
            self.run_in_place(&code, Stream::Unknown, exit);
            self.run_traps();
        } else {
            self.run_foreign(language, &code, &[], exit);
        }
    }

    /// The effects, in order.
    pub(crate) fn finish(mut self) -> Vec<Effect> {
        if self.steps > MAX_STEPS {
            self.effects.push(problem(format!("it unfolds into more than {MAX_STEPS} steps")));
        }
        // A file that the same call has read is being transformed, not replaced blindly.
        let mut read = HashSet::new();
        for effect in &mut self.effects {
            if matches!(effect.kind, EffectKind::Read | EffectKind::Search) && !effect.speculative {
                read.extend(effect.path.clone());
            } else if effect.mode == Some(WriteMode::Replace)
                && effect.path.as_ref().is_some_and(|path| read.contains(path))
            {
                effect.mode = Some(WriteMode::Edit);
            }
        }
        for at in 0..self.effects.len() {
            self.effects[at].transient = is_transient(&self.effects, at);
        }
        self.effects
    }

    pub(crate) fn emit(&mut self, mut effect: Effect) {
        if self.step() {
            effect.privileged |= self.state.privileged;
            effect.program = effect.program.or_else(|| self.state.program.clone());
            self.effects.push(effect);
        }
    }

    fn step(&mut self) -> bool {
        self.steps += 1;
        self.steps <= MAX_STEPS
    }

    /// Counts the work of handling `item`, which is at `index` in a list.
    fn count_steps(&mut self, item: &Word, index: usize) {
        self.steps += item.text.len() / BYTES_PER_STEP
            + usize::from(index % ITEMS_PER_STEP == ITEMS_PER_STEP - 1);
        self.check_length(item);
    }

    fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Notes that part of the command cannot be followed, so that it may do anything.
    fn give_up(&mut self, cause: impl Into<String>) {
        self.emit(problem(cause.into()));
    }

    /// Runs `walk` one level deeper, unless that is past the limit.
    fn nested<T: Default>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        // A wrapper such as `bash -c` takes two levels: the program, and its code.
        if self.depth >= 2 * MAX_NESTING {
            self.give_up(parse::too_deep());
            return T::default();
        }
        self.depth += 1;
        let result = if self.step() { walk(self) } else { T::default() };
        self.depth -= 1;
        result
    }

    fn subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let state = self.state.clone();
        let traps = std::mem::take(&mut self.traps);
        let jumps = std::mem::take(&mut self.jumps);
        let result = walk(self);
        self.run_traps();
        self.state = state;
        self.traps = traps;
        self.jumps = jumps;
        result
    }

    /// Drops the effects since `start` for which `keep` is false.
    fn retain_effects(&mut self, start: usize, keep: &[bool]) {
        let mut positions = Vec::new();
        let mut effects = self.effects.split_off(start);
        for &is_kept in keep {
            let kept = positions.iter().rev().flatten().next().map_or(start, |last| last + 1);
            positions.push(is_kept.then_some(kept));
        }
        for effect in &mut effects {
            effect.piped_to =
                effect.piped_to.and_then(|at| *positions.get(at.checked_sub(start)?)?);
        }
        let kept = effects.into_iter().zip(keep).filter(|(_, is_kept)| **is_kept);
        self.effects.extend(kept.map(|(effect, _)| effect));
    }

    /// Moves the effects at `moved` back to `start`. A call's exit status is read as that of its last
    /// program, so what is only possible, or part of another program's work, must come first.
    fn move_effects(&mut self, start: usize, moved: Range<usize>) {
        if moved.is_empty() {
            return;
        }
        self.effects[start..moved.end].rotate_right(moved.len());
        for at in self.effects[start..].iter_mut().filter_map(|effect| effect.piped_to.as_mut()) {
            if moved.contains(at) {
                *at -= moved.start - start;
            } else if (start..moved.start).contains(at) {
                *at += moved.len();
            }
        }
    }

    /// Notes that at most `output` reaches the agent from the effects since `start`.
    fn limit_output(&mut self, start: usize, output: Output) {
        for effect in &mut self.effects[start..] {
            effect.output = effect.output.max(output);
        }
    }
}

/// Whether the effect at `at` deletes what the same call made, or only clears the way for making it.
fn is_transient(effects: &[Effect], at: usize) -> bool {
    let delete = &effects[at];
    let (EffectKind::Delete, Some(target)) = (delete.kind, &delete.path) else { return false };
    let made = |write: &Effect| {
        let is_new =
            write.exists.map_or(write.program.as_deref() == Some("mkdir"), |exists| !exists);
        let top = write.new_folder.as_deref().or(write.path.as_deref());
        write.kind == EffectKind::Write
            && !write.speculative
            && is_new
            && top.is_some_and(|top| path::within(top, target))
    };
    let moved_in =
        effects[..at].iter().any(|effect| effect.kind == EffectKind::Delete && effect.copied);
    (!moved_in && effects[..at].iter().any(made))
        || (delete.exists == Some(false) && effects[at..].iter().any(made))
}

/// Stands for a command that could not be analysed, and so may do anything.
fn problem(cause: String) -> Effect {
    Effect { problem: Some(cause), ..Effect::new(EffectKind::Exec) }
}
