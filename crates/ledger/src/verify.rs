//! Holds the records against their hashes, and both against the heads.

use std::collections::HashMap;

use serde::Serialize;

use crate::heads::{Claim, Head, SIGNED_EVERY};
use crate::{ChainedRecord, Ledger, PublicKey, Result, ScanOrder, digest, link};

/// What [`Ledger::verify`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Verification {
    /// How many sessions have records.
    pub sessions: u64,
    /// How many records were read.
    pub records: u64,
    /// How many of them come after the last signature of their session.
    pub unsigned: u64,
    /// How many records have been pruned.
    pub pruned: u64,
    /// Where each stretch that does not hold begins.
    pub breaks: Vec<Break>,
    /// The breaks that a person has accepted.
    pub accepted: Vec<Break>,
}

/// A place at which a chain does not hold.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Break {
    /// The session's id.
    pub session: String,
    /// The position in it, from 1.
    pub position: u64,
    /// What is wrong there.
    pub cause: Cause,
}

/// How a chain does not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "each one's message says what it means")]
pub enum Cause {
    #[error("it does not match its hash, so it was edited, moved or put in")]
    Altered,
    #[error("it is missing")]
    Missing,
    #[error("another record was written here, so the chain was computed again")]
    Replaced,
    #[error("no head names it, so it was put in, or the heads are incomplete")]
    Inserted,
    #[error("its head lacks this key's signature")]
    Unsigned,
    #[error("the session is cut off here")]
    Cut,
    #[error("the whole session is missing")]
    Removed,
}

impl Cause {
    /// What is signed when a person accepts it. A cut shows as `Replaced` once the session goes on, so those are alike.
    fn kind(self) -> [u8; 32] {
        digest([match self {
            Self::Replaced | Self::Cut | Self::Removed => &b"lost"[..],
            Self::Altered => b"altered",
            Self::Missing => b"missing",
            Self::Inserted => b"inserted",
            Self::Unsigned => b"unsigned",
        }])
    }
}

/// One session's chain, as far as it has been followed.
struct Verifier<'a> {
    session: String,
    heads: Vec<Head>,
    keys: &'a [PublicKey],
    position: u64,
    hash: Vec<u8>,
    unsigned: u64,
    /// What was wrong with the record before.
    fault: Option<Cause>,
}

impl<'a> Verifier<'a> {
    fn new(session: String, heads: Vec<Head>, keys: &'a [PublicKey]) -> Self {
        Self { session, heads, keys, position: 0, hash: Vec::new(), unsigned: 0, fault: None }
    }

    fn heads_at(&self, position: u64, claim: Claim) -> impl Iterator<Item = &Head> {
        let from = &self.heads[self.heads.partition_point(|head| head.position < position)..];
        from.iter()
            .take_while(move |head| head.position == position)
            .filter(move |head| head.claim == claim)
    }

    fn has_signed(&self, claim: Claim, position: u64, hash: &[u8]) -> bool {
        self.heads_at(position, claim).any(|head| head.is_signed(&self.session, hash, self.keys))
    }

    fn follow(&mut self, record: ChainedRecord, must_be_signed: bool, result: &mut Verification) {
        let ChainedRecord { position, hash, .. } = record;
        let claim = if record.is_pruned() { Claim::Pruned } else { Claim::Offered };
        let is_signed = self.has_signed(claim, position, hash);
        let is_anchor = record.is_pruned() && is_signed && self.position == 0;
        let fault = if is_anchor {
            None
        } else if position != self.position + 1 {
            Some(Cause::Missing)
        } else if link(&self.hash, &self.session, position, record.body) != hash {
            Some(Cause::Altered)
        } else if self.heads_at(position, Claim::Confirmed).any(|head| !head.is_of(hash)) {
            Some(Cause::Replaced)
        } else if !self.heads_at(position, Claim::Offered).any(|head| head.is_of(hash)) {
            Some(Cause::Inserted)
        } else {
            (!is_signed && (must_be_signed || position % SIGNED_EVERY == 1))
                .then_some(Cause::Unsigned)
        };
        // A run of records with the same fault is one break, unless each is damaged by itself.
        let is_new = self.fault != fault || matches!(fault, Some(Cause::Missing | Cause::Altered));
        if is_new && let Some(cause) = fault {
            self.report(cause, result);
        }
        if is_anchor {
            result.pruned += position;
        } else {
            result.records += 1;
        }
        // Under a wrong key every signature fails, which is one fault.
        let stays = self.fault.filter(|fault| *fault == Cause::Unsigned && !is_signed);
        self.unsigned = if is_signed { 0 } else { self.unsigned + 1 };
        self.position = position;
        self.hash = hash.to_vec();
        self.fault = fault.or(stays);
    }

    fn report(&self, cause: Cause, result: &mut Verification) {
        let position = self.position + 1;
        let is_accepted = self.has_signed(Claim::Accepted, position, &cause.kind());
        let list = if is_accepted { &mut result.accepted } else { &mut result.breaks };
        list.push(Break { session: self.session.clone(), position, cause });
    }

    fn end(self, result: &mut Verification) {
        result.unsigned += self.unsigned;
        let has_more = self.heads.iter().any(|head| {
            matches!(head.claim, Claim::Confirmed | Claim::Pruned) && head.position > self.position
        });
        if has_more && self.fault != Some(Cause::Replaced) {
            self.report(if self.position == 0 { Cause::Removed } else { Cause::Cut }, result);
        }
    }
}

impl Ledger {
    /// Checks every chain, or one `session`'s, while others may go on writing.
    ///
    /// `visit` sees each record, and says whether its head must be signed. `then` runs on the same state of the ledger.
    pub fn verify<T>(
        &self,
        session: Option<&str>,
        keys: &[PublicKey],
        visit: &mut dyn FnMut(ChainedRecord) -> bool,
        then: impl FnOnce() -> Result<T>,
    ) -> Result<(Verification, T)> {
        // Confirmations count if they came before the records were read, and offers if they came at all.
        let lengths = self.heads.lengths()?;
        self.as_of_now(|| {
            let mut heads: HashMap<_, _> =
                self.heads.read(&lengths, |own| session.is_none_or(|wanted| wanted == own))?;
            let mut result = Verification::default();
            let mut chain: Option<Verifier> = None;
            let mut is_counted = false;
            let order =
                session.map_or(ScanOrder::BySession, |only| ScanOrder::Within(only, 0, u64::MAX));
            self.scan_all(order, &mut |record| {
                if let Some(ended) = chain.take_if(|chain| chain.session != record.session) {
                    ended.end(&mut result);
                    is_counted = false;
                }
                let chain = chain.get_or_insert_with(|| {
                    let heads = heads.remove(record.session).unwrap_or_default();
                    Verifier::new(record.session.to_owned(), heads, keys)
                });
                if !is_counted && !record.is_pruned() {
                    result.sessions += 1;
                    is_counted = true;
                }
                chain.follow(record, visit(record), &mut result);
            })?;
            let absent =
                heads.into_iter().map(|(session, heads)| Verifier::new(session, heads, keys));
            chain.into_iter().chain(absent).for_each(|chain| chain.end(&mut result));
            for list in [&mut result.breaks, &mut result.accepted] {
                list.sort_by(|a, b| (&a.session, a.position).cmp(&(&b.session, b.position)));
            }
            Ok((result, then()?))
        })
    }

    /// Signs that a person knows of this break. It is listed from now on, and fails no verification.
    pub fn accept(&mut self, at: &Break) -> Result<()> {
        self.heads.write(Claim::Accepted, &at.session, at.position, &at.cause.kind())
    }
}
