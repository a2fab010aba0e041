//! `event` in scripts.

use rhai::{Dynamic, Engine, Map};
use serde_json::Value;

use super::course::{self, value};
use super::effect::Effect;
use super::{Field, View, map, number, register_fields, string, strings};
use crate::hooks::cause_fingerprint;
use crate::{CallOutcome, Observed};

#[derive(Clone)]
pub(super) struct Event(pub(super) View);

pub(super) const FIELDS: &[Field<Event>] = &[
    ("type", |event| event.0.observation.hook_point().name().into()),
    ("session", |event| string(Some(&event.0.observation.session))),
    ("agent", |event| string(event.0.agent())),
    ("parent", |event| string(event.0.observation.parent.as_ref())),
    ("role", |event| string(event.0.role())),
    ("agent_ref", |event| string(Some(&event.0.observation.identity.agent_ref))),
    ("operator", |event| {
        string(event.0.observation.identity.operator.as_ref().map(|person| &person.name))
    }),
    ("trace", |event| string(event.0.observation.trace.as_ref())),
    ("cwd", |event| string(Some(&event.0.observation.cwd))),
    ("time", |event| (event.0.observation.time / 1000).into()),
    ("text", |event| string(Some(event.0.observation.text()))),
    ("tool", |event| string(event.0.observation.call().map(|call| &call.tool))),
    ("input", |event| {
        event.0.observation.call().map_or(Map::new().into(), |call| from_json(&call.input))
    }),
    ("command", |event| {
        string(event.0.observation.call().and_then(|call| call.input["command"].as_str()))
    }),
    ("effects", |event| {
        (0..event.0.observation.effects().len()).map(|at| Effect::new(&event.0, at)).collect()
    }),
    ("key", |event| string(event.0.observation.call().and_then(|call| call.key.as_ref()))),
    ("verified_by", |event| {
        string(event.0.observation.call().and_then(|call| call.verified_by.as_ref()))
    }),
    ("schema_error", |event| {
        string(event.0.observation.call().and_then(|call| call.schema_error.as_ref()))
    }),
    ("status", |event| string(event.outcome().map(|outcome| outcome.status.name()))),
    ("exit_code", |event| {
        event.outcome().and_then(|outcome| outcome.exit_code).map_or(Dynamic::UNIT, Dynamic::from)
    }),
    ("output", |event| string(event.outcome().map(|outcome| &outcome.output))),
    ("output_size", |event| number(event.outcome().map_or(0, |outcome| outcome.output_size))),
    ("secrets", |event| strings(event.outcome().iter().flat_map(|outcome| &outcome.secrets))),
    ("diagnosis", Event::diagnosis),
    ("briefing", |event| value(&event.0.observation.briefing)),
    ("plan", |Event(view)| value(view.state.event_plan(&view.observation, &view.policy))),
    ("transition", |Event(view)| value(view.state.transition(&view.observation, &view.policy))),
    ("statement", |event| course::statement(&event.0)),
    ("declared", |event| {
        string(event.0.observation.call().and_then(|call| call.declared.as_ref()))
    }),
    ("by_person", |event| matches!(event.what(), Observed::Prompt { by_person: true, .. }).into()),
    ("tokens", |event| {
        number(if let Observed::ModelCall { tokens } = event.what() { *tokens } else { 0 })
    }),
    ("name", |event| match event.what() {
        Observed::Custom { name, .. }
        | Observed::PhaseStart { phase: name }
        | Observed::PhaseEnd { phase: name } => string(Some(name)),
        _ => "".into(),
    }),
    ("payload", |event| {
        if let Observed::Custom { payload, .. } = event.what() {
            from_json(payload)
        } else {
            Map::new().into()
        }
    }),
];

pub(super) fn register(engine: &mut Engine) {
    register_fields(engine, "event", FIELDS);
}

impl Event {
    fn what(&self) -> &Observed {
        &self.0.observation.what
    }

    fn outcome(&self) -> Option<&CallOutcome> {
        self.0.observation.outcome()
    }

    fn diagnosis(&self) -> Dynamic {
        let View { observation, state, .. } = &self.0;
        let Some(diagnosis) = observation.diagnosis() else { return Dynamic::UNIT };
        let cause = cause_fingerprint(&diagnosis.cause);
        // Saying it twice within one round is harmless. Saying it again after its fix has failed is not.
        let mut incidents = state.get(crate::state::INCIDENTS).gating(self.0.agent());
        let repeated =
            incidents.any(|incident| !incident.round.diagnosed && incident.causes.contains(&cause));
        let fields = [
            ("cause", string(Some(&diagnosis.cause))),
            ("evidence", strings(&diagnosis.evidence)),
            (
                "unread",
                strings(
                    diagnosis.evidence.iter().filter(|item| !state.has_read(item, observation)),
                ),
            ),
            ("repeated", repeated.into()),
            ("unrelated", diagnosis.unrelated.into()),
        ];
        map(fields)
    }
}

pub(super) fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(n) => {
            n.as_i64().map_or_else(|| n.as_f64().unwrap_or(f64::NAN).into(), Dynamic::from)
        }
        Value::String(text) => string(Some(text)),
        Value::Array(items) => Dynamic::from_array(items.iter().map(from_json).collect()),
        Value::Object(fields) => Dynamic::from_map(
            fields.iter().map(|(key, field)| (key.into(), from_json(field))).collect(),
        ),
    }
}
