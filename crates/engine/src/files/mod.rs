//! What agents have done with files: which they have seen, written, made or deleted.
//!
//! There are two tables. Each agent has one of what it has seen, which gates ask about. The session has one of
//! what any agent has touched, which scripts ask about.

mod contents;
mod script;
mod seen;
mod touched;

pub(crate) use contents::{outlines, written_script};
pub(crate) use script::{SESSION_FIELDS, changed_since, register};
pub(crate) use seen::{any_seen, exists, has_read, is_scratch, seen};
use serde::{Deserialize, Serialize};
use snaffle_event::{EffectKind, Place, path};
pub(crate) use touched::{TouchedFile, touched};

use crate::record::{CallOutcome, DoneEffect};
use crate::store::{Key, Row, State, push_bounded};
use crate::turn::Turn;

const PATHS: Key<Paths> = Key::shared(Row::Paths);

const MAX_MENTIONS: usize = 128;
const MAX_FOLDERS: usize = 64;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Paths {
    /// Files that the person has named, as they spelled them.
    mentions: Vec<String>,
    /// Folders outside the workspace that a write has been let into.
    folders: Vec<String>,
}

/// Whether something other than the agent's own look shows that a file exists, such as a stack trace.
pub(crate) type IsKnownOtherwise = fn(&State, &str) -> bool;

pub(crate) fn track_mentions(state: &mut State, mentions: &[String]) {
    for mention in mentions {
        push_last(&mut state.edit(PATHS).mentions, mention, MAX_MENTIONS);
    }
}

/// Takes in one effect of a call that has had its result.
pub(crate) fn track_effect(turn: &mut Turn, done: DoneEffect, is_known: IsKnownOtherwise) {
    let effect = done.effect;
    seen::track_run(turn.state_mut(), effect);
    let file = if effect.place == Place::Remote { None } else { effect.path.as_deref() };
    if let Some(file) = file {
        touched::track(turn, done, file);
    }
    if !done.has_happened() {
        return;
    }
    let state = turn.state_mut();
    match (effect.kind, file) {
        (EffectKind::Read | EffectKind::Search | EffectKind::List, _) => {
            seen::track_look(state, effect)
        }
        (EffectKind::Delete, Some(file)) => {
            seen::track_delete(state, file);
            contents::track_change(state, effect, file);
        }
        (EffectKind::Write, Some(file)) => {
            if !effect.speculative {
                if effect.place == Place::Outside {
                    push_last(&mut state.edit(PATHS).folders, path::parent(file), MAX_FOLDERS);
                }
                seen::track_write(state, done, file, is_known);
            }
            contents::track_change(state, effect, file);
        }
        _ => {}
    }
}

/// Takes in the files that a result's output shows.
pub(crate) fn track_output(state: &mut State, outcome: &CallOutcome) {
    if let Some(outline) = &outcome.outline {
        contents::add_outline(state, outline);
    }
    seen::track_output(state, outcome);
    touched::track_output(state, outcome);
}

/// Moves `item` to the end of `items`, or adds it there.
fn push_last(items: &mut Vec<String>, item: &str, limit: usize) {
    items.retain(|known| known != item);
    push_bounded(items, item.to_owned(), limit);
}
