//! `session` in scripts: read-only history, and the agent's incidents.

use std::borrow::Cow;

use rhai::{Dynamic, Engine};
use snaffle_event::{CheckKind, FileKind, path};

use super::effect::Effect;
use super::incident::Incident;
use super::{Field, View, map, number, text, text_or_empty, texts};
use super::{Session, course, value};
use crate::Status;
use crate::rules::path_matches;
use crate::state::{CheckRun, Mark, step};

pub(crate) const FIELDS: &[Field<View>] = &[
    ("phase", |view| text_or_empty(view.state.phase(&view.observation))),
    ("stage", |view| course::stage(view)),
    ("goal", |view| course::goal(view)),
    ("plan", |view| value(view.state.session_plan(&view.observation, &view.policy))),
    ("changed_since_plan", course::changed_since_plan),
    ("paused", |view| text_or_empty(view.state.paused())),
    ("authored", |view| view.state.has_authored(view.agent()).into()),
    ("searched", |view| view.state.get(crate::state::AGENT).searched.into()),
    ("incident", |view| view.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |view| view.incidents().collect()),
    ("unverified_code", |view| view.unverified(FileKind::is_code)),
    ("unverified_config", |view| view.unverified(|file| file == FileKind::Config)),
    ("last_test", |view| view.last(CheckKind::Test)),
    ("last_build", |view| view.last(CheckKind::Build)),
    ("last_lint", |view| view.last(CheckKind::Lint)),
    ("last_run", |view| view.last(CheckKind::Run)),
    ("changed", |view| {
        view.changed(step((crate::session::prompted_at(&view.state), 0)), Mark::is_written)
    }),
    ("deleted", |view| {
        view.changed(step((crate::session::prompted_at(&view.state), 0)), |mark| mark.deleted)
    }),
    ("changed_since_pass", |view| {
        let pass = view.state.runs().find(|run| run.status == Status::Passed);
        view.changed(pass.map_or(0, |run| step(run.at)), |mark| !mark.restored)
    }),
    ("saw_red", |view| view.runs(CheckKind::Test).any(|run| run.status == Status::Failed).into()),
    ("failed_checks", View::failed_checks),
    ("retry", View::retry),
];

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("seen", |session: &mut Session, file: &str| {
            session.0.state.has_seen(&session.0.resolve(file))
        })
        .register_fn("created", |session: &mut Session, file: &str| {
            session.0.state.has_created(&session.0.resolve(file))
        })
        .register_fn("in_scope", |session: &mut Session, effect: Effect| {
            let observation = &session.0.observation;
            let fits = |pattern: &String| {
                effect.path.as_deref().is_some_and(|file| {
                    path_matches(pattern, file, observation.worktree_of(&effect), &observation.home)
                })
            };
            session.0.state.scopes(&session.0.policy).all(|scope| scope.iter().any(fits))
        })
        .register_fn("is_scratch", |session: &mut Session, file: &str| {
            session.0.state.is_scratch(&session.0.resolve(file))
        })
        .register_fn("disposable", |session: &mut Session, effect: Effect| {
            session.0.state.is_disposable(&effect)
        })
        .register_fn("wrote_in", |session: &mut Session, folder: &str| session.0.wrote_in(folder))
        .register_fn("exists", |session: &mut Session, effect: Effect| {
            session.0.state.exists(&effect)
        })
        .register_fn("stale", |session: &mut Session, effect: Effect| {
            session.0.state.is_stale(&effect, session.0.agent())
        })
        .register_fn("is_fix", |session: &mut Session, effect: Effect| {
            session.0.state.is_fix(&effect)
        });
}

impl View {
    fn incidents(&self) -> impl Iterator<Item = Incident> {
        let all = self.state.get(crate::state::INCIDENTS).0.iter().enumerate().rev();
        let gating = all.filter(|(_, incident)| incident.gates_agent(self.agent()));
        gating.map(|(index, _)| Incident { view: self.clone(), index })
    }

    /// The runs of this kind since the person's last prompt, the latest first.
    fn runs(&self, kind: CheckKind) -> impl Iterator<Item = Cow<'_, CheckRun>> {
        let state = &self.state;
        state
            .runs_since(crate::session::prompted_at(state))
            .filter(move |run| run.check.kind == kind)
    }

    fn last(&self, kind: CheckKind) -> Dynamic {
        text_or_empty(self.runs(kind).next().map(|run| run.status.name()))
    }

    fn failed_checks(&self) -> Dynamic {
        let failed = self.state.owed(self.agent()).filter_map(|owed| {
            let check = self.policy.checks.iter().find(|check| check.name == owed.name)?;
            Some(map([
                ("name", text(&check.name)),
                ("command", text(&check.run)),
                ("mode", check.mode.name().into()),
                ("symptom", text(owed.failure.as_ref()?)),
            ]))
        });
        failed.collect()
    }

    fn retry(&self) -> Dynamic {
        let attempt = self.observation.call().and_then(|call| self.state.retried(call));
        attempt.map_or(Dynamic::UNIT, |attempt| {
            let pattern = attempt.class.as_ref().and_then(|class| self.policy.patterns.get(class));
            let transient = pattern.is_some_and(|pattern| pattern.retry);
            map([
                ("times", number(attempt.times)),
                ("class", text_or_empty(attempt.class.as_ref())),
                ("transient", transient.into()),
            ])
        })
    }

    fn unverified(&self, wanted: fn(FileKind) -> bool) -> Dynamic {
        let changes = self.state.unverified(self.agent());
        let changes = changes.iter().filter(|change| wanted(change.file));
        texts(changes.map(|change| path::display(&self.observation.root, &change.path)))
    }

    /// A folder stands for those below it, unless it is so broad that they are other things altogether.
    fn wrote_in(&self, folder: &str) -> bool {
        let home = &self.observation.home;
        let is_broad = |known: &str| known.matches('/').count() < 2 || path::within(known, home);
        self.state
            .get(crate::state::SESSION)
            .folders
            .iter()
            .any(|known| known == folder || (path::within(known, folder) && !is_broad(known)))
    }
}
