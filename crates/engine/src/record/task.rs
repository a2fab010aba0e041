//! What a record says about the session's goal and plan.

use serde::{Deserialize, Serialize};
use snaffle_event::{is_default, named_enum};
use snaffle_plan::PlanSummary;

/// What an agent says about its task: by a command, a `custom` event, or a line of its last message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Statement {
    /// It wants to move on.
    Move {
        /// To this phase, or else to the first that may follow.
        to: Option<String>,
    },
    /// It has audited a plan's work.
    Audit(Audit),
    /// The goal is reached.
    GoalComplete {
        /// What shows that.
        evidence: String,
    },
    /// Only a person can help it on.
    GoalBlocked {
        /// What is in the way.
        reason: String,
    },
}

/// Someone's finding on a plan's work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Audit {
    /// The plan's path.
    pub file: String,
    /// The session and the agent.
    pub by: String,
    /// The work is all done.
    pub passed: bool,
    /// What was looked at.
    pub evidence: String,
    /// What remains.
    pub remaining: Vec<String>,
}

/// The plan that an event submits, writes or finds on the disk.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanFile {
    /// Its path. A submitted plan has none.
    pub file: String,
    /// For a call: the plan before it.
    #[serde(skip_serializing_if = "is_default")]
    pub before: Option<PlanSummary>,
    /// The plan as it is, or as the call would leave it, if that is known.
    #[serde(skip_serializing_if = "is_default")]
    pub now: Option<PlanSummary>,
    /// For a call, where the disk cannot be asked: the text that it would leave.
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
}

named_enum! {
    /// Whether a goal is being worked on.
    #[derive(Default)]
    pub enum GoalStatus {
        /// A stop gets a continuation.
        #[default]
        Active = "active",
        /// It waits for a person.
        Paused = "paused",
        /// It is reached.
        Complete = "complete",
        /// A budget, or its continuations, are used up.
        BudgetLimited = "budget_limited",
    }
}

named_enum! {
    /// Why a goal is no longer active.
    pub enum Ending {
        /// The agent has shown that it is reached.
        Evidence = "evidence",
        /// The agent has named something that only a person can remove.
        Blocker = "blocker",
        /// An error that no retry mends.
        Error = "error",
        /// A limit is reached.
        Budget = "budget",
        /// Nothing new has come of the work.
        NoProgress = "no_progress",
        /// A person has said so.
        Person = "person",
    }
}
