//! The fields of `event` that need no state.

use rhai::Map;

use super::effect::Effect;
use super::{Field, View, from_json, number, text, text_or_empty, texts, value};
use crate::record::Observed;

pub(crate) const EVENT_FIELDS: &[Field<View>] = &[
    ("type", |view| view.observation.hook_point().name().into()),
    ("session", |view| text(&view.observation.session)),
    ("agent", |view| text_or_empty(view.agent())),
    ("parent", |view| text_or_empty(view.observation.parent.as_ref())),
    ("role", |view| text_or_empty(view.role())),
    ("agent_ref", |view| text(&view.observation.identity.agent_ref)),
    ("operator", |view| {
        text_or_empty(view.observation.identity.operator.as_ref().map(|person| &person.name))
    }),
    ("trace", |view| text_or_empty(view.observation.trace.as_ref())),
    ("cwd", |view| text(&view.observation.cwd)),
    ("time", |view| (view.observation.time / 1000).into()),
    ("text", |view| text(view.observation.text())),
    ("tool", |view| text_or_empty(view.call().map(|call| &call.tool))),
    ("input", |view| view.call().map_or(Map::new().into(), |call| from_json(&call.input))),
    ("command", |view| text_or_empty(view.call().and_then(|call| call.input["command"].as_str()))),
    ("effects", |view| {
        (0..view.observation.effects().len()).map(|at| Effect::new(view, at)).collect()
    }),
    ("key", |view| text_or_empty(view.call().and_then(|call| call.key.as_ref()))),
    ("verified_by", |view| text_or_empty(view.call().and_then(|call| call.verified_by.as_ref()))),
    ("schema_error", |view| text_or_empty(view.call().and_then(|call| call.schema_error.as_ref()))),
    ("status", |view| text_or_empty(view.outcome().map(|outcome| outcome.status.name()))),
    ("exit_code", |view| value(view.outcome().and_then(|outcome| outcome.exit_code))),
    ("output", |view| text_or_empty(view.outcome().map(|outcome| &outcome.output))),
    ("output_size", |view| number(view.outcome().map_or(0, |outcome| outcome.output_size))),
    ("secrets", |view| texts(view.outcome().iter().flat_map(|outcome| &outcome.secrets))),
    ("briefing", |view| value(&view.observation.briefing)),
    ("declared", |view| text_or_empty(view.call().and_then(|call| call.declared.as_ref()))),
    ("by_person", |view| view.observation.is_prompt_by_person().into()),
    ("tokens", |view| match view.observation.what {
        Observed::ModelCall { tokens } => number(tokens),
        _ => number(0),
    }),
    ("name", |view| match &view.observation.what {
        Observed::Custom { name, .. }
        | Observed::PhaseStart { phase: name }
        | Observed::PhaseEnd { phase: name } => text(name),
        _ => "".into(),
    }),
    ("payload", |view| match &view.observation.what {
        Observed::Custom { payload, .. } => from_json(payload),
        _ => Map::new().into(),
    }),
];
