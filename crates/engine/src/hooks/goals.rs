//! Keeps a goal's account, and ends it when its time has come.

use snaffle_event::Remedy;

use super::Turn;
use crate::{Directive, Ending, Goal, GoalStatus, Note, Observed, Order, Statement};

pub(crate) fn run(turn: &mut Turn) {
    let observation = turn.observation();
    if let Observed::Directive(directive) = &observation.what {
        return obey(turn, directive);
    }
    if turn.state.course().active_goal().is_none() {
        return;
    }
    let Some(goal) = &mut turn.state_mut().edit(crate::state::COURSE).goal else { return };
    let (mut step, mut ending) = (0, None);
    match (&observation.what, &observation.statement) {
        (Observed::ModelCall { tokens }, _) => {
            (step, goal.tokens) = (*tokens, goal.tokens.saturating_add(*tokens))
        }
        (Observed::ToolResult(outcome), _) if !outcome.by_snaffle => goal.count(outcome),
        (Observed::Prompt { by_person: true, .. }, _) => {
            (goal.stalled_calls, goal.idle_stops) = (0, 0)
        }
        (_, Some(Statement::GoalBlocked { reason })) if !reason.is_empty() => {
            ending = Some((Ending::Blocker, reason.clone()))
        }
        // A claim is heard even at the limit.
        (_, Some(Statement::GoalComplete { .. })) => return goal.idle_stops += 1,
        (Observed::Stop { waiting: false, .. }, _) if observation.agent.is_none() => {
            goal.idle_stops += 1;
            ending = goal.last_stop();
        }
        _ => {}
    }
    if let Some((ending, why)) = ending.or_else(|| goal.limit_reached(step, observation.time)) {
        end(turn, ending, why);
    }
}

pub(crate) fn settle(turn: &mut Turn) {
    let Some(goal) = turn.state.course().active_goal() else { return };
    let (observation, verdict) = (turn.observation(), turn.verdict());
    let is_released =
        turn.judgement.notes.iter().any(|note| matches!(note, Note::GateUnmet { .. }));
    let is_doubted = is_released
        || verdict.findings.iter().any(|finding| {
            finding.would.unwrap_or(finding.decision).blocks()
                && (finding.would.is_none() || turn.is_audit())
        });
    let ending = match (&observation.what, &observation.statement) {
        (_, Some(Statement::GoalComplete { evidence })) if !is_doubted => {
            Some((Ending::Evidence, evidence.clone()))
        }
        (_, Some(Statement::GoalComplete { .. })) if is_released => goal.last_stop(),
        (Observed::Error { failure, .. }, _) => {
            let is_terminal = verdict
                .recovery
                .as_ref()
                .is_some_and(|recovery| recovery.action == Remedy::HandBack);
            is_terminal.then(|| (Ending::Error, failure.symptom.clone()))
        }
        _ => None,
    };
    if let Some((ending, why)) = ending {
        end(turn, ending, why);
    }
}

fn obey(turn: &mut Turn, directive: &Directive) {
    let now = turn.observation.time;
    let aim = match &directive.order {
        Order::SetGoal(aim) => Some(aim.clone()),
        Order::ResumeGoal {} => turn.state.course().goal.as_ref().map(|goal| goal.aim.clone()),
        Order::ClearGoal {} => None,
        Order::PauseGoal {} => {
            return set(turn, GoalStatus::Paused, Ending::Person, directive.summary());
        }
        Order::CompleteGoal {} => {
            return set(turn, GoalStatus::Complete, Ending::Person, directive.summary());
        }
        _ => return,
    };
    let course = turn.state_mut().edit(crate::state::COURSE);
    (course.goal, course.revision) = (aim.map(|aim| Goal::new(aim, now)), course.revision + 1);
}

fn end(turn: &mut Turn, ending: Ending, why: String) {
    let status = match ending {
        Ending::Evidence => GoalStatus::Complete,
        Ending::Budget => GoalStatus::BudgetLimited,
        _ => GoalStatus::Paused,
    };
    let hint = if status == GoalStatus::Complete {
        ""
    } else {
        " `snaffle goal resume` takes it up again."
    };
    let notice =
        format!("Snaffle: the goal is {status} ({ending}): {}.{hint}", why.trim_end_matches('.'));
    turn.judgement.verdict.notices.push(notice);
    set(turn, status, ending, why);
}

fn set(turn: &mut Turn, status: GoalStatus, ending: Ending, why: String) {
    let at = turn.state.position();
    if let Some(goal) = &mut turn.state_mut().edit(crate::state::COURSE).goal {
        (goal.status, goal.ending, goal.ended_at, goal.why) =
            (status, Some(ending), at, why.clone());
        goal.seen.clear();
        turn.note(Note::GoalEnded { status, ending, why });
    }
}
