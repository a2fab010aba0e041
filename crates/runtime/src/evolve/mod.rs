//! Proposals in their policy's folder: listing, applying, rejecting and rolling back. Nothing applies itself.

mod backtest;
mod target;

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

pub use backtest::{Backtest, Difference};
use serde::Serialize;
use serde_json::json;
use snaffle_event::text::one_line;
use snaffle_event::{EventBody, named_enum};
pub use snaffle_evolution::proposals::{Action, Change, Evidence, Kind, Proposal};
use snaffle_evolution::proposals::{Counts, Decided, draft};
use target::Target;

use crate::clock::now;
use crate::people::sanitized;
use crate::policies::Origin;
use crate::policies::history::Tracked;
use crate::{Error, Filter, Runtime, Session};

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
    pub history: Vec<Step>,
}

/// One decision on a proposal.
#[derive(Debug, Clone, Serialize)]
pub struct Step {
    /// What was done.
    pub action: Action,
    /// By which person or agent.
    pub by: String,
    /// Why, if they said.
    pub reason: Option<String>,
    /// When, in milliseconds since the Unix epoch.
    pub time: i64,
}

impl Offer {
    fn new(proposal: Proposal, target: &Target, decisions: &[&Decided]) -> Self {
        let own: Vec<_> =
            decisions.iter().filter(|decided| decided.proposal.id == proposal.id).collect();
        let status = match own.last() {
            None => Status::Open,
            Some(last) if last.action == Action::Reject => Status::Rejected,
            Some(last)
                if last.action == Action::Apply && target.folder.join(&last.file).exists() =>
            {
                Status::Applied
            }
            Some(_) => Status::RolledBack,
        };
        let applied = own.last().filter(|_| status == Status::Applied);
        let file = applied.map_or_else(|| target.next_file(&proposal), |last| last.file.clone());
        let step = |Decided { action, by, reason, time, .. }: &Decided| Step {
            action: *action,
            by: by.clone(),
            reason: reason.clone(),
            time: *time,
        };
        let history = own.iter().map(|decided| step(decided)).collect();
        let mut offer = Self {
            proposal,
            status,
            policy: target.folder.clone(),
            file,
            diff: String::new(),
            history,
        };
        let added: Vec<_> = offer.file_text().lines().map(|line| format!("+{line}\n")).collect();
        offer.diff = format!(
            "--- /dev/null\n+++ b/{}\n@@ -0,0 +1,{} @@\n{}",
            offer.file,
            added.len(),
            added.concat()
        );
        offer
    }

    fn file_text(&self) -> String {
        format!(
            "# Proposal {}. To undo it: snaffle proposals roll-back {0}\n{}",
            self.proposal.id, self.proposal.text
        )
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
}

impl Runtime {
    /// The proposals for the policy of the project at `folder`, and for the user's. The open ones come first.
    pub fn proposals(&self, folder: &Path) -> Result<Vec<Offer>, Error> {
        let (decisions, mut offers) =
            (self.archive(|archive| archive.decisions())?, Vec::<Offer>::new());
        for target in self.targets(folder) {
            let own: Vec<_> = decisions
                .iter()
                .filter(|decided| Path::new(&decided.policy) == target.folder)
                .collect();
            let mut proposals = self.with_policy(&target.project, |policy| {
                self.archive(|archive| match target.has_own_sessions(archive)? {
                    true => draft(archive, &target.scope, &archive.tally(&target.scope)?, policy),
                    false => Ok(Vec::new()),
                })
            })?;
            proposals.retain(|new| {
                let is_alike =
                    |old: &Proposal| (old.kind, &old.subject) == (new.kind, &new.subject);
                let last = own.iter().rfind(|decided| is_alike(&decided.proposal));
                let is_rejected = last.is_some_and(|last| {
                    last.action == Action::Reject && new.weight < 2 * last.proposal.weight
                });
                // The project's own has said the same, on the same events.
                let is_repeat = offers
                    .iter()
                    .any(|offer| is_alike(&offer.proposal) && offer.proposal.weight >= new.weight);
                !is_rejected && !is_repeat
            });
            for proposal in proposals {
                let mut offer = Offer::new(proposal, &target, &own);
                offer.status =
                    if offer.status == Status::Rejected { Status::Open } else { offer.status };
                offers.push(offer);
            }
            for decided in own.iter().rev() {
                if offers.iter().all(|offer| offer.proposal.id != decided.proposal.id) {
                    offers.push(Offer::new(decided.proposal.clone(), &target, &own));
                }
            }
        }
        offers.sort_by_key(|offer| offer.status);
        Ok(offers)
    }

