//! Failures that have not been put right yet.

use serde::{Deserialize, Serialize};
use snaffle_event::Check;
use snaffle_rootcause::Failure;

const MAX_INCIDENTS: usize = 12;

/// The session's incidents, the one that failed most recently last.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Incidents(pub(crate) Vec<Incident>);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Incident {
    /// The agent that saw the failure. Only it is gated.
    pub(crate) agent: Option<String>,
    pub(crate) tool: String,
    pub(crate) command: String,
    /// The checks of which one failed. Without any, it was only a tool call.
    pub(crate) checks: Vec<Check>,
    pub(crate) worktree: String,
    pub(crate) failure: Failure,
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
    /// Files that the agent changed between the check's last pass and the failure.
    pub(crate) own_changes: Vec<String>,
    /// The agent had just written the test or script that failed, to show a fault.
    pub(crate) expected: bool,
    pub(crate) round: Round,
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
    pub(crate) fn gates(&self) -> bool {
        !self.checks.is_empty() && !self.suspended
    }

    pub(crate) fn gates_agent(&self, agent: Option<&str>) -> bool {
        self.gates() && self.agent.as_deref() == agent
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

    /// Adds an incident. If there is no room, the one that matters least is returned.
    pub(crate) fn add(&mut self, incident: Incident) -> Option<Incident> {
        let least = self.0.iter().position(|known| !known.gates()).unwrap_or(0);
        let evicted = (self.0.len() >= MAX_INCIDENTS).then(|| self.0.remove(least));
        self.0.push(incident);
        evicted
    }
}
