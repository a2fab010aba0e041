//! Keeps track of the session's plan, of the gates that have passed, and of who has written or audited the work.

use snaffle_event::{Decision, HookPoint};
use snaffle_plan::{Format, Summary};

use super::Turn;
use crate::{Observed, Order, PlanFile, SessionPlan, Statement};

pub(crate) fn run(turn: &mut Turn) {
    let (observation, policy) = (turn.observation(), turn.policy);
    let Some(outcome) = observation.outcome().filter(|_| !turn.state.course().is_empty()) else {
        return;
    };
    let course = turn.state.course();
    let of_phase = course.stage.as_ref().map(|stage| stage.declared(policy).gates.0);
    let of_goal = course.goal.as_ref().map(|goal| goal.aim.checks.clone());
    let of_plan = course.plan.as_ref().map(|plan| plan.summary.terms.commands());
    let gates: Vec<_> = [of_phase, of_goal, of_plan].into_iter().flatten().flatten().collect();
    crate::evidence::track_gates(turn, outcome, &gates);
    if crate::evidence::changes_work(turn, outcome)
        && let Some(plan) = &mut turn.state_mut().edit(crate::state::COURSE).plan
    {
        plan.is_begun = true;
        let file = plan.file.clone();
        turn.state.edit_docket(&file, |docket| docket.add_author(observation));
    }
}

/// Rules compare the event's plan with the pinned one, so that changes only now.
pub(crate) fn settle(turn: &mut Turn) {
    let (observation, decision) = (turn.observation(), turn.verdict().decision);
    if let Some(Statement::Audit(audit)) =
        observation.statement.as_ref().filter(|_| !decision.blocks())
    {
        turn.state.edit_docket(&audit.file, |docket| docket.audit = Some(audit.clone()));
    }
    match (&observation.what, observation.plan.as_deref()) {
        (Observed::Directive(directive), plan) => obey(turn, &directive.order, plan),
        // Even a denied closing takes the plan up, so that the runs of its gates are then seen.
        (Observed::ToolCall(_), Some(plan)) => propose(turn, plan),
        (Observed::Plan { .. }, _) if decision == Decision::Deny => {}
        (_, Some(plan)) => take_in(turn, plan),
        _ => {}
    }
    let revision = turn.state.course().revision;
    let is_heard = matches!(
        observation.hook_point(),
        HookPoint::SessionStart | HookPoint::Compact | HookPoint::Prompt | HookPoint::ToolResult
    );
    if is_heard
        && turn.state.get(crate::state::AGENT).briefed != revision
        && !observation.outcome().is_some_and(|outcome| outcome.by_snaffle)
    {
        turn.state_mut().edit(crate::state::AGENT).briefed = revision;
    }
}

fn obey(turn: &mut Turn, order: &Order, plan: Option<&PlanFile>) {
    let found = plan.and_then(|plan| Some((&plan.file, plan.now.as_ref()?)));
    match (order, found) {
        (Order::AttestPlan { .. }, Some((file, now))) => {
            turn.state.edit_docket(file, |docket| docket.terms = Some(now.terms.clone()))
        }
        (Order::ClosePlan { .. }, Some((file, now))) => turn
            .state
            .edit_docket(file, |docket| (docket.closed, docket.terms) = (Some(now.stamp), None)),
        (Order::UsePlan { .. }, found) => {
            let pinned =
                found.map(|(file, now)| SessionPlan { by_person: true, ..pin(turn, file, now) });
            let course = turn.state_mut().edit(crate::state::COURSE);
            (course.plan, course.revision) = (pinned, course.revision + 1);
        }
        _ => {}
    }
}

fn pin(turn: &Turn, file: &str, summary: &Summary) -> SessionPlan {
    let (updated_at, is_open) = (turn.state.position(), !summary.claims_complete);
    SessionPlan {
        file: file.to_owned(),
        summary: summary.clone(),
        updated_at,
        is_open,
        ..SessionPlan::default()
    }
}

/// An open plan that the agent writes becomes the session's, unless a person has chosen one. A submitted one, or a
/// mere checklist, replaces no open file.
fn take_up(turn: &mut Turn, file: &str, summary: &Summary) {
    let is_held = turn.state.course().plan.as_ref().is_some_and(|pinned| {
        pinned.file == file
            || pinned.by_person
            || (pinned.is_open
                && !pinned.file.is_empty()
                && (file.is_empty() || summary.format == Format::Checklist))
    });
    if !is_held && !summary.claims_complete && summary.format != Format::Unrecognised {
        turn.state_mut().edit(crate::state::COURSE).plan = Some(pin(turn, file, summary));
    }
}

fn propose(turn: &mut Turn, plan: &PlanFile) {
    plan.before.iter().for_each(|before| take_up(turn, &plan.file, before));
    let at = turn.state.position();
    if plan.text.is_some()
        || turn
            .observation
            .effects()
            .iter()
            .all(|effect| effect.stamp.is_none() && effect.exists != Some(false))
    {
        turn.state_mut().edit(crate::state::PLAN_TEXTS).proposed = Some((at, plan.text.clone()));
    }
}

fn take_in(turn: &mut Turn, PlanFile { file, now, .. }: &PlanFile) {
    let (observation, at) = (turn.observation(), turn.state.position());
    let proposed = turn.state.get(crate::state::PLAN_TEXTS).proposed.as_ref().map(|(at, _)| *at);
    if proposed.is_some() && proposed == observation.outcome().map(|outcome| outcome.called_at) {
        let texts = turn.state_mut().edit(crate::state::PLAN_TEXTS);
        texts.written = texts.proposed.take().and_then(|(_, text)| Some((file.clone(), text?)));
    }
    now.iter().for_each(|now| take_up(turn, file, now));
    if turn.state.course().plan.as_ref().is_none_or(|pinned| pinned.file != *file) {
        return;
    }
    let is_closed = turn
        .state
        .session_plan(observation, turn.policy)
        .is_some_and(|plan| plan.is_soundly_closed());
    let is_gone = now.as_ref().is_some_and(|now| now.format == Format::Unrecognised)
        && turn.state.docket(file).terms.is_none();
    let course = turn.state_mut().edit(crate::state::COURSE);
    match (now, &mut course.plan) {
        (Some(now), Some(pinned)) if !is_gone => {
            pinned.is_open = !now.claims_complete || (pinned.is_open && !is_closed);
            if pinned.summary != *now {
                (pinned.summary, pinned.updated_at) = (now.clone(), at);
            }
        }
        // What cannot be known any more never denies.
        (None, _) if observation.outcome().is_some() => course.plan = None,
        // An agent does not get rid of its plan by deleting it, but the next prompt finds it gone.
        _ if is_gone && observation.hook_point() == HookPoint::Prompt => course.plan = None,
        _ => {}
    }
}
