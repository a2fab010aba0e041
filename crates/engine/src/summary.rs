//! The figures that a list of sessions shows of each.

use serde::{Deserialize, Serialize};
use snaffle_event::Decision;

use crate::record::{Note, Observed, Position};
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const SUMMARY: Key<SessionSummary> = Key::shared(Row::Summary);

const MAX_ROLES: usize = 64;
const MAX_NOTABLE: usize = 64;

/// What a list of sessions shows of one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionSummary {
    /// Actions with a finding, by [`Decision`], from `allow`, which was only recorded, to `deny`.
    pub findings: [u64; 4],
    /// Failed checks that opened an incident.
    pub incidents: u64,
    /// The positions and decisions of the latest actions with a finding.
    pub notable: Vec<(Position, Decision)>,
    /// The roles that its agents have had.
    pub roles: Vec<String>,
}

impl State {
    /// The session's figures.
    pub fn summary(&self) -> &SessionSummary {
        self.get(SUMMARY)
    }
}

pub(crate) fn track(turn: &mut Turn) {
    if let Some(role) = &turn.observation().role
        && !turn.state.summary().roles.contains(role)
    {
        push_bounded(&mut turn.edit(SUMMARY).roles, role.clone(), MAX_ROLES);
        turn.note(Note::NewRole);
    }
}

pub(crate) fn commit(turn: &mut Turn) {
    if matches!(turn.observation.what, Observed::Review(_)) {
        return;
    }
    if turn.observation.new_findings(turn.verdict()).next().is_some() {
        let position = turn.state.position();
        let decision = turn.verdict().decision;
        let summary = turn.edit(SUMMARY);
        summary.findings[decision as usize] += 1;
        push_bounded(&mut summary.notable, (position, decision), MAX_NOTABLE);
    }
    if turn.has_note(|note| matches!(note, Note::IncidentOpened { gates: true, .. })) {
        turn.edit(SUMMARY).incidents += 1;
    }
}
