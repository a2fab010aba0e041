//! Recognises checks by the names that projects give to tasks and scripts.

use snaffle_data::{TextSet, additive_table, built_in};
use snaffle_event::CheckKind;

additive_table! {
    /// What the words in the name of a task or a script say. A word under two keys counts for the earlier.
    pub struct TaskNames {
        /// Words for running tests.
        pub test: TextSet,
        /// Words for linting and checking types.
        pub lint: TextSet,
        /// Words for compiling.
        pub build: TextSet,
        /// Words for formatting, which is a lint if the name also has `check`, and otherwise a chore.
        pub format: TextSet,
        /// Words for work that shows nothing about the code, such as deploying.
        pub chore: TextSet,
        /// Words of a task or an option that tell a check to change files. Their case matters.
        pub mends: TextSet,
    }
}

/// What a task's name says about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Check(CheckKind),
    /// It does something that shows nothing about the code, such as formatting or deploying.
    Chore,
    Unknown,
}

impl TaskNames {
    /// Those that apply with no settings.
    pub fn built_in() -> Self {
        built_in(include_str!("../data/task-names.yaml"))
    }

    /// Whether an option or a task's name tells a check to change files, as `--fix` and `lint:fix` do.
    pub(crate) fn asks_to_mend(&self, name: &str) -> bool {
        let words = || name.split(['-', ':', '=']);
        words().any(|word| self.mends.has(word))
            && !words().any(|word| matches!(word, "no" | "dry" | "false"))
    }

    /// The first known word decides: `test:clean` is a test, and `clean-tests` is not.
    pub(crate) fn purpose(&self, name: &str) -> Purpose {
        let name = name.to_ascii_lowercase();
        let words = || name.split(|c: char| !c.is_ascii_alphanumeric());
        let only_checks = words().any(|word| word == "check");
        let formatting = if only_checks { Purpose::Check(CheckKind::Lint) } else { Purpose::Chore };
        let purposes = [
            (&self.test, Purpose::Check(CheckKind::Test)),
            (&self.lint, Purpose::Check(CheckKind::Lint)),
            (&self.build, Purpose::Check(CheckKind::Build)),
            (&self.format, formatting),
            (&self.chore, Purpose::Chore),
        ];
        let found = words().find_map(|word| purposes.iter().find(|(known, _)| known.has(word)));
        found.map_or(Purpose::Unknown, |(_, purpose)| *purpose)
    }
}
