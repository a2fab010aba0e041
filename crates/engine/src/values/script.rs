//! `state` in scripts: a methodology's own values and counters.

use std::collections::BTreeSet;

use rhai::{Dynamic, Engine, EvalAltResult, FuncRegistration};
use serde_json::Value;
use snaffle_policy::milliseconds;

use crate::script::{Counter, Update, ValueOwner, ValueWrite, View, from_json, texts};

type Result<T> = std::result::Result<T, Box<EvalAltResult>>;

const MAX_DEPTH: usize = 16;
const MAX_VALUE_BYTES: usize = 64 << 10;
const MAX_KEY_BYTES: usize = 1024;
/// For one methodology in one session.
const MAX_KEYS: usize = 1024;
/// For one counter, within its window.
const MAX_ENTRIES: usize = 10_000;
/// For one event.
const MAX_WRITES: usize = 256;
/// Sets counters' keys apart from those of values.
const COUNTER: &str = "\u{1}";

#[derive(Clone)]
pub(crate) struct StateHandle {
    view: View,
    is_project: bool,
}

pub(crate) fn register(engine: &mut Engine) {
    // A script's handle is read-only, and setting a value does not change the handle.
    let setter = |state: &mut StateHandle, key: Dynamic, value: Dynamic| {
        state.write(key_text(&key)?, Update::Set(to_json(&value, 0)?))
    };
    FuncRegistration::new_index_setter().with_purity(true).register_into_engine(engine, setter);
    // Rhai hands the handle back after changing something in it.
    FuncRegistration::new_setter("project")
        .with_purity(true)
        .register_into_engine(engine, |_: &mut StateHandle, _: StateHandle| {});
    engine
        .register_type_with_name::<StateHandle>("state")
        .register_get("project", |state: &mut StateHandle| StateHandle {
            is_project: true,
            ..state.clone()
        })
        .register_indexer_get(|state: &mut StateHandle, key: Dynamic| {
            Ok(from_json(&state.get(&key_text(&key)?)?)) as Result<_>
        })
        .register_fn("keys", |state: &mut StateHandle| -> Result<_> {
            if state.is_project {
                return Err("a project's keys cannot be listed".into());
            }
            Ok(texts(state.keys().iter().filter(|key| !key.starts_with(COUNTER))))
        })
        .register_fn("total", StateHandle::total)
        .register_fn("add", StateHandle::add);
}

impl StateHandle {
    pub(crate) fn of_session(view: &View) -> Self {
        Self { view: view.clone(), is_project: false }
    }

    fn owner(&self) -> ValueOwner {
        let View { observation, policy, methodology, .. } = &self.view;
        ValueOwner {
            methodology: policy.methodologies[*methodology].id.clone(),
            project: self.is_project.then(|| observation.project().to_owned()),
        }
    }

    fn stored_keys(&self, owner: &ValueOwner) -> impl Iterator<Item = &String> {
        let values = super::session_values(&self.view.state, &owner.methodology);
        values.into_iter().flat_map(|values| values.keys())
    }

    /// Calls `visit` for each earlier write of this event that the script sees.
    fn for_each_write(&self, owner: &ValueOwner, visit: impl FnMut(&ValueWrite)) {
        let is_seen = |write: &&ValueWrite| {
            write.owner == *owner && (self.view.remembers || !write.on_success)
        };
        self.view.writes.lock().iter().filter(is_seen).for_each(visit);
    }

    fn get(&self, key: &str) -> Result<Value> {
        let owner = self.owner();
        let mut value = super::stored(&self.view.state, &owner, key)?;
        self.for_each_write(&owner, |write| {
            if write.key == key {
                write.update.apply(&mut value);
            }
        });
        Ok(value)
    }

    fn keys(&self) -> BTreeSet<String> {
        let owner = self.owner();
        let mut keys: BTreeSet<_> = self.stored_keys(&owner).cloned().collect();
        self.for_each_write(&owner, |write| {
            match write.update {
                Update::Set(Value::Null) => keys.remove(&write.key),
                _ => keys.insert(write.key.clone()),
            };
        });
        keys
    }

