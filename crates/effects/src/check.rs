//! Recognises checks by the names that projects give to tasks and scripts.

use snaffle_event::CheckKind;

/// What a task's name says about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Check(CheckKind),
    /// It does something that shows nothing about the code, such as formatting or deploying.
    Chore,
    Unknown,
}

/// Whether an option or a task's name tells a check to change files, as `--fix` and `lint:fix` do.
pub(crate) fn asks_to_mend(name: &str) -> bool {
    let words: Vec<_> = name.split(['-', ':', '=']).collect();
    let says = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    says(&["fix", "autofix", "autocorrect", "write", "update", "updateSnapshot", "bless"])
        && !says(&["no", "dry", "false"])
}

/// The first telling word decides: `test:clean` is a test, and `clean-tests` is not.
pub(crate) fn purpose(name: &str) -> Purpose {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let purpose_of = |word: &&str| match *word {
        "test" | "tests" | "runtests" | "unittest" | "spec" | "e2e" | "check" | "checks"
        | "verify" | "ci" | "coverage" | "validate" | "integration" | "unit" | "smoke" => {
            Some(Purpose::Check(CheckKind::Test))
        }
        "lint" | "vet" | "clippy" | "typecheck" | "tsc" | "mypy" => {
            Some(Purpose::Check(CheckKind::Lint))
        }
        "build" | "compile" | "all" | "assemble" | "package" | "html" => {
            Some(Purpose::Check(CheckKind::Build))
        }
        "fmt" | "format" if words.contains(&"check") => Some(Purpose::Check(CheckKind::Lint)),
        "fmt" | "format" | "clean" | "install" | "setup" | "deploy" | "release" | "publish"
        | "help" | "dev" | "serve" | "watch" => Some(Purpose::Chore),
        _ => None,
    };
    words.iter().find_map(purpose_of).unwrap_or(Purpose::Unknown)
}
