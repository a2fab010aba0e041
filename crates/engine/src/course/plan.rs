//! The plan that a session follows, and what a project's sessions know about each plan between them.

use serde::{Deserialize, Serialize};
use snaffle_event::path;
use snaffle_event::text::fingerprint;
use snaffle_plan::{Fault, Format, Remark, Summary, Terms};
use snaffle_policy::{Policy, Profile};

use crate::record::{Audit, PlanFile};
use crate::{Observation, Observed, State};

/// A session's plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionPlan {
    /// Its path. A submitted plan has none.
    pub file: String,
    /// How it read when it was last seen.
    pub summary: Summary,
    /// A person has chosen it, so writing another does not replace it.
    pub by_person: bool,
    /// The position in the session of its last change.
    pub(crate) updated_at: u64,
    /// The session has changed code since it took the plan up.
    pub(crate) is_begun: bool,
    /// The session has seen it open, and has yet to see it closed soundly.
    pub(crate) is_open: bool,
}

/// Stands in for the disk in a recording, and on a server.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PlanTexts {
    /// The path and the text of the plan that was written last.
    pub(crate) written: Option<(String, String)>,
    /// The position of a call that would write it, and the text if that is known.
    pub(crate) proposed: Option<(u64, Option<String>)>,
}

/// What all of a project's sessions know about one plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanRecord {
    /// What a person has attested.
    pub terms: Option<Terms>,
    /// The latest audit, unless the work has changed since.
    pub audit: Option<Audit>,
    /// Fingerprints of the agents that have changed code under it.
    authors: Vec<u64>,
    /// Its stamp when `snaffle plan close` closed it.
    pub(crate) closed: Option<u64>,
}

/// A plan as rules see it.
#[derive(Serialize)]
pub(crate) struct Standing<'a> {
    file: &'a str,
    format: Format,
    stamp: String,
    goal: &'a str,
    phase: &'a str,
    next: &'a [String],
    decisions: &'a [String],
    done: usize,
    open: usize,
    claims_complete: bool,
    /// Some of the work has been done.
    begun: bool,
    /// It has changed since the person's last prompt.
    updated: bool,
    /// It claims completion, and did not before.
    closes: bool,
    /// An earlier version is known.
    existed: bool,
    problems: Vec<String>,
    /// How it departs from what was attested.
    breaches: Vec<String>,
    /// What this event brings about that is wrong, by kind.
    new_problems: Vec<String>,
    new_breaches: Vec<String>,
    demoted: Vec<String>,
    rewritten: bool,
    /// What its closing still needs: gates' commands, and a passed audit.
    owed: Vec<String>,
    unaudited: bool,
    /// What a failed audit has left to do.
    remaining: Vec<String>,
}

impl Standing<'_> {
    pub(crate) fn is_soundly_closed(&self) -> bool {
        self.claims_complete
            && !self.unaudited
            && [&self.problems, &self.breaches, &self.owed].iter().all(|list| list.is_empty())
    }
}

fn author(observation: &Observation) -> u64 {
    fingerprint([&*observation.session, observation.agent.as_deref().unwrap_or_default()])
}

impl PlanRecord {
    /// The work has changed, so no earlier audit vouches for it.
    pub(crate) fn add_author(&mut self, observation: &Observation) {
        self.audit = None;
        if !self.authors.contains(&author(observation)) {
            self.authors.push(author(observation));
        }
    }
}

impl State {
    /// The docket of the plan at `file`. One that cannot be read is empty, and so vouches for nothing.
    pub fn docket(&self, file: &str) -> PlanRecord {
        self.keyed.get("plans", file).ok().flatten().unwrap_or_default()
    }

    pub(crate) fn edit_docket(&self, file: &str, change: impl FnOnce(&mut PlanRecord)) {
        if !file.is_empty() {
            let mut docket = self.docket(file);
            change(&mut docket);
            self.keyed.put("plans", file, Some(&docket));
        }
    }

    /// Whether the event's agent has written any of the work of the plan at `file`.
    pub(crate) fn is_author(&self, file: &str, observation: &Observation) -> bool {
        crate::evidence::has_authored(self, observation.agent.as_deref())
            || self.docket(file).authors.contains(&author(observation))
    }

    /// The session's plan as it now reads.
    pub(crate) fn current_plan<'a>(&'a self, observation: &'a Observation) -> Option<&'a Summary> {
        let pinned = self.course().plan.as_ref()?;
        let is_found = !matches!(observation.what, Observed::ToolCall(_));
        let found = observation.plan.as_ref().filter(|plan| is_found && plan.file == pinned.file);
        let is_there = |now: &&Summary| {
            now.format != Format::Unrecognised || self.docket(&pinned.file).terms.is_some()
        };
        Some(found.and_then(|plan| plan.now.as_ref()).filter(is_there).unwrap_or(&pinned.summary))
    }

