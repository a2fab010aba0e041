//! The binary encoding, and values that stay encoded until first use.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// Encodes `value` in the binary form. Only the build that wrote the bytes may read them.
#[expect(clippy::expect_used, reason = "only sequences of unknown length fail, and we have none")]
pub fn pack<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).expect("data types encode")
}

/// Decodes what [`pack`] wrote.
pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

/// A value that is decoded on first use, so that a hook call pays only for what its event touches.
///
/// Invariant: the bytes came from [`pack`] in this build. Whoever stores them checks that on load.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Packed<T> {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    value: OnceLock<Box<T>>,
}

impl<T: Serialize> From<T> for Packed<T> {
    fn from(value: T) -> Self {
        Self { bytes: pack(&value), value: OnceLock::from(Box::new(value)) }
    }
}

impl<T: DeserializeOwned> Deref for Packed<T> {
    type Target = T;

    #[expect(clippy::expect_used, reason = "see the type's invariant")]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| unpack(&self.bytes).expect("bytes packed by this build"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::List;

    #[test]
    fn a_value_is_decoded_only_when_used() {
        let bytes = pack(&Packed::from(List(vec!["a".to_owned()])));
        let packed: Packed<List<String>> = unpack(&bytes).unwrap();
        assert!(packed.value.get().is_none());
        assert!(packed.has("a"));
    }
}
