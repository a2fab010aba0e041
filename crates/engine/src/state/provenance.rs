//! Who acts, under which policy, and in answer to what.

use snaffle_event::text::fingerprint;
use snaffle_event::{Event, Identity};

use super::State;
use crate::{Note, Observation, Observed};

/// The scope of each agent reference's ULID.
const AGENTS: &str = "agents";
/// The scope of each policy's text, by its hash.
pub const POLICIES: &str = "policies";
const POLICY_DIGESTS: &str = "policy digests";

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

    /// A folder of the project whose policy the session keeps, wherever it works later.
    pub fn policy_home(&self) -> Option<&str> {
        self.get(crate::state::SESSION).policy_home.as_deref()
    }

    /// Ties the session to the policy of the project at `folder`.
    pub fn set_policy_home(&mut self, folder: String) {
        self.edit(crate::state::SESSION).policy_home = Some(folder);
    }

    /// The other machine that the session is on, if it is not on this one.
    pub fn machine(&self) -> Option<&snaffle_event::Machine> {
        self.get(crate::state::SESSION).machine.as_ref()
    }

    pub(crate) fn keep_identity(
        &mut self,
        Observation { identity, agent, machine, .. }: &Observation,
    ) {
        if machine.is_some() {
            self.edit(crate::state::SESSION).machine.clone_from(machine);
        }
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
                self.pending_call(call.id.as_deref()).map_or(0, |pending| pending.at)
            }
            Observed::Prompt { by_person: true, .. } => 0,
            _ => self.get(crate::state::SESSION).prompted_at,
        };
        [cause, self.position()].into_iter().find(|position| *position > 0)
    }

    /// Notes that the policy with this `hash` is in force, if that is news. `describe` gives its text and that text's digest.
    pub fn meet_policy(
        &mut self,
        hash: &str,
        describe: impl FnOnce() -> (String, String),
    ) -> Option<Note> {
        if self.get(crate::state::SESSION).policy.as_deref() == Some(hash) {
            return None;
        }
        let digest = self.keyed.get(POLICY_DIGESTS, hash).ok().flatten().unwrap_or_else(|| {
            let (text, digest) = describe();
            self.keyed.set(POLICIES, hash, Some(text));
            self.keyed.put(POLICY_DIGESTS, hash, Some(&digest));
            digest
        });
        Some(Note::Policy {
            digest,
            replaces: self.edit(crate::state::SESSION).policy.replace(hash.to_owned()),
        })
    }
}
