//! The Ed25519 key that signs heads and bundles.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::str::FromStr;
use std::{fmt, fs};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};

use crate::{Ledger, Result, append_private, hex, in_file, private};

/// The secret half. Its file holds 32 bytes in hexadecimal.
pub struct Key(SigningKey);

/// The public half, which is written the same way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

fn bytes<const N: usize>(text: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    hex::decode_to_slice(text.trim_start_matches('\u{feff}').trim(), &mut bytes).ok()?;
    Some(bytes)
}

impl Key {
    /// The key in `file`.
    pub fn read(file: &Path) -> Result<Self> {
        let seed = bytes(&fs::read_to_string(file).map_err(in_file(file))?);
        let seed =
            seed.ok_or_else(|| in_file(file)(io::Error::other("a key is 64 hexadecimal digits")))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    /// The same, or a new one if there is no such file. Of several who make one at once, all get the first.
    pub fn read_or_make(file: &Path) -> Result<Self> {
        let make = || {
            let mut seed = [0; 32];
            getrandom::fill(&mut seed).map_err(|error| io::Error::other(error.to_string()))?;
            let new = private::prepare(file, format!("{}\n", hex(&seed)).as_bytes())?;
            new.as_file().sync_all()?;
            match new.persist_noclobber(file) {
                Err(taken) if taken.error.kind() != ErrorKind::AlreadyExists => Err(taken.error),
                _ => Ok(()),
            }
        };
        if !file.exists() {
            make().map_err(in_file(file))?;
        }
        Self::read(file)
    }

    /// What others check its signatures with.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    /// Its signature on `message`, in hexadecimal.
    pub fn sign(&self, message: &[u8]) -> String {
        hex(&self.0.sign(message).to_bytes())
    }
}

impl PublicKey {
    /// Whether `signature` is what its secret half gives for `message`.
    pub fn has_signed(&self, message: &[u8], signature: &str) -> bool {
        bytes(signature).is_some_and(|bytes| {
            self.0.verify_strict(message, &Signature::from_bytes(&bytes)).is_ok()
        })
    }
}

impl FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let key = bytes(text).and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok());
        key.map(Self)
            .ok_or("a public key is 64 hexadecimal digits, as `snaffle audit key` prints them")
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex(self.0.as_bytes()))
    }
}

impl Ledger {
    /// The keys that its heads may be signed with: its own, and those of the backups that were restored into it.
    pub fn trusted_keys(&self) -> Result<Vec<PublicKey>> {
        let restored = fs::read_to_string(self.location.restored_keys()).unwrap_or_default();
        let mut keys: Vec<_> = restored.lines().filter_map(|line| line.parse().ok()).collect();
        if self.location.key.exists() {
            keys.push(Key::read(&self.location.key)?.public());
        }
        Ok(keys)
    }

    /// Adds the public keys in `lines` to those that are trusted.
    pub(crate) fn trust(&self, lines: &str) -> Result<()> {
        let known = self.trusted_keys()?;
        let file = self.location.restored_keys();
        for key in lines.lines().filter_map(|line| line.parse::<PublicKey>().ok()) {
            if !known.contains(&key) {
                append_private(&file)
                    .and_then(|mut keys| writeln!(keys, "{key}"))
                    .map_err(in_file(&file))?;
            }
        }
        Ok(())
    }
}
