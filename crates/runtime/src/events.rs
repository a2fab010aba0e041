//! An event's way through a runtime that records here, from its arrival to its commit.

use std::time::Instant;

use snaffle_engine::{Cleaning, DueCheck, Record};
use snaffle_event::{Event, EventBody, Person, Verdict};
use snaffle_ledger::{Deadline, PATIENCE};

use crate::store::{Address, Transaction};
use crate::{Decided, Error, Runtime};

/// What has come of one transaction on an event.
#[expect(clippy::large_enum_variant, reason = "it is matched at once, and never stored")]
pub(crate) enum Attempt {
    Decided(Decided),
    /// Nothing was stored. These checks have to run first, with no lock held.
    ChecksDue(Vec<DueCheck>),
}

impl Runtime {
    /// Judges `event`, or says why it could not be judged and stored.
    ///
    /// An event whose idempotency `key` the session's ledger already holds is not recorded again.
    pub fn try_handle(&self, event: &Event, key: Option<&str>) -> Result<Decided, Error> {
        let _span = span(event).entered();
        let token = event.id_token.as_ref();
        let operator = token.map(|token| self.identities.verify(token)).transpose()?;
        let arrived = Instant::now();
        // Waiting for earlier events and for this one shares one limit.
        let mut deadline = Deadline::at(arrived + PATIENCE);
        let waiting = self.spooled();
        self.catch_up(&event.session, &waiting)?;
        let mut from_checks = None;
        let mut decided = loop {
            let mut store = self.store(&event.session)?;
            let transaction = store.begin(Address::of(event, key))?;
            let may_check = from_checks.is_none();
            let attempt = self.attempt(transaction, event, operator.as_ref(), may_check)?;
            drop((store, deadline));
            match attempt {
                Attempt::Decided(decided) => break decided,
                Attempt::ChecksDue(due) => from_checks = Some(self.run_checks(event, &due)?),
            }
            deadline = Deadline::at(Instant::now() + PATIENCE);
        };
        if let Some(from_checks) = from_checks {
            add_remarks(&mut decided.record.judgement.verdict, from_checks);
        }
        let decided = self.conclude(event, decided);
        self.catch_up_others(&waiting, arrived);
        Ok(decided)
    }

    /// Observes, decides and commits.
    pub(crate) fn attempt(
        &self,
        mut transaction: Transaction,
        event: &Event,
        operator: Option<&Person>,
        may_check: bool,
    ) -> Result<Attempt, Error> {
        if let Some(record) = transaction.recorded()? {
            transaction.roll_back()?;
            return Ok(Attempt::Decided(Decided { record, is_repeat: true }));
        }
        let notices = transaction.notices();
        let state = transaction.state();
        let mut observed = match self.judge.observe(event, state) {
            Ok(observed) => observed,
            Err(error) => return transaction.roll_back().and(Err(error)),
        };
        if let Some(operator) = operator {
            observed.observation.identity.operator = Some(operator.clone());
        }
        let due = if may_check { self.judge.due_checks(&observed, state) } else { Vec::new() };
        if !due.is_empty() {
            transaction.roll_back()?;
            return Ok(Attempt::ChecksDue(due));
        }
        let record = self.judge.decide(observed, state, notices, None);
        transaction.commit(record).map(Attempt::Decided)
    }

    /// What follows once the record is committed.
    pub(crate) fn conclude(&self, event: &Event, mut decided: Decided) -> Decided {
        self.announce(&decided);
        self.tell_of_loss(event, &mut decided.record.judgement.verdict);
        clean_output(event, &mut decided.record);
        tracing::debug!(decision = %decided.record.judgement.verdict.decision, "decided");
        decided
    }

    /// Shows a new record to the observers. They may use the runtime, so no lock must be held.
    pub(crate) fn announce(&self, decided: &Decided) {
        if decided.is_repeat {
            return;
        }
        for observer in &self.observers {
            if let Err(error) = Error::catching(|| observer(&decided.record)) {
                tracing::error!(%error, "an observer failed");
            }
        }
    }
}

pub(crate) fn span(event: &Event) -> tracing::Span {
    tracing::debug_span!("event", session = event.session, hook = %event.body.hook_point())
}

/// Adds the guidance and the notices of `other`, and none of its findings.
pub(crate) fn add_remarks(verdict: &mut Verdict, other: Verdict) {
    if let Some(context) = &other.context {
        verdict.add_context(context);
    }
    verdict.notices.extend(other.notices);
}

/// The cleaned output joins the verdict only after it is stored, since the ledger keeps no whole outputs.
pub(crate) fn clean_output(event: &Event, record: &mut Record) {
    let mut cleaning = record.judgement.cleaning.clone();
    if let EventBody::ToolResult { output, .. } = &event.body
        && cleaning != Cleaning::default()
    {
        record.judgement.verdict.output = Some(cleaning.apply(output));
    }
}
