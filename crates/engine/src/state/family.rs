//! Which agent started which, and which of them are at work.

use serde::{Deserialize, Serialize};
use snaffle_event::{Event, HookPoint};

use super::{State, push_bounded};
use crate::Observation;
use crate::Observed;
use snaffle_event::Identity;
use snaffle_event::text::fingerprint;

/// A child that has been silent for this many milliseconds is taken to have ended.
const SILENCE: i64 = 30 * 60 * 1000;
const MAX_WORKING: usize = 1024;

/// An agent's place in its session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Member {
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    /// The role that an event has named for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<String>,
}

/// The children at work, in the order in which they started, each with the time of its latest event.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Working(Vec<(String, i64)>);

/// Whose child an agent is, and which roles limit it.
pub(crate) struct Lineage {
    pub(crate) parent: Option<String>,
    /// Its own role, or else that of the nearest agent above it that has one.
    pub(crate) role: Option<String>,
    pub(crate) is_role_inherited: bool,
    /// The other roles above it. `None` is an agent without a role.
    pub(crate) inherited: Vec<Option<String>>,
}

/// Members are kept by key and never evicted, since forgetting a parent would give its children more rights.
const FAMILY: &str = ".family";

impl State {
    fn member(&self, agent: Option<&str>) -> Option<Member> {
        self.keyed.get(FAMILY, agent.unwrap_or_default()).ok()?
    }

    /// The name under which `parent` is known. One that is unknown stands for the main agent, which has none.
    pub(crate) fn known_as<'a>(&self, parent: &'a str) -> Option<&'a str> {
        self.member(Some(parent)).map(|_| parent).filter(|name| !name.is_empty())
    }

    pub(crate) fn lineage(&self, event: &Event) -> Lineage {
        let own = &self.get(crate::state::AGENT).member;
        // An agent keeps its first parent, so that it cannot leave its limits behind.
        let parent = own.parent.clone().or(event.parent.clone()).filter(|_| event.agent.is_some());
        let (mut above, mut visited) = (Vec::new(), vec![event.agent.clone()]);
        let mut next = parent.clone();
        while let Some(name) = next.take() {
            let name = self.known_as(&name).map(str::to_owned);
            if visited.contains(&name) {
                break;
            }
            let member = self.member(name.as_deref()).unwrap_or_default();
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
    pub(crate) fn enrol(&mut self, observation: &Observation) -> bool {
        let (known, agent) = (self.get(crate::state::AGENT), observation.agent.as_deref());
        let is_new = !known.is_enrolled;
        let role = observation.role.clone().filter(|_| !observation.is_role_inherited);
        let member = Member { parent: observation.parent.clone(), role };
        if is_new || member != known.member {
            // The main agent needs no looking up until it has a role.
            if agent.is_some() || member != known.member {
                self.keyed.put(FAMILY, agent.unwrap_or_default(), Some(&member));
            }
            let own = self.edit(crate::state::AGENT);
            (own.member, own.is_enrolled) = (member, true);
        }
        is_new
    }

    /// Notes that a child is at work, or that it has ended.
    pub(crate) fn set_working(&mut self, observation: &Observation, is_working: bool) {
        let Some(child) = observation.agent.as_ref().filter(|_| observation.parent.is_some())
        else {
            return;
        };
        let (working, now) = (&mut self.edit(crate::state::WORKING).0, observation.time);
        working
            .retain(|(name, last)| if name == child { is_working } else { now - last < SILENCE });
        match working.iter_mut().find(|(name, _)| name == child) {
            Some((_, last)) => *last = now,
            None if is_working => push_bounded(working, (child.clone(), now), MAX_WORKING),
            None => {}
        }
    }

    /// Whether the call starts a child, or is made by one, for which there is no room under `cap`.
    pub(crate) fn is_crowded(&self, observation: &Observation, cap: usize) -> bool {
        let now = observation.time;
        let working =
            || self.get(crate::state::WORKING).0.iter().filter(|(_, last)| now - last < SILENCE);
        observation.hook_point() == HookPoint::ToolCall
            && (working().skip(cap).any(|(name, _)| Some(name) == observation.agent.as_ref())
                || (observation.call().is_some_and(crate::Call::delegates)
                    && working().count().max(crate::calls::starting_children(self, now)) >= cap))
    }
}

const AGENTS: &str = "agents";

impl State {
    /// An agent keeps its identity, and starts with its session's. `fallback` is the reference of one that gives none.
    pub(crate) fn identity(&self, event: &Event, fallback: &str, now: i64) -> Identity {
        let known = self
            .get(crate::state::AGENT)
            .identity
            .as_ref()
            .or(self.get(crate::state::SESSION).identity.as_ref());
        let agent_ref =
            event.agent_ref.as_deref().or(known.map(|known| &*known.agent_ref)).unwrap_or(fallback);
        if let Some(known) = known.filter(|known| known.agent_ref == agent_ref) {
            return known.clone();
        }
        let id = self.keyed.get(AGENTS, agent_ref).ok().flatten().unwrap_or_else(|| {
            let [high, low] = [[agent_ref, &event.session], [&event.session, agent_ref]]
                .map(|parts| u128::from(fingerprint(parts)));
            let id = ulid::Ulid::from_parts(now.unsigned_abs(), high << 64 | low).to_string();
            self.keyed.put(AGENTS, agent_ref, Some(&id));
            id
        });
        Identity {
            agent_ref: agent_ref.to_owned(),
            id,
            operator: known.and_then(|known| known.operator.clone()),
        }
    }

    pub(crate) fn keep_identity(&mut self, Observation { identity, agent, .. }: &Observation) {
        let shared = self.get(crate::state::SESSION).identity.as_ref();
        if shared.is_none() || (agent.is_none() && shared != Some(identity)) {
            self.edit(crate::state::SESSION).identity = Some(identity.clone());
        } else if self.get(crate::state::AGENT).identity.as_ref().or(shared) != Some(identity) {
            self.edit(crate::state::AGENT).identity = Some(identity.clone());
        }
    }

    /// The position of the event that `observation`, which comes next, answers or follows from.
    pub fn cause_of(&self, observation: &Observation) -> Option<u64> {
        let cause = match &observation.what {
            Observed::ToolResult(outcome) if !outcome.by_snaffle => outcome.called_at,
            Observed::Review(review) => review.finding.at,
            Observed::Approval(grant) => self
                .get(crate::state::APPROVALS)
                .open_request(&grant.request, observation.time)
                .map_or(0, |request| request.at),
            Observed::ToolCall(call) if call.resumes => {
                crate::calls::find_by_id(self, call.id.as_deref()).map_or(0, |pending| pending.at)
            }
            Observed::Prompt { by_person: true, .. } => 0,
            _ => crate::session::prompted_at(self),
        };
        [cause, self.position()].into_iter().find(|position| *position > 0)
    }
}
