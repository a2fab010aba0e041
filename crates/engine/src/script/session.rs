//! `session` in scripts: read-only history, and the agent's incidents.

use rhai::{Dynamic, Engine};

use super::Session;
use super::effect::Effect;
use super::incident::Incident;
use super::{Field, View, text_or_empty};

pub(crate) const FIELDS: &[Field<View>] = &[
    ("paused", |view| text_or_empty(view.state.paused())),
    ("incident", |view| view.incidents().next().map_or(Dynamic::UNIT, Dynamic::from)),
    ("incidents", |view| view.incidents().collect()),
];

pub(crate) fn register(engine: &mut Engine) {
    engine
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
