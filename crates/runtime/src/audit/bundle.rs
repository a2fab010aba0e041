//! Records as lines of JSON, and signed bundles of such lines.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use snaffle_engine::POLICIES;
use snaffle_ledger::{Order, digest, hex, link};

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

/// Hashes line after line, whatever their ends have become.
#[derive(Default)]
struct Seal([u8; 32]);

impl Seal {
    fn add(&mut self, line: &[u8]) {
        self.0 = digest([b"snaffle bundle", &self.0[..], line]);
    }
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
        let mut seal = Seal::default();
        let mut write = |line: Line| {
            let text = serde_json::to_vec(&line)?;
            seal.add(&text);
            out.write_all(&text).and_then(|()| out.write_all(b"\n"))
        };
        if let Some(unknown) = sessions
            .iter()
            .find(|session| self.store_length(session).is_ok_and(|length| length == 0))
        {
            return Err(Error::NoSession(unknown.clone()).into());
        }
        let scopes: Vec<_> = if sessions.is_empty() {
            vec![None]
        } else {
            sessions
                .iter()
                .map(|session| Some(&**session))
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        };
        if as_bundle {
            let audits = scopes
                .iter()
                .map(|session| self.verify(*session, &[]))
                .collect::<Result<Vec<_>, _>>()?;
            if audits.iter().any(|audit| !audit.ok) {
                return Err(Error::Unverified.into());
            }
            let accepted = audits
                .into_iter()
                .flat_map(|audit| audit.chains.accepted)
                .map(|at| (at.session, at.position));
            let time = Some(snaffle_evolution::moment(crate::clock::now()));
            write(Line {
                snaffle_bundle: Some(FORMAT),
                time,
                accepted: Some(accepted.collect()),
                ..Line::default()
            })?;
        }
        #[derive(Deserialize)]
        struct Under {
            policy: String,
        }
        let (mut written, mut policies, mut anchors) =
            (Ok::<_, E>(()), BTreeSet::new(), HashMap::new());
        for scope in scopes {
            let order =
                scope.map_or(Order::ByArrival, |session| Order::Within(session, 0, u64::MAX));
            self.archive(|archive| {
                archive.ledger.scan_all(order, &mut |link| {
                    let (session, position, hash) =
                        (link.session.to_owned(), link.position, Some(hex(link.hash)));
                    if link.is_pruned() {
                        anchors.insert(session, hash);
                    } else if written.is_ok() {
                        policies.extend(
                            as_bundle
                                .then(|| serde_json::from_slice(link.body).ok())
                                .flatten()
                                .map(|Under { policy }| policy),
                        );
                        written = match serde_json::from_slice(link.body) {
                            Err(_) => Err(Error::Damaged { session, position }.into()),
                            Ok(record) => {
                                let follows = anchors.remove(&session).flatten();
                                let line = Line {
                                    session: Some(session),
                                    position: Some(position),
                                    follows,
                                    hash,
                                    record,
                                    ..Line::default()
                                };
                                write(line).map_err(E::from)
                            }
                        };
                    }
                })
            })?;
        }
        written?;
        for hash in policies {
            let text = self.archive(|archive| archive.ledger.shelved(POLICIES, &hash))?;
            if let Some(policy) = text.as_deref().and_then(|text| serde_json::from_str(text).ok()) {
                write(Line { hash: Some(hash), policy, ..Line::default() })?;
            }
        }
        if as_bundle {
            let signature = Some(self.key()?.sign(&seal.0));
            writeln!(
                out,
                "{}",
                serde_json::to_string(&Line { signature, ..Line::default() })
                    .map_err(io::Error::from)?
            )?;
        }
        Ok(())
    }

    fn store_length(&self, session: &str) -> Result<u64, Error> {
        self.archive(|archive| Ok(archive.ledger.session(session, "none")?.0))
    }
}

/// Whether a file that starts with `line` is a bundle.
pub fn is_bundle(line: &[u8]) -> bool {
    snaffle_event::parse_json::<serde_json::Value>(line)
        .is_ok_and(|line| !line["snaffle_bundle"].is_null())
}

/// Checks a bundle against any of `keys`. It needs no ledger.
pub fn verify_bundle(bundle: impl BufRead, keys: &[PublicKey]) -> io::Result<Bundle> {
    let (mut found, mut seal, mut accepted) = (Bundle::default(), Seal::default(), Vec::new());
    let mut chains = HashMap::<String, (u64, String)>::new();
    for (number, text) in bundle.lines().enumerate() {
        let text = text?;
        let Some(text) =
            Some(text.trim_start_matches('\u{feff}').trim()).filter(|text| !text.is_empty())
        else {
            continue;
        };
        let unreadable = |cause: String| io::Error::other(format!("line {}: {cause}", number + 1));
        let line: Line =
            serde_json::from_str(text).map_err(|error| unreadable(error.to_string()))?;
        if let Some(format) = line.snaffle_bundle.filter(|format| *format > FORMAT) {
            return Err(unreadable(format!("it has format {format}, from a newer Snaffle")));
        }
        found.is_signed = line
            .signature
            .is_some_and(|signature| keys.iter().any(|key| key.has_signed(&seal.0, &signature)));
        seal.add(text.as_bytes());
        (found.time, _) =
            (found.time.take().or(line.time), accepted.extend(line.accepted.into_iter().flatten()));
        let Line {
            session: Some(session),
            position: Some(position),
            hash: Some(hash),
            record: Some(record),
            follows,
            ..
        } = line
        else {
            continue;
        };
        let start = follows.map(|hash| (position.saturating_sub(1), hash)).unwrap_or_default();
        let (last, previous) =
            chains.insert(session.clone(), (position, hash.clone())).unwrap_or(start);
        let expected = link(
            &snaffle_ledger::unhex(&previous).unwrap_or_default(),
            &session,
            position,
            record.get().as_bytes(),
        );
        let cause = if position != last + 1 {
            Some(Cause::Missing)
        } else {
            (hex(&expected) != hash).then_some(Cause::Altered)
        };
        let cause = cause.filter(|_| !accepted.contains(&(session.clone(), last + 1)));
        found.breaks.extend(cause.map(|cause| Break { session, position: last + 1, cause }));
        found.records += 1;
    }
    Ok(Bundle {
        ok: found.is_signed && found.breaks.is_empty(),
        sessions: chains.len() as u64,
        ..found
    })
}
