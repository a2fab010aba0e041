//! A session's phase, and what a move to another would amount to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snaffle_policy::{AUTO, Phase, Policy};

use super::Statement;
use crate::{Observation, Observed, State};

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
    pub(crate) to: String,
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
    pub(crate) fn declared(&self, policy: &Policy) -> Phase {
        declared(policy, self.workflow.as_deref(), &self.phase)
    }
}

fn declared(policy: &Policy, workflow: Option<&str>, name: &str) -> Phase {
    let known = policy.workflow(workflow).and_then(|workflow| workflow.phase(name));
    known.cloned().unwrap_or_else(|| Phase { name: name.to_owned(), ..Phase::default() })
}

impl State {
    /// The phase that the event is judged in. A phase's start is already within it.
    pub(crate) fn phase<'a>(&'a self, observation: &'a Observation) -> Option<&'a str> {
        match &observation.what {
            Observed::PhaseStart { phase } => Some(phase),
            _ => self.course().stage.as_ref().map(|stage| &*stage.phase),
        }
    }

    /// Whether `wanted`, which is `phase` or `workflow/phase`, names that phase.
    pub(crate) fn is_in_phase(&self, wanted: &str, observation: &Observation) -> bool {
        let workflow = self.course().stage.as_ref().and_then(|stage| stage.workflow.as_deref());
        let within = || wanted.strip_prefix(workflow?)?.strip_prefix('/');
        self.phase(observation).unwrap_or(AUTO) == within().unwrap_or(wanted)
    }

    pub(crate) fn transition(
        &self,
        observation: &Observation,
        policy: &Policy,
    ) -> Option<Transition> {
        let asked = match (&observation.what, &observation.statement) {
            (Observed::PhaseStart { phase } | Observed::PhaseEnd { phase }, _) => Some(phase),
            (_, Some(Statement::Move { to })) => to.as_ref(),
            _ => return None,
        };
        let stage = self
            .course()
            .stage
            .clone()
            .unwrap_or(PhaseState { phase: AUTO.into(), ..PhaseState::default() });
        let (from, workflow) = (stage.declared(policy), stage.workflow.as_deref());
        let is_end = matches!(observation.what, Observed::PhaseEnd { .. });
        let to = match asked.or(from.next.first())? {
            asked if is_end != (*asked == from.name) => return None,
            // Within a workflow, the limits hold until the next phase starts.
            _ if is_end && workflow.is_none() => AUTO,
            asked => asked,
        };
        let to = declared(policy, workflow, to);
        let position =
            |name| policy.workflow(workflow)?.phases.iter().position(|phase| phase.name == name);
        let goes_back = position(&*to.name).is_some_and(|to| Some(to) < position(&*from.name));
        Some(Transition {
            raises: to.has_more_rights_than(&from),
            by_agent: observation.agent.is_some() || observation.statement.is_some(),
            set_by_person: stage.by_person,
            confirm: to.confirm && !is_end,
            exhausted: !is_end
                && stage.visits.get(&to.name).is_some_and(|visits| *visits > to.retries),
            owed: if goes_back {
                Vec::new()
            } else {
                crate::evidence::owed_gates(self, &from.gates, policy)
            },
            workflow: stage.workflow.clone().unwrap_or_default(),
            allowed: from.next.0,
            from: from.name,
            to: to.name,
        })
    }
}

impl std::fmt::Display for PhaseState {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.phase)?;
        self.workflow.iter().try_for_each(|workflow| write!(f, ", in the workflow {workflow}"))
    }
}
