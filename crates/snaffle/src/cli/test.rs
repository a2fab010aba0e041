//! `snaffle test`.

use std::io::Write;

use serde_json::json;

use super::Outcome;
use super::check::Options;
use super::output::{self, BOLD, printable};

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let (count, failures) = snaffle::run_examples(&options.policy.compile()?);
    let passed = count - failures.len();
    if options.json {
        output::json(
            out,
            &json!({ "ok": failures.is_empty(), "passed": passed, "failures": failures }),
        )?;
    } else {
        for failure in &failures {
            writeln!(
                out,
                "{BOLD}{}{BOLD:#}: {}\n  {}\n",
                printable(&failure.subject),
                printable(&failure.problem),
                failure.example
            )?;
        }
        writeln!(out, "examples: {passed} passed, {} failed", failures.len())?;
    }
    Ok(failures.is_empty())
}
