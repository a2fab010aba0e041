//! The plan that a session follows, and what a project's sessions know about each plan between them.

use serde::{Deserialize, Serialize};
use snaffle_event::text::fingerprint;
use snaffle_event::{Decision, Effect, HookPoint};
use snaffle_plan::{PlanFormat, PlanSummary, Terms};
use snaffle_policy::Policy;

use super::TASK;
use super::plan_facts::PlanFacts;
use crate::evidence;
use crate::record::{
    Audit, CallOutcome, Observation, Observed, Order, PlanFile, Position, Statement,
};
use crate::store::{Collection, Key, Row, State};
use crate::turn::Turn;

const PLAN_TEXTS: Key<PlanTexts> = Key::shared(Row::PlanTexts);
/// By the plan's path.
const PLAN_RECORDS: Collection<PlanRecord> = Collection::named("plans");

/// A session's plan.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionPlan {
    /// Its path. A submitted plan has none.
    pub file: String,
    /// How it read when it was last seen.
    pub summary: PlanSummary,
    /// A person has chosen it, so writing another does not replace it.
    pub by_person: bool,
    /// The position in the session of its last change.
    pub(super) updated_at: Position,
    /// The session has changed code since it took the plan up.
    pub(super) is_begun: bool,
    /// The session has seen it open, and has yet to see it closed soundly.
    pub(super) is_open: bool,
}

/// Stands in for the disk in a recording, and on a server.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct PlanTexts {
    /// The path and the text of the plan that was written last.
    written: Option<(String, String)>,
    /// The position of a call that would write it, and the text if that is known.
    proposed: Option<(Position, Option<String>)>,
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
    pub(super) closed: Option<u64>,
}

impl State {
    /// The record of the plan at `file`. One that cannot be read is empty, and so vouches for nothing.
    pub fn plan_record(&self, file: &str) -> PlanRecord {
        PLAN_RECORDS.get(self, file).unwrap_or_default()
    }
}

fn edit_record(state: &State, file: &str, change: impl FnOnce(&mut PlanRecord)) {
    if !file.is_empty() {
        let mut record = state.plan_record(file);
        change(&mut record);
        PLAN_RECORDS.set(state, file, &record);
    }
}

fn author(observation: &Observation) -> u64 {
    fingerprint([&*observation.session, observation.agent().unwrap_or_default()])
}

/// Whether the event's agent has written any of the work of the plan at `file`.
pub(super) fn is_author(
    state: &State,
    file: &str,
    observation: &Observation,
    policy: &Policy,
) -> bool {
    evidence::has_authored(state, observation.agent(), policy.file_kinds())
        || state.plan_record(file).authors.contains(&author(observation))
}

/// The session's plan, if it is the one at `file`.
pub(super) fn at<'a>(state: &'a State, file: &str) -> Option<&'a SessionPlan> {
    state.get(TASK).plan.as_ref().filter(|own| own.file == file)
}

/// Whether a plan that reads as `now` has been deleted or emptied. One that a person has attested never is.
fn is_gone(state: &State, file: &str, now: &PlanSummary) -> bool {
    now.format == PlanFormat::Unrecognised && state.plan_record(file).terms.is_none()
}

/// The session's plan as it now reads. What a call would make of it is not so yet.
pub(super) fn current<'a>(
    state: &'a State,
    observation: &'a Observation,
) -> Option<&'a PlanSummary> {
    let own = state.get(TASK).plan.as_ref()?;
    if let Some(PlanFile { file, now: Some(now), .. }) = observation.plan.as_deref()
        && observation.hook_point() != HookPoint::ToolCall
        && *file == own.file
        && !is_gone(state, file, now)
    {
        return Some(now);
    }
    Some(&own.summary)
}

/// The text that the session last wrote to the plan at `file`.
pub(crate) fn written_text<'a>(state: &'a State, file: &str) -> Option<&'a str> {
    let (known, text) = state.get(PLAN_TEXTS).written.as_ref()?;
    (known == file).then_some(text)
}

/// If the call at `position` would write a plan: the text that it would leave, where that is known.
pub(crate) fn proposed_text(state: &State, position: Position) -> Option<Option<&str>> {
    let (at, text) = state.get(PLAN_TEXTS).proposed.as_ref()?;
    (*at == position).then_some(text.as_deref())
}

/// A change to the work makes its agent an author, and no earlier audit vouches for it.
pub(super) fn track(turn: &mut Turn, outcome: &CallOutcome) {
    if turn.get(TASK).plan.is_none() || !evidence::changes_work(turn, outcome) {
        return;
    }
    let author = author(turn.observation);
    let Some(own) = &mut turn.edit(TASK).plan else { return };
    own.is_begun = true;
    let file = own.file.clone();
    edit_record(turn.state, &file, |record| {
        record.audit = None;
        if !record.authors.contains(&author) {
            record.authors.push(author);
        }
    });
}