    /// A few lines for an agent that decides what to change: the report on `filter`, and the open proposals.
    pub fn briefing(&self, folder: &Path, filter: &Filter) -> Result<String, Error> {
        let offers = match self.proposals(folder) {
            Err(Error::NoLedger) => Vec::new(),
            offers => offers?,
        };
        // A pattern's title and id quote a tool's output, which could hold instructions.
        let line = |Offer { proposal, .. }: &Offer| {
            let title = if proposal.kind == Kind::Pattern {
                "Add a pattern for an unknown error"
            } else {
                &proposal.title
            };
            format!("\nOpen proposal {}: {title}. {}", proposal.id, proposal.reason)
        };
        let open = offers.iter().filter(|offer| offer.status == Status::Open).take(MAX_BRIEFED);
        Ok(self.report_on(folder, filter)?.briefing() + open.map(line).collect::<String>().as_str())
    }

    /// The proposal with this id.
    pub fn proposal(&self, folder: &Path, id: &str) -> Result<Offer, Error> {
        let found = self.proposals(folder)?.into_iter().find(|offer| offer.proposal.id == id);
        found.ok_or_else(|| Error::NoProposal(id.to_owned()))
    }

    /// Applies, rejects or rolls back a proposal. Call this only on a person's word, and for an agent, use [`Session::decide`].
    pub fn decide(
        &self,
        folder: &Path,
        id: &str,
        action: Action,
        by: &str,
        reason: Option<&str>,
    ) -> Result<Offer, Error> {
        let offer = self.proposal(folder, id)?;
        if !offer.actions().contains(&action) {
            return Err(Error::Undecidable(format!(
                "the proposal {id} is {}",
                offer.status.name().replace('_', " ")
            )));
        }
        let (target, file) = (self.target_of(folder, &offer)?, offer.policy.join(&offer.file));
        if action != Action::Reject {
            target.confirm(&offer, action)?;
        }
        let decided = Decided {
            action,
            by: sanitized(by),
            reason: reason.map(sanitized),
            time: now(),
            counts: Counts::of(
                &self.archive(|archive| archive.tally(&target.scope))?,
                &offer.proposal,
            ),
            policy: offer.policy.to_string_lossy().into_owned(),
            file: offer.file.clone(),
            proposal: offer.proposal.clone(),
        };
        // What has changed before this decision is not part of it.
        self.load_policy(folder);
        let mut has_changed = false;
        let recorded = self.record_decision(decided.time, || {
            set_file(&file, action, &offer.file_text())
                .map_err(|cause| Error::Write { path: file.clone(), cause })?;
            has_changed = true;
            Ok(json!(decided).as_object().cloned().unwrap_or_default())
        });
        // A change that is not on record could not be rolled back.
        if recorded.is_err() && has_changed && action != Action::Reject {
            let _ = set_file(
                &file,
                if action == Action::Apply { Action::RollBack } else { Action::Apply },
                &offer.file_text(),
            );
        }
        // A decider may do this from within one of its own calls.
        if let Some(Origin::User(folders)) = self.judge.origin() {
            let project = crate::Project::at(folder);
            let changed = (offer.policy != folders.config).then_some(&project);
            Tracked::read(&folders, changed).allow_change();
        }
        recorded.and_then(|()| self.proposal(folder, id))
    }
}

/// Fails if someone else has just done the same.
fn set_file(file: &Path, action: Action, text: &str) -> std::io::Result<()> {
    let folder = file.parent().ok_or(ErrorKind::InvalidInput)?;
    match action {
        Action::Reject => Ok(()),
        Action::RollBack => fs::remove_file(file).inspect(|()| drop(fs::remove_dir(folder))),
        Action::Apply => {
            fs::create_dir_all(folder)?;
            // No event may meet half a file, and a hidden one is not read.
            let open = |path: &Path| OpenOptions::new().write(true).create_new(true).open(path);
            let mut new = tempfile::Builder::new().make_in(folder, open)?;
            new.write_all(text.as_bytes())?;
            new.persist_noclobber(file).map(drop).map_err(|error| error.error)
        }
    }
}

impl Session {
    /// As [`Runtime::decide`], by this agent. The policy's `deciders` must name its role, and that of each agent above it.
    pub fn decide(&self, id: &str, action: Action, reason: Option<&str>) -> Result<Offer, Error> {
        let asked = EventBody::Custom {
            name: "decide".into(),
            payload: json!({ "proposal": id, "action": action }),
        };
        let record = self.runtime.try_handle(&self.event(asked), None)?.record;
        let (observation, folder) = (&record.observation, Path::new(&record.observation.cwd));
        let mut roles = [&observation.role].into_iter().chain(&observation.inherited);
        let outsider = self.runtime.with_policy(&crate::Project::at(folder), |policy| {
            roles.find(|role| !policy.is_decider(role.as_deref()))
        });
        if let Some(role) = outsider {
            let role = one_line(role.as_deref().unwrap_or("main"), 60);
            return Err(Error::Undecidable(format!(
                "the policy's `deciders` do not include `{role}`"
            )));
        } else if let Some(reason) =
            record.judgement.verdict.reason().filter(|_| record.judgement.verdict.decision.blocks())
        {
            return Err(Error::Undecidable(reason));
        }
        let by = format!(
            "agent {} of session {}",
            observation.agent.as_deref().unwrap_or("main"),
            observation.session
        );
        self.runtime.decide(folder, id, action, &by, reason)
    }
}
