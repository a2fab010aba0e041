//! The scripts and patches that an agent has written where the disk cannot be consulted.

use serde::{Deserialize, Serialize};
use snaffle_event::Effect;

use super::State;
use crate::calls::{can_run, writes_script};

/// The name under which each script is kept by its path.
const SCRIPTS: &str = "scripts";

/// The scripts of a session that began in ledger format 1, which kept them in one list.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ListedScripts(Vec<(String, String)>);

impl State {
    pub(crate) fn script(&self, file: &str) -> Option<String> {
        let listed = || self.get(crate::state::SCRIPTS).0.iter().find(|(known, _)| known == file);
        self.keyed.overflow(SCRIPTS, "").get(file).or_else(|| Some(listed()?.1.clone()))
    }

    /// Records what `change` leaves in `file`. After anything but a whole new text, that is unknown.
    pub(crate) fn set_script(&mut self, file: &str, change: &Effect) {
        if !can_run(file) {
            return;
        }
        let scripts = self.keyed.overflow(SCRIPTS, "");
        match &change.text {
            Some(text) if writes_script(change) => scripts.set(file, text),
            _ => scripts.remove(file),
        }
        if !self.get(crate::state::SCRIPTS).0.is_empty() {
            self.edit(crate::state::SCRIPTS).0.retain(|(known, _)| known != file);
        }
    }
}
