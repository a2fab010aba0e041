//! What has been decided about proposals, and what came of those that were applied.

use serde::{Deserialize, Serialize};
use snaffle_engine::Observed;
use snaffle_event::named_enum;
use snaffle_ledger::{RecordFilter, Result};

use super::{Kind, Proposal};
use crate::period::moment;
use crate::{Archive, CLEAN, Figure, Metric, Stored, Tally, percentage};

named_enum! {
    /// What can be done with a proposal.
    pub enum Action {
        /// Its file is written.
        Apply = "apply",
        /// It is not proposed again until its evidence has doubled.
        Reject = "reject",
        /// Its file is removed.
        RollBack = "roll_back",
    }
}

impl Action {
    /// The action that undoes what this one does to the file.
    #[must_use]
    pub fn inverse(self) -> Self {
        match self {
            Self::Apply => Self::RollBack,
            Self::RollBack => Self::Apply,
            Self::Reject => Self::Reject,
        }
    }
}

/// A decision, as the ledger keeps it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ProposalDecision {
    /// What was done.
    pub action: Action,
    /// By which person or agent.
    pub by: String,
    /// Why, if they said.
    pub reason: Option<String>,
    /// When, in milliseconds since the Unix epoch.
    pub time: i64,
    /// The proposal as it was then.
    pub proposal: Proposal,
    /// The folder of the policy that it is about.
    pub policy: String,
    /// Its file's path within that.
    pub file: String,
    /// The counters at that moment.
    pub counts: Counts,
}

/// The counters that show what a proposal changes.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    actions: u64,
    clean: u64,
    findings: u64,
    characters: u64,
}

/// The actions on one side of a change.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Side {
    /// How many there were.
    pub actions: u64,
    /// The percentage of them that drew no finding.
    pub health: Option<f64>,
    /// The findings of the rule or methodology that was changed, or for a pattern, the incidents of its class.
    pub findings: u64,
    /// The characters that it gave to agents.
    pub characters: u64,
}

/// A proposal that was applied, before and after.
#[derive(Debug, Clone, Serialize)]
pub struct AppliedChange {
    /// The proposal's id.
    pub id: String,
    /// What it does.
    pub title: String,
    /// Who applied it.
    pub by: String,
    /// When, in UTC.
    pub time: String,
    /// Whether it has been rolled back since.
    pub is_rolled_back: bool,
    /// Up to then, from any earlier change to the same thing.
    pub before: Side,
    /// From then, up to any later one.
    pub after: Side,
}

impl AppliedChange {
    /// Before, and after.
    pub fn sides(&self) -> [Side; 2] {
        [self.before, self.after]
    }
}

impl Counts {
    /// Those of `tally`, which covers the proposal's whole scope.
    pub(super) fn of(tally: &Tally, proposal: &Proposal) -> Self {
        let own = |metric| {
            let is_own = |key: &str| {
                key.strip_prefix(&proposal.subject)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            tally.sum_where(metric, is_own)
        };
        Self {
            actions: tally.sum(Metric::Actions),
            clean: tally.get(Metric::Actions, CLEAN),
            findings: match proposal.kind {
                Kind::Pattern => own(Metric::Opened),
                _ => Metric::FINDINGS.map(own).iter().sum(),
            },
            characters: own(Metric::Injected),
        }
    }

    fn since(self, start: Self) -> Side {
        let actions = self.actions.saturating_sub(start.actions);
        Side {
            actions,
            health: percentage(self.clean.saturating_sub(start.clean), actions),
            findings: self.findings.saturating_sub(start.findings),
            characters: self.characters.saturating_sub(start.characters),
        }
    }
}

impl Proposal {
    /// The sessions that it is about.
    pub fn scope(&self) -> RecordFilter {
        RecordFilter { project: self.project.clone(), ..RecordFilter::default() }
    }
}

impl Archive<'_> {
    /// Every decision, the oldest first.
    pub fn decisions(self) -> Result<Vec<ProposalDecision>> {
        let decisions = Figure::of(Metric::Decisions, "");
        let records = self.latest(&decisions, &RecordFilter::default(), usize::MAX)?;
        let read = |stored: &Stored| match &stored.record.observation.what {
            Observed::Decision(fields) => serde_json::from_value(fields.clone().into()).ok(),
            _ => None,
        };
        Ok(records.iter().rev().filter_map(read).collect())
    }

    /// The changes that bear on `scope`, whose counters are `tally`, the newest first.
    pub fn changes(self, scope: &RecordFilter, tally: &Tally) -> Result<Vec<AppliedChange>> {
        let mut decisions = self.decisions()?;
        decisions.retain(|decided| {
            let project = &decided.proposal.project;
            decided.action != Action::Reject
                && (project.is_none() || scope.project.is_none() || *project == scope.project)
        });
        let mut changes = Vec::new();
        // The counters of the proposals whose scope is not the report's.
        let mut others = Vec::<(RecordFilter, Tally)>::new();
        for (at, applied) in decisions.iter().enumerate().rev() {
            if applied.action != Action::Apply {
                continue;
            }
            let proposal = &applied.proposal;
            let own = proposal.scope();
            let is_alike = |other: &&ProposalDecision| {
                other.policy == applied.policy && other.proposal.subject == proposal.subject
            };
            let start = decisions[..at].iter().rfind(is_alike).map(|earlier| earlier.counts);
            let mut later = decisions[at + 1..].iter().filter(is_alike);
            let end = later.clone().next().map(|next| next.counts);
            if end.is_none() && own != *scope && others.iter().all(|(known, _)| *known != own) {
                others.push((own.clone(), self.tally(&own)?));
            }
            let now =
                others.iter().find(|(known, _)| *known == own).map_or(tally, |(_, tally)| tally);
            changes.push(AppliedChange {
                id: proposal.id.clone(),
                title: proposal.title.clone(),
                by: applied.by.clone(),
                time: moment(applied.time),
                is_rolled_back: later.any(|next| next.proposal.id == proposal.id),
                before: applied.counts.since(start.unwrap_or_default()),
                after: end.unwrap_or_else(|| Counts::of(now, proposal)).since(applied.counts),
            });
        }
        Ok(changes)
    }
}
