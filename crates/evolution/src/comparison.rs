//! Plays the same events under two policies, and finds the verdicts that differ.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use snaffle_engine::{Observation, Observed, Record};
use snaffle_event::{Decision, Event, HookPoint};
use snaffle_ledger::now;
use snaffle_policy::Policy;

use crate::action;

/// Judges recorded events under one policy, and keeps their sessions' state in memory.
pub trait Replay {
    /// Why an event cannot be judged.
    type Error;

    /// One that has seen no event.
    fn under(policy: Policy) -> Self;

    /// Observes and judges the next event.
    fn judge(&self, event: &Event) -> Result<Record, Self::Error>;

    /// Judges the next event from the ledger, with the facts of its time.
    fn rejudge(&self, observation: &Observation) -> Result<Record, Self::Error>;

    /// The same, but observes it afresh from what the ledger has kept of it, where that is enough.
    fn observe_again(&self, observation: &Observation) -> Result<Record, Self::Error>;
}

/// Two replays that move in step.
pub struct Comparison<R> {
    old: R,
    new: R,
    /// The policies describe tools, programs and failures alike, so a stored observation stands under both.
    observe_alike: bool,
    /// How many events each session has had.
    lengths: HashMap<String, u64>,
}

/// An event whose verdict depends on the policy.
#[derive(Debug, Clone, Serialize)]
pub struct VerdictChange {
    /// The session's id.
    pub session: String,
    /// The event's index in it, from 0.
    pub index: u64,
    /// The event's type.
    #[serde(rename = "type")]
    pub hook: HookPoint,
    /// What the agent did.
    pub action: String,
    /// The verdict under the old policy.
    pub old: VerdictSummary,
    /// The verdict under the new one.
    pub new: VerdictSummary,
}

/// A verdict without its wording.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct VerdictSummary {
    /// The decision.
    pub decision: Decision,
    /// The rules that fired, each with its decision, or else `shadow` or `note`.
    pub rules: BTreeMap<String, &'static str>,
}

impl VerdictSummary {
    fn of(Record { judgement, .. }: &Record) -> Self {
        let mut rules: BTreeMap<_, _> =
            judgement.fired().map(|rule| (rule.to_owned(), "note")).collect();
        for finding in &judgement.verdict.findings {
            let is_shadow = finding.decision == Decision::Allow;
            let level = if is_shadow { "shadow" } else { finding.decision.name() };
            rules.insert(finding.rule.clone(), level);
        }
        Self { decision: judgement.verdict.decision, rules }
    }
}

impl<R: Replay> Comparison<R> {
    /// A comparison that has seen no event.
    pub fn new(old: Policy, new: Policy) -> Self {
        let observe_alike = old.observes_like(&new);
        Self { old: R::under(old), new: R::under(new), observe_alike, lengths: HashMap::new() }
    }

    /// Plays the next event.
    pub fn event(&mut self, event: &Event) -> Result<Option<VerdictChange>, R::Error> {
        // Both sides must see one time, even for an event that has none.
        let event = Event { time: Some(event.time.unwrap_or_else(now)), ..event.clone() };
        let records = [self.old.judge(&event)?, self.new.judge(&event)?];
        Ok(self.count(&records))
    }

    /// Plays the next event from the ledger.
    pub fn stored(&mut self, observation: &Observation) -> Result<Option<VerdictChange>, R::Error> {
        if matches!(observation.what, Observed::Decision(_)) {
            return Ok(None);
        }
        let records = self.rejudge(observation)?;
        Ok(self.count(&records))
    }

    /// What the old and the new policy make of the next event from the ledger.
    pub(crate) fn rejudge(&self, observation: &Observation) -> Result<[Record; 2], R::Error> {
        let judge = if self.observe_alike { R::rejudge } else { R::observe_again };
        Ok([judge(&self.old, observation)?, judge(&self.new, observation)?])
    }

    /// How many events it has played.
    pub fn events(&self) -> u64 {
        self.lengths.values().sum()
    }

    /// How many sessions they belong to.
    pub fn sessions(&self) -> usize {
        self.lengths.len()
    }

    fn count(&mut self, [before, after]: &[Record; 2]) -> Option<VerdictChange> {
        let length = self.lengths.entry(after.observation.session.clone()).or_default();
        *length += 1;
        VerdictChange::between(before, after, *length - 1)
    }
}

impl VerdictChange {
    /// How two records of the event at `index` differ, if they do.
    pub(crate) fn between(before: &Record, after: &Record, index: u64) -> Option<Self> {
        let observation = &after.observation;
        let [old, new] = [before, after].map(VerdictSummary::of);
        (old != new).then(|| Self {
            session: observation.session.clone(),
            index,
            hook: observation.hook_point(),
            action: action(observation),
            old,
            new,
        })
    }
}
