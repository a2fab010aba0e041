//! What deciding produces: a verdict for the agent, and notes for the record.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snaffle_event::Verdict;
use snaffle_rootcause::Trace;

use crate::{Cleaning, Observation};

/// One decided event, as the ledger keeps it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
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
    #[serde(skip_serializing_if = "snaffle_event::is_default")]
    pub cleaning: Cleaning,
}

impl Judgement {
    /// The ids of the rules that fired, reminders among them.
    pub fn fired(&self) -> impl Iterator<Item = &str> {
        let reminders = self
            .notes
            .iter()
            .filter_map(|note| if let Note::Reminded { rule } = note { Some(rule) } else { None });
        self.verdict
            .findings
            .iter()
            .map(|finding| &finding.rule)
            .chain(reminders)
            .map(String::as_str)
    }
}

/// Something worth recording that is not a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
pub enum Note {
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
        /// The class of the failure.
        class: String,
    },
    /// The agent set an incident aside, as one that was there before its changes.
    IncidentSetAside {
        /// The class of the failure.
        class: String,
    },
    /// A rule at the level `note` gave the agent its message.
    Reminded {
        /// The rule's full id.
        rule: String,
    },
    /// An open incident was given up to make room for a newer one.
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
    /// A stop was let through with this rule still objecting.
    GateUnmet {
        /// The rule's full id.
        rule: String,
    },
}
