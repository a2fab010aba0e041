//! Each call that Bash makes must be among the effects. The bytes only choose from a grammar of commands
//! made of stub programs, so the fuzzer's own text is never run.
#![no_main]

#[path = "../tests/support/analysis.rs"]
mod analysis;
#[path = "../tests/support/bash.rs"]
#[expect(dead_code, reason = "only the property test counts calls")]
mod bash;
#[path = "../tests/support/grammar.rs"]
mod grammar;

// The fuzzer's own hook would abort at a panic of the shell grammar's that analysis catches.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |choices: &[u8]| {
    if let Err(difference) = bash::compare(&grammar::command(choices)) {
        panic!("{difference}");
    }
});
