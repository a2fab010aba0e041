//! Plays the same events under two policies, and finds the verdicts that differ.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use snaffle_engine::{Observation, Observed, Record};
use snaffle_event::{Decision, Event, HookPoint};
use snaffle_policy::Policy;

use crate::{Error, Runtime, recorded_event};

/// Two replays that move in step. Nothing is stored, and the disk is not consulted.
pub struct Comparison {
    runtimes: [Runtime; 2],
    /// A stored observation stands under both policies.
    observe_alike: bool,
    /// How many events each session has had.
    lengths: HashMap<String, u64>,
}

/// An event whose verdict depends on the policy.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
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
    pub old: Ruling,
    /// The verdict under the new one.
    pub new: Ruling,
}

/// A verdict without its wording.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Ruling {
    /// The decision.
    pub decision: Decision,
    /// The rules that fired, each with its decision, or else `shadow` or `note`.
    pub rules: BTreeMap<String, &'static str>,
}

impl Ruling {
    fn of(Record { judgement, .. }: &Record) -> Self {
        let mut rules: BTreeMap<_, _> =
            judgement.fired().map(|rule| (rule.to_owned(), "note")).collect();
        let findings = judgement.verdict.findings.iter();
        rules.extend(findings.map(|finding| {
            (
                finding.rule.clone(),
                if finding.decision == Decision::Allow {
                    "shadow"
                } else {
                    finding.decision.name()
                },
            )
        }));
        Self { decision: judgement.verdict.decision, rules }
    }
}

impl Comparison {
    /// A comparison that has seen no event.
    pub fn new(old: Policy, new: Policy) -> Self {
        Self {
            observe_alike: old.observes_like(&new),
            runtimes: [old, new]
                .map(|policy| Runtime::builder().policy(policy).replaying().build()),
            lengths: HashMap::new(),
        }
    }

    /// Plays the next event.
    pub fn event(&mut self, event: &Event) -> Result<Option<Change>, Error> {
        // Both sides must see one time, even for an event that has none.
        let event =
            Event { time: event.time.or_else(|| Some(crate::clock::now())), ..event.clone() };
        let records = self.both(|runtime| Ok(runtime.try_handle(&event, None)?.record))?;
        Ok(self.count(&records))
    }

    /// Plays the next event from the ledger.
    pub fn stored(&mut self, observation: &Observation) -> Result<Option<Change>, Error> {
        if matches!(observation.what, Observed::Decision(_)) {
            return Ok(None);
        }
        let records = self.rejudge(observation)?;
        Ok(self.count(&records))
    }

    /// What both policies make of the next event from the ledger.
    ///
    /// It keeps the facts of its time, unless the policies describe tools, programs or failures differently.
    /// Then both observe it afresh, from what the ledger kept of it.
    pub(crate) fn rejudge(&mut self, observation: &Observation) -> Result<[Record; 2], Error> {
        let json = (!self.observe_alike).then(|| recorded_event(observation)).flatten();
        match json.and_then(|json| Event::from_json(json.to_string()).ok()) {
            Some(event) => self.both(|runtime| match runtime.try_handle(&event, None) {
                Err(Error::Input(_)) => runtime.rejudge(observation),
                decided => Ok(decided?.record),
            }),
            None => self.both(|runtime| runtime.rejudge(observation)),
        }
    }

    /// How many events it has played.
    pub fn events(&self) -> u64 {
        self.lengths.values().sum()
    }

    /// How many sessions they belong to.
    pub fn sessions(&self) -> usize {
        self.lengths.len()
    }

    fn both(
        &self,
        judge: impl Fn(&Runtime) -> Result<Record, Error>,
    ) -> Result<[Record; 2], Error> {
        Ok([judge(&self.runtimes[0])?, judge(&self.runtimes[1])?])
    }

    fn count(&mut self, [before, after]: &[Record; 2]) -> Option<Change> {
        let length = self.lengths.entry(after.observation.session.clone()).or_default();
        *length += 1;
        Change::between(before, after, *length - 1)
    }
}

impl Change {
    /// How two records of the event at `index` differ, if they do.
    pub(crate) fn between(before: &Record, after: &Record, index: u64) -> Option<Self> {
        let (observation, old, new) = (&after.observation, Ruling::of(before), Ruling::of(after));
        (old != new).then(|| Self {
            session: observation.session.clone(),
            index,
            hook: observation.hook_point(),
            action: snaffle_evolution::action(observation),
            old,
            new,
        })
    }
}
