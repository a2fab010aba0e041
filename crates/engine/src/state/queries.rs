//! Questions about a session that both hooks and rules ask.

use snaffle_event::{EditNature, Effect, FileKind, Place, WriteMode, path};

use super::State;

impl State {
    pub(crate) fn is_named_by_failure(&self, file: &str) -> bool {
        let is_at_top = self.place().is_some_and(|(root, _)| root == path::parent(file));
        let mut named =
            self.get(super::INCIDENTS).0.iter().flat_map(|incident| &incident.failure.files);
        named.any(|named| (is_at_top || named.contains('/')) && path::ends_with(file, named))
    }

    pub(crate) fn exists(&self, effect: &Effect) -> bool {
        crate::files::exists(self, effect, Self::is_named_by_failure)
    }

    /// Whether the effect changes how existing project code behaves, which during an incident is a fix.
    pub(crate) fn is_fix(&self, effect: &Effect) -> bool {
        let Some(file) = effect.path.as_deref() else { return false };
        // What the agent has made since the failure, or made to run by hand, is not the code that failed.
        let is_own_aid = || {
            let failed_at = self
                .get(crate::state::INCIDENTS)
                .0
                .iter()
                .filter(|incident| incident.gates())
                .map(|incident| incident.failed_at)
                .max();
            crate::files::seen(self, file).is_some_and(|mark| {
                mark.created > 0 && (mark.ran || Some(mark.created) > failed_at)
            })
        };
        let is_undo = || {
            let undone = effect.edit.swap.map(|(old, new)| (new, old));
            let mut changes = crate::evidence::timeline(self).since(None);
            undone.is_some()
                && changes.any(|recorded| {
                    recorded.change.edit.swap == undone && recorded.change.subject == file
                })
        };
        matches!(effect.mode, Some(WriteMode::Replace | WriteMode::Edit | WriteMode::Append))
            && effect.place == Place::Project
            && (effect.file.is_code()
                || effect.file == FileKind::Config
                || (effect.file == FileKind::Other && path::has_wildcard(file)))
            && effect.edit.nature == EditNature::Code
            && self.exists(effect)
            && !(crate::files::is_scratch(self, file) || is_own_aid() || is_undo())
    }

    /// Whether an open incident gates `agent`.
    pub(crate) fn is_gated(&self, agent: Option<&str>) -> bool {
        self.get(crate::state::INCIDENTS).gating(agent).next().is_some()
    }
}
