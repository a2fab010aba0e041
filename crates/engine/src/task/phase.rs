//! A session's phase, and its moves to another once the rules have let it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_event::Decision;
use snaffle_policy::{AUTO, Phase, Policy};

use super::TASK;
use crate::evidence::owed_gates;
use crate::record::{Note, Observation, Observed, Order, Statement, Status};
use crate::store::State;
use crate::turn::Turn;

/// The phase that a session is in.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PhaseState {
    /// Its name.
    pub phase: String,
    /// The workflow whose order is enforced, if any is.
    pub workflow: Option<String>,
    /// A person has ordered the session's phases, so only a person widens its rights.
    pub by_person: bool,
    /// How often each of the workflow's phases has been entered.
    pub visits: BTreeMap<String, u32>,
}

/// A move that an event asks for, as rules see it.
#[derive(Debug, Serialize)]
pub(crate) struct Transition {
    /// Empty, unless one is enforced.
    workflow: String,
    from: String,
    to: String,
    /// The phases that may follow `from`.
    allowed: Vec<String>,
    /// `to` allows something that `from` does not.
    raises: bool,
    /// An agent asks for it, and not the program that runs the agents.
    by_agent: bool,
    set_by_person: bool,
    confirm: bool,
    /// `to` has been entered as often as it may be.
    exhausted: bool,
    /// The gates of `from` that have yet to pass. Going back needs none.
    pub(crate) owed: Vec<String>,
}

impl PhaseState {
    /// How the phase is declared. One that is not has only its name.
    pub(super) fn declared(&self, policy: &Policy) -> Phase {
        declared(policy, self.workflow.as_deref(), &self.phase)
    }
}

fn declared(policy: &Policy, workflow: Option<&str>, name: &str) -> Phase {
    let known = policy.workflow(workflow).and_then(|workflow| workflow.phase(name));
    known.cloned().unwrap_or_else(|| Phase { name: name.to_owned(), ..Phase::default() })
}

/// The phase that the event is judged in. A phase's start is already within it.
pub(super) fn current<'a>(state: &'a State, observation: &'a Observation) -> Option<&'a str> {
    match &observation.what {
        Observed::PhaseStart { phase } => Some(phase),
        _ => state.get(TASK).stage.as_ref().map(|stage| &*stage.phase),
    }
}

pub(super) fn workflow(state: &State) -> Option<&str> {
    state.get(TASK).stage.as_ref()?.workflow.as_deref()
}

/// Whether `wanted`, which is `phase` or `workflow/phase`, names the current phase.
pub(crate) fn is_in_phase(state: &State, wanted: &str, observation: &Observation) -> bool {
    let within_workflow = || wanted.strip_prefix(workflow(state)?)?.strip_prefix('/');
    current(state, observation).unwrap_or(AUTO) == within_workflow().unwrap_or(wanted)
}

/// The move that the event asks for.
pub(crate) fn transition(
    state: &State,
    observation: &Observation,
    policy: &Policy,
) -> Option<Transition> {
    let named = match (&observation.what, &observation.statement) {
        (Observed::PhaseStart { phase } | Observed::PhaseEnd { phase }, _) => Some(phase),
        (_, Some(Statement::Move { to })) => to.as_ref(),
        _ => return None,
    };
    let auto = PhaseState { phase: AUTO.into(), ..PhaseState::default() };
    let stage = state.get(TASK).stage.as_ref().unwrap_or(&auto);
    let from = stage.declared(policy);
    let workflow = stage.workflow.as_deref();
    let named = named.or(from.next.first())?;
    // Only the current phase can end, and only another can start.
    let is_end = matches!(observation.what, Observed::PhaseEnd { .. });
    if is_end != (*named == from.name) {
        return None;
    }
    // Within a workflow, the limits hold until the next phase starts.
    let to = declared(policy, workflow, if is_end && workflow.is_none() { AUTO } else { named });
    let index =
        |name| policy.workflow(workflow)?.phases.iter().position(|phase| phase.name == name);
    let goes_back = index(&*to.name).is_some_and(|to| Some(to) < index(&*from.name));
    Some(Transition {
        raises: to.has_more_rights_than(&from),
        by_agent: observation.agent.is_some() || observation.statement.is_some(),
        set_by_person: stage.by_person,
        confirm: to.confirm && !is_end,
        exhausted: !is_end && stage.visits.get(&to.name).is_some_and(|visits| *visits > to.retries),
        owed: if goes_back { Vec::new() } else { owed_gates(state, &from.gates, policy) },
        workflow: stage.workflow.clone().unwrap_or_default(),
        allowed: from.next.0,
        from: from.name,
        to: to.name,
    })
}

pub(super) fn track(turn: &mut Turn) {
    let first_workflow = turn.policy().first_workflow.as_deref();
    if turn.state.events() == 1 && first_workflow.is_some() {
        enter(turn, None, first_workflow, "the policy");
    }
    let observation = turn.observation();
    if let Observed::Directive(directive) = &observation.what
        && let Order::SetPhase { phase, workflow } = &directive.order
    {
        enter(turn, phase.as_deref(), workflow.as_deref(), &directive.by);
        if let Some(stage) = &mut turn.edit(TASK).stage {
            stage.by_person = true;
        }
    }
    // The call that asked for a move has run, so a person who had to agree has.
    if let Some(outcome) = observation.outcome()
        && let Some((asked_at, phase)) = turn.get(TASK).asked.clone()
        && asked_at == outcome.called_at
    {
        turn.edit(TASK).asked = None;
        if outcome.status != Status::Failed {
            enter(turn, Some(&phase), None, "the agent");
        }
    }
}

pub(super) fn commit(turn: &mut Turn) {
    let observation = turn.observation();
    let Some(Transition { to, .. }) = transition(turn.state, observation, turn.policy) else {
        return;
    };
    let decision = turn.verdict().decision;
    match observation.what {
        Observed::ToolCall(_) if decision != Decision::Deny => {
            turn.edit(TASK).asked = Some((turn.state.position(), to));
        }
        Observed::PhaseEnd { .. } if to != AUTO => {}
        _ if decision.blocks() => {}
        _ => enter(turn, Some(&to), None, observation.agent().unwrap_or("the program")),
    }
}

/// Without a `phase`, it is the workflow's first. Without a `workflow`, the session keeps its own.
fn enter(turn: &mut Turn, phase: Option<&str>, workflow: Option<&str>, by: &str) {
    let policy = turn.policy();
    let is_start_event = matches!(turn.observation.what, Observed::PhaseStart { .. });
    let task = turn.edit(TASK);
    let mut stage = match workflow {
        Some(name) => PhaseState { workflow: Some(name.to_owned()), ..PhaseState::default() },
        None => task.stage.take().unwrap_or_default(),
    };
    let declared = policy.workflow(stage.workflow.as_deref());
    let phases = declared.iter().flat_map(|workflow| &workflow.phases);
    let order: Vec<_> = phases.map(|phase| phase.name.clone()).collect();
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
    // A program that starts phases of its own has told its agents.
    if stage.workflow.is_some() || !is_start_event {
        task.revision += 1;
    }
    let workflow = declared.map(|workflow| workflow.name.clone()).unwrap_or_default();
    task.stage = (to != AUTO).then(|| PhaseState { phase: to.clone(), ..stage });
    turn.note(Note::Phase { phase: to, by: by.to_owned(), is_in_order, workflow, order });
}

impl std::fmt::Display for PhaseState {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.phase)?;
        self.workflow.iter().try_for_each(|workflow| write!(f, ", in the workflow {workflow}"))
    }
}
