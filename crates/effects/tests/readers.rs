//! The readers of each language, on text that is broken or has no end. No command here is ever run.
#![cfg(test)]

#[path = "support/analysis.rs"]
mod analysis;
#[path = "support/readers.rs"]
mod readers;

use analysis::{call, shell};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use snaffle_event::{Effect, Exit};

fn is_unreadable(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| effect.problem.is_some())
}

#[test]
fn powershell_past_a_limit_is_unreadable() {
    for command in [
        "(".repeat(50_000),
        "@{a=".repeat(50_000),
        "\"$(".repeat(50_000),
        "$a=".repeat(50_000),
        format!("a {}", "-b:".repeat(50_000)),
        format!("$a = 'ab'; {}", "$a = \"$a$a\"; ".repeat(40)),
        format!("$a = 1, 2; {}", "$a += $a; ".repeat(40)),
        "$a = { & $a; & $a }; & $a".to_owned(),
        "$a = 'iex $a; iex $a'; iex $a".to_owned(),
    ] {
        assert!(
            is_unreadable(&call("PowerShell", &json!({ "command": command }))),
            "{command:.30}"
        );
    }
}

#[test]
fn a_file_past_a_limit_is_unreadable() {
    let doubling: String = (0..30).map(|at| format!("A{at} = $(A{0})$(A{0})\n", at + 1)).collect();
    let chain: String = (0..100).map(|at| format!("t{at}: t{}\n", at + 1)).collect();
    for (file, text, run) in [
        ("Makefile", "A = $(A) $(A)\na:\n\t$(A)".to_owned(), "make"),
        ("Makefile", format!("{doubling}a:\n\t$(A0)"), "make"),
        ("Makefile", "include Makefile Makefile".to_owned(), "make"),
        ("Makefile", chain, "make"),
        ("a.bat", "(".repeat(500), "cmd /c a.bat"),
        ("a.bat", "a.bat & a.bat".to_owned(), "cmd /c a.bat"),
    ] {
        let effects = shell(&format!("cat > {file} <<'END'\n{text}\nEND\n{run}"));
        assert!(is_unreadable(&effects), "{text:.30}");
    }
}

#[test]
fn pipefail_is_on_only_where_it_was_set() {
    for (command, expected) in [
        ("set -eo pipefail; pytest | tail", Exit::Reported),
        ("bash -o pipefail -c 'pytest | tail'", Exit::Reported),
        ("set +o pipefail; pytest | tail", Exit::Masked),
        ("set -o pipefail; set +o pipefail; pytest | tail", Exit::Masked),
        ("set -o pipefail; bash -c 'pytest | tail'", Exit::Masked),
        ("[ -f a ] && set -o pipefail; pytest | tail", Exit::Masked),
    ] {
        let check = shell(command).into_iter().find(|effect| effect.check.is_some());
        assert_eq!(check.unwrap().exit, expected, "{command}");
    }
}

const PIECES: &[&str] = &[
    " ", " ", "\n", "\n\t", ";", "|", "&", "(", ")", "{", "}", "[", "]", "'", "\"", "`", "\\", "$",
    "$(", "${", "@", "%", "=", ":", ",", ".", "..", "-", "#", "<", ">", "*", "/", "é", "a", "1",
    "$a", "%a", "{{", "rm ", "gci ", "ren ", "del ", "-r", "if ", "for ", " in ", "do ", "cd ",
    "set ", "read ", "printf ", "echo ", "ifeq ", "define ", "pwsh ", "cmd /c ",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..Default::default() })]

    #[test]
    fn any_text_comes_out_as_effects_on_normal_paths(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..16)) {
        for effect in readers::read(&pieces.concat()) {
            prop_assert!(effect.path.is_none_or(|path| path.split('/').all(|part| part != "..")));
        }
    }
}
