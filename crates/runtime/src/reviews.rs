//! What people say about findings and about the policy, which no event from an agent can.

use serde_json::{Map, Value};
use snaffle_engine::{Judgement, Observation, Observed, Record, Review, Stamp};

use crate::people::sanitized;
use crate::sender::Sender;
use crate::store::{Address, record_id};
use crate::{Error, Runtime};

/// The session whose chain holds the decisions on proposals.
const DECISIONS: &str = "snaffle:decisions";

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
        let finding = findings.find(|finding| rule.is_none_or(|rule| finding.rule == rule));
        let rule = finding.ok_or_else(missing)?.rule.clone();
        let finding = Stamp::of(&observation, position);
        let review = Review { rule: rule.clone(), finding, by: sanitized(by), is_wrong };
        self.record_statement(&Sender::new(session, None), Observed::Review(review), |_| Ok(()))?;
        Ok(rule)
    }

    /// Records what `decide` gives. No other decision is made while it runs.
    pub(crate) fn record_decision(
        &self,
        time: i64,
        decide: impl FnOnce() -> Result<Map<String, Value>, Error>,
    ) -> Result<(), Error> {
        let mut store = self.store(DECISIONS)?;
        let mut transaction = store.begin(Address::main(DECISIONS))?;
        let record = decide().map(|fields| {
            let what = Observed::Decision(fields);
            let observation =
                Observation { session: DECISIONS.into(), time, what, ..Observation::default() };
            Record {
                id: record_id(DECISIONS, transaction.state().events() + 1),
                parent: None,
                policy: String::new(),
                observation: observation.into(),
                judgement: Judgement::default(),
            }
        });
        let decided = transaction.finish(record)?;
        drop(store);
        self.announce(&decided);
        Ok(())
    }
}
