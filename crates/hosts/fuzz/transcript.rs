//! Any lines must come out as events or as none, without a panic.
#![no_main]

#[expect(dead_code, reason = "the other target uses the rest")]
#[path = "../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::transcript(&String::from_utf8_lossy(bytes)));
