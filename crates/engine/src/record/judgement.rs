//! What deciding produces: a verdict for the agent, and notes for the record.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snaffle_event::{RuleId, Verdict, named_enum};
use snaffle_rootcause::Trace;

use super::{Cleaning, Ending, GoalStatus, Observation, Position};

/// One decided event, as the ledger keeps it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// A hash of its session and its position there.
    pub id: String,
    /// The id of the record that it answers or follows from.
    pub parent: Option<String>,
    /// A hash of the policy that was in force.
    pub policy: String,
    /// The event.
    pub observation: Arc<Observation>,
    /// What was decided.
    pub judgement: Judgement,
}

/// The result of [`Engine::decide`](crate::Engine::decide).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judgement {
    /// The answer to the event.
    pub verdict: Verdict,
    /// What else the event brought about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// What must be done to the tool's output, which is not part of an observation.
    #[serde(
        skip_serializing_if = "snaffle_event::is_default",
        serialize_with = "Cleaning::serialize_stored"
    )]
    pub cleaning: Cleaning,
}

impl Record {
    /// Whether this may be the last record of its session, in which case the ledger signs it.
    pub fn is_milestone(&self) -> bool {
        use snaffle_event::HookPoint::{Approval, SessionEnd, Stop};
        matches!(self.observation.hook_point(), Stop | SessionEnd | Approval)
    }
}

impl Judgement {
    /// The ids of the rules that fired, reminders among them.
    pub fn fired(&self) -> impl Iterator<Item = &str> {
        let reminders = self.notes.iter().filter_map(|note| match note {
            Note::Reminded { rule, .. } => Some(&**rule),
            _ => None,
        });
        self.verdict.findings.iter().map(|finding| &*finding.rule).chain(reminders)
    }
}

named_enum! {
    /// What became of a finding.
    #[derive(Default)]
    pub enum FindingOutcome {
        /// The agent changed course, or a person upheld it.
        Corrected = "corrected",
        /// The rule soon fired again.
        Repeated = "repeated",
        /// A person let the call run.
        Overridden = "overridden",
        /// A person marked it wrong.
        Wrong = "wrong",
        /// It is not known.
        #[default]
        Open = "open",
    }
}

/// An earlier event of the session, with what its counters are filed under.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EventRef {
    /// Its position in the session.
    pub at: Position,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// Its project.
    pub project: String,
    /// Its agent, unless that is the main one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// That agent's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
}

impl EventRef {
    /// Refers to `observation`, which is at the position `at`.
    pub fn of(observation: &Observation, at: Position) -> Self {
        let Observation { time, agent, role, .. } = observation;
        Self {
            at,
            time: *time,
            project: observation.project().to_owned(),
            agent: agent.clone(),
            role: role.clone(),
        }
    }
}

impl Note {
    /// What was done and why, if a watch or a limit has stepped in.
    pub fn intervention(&self) -> Option<String> {
        match self {
            Self::Escalated { cause, actions } => {
                let actions: Vec<_> = actions.iter().map(|action| action.name()).collect();
                Some(format!("{}, because {cause}", actions.join(" and ")))
            }
            Self::GoalEnded { status, ending, why } if *ending != Ending::Person => {
                Some(format!("the goal is {status} ({ending}): {why}"))
            }
            _ => None,
        }
    }
}

/// Something worth recording that is not a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
pub enum Note {
    /// The session opens under the record's policy, or changes to it.
    Policy {
        /// The digest of that policy's stored text.
        digest: String,
        /// The hash of the policy until now.
        replaces: Option<String>,
    },
    /// A watch has fired.
    Escalated {
        /// What it saw.
        cause: String,
        /// What is done about it.
        actions: Vec<snaffle_policy::Escalation>,
    },
    /// A methodology woke.
    Woke {
        /// Its id.
        methodology: String,
    },
    /// A methodology went back to sleep.
    Slept {
        /// Its id.
        methodology: String,
    },
    /// A failure opened an incident.
    IncidentOpened {
        /// The five levels.
        trace: Box<Trace>,
        /// Whether it was a check that failed, so that fixes are gated.
        gates: bool,
    },
    /// What had failed has now succeeded.
    IncidentClosed {
        /// The class that it was opened with.
        class: String,
        /// The event that opened it.
        opened: EventRef,
        /// How many fixes it took.
        fixes: u32,
    },
    /// The agent set an incident aside, as one that was there before its changes.
    IncidentSetAside {
        /// The class of the failure.
        class: String,
    },
    /// A rule at the level `note` gave the agent its message.
    Reminded {
        /// The rule.
        rule: RuleId,
        /// The message's length.
        characters: usize,
    },
    /// A methodology gave its guidance.
    Guided {
        /// Its id.
        methodology: String,
        /// The guidance's length.
        characters: usize,
    },
    /// This is the agent's first event.
    NewAgent,
    /// This is the session's first event in the agent's role.
    NewRole,
    /// An earlier finding has a new outcome.
    Outcome {
        /// The rule.
        rule: RuleId,
        /// The event that it fired on.
        finding: EventRef,
        /// Its outcome until now.
        was: FindingOutcome,
        /// Its outcome from now on.
        #[serde(rename = "fate")]
        now: FindingOutcome,
    },
    /// A failure came soon after a warning or a shadow finding, which suggests that the rule was right.
    Foretold {
        /// The rule.
        rule: RuleId,
        /// The event that it fired on.
        finding: EventRef,
    },
    /// An open incident was given up to make room for a newer one. Only records of ledger format 1 have this.
    IncidentDropped {
        /// The class of the failure.
        class: String,
    },
    /// A call was let through on a person's grant.
    Approved {
        /// The request's id.
        request: String,
        /// Who granted it.
        by: String,
    },
    /// The session became part of a job.
    Joined {
        /// The id that the job's sessions share.
        trace: String,
    },
    /// The session enters a phase.
    Phase {
        /// Its name.
        phase: String,
        /// Who moved it there.
        by: String,
        /// The workflow declares this move.
        is_in_order: bool,
        /// The workflow.
        workflow: String,
        /// Its phases as they are declared.
        order: Vec<String>,
    },
    /// The goal is no longer active.
    GoalEnded {
        /// What it is now.
        status: GoalStatus,
        /// What has ended it.
        ending: Ending,
        /// The same in words.
        why: String,
    },
    /// A stop was let through with this rule still objecting.
    GateUnmet {
        /// The rule.
        rule: RuleId,
    },
}
