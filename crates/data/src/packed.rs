//! The binary encoding, and values that stay encoded until first use.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::OnceLock;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    /// The buffer being decoded. Serde gives a value no way to share it, and copying from it would
    /// cost a cold process more than all the decoding.
    static SOURCE: RefCell<Bytes> = const { RefCell::new(Bytes::new()) };
}

/// Encodes `value` in the binary form. Only the build that wrote the bytes may read them.
#[expect(clippy::expect_used, reason = "only sequences of unknown length fail, and we have none")]
pub fn pack<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).expect("data types encode")
}

/// Whether both have the same binary form, which compares types that hold a [`Packed`] or a regex.
pub fn same<T: Serialize>(a: &T, b: &T) -> bool {
    pack(a) == pack(b)
}

/// Decodes what [`pack`] wrote. Each [`Packed`] in the result shares `bytes`.
pub fn unpack<T: DeserializeOwned>(bytes: impl Into<Bytes>) -> Option<T> {
    let bytes = bytes.into();
    let outer = SOURCE.replace(bytes.clone());
    let value = postcard::from_bytes(&bytes).ok();
    SOURCE.set(outer);
    value
}

/// A value that is decoded on first use, so that a hook call pays only for what its event touches.
///
/// Invariant: the bytes came from [`pack`] in this build. Whoever stores them checks that on load.
#[derive(Debug, Clone)]
pub struct Packed<T> {
    bytes: Bytes,
    value: OnceLock<Box<T>>,
}

impl<T> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes)
    }
}

impl<'de, T> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let part = <&[u8]>::deserialize(deserializer)?;
        let share = |source: &Bytes| {
            let is_inside = source.as_ptr_range().contains(&part.as_ptr());
            if is_inside { source.slice_ref(part) } else { Bytes::copy_from_slice(part) }
        };
        Ok(Self { bytes: SOURCE.with_borrow(share), value: OnceLock::new() })
    }
}

impl<T: Serialize> From<T> for Packed<T> {
    fn from(value: T) -> Self {
        Self { bytes: pack(&value).into(), value: OnceLock::from(Box::new(value)) }
    }
}

impl<T: DeserializeOwned> Deref for Packed<T> {
    type Target = T;

    #[expect(clippy::expect_used, reason = "see the type's invariant")]
    fn deref(&self) -> &T {
        self.value.get_or_init(|| unpack(self.bytes.clone()).expect("bytes packed by this build"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::List;

    #[test]
    fn a_value_shares_its_buffer_and_is_decoded_only_when_used() {
        let bytes = Bytes::from(pack(&Packed::from(List(vec!["a".to_owned()]))));
        let packed: Packed<List<String>> = unpack(bytes.clone()).unwrap();
        assert!(
            packed.value.get().is_none() && bytes.as_ptr_range().contains(&packed.bytes.as_ptr())
        );
        assert!(packed.has("a"));
    }
}
