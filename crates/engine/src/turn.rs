//! One event on its way through the pipeline.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use snaffle_event::{Finding, Verdict};
use snaffle_policy::{Policy, Profile};

use crate::record::{Judgement, Note, Observation};
use crate::script::{PendingWrites, ScriptCache, View};
use crate::store::{Collection, Key, State, Stored};

/// What embedders' hooks keep for a session.
const HOOK_VALUES: &str = ".hooks";

/// One event on its way through the pipeline: all that a [`Hook`](crate::Hook) sees and can change.
pub struct Turn<'a> {
    pub(crate) policy: &'a Arc<Policy>,
    pub(crate) scripts: &'a ScriptCache,
    pub(crate) observation: &'a Arc<Observation>,
    /// Shared so that scripts can hold it while they run. At all other times it has one owner.
    pub(crate) state: &'a mut Arc<State>,
    pub(crate) writes: PendingWrites,
    pub(crate) judgement: Judgement,
}

impl<'a> Turn<'a> {
    /// The event.
    pub fn observation(&self) -> &'a Observation {
        self.observation
    }

    /// The policy in force.
    pub fn policy(&self) -> &'a Policy {
        self.policy
    }

    /// The session's state, as the event's agent sees it.
    pub fn state(&self) -> &State {
        self.state
    }

    /// What has been decided so far.
    pub fn verdict(&self) -> &Verdict {
        &self.judgement.verdict
    }

    /// Objects to the event. No hook can take back another's objection.
    pub fn add_finding(&mut self, mut finding: Finding) {
        if self.is_audit() {
            let decision = std::mem::take(&mut finding.decision);
            finding.would.get_or_insert(decision);
        }
        self.judgement.verdict.add_finding(finding);
    }

    /// Gives the agent a paragraph of guidance.
    pub fn add_context(&mut self, paragraph: &str) {
        if !self.is_audit() {
            self.judgement.verdict.add_context(paragraph);
        }
    }

    /// Gives the person a message.
    pub fn add_notice(&mut self, notice: String) {
        self.judgement.verdict.notices.push(notice);
    }

    /// Keeps `value` for the session. It is stored with the event, so other processes see it too.
    pub fn set_value<T: Serialize + DeserializeOwned>(&mut self, key: &str, value: &T) {
        Collection::named(HOOK_VALUES).set(self.state, key, value);
    }

    /// What [`set_value`](Self::set_value) has kept under `key`, if that is a `T`.
    pub fn value<T: Serialize + DeserializeOwned>(&self, key: &str) -> Option<T> {
        Collection::named(HOOK_VALUES).get(self.state, key)
    }

    pub(crate) fn is_audit(&self) -> bool {
        self.policy.profile == Profile::Audit
    }

    pub(crate) fn agent(&self) -> Option<&'a str> {
        self.observation().agent()
    }

    pub(crate) fn state_mut(&mut self) -> &mut State {
        Arc::make_mut(self.state)
    }

    pub(crate) fn get<T: Stored>(&self, key: Key<T>) -> &T {
        self.state.get(key)
    }

    pub(crate) fn edit<T: Stored>(&mut self, key: Key<T>) -> &mut T {
        self.state_mut().edit(key)
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.judgement.notes.push(note);
    }

    pub(crate) fn has_note(&self, is_wanted: impl Fn(&Note) -> bool) -> bool {
        self.judgement.notes.iter().any(is_wanted)
    }

    /// What a script of the methodology at this index sees. Drop it before changing the state, or that is copied.
    pub(crate) fn view(&self, methodology: usize) -> View {
        View {
            observation: self.observation.clone(),
            state: self.state.clone(),
            policy: self.policy.clone(),
            writes: self.writes.clone(),
            methodology,
            effect: None,
            role: 0,
            remembers: false,
        }
    }
}
