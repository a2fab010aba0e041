//! What a subject needs to give its facts to scripts, and the facts that come straight from the event.
//!
//! A subject lists its [`Field`]s and registers its functions, and `rules::host` puts them together.

pub(crate) mod budget;
mod compare;
mod effect;
mod event;
pub(crate) mod file_kinds;
mod text;
mod value_writes;

use std::borrow::Borrow;
use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

pub(crate) use effect::{EFFECT_FIELDS, Effect};
pub(crate) use event::EVENT_FIELDS;
use rhai::{AST, Dynamic, Engine, ImmutableString};
use serde::Serialize;
use serde_json::Value;
use snaffle_data::did_you_mean;
use snaffle_event::path;
use snaffle_event::text::clip;
use snaffle_policy::Policy;
pub(crate) use text::{each, regex};
pub(crate) use value_writes::{Counter, PendingWrites, Update, ValueOwner, ValueWrite};

use crate::record::{Call, CallOutcome, Observation};
use crate::store::State;

pub(crate) const MAX_STRING_BYTES: usize = 4 << 20;
/// Fields are cut well below that, so that a large file never makes a sound script fail.
const MAX_FIELD_BYTES: usize = 1 << 20;
pub(crate) const MAX_ITEMS: usize = 100_000;

/// A field that scripts can read: its name, and how to get it.
pub(crate) type Field<T> = (&'static str, fn(&T) -> Dynamic);
pub(crate) type FieldGroups<T> = &'static [&'static [Field<T>]];

/// All that a script can see. It is also the handle `session`.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) observation: Arc<Observation>,
    pub(crate) state: Arc<State>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) writes: PendingWrites,
    /// The index of the methodology whose `state` the script has.
    pub(crate) methodology: usize,
    /// The index of the effect that the script is about.
    pub(crate) effect: Option<usize>,
    /// Which of the observation's roles it is judged under.
    pub(crate) role: usize,
    /// What the script keeps counts only if the call succeeds.
    pub(crate) remembers: bool,
}

impl View {
    pub(crate) fn role(&self) -> Option<&str> {
        self.observation.roles().nth(self.role)?
    }

    pub(crate) fn agent(&self) -> Option<&str> {
        self.observation.agent()
    }

    fn call(&self) -> Option<&Call> {
        self.observation.call()
    }

    fn outcome(&self) -> Option<&CallOutcome> {
        self.observation.outcome()
    }

    /// The normal form of a path that a script gives.
    pub(crate) fn resolve(&self, file: &str) -> String {
        path::resolve(&self.observation.root, file)
    }

    /// A path as scripts are given it.
    pub(crate) fn display<'a>(&self, file: &'a str) -> &'a str {
        path::display(&self.observation.root, file)
    }
}

/// `event` in scripts.
#[derive(Clone)]
pub(crate) struct Event(pub(crate) View);

impl Borrow<View> for Event {
    fn borrow(&self) -> &View {
        &self.0
    }
}

/// Registers what needs no state: the limits on work, `effect`, and the functions on text.
pub(crate) fn register(engine: &mut Engine) {
    budget::register(engine);
    compare::register(engine);
    effect::register(engine);
    text::register(engine);
}

/// One indexer serves all of a handle's fields, which keeps the engine quick to build.
pub(crate) fn register_fields<Handle, T>(
    engine: &mut Engine,
    name: &'static str,
    groups: FieldGroups<T>,
) where
    Handle: Borrow<T> + Clone + Send + Sync + 'static,
{
    engine.register_type_with_name::<Handle>(name);
    engine.register_indexer_get(
        move |handle: &mut Handle, key: &str| -> budget::Checked<Dynamic> {
            let field = groups.iter().copied().flatten().find(|(known, _)| *known == key);
            let (_, get) = field.ok_or_else(|| no_such_field(name, key, &names(groups)))?;
            let found = get((*handle).borrow());
            budget::charge_value(&found)?;
            Ok(found)
        },
    );
}

pub(crate) fn names<T>(groups: FieldGroups<T>) -> Vec<&'static str> {
    groups.iter().copied().flatten().map(|(name, _)| *name).collect()
}

pub(crate) fn no_such_field(object: &str, field: &str, known: &[&str]) -> String {
    format!("`{object}` has no field `{field}`{}", did_you_mean(field, known.iter().copied()))
}

pub(crate) fn text(text: &str) -> Dynamic {
    ImmutableString::from(&*clip(text, MAX_FIELD_BYTES)).into()
}

/// Absent text is empty, so that a script can call string functions on any field.
pub(crate) fn text_or_empty(value: Option<impl AsRef<str>>) -> Dynamic {
    text(value.as_ref().map_or("", AsRef::as_ref))
}

pub(crate) fn texts(items: impl IntoIterator<Item = impl AsRef<str>>) -> Dynamic {
    Dynamic::from_array(items.into_iter().map(|item| text(item.as_ref())).collect())
}

pub(crate) fn number(value: impl TryInto<i64>) -> Dynamic {
    value.try_into().unwrap_or(i64::MAX).into()
}

/// Any value, by way of JSON. What is absent is `()`.
pub(crate) fn value(value: impl Serialize) -> Dynamic {
    serde_json::to_value(value).as_ref().map_or(Dynamic::UNIT, from_json)
}

pub(crate) fn map<const N: usize>(fields: [(&str, Dynamic); N]) -> Dynamic {
    Dynamic::from_map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

pub(crate) fn from_json(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(n) => {
            n.as_i64().map_or_else(|| n.as_f64().unwrap_or(f64::NAN).into(), Dynamic::from)
        }
        Value::String(string) => text(string),
        Value::Array(items) => Dynamic::from_array(items.iter().map(from_json).collect()),
        Value::Object(fields) => Dynamic::from_map(
            fields.iter().map(|(key, field)| (key.into(), from_json(field))).collect(),
        ),
    }
}

/// A policy's scripts by their source, each compiled when it is first needed.
#[derive(Default)]
pub(crate) struct ScriptCache(RwLock<HashMap<String, Arc<Script>>>);

pub(crate) struct Script {
    pub(crate) ast: AST,
    pub(crate) cost: budget::Cost,
}

impl ScriptCache {
    pub(crate) fn get_or_compile(
        &self,
        source: &str,
        compile: impl FnOnce(&str) -> Result<AST, String>,
    ) -> Result<Arc<Script>, String> {
        if let Some(script) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(source) {
            return Ok(script.clone());
        }
        let ast = compile(source)?;
        let script = Arc::new(Script { cost: budget::Cost::of(&ast), ast });
        let mut scripts = self.0.write().unwrap_or_else(PoisonError::into_inner);
        scripts.insert(source.to_owned(), script.clone());
        Ok(script)
    }
}
