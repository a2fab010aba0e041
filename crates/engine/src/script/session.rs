//! `session` in scripts: read-only history, and the agent's incidents.

use std::borrow::Cow;

use rhai::{Dynamic, Engine};
use snaffle_event::{CheckKind, FileKind, path};

use super::effect::Effect;
use super::incident::Incident;
use super::{Field, View, map, number, text, text_or_empty, texts};
use super::{Session, course, value};
use crate::Status;
use crate::patterns::path_matches;
use crate::state::CheckRun;

pub(crate) const FIELDS: &[Field<View>] = &[
    ("phase", |view| text_or_empty(view.state.phase(&view.observation))),
    ("stage", |view| course::stage(view)),
    ("goal", |view| course::goal(view)),
    ("plan", |view| value(view.state.session_plan(&view.observation, &view.policy))),
    ("changed_since_plan", course::changed_since_plan),
    ("paused", |view| text_or_empty(view.state.paused())),
    ("authored", |view| view.state.has_authored(view.agent()).into()),
    ("incident", |view| view.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |view| view.incidents().collect()),
    ("unverified_code", |view| view.unverified(FileKind::is_code)),
    ("unverified_config", |view| view.unverified(|file| file == FileKind::Config)),
    ("last_test", |view| view.last(CheckKind::Test)),
    ("last_build", |view| view.last(CheckKind::Build)),
    ("last_lint", |view| view.last(CheckKind::Lint)),
    ("last_run", |view| view.last(CheckKind::Run)),
    ("changed_since_pass", |view| {
        let pass = view.state.runs().find(|run| run.status == Status::Passed);
        crate::files::changed_since(
            view,
            pass.map_or(Default::default(), |run| crate::record::Moment::new(run.at.0, run.at.1)),
            |mark| !mark.restored,
        )
    }),
    ("saw_red", |view| view.runs(CheckKind::Test).any(|run| run.status == Status::Failed).into()),
    ("failed_checks", View::failed_checks),
    ("retry", View::retry),
];

pub(crate) fn register(engine: &mut Engine) {
    engine
        .register_fn("in_scope", |session: &mut Session, effect: Effect| {
            let observation = &session.0.observation;
            let fits = |pattern: &String| {
                effect.path.as_deref().is_some_and(|file| {
                    path_matches(pattern, file, observation.worktree_of(&effect), &observation.home)
                })
            };
            session.0.state.scopes(&session.0.policy).all(|scope| scope.iter().any(fits))
        })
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
}
