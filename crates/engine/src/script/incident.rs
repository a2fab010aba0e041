//! An incident in scripts.

use std::ops::Deref;

use rhai::{Dynamic, Engine};
use snaffle_event::path;
use snaffle_rootcause::{Change, ChangeKind};

use super::effect::Effect;
use super::{Field, View, map, number, register_fields, text, text_or_empty, texts};
use crate::state;

#[derive(Clone)]
pub(crate) struct Incident {
    pub(crate) view: View,
    pub(crate) index: usize,
}

pub(crate) const FIELDS: &[Field<Incident>] = &[
    ("command", |incident| text(&incident.command)),
    ("check", |incident| text_or_empty(incident.checks.first().map(|check| check.kind.name()))),
    ("symptom", |incident| text(&incident.failure.symptom)),
    ("class", |incident| text(&incident.failure.class)),
    ("location", |incident| {
        let root = &incident.view.observation.root;
        text_or_empty(
            incident
                .failure
                .location
                .as_ref()
                .map(|at| format!("{}:{}", path::display(root, &at.file), at.line)),
        )
    }),
    ("fixes", |incident| number(incident.fixes)),
    ("diagnosed_fixes", |incident| number(incident.diagnosed_fixes)),
    ("expected", |incident| incident.expected.into()),
    ("tests", |incident| texts(&incident.failure.tests)),
    ("files", |incident| texts(&incident.failure.files)),
    ("predates", |incident| incident.predates.into()),
    ("caused", |incident| incident.caused.into()),
    ("recalled", |incident| {
        incident.recalled.as_ref().map_or(Dynamic::UNIT, |lesson| {
            map([
                ("cause", text(&lesson.cause)),
                ("evidence", texts(&lesson.evidence)),
                ("helped", lesson.helped.into()),
            ])
        })
    }),
    ("investigated", |incident| incident.round.investigated.into()),
    ("diagnosed", |incident| incident.round.diagnosed.into()),
    ("fixed", |incident| incident.round.fixed.into()),
    ("fix_admitted", |incident| incident.round.admitted.into()),
];

pub(crate) fn register(engine: &mut Engine) {
    register_fields::<Incident, _>(engine, "incident", &[FIELDS]);
    engine
        .register_fn("deletes_failing_line", |incident: &mut Incident, effect: Effect| {
            let (file, lines) = (effect.path.as_deref().unwrap_or_default(), effect.lines);
            let mut frames =
                incident.failure.frames.iter().filter(|at| path::ends_with(file, &at.file));
            frames.any(|at| lines.is_some_and(|(first, last)| (first..=last).contains(&at.line)))
        })
        .register_fn("concerns", |incident: &mut Incident, effect: Effect| {
            Change::of_write(&effect).is_some_and(|change| incident.concerns(&change))
        })
        .register_fn("strays", |incident: &mut Incident, effect: Effect| incident.strays(&effect))
        .register_fn("points_at", |incident: &mut Incident, file: &str| {
            incident.failure.points_at(file)
        })
        .register_fn("follows_change_to", |incident: &mut Incident, file: &str| {
            crate::files::any_seen(&incident.view.state, file, |mark| {
                incident.passed_at < mark.wrote && mark.wrote <= incident.failed_at
            })
        })
        .register_fn("looked_at", |incident: &mut Incident, file: &str| {
            crate::files::any_seen(&incident.view.state, file, |mark| {
                mark.looked >= incident.failed_at
            })
        });
}

fn names(change: &Change) -> impl Iterator<Item = &str> {
    change.edit.symbols.iter().chain(&change.edit.within).map(String::as_str)
}

impl Incident {
    /// Whether the failure, or a change of the agent's that led to it, has a file or a name in common with `change`.
    fn concerns(&self, change: &Change) -> bool {
        let own: Vec<_> = names(change).chain([path::stem(&change.subject)]).collect();
        let changes = crate::evidence::timeline(&self.view.state)
            .since(Some(crate::record::Moment::start_of(self.passed_at)));
        let leading = changes
            .filter(|recorded| recorded.agent == self.agent && recorded.at.call() < self.failed_at);
        let mut leading = leading.map(|recorded| &recorded.change);
        self.failure.points_at(&change.subject)
            || self.failure.is_mentioned_in(&own.join(" "))
            || leading.any(|earlier| {
                earlier.subject == change.subject || names(earlier).any(|name| own.contains(&name))
            })
    }

    /// The files of this fix, `effect`'s among them, that are tied neither to the failure nor to another of its edits.
    fn strays(&self, effect: &snaffle_event::Effect) -> Dynamic {
        let View { observation, state, .. } = &self.view;
        let earlier = crate::evidence::timeline(state)
            .since(Some(crate::record::Moment::start_of(self.failed_at)));
        let earlier = earlier
            .filter(|recorded| recorded.agent == self.agent)
            .map(|recorded| recorded.change.clone());
        let mut edits: Vec<_> = earlier.chain(Change::of_write(effect)).collect();
        edits.retain(|edit| edit.kind == ChangeKind::Edit && !state.has_created(&edit.subject));
        let is_tied = |change: &Change| {
            let mut others = edits.iter().filter(|other| other.subject != change.subject);
            self.concerns(change)
                || others.any(|other| names(other).any(|name| names(change).any(|own| own == name)))
        };
        let tied: Vec<_> =
            edits.iter().filter(|edit| is_tied(edit)).map(|edit| &edit.subject).collect();
        let strays = edits.iter().map(|edit| &edit.subject).filter(|file| !tied.contains(file));
        texts(snaffle_event::text::distinct(
            strays.map(|file| path::display(&observation.root, file)),
            16,
        ))
    }
}

impl Deref for Incident {
    type Target = state::Incident;

    fn deref(&self) -> &Self::Target {
        &self.view.state.get(crate::state::INCIDENTS).0[self.index]
    }
}
