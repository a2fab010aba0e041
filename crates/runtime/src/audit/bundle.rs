//! Records as lines of JSON, and signed bundles of such lines.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use snaffle_engine::POLICIES;
use snaffle_ledger::{ChainedRecord, ScanOrder, digest, hex, link, now};

use super::{Break, Cause, PublicKey};
use crate::{Error, Runtime};

const FORMAT: u32 = 1;

/// One line. A bundle has a heading, records, policies and a signature, and a plain export only records.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Line<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    snaffle_bundle: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<String>,
    /// The breaks that a person had accepted, as session and position.
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted: Option<Vec<(String, u64)>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<u64>,
    /// The hash before, where that record is not in the export.
    #[serde(skip_serializing_if = "Option::is_none")]
    follows: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    record: Option<&'a RawValue>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    policy: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signature: Option<String>,
}

#[derive(Deserialize)]
struct PolicyOfRecord {
    policy: String,
}

/// What the verification of a bundle found.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Bundle {
    /// Nothing is wrong.
    pub ok: bool,
    /// When it was made, in UTC.
    pub time: Option<String>,
    /// Its sessions.
    pub sessions: u64,
    /// Their records.
    pub records: u64,
    /// Where their chains do not hold.
    pub breaks: Vec<Break>,
    /// Its last line is the key's signature on all the others.
    pub is_signed: bool,
}

/// The hash of the lines so far, whatever their ends have become, from that of those before `line`.
fn sealed(before: [u8; 32], line: &[u8]) -> [u8; 32] {
    digest([b"snaffle bundle", &before[..], line])
}

impl Runtime {
    /// Writes each record of `sessions`, or with none given, of all, as a line with its place and hash.
    ///
    /// A bundle also has their policies and a signature. It is refused if they do not verify.
    pub fn export<E: From<Error> + From<io::Error>>(
        &self,
        sessions: &[String],
        as_bundle: bool,
        out: &mut dyn Write,
    ) -> Result<(), E> {
        let mut seal = [0; 32];
        let mut write = |line: Line| {
            let text = serde_json::to_vec(&line)?;
            seal = sealed(seal, &text);
            out.write_all(&text).and_then(|()| out.write_all(b"\n"))
        };
        let length = |session| self.archive(|archive| archive.length(session));
        if let Some(unknown) = sessions.iter().find(|session| matches!(length(session), Ok(0))) {
            return Err(Error::NoSession(unknown.clone()).into());
        }
        // `None` stands for all sessions.
        let mut scopes: BTreeSet<_> = sessions.iter().map(|session| Some(&**session)).collect();
        if scopes.is_empty() {
            scopes.insert(None);
        }
        if as_bundle {
            write(self.heading(&scopes)?)?;
        }
        let mut policies = BTreeSet::new();
        // The hash of each pruned session's last record, which its next one follows.
        let mut anchors = HashMap::new();
        let mut write_link = |link: ChainedRecord| -> Result<(), E> {
            let ChainedRecord { position, body, .. } = link;
            let session = link.session.to_owned();
            if link.is_pruned() {
                anchors.insert(session, hex(link.hash));
                return Ok(());
            }
            if as_bundle && let Ok(PolicyOfRecord { policy }) = serde_json::from_slice(body) {
                policies.insert(policy);
            }
            let Ok(record) = serde_json::from_slice(body) else {
                return Err(Error::Damaged { session, position }.into());
            };
            Ok(write(Line {
                follows: anchors.remove(&session),
                session: Some(session),
                position: Some(position),
                hash: Some(hex(link.hash)),
                record,
                ..Line::default()
            })?)
        };
        let mut written = Ok(());
        for scope in scopes {
            let order = scope
                .map_or(ScanOrder::ByArrival, |session| ScanOrder::Within(session, 0, u64::MAX));
            self.archive(|archive| {
                archive.ledger.scan_all(order, &mut |link| {
                    if written.is_ok() {
                        written = write_link(link);
                    }
                })
            })?;
        }
        written?;
        for hash in policies {
            let text = self.archive(|archive| archive.ledger.keyed_value(POLICIES, &hash))?;
            if let Some(policy) = text.as_deref().and_then(|text| serde_json::from_str(text).ok()) {
                write(Line { hash: Some(hash), policy, ..Line::default() })?;
            }
        }
        if as_bundle {
            let last = Line { signature: Some(self.key()?.sign(&seal)), ..Line::default() };
            writeln!(out, "{}", serde_json::to_string(&last).map_err(io::Error::from)?)?;
        }
        Ok(())
    }

    /// A bundle's first line. It fails unless its sessions verify.
    fn heading(&self, scopes: &BTreeSet<Option<&str>>) -> Result<Line<'_>, Error> {
        let audits = scopes.iter().map(|session| self.verify(*session, &[]));
        let audits = audits.collect::<Result<Vec<_>, _>>()?;
        if audits.iter().any(|audit| !audit.ok) {
            return Err(Error::Unverified);
        }
        let accepted = audits.into_iter().flat_map(|audit| audit.chains.accepted);
        let accepted = Some(accepted.map(|at| (at.session, at.position)).collect());
        let time = Some(snaffle_evolution::moment(now()));
        Ok(Line { snaffle_bundle: Some(FORMAT), time, accepted, ..Line::default() })
    }
}

/// Whether a file that starts with `line` is a bundle.
pub fn is_bundle(line: &[u8]) -> bool {
    snaffle_event::parse_json::<serde_json::Value>(line)
        .is_ok_and(|line| !line["snaffle_bundle"].is_null())
}

/// Checks a bundle against any of `keys`. It needs no ledger.
pub fn verify_bundle(bundle: impl BufRead, keys: &[PublicKey]) -> io::Result<Bundle> {
    let mut found = Bundle::default();
    let mut seal = [0; 32];
    let mut accepted = Vec::new();
    // Each session's latest position and hash.
    let mut chains = HashMap::<String, (u64, String)>::new();
    for (number, text) in bundle.lines().enumerate() {
        let text = text?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            continue;
        }
        let unreadable = |cause: String| io::Error::other(format!("line {}: {cause}", number + 1));
        let line: Line =
            serde_json::from_str(text).map_err(|error| unreadable(error.to_string()))?;
        if let Some(format) = line.snaffle_bundle.filter(|format| *format > FORMAT) {
            return Err(unreadable(format!("it has format {format}, from a newer Snaffle")));
        }
        found.is_signed = line
            .signature
            .is_some_and(|signature| keys.iter().any(|key| key.has_signed(&seal, &signature)));
        seal = sealed(seal, text.as_bytes());
        found.time = found.time.or(line.time);
        accepted.extend(line.accepted.into_iter().flatten());
        let Some((session, position)) = line.session.zip(line.position) else { continue };
        let Some((hash, record)) = line.hash.zip(line.record) else { continue };
        let start = line.follows.map(|hash| (position.saturating_sub(1), hash)).unwrap_or_default();
        let (last, previous) =
            chains.insert(session.clone(), (position, hash.clone())).unwrap_or(start);
        let previous = snaffle_ledger::unhex(&previous).unwrap_or_default();
        let expected = hex(&link(&previous, &session, position, record.get().as_bytes()));
        let is_next = position == last + 1;
        if (!is_next || expected != hash) && !accepted.contains(&(session.clone(), last + 1)) {
            let cause = if is_next { Cause::Altered } else { Cause::Missing };
            found.breaks.push(Break { session, position: last + 1, cause });
        }
        found.records += 1;
    }
    let ok = found.is_signed && found.breaks.is_empty();
    Ok(Bundle { ok, sessions: chains.len() as u64, ..found })
}
