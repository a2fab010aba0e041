//! Follows a command once for each folder and each value that it may run with.

use std::collections::HashSet;
use std::fmt::Display;

use snaffle_event::{Effect, EffectKind, Exit, Place, WriteMode, path};

use super::state::{Alternative, LastStatus, ShellState, add};
use super::{MAX_STEPS, Shell, Stream, Word};

/// With more combinations of values than this, each value is followed beside the others' main ones.
const MAX_COMBINATIONS: usize = 32;
/// The most values of one variable that are followed.
pub(super) const MAX_VALUES: usize = 500;
/// The most steps that may be spent on following commands again.
const MAX_REPEATED_STEPS: usize = 4 * MAX_STEPS;

/// For the folder and then each variable, the position of its value among its others. `None` is the main one.
type Choice = Vec<Option<usize>>;

/// The words of `text` that could be variables' names.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|name| !name.is_empty())
}

impl Shell<'_> {
    /// Runs `walk` with the main folder and values, and again with the others of those that `code` uses.
    pub(super) fn for_each_state(
        &mut self,
        code: &dyn Display,
        mut walk: impl FnMut(&mut Self) -> Stream,
    ) -> Stream {
        let varying = self.varying_in(code);
        if varying.is_empty() && self.state.other_cwds.is_empty() {
            return walk(self);
        }
        let base = self.state.clone();
        let others = |name: &String| base.variables.get(name).map_or(0, |it| it.others.len());
        let counts: Vec<_> =
            [base.other_cwds.len()].into_iter().chain(varying.iter().map(others)).collect();
        if counts.iter().any(|&count| count > MAX_VALUES) {
            self.give_up(format!("one of its variables may have more than {MAX_VALUES} values"));
            self.steps += MAX_STEPS;
            return Stream::Unknown;
        }
        let start = self.effects.len();
        self.choose(&varying, &vec![None; counts.len()]);
        let mut stream = walk(self);
        let mut failed = self.state.take_failure();
        let mut passed = std::mem::take(&mut self.state);

        let main_end = self.effects.len();
        let (choices, is_complete) = choices(&counts);
        let unknown = (!is_complete).then_some(None);
        for choice in choices.iter().map(Some).chain(unknown) {
            if self.is_exhausted() {
                break;
            }
            self.state = base.clone();
            if let Some(choice) = choice {
                self.choose(&varying, choice);
            } else {
                // This stands for the combinations that were left out.
                self.state.other_cwds.clear();
                self.state.by_mishap = true;
                varying.iter().for_each(|name| self.state.variables.forget(name));
            }
            let by_mishap = self.state.by_mishap && !base.by_mishap;
            if self.repeat(start, by_mishap, &mut walk) != stream && !by_mishap {
                stream = Stream::concat(vec![stream, Stream::Unknown]);
            }
            failed.merge(self.state.take_failure());
            passed.merge(std::mem::take(&mut self.state));
        }
        self.move_effects(start, main_end..self.effects.len());
        self.state = ShellState { status: LastStatus::Fails(failed.into()), ..passed };
        stream
    }

    /// The variables that `code` may use, and that have more than one value.
    fn varying_in(&self, code: &dyn Display) -> Vec<String> {
        let all = self.state.variables.0.iter();
        let varying = all.filter(|(_, variable)| !variable.others.is_empty());
        let mut varying: Vec<_> = varying.map(|(name, _)| name.clone()).collect();
        if !varying.is_empty() {
            let text = code.to_string();
            let used: HashSet<_> = names(&text).collect();
            varying.retain(|name| match &**name {
                "HOME" | "IFS" => true,
                "OLDPWD" if text.contains("cd -") => true,
                "DIRSTACK" => used.contains("pushd") || used.contains("popd"),
                name => used.contains(name),
            });
        }
        varying
    }

    /// Gives the folder and each of `varying` one value.
    fn choose(&mut self, varying: &[String], choice: &Choice) {
        let other_cwds = std::mem::take(&mut self.state.other_cwds);
        if let Some(other) = choice[0].map(|at| &other_cwds[at]) {
            self.state.cwd.clone_from(&other.value);
            self.state.by_mishap |= other.by_mishap;
        }
        for (name, at) in varying.iter().zip(&choice[1..]) {
            let Some(variable) = self.state.variables.get(name) else { continue };
            let main = Alternative::usual(variable.items.clone());
            let chosen = at.map_or(main, |at| variable.others[at].clone());
            self.state.by_mishap |= chosen.by_mishap;
            match chosen.value {
                Some(items) => self.state.variables.insert_items(name, items),
                None if self.inherited(name).is_some() => self.state.variables.restore(name, None),
                None => self.state.variables.insert_items(name, Vec::new()),
            }
        }
    }

    /// Runs the body of a loop that goes round an unknown number of times, until its state stays the same.
    pub(super) fn until_stable<T>(&mut self, mut round: impl FnMut(&mut Self) -> T) {
        let start = self.effects.len();
        let mut before = self.state.clone();
        round(self);
        self.state.merge(before.clone());
        let first_end = self.effects.len();
        for widens in [false, true] {
            if self.state.reads_like(&before) || self.is_exhausted() {
                break;
            }
            if widens {
                self.widen(&before);
            }
            before = self.state.clone();
            self.repeat(start, false, &mut round);
            // The main values stay those of the first round.
            self.state.merge_as_main(before.clone());
        }
        self.move_effects(start, first_end..self.effects.len());
    }

    /// Whatever has changed since `before` may go on changing, and so become anything.
    fn widen(&mut self, before: &ShellState) {
        let state = &mut self.state;
        if state.other_cwds != before.other_cwds {
            let by_mishap = state.other_cwds.iter().all(|other| other.by_mishap);
            add(&mut state.other_cwds, Alternative { value: None, by_mishap });
        }
        for (name, variable) in &mut state.variables.0 {
            if before.variables.get(name) != Some(variable) {
                let unknown = Alternative::usual(vec![Word::of_variable(name)]);
                add(&mut std::rc::Rc::make_mut(variable).others, unknown);
            }
        }
    }

    /// Runs `walk` again, and keeps the effects that differ from those since `start`.
    fn repeat<T>(&mut self, start: usize, by_mishap: bool, walk: impl FnOnce(&mut Self) -> T) -> T {
        let steps = self.steps;
        let end = self.effects.len();
        let result = walk(self);
        let (earlier, new) = self.effects[start..].split_at(end - start);
        let is_new = |effect: &Effect| {
            let only_prints = effect.kind == EffectKind::Exec
                && effect.variables.is_empty()
                && matches!(effect.program.as_deref(), Some("echo" | "printf"));
            !only_prints
                && (!by_mishap || self.matters_after_mishap(effect))
                && !earlier.iter().any(|other| is_same(effect, other, by_mishap))
        };
        let mut keep: Vec<_> = new.iter().map(is_new).collect();
        // Rules ask which program had an effect, and what it is piped into.
        if keep.contains(&true) {
            for (is_kept, effect) in keep.iter_mut().zip(new) {
                *is_kept |= effect.kind == EffectKind::Exec;
            }
        }
        self.retain_effects(end, &keep);
        for effect in &mut self.effects[end..] {
            // What only may have run proves nothing. The main run stands for it as a check.
            effect.understood |= effect.check.take().is_some();
            effect.exit = effect.exit.max(Exit::Masked);
            effect.alters = None;
            effect.speculative |= by_mishap;
        }
        self.repeated_steps += self.steps - steps;
        if self.repeated_steps > MAX_REPEATED_STEPS {
            self.steps += MAX_STEPS;
        } else if !self.is_exhausted() {
            self.steps = (steps + self.effects.len() - end).min(self.steps);
        }
        result
    }

    /// After a failed `cd`, or with a variable unset, most commands only fail. These do harm.
    fn matters_after_mishap(&self, effect: &Effect) -> bool {
        let workspace = self.analyzer.workspace;
        match (effect.kind, effect.path.as_deref()) {
            (EffectKind::Delete, Some(target)) if path::has_wildcard(target) => {
                effect.place == Place::Project || path::name(target) == "*"
            }
            (EffectKind::Delete, Some(target)) => {
                let is_vital = path::within(target, &format!("{}/.git", workspace.root))
                    || path::within(target, &workspace.home);
                effect.recursive && (is_vital || effect.exists == Some(true))
            }
            // The folder is not known.
            (EffectKind::Delete, None) => effect.text.as_deref().is_some_and(|written| {
                let is_sweeping =
                    path::has_wildcard(written) || (effect.recursive && !written.is_empty());
                is_sweeping && !written.contains(['$', '`'])
            }),
            (EffectKind::Write, _) => effect.mode == Some(WriteMode::Restore),
            (EffectKind::Exec, _) => true,
            _ => effect.sent,
        }
    }
}

