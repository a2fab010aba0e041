//! Finds the call that a result belongs to, however many others have gone unanswered since.

use std::borrow::Cow;

use super::{Pending, State};
use crate::store::Overflow;
use crate::{Call, CallOutcome};

/// How many calls are stored with the state. Older ones are kept by their id.
const MAX_RECENT: usize = 8;

impl State {
    fn older_calls(&self) -> Overflow<'_> {
        self.overflow(super::CALLS, "calls")
    }

    /// The key of an older call with this id. Those without one form a stack, whose top this is.
    fn older_key(&self, id: Option<&str>) -> String {
        id.map_or_else(
            || format!("#{}", self.get(crate::state::CALLS).older_without_id),
            |id| format!("={id}"),
        )
    }

    fn older_call(&self, id: Option<&str>) -> Option<Pending> {
        self.get(crate::state::CALLS)
            .has_older
            .then(|| self.older_calls().get(&self.older_key(id)))?
    }

    /// The call that a result belongs to. Without an id, that is the latest one.
    pub(crate) fn pending_call(&self, id: Option<&str>) -> Option<Cow<'_, Pending>> {
        let recent = &self.get(crate::state::CALLS).pending;
        let by_id = id.and_then(|id| {
            let known = recent.iter().rfind(|pending| pending.call.id.as_deref() == Some(id));
            known.map(Cow::Borrowed).or_else(|| self.older_call(Some(id)).map(Cow::Owned))
        });
        let may_be_it =
            |pending: &&Pending| !pending.returned && (id.is_none() || pending.call.id.is_none());
        by_id
            .or_else(|| recent.iter().rfind(may_be_it).map(Cow::Borrowed))
            .or_else(|| self.older_call(None).map(Cow::Owned))
    }

    /// Whether this very call has been held for a person.
    pub(crate) fn was_asked(&self, id: Option<&str>, identity: u64) -> bool {
        let is_asked = |pending: &Pending| pending.is_asked(id, identity);
        id.is_some()
            && (self.get(crate::state::CALLS).pending.iter().any(is_asked)
                || self.older_call(id).as_ref().is_some_and(is_asked))
    }

    /// Files a call that has just been decided.
    pub(crate) fn open_call(&mut self, pending: Pending) {
        let Call { id, identity, .. } = &pending.call;
        if self.was_asked(id.as_deref(), *identity) {
            self.edit(crate::state::CALLS)
                .pending
                .retain(|earlier| !earlier.is_asked(id.as_deref(), *identity));
            self.older_calls().remove(&self.older_key(id.as_deref()));
        }
        while self.get(crate::state::CALLS).pending.len() >= MAX_RECENT {
            // Work that has returned is found by its log, and a child that is starting is counted.
            let can_move =
                |earlier: &Pending| !earlier.returned && !earlier.is_starting_child(pending.time);
            let Some(oldest) = self.get(crate::state::CALLS).pending.iter().position(can_move)
            else {
                break;
            };
            self.move_out(oldest);
        }
        self.edit(crate::state::CALLS).pending.push(pending);
    }

    fn move_out(&mut self, index: usize) {
        let calls = self.edit(crate::state::CALLS);
        let pending = calls.pending.remove(index);
        calls.has_older = true;
        calls.older_without_id += u64::from(pending.call.id.is_none());
        self.older_calls().set(&self.older_key(pending.call.id.as_deref()), &pending);
        if !pending.decision.blocks() {
            self.add_doubt(&pending.call);
        }
    }

    /// Brings the call of `outcome` back among the recent ones, where the hooks look for it.
    pub(crate) fn recall(&mut self, outcome: &CallOutcome) {
        if self
            .get(crate::state::CALLS)
            .pending
            .iter()
            .any(|pending| pending.at == outcome.called_at)
        {
            return;
        }
        let id = outcome.call.id.as_deref();
        if let Some(pending) = self.older_call(id).filter(|pending| pending.at == outcome.called_at)
        {
            self.older_calls().remove(&self.older_key(id));
            let calls = self.edit(crate::state::CALLS);
            calls.older_without_id -= u64::from(id.is_none());
            calls.pending.push(pending);
        }
    }
}
