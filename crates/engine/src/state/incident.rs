//! Failures that have not been put right yet.

use serde::{Deserialize, Serialize};
use snaffle_event::Check;
use snaffle_rootcause::Failure;

use super::State;
use crate::EventRef;

/// How many incidents are listed, unless more than that gate an agent.
const MAX_INCIDENTS: usize = 12;
/// By agent and signature: those that are no longer listed, and have had a fix or a diagnosis.
const OLDER_INCIDENTS: &str = "incidents";

/// The session's incidents, the one that failed most recently last.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Incidents(pub(crate) Vec<Incident>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Incident {
    /// The agent that saw the failure. Only it and its heirs are gated.
    pub(crate) agent: Option<String>,
    /// The children started while it was open, so that handing a fix on does not get round the gate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) heirs: Vec<String>,
    pub(crate) tool: String,
    pub(crate) command: String,
    /// The checks of which one failed. Without any, it was only a tool call.
    pub(crate) checks: Vec<Check>,
    pub(crate) worktree: String,
    pub(crate) failure: Failure,
    /// When the agent first met it.
    pub(crate) opened_at: u64,
    /// The event and the class that it was counted under.
    pub(crate) counted: Option<(EventRef, String)>,
    /// When the latest run that showed it started.
    pub(crate) ran_at: u64,
    /// When it first failed after the last fix.
    pub(crate) failed_at: u64,
    /// Fixes after which the same signature came back.
    pub(crate) fixes: u32,
    /// How many of those followed a diagnosis.
    pub(crate) diagnosed_fixes: u32,
    /// Fingerprints of the causes stated so far.
    pub(crate) causes: Vec<u64>,
    /// The person has moved on to something else.
    pub(crate) suspended: bool,
    /// When its check last passed, or 0.
    pub(crate) passed_at: u64,
    /// The agent had just written the test or script that failed, to show a fault.
    pub(crate) expected: bool,
    /// The record shows it before any change, or with the changes put aside.
    pub(crate) predates: bool,
    /// The record shows the same check passing without the changes.
    pub(crate) caused: bool,
    /// The agent has declared it unrelated to its task.
    pub(crate) set_aside: bool,
    /// Its latest diagnosis.
    pub(crate) lesson: Option<Lesson>,
    /// The project's diagnosis of the same signature, from before it opened.
    pub(crate) recalled: Option<Lesson>,
    pub(crate) round: Round,
}

/// A diagnosis, as it is kept for later.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lesson {
    pub(crate) cause: String,
    pub(crate) evidence: Vec<String>,
    /// The failure's message, which one signature may have several of.
    pub(crate) gist: Option<u64>,
    /// The check passed afterwards.
    pub(crate) helped: bool,
}

/// What has happened since the latest failure.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Round {
    /// The agent has read or searched for something that the failure names.
    pub(crate) investigated: bool,
    pub(crate) diagnosed: bool,
    /// A fix has been written.
    pub(crate) fixed: bool,
    /// A write of that fix passed the gate, so its other writes may follow.
    pub(crate) admitted: bool,
}

impl Incident {
    /// Whether this is `earlier` over again.
    pub(crate) fn repeats(&self, earlier: &Self) -> bool {
        let same_check = !self.checks.is_empty() && self.checks == earlier.checks;
        earlier.concerns(self.agent.as_deref())
            && self.checks.is_empty() == earlier.checks.is_empty()
            && self.failure.repeats(&earlier.failure, same_check)
    }

