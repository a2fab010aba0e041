//! Failures that have not been put right yet, and the [`RootCauseEngine`] that opens, traces and closes them.

mod engine;
mod fix;
mod incident;
mod lessons;
mod outages;
mod recovery;
mod script;
mod trace;

pub use engine::RootCauseEngine;
pub(crate) use fix::{holds_fix, is_named_by_failure};
pub use incident::Incident;
pub(crate) use recovery::advise;
pub(crate) use script::{EVENT_FIELDS, INCIDENT_FIELDS, SESSION_FIELDS, register};

use crate::record::Observation;
use crate::store::{Collection, Key, Row, State};
use crate::{agents, evidence};

/// The session's incidents, the one that failed most recently last.
const INCIDENTS: Key<Vec<Incident>> = Key::shared(Row::Incidents);
/// By signature and agent: those that are no longer listed, and have had a fix or a diagnosis.
const OLDER_INCIDENTS: Collection<Incident> = Collection::named(".incidents");

/// How many incidents are listed, unless more than that gate an agent.
const MAX_INCIDENTS: usize = 12;

impl State {
    /// The open incidents that gate the fixes of `agent`, the latest first. The main agent is `None`.
    pub fn incidents<'a>(&'a self, agent: Option<&'a str>) -> impl Iterator<Item = &'a Incident> {
        self.get(INCIDENTS).iter().rev().filter(move |incident| incident.gates_agent(agent))
    }
}

fn gating_mut<'a>(
    state: &'a mut State,
    agent: Option<&'a str>,
) -> impl Iterator<Item = &'a mut Incident> {
    state.edit(INCIDENTS).iter_mut().rev().filter(move |incident| incident.gates_agent(agent))
}

/// Whether this event has opened an incident that the project has a diagnosis for.
pub(crate) fn is_recalling(state: &State, agent: Option<&str>) -> bool {
    let latest = state.incidents(agent).next();
    latest.is_some_and(|incident| {
        incident.opened_at == state.position() && incident.recalled.is_some()
    })
}

/// Makes a new child an heir to its parent's incidents, so that handing a fix on does not get round the gate.
pub(crate) fn pass_to_child(state: &mut State, observation: &Observation) {
    let (Some(child), Some(parent)) = (&observation.agent, &observation.parent) else { return };
    let parent = agents::known_as(state, parent);
    gating_mut(state, parent).for_each(|incident| incident.heirs.push(child.clone()));
}

fn older_key(incident: &Incident) -> String {
    format!("{}@{}", incident.failure.signature, incident.agent.as_deref().unwrap_or_default())
}

/// Lists `incident`, in the place of those that matter least if there is no room.
fn add(state: &mut State, incident: Incident) {
    while state.get(INCIDENTS).len() >= MAX_INCIDENTS
        && let Some(oldest) = state.get(INCIDENTS).iter().position(|known| !known.gates())
    {
        let oldest = state.edit(INCIDENTS).remove(oldest);
        if oldest.fixes > 0 || oldest.round.fixed || !oldest.causes.is_empty() {
            OLDER_INCIDENTS.set(state, &older_key(&oldest), &oldest);
        }
    }
    state.edit(INCIDENTS).push(incident);
}

/// Takes out the earlier incident that `incident` repeats.
fn take_repeated(state: &mut State, incident: &Incident) -> Option<Incident> {
    let listed = state.edit(INCIDENTS);
    if let Some(index) = listed.iter().rposition(|known| incident.repeats(known)) {
        return Some(listed.remove(index));
    }
    let older = OLDER_INCIDENTS.get(state, &older_key(incident))?;
    OLDER_INCIDENTS.remove(state, &older_key(incident));
    let was_closed =
        evidence::last_pass(state, &older.checks).is_some_and(|at| at.call() > older.ran_at);
    (incident.repeats(&older) && !was_closed).then_some(older)
}
