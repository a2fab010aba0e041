//! Who an agent is across its sessions.

use snaffle_event::text::fingerprint;
use snaffle_event::{Event, Identity};

use super::AGENT;
use crate::record::Observation;
use crate::store::{Collection, Key, Row, State};

const MAIN_AGENT: Key<Option<Identity>> = Key::shared(Row::Identity);
/// The ULID of each agent reference.
const AGENT_IDS: Collection<String> = Collection::named("agents");

fn known(state: &State) -> Option<&Identity> {
    state.get(AGENT).identity.as_ref().or(state.get(MAIN_AGENT).as_ref())
}

/// An agent keeps its identity, and starts with its session's. `fallback` is the reference of one that gives none.
pub(crate) fn identity<Body>(
    state: &State,
    event: &Event<Body>,
    fallback: &str,
    now: i64,
) -> Identity {
    let known = known(state);
    let agent_ref =
        event.agent_ref.as_deref().or(known.map(|known| &*known.agent_ref)).unwrap_or(fallback);
    if let Some(known) = known.filter(|known| known.agent_ref == agent_ref) {
        return known.clone();
    }
    let id = AGENT_IDS.get(state, agent_ref).unwrap_or_else(|| {
        let high = u128::from(fingerprint([agent_ref, &event.session]));
        let low = u128::from(fingerprint([&event.session, agent_ref]));
        let id = ulid::Ulid::from_parts(now.unsigned_abs(), high << 64 | low).to_string();
        AGENT_IDS.set(state, agent_ref, &id);
        id
    });
    let operator = known.and_then(|known| known.operator.clone());
    Identity { agent_ref: agent_ref.to_owned(), id, operator }
}

pub(super) fn keep(state: &mut State, Observation { identity, agent, .. }: &Observation) {
    let main = state.get(MAIN_AGENT).as_ref();
    if main.is_none() || (agent.is_none() && main != Some(identity)) {
        *state.edit(MAIN_AGENT) = Some(identity.clone());
    } else if known(state) != Some(identity) {
        state.edit(AGENT).identity = Some(identity.clone());
    }
}
