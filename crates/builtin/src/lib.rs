//! The policy that Snaffle ships: the repository's `constitution/`, `methodologies/` and `patterns/`.
//!
//! Start from [`policy`]. It is compiled at build time, so that a hook call parses no YAML. It has a crate
//! of its own because the runtime starts from it, and so must be able to import it.

use snaffle_policy::{Layer, Policy};

/// Names this policy, and with it the binary form that this build reads.
pub const VERSION: &str = env!("SNAFFLE_BUILT_IN");

/// [`policy`] in its binary form.
pub static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/policy.bin"));

/// The policy that applies when there are no files.
pub fn policy() -> Policy {
    decode(PACKED)
}

/// Its files, for compiling others on top of them.
pub fn layer() -> Layer {
    decode(include_bytes!(concat!(env!("OUT_DIR"), "/layer.bin")))
}

#[expect(clippy::expect_used, reason = "the build script packed these bytes from the same types")]
fn decode<T: serde::de::DeserializeOwned>(bytes: &'static [u8]) -> T {
    snaffle_data::unpack(bytes).expect("the built-in policy decodes")
}
