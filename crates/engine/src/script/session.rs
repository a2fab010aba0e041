//! `session` in scripts: read-only history, and the agent's incidents.

use std::ops::Deref;

use rhai::{Dynamic, Engine};
use snaffle_event::{CheckKind, FileKind, path};

use super::effect::Effect;
use super::{Field, View, number, register_fields, string, strings};
use crate::{Observed, state};

#[derive(Clone)]
pub(super) struct Session(pub(super) View);

pub(super) const FIELDS: &[Field<Session>] = &[
    ("profile", |session| session.0.profile.name().into()),
    ("phase", |session| string(session.0.state.session.get().phase.as_ref())),
    ("searched", |session| session.0.state.agent.get().searched.into()),
    ("incident", |session| session.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |session| session.incidents().collect()),
    ("unverified_code", |session| session.unverified(FileKind::is_code)),
    ("unverified_config", |session| session.unverified(|file| file == FileKind::Config)),
    ("last_test", |session| {
        let state = &session.0.state;
        let mut runs = state.history.get().runs.iter().rev();
        let latest = runs.find(|run| {
            run.check.kind == CheckKind::Test && run.at.0 > state.session.get().prompted_at
        });
        string(latest.map(|run| run.status.name()))
    }),
    ("waiting", |session| {
        (matches!(session.0.observation.what, Observed::Stop { waiting: true, .. })
            || session.0.state.awaits_check())
        .into()
    }),
    ("in_doubt", |session| {
        strings(
            session
                .0
                .state
                .session
                .get()
                .unsettled
                .iter()
                .map(|call| format!("{} {}", call.tool, call.key)),
        )
    }),
    ("repeats_in_doubt", |session| {
        session.0.observation.call().is_some_and(|call| session.0.state.is_unsettled(call)).into()
    }),
];
pub(super) const METHODS: &[&str] =
    &["seen", "created", "wrote", "disposable", "exists", "stale", "is_fix", "wrote_in"];

#[derive(Clone)]
struct Incident {
    view: View,
    index: usize,
}

const INCIDENT_FIELDS: &[Field<Incident>] = &[
    ("command", |incident| string(Some(&incident.command))),
    ("check", |incident| string(incident.checks.first().map(|check| check.kind.name()))),
    ("symptom", |incident| string(Some(&incident.failure.symptom))),
    ("class", |incident| string(Some(&incident.failure.class))),
    ("location", |incident| {
        let root = &incident.view.observation.root;
        string(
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
    ("investigated", |incident| incident.round.investigated.into()),
    ("diagnosed", |incident| incident.round.diagnosed.into()),
    ("fixed", |incident| incident.round.fixed.into()),
    ("fix_admitted", |incident| incident.round.admitted.into()),
];

pub(super) fn register(engine: &mut Engine) {
    register_fields(engine, "session", FIELDS);
    register_fields(engine, "incident", INCIDENT_FIELDS);
    engine
        .register_fn("seen", |session: &mut Session, file: &str| {
            session.0.state.has_seen(&session.resolve(file))
        })
        .register_fn("created", |session: &mut Session, file: &str| {
            session.0.state.has_created(&session.resolve(file))
        })
        .register_fn("wrote", |session: &mut Session, file: &str| {
            session.0.state.has_written(&session.resolve(file))
        })
        .register_fn("disposable", |session: &mut Session, effect: Effect| {
            session.0.state.is_disposable(&effect)
        })
        .register_fn("wrote_in", |session: &mut Session, folder: &str| session.wrote_in(folder))
        .register_fn("exists", |session: &mut Session, effect: Effect| {
            session.0.state.exists(&effect)
        })
        .register_fn("stale", |session: &mut Session, effect: Effect| {
            session.0.state.is_stale(&effect, session.0.agent())
        })
        .register_fn("is_fix", |session: &mut Session, effect: Effect| {
            session.0.state.is_fix(&effect)
        })
        .register_fn("points_at", |incident: &mut Incident, file: &str| {
            incident.failure.points_at(file)
        })
        .register_fn("follows_change_to", |incident: &mut Incident, file: &str| {
            incident.own_changes.iter().any(|own| own == file)
        })
        .register_fn("looked_at", |incident: &mut Incident, file: &str| {
            incident.view.state.files.any(file, |mark| mark.looked >= incident.failed_at)
        });
}

impl Session {
    fn resolve(&self, file: &str) -> String {
        path::resolve(&self.0.observation.root, file)
    }

    fn incidents(&self) -> impl Iterator<Item = Incident> {
        let all = self.0.state.incidents.get().0.iter().enumerate().rev();
        let gating = all.filter(|(_, incident)| incident.gates_agent(self.0.agent()));
        gating.map(|(index, _)| Incident { view: self.0.clone(), index })
    }

    fn unverified(&self, wanted: fn(FileKind) -> bool) -> Dynamic {
        let changes = self.0.state.unverified(self.0.agent()).filter(|change| wanted(change.file));
        strings(changes.map(|change| path::display(&self.0.observation.root, &change.path)))
    }

    /// A folder stands for those below it, unless it is so broad that they are other things altogether.
    fn wrote_in(&self, folder: &str) -> bool {
        let home = &self.0.observation.home;
        let is_broad = |known: &str| known.matches('/').count() < 2 || path::within(known, home);
        self.0
            .state
            .session
            .get()
            .folders
            .iter()
            .any(|known| known == folder || (path::within(known, folder) && !is_broad(known)))
    }
}

impl Deref for Incident {
    type Target = state::Incident;

    fn deref(&self) -> &Self::Target {
        &self.view.state.incidents.get().0[self.index]
    }
}
