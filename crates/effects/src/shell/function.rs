//! Code that is kept to run later: functions, aliases and traps.

use std::rc::Rc;

use brush_parser::ast::{FunctionBody, FunctionDefinition};
use snaffle_event::Exit;

use super::state::{Jump, ShellState};
use super::{Shell, Stream, Word};

/// How often a function is followed into itself before its arguments count as unknown.
const MAX_RECURSION: usize = 2;

#[derive(Debug, Clone)]
pub(super) struct Function {
    /// Each definition that may be in force.
    bodies: Vec<Rc<FunctionBody>>,
    /// If not, it may be undefined, so that its name runs a program.
    pub(super) is_certain: bool,
}

impl Function {
    pub(super) fn merge(&mut self, other: Option<Self>) {
        self.is_certain &= other.as_ref().is_some_and(|other| other.is_certain);
        for body in other.into_iter().flat_map(|other| other.bodies) {
            let is_same = |own: &Rc<FunctionBody>| {
                Rc::ptr_eq(own, &body) || own.to_string() == body.to_string()
            };
            if !self.bodies.iter().any(is_same) {
                self.bodies.push(body);
            }
        }
    }
}

/// Code that runs on a signal or at the shell's end, and reads its variables only then.
pub(super) struct Trap {
    code: Word,
    /// Every state that the shell has been in since the trap was set.
    states: ShellState,
}

impl Shell<'_> {
    pub(super) fn define_function(&mut self, definition: &FunctionDefinition) {
        let function =
            Function { bodies: vec![Rc::new(definition.body.clone())], is_certain: true };
        self.state.functions.insert(definition.fname.value.clone(), function);
    }

    /// An alias is a function that only some shells call.
    pub(super) fn define_alias(&mut self, name: &str, value: &Word) {
        let before = self.state.clone();
        let parts = [&Word::known(format!("function {name} {{")), value, &Word::known("\"$@\"\n}")];
        self.run_in_place(&Word::join(parts, " "), Stream::Unknown, Exit::Masked);
        self.state.merge(before);
    }

    /// Runs the function that `words` call, if there is one.
    pub(super) fn run_function(
        &mut self,
        words: &[Word],
        input: &Stream,
        exit: Exit,
    ) -> Option<Stream> {
        let (name, args) = words.split_first()?;
        let function = self.state.functions.get(&name.text)?.clone();
        let depth = self.calls.iter().filter(|(active, _)| *active == name.text).count();
        let call = (name.text.clone(), (depth < MAX_RECURSION).then(|| args.to_vec()));
        // A call that is already in progress would add nothing, so its name is taken for a program.
        if self.calls.contains(&call) {
            return None;
        }
        let start = self.effects.len();
        let before = self.state.clone();
        let mut ends = Vec::new();
        let mut streams = Vec::new();
        for body in &function.bodies {
            streams.push(self.call(call.clone(), body, input.clone(), exit));
            ends.push(std::mem::replace(&mut self.state, before.clone()));
        }
        let copies = self.effects[start..].iter().filter(|effect| {
            effect.program.as_ref() == Some(&name.text) && effect.exit == Exit::Background
        });
        if copies.count() > 1 {
            self.give_up("it starts copies of itself without end");
        }
        if function.is_certain {
            self.state = ends.pop()?;
        } else {
            streams.push(self.run_command(words, input.clone(), exit));
        }
        self.join(ends);
        Some(Stream::concat(streams))
    }

    fn call(
        &mut self,
        call: (String, Option<Vec<Word>>),
        FunctionBody(body, redirects): &FunctionBody,
        input: Stream,
        exit: Exit,
    ) -> Stream {
        let arguments = std::mem::replace(&mut self.state.arguments, call.1.clone());
        let hidden = std::mem::take(&mut self.state.hidden);
        let in_function = std::mem::replace(&mut self.state.in_function, true);
        let in_loop = std::mem::take(&mut self.state.in_loop);
        let first_jump = self.jumps.len();
        self.calls.push(call);
        let stream = self.block(body, redirects, input, exit);
        self.calls.pop();

        let leave = |state: &mut ShellState| {
            for (name, earlier) in std::mem::take(&mut state.hidden).into_iter().rev() {
                state.variables.restore(&name, earlier);
            }
            state.arguments.clone_from(&arguments);
            state.hidden.clone_from(&hidden);
            state.in_function = in_function;
            state.in_loop = in_loop;
        };
        let mut failed = self.state.take_failure();
        leave(&mut failed);
        leave(&mut self.state);
        let returns = self.jumps.split_off(first_jump);
        let may_return = !returns.is_empty();
        for (_, mut state) in returns.into_iter().filter(|(jump, _)| *jump == Jump::Return) {
            leave(&mut state);
            failed.merge(state.take_failure());
            self.state.merge(state);
        }
        self.state.status = super::state::LastStatus::Fails(failed.into());
        if may_return { Stream::concat(vec![stream, Stream::Unknown]) } else { stream }
    }

    /// A trap is never taken to be reset, since the shell may end before that.
    pub(super) fn set_trap(&mut self, code: &Word) {
        if self.traps.iter().all(|trap| trap.code != *code) {
            self.traps.push(Trap { code: code.clone(), states: self.state.clone() });
        }
    }

    /// Notes that a trap may run in the present state.
    pub(super) fn note_for_traps(&mut self) {
        for trap in &mut self.traps {
            trap.states.merge_as_main(self.state.clone());
        }
    }

    /// Runs the traps of a shell that is ending.
    pub(super) fn run_traps(&mut self) {
        self.note_for_traps();
        for Trap { code, states } in std::mem::take(&mut self.traps) {
            self.subshell(|shell| {
                // A function may be defined after the trap that calls it.
                let functions = std::mem::replace(&mut shell.state, states).functions;
                for (name, function) in &mut shell.state.functions {
                    function.is_certain |= functions.get(name).is_some_and(|last| last.is_certain);
                }
                shell.run_in_place(&code, Stream::Unknown, Exit::Masked)
            });
        }
    }
}
