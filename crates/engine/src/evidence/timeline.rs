//! The latest changes in detail: what each edit touched, which is what a trace chooses its suspects from.

use serde::{Deserialize, Serialize};
use snaffle_event::{Alteration, EditNature, Effect, EffectKind, FileKind, FileKinds, is_default};
use snaffle_rootcause::{Change, ChangeKind};

use super::change::changes_project;
use crate::calls::{self, Attempt};
use crate::files;
use crate::record::{Call, DoneEffect, Moment};
use crate::store::{Collection, Key, Row, State};
use crate::turn::Turn;

const TIMELINE: Key<Timeline> = Key::shared(Row::Timeline);
/// By path: the latest change to a file among those that are no longer listed, and who made it.
const OLDER_CHANGES: Collection<(Moment, Option<String>)> = Collection::named(".changes");
/// By agent: it made one of those changes to code.
const OLDER_AUTHORS: Collection<bool> = Collection::named(".authors");

const MAX_CHANGES: usize = 48;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Timeline {
    changes: Vec<TimelineEntry>,
    /// When the latest change was made that is no longer listed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unlisted_until: Option<Moment>,
    /// The agent's work is put aside, and it has changed nothing since.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) stashed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct TimelineEntry {
    pub(crate) at: Moment,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) agent: Option<String>,
    pub(crate) change: Change,
}

impl TimelineEntry {
    fn edits_code(&self, file_kinds: &FileKinds) -> bool {
        self.change.kind == ChangeKind::Edit && file_kinds.of(&self.change.subject).is_code()
    }
}

impl Timeline {
    /// The listed changes after `since`, the oldest first.
    pub(crate) fn since(
        &self,
        since: Option<Moment>,
    ) -> impl DoubleEndedIterator<Item = &TimelineEntry> {
        self.changes.iter().filter(move |entry| Some(entry.at) > since)
    }
}

pub(crate) fn timeline(state: &State) -> &Timeline {
    state.get(TIMELINE)
}

/// Whether `agent` has changed code in this session.
pub(crate) fn has_authored(state: &State, agent: Option<&str>, file_kinds: &FileKinds) -> bool {
    let timeline = timeline(state);
    let mut own = timeline.changes.iter().filter(|entry| entry.agent.as_deref() == agent);
    own.any(|entry| entry.edits_code(file_kinds))
        || (timeline.unlisted_until.is_some()
            && OLDER_AUTHORS.get(state, agent.unwrap_or_default()).is_some())
}

/// The earlier results of the same call, if no agent has changed anything since.
pub(crate) fn unchanged_attempt<'a>(state: &'a State, call: &Call) -> Option<&'a Attempt> {
    let is_unchanged = |attempt: &&Attempt| {
        timeline(state).since(Some(Moment::end_of(attempt.at))).next().is_none()
    };
    calls::last_attempt(state, call).filter(is_unchanged)
}

/// Whether the effect's file has changed since `agent` last saw it.
pub(super) fn is_stale(state: &State, effect: &Effect, agent: Option<&str>) -> bool {
    let Some(file) = effect.path.as_deref() else { return false };
    let Some(seen) = files::seen(state, file) else { return false };
    if let (Some(then), Some(now)) = (seen.stamp, effect.stamp) {
        return then != now;
    }
    let timeline = timeline(state);
    let since = Moment::start_of(seen.seen_at());
    let is_listed = timeline
        .since(Some(since))
        .any(|entry| entry.change.subject == file && entry.agent.as_deref() != agent);
    let is_older = || {
        OLDER_CHANGES
            .get(state, file)
            .is_some_and(|(at, author)| at > since && author.as_deref() != agent)
    };
    is_listed || (timeline.unlisted_until > Some(since) && is_older())
}

pub(super) fn end_task(state: &mut State) {
    if timeline(state).stashed {
        state.edit(TIMELINE).stashed = false;
    }
}

/// Says whether the effect has changed how the project behaves.
pub(super) fn track(turn: &mut Turn, done: DoneEffect, deletes_own: bool) -> bool {
    let DoneEffect { effect, at, .. } = done;
    let agent = turn.observation.agent.clone();
    let file_kinds = turn.policy().file_kinds();
    let state = turn.state_mut();
    if !done.has_happened() || effect.check.is_some() {
        return false;
    }
    if let Some(alteration) = effect.alters {
        if let Some(change) = altered(state, effect, alteration) {
            add(state, TimelineEntry { at, agent, change }, file_kinds);
        }
        return false;
    }
    let is_inert = matches!(effect.file, FileKind::Generated | FileKind::Document)
        || effect.edit.nature == EditNature::Cosmetic;
    if is_inert || !changes_project(effect) {
        return false;
    }
    let Some(change) = Change::of_write(effect) else { return false };
    if effect.kind == EffectKind::Delete && (deletes_own || effect.exists == Some(false)) {
        state.edit(TIMELINE).changes.retain(|entry| entry.change.subject != change.subject);
        return false;
    }
    state.edit(TIMELINE).stashed = false;
    add(state, TimelineEntry { at, agent, change }, file_kinds);
    true
}

/// Follows the stash, and gives the change to list. An outage is none: incidents keep those.
fn altered(state: &mut State, effect: &Effect, alteration: Alteration) -> Option<Change> {
    let timeline = state.edit(TIMELINE);
    let ends_stash = timeline.stashed && alteration == Alteration::Unstash;
    timeline.stashed = alteration == Alteration::Stash || (timeline.stashed && !ends_stash);
    if ends_stash
        && let Some(stash) =
            timeline.changes.iter().rposition(|entry| entry.change.kind == ChangeKind::Checkout)
    {
        // Together the two leave the tree as it was.
        timeline.changes.remove(stash);
        return None;
    }
    (alteration != Alteration::Outage).then(|| Change::of_run(effect, alteration))
}

fn add(state: &mut State, entry: TimelineEntry, file_kinds: &FileKinds) {
    let timeline = state.edit(TIMELINE);
    timeline.changes.push(entry);
    if timeline.changes.len() > MAX_CHANGES {
        let oldest = timeline.changes.remove(0);
        timeline.unlisted_until = timeline.unlisted_until.max(Some(oldest.at));
        if oldest.edits_code(file_kinds) {
            OLDER_AUTHORS.set(state, oldest.agent.as_deref().unwrap_or_default(), &true);
        }
        OLDER_CHANGES.set(state, &oldest.change.subject, &(oldest.at, oldest.agent));
    }
}
