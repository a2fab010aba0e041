//! Reads a check's output for signals of a pass or a failure, for when its exit status is hidden.

use snaffle_data::Regex;

use crate::RunnerMarks;
use crate::lines::contains_any;

/// What a check's output shows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OutputSignals {
    /// A runner's summary says that something failed.
    pub failed: bool,
    /// There is a diagnostic, an exception or a failed test, which a passing run can also log.
    pub errors: bool,
    /// A runner's summary says that tests or lints passed.
    pub passed: bool,
    /// A build tool says that it finished.
    pub built: bool,
    /// A runner says that it found no test to run.
    pub empty: bool,
}

const MAX_SUMMARY_BYTES: usize = 400;

/// A tally such as `2 failed`, set off as in a summary line and not as in a sentence.
static TALLY: Regex = Regex::literal(
    r"(?:^|[,;:=|(✖] ?|Found) *(\d+) (?:tests? )?(fail(?:ed|ing|ures?)?|errors?|issues?|pass(?:ed|ing)?|successful)(?:$|[,.;:)]| in | [|(=])",
);
/// The other order: `# fail 2`, `Failures: 2`, and an exit status that the command echoed.
static LABELLED: Regex = Regex::literal(
    r"(?i)(?:^[#ℹ] (fail|pass)|(failures|errors):|^(exit|rc)[ _]?(?:code|status)?[:=]?) ?(\d+)(?:$|,)",
);

impl OutputSignals {
    pub(crate) fn read<'a>(
        lines: impl Iterator<Item = &'a str>,
        errors: bool,
        marks: &RunnerMarks,
    ) -> Self {
        let mut signals = Self { errors, ..Self::default() };
        let mut has_tests = false;
        for line in lines.map(str::trim).filter(|line| line.len() < MAX_SUMMARY_BYTES) {
            signals.failed |= marks.failed.has(line);
            signals.passed |= marks.passed.has(line);
            signals.built |= marks.built.has(line);
            signals.empty |= marks.no_tests.has(line);
            // Runners that go through several packages say of each whether it had tests.
            has_tests |= (line.starts_with("ok  \t") && !marks.no_tests.has(line))
                || line.ends_with("... ok")
                || line.rsplit(" passed").skip(1).any(|before| !before.ends_with(" 0"));
            if line.len() < 160 && line.contains(|c: char| c.is_ascii_digit()) {
                signals.read_tallies(line);
            }
        }
        signals.empty &= !has_tests && !signals.errors;
        signals
    }

    fn read_tallies(&mut self, line: &str) {
        let lower = line.to_ascii_lowercase();
        if !contains_any(&lower, &["fail", "error", "issue", "pass", "success", "exit", "rc="]) {
            return;
        }
        let mut at = 0;
        while let Some(tally) = TALLY.captures_at(line, at) {
            let is_zero = &tally[1] == "0";
            let word = &tally[2];
            let is_good = word.starts_with("pass") || word == "successful";
            self.failed |= !is_zero && !is_good;
            self.passed |= if is_good { !is_zero } else { is_zero && word.starts_with("issue") };
            // One comma can end a tally and begin the next.
            at = tally.get(2).map_or(line.len(), |word| word.end());
        }
        for tally in LABELLED.captures_iter(line) {
            let is_zero = &tally[4] == "0";
            let is_pass = tally.get(1).is_some_and(|word| word.as_str() == "pass");
            self.failed |= !is_zero && !is_pass;
            self.passed |= if is_pass { !is_zero } else { is_zero && tally.get(3).is_some() };
        }
    }
}

#[cfg(test)]
mod tests {
    use snaffle_event::FileKinds;

    use super::*;
    use crate::{Conventions, Libraries};

    fn read(output: &str, echoed: &[String]) -> OutputSignals {
        let conventions = Conventions {
            file_kinds: &FileKinds::default(),
            marks: &RunnerMarks::built_in(),
            libraries: &Libraries::default(),
        };
        conventions.read(output).signals(echoed)
    }

    #[test]
    fn summaries_tell_passes_from_failures() {
        for (output, failed, passed) in [
            ("===== 1 failed, 3 passed in 0.1s =====", true, true),
            ("3 passed, 1 xfailed in 0.1s", false, true),
            ("test result: ok. 4 passed; 0 failed; 0 ignored", false, true),
            ("web:test:  17 pass\nweb:test:  2 fail", true, true),
            ("\x1b[31mTests:       1 failed, 1 total\x1b[0m", true, false),
            ("# pass 2\n# fail 0", false, true),
            ("[lint] $ golangci-lint run\n0 issues.", false, true),
            ("Tests run: 5, Failures: 1, Errors: 0, Skipped: 0", true, false),
            ("it retries after 3 failures of the network", false, false),
            ("collected 4 items", false, false),
        ] {
            let signals = read(output, &[]);
            assert_eq!((signals.failed, signals.passed), (failed, passed), "{output}");
        }
    }

    #[test]
    fn a_pass_that_the_command_echoed_is_no_signal() {
        assert!(!read("5 passed\n", &["5 passed".into()]).passed);
    }
}
