//! Which agent started which, and so which roles limit each.

use serde::{Deserialize, Serialize};
use snaffle_event::Event;

use super::AGENT;
use crate::record::Observation;
use crate::store::{Collection, State};

/// Members are kept by key and never evicted, since forgetting a parent would give its children more rights.
const FAMILY: Collection<Member> = Collection::named(".family");

/// An agent's place in its session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Member {
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    /// The role that an event has named for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
}

/// Whose child an agent is, and which roles limit it.
pub(crate) struct Lineage {
    pub(crate) parent: Option<String>,
    /// Its own role, or else that of the nearest agent above it that has one.
    pub(crate) role: Option<String>,
    pub(crate) is_role_inherited: bool,
    /// The other roles above it. `None` is an agent without a role.
    pub(crate) inherited: Vec<Option<String>>,
}

/// The name under which `parent` is known. One that is unknown stands for the main agent, which has none.
pub(crate) fn known_as<'a>(state: &State, parent: &'a str) -> Option<&'a str> {
    let is_known = !parent.is_empty() && FAMILY.get(state, parent).is_some();
    is_known.then_some(parent)
}

pub(crate) fn lineage<Body>(state: &State, event: &Event<Body>) -> Lineage {
    let own = &state.get(AGENT).member;
    // An agent keeps its first parent, so that it cannot leave its limits behind.
    let parent = event.agent.as_ref().and(own.parent.clone().or(event.parent.clone()));
    let mut above = Vec::new();
    let mut visited = vec![event.agent.clone()];
    let mut next = parent.clone();
    while let Some(name) = next.take() {
        let name = known_as(state, &name).map(str::to_owned);
        if visited.contains(&name) {
            break;
        }
        let member = FAMILY.get(state, name.as_deref().unwrap_or_default()).unwrap_or_default();
        // A child without a role has its parent's, and the event may know a role that no event has named.
        if member.role.is_some() || (member.parent.is_none() && event.inherits.is_empty()) {
            above.push(member.role);
        }
        visited.push(name);
        next = member.parent;
    }
    above.extend(event.inherits.iter().cloned().map(Some));
    let nearest = above.first().cloned().flatten();
    let named = event.role.clone().or(own.role.clone());
    let is_role_inherited = named.is_none() && nearest.is_some();
    let role = named.or(nearest);
    above.retain(|other| *other != role);
    above.sort_unstable();
    above.dedup();
    Lineage { parent, role, is_role_inherited, inherited: above }
}

/// Notes the agent's parent and role, and says whether this is the first that is heard of it.
pub(super) fn enrol(state: &mut State, observation: &Observation) -> bool {
    let role = if observation.is_role_inherited { None } else { observation.role.clone() };
    let member = Member { parent: observation.parent.clone(), role };
    let is_new = !state.get(AGENT).is_enrolled;
    let has_changed = member != state.get(AGENT).member;
    // The main agent needs no looking up until it has a role.
    if has_changed || (is_new && observation.agent.is_some()) {
        FAMILY.set(state, observation.agent().unwrap_or_default(), &member);
    }
    if is_new || has_changed {
        let agent = state.edit(AGENT);
        agent.member = member;
        agent.is_enrolled = true;
    }
    is_new
}
