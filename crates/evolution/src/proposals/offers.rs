//! Proposals in their policy's folder: listing, applying, rejecting and rolling back. Nothing applies itself.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use snaffle_event::named_enum;
use snaffle_ledger::{RecordFilter, now};
use snaffle_policy::Policy;

use super::decisions::Counts;
use super::{Action, Backtest, Kind, Proposal, ProposalDecision, draft};
use crate::{Archive, Tally};

const MAX_BRIEFED: usize = 5;

named_enum! {
    /// Where a proposal stands.
    pub enum Status {
        /// Nobody has decided.
        Open = "open",
        /// Its file is in force.
        Applied = "applied",
        /// It was applied, and its file is gone again.
        RolledBack = "rolled_back",
        /// Someone has said no.
        Rejected = "rejected",
    }
}

/// A proposal, with where it stands.
#[derive(Debug, Clone, Serialize)]
pub struct Offer {
    /// The proposal.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// Where it stands.
    pub status: Status,
    /// The folder of the policy that it changes.
    pub policy: PathBuf,
    /// The file that it adds, from that folder.
    pub file: String,
    /// The change, as a unified diff against that folder.
    pub diff: String,
    /// What has been decided about it, the oldest first.
    pub history: Vec<HistoryEntry>,
}

/// One decision on a proposal.
#[derive(Debug, Clone, Serialize)]
pub struct HistoryEntry {
    /// What was done.
    pub action: Action,
    /// By which person or agent.
    pub by: String,
    /// Why, if they said.
    pub reason: Option<String>,
    /// When, in milliseconds since the Unix epoch.
    pub time: i64,
}

/// A folder of policy files that proposals can change.
pub struct PolicyFolder {
    /// Where it is.
    pub path: PathBuf,
    /// The sessions that its proposals are drawn from.
    pub scope: RecordFilter,
    /// For the user's folder: the current project, which has a folder of its own.
    beside: Option<String>,
}

impl PolicyFolder {
    /// The only policy that all sessions have.
    pub fn of_all(path: PathBuf) -> Self {
        Self { path, scope: RecordFilter::default(), beside: None }
    }

    /// The policy of one repository.
    pub fn of_project(path: PathBuf, repository: &str) -> Self {
        let scope =
            RecordFilter { project: Some(repository.to_owned()), ..RecordFilter::default() };
        Self { path, scope, beside: None }
    }

    /// The user's policy. It gets no proposals while all sessions are of `repository`, whose own policy they are about.
    pub fn of_user(path: PathBuf, repository: &str) -> Self {
        Self { beside: Some(repository.to_owned()), ..Self::of_all(path) }
    }

    /// Adds its new proposals, and those that have been decided on, to the `offers` of the folders before it.
    pub fn add_offers(
        &self,
        archive: Archive,
        policy: &Policy,
        decisions: &[ProposalDecision],
        offers: &mut Vec<Offer>,
    ) -> snaffle_ledger::Result<()> {
        let own: Vec<_> =
            decisions.iter().filter(|decided| Path::new(&decided.policy) == self.path).collect();
        let mut proposals = self.draft(archive, policy)?;
        proposals.retain(|new| {
            let is_alike = |old: &Proposal| old.kind == new.kind && old.subject == new.subject;
            let last = own.iter().rfind(|decided| is_alike(&decided.proposal));
            let is_rejected = last.is_some_and(|last| {
                last.action == Action::Reject && new.weight < 2 * last.proposal.weight
            });
            // The project's own folder has the same proposal, on the same events.
            let mut earlier = offers.iter().map(|offer| &offer.proposal);
            !is_rejected && !earlier.any(|old| is_alike(old) && old.weight >= new.weight)
        });
        for proposal in proposals {
            let mut offer = Offer::new(proposal, self, &own);
            // Its evidence has doubled since.
            if offer.status == Status::Rejected {
                offer.status = Status::Open;
            }
            offers.push(offer);
        }
        for decided in own.iter().rev() {
            if offers.iter().all(|offer| offer.proposal.id != decided.proposal.id) {
                offers.push(Offer::new(decided.proposal.clone(), self, &own));
            }
        }
        Ok(())
    }

    fn draft(&self, archive: Archive, policy: &Policy) -> snaffle_ledger::Result<Vec<Proposal>> {
        if let Some(current) = &self.beside {
            let subjects = archive.ledger.subjects()?;
            if subjects.iter().all(|[project, _]| project.is_empty() || project == current) {
                return Ok(Vec::new());
            }
        }
        draft(archive, &self.scope, policy)
    }

    /// Files are numbered, because a later change to the same thing must win.
    fn next_file(&self, Proposal { folder, kind, subject, .. }: &Proposal) -> String {
        let entries = fs::read_dir(self.path.join(folder)).into_iter().flatten().flatten();
        let numbers = entries
            .filter_map(|entry| entry.file_name().to_str()?.split('-').next()?.parse::<u32>().ok());
        let plain = subject.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' });
        let subject: String = plain.take(60).collect();
        format!("{folder}/{:04}-{kind}-{subject}.yaml", numbers.max().unwrap_or(0) + 1)
    }
}

