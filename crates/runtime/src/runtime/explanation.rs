//! How an event would be judged, for a person to read.

use snaffle_engine::{Record, Trial};
use snaffle_event::text::one_line;
use snaffle_event::{Effect, EffectKind, FileKind, Trait, path};

/// How an event would be judged.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// Its effects and verdict.
    pub record: Record,
    /// What became of each rule.
    pub trials: Vec<Trial>,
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
    if !matches!(
        effect.kind,
        EffectKind::Exec | EffectKind::Network | EffectKind::Mutate | EffectKind::Delegate
    ) {
        notes.push(format!("place {}", effect.place));
        notes.extend((effect.file != FileKind::Other).then(|| effect.file.to_string()));
    }
    notes.extend(effect.check.iter().map(|check| format!("{} check", check.kind)));
    // Of a program, `read_only` says that it changes nothing but what the other effects show.
    notes.extend(
        (effect.kind == EffectKind::Exec && effect.is(Trait::ReadOnly))
            .then(|| "no unlisted effects".into()),
    );
    let is_notable =
        |wanted: &&Trait| !matches!(wanted, Trait::Shown | Trait::ReadOnly) && effect.is(**wanted);
    notes.extend(
        Trait::ALL.iter().filter(is_notable).map(ToString::to_string).chain(effect.problem.clone()),
    );
    notes
}