    /// Nothing is ever evicted, so what would not fit is refused.
    fn write(&self, key: String, update: Update) -> Result<()> {
        let owner = self.owner();
        let known = self.get(&key)?;
        let is_new_to_session = known.is_null() && !self.is_project;
        let limit = match &update {
            // Rhai writes a value back after any method call on it.
            Update::Set(new) if *new == known => return Ok(()),
            _ if key.len() > MAX_KEY_BYTES => "1 KiB for a key",
            _ if self.view.writes.lock().len() >= MAX_WRITES => "256 changes for one event",
            Update::Set(new) if new.to_string().len() > MAX_VALUE_BYTES => "64 KiB for a value",
            Update::Add { time, window, .. }
                if Counter::of(&known).entries_since(time - window) >= MAX_ENTRIES =>
            {
                "10,000 entries for a counter"
            }
            _ if is_new_to_session && self.stored_keys(&owner).count() >= MAX_KEYS => {
                "1,024 keys for a session"
            }
            _ => {
                let on_success = self.view.remembers;
                self.view.writes.lock().push(ValueWrite { owner, key, update, on_success });
                return Ok(());
            }
        };
        Err(format!("`state` has a limit of {limit}").into())
    }

    fn add(&mut self, key: Dynamic, amount: Dynamic, window: &str) -> Result<Dynamic> {
        let time = self.view.observation.time;
        let update = Update::Add { time, amount: number(&amount)?, window: milliseconds(window)? };
        self.write(format!("{COUNTER}{}", key_text(&key)?), update)?;
        self.total(key, window)
    }

    /// A whole total is an integer, so that it prints as one.
    fn total(&mut self, key: Dynamic, window: &str) -> Result<Dynamic> {
        let since = self.view.observation.time.saturating_sub(milliseconds(window)?);
        let total = Counter::of(&self.get(&format!("{COUNTER}{}", key_text(&key)?))?).total(since);
        let is_whole = total.fract() == 0.0 && total.abs() < 1e15;
        Ok(if is_whole { (total as i64).into() } else { total.into() })
    }
}

/// An argument that is missing must not put every caller under one key.
fn key_text(key: &Dynamic) -> Result<String> {
    if key.is_unit() { Err("the key for `state` is missing".into()) } else { Ok(key.to_string()) }
}

/// A negative amount would let an agent make room under a limit.
fn number(amount: &Dynamic) -> Result<f64> {
    if amount.is_unit() {
        return Err("the amount is missing".into());
    }
    match amount.to_string().trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number >= 0.0 => Ok(number),
        _ => Err(format!("the amount `{amount}` is not a number of 0 or more").into()),
    }
}

fn to_json(value: &Dynamic, depth: usize) -> Result<Value> {
    let inner = |item: &Dynamic| to_json(item, depth + 1);
    if depth > MAX_DEPTH {
        return Err(format!("a value in `state` may be nested {MAX_DEPTH} deep").into());
    }
    Ok(if let Ok(items) = value.as_array_ref() {
        items.iter().map(inner).collect::<Result<_>>()?
    } else if let Ok(fields) = value.as_map_ref() {
        let field = |(key, field): (&rhai::Identifier, _)| Ok((key.to_string(), inner(field)?));
        Value::Object(fields.iter().map(field).collect::<Result<_>>()?)
    } else if value.is_string() || value.is_char() {
        value.to_string().into()
    } else if value.is_unit() {
        Value::Null
    } else if let Ok(flag) = value.as_bool() {
        flag.into()
    } else if let Ok(whole) = value.as_int() {
        whole.into()
    } else {
        let refusal =
            "`state` holds only text, numbers, true and false, and lists and maps of those";
        value.as_float().or(Err(refusal))?.into()
    })
}
