//! What was learned about each signature, kept for all of a project's sessions.

use snaffle_event::text::{fingerprint, identifiers, one_line};

use crate::state::{Incident, Lesson};
use crate::{Diagnosis, Turn};

const MAX_CAUSE_BYTES: usize = 300;

/// The same for causes that differ only in case, punctuation and small words.
pub(crate) fn cause_fingerprint(cause: &str) -> u64 {
    fingerprint(identifiers(&cause.to_lowercase()))
}

fn address(turn: &Turn, incident: &Incident) -> (String, String) {
    let failure = &incident.failure;
    (format!("lessons {}", turn.observation.project()), failure.signature.clone())
}

/// Credits an accepted diagnosis to the agent's open incidents. It is about the latest one.
pub(super) fn accept(turn: &mut Turn, diagnosis: &Diagnosis) {
    let agent = turn.agent();
    for incident in turn.state_mut().edit(crate::state::INCIDENTS).gating_mut(agent) {
        incident.round.diagnosed = true;
        incident.causes.push(cause_fingerprint(&diagnosis.cause));
    }
    let Some(latest) = turn.state_mut().edit(crate::state::INCIDENTS).gating_mut(agent).next()
    else {
        return;
    };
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
        let (scope, key) = address(turn, incident);
        turn.state.keyed.put(&scope, &key, Some(&Lesson { helped, ..lesson.clone() }));
    }
}

/// The project's earlier diagnosis of this failure. One that cannot be read is none: it would only have been advice.
pub(super) fn recall(turn: &Turn, incident: &Incident) -> Option<Lesson> {
    let (scope, key) = address(turn, incident);
    let lesson: Lesson = turn.state.keyed.get(&scope, &key).ok()??;
    lesson.gist.zip(incident.failure.gist).is_none_or(|(then, now)| then == now).then_some(lesson)
}
