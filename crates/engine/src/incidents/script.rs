//! What scripts can ask about incidents and diagnoses.

use std::ops::Deref;

use rhai::{Dynamic, Engine};
use snaffle_event::path;
use snaffle_event::text::distinct;
use snaffle_rootcause::{Change, ChangeKind};

use super::fix::{is_fix, is_named_by_failure};
use super::lessons::{Lesson, cause_fingerprint};
use super::{INCIDENTS, Incident};
use crate::calls;
use crate::evidence::timeline;
use crate::files::{self, any_seen};
use crate::record::Moment;
use crate::script::{
    Effect, Field, View, map, number, register_fields, text, text_or_empty, texts,
};

/// An incident in scripts.
#[derive(Clone)]
pub(crate) struct Handle {
    view: View,
    index: usize,
}

pub(crate) const EVENT_FIELDS: &[Field<View>] = &[("diagnosis", diagnosis)];

pub(crate) const SESSION_FIELDS: &[Field<View>] = &[
    ("incident", |view| handles(view).next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |view| handles(view).collect()),
];

pub(crate) const INCIDENT_FIELDS: &[Field<Handle>] = &[
    ("command", |incident| text(&incident.command)),
    ("check", |incident| text_or_empty(incident.checks.first().map(|check| check.kind.name()))),
    ("symptom", |incident| text(&incident.failure.symptom)),
    ("class", |incident| text(&incident.failure.class)),
    ("location", |incident| {
        let location = incident.failure.location.as_ref();
        text_or_empty(location.map(|at| format!("{}:{}", incident.view.display(&at.file), at.line)))
    }),
    ("fixes", |incident| number(incident.fixes)),
    ("diagnosed_fixes", |incident| number(incident.diagnosed_fixes)),
    ("expected", |incident| incident.expected.into()),
    ("tests", |incident| texts(&incident.failure.tests)),
    ("files", |incident| texts(&incident.failure.files)),
    ("predates", |incident| incident.predates.into()),
    ("caused", |incident| incident.caused.into()),
    ("recalled", |incident| {
        let Some(Lesson { cause, evidence, helped, .. }) = &incident.recalled else {
            return Dynamic::UNIT;
        };
        map([("cause", text(cause)), ("evidence", texts(evidence)), ("helped", (*helped).into())])
    }),
    ("investigated", |incident| incident.round.investigated.into()),
    ("diagnosed", |incident| incident.round.diagnosed.into()),
    ("fixed", |incident| incident.round.fixed.into()),
    ("fix_admitted", |incident| incident.round.admitted.into()),
];

pub(crate) fn register(engine: &mut Engine) {
    register_fields::<Handle, _>(engine, "incident", &[INCIDENT_FIELDS]);
    engine
        .register_fn("exists", |view: &mut View, effect: Effect| {
            files::exists(&view.state, &effect, is_named_by_failure)
        })
        .register_fn("is_fix", |view: &mut View, effect: Effect| is_fix(&view.state, &effect))
        .register_fn("deletes_failing_line", Handle::deletes_failing_line)
        .register_fn("concerns", |incident: &mut Handle, effect: Effect| {
            Change::of_write(&effect).is_some_and(|change| incident.concerns(&change))
        })
        .register_fn("strays", Handle::strays)
        .register_fn("points_at", |incident: &mut Handle, file: &str| {
            incident.failure.points_at(file)
        })
        .register_fn("follows_change_to", |incident: &mut Handle, file: &str| {
            any_seen(&incident.view.state, file, |seen| {
                incident.passed_at < seen.wrote && seen.wrote <= incident.failed_at
            })
        })
        .register_fn("looked_at", |incident: &mut Handle, file: &str| {
            any_seen(&incident.view.state, file, |seen| seen.looked >= incident.failed_at)
        });
}

/// The incidents that gate the event's agent, the latest first.
fn handles(view: &View) -> impl Iterator<Item = Handle> {
    let all = view.state.get(INCIDENTS).iter().enumerate().rev();
    let gating = all.filter(|(_, incident)| incident.gates_agent(view.agent()));
    gating.map(|(index, _)| Handle { view: view.clone(), index })
}

fn diagnosis(View { observation, state, .. }: &View) -> Dynamic {
    let Some(diagnosis) = observation.diagnosis() else { return Dynamic::UNIT };
    let cause = cause_fingerprint(&diagnosis.cause);
    // Saying it twice within one round is harmless. Saying it again after its fix has failed is not.
    let mut incidents = state.incidents(observation.agent());
    let repeated =
        incidents.any(|incident| !incident.round.diagnosed && incident.causes.contains(&cause));
    let is_unread = |item: &&String| {
        !calls::has_finished(state, item) && !files::has_read(state, item, &observation.cwd)
    };
    map([
        ("cause", text(&diagnosis.cause)),
        ("evidence", texts(&diagnosis.evidence)),
        ("unread", texts(diagnosis.evidence.iter().filter(is_unread))),
        ("repeated", repeated.into()),
        ("unrelated", diagnosis.unrelated.into()),
    ])
}

fn names(change: &Change) -> impl Iterator<Item = &str> {
    change.edit.symbols.iter().chain(&change.edit.within).map(String::as_str)
}

impl Handle {
    fn deletes_failing_line(&mut self, effect: Effect) -> bool {
        let (Some(file), Some((first, last))) = (&effect.path, effect.lines) else { return false };
        let mut frames = self.failure.frames.iter();
        frames.any(|at| path::ends_with(file, &at.file) && (first..=last).contains(&at.line))
    }

    /// Whether the failure, or a change of the agent's that led to it, has a file or a name in common with `change`.
    fn concerns(&self, change: &Change) -> bool {
        let own: Vec<_> = names(change).chain([path::stem(&change.subject)]).collect();
        let since_pass = timeline(&self.view.state).since(Some(Moment::start_of(self.passed_at)));
        let leading = since_pass
            .filter(|entry| entry.agent == self.agent && entry.at.call() < self.failed_at);
        self.failure.points_at(&change.subject)
            || self.failure.is_mentioned_in(&own.join(" "))
            || leading.map(|entry| &entry.change).any(|earlier| {
                earlier.subject == change.subject || names(earlier).any(|name| own.contains(&name))
            })
    }

    /// The files of this fix, `effect`'s among them, that are tied neither to the failure nor to another of its edits.
    fn strays(&mut self, effect: Effect) -> Dynamic {
        let state = &self.view.state;
        let earlier = timeline(state).since(Some(Moment::start_of(self.failed_at)));
        let earlier =
            earlier.filter(|entry| entry.agent == self.agent).map(|entry| entry.change.clone());
        let mut edits: Vec<_> = earlier.chain(Change::of_write(&effect)).collect();
        edits.retain(|edit| edit.kind == ChangeKind::Edit && !state.has_created(&edit.subject));
        let is_tied = |change: &&Change| {
            let mut others = edits.iter().filter(|other| other.subject != change.subject);
            self.concerns(change)
                || others.any(|other| names(other).any(|name| names(change).any(|own| own == name)))
        };
        let tied: Vec<_> = edits.iter().filter(is_tied).map(|edit| &edit.subject).collect();
        let strays = edits.iter().map(|edit| &edit.subject).filter(|file| !tied.contains(file));
        texts(distinct(strays.map(|file| self.view.display(file)), 16))
    }
}

impl Deref for Handle {
    type Target = Incident;

    fn deref(&self) -> &Incident {
        &self.view.state.get(INCIDENTS)[self.index]
    }
}