impl Offer {
    fn new(proposal: Proposal, folder: &PolicyFolder, decisions: &[&ProposalDecision]) -> Self {
        let mut own = decisions.to_vec();
        own.retain(|decided| decided.proposal.id == proposal.id);
        let status = own.last().map_or(Status::Open, |last| match last.action {
            Action::Reject => Status::Rejected,
            Action::Apply if folder.path.join(&last.file).exists() => Status::Applied,
            Action::Apply | Action::RollBack => Status::RolledBack,
        });
        let file = match own.last() {
            Some(last) if status == Status::Applied => last.file.clone(),
            _ => folder.next_file(&proposal),
        };
        let history =
            own.into_iter().map(|ProposalDecision { action, by, reason, time, .. }| HistoryEntry {
                action: *action,
                by: by.clone(),
                reason: reason.clone(),
                time: *time,
            });
        let policy = folder.path.clone();
        let mut offer = Self {
            proposal,
            status,
            policy,
            file,
            diff: String::new(),
            history: history.collect(),
        };
        let text = offer.file_text();
        let lines: Vec<_> = text.lines().collect();
        let diff = similar::TextDiff::from_slices(&[], &lines);
        offer.diff =
            diff.unified_diff().header("/dev/null", &format!("b/{}", offer.file)).to_string();
        offer
    }

    /// Where its file is, or would be.
    pub fn path(&self) -> PathBuf {
        self.policy.join(&self.file)
    }

    /// What its file holds.
    pub fn file_text(&self) -> String {
        let Proposal { id, text, .. } = &self.proposal;
        format!("# Proposal {id}. To undo it: snaffle proposals roll-back {id}\n{text}")
    }

    /// It as JSON, with its `backtest`.
    pub fn with_backtest(&self, backtest: &Backtest) -> serde_json::Value {
        let mut json = json!(self);
        json["backtest"] = json!(backtest);
        json
    }

    /// What can be done with it now.
    pub fn actions(&self) -> &'static [Action] {
        match self.status {
            Status::Open | Status::RolledBack => &[Action::Apply, Action::Reject],
            Status::Applied => &[Action::RollBack],
            Status::Rejected => &[Action::Apply],
        }
    }

    /// Says why not, unless `action` can be done now and loses nothing that a person has written.
    pub fn admits(&self, action: Action) -> Result<(), String> {
        if !self.actions().contains(&action) {
            let status = self.status.name().replace('_', " ");
            return Err(format!("the proposal {} is {status}", self.proposal.id));
        }
        let is_edited = |text: String| text.lines().ne(self.file_text().lines());
        if action == Action::RollBack
            && snaffle_files::read_to_string(self.path()).is_ok_and(is_edited)
        {
            return Err(format!(
                "{} has been edited since; remove it yourself",
                self.path().display()
            ));
        }
        Ok(())
    }

    /// A decision on it that is made now. `tally` holds the counters of its folder's sessions.
    pub fn decision(
        &self,
        action: Action,
        by: String,
        reason: Option<String>,
        tally: &Tally,
    ) -> ProposalDecision {
        ProposalDecision {
            action,
            by,
            reason,
            time: now(),
            counts: Counts::of(tally, &self.proposal),
            policy: self.policy.to_string_lossy().into_owned(),
            file: self.file.clone(),
            proposal: self.proposal.clone(),
        }
    }

    /// Writes or removes its file. It fails if someone else has just done the same.
    pub fn change_file(&self, action: Action) -> std::io::Result<()> {
        let file = self.path();
        let folder = file.parent().ok_or(ErrorKind::InvalidInput)?;
        match action {
            Action::Reject => Ok(()),
            Action::RollBack => fs::remove_file(&file).inspect(|()| drop(fs::remove_dir(folder))),
            Action::Apply => {
                fs::create_dir_all(folder)?;
                // No event may meet half a file, so it is written under a hidden name, which is not read as policy.
                let open = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
                let mut new = tempfile::Builder::new().make_in(folder, open)?;
                new.write_all(self.file_text().as_bytes())?;
                new.persist_noclobber(&file).map(drop).map_err(|error| error.error)
            }
        }
    }

    /// A line on each of the first open `offers`, to go after a report's briefing.
    pub fn briefing(offers: &[Self]) -> String {
        let line = |Self { proposal, .. }: &Self| {
            let title = match proposal.kind {
                // Its own title quotes a tool's output, which could hold instructions.
                Kind::Pattern => "Add a pattern for an unknown error",
                _ => &proposal.title,
            };
            format!("\nOpen proposal {}: {title}. {}", proposal.id, proposal.reason)
        };
        let open = offers.iter().filter(|offer| offer.status == Status::Open);
        open.take(MAX_BRIEFED).map(line).collect()
    }
}
