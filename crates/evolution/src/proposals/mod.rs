//! Finds what in a policy the record speaks against, and drafts the change.
//!
//! Start from [`PolicyFolder`], which gives each [`Proposal`] as an [`Offer`] that a person can decide on.
//!
//! Each change is one new file, so its diff is exact, it touches nothing that a person has written, and
//! removing the file undoes it.

mod backtest;
mod decisions;
mod narrow;
mod offers;
mod patterns;
mod rules;
mod triggers;

pub use backtest::{Backtest, Difference};
pub use decisions::{Action, AppliedChange, Counts, ProposalDecision, Side};
pub use offers::{HistoryEntry, Offer, PolicyFolder, Status};
pub(crate) use patterns::phrase_of;
use serde::{Deserialize, Serialize};
use snaffle_event::named_enum;
use snaffle_ledger::{RecordFilter, Result, digest, hex};
use snaffle_policy::Policy;

use crate::{Archive, Figure, Metric, Report, Stored, Tally, action};

/// How many events a proposal quotes.
const QUOTED: usize = 8;

named_enum! {
    /// What a proposal does.
    pub enum Kind {
        /// Excepts what people keep letting through from a rule.
        Narrow = "narrow",
        /// Lowers the level of a rule that people keep overriding.
        Demote = "demote",
        /// Raises a warning that comes before failures, or a shadow rule.
        Promote = "promote",
        /// Changes when a methodology wakes.
        Trigger = "trigger",
        /// Binds a methodology to a principle.
        Bind = "bind",
        /// Switches off what only costs tokens.
        Retire = "retire",
        /// Gives a class to a recurring unknown error.
        Pattern = "pattern",
    }
}

/// A change to a policy, with the reason for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    /// Stands for this very change to this very policy.
    pub id: String,
    /// What it does.
    pub kind: Kind,
    /// The rule, methodology or pattern that it is about.
    pub subject: String,
    /// The project whose sessions and policy it is about. Without one, it is all projects' and the user's policy.
    pub project: Option<String>,
    /// What it does, in a line.
    pub title: String,
    /// Why.
    pub reason: String,
    /// How many events speak for it.
    pub weight: u64,
    /// The latest of them.
    pub evidence: Vec<Evidence>,
    /// The folder of the new file, within the policy's.
    pub folder: String,
    /// The file's text.
    pub text: String,
}

/// One event that speaks for a proposal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    /// The session's id.
    pub session: String,
    /// The event's place in it, from 0.
    pub index: u64,
    /// What the agent did, on one line.
    pub action: String,
}

/// What proposals are drawn from.
struct Sources<'a> {
    archive: Archive<'a>,
    scope: &'a RecordFilter,
    policy: &'a Policy,
    tally: &'a Tally,
    report: Report,
}

/// The proposals that the sessions in `scope` give for `policy`. The weightiest come first.
fn draft(archive: Archive, scope: &RecordFilter, policy: &Policy) -> Result<Vec<Proposal>> {
    let tally = &archive.tally(scope)?;
    let sources =
        Sources { archive, scope, policy, tally, report: Report::new(tally, scope, policy) };
    let mut proposals =
        [rules::draft(&sources)?, triggers::draft(&sources)?, patterns::draft(&sources)?].concat();
    for proposal in &mut proposals {
        let project = scope.project.as_deref().unwrap_or_default();
        proposal.id =
            hex(&digest([project, &proposal.folder, &proposal.text].map(str::as_bytes))[..4]);
        proposal.project.clone_from(&scope.project);
    }
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.weight));
    Ok(proposals)
}

impl Sources<'_> {
    fn latest(&self, metrics: &[Metric], key: &str, limit: usize) -> Result<Vec<Stored>> {
        let counters = metrics.iter().map(|&metric| (metric, key.to_owned())).collect();
        self.archive.latest(&Figure { counters }, self.scope, limit)
    }
}

impl Proposal {
    /// One that adds `text` to the settings.
    fn new(kind: Kind, subject: &str, title: String, reason: String, text: String) -> Self {
        Self {
            id: String::new(),
            kind,
            subject: subject.to_owned(),
            project: None,
            title,
            reason,
            weight: 0,
            evidence: Vec::new(),
            folder: snaffle_policy::ADJUSTMENTS.into(),
            text,
        }
    }

    fn resting_on<'a>(self, weight: u64, records: impl IntoIterator<Item = &'a Stored>) -> Self {
        let quote = |Stored { position, record, .. }: &Stored| Evidence {
            session: record.observation.session.clone(),
            index: position.index(),
            action: action(&record.observation),
        };
        Self { weight, evidence: records.into_iter().take(QUOTED).map(quote).collect(), ..self }
    }

    fn in_folder(self, folder: &str) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }
}

/// `text` as a YAML string, whatever it holds. JSON is YAML, except that YAML wants more characters escaped.
pub fn yaml(value: impl Into<serde_json::Value>) -> String {
    let is_special = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    let escape =
        |c: char| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    value.into().to_string().chars().map(escape).collect()
}
