//! Moves a session from phase to phase, once the rules have let it.

use snaffle_event::Decision;
use snaffle_policy::AUTO;

use super::{Hook, Turn};
use crate::{Note, Observed, Order, PhaseState, Status};

pub(crate) fn run(turn: &mut Turn) {
    let (observation, policy) = (turn.observation(), turn.policy);
    if turn.state.position() == 1 && policy.first_workflow.is_some() {
        enter(turn, None, policy.first_workflow.as_deref(), "the policy");
    }
    match &observation.what {
        Observed::Directive(directive) => {
            if let Order::SetPhase { phase, workflow } = &directive.order {
                enter(turn, phase.as_deref(), workflow.as_deref(), &directive.by);
                let course = turn.state_mut().edit(crate::state::COURSE);
                course.stage.iter_mut().for_each(|stage| stage.by_person = true);
            }
        }
        // The call has run, so a person who had to agree has.
        Observed::ToolResult(outcome)
            if turn
                .state
                .course()
                .asked
                .as_ref()
                .is_some_and(|(at, _)| *at == outcome.called_at) =>
        {
            let asked = turn.state_mut().edit(crate::state::COURSE).asked.take();
            if let Some((_, phase)) = asked.filter(|_| outcome.status != Status::Failed) {
                enter(turn, Some(&phase), None, "the agent");
            }
        }
        _ => {}
    }
}

pub(crate) fn settle(turn: &mut Turn) {
    let observation = turn.observation();
    let Some(transition) = turn.state.transition(observation, turn.policy) else {
        return;
    };
    let (decision, at) = (turn.verdict().decision, turn.state.position());
    match observation.what {
        Observed::ToolCall(_) if decision != Decision::Deny => {
            turn.state_mut().edit(crate::state::COURSE).asked = Some((at, transition.to))
        }
        Observed::PhaseEnd { .. } if transition.to != AUTO => {}
        _ if decision.blocks() => {}
        _ => enter(
            turn,
            Some(&transition.to),
            None,
            observation.agent.as_deref().unwrap_or("the program"),
        ),
    }
}

/// Without a `phase`, it is the workflow's first. Without a `workflow`, the session keeps its own.
fn enter(turn: &mut Turn, phase: Option<&str>, workflow: Option<&str>, by: &str) {
    let (observation, policy) = (turn.observation(), turn.policy);
    let course = turn.state_mut().edit(crate::state::COURSE);
    let mut stage = course.stage.take().filter(|_| workflow.is_none()).unwrap_or_default();
    stage.workflow = workflow.map(str::to_owned).or(stage.workflow);
    let declared = policy.workflow(stage.workflow.as_deref());
    let order: Vec<_> = declared
        .iter()
        .flat_map(|workflow| &workflow.phases)
        .map(|phase| phase.name.clone())
        .collect();
    let to = phase.or(order.first().map(String::as_str)).unwrap_or(AUTO).to_owned();
    let is_in_order = if to == AUTO && stage.workflow.is_none() {
        true
    } else if stage.phase.is_empty() {
        order.first() == Some(&to)
    } else {
        stage.declared(policy).next.has(&to)
    };
    if stage.workflow.is_some() {
        *stage.visits.entry(to.clone()).or_default() += 1;
    }
    course.revision += u64::from(
        stage.workflow.is_some() || !matches!(observation.what, Observed::PhaseStart { .. }),
    );
    let workflow = declared.map(|workflow| workflow.name.clone()).unwrap_or_default();
    course.stage = (to != AUTO).then(|| PhaseState { phase: to.clone(), ..stage });
    turn.note(Note::Phase { phase: to, by: by.to_owned(), is_in_order, workflow, order });
}
