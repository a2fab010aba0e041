//! Tells a fix from the other writes that an agent makes during an incident.

use snaffle_event::{EditNature, Effect, FileKind, HookPoint, Place, WriteMode, path};

use super::INCIDENTS;
use crate::record::Observation;
use crate::store::State;
use crate::{evidence, files};

/// Whether a failure names `file`, which shows that it exists.
pub(crate) fn is_named_by_failure(state: &State, file: &str) -> bool {
    // A bare name in a trace could be a file in any folder, so it vouches only for the top one.
    let is_at_top = state.place().is_some_and(|(root, _)| root == path::parent(file));
    let mut named = state.get(INCIDENTS).iter().flat_map(|incident| &incident.failure.files);
    named.any(|named| (is_at_top || named.contains('/')) && path::ends_with(file, named))
}

/// Whether the event is a call with a fix, by an agent that an incident gates.
pub(crate) fn holds_fix(state: &State, observation: &Observation) -> bool {
    let is_gated = || state.incidents(observation.agent()).next().is_some();
    let mut writes = observation.effects().iter().filter(|effect| effect.changes_contents());
    observation.hook_point() == HookPoint::ToolCall
        && writes.any(|write| is_gated() && is_fix(state, write))
}

/// Whether the effect changes how existing project code behaves.
pub(super) fn is_fix(state: &State, effect: &Effect) -> bool {
    let Some(file) = effect.path.as_deref() else { return false };
    // What the agent has made since the failure, or made to run by hand, is not the code that failed.
    let is_own_aid = || {
        let gating = state.get(INCIDENTS).iter().filter(|incident| incident.gates());
        let failed_at = gating.map(|incident| incident.failed_at).max();
        files::seen(state, file)
            .is_some_and(|seen| seen.is_created() && (seen.ran || Some(seen.created) > failed_at))
    };
    let is_undo = || {
        let Some((old, new)) = effect.edit.swap else { return false };
        let mut changes = evidence::timeline(state).since(None).map(|entry| &entry.change);
        changes.any(|change| change.edit.swap == Some((new, old)) && change.subject == file)
    };
    matches!(effect.mode, Some(WriteMode::Replace | WriteMode::Edit | WriteMode::Append))
        && effect.place == Place::Project
        && (effect.file.is_code()
            || effect.file == FileKind::Config
            || (effect.file == FileKind::Other && path::has_wildcard(file)))
        && effect.edit.nature == EditNature::Code
        && files::exists(state, effect, is_named_by_failure)
        && !(files::is_scratch(state, file) || is_own_aid() || is_undo())
}
