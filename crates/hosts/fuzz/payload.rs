//! Any payload must get an answer from every host, without a panic.
#![no_main]

#[expect(dead_code, reason = "the other target uses the rest")]
#[path = "../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::payload(bytes));
