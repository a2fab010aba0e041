//! How an event would be judged, for a person to read.

use std::sync::Arc;

use snaffle_engine::{Record, RuleTrial, State};
use snaffle_event::text::one_line;
use snaffle_event::{Effect, EffectKind, Event, FileKind, Trait, path};

use super::Judge;
use crate::Error;

/// How an event would be judged.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// Its effects and verdict.
    pub record: Record,
    /// What became of each rule.
    pub trials: Vec<RuleTrial>,
}

impl Judge {
    pub(crate) fn explain(
        &self,
        event: &Event,
        state: &mut Arc<State>,
    ) -> Result<Explanation, Error> {
        let mut observed = self.observe(event, state)?;
        // The call will not run, so it is not logged, and ties the session to no project.
        observed.in_force.local = None;
        let loaded = observed.in_force.policy.clone();
        let record = self.decide(observed, state, Vec::new(), None);
        Ok(Explanation { trials: loaded.engine.explain(&record.observation, state), record })
    }
}

impl Explanation {
    /// Each effect's kind, with a line on its target and one on what else is known of it.
    pub fn effects(&self) -> impl Iterator<Item = (EffectKind, String, String)> {
        let observation = &self.record.observation;
        observation.effects().iter().map(|effect| {
            let target = one_line(path::display(&observation.root, &effect.target()), 100);
            (effect.kind, target, one_line(&notes(effect).join(", "), 200))
        })
    }
}

fn notes(effect: &Effect) -> Vec<String> {
    let mut notes: Vec<String> = effect.mode.iter().map(ToString::to_string).collect();
    use EffectKind::{Delegate, Exec, Mutate, Network};
    if !matches!(effect.kind, Exec | Network | Mutate | Delegate) {
        notes.push(format!("place {}", effect.place));
        notes.extend((effect.file != FileKind::Other).then(|| effect.file.to_string()));
    }
    notes.extend(effect.check.iter().map(|check| format!("{} check", check.kind)));
    // Of a program, `read_only` says that it changes nothing but what the other effects show.
    if effect.kind == Exec && effect.is(Trait::ReadOnly) {
        notes.push("no unlisted effects".into());
    }
    let is_notable =
        |wanted: &&Trait| !matches!(wanted, Trait::Shown | Trait::ReadOnly) && effect.is(**wanted);
    notes.extend(Trait::ALL.iter().filter(is_notable).map(ToString::to_string));
    notes.extend(effect.problem.clone());
    notes
}
