//! What the policy knows about the output of tools: runners' marks, and where libraries lie.

use snaffle_data::{List, TextSet, additive_table, built_in};
use snaffle_event::FileKinds;

/// The tables that output is read by.
#[derive(Debug, Clone, Copy)]
pub struct Conventions<'a> {
    /// What each file is for.
    pub file_kinds: &'a FileKinds,
    /// What runners print.
    pub marks: &'a RunnerMarks,
    /// Which code is not the project's.
    pub libraries: &'a Libraries,
}

additive_table! {
    /// What runners print. A mark stands for a whole line without its indentation, and `*` for any text.
    pub struct RunnerMarks {
        /// Lines that say that something failed.
        pub failed: TextSet,
        /// Lines that say that tests or lints passed.
        pub passed: TextSet,
        /// Lines that say that a build finished.
        pub built: TextSet,
        /// Lines that say that no test was found.
        pub no_tests: TextSet,
        /// Lines that show a task to be a test run, given that its output shows a pass or a failure.
        pub ran_tests: TextSet,
        /// Lines that are error messages.
        pub errors: TextSet,
        /// Words that open an error message, in any case and with no `*`.
        pub error_labels: List<String>,
        /// Error messages that say only that something failed, and so give way to any other. Case is ignored.
        pub summaries: TextSet,
    }
}

impl RunnerMarks {
    /// Those that apply with no settings.
    pub fn built_in() -> Self {
        built_in(include_str!("../data/runner-marks.yaml"))
    }
}

additive_table! {
    /// Code in a stack trace that is not the project's. A `*` stands for any text, `/` included.
    pub struct Libraries {
        /// The paths of installed packages, as a trace prints them.
        pub dependencies: TextSet,
        /// Those of a language's own code.
        pub runtimes: TextSet,
        /// Qualified methods on the JVM, whose frames give no folder.
        pub jvm_packages: TextSet,
    }
}

impl Libraries {
    /// Those that apply with no settings.
    pub fn built_in() -> Self {
        built_in(include_str!("../data/libraries.yaml"))
    }
}