/// Rules compare the event's plan with the session's, so that changes only now.
pub(super) fn commit(turn: &mut Turn) {
    let observation = turn.observation();
    let decision = turn.verdict().decision;
    if let Some(Statement::Audit(audit)) = &observation.statement
        && !decision.blocks()
    {
        edit_record(turn.state, &audit.file, |record| record.audit = Some(audit.clone()));
    }
    match (&observation.what, observation.plan.as_deref()) {
        (Observed::Directive(directive), plan) => obey(turn.state_mut(), &directive.order, plan),
        // Even a denied closing adopts the plan, so that the runs of its gates are then seen.
        (Observed::ToolCall(call), Some(plan)) => propose(turn.state_mut(), &call.effects, plan),
        (Observed::Plan { .. }, _) if decision == Decision::Deny => {}
        (_, Some(plan)) => update(turn, plan),
        _ => {}
    }
}

fn obey(state: &mut State, order: &Order, plan: Option<&PlanFile>) {
    let found = plan.and_then(|plan| Some((&plan.file, plan.now.as_ref()?)));
    match (order, found) {
        (Order::AttestPlan { .. }, Some((file, now))) => {
            edit_record(state, file, |record| record.terms = Some(now.terms.clone()));
        }
        (Order::ClosePlan { .. }, Some((file, now))) => edit_record(state, file, |record| {
            record.closed = Some(now.stamp);
            record.terms = None;
        }),
        (Order::UsePlan { .. }, found) => {
            let chosen = found
                .map(|(file, now)| SessionPlan { by_person: true, ..new_plan(state, file, now) });
            let task = state.edit(TASK);
            task.plan = chosen;
            task.revision += 1;
        }
        _ => {}
    }
}

fn new_plan(state: &State, file: &str, summary: &PlanSummary) -> SessionPlan {
    SessionPlan {
        file: file.to_owned(),
        summary: summary.clone(),
        updated_at: state.position(),
        is_open: !summary.claims_complete,
        ..SessionPlan::default()
    }
}

/// An open plan that the agent writes becomes the session's, unless a person has chosen one. A submitted one, or a
/// mere checklist, replaces no open file.
fn adopt(state: &mut State, file: &str, summary: &PlanSummary) {
    let is_lesser = file.is_empty() || summary.format == PlanFormat::Checklist;
    let keeps_own = state.get(TASK).plan.as_ref().is_some_and(|own| {
        own.file == file || own.by_person || (own.is_open && !own.file.is_empty() && is_lesser)
    });
    if !keeps_own && !summary.claims_complete && summary.format != PlanFormat::Unrecognised {
        state.edit(TASK).plan = Some(new_plan(state, file, summary));
    }
}

fn propose(state: &mut State, effects: &[Effect], plan: &PlanFile) {
    if let Some(before) = &plan.before {
        adopt(state, &plan.file, before);
    }
    let sees_disk =
        effects.iter().any(|effect| effect.stamp.is_some() || effect.exists == Some(false));
    if plan.text.is_some() || !sees_disk {
        state.edit(PLAN_TEXTS).proposed = Some((state.position(), plan.text.clone()));
    }
}

/// Takes in a plan as it now reads.
fn update(turn: &mut Turn, PlanFile { file, now, .. }: &PlanFile) {
    let observation = turn.observation();
    let policy = turn.policy();
    let state = turn.state_mut();
    if let Some(text) =
        observation.outcome().and_then(|outcome| proposed_text(state, outcome.called_at))
    {
        let written = text.map(|text| (file.clone(), text.to_owned()));
        *state.edit(PLAN_TEXTS) = PlanTexts { written, proposed: None };
    }
    if let Some(now) = now {
        adopt(state, file, now);
    }
    if at(state, file).is_none() {
        return;
    }
    let is_closed = PlanFacts::of_session(state, observation, policy)
        .is_some_and(|plan| plan.is_soundly_closed());
    let is_gone = now.as_ref().is_some_and(|now| is_gone(state, file, now));
    let position = state.position();
    let task = state.edit(TASK);
    match (now, &mut task.plan) {
        (Some(now), Some(own)) if !is_gone => {
            own.is_open = !now.claims_complete || (own.is_open && !is_closed);
            if own.summary != *now {
                own.summary = now.clone();
                own.updated_at = position;
            }
        }
        // A write has left a text that is not known, and a plan that may be out of date must not deny a stop.
        (None, _) if observation.outcome().is_some() => task.plan = None,
        // An agent does not get rid of its plan by deleting it, but the next prompt finds it gone.
        _ if is_gone && observation.hook_point() == HookPoint::Prompt => task.plan = None,
        _ => {}
    }
}
