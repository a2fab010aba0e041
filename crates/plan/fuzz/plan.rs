//! Any text must be read, checked and closed as a plan, quickly and without a panic.
#![no_main]

#[path = "../tests/support/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| invariants::plan(&String::from_utf8_lossy(bytes)));