/// Whether both effects would be judged alike. After a mishap, a program's folder counts only by its place.
fn is_same(a: &Effect, b: &Effect, by_mishap: bool) -> bool {
    a.kind == b.kind
        && (a.path == b.path || (by_mishap && a.kind == EffectKind::Exec))
        && (&a.args, &a.program, &a.text, &a.problem) == (&b.args, &b.program, &b.text, &b.problem)
        && (a.place, a.mode, a.origin, a.output) == (b.place, b.mode, b.origin, b.output)
        && (a.recursive, a.sent, a.privileged) == (b.recursive, b.sent, b.privileged)
}

/// The choices to follow besides the main one, and whether they are all that there are.
fn choices(counts: &[usize]) -> (Vec<Choice>, bool) {
    let combinations = counts.iter().fold(1_usize, |all, count| all.saturating_mul(count + 1));
    let mut choices = vec![vec![None; counts.len()]];
    for (position, &count) in counts.iter().enumerate() {
        let bases = if combinations > MAX_COMBINATIONS { 1 } else { choices.len() };
        for base in 0..bases {
            for other in 0..count {
                let mut choice = choices[base].clone();
                choice[position] = Some(other);
                choices.push(choice);
            }
        }
    }
    let is_complete = choices.len() == combinations;
    (choices.split_off(1), is_complete)
}
