//! Any output of a tool must come out as a failure, quickly and without a panic.
#![no_main]

#[path = "../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::output(&String::from_utf8_lossy(bytes)));