    /// Carries the count over. With no fix in between, the run was only another look, and the round goes on.
    pub(crate) fn resume(&mut self, earlier: Self) {
        let (round, now, then) = (earlier.round, &self.failure, &earlier.failure);
        let is_comparable = now.is_filtered == then.is_filtered;
        // A fix that mended some of several failures did not fail, although the first of them remains.
        let has_shrunk = now.extent < then.extent && is_comparable;
        let in_vain = round.fixed && !has_shrunk;
        self.set_aside = earlier.set_aside && now.extent <= then.extent;
        self.suspended = self.set_aside;
        self.predates = earlier.predates && (now.extent <= then.extent || !is_comparable);
        self.fixes = earlier.fixes + u32::from(in_vain);
        self.diagnosed_fixes = earlier.diagnosed_fixes + u32::from(in_vain && round.diagnosed);
        if earlier.opened_at > 0 {
            self.opened_at = earlier.opened_at;
        }
        if !round.fixed && earlier.opened_at > 0 {
            (self.round, self.failed_at, self.expected) =
                (round, earlier.failed_at, earlier.expected);
        }
        // A filtered run says less about the same failure, so the fuller account stays.
        if now.is_filtered && now.location.is_none() {
            self.failure = earlier.failure;
        }
        (self.agent, self.heirs, self.counted) = (earlier.agent, earlier.heirs, earlier.counted);
        (self.causes, self.caused) = (earlier.causes, earlier.caused);
        (self.lesson, self.recalled) = (earlier.lesson, earlier.recalled);
    }

    pub(crate) fn gates(&self) -> bool {
        !self.checks.is_empty() && !self.suspended
    }

    pub(crate) fn gates_agent(&self, agent: Option<&str>) -> bool {
        self.gates() && self.concerns(agent)
    }

    fn concerns(&self, agent: Option<&str>) -> bool {
        self.agent.as_deref() == agent || self.heirs.iter().any(|heir| Some(heir.as_str()) == agent)
    }

    fn older_key(&self) -> String {
        format!("{}@{}", self.failure.signature, self.agent.as_deref().unwrap_or_default())
    }

    pub(crate) fn pass_to(&mut self, child: &str) {
        self.heirs.push(child.to_owned());
    }
}

impl Incidents {
    /// The incidents that gate `agent`, the latest first.
    pub(crate) fn gating<'a>(
        &'a self,
        agent: Option<&'a str>,
    ) -> impl Iterator<Item = &'a Incident> {
        self.0.iter().rev().filter(move |incident| incident.gates_agent(agent))
    }

    pub(crate) fn gating_mut<'a>(
        &'a mut self,
        agent: Option<&'a str>,
    ) -> impl Iterator<Item = &'a mut Incident> {
        self.0.iter_mut().rev().filter(move |incident| incident.gates_agent(agent))
    }
}

impl State {
    /// Lists `incident`, in the place of those that matter least if there is no room.
    pub(crate) fn add_incident(&mut self, incident: Incident) {
        let keyed = self.keyed.clone();
        let listed = &mut self.edit(crate::state::INCIDENTS).0;
        while listed.len() >= MAX_INCIDENTS {
            let Some(oldest) = listed.iter().position(|known| !known.gates()) else { break };
            let oldest = listed.remove(oldest);
            if oldest.fixes > 0 || oldest.round.fixed || !oldest.causes.is_empty() {
                keyed.overflow(OLDER_INCIDENTS, "").set(&oldest.older_key(), &oldest);
            }
        }
        listed.push(incident);
    }

    /// Takes out the earlier incident that `incident` repeats.
    pub(crate) fn take_repeated(&mut self, incident: &Incident) -> Option<Incident> {
        let listed = &mut self.edit(crate::state::INCIDENTS).0;
        if let Some(at) = listed.iter().rposition(|known| incident.repeats(known)) {
            return Some(listed.remove(at));
        }
        let older_incidents = self.keyed.overflow(OLDER_INCIDENTS, "");
        let older: Incident = older_incidents.get(&incident.older_key())?;
        older_incidents.remove(&incident.older_key());
        let was_closed = crate::evidence::last_pass(self, &older.checks)
            .is_some_and(|at| at.call() > older.ran_at);
        (incident.repeats(&older) && !was_closed).then_some(older)
    }
}
