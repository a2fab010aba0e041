//! `session` in scripts: read-only history, and the agent's incidents.

use std::borrow::Cow;

use rhai::{Dynamic, Engine};
use snaffle_event::{CheckKind, FileKind, path};

use super::course::{self, value};
use super::effect::Effect;
use super::incident::Incident;
use super::{Field, View, map, number, register_fields, string, strings};
use crate::rules::path_matches;
use crate::state::{CheckRun, Mark, step};
use crate::{Observed, Status};

#[derive(Clone)]
pub(super) struct Session(pub(super) View);

pub(super) const FIELDS: &[Field<Session>] = &[
    ("profile", |session| session.0.policy.profile.name().into()),
    ("phase", |session| string(session.0.state.phase(&session.0.observation))),
    ("stage", |session| course::stage(&session.0)),
    ("goal", |session| course::goal(&session.0)),
    ("plan", |Session(view)| value(view.state.session_plan(&view.observation, &view.policy))),
    ("changed_since_plan", course::changed_since_plan),
    ("task", |session| string(session.0.state.get(crate::state::SESSION).task.as_ref())),
    ("first_task", |session| {
        string(session.0.state.get(crate::state::SESSION).first_task.as_ref())
    }),
    ("tokens", |session| number(session.used()[0])),
    ("calls", |session| number(session.used()[1])),
    ("minutes", |session| number(session.used()[2])),
    ("low_budgets", |session| {
        let View { state, policy, observation, .. } = &session.0;
        let low = state.get(crate::state::ACTIVITY).low_budgets(&policy.budget, observation.time);
        low.map(|(name, used, limit)| {
            map([("name", name.into()), ("used", number(used)), ("limit", number(limit))])
        })
        .collect()
    }),
    ("paused", |session| string(session.0.state.paused())),
    ("deciders", |session| strings(&session.0.policy.deciders)),
    ("caps", |session| value(session.0.policy.caps)),
    ("briefing", |session| value(session.0.state.get(crate::state::BRIEFING))),
    ("authored", |session| session.0.state.has_authored(session.0.agent()).into()),
    ("searched", |session| session.0.state.get(crate::state::AGENT).searched.into()),
    ("incident", |session| session.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |session| session.incidents().collect()),
    ("unverified_code", |session| session.unverified(FileKind::is_code)),
    ("unverified_config", |session| session.unverified(|file| file == FileKind::Config)),
    ("last_test", |session| session.last(CheckKind::Test)),
    ("last_build", |session| session.last(CheckKind::Build)),
    ("last_lint", |session| session.last(CheckKind::Lint)),
    ("last_run", |session| session.last(CheckKind::Run)),
    ("changed", |session| {
        session.changed(
            step((session.0.state.get(crate::state::SESSION).prompted_at, 0)),
            Mark::is_written,
        )
    }),
    ("deleted", |session| {
        session.changed(step((session.0.state.get(crate::state::SESSION).prompted_at, 0)), |mark| {
            mark.deleted
        })
    }),
    ("changed_since_pass", |session| {
        let pass = session.0.state.runs().find(|run| run.status == Status::Passed);
        session.changed(pass.map_or(0, |run| step(run.at)), |mark| !mark.restored)
    }),
    ("saw_red", |session| {
        session.runs(CheckKind::Test).any(|run| run.status == Status::Failed).into()
    }),
    ("failed_checks", Session::failed_checks),
    ("retry", Session::retry),
    ("waiting", |session| {
        (matches!(session.0.observation.what, Observed::Stop { waiting: true, .. })
            || session.0.state.awaits_check())
        .into()
    }),
    ("in_doubt", |session| {
        strings(session.0.state.in_doubt().map(|call| format!("{} {}", call.tool, call.key)))
    }),
    ("repeats_in_doubt", |session| {
        session
            .0
            .observation
            .call()
            .is_some_and(|call| session.0.state.repeats_in_doubt(call))
            .into()
    }),
];

pub(super) fn register(engine: &mut Engine) {
    register_fields(engine, "session", FIELDS);
    engine
        .register_fn("seen", |session: &mut Session, file: &str| {
            session.0.state.has_seen(&session.resolve(file))
        })
        .register_fn("created", |session: &mut Session, file: &str| {
            session.0.state.has_created(&session.resolve(file))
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
            session.0.state.is_scratch(&session.resolve(file))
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
        });
}

impl Session {
    fn used(&self) -> [u64; 4] {
        self.0.state.get(crate::state::ACTIVITY).used(self.0.observation.time)
    }

    fn resolve(&self, file: &str) -> String {
        path::resolve(&self.0.observation.root, file)
    }

    fn incidents(&self) -> impl Iterator<Item = Incident> {
        let all = self.0.state.get(crate::state::INCIDENTS).0.iter().enumerate().rev();
        let gating = all.filter(|(_, incident)| incident.gates_agent(self.0.agent()));
        gating.map(|(index, _)| Incident { view: self.0.clone(), index })
    }

    /// The runs of this kind since the person's last prompt, the latest first.
    fn runs(&self, kind: CheckKind) -> impl Iterator<Item = Cow<'_, CheckRun>> {
        let state = &self.0.state;
        state
            .runs_since(state.get(crate::state::SESSION).prompted_at)
            .filter(move |run| run.check.kind == kind)
    }

    fn last(&self, kind: CheckKind) -> Dynamic {
        string(self.runs(kind).next().map(|run| run.status.name()))
    }

    fn failed_checks(&self) -> Dynamic {
        let failed = self.0.state.owed(self.0.agent()).filter_map(|owed| {
            let check = self.0.policy.checks.iter().find(|check| check.name == owed.name)?;
            Some(map([
                ("name", string(Some(&check.name))),
                ("command", string(Some(&check.run))),
                ("mode", check.mode.name().into()),
                ("symptom", string(Some(owed.failure.as_ref()?))),
            ]))
        });
        failed.collect()
    }

    fn retry(&self) -> Dynamic {
        let attempt = self.0.observation.call().and_then(|call| self.0.state.retried(call));
        attempt.map_or(Dynamic::UNIT, |attempt| {
            let pattern =
                attempt.class.as_ref().and_then(|class| self.0.policy.patterns.get(class));
            let transient = pattern.is_some_and(|pattern| pattern.retry);
            map([
                ("times", number(attempt.times)),
                ("class", string(attempt.class.as_ref())),
                ("transient", transient.into()),
            ])
        })
    }

    fn unverified(&self, wanted: fn(FileKind) -> bool) -> Dynamic {
        let changes = self.0.state.unverified(self.0.agent());
        let changes = changes.iter().filter(|change| wanted(change.file));
        strings(changes.map(|change| path::display(&self.0.observation.root, &change.path)))
    }

    /// A folder stands for those below it, unless it is so broad that they are other things altogether.
    fn wrote_in(&self, folder: &str) -> bool {
        let home = &self.0.observation.home;
        let is_broad = |known: &str| known.matches('/').count() < 2 || path::within(known, home);
        self.0
            .state
            .get(crate::state::SESSION)
            .folders
            .iter()
            .any(|known| known == folder || (path::within(known, folder) && !is_broad(known)))
    }
}
