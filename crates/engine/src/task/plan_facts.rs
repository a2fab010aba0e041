//! What rules see of a plan: how far it is, what is wrong with it, and what its closing still needs.

use serde::Serialize;
use snaffle_event::path;
use snaffle_plan::{PlanFormat, PlanSummary, Remark, RemarkKind};
use snaffle_policy::{Policy, Profile};

use super::{TASK, plan};
use crate::evidence::owed_gates;
use crate::record::{Observation, PlanFile};
use crate::session::prompted_at;
use crate::store::State;

/// A plan as rules see it.
#[derive(Serialize)]
pub(super) struct PlanFacts<'a> {
    file: &'a str,
    format: PlanFormat,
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

impl<'a> PlanFacts<'a> {
    pub(super) fn of_session(
        state: &'a State,
        observation: &'a Observation,
        policy: &Policy,
    ) -> Option<Self> {
        let own = state.get(TASK).plan.as_ref()?;
        let now = plan::current(state, observation)?;
        let facts = Self::new(state, observation, policy, &own.file, now, Some(&own.summary));
        Some(Self { closes: facts.claims_complete && own.is_open, ..facts })
    }

    /// A write whose result cannot be foreseen is taken to leave the plan as it is, unless that is closed.
    pub(super) fn of_event(
        state: &'a State,
        observation: &'a Observation,
        policy: &Policy,
    ) -> Option<Self> {
        let PlanFile { file, before, now, .. } = observation.plan.as_deref()?;
        let own = plan::at(state, file);
        let earlier = before.as_ref().or(own.map(|own| &own.summary));
        let facts =
            Self::new(state, observation, policy, file, now.as_ref().or(before.as_ref())?, earlier);
        let is_rewritten =
            facts.rewritten || (now.is_none() && earlier.is_some_and(PlanSummary::is_closed));
        // Until the person has had a word, whoever closed it may still be writing it up.
        let is_settled = own.is_none_or(|own| !own.is_open && own.updated_at < prompted_at(state))
            || state.plan_record(file).closed.is_some();
        Some(Self { rewritten: is_rewritten && is_settled, ..facts })
    }

    pub(super) fn is_soundly_closed(&self) -> bool {
        self.claims_complete
            && !self.unaudited
            && [&self.problems, &self.breaches, &self.owed].iter().all(|list| list.is_empty())
    }

    fn new(
        state: &State,
        observation: &Observation,
        policy: &Policy,
        file: &'a str,
        now: &'a PlanSummary,
        earlier: Option<&PlanSummary>,
    ) -> Self {
        let record = state.plan_record(file);
        let own = plan::at(state, file);
        let breaches_of = |plan: &PlanSummary| -> Vec<_> {
            let remarks = record.terms.iter().flat_map(|terms| terms.breaches(&plan.terms));
            remarks.map(|remark| remark.message).collect()
        };
        let breaches = breaches_of(now);
        let old_breaches = earlier.map(breaches_of).unwrap_or_default();
        let new_breaches = breaches.iter().filter(|new| !old_breaches.contains(new));
        let changes = earlier.map(|earlier| now.changes_from(earlier)).unwrap_or_default();
        let demoted = changes.iter().filter(|remark| remark.kind == RemarkKind::NotDeferrable);
        let old_problems = earlier.map_or(&[][..], |earlier| &earlier.problems);
        let is_new = |remark: &&Remark| {
            remark.kind != RemarkKind::Unrecognised
                && old_problems.iter().all(|old| old.message != remark.message)
        };
        // A submitted plan has no file to audit, and a plan of boxes promises no audit unless more is asked of it.
        let is_formal = now.format == PlanFormat::Age
            || record.terms.is_some()
            || policy.profile == Profile::Strict;
        let is_due = is_formal && !file.is_empty() && record.closed != Some(now.stamp);
        let commands = if is_due { now.terms.commands() } else { Vec::new() };
        Self {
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
            begun: now.done > 0 || (!file.is_empty() && own.is_some_and(|own| own.is_begun)),
            updated: own
                .is_some_and(|own| own.updated_at > prompted_at(state) || own.summary != *now),
            closes: now.claims_complete && earlier.is_none_or(|earlier| !earlier.claims_complete),
            existed: earlier.is_some(),
            problems: now.problems.iter().map(Remark::to_string).collect(),
            new_problems: now.problems.iter().filter(is_new).map(Remark::to_string).collect(),
            new_breaches: new_breaches.cloned().collect(),
            breaches,
            rewritten: changes.iter().any(|remark| remark.kind == RemarkKind::ClosedPlanEdited),
            demoted: demoted.map(Remark::to_string).collect(),
            owed: owed_gates(state, &commands, policy),
            unaudited: is_due && !record.audit.as_ref().is_some_and(|audit| audit.passed),
            remaining: record.audit.map(|audit| audit.remaining).unwrap_or_default(),
        }
    }
}
