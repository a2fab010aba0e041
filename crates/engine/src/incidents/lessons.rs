//! What was learned about each signature, kept for all of a project's sessions.

use serde::{Deserialize, Serialize};
use snaffle_event::text::{fingerprint, identifiers, one_line};

use super::{Incident, gating_mut};
use crate::record::Diagnosis;
use crate::store::Collection;
use crate::turn::Turn;

/// By project, and then by signature.
const LESSONS: Collection<Lesson> = Collection::named("lessons");

const MAX_CAUSE_BYTES: usize = 300;

/// A diagnosis, as it is kept for later.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lesson {
    pub(super) cause: String,
    pub(super) evidence: Vec<String>,
    /// The failure's message, which one signature may have several of.
    gist: Option<u64>,
    /// The check passed afterwards.
    pub(super) helped: bool,
}

/// The same for causes that differ only in case, punctuation and small words.
pub(super) fn cause_fingerprint(cause: &str) -> u64 {
    fingerprint(identifiers(&cause.to_lowercase()))
}

/// Credits an accepted diagnosis to the agent's open incidents. It is about the latest one.
pub(super) fn accept(turn: &mut Turn, diagnosis: &Diagnosis) {
    let agent = turn.agent();
    for incident in gating_mut(turn.state_mut(), agent) {
        incident.round.diagnosed = true;
        incident.causes.push(cause_fingerprint(&diagnosis.cause));
    }
    let Some(latest) = gating_mut(turn.state_mut(), agent).next() else { return };
    latest.lesson = Some(Lesson {
        cause: one_line(&diagnosis.cause, MAX_CAUSE_BYTES),
        evidence: diagnosis.evidence.iter().take(4).map(|item| one_line(item, 120)).collect(),
        gist: latest.failure.gist,
        helped: false,
    });
    let latest = latest.clone();
    // A cause that once led to a pass is worth more than one that has yet to.
    if !recall(turn, &latest).is_some_and(|known| known.helped) {
        store(turn, &latest, false);
    }
}

/// Keeps the incident's own diagnosis, if it has one. `helped` says that its check then passed.
pub(super) fn store(turn: &Turn, incident: &Incident, helped: bool) {
    if let Some(lesson) = &incident.lesson {
        let lesson = Lesson { helped, ..lesson.clone() };
        let lessons = LESSONS.of(turn.observation.project());
        lessons.set(turn.state, &incident.failure.signature, &lesson);
    }
}

/// The project's earlier diagnosis of this failure.
pub(super) fn recall(turn: &Turn, Incident { failure, .. }: &Incident) -> Option<Lesson> {
    let lesson = LESSONS.of(turn.observation.project()).get(turn.state, &failure.signature)?;
    lesson.gist.zip(failure.gist).is_none_or(|(then, now)| then == now).then_some(lesson)
}