    pub(crate) fn session_plan<'a>(
        &'a self,
        observation: &'a Observation,
        policy: &Policy,
    ) -> Option<Standing<'a>> {
        let pinned = self.course().plan.as_ref()?;
        let standing = self.standing(
            &pinned.file,
            self.current_plan(observation)?,
            Some(&pinned.summary),
            observation,
            policy,
        );
        Some(Standing { closes: standing.claims_complete && pinned.is_open, ..standing })
    }

    /// A write whose result cannot be foreseen is taken to leave the plan as it is, unless that is closed.
    pub(crate) fn event_plan<'a>(
        &'a self,
        observation: &'a Observation,
        policy: &Policy,
    ) -> Option<Standing<'a>> {
        let PlanFile { file, before, now, .. } = observation.plan.as_deref()?;
        let pinned = self.course().plan.as_ref().filter(|pinned| pinned.file == *file);
        let earlier = before.as_ref().or(pinned.map(|pinned| &pinned.summary));
        let standing =
            self.standing(file, now.as_ref().or(before.as_ref())?, earlier, observation, policy);
        let is_rewritten =
            standing.rewritten || (now.is_none() && earlier.is_some_and(Summary::is_closed));
        // Until the person has had a word, whoever closed it may still be writing it up.
        let is_settled = pinned.is_none_or(|pinned| {
            !pinned.is_open && pinned.updated_at < crate::session::prompted_at(self)
        }) || self.docket(file).closed.is_some();
        Some(Standing { rewritten: is_rewritten && is_settled, ..standing })
    }

    fn standing<'a>(
        &'a self,
        file: &'a str,
        now: &'a Summary,
        earlier: Option<&Summary>,
        observation: &Observation,
        policy: &Policy,
    ) -> Standing<'a> {
        let (docket, course) = (self.docket(file), self.course());
        let pinned = course.plan.as_ref().filter(|pinned| pinned.file == file);
        let breaches = |plan: &Summary| {
            docket
                .terms
                .iter()
                .flat_map(|terms| terms.breaches(&plan.terms))
                .map(|remark| remark.message)
                .collect::<Vec<_>>()
        };
        let (old_breaches, changes) = (
            earlier.map(breaches).unwrap_or_default(),
            earlier.map(|earlier| now.changes_from(earlier)).unwrap_or_default(),
        );
        let is_new = |remark: &&Remark| {
            remark.kind != Fault::Unrecognised
                && earlier.is_none_or(|earlier| {
                    earlier.problems.iter().all(|old| old.message != remark.message)
                })
        };
        // A submitted plan has no file to audit, and a plan of boxes promises no audit unless more is asked of it.
        let is_formal = now.format == Format::Age
            || docket.terms.is_some()
            || policy.profile == Profile::Strict;
        let is_due = is_formal && !file.is_empty() && docket.closed != Some(now.stamp);
        Standing {
            file: path::display(&observation.root, file),
            format: now.format,
            stamp: format!("{:016x}", now.stamp),
            goal: &now.goal,
            phase: now.phase.as_deref().unwrap_or_default(),
            next: &now.next,
            decisions: &now.decisions,
            done: now.done,
            open: now.open,
            claims_complete: now.claims_complete,
            begun: now.done > 0
                || (!file.is_empty() && pinned.is_some_and(|pinned| pinned.is_begun)),
            updated: pinned.is_some_and(|pinned| {
                pinned.updated_at > crate::session::prompted_at(self) || pinned.summary != *now
            }),
            closes: now.claims_complete && earlier.is_none_or(|earlier| !earlier.claims_complete),
            existed: earlier.is_some(),
            problems: now.problems.iter().map(Remark::to_string).collect(),
            new_problems: now.problems.iter().filter(is_new).map(Remark::to_string).collect(),
            new_breaches: breaches(now)
                .into_iter()
                .filter(|breach| !old_breaches.contains(breach))
                .collect(),
            breaches: breaches(now),
            rewritten: changes.iter().any(|remark| remark.kind == Fault::ClosedPlanEdited),
            demoted: changes
                .iter()
                .filter(|remark| remark.kind == Fault::NotDeferrable)
                .map(Remark::to_string)
                .collect(),
            owed: if is_due {
                crate::evidence::owed_gates(self, &now.terms.commands(), policy)
            } else {
                Vec::new()
            },
            unaudited: is_due && !docket.audit.as_ref().is_some_and(|audit| audit.passed),
            remaining: docket.audit.map(|audit| audit.remaining).unwrap_or_default(),
        }
    }
}
