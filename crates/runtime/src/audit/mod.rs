//! Proves what the ledger holds, and hands it on.
//!
//! Start from [`Runtime::verify`], [`Runtime::receipt`] and [`Runtime::export`]. Each opens a connection of its own,
//! so that no agent waits for it.

pub mod aura;
mod bundle;
mod comparison;
#[cfg(feature = "otlp")]
pub mod otlp;
mod pruning;
mod receipt;
mod upkeep;

use std::cell::RefCell;
use std::collections::BTreeSet;

pub use bundle::{Bundle, is_bundle, verify_bundle};
pub use comparison::compare;
pub use pruning::Pruned;
pub use receipt::{Conformance, NotedEvent, Phases, PolicyUse, Receipt, RuleUse, Visit};
use serde::Serialize;
use snaffle_engine::{Note, POLICIES, Record};
use snaffle_event::Position;
use snaffle_evolution::{Archive, RecordFilter, Tally};
use snaffle_ledger::Key;
pub use snaffle_ledger::{Break, Cause, PublicKey, Verification};
pub use upkeep::Restored;

use crate::policies::text_digest;
use crate::{Error, Runtime};

/// What a verification found.
#[derive(Debug, Clone, Serialize)]
pub struct LedgerAudit {
    /// Nothing is wrong.
    pub ok: bool,
    /// The chains.
    #[serde(flatten)]
    pub chains: Verification,
    /// The report's counters equal a recount. It is not tried for one session.
    pub counts_agree: Option<bool>,
    /// The hashes of the policies whose stored text is not what the records say.
    pub altered_policies: Vec<String>,
}

/// The digest of the policy's text, if the session opens under that policy here or changes to it.
fn policy_digest(record: &Record) -> Option<&String> {
    let mut notes = record.judgement.notes.iter();
    notes.find_map(|note| if let Note::Policy { digest, .. } = note { Some(digest) } else { None })
}

impl Runtime {
    fn key(&self) -> Result<Key, Error> {
        let mut open = self.open_ledger()?;
        let file = open.opening.location.key.clone();
        open.read(|_| Key::read_or_make(&file))
    }

    /// The key that checks this ledger's signatures.
    pub fn public_key(&self) -> Result<PublicKey, Error> {
        Ok(self.key()?.public())
    }

    /// Checks the whole ledger, or one `session`, against `keys`, or with none given, against the ledger's own.
    pub fn verify(&self, session: Option<&str>, keys: &[PublicKey]) -> Result<LedgerAudit, Error> {
        self.open_ledger()?.read(|ledger| {
            let keys = if keys.is_empty() { ledger.trusted_keys()? } else { keys.to_vec() };
            let all = RecordFilter::default();
            let recount = RefCell::new(Tally::default());
            // Each policy's hash, with the digest that the records give for its text.
            let policies = RefCell::new(BTreeSet::new());
            let mut visit = |link: snaffle_ledger::ChainedRecord| {
                let Ok(record) = serde_json::from_slice::<Record>(link.body) else { return false };
                recount.borrow_mut().add_record(&record, Position(link.position), &all);
                if let Some(digest) = policy_digest(&record) {
                    policies.borrow_mut().insert((record.policy.clone(), digest.clone()));
                }
                record.is_milestone()
            };
            // This runs after the last record, and sees the ledger as they did.
            let compare = || {
                let mut altered = Vec::new();
                for (hash, digest) in policies.take() {
                    if ledger.keyed_value(POLICIES, &hash)?.as_deref().map(text_digest)
                        != Some(digest)
                    {
                        altered.push(hash);
                    }
                }
                let counts_agree = match session {
                    None => Some(Archive { ledger }.tally(&all)? == recount.take()),
                    Some(_) => None,
                };
                Ok((counts_agree, altered))
            };
            let (chains, (counts_agree, altered_policies)) =
                ledger.verify(session, &keys, &mut visit, compare)?;
            let ok = chains.breaks.is_empty()
                && counts_agree != Some(false)
                && altered_policies.is_empty();
            Ok(LedgerAudit { ok, chains, counts_agree, altered_policies })
        })
    }

    /// Signs that a person knows of these breaks, which from now on are listed and fail no verification.
    pub fn accept(&self, breaks: &[Break]) -> Result<(), Error> {
        self.open_ledger()?.read(|ledger| breaks.iter().try_for_each(|at| ledger.accept(at)))
    }
}
