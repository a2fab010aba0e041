//! The shell reader against real Bash. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a longer or another run.
#![cfg(test)]
#![cfg(unix)]

#[path = "support/analysis.rs"]
mod analysis;
#[path = "support/bash.rs"]
mod bash;
#[path = "support/grammar.rs"]
mod grammar;

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner, contextualize_config};

#[test]
fn each_call_that_bash_makes_is_among_the_effects() {
    let config = Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let tallies = RefCell::new(Vec::new());
    let choices = prop::collection::vec(any::<u8>(), 20..160);
    let result = TestRunner::new(contextualize_config(config)).run(&choices, |choices| {
        let tally = bash::compare(&grammar::command(&choices)).map_err(TestCaseError::fail)?;
        tallies.borrow_mut().push(tally);
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(difference, _)) = &result {
        panic!("{difference}");
    }
    result.unwrap();

    // Calling everything unreadable or unknown would pass the comparison too.
    let tallies = tallies.into_inner();
    let readable = tallies.iter().filter(|tally| tally.is_readable).count();
    let calls: usize = tallies.iter().map(|tally| tally.calls).sum();
    let exact: usize = tallies.iter().map(|tally| tally.exact).sum();
    let summary =
        format!("{readable} of {} readable, {exact} of {calls} calls exact", tallies.len());
    eprintln!("{summary}");
    assert!(readable * 100 >= tallies.len() * 90, "{summary}");
    assert!(calls >= tallies.len() * 3 && exact * 100 >= calls * 75, "{summary}");
}
