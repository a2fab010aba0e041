//! What the session knows of files' contents where the disk cannot be consulted, as in a replay or on a server.

use snaffle_event::Effect;
use snaffle_rootcause::Outline;

use crate::calls::{can_run, writes_script};
use crate::store::{Collection, Key, Row, State};

/// The scripts and patches that agents have written, by path.
const SCRIPTS: Collection<String> = Collection::named(".scripts");
/// The same in a session that began in ledger format 1, which kept them in one list.
const LISTED_SCRIPTS: Key<Vec<(String, String)>> = Key::shared(Row::Scripts);
/// Outlines of the code that was read last.
const OUTLINES: Key<Vec<Outline>> = Key::shared(Row::Outlines);

const MAX_OUTLINE_BYTES: usize = 48 << 10;

pub(crate) fn written_script(state: &State, file: &str) -> Option<String> {
    let listed = || state.get(LISTED_SCRIPTS).iter().find(|(known, _)| known == file);
    SCRIPTS.get(state, file).or_else(|| listed().map(|(_, text)| text.clone()))
}

/// Records what `change` leaves in `file`. After anything but a whole new text, that is unknown.
pub(super) fn track_change(state: &mut State, change: &Effect, file: &str) {
    if change.exists.is_some() || !change.changes_contents() || !can_run(file) {
        return;
    }
    match &change.text {
        Some(text) if writes_script(change) => SCRIPTS.set(state, file, text),
        _ => SCRIPTS.remove(state, file),
    }
    if !state.get(LISTED_SCRIPTS).is_empty() {
        state.edit(LISTED_SCRIPTS).retain(|(known, _)| known != file);
    }
}

pub(crate) fn outlines(state: &State) -> &[Outline] {
    state.get(OUTLINES).as_slice()
}

pub(super) fn add_outline(state: &mut State, outline: &Outline) {
    let outlines = state.edit(OUTLINES);
    outlines.retain(|known| known.file != outline.file);
    outlines.push(outline.clone());
    while outlines.iter().map(Outline::size).sum::<usize>() > MAX_OUTLINE_BYTES {
        outlines.remove(0);
    }
}
