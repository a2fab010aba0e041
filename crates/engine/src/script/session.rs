//! `session` in scripts: read-only history, and the agent's incidents.

use rhai::{Dynamic, Engine};

use super::effect::Effect;
use super::incident::Incident;
use super::{Field, View, text_or_empty};
use super::{Session, course, value};
use crate::patterns::path_matches;

pub(crate) const FIELDS: &[Field<View>] = &[
    ("phase", |view| text_or_empty(view.state.phase(&view.observation))),
    ("stage", |view| course::stage(view)),
    ("goal", |view| course::goal(view)),
    ("plan", |view| value(view.state.session_plan(&view.observation, &view.policy))),
    ("changed_since_plan", course::changed_since_plan),
    ("paused", |view| text_or_empty(view.state.paused())),
    ("incident", |view| view.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |view| view.incidents().collect()),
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
}
