//! The hash chain that ties each record to the ones before it.

use sha2::{Digest, Sha256};

/// SHA-256 of `parts`, each preceded by its length as eight big-endian bytes.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// `bytes` in hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    hex::encode(bytes)
}

/// The bytes that [`hex()`] gives `text` for.
pub fn unhex(text: &str) -> Option<Vec<u8>> {
    hex::decode(text).ok()
}

/// A record's hash. The first record of a session has an empty `previous`.
pub fn link(previous: &[u8], session: &str, position: u64, body: &[u8]) -> [u8; 32] {
    digest([previous, session.as_bytes(), &position.to_be_bytes(), body])
}

/// A stored record with its place in the chain.
#[derive(Debug, Clone, Copy)]
pub struct ChainedRecord<'a> {
    /// Its place among all records, in the order of their arrival.
    pub id: u64,
    /// The session's id.
    pub session: &'a str,
    /// Its position in the session, from 1.
    pub position: u64,
    /// The hash of this record and all before it.
    pub hash: &'a [u8],
    /// The record itself.
    pub body: &'a [u8],
}

impl ChainedRecord<'_> {
    /// Whether it is all that is left of the session up to here.
    pub fn is_pruned(&self) -> bool {
        self.body.is_empty()
    }
}
