//! One incident, and how its count carries over when the failure comes back.

use serde::{Deserialize, Serialize};
use snaffle_event::Check;
use snaffle_rootcause::Failure;

use super::lessons::Lesson;
use crate::record::{EventRef, Position};

/// A failure that has not been put right yet.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Incident {
    /// The agent that saw the failure. Only it and its heirs are gated.
    pub(super) agent: Option<String>,
    /// The children that were started while it was open.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) heirs: Vec<String>,
    pub(super) tool: String,
    pub(super) command: String,
    /// The checks that failed. Without any, it was only a tool call, and gates nothing.
    pub(super) checks: Vec<Check>,
    pub(super) worktree: String,
    pub(super) failure: Failure,
    /// When the agent first met it.
    pub(super) opened_at: Position,
    /// The event and the class that it was counted under.
    pub(super) counted: Option<(EventRef, String)>,
    /// When the latest run that showed it started.
    pub(super) ran_at: Position,
    /// When it first failed after the last fix.
    pub(super) failed_at: Position,
    /// Fixes after which the same signature came back.
    pub(super) fixes: u32,
    /// How many of those followed a diagnosis.
    pub(super) diagnosed_fixes: u32,
    /// Fingerprints of the causes stated so far.
    pub(super) causes: Vec<u64>,
    /// The person has moved on to something else.
    pub(super) suspended: bool,
    /// When its check last passed.
    pub(super) passed_at: Position,
    /// The agent had just written the test or script that failed, to show a fault.
    pub(super) expected: bool,
    /// The record shows it before any change, or with the changes put aside.
    pub(super) predates: bool,
    /// The record shows the same check passing without the changes.
    pub(super) caused: bool,
    /// The agent has declared it unrelated to its task.
    pub(super) set_aside: bool,
    /// Its latest diagnosis.
    pub(super) lesson: Option<Lesson>,
    /// The project's diagnosis of the same signature, from before it opened.
    pub(super) recalled: Option<Lesson>,
    pub(super) round: Round,
}

/// What has happened since the latest failure.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Round {
    /// The agent has read or searched for something that the failure names.
    pub(super) investigated: bool,
    pub(super) diagnosed: bool,
    /// A fix has been written.
    pub(super) fixed: bool,
    /// A write of that fix passed the gate, so its other writes may follow.
    pub(super) admitted: bool,
}

impl Incident {
    /// What failed, and how.
    pub fn failure(&self) -> &Failure {
        &self.failure
    }

    /// How many fixes have not helped.
    pub fn failed_fixes(&self) -> u32 {
        self.fixes
    }

    /// Whether the agent has looked into it since it last failed.
    pub fn is_investigated(&self) -> bool {
        self.round.investigated
    }

    /// Whether the agent has given a diagnosis since it last failed.
    pub fn is_diagnosed(&self) -> bool {
        self.round.diagnosed
    }

    /// Whether this is `earlier` over again.
    pub(super) fn repeats(&self, earlier: &Self) -> bool {
        let same_check = !self.checks.is_empty() && self.checks == earlier.checks;
        earlier.concerns(self.agent.as_deref())
            && self.checks.is_empty() == earlier.checks.is_empty()
            && self.failure.repeats(&earlier.failure, same_check)
    }

    /// Carries the count over. With no fix in between, the run was only another look, and the round goes on.
    pub(super) fn resume(&mut self, earlier: Self) {
        let round = earlier.round;
        let (now, then) = (&self.failure, &earlier.failure);
        let is_comparable = now.is_filtered == then.is_filtered;
        // A fix that mended some of several failures did not fail, although the first of them remains.
        let has_shrunk = now.extent < then.extent && is_comparable;
        let in_vain = round.fixed && !has_shrunk;
        self.set_aside = earlier.set_aside && now.extent <= then.extent;
        self.suspended = self.set_aside;
        self.predates = earlier.predates && (now.extent <= then.extent || !is_comparable);
        self.fixes = earlier.fixes + u32::from(in_vain);
        self.diagnosed_fixes = earlier.diagnosed_fixes + u32::from(in_vain && round.diagnosed);
        if earlier.was_traced() {
            self.opened_at = earlier.opened_at;
            if !round.fixed {
                self.round = round;
                self.failed_at = earlier.failed_at;
                self.expected = earlier.expected;
            }
        }
        // A filtered run says less about the same failure, so the fuller account stays.
        if now.is_filtered && now.location.is_none() {
            self.failure = earlier.failure;
        }
        self.agent = earlier.agent;
        self.heirs = earlier.heirs;
        self.counted = earlier.counted;
        self.causes = earlier.causes;
        self.caused = earlier.caused;
        self.lesson = earlier.lesson;
        self.recalled = earlier.recalled;
    }

    /// One that was seen only with the changes put aside has had no trace yet.
    pub(super) fn was_traced(&self) -> bool {
        self.opened_at.is_set()
    }

    pub(super) fn gates(&self) -> bool {
        !self.checks.is_empty() && !self.suspended
    }

    pub(super) fn gates_agent(&self, agent: Option<&str>) -> bool {
        self.gates() && self.concerns(agent)
    }

    fn concerns(&self, agent: Option<&str>) -> bool {
        self.agent.as_deref() == agent || self.heirs.iter().any(|heir| Some(heir.as_str()) == agent)
    }
}
