//! What methodologies keep in `state`, for a session or for a project.
//!
//! A script's writes wait until the event is decided, and are applied only if it counts.

mod script;

use std::collections::BTreeMap;
use std::mem;

pub(crate) use script::{StateHandle, register};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::HookPoint;

use crate::script::{ValueOwner, ValueWrite};
use crate::store::{Collection, Key, Row, State};
use crate::turn::Turn;

const SESSION_VALUES: Key<Values> = Key::shared(Row::Values);
const PROJECT_VALUES: Collection<Value> = Collection::named("state");

/// By methodology, and then by key.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Values(BTreeMap<String, BTreeMap<String, Value>>);

fn session_values<'a>(state: &'a State, methodology: &str) -> Option<&'a BTreeMap<String, Value>> {
    state.get(SESSION_VALUES).0.get(methodology)
}

fn project_values(owner: &ValueOwner) -> Option<Collection<Value>> {
    Some(PROJECT_VALUES.of(&owner.methodology).of(owner.project.as_ref()?))
}

fn stored(state: &State, owner: &ValueOwner, key: &str) -> Result<Value, String> {
    let value = match project_values(owner) {
        Some(values) => values.try_get(state, key)?,
        None => session_values(state, &owner.methodology).and_then(|own| own.get(key)).cloned(),
    };
    Ok(value.unwrap_or_default())
}

/// Whether the methodology has stored anything for the session.
pub(crate) fn has_any(state: &State, methodology: &str) -> bool {
    session_values(state, methodology).is_some_and(|own| !own.is_empty())
}

/// Applies the event's writes, and gives those that wait for its call to succeed.
///
/// A call that is let through counts at once, so that the next one sees it. One that is held back counts only if
/// it runs after all.
pub(crate) fn commit(turn: &mut Turn) -> Vec<ValueWrite> {
    let is_call = turn.observation.hook_point() == HookPoint::ToolCall;
    let is_held = turn.verdict().decision.blocks();
    let writes = mem::take(&mut *turn.writes.lock());
    let (waiting, due) =
        writes.into_iter().partition(|write| is_call && (is_held || write.on_success));
    apply(turn.state_mut(), due);
    waiting
}

pub(crate) fn apply(state: &mut State, writes: Vec<ValueWrite>) {
    for ValueWrite { owner, key, update, .. } in writes {
        // A value that cannot be fetched must not be overwritten. The script that read it has already erred.
        let Ok(mut value) = stored(state, &owner, &key) else { continue };
        update.apply(&mut value);
        match project_values(&owner) {
            Some(values) if value.is_null() => values.remove(state, &key),
            Some(values) => values.set(state, &key, &value),
            None => {
                let own = state.edit(SESSION_VALUES).0.entry(owner.methodology).or_default();
                if value.is_null() {
                    own.remove(&key);
                } else {
                    own.insert(key, value);
                }
            }
        }
    }
}
