//! What people say about findings and about the policy, which no event from an agent can.

use serde_json::{Map, Value};
use snaffle_engine::secrets::{Scope, redact};
use snaffle_engine::{Judgement, Observation, Observed, Record, Review, Stamp};
use snaffle_event::text::one_line;

use super::{Address, Runtime};
use crate::Error;

const MAX_REASON_BYTES: usize = 1000;
/// The session whose chain holds the decisions on proposals.
const DECISIONS: &str = "snaffle:decisions";

/// A person's words as they are kept.
pub(crate) fn kept(text: &str) -> String {
    one_line(&redact(text, Scope::Likely), MAX_REASON_BYTES)
}

impl Runtime {
    /// Marks a finding of the event at `index`, from 0, as wrong, or takes that back. Gives the rule.
    ///
    /// Without a `rule`, it is the strictest finding.
    pub fn mark_wrong(
        &self,
        session: &str,
        index: u64,
        rule: Option<&str>,
        by: &str,
        is_wrong: bool,
    ) -> Result<String, Error> {
        let position = index.saturating_add(1);
        let missing = || Error::NoFinding { session: session.to_owned(), index };
        self.course(session)?;
        let Record { observation, judgement, .. } =
            self.record(session, position)?.ok_or_else(missing)?;
        let mut findings = observation.new_findings(&judgement.verdict);
        let rule = findings
            .find(|finding| rule.is_none_or(|rule| finding.rule == rule))
            .ok_or_else(missing)?
            .rule
            .clone();
        let review = Review {
            rule: rule.clone(),
            finding: Stamp::of(&observation, position),
            by: kept(by),
            is_wrong,
        };
        let decided = self.store(session)?.process(Address::main(session), |state, _| {
            self.judge.by_person(session, Observed::Review(review), state)
        })?;
        self.announce(&decided);
        Ok(rule)
    }

    /// Records what `decide` gives. No other decision is made while it runs.
    pub(crate) fn record_decision(
        &self,
        time: i64,
        decide: impl FnOnce() -> Result<Map<String, Value>, Error>,
    ) -> Result<(), Error> {
        let decided = self.store(DECISIONS)?.process(Address::main(DECISIONS), |state, _| {
            let observation = Observation {
                session: DECISIONS.into(),
                time,
                what: Observed::Decision(decide()?),
                ..Observation::default()
            };
            Ok::<_, Error>(Record {
                id: crate::audit::record_id(DECISIONS, state.events() + 1),
                parent: None,
                policy: String::new(),
                observation: observation.into(),
                judgement: Judgement::default(),
            })
        })?;
        self.announce(&decided);
        Ok(())
    }
}
