//! What a person tells a session to do. No event from an agent can say it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use snaffle_event::Person;
use snaffle_policy::Budget;

/// A person's order, with who gave it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Directive {
    /// Who gave it.
    pub by: String,
    /// The same, if that was verified.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<Person>,
    /// The order.
    pub order: Order,
}

/// What a session is to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum Order {
    /// Make no more calls.
    Pause {
        /// Why, which the agent is told.
        reason: Option<String>,
    },
    /// Go on.
    Resume {},
    /// Be in this phase, whatever the gates say.
    SetPhase {
        /// The phase. The default is the workflow's first, and `auto` lifts all limits.
        phase: Option<String>,
        /// The workflow to follow from now on.
        workflow: Option<String>,
    },
    /// Work towards this, in place of any other goal.
    SetGoal(Aim),
    /// Let the agent stop, and keep the goal.
    PauseGoal {},
    /// Take the goal up again, with its budget and continuations afresh.
    ResumeGoal {},
    /// Count the goal as reached.
    CompleteGoal {},
    /// Have no goal.
    ClearGoal {},
    /// Follow this plan, or none.
    UsePlan {
        /// The plan's file.
        file: Option<String>,
    },
    /// Pin this plan's goal and gates, for all of the project's sessions.
    AttestPlan {
        /// The plan's file.
        file: String,
    },
    /// Take this plan, as it now reads, for closed after its gates and an audit.
    ClosePlan {
        /// The plan's file.
        file: String,
    },
}

/// What a person asks for, and within which limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Aim {
    /// What is to be reached.
    pub objective: String,
    /// What may be used for it.
    #[serde(default)]
    pub budget: Budget,
    /// How often a stop may be turned into more work. The default is 50.
    pub continuations: Option<u32>,
    /// Commands, or names of `checks`, that must have passed since the last change.
    #[serde(default)]
    pub checks: Vec<String>,
    /// Globs of the files that may be changed for it without asking.
    #[serde(default)]
    pub scope: Vec<String>,
}

impl Order {
    /// The plan that it is about.
    pub fn file(&self) -> Option<&str> {
        match self {
            Self::UsePlan { file } => file.as_deref(),
            Self::AttestPlan { file } | Self::ClosePlan { file } => Some(file),
            _ => None,
        }
    }
}

impl Directive {
    /// What was done, on one line.
    pub fn summary(&self) -> String {
        let action = match &self.order {
            Order::Pause { reason: Some(reason) } => format!("paused it: {reason}"),
            Order::Pause { .. } => "paused it".into(),
            Order::Resume {} => "resumed it".into(),
            Order::SetPhase { phase: Some(phase), .. } => format!("set the phase {phase}"),
            Order::SetPhase { workflow, .. } => {
                format!("started the workflow {}", workflow.as_deref().unwrap_or_default())
            }
            Order::SetGoal(aim) => format!("set the goal: {}", aim.objective),
            Order::PauseGoal {} => "paused the goal".into(),
            Order::ResumeGoal {} => "resumed the goal".into(),
            Order::CompleteGoal {} => "completed the goal".into(),
            Order::ClearGoal {} => "cleared the goal".into(),
            Order::UsePlan { file: Some(file) } => format!("pinned the plan {file}"),
            Order::UsePlan { .. } => "unpinned the plan".into(),
            Order::AttestPlan { file } => format!("attested the plan {file}"),
            Order::ClosePlan { file } => format!("closed the plan {file}"),
        };
        format!("{} {action}", self.by)
    }
}
