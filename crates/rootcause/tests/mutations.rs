//! Tools' output after filters, cuts and other damage.
#![cfg(test)]

#[path = "support/invariants.rs"]
mod invariants;
#[path = "../../../tests/support/mutation.rs"]
mod mutation;

use invariants::conventions;
use proptest::prelude::*;
use serde_json::Value;
use snaffle_data::SourceFile;

/// One output in each format that is read.
fn samples() -> Vec<String> {
    let source = SourceFile::new("failures", include_str!("../../../tests/cases/failures.yaml"));
    let cases: Vec<Value> = source.parse().unwrap().unwrap();
    cases.iter().map(|case| case["output"].as_str().unwrap().to_owned()).collect()
}

proptest! {
    #![proptest_config(mutation::config(1500))]

    #[test]
    fn damaged_output_is_still_traced(text in mutation::mutated(samples())) {
        invariants::output(&text);
    }
}

#[test]
fn any_two_lines_of_a_report_may_be_all_that_a_filter_keeps() {
    for sample in samples() {
        for first in sample.lines() {
            for second in sample.lines() {
                invariants::output(&format!("{first}\n{second}"));
            }
        }
    }
}

#[test]
fn jests_titles_alone_are_the_same_failure_as_its_whole_report() {
    let whole = "FAIL src/cart.test.js
  ● cart › adds tax

    expect(received).toBe(expected)
      at Object.toBe (src/cart.test.js:4:20)

  ● cart › rounds

    expect(received).toBe(expected)
";
    let kept = "FAIL src/cart.test.js\n  ● cart › adds tax\n  ● cart › rounds\n";
    assert!(conventions().read(kept).signals(&[]).failed);
    let [whole, kept] =
        [whole, kept].map(|text| conventions().read(text).failure(Some(1), &invariants::PATTERNS));
    assert_eq!(kept.tests, ["adds tax", "rounds"]);
    assert_eq!(kept.files, ["src/cart.test.js"]);
    assert!(kept.repeats(&whole, true));
}
