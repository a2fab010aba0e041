//! Any text must come out as effects, quickly and without a panic. The text is never run.
#![no_main]

#[path = "../tests/support/analysis.rs"]
mod analysis;
#[path = "../tests/support/readers.rs"]
mod readers;

// The fuzzer's own hook aborts at any panic, even one of the shell grammar's that analysis catches.
// Without it, only a panic that escapes is a crash.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |text: &str| {
    for effect in readers::read(text) {
        let is_normal = |path: &str| !path.split('/').any(|part| part == "..");
        assert!(effect.path.as_deref().is_none_or(is_normal), "{effect:?}");
    }
});
