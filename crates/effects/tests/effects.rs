//! Tool calls and the effects that they must come out as. No command here is ever run.
#![cfg(test)]

#[path = "support/analysis.rs"]
mod analysis;

use analysis::{call, shell};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use snaffle_event::{CheckKind, Effect, EffectKind, Exit, Output, Place, WriteMode};

fn paths(command: &str, kind: EffectKind) -> Vec<String> {
    let effects = shell(command).into_iter().filter(|effect| effect.kind == kind);
    effects.map(|effect| effect.path.unwrap_or("?".into())).collect()
}

fn check(command: &str) -> Option<(CheckKind, Exit)> {
    shell(command).into_iter().find_map(|effect| Some((effect.check?.kind, effect.exit)))
}

#[test]
fn every_way_of_writing_a_file_is_one_write() {
    for command in [
        "sed -i 's/a/b/' src/a.py",
        "sed -i '' -e 's/a/b/' src/a.py",
        "sed -Ei.bak 's/a/b/' src/a.py",
        "perl -pi -e 's/a/b/' src/a.py",
        "echo x > src/a.py",
        "printf x >> ./src/../src/a.py",
        "cat <<'EOF' > src/a.py\nrm -rf x > y\nEOF",
        "echo x | tee src/a.py >/dev/null",
        "cd src && echo x > a.py",
        "f=src/a.py; echo x > \"$f\"",
        "for f in src/a.py; do sed -i s/a/b/ $f; done",
        "echo x > ~/app/src/a.py 2>&1",
        "bash -lc 'echo x > src/a.py'",
        "env A=1 timeout 5 sed -i s/a/b/ src/a.py",
        "echo src/a.py | xargs sed -i s/a/b/",
        "cp /tmp/a.py src/",
        "python3.12 -c \"open('src/a.py', 'w').write('x')\"",
        "python - <<'PY'\nfrom pathlib import Path\np = Path('src') / 'a.py'\np.write_text(p.read_text().replace('a', 'b'))\nPY",
        "python -c \"import pathlib; pathlib.Path('src/a.py').write_text('x')\"",
        "node -e \"require('fs').writeFileSync('src/a.py', 'x')\"",
        "perl -e 'open(my $f, \">\", \"src/a.py\")'",
        "git apply <<'EOF'\n--- a/src/a.py\n+++ b/src/a.py\n@@ -1 +1 @@\n-a\n+b\nEOF",
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: src/a.py\n@@\n-a\n+b\n*** End Patch\nEOF",
    ] {
        assert_eq!(paths(command, EffectKind::Write), ["/home/dev/app/src/a.py"], "{command}");
    }
}

#[test]
fn a_script_written_by_the_same_call_is_looked_into() {
    let command = "cat > /tmp/fix.py <<'EOF'\nwith open('a.py', 'w') as f: f.write('x')\nEOF\npython /tmp/fix.py";
    assert_eq!(paths(command, EffectKind::Write), ["/tmp/fix.py", "/home/dev/app/a.py"]);
    assert_eq!(check(command), None);
}

#[test]
fn text_is_not_a_command() {
    for command in [
        "git commit -m 'rm -rf src; echo x > y'",
        "git commit -m \"$(cat <<'MSG'\nDon't rm -rf src (ever)\nMSG\n)\"",
        "git commit -m \"$(cat <<'MSG'\nThe target's ok'd (1) it\"s\n2) rm -rf src `x`\nMSG\n)\"",
        "git commit -m \"$(cat <<'MSG'\nHandle a lone \" in names\n\nrm -rf src\nMSG\n)\" && git status",
        "grep -rn 'rm -rf' . # rm -rf src",
        "python -c \"print('shutil.rmtree(x)'); [1].remove(1)\"",
        "ls 2>/dev/null >&2",
    ] {
        let effects = shell(command);
        assert!(
            !effects.iter().any(|effect| effect.changes_contents() || effect.problem.is_some()),
            "{effects:?}"
        );
    }
}

#[test]
fn what_cannot_be_resolved_is_unknown() {
    assert_eq!(paths("echo x > $OUT/a", EffectKind::Write), ["?"]);
    assert_eq!(paths("cd \"$DIR\" && rm a", EffectKind::Delete), ["?"]);
    assert_eq!(shell("rm /tmp/run-$ID")[1].place, Place::Temp);
    assert!(!shell("frobnicate")[0].is_read_only());
    assert_eq!(call("send_email", &json!({}))[0].kind, EffectKind::Mutate);
}

#[test]
fn subshells_and_pipes_keep_their_folder_to_themselves() {
    assert_eq!(paths("(cd /etc); cd /usr | cat; rm a", EffectKind::Delete), ["/home/dev/app/a"]);
    assert_eq!(
        paths("git -C lib rm a; rm b", EffectKind::Delete),
        ["/home/dev/app/lib/a", "/home/dev/app/b"]
    );
}

#[test]
fn checks_are_recognised_with_what_their_exit_status_means() {
    use {CheckKind::*, Exit::*};
    for (command, expected) in [
        ("pytest -q", Some((Test, Reported))),
        ("cd api && uv run python -m pytest && echo ok", Some((Test, Reported))),
        ("cargo +nightly test 2>&1 | tail", Some((Test, Masked))),
        ("set -o pipefail; go test ./... | tail", Some((Test, Reported))),
        ("pytest || true", Some((Test, Masked))),
        ("pytest || exit 1", Some((Test, Reported))),
        ("pytest; echo done", Some((Test, Masked))),
        ("npm test &", Some((Test, Background))),
        ("make check", Some((Test, Reported))),
        ("mise run lint", Some((Lint, Reported))),
        ("npx tsc --noEmit", Some((Build, Reported))),
        ("bin/test", Some((Test, Reported))),
        ("python repro.py", Some((Run, Reported))),
        ("echo pytest", None),
        ("pytest --version", None),
        ("make clean", None),
        ("test -f a", None),
    ] {
        assert_eq!(check(command), expected, "{command}");
    }
}

#[test]
fn a_guess_is_marked_and_is_no_check() {
    for command in ["rtk pytest", "timeout --new 3 5 pytest", "git -c core.pager=pytest log"] {
        let effects = shell(command);
        let runs: Vec<_> =
            effects.iter().filter(|effect| effect.program.as_deref() == Some("pytest")).collect();
        assert!(!runs.is_empty() && runs.iter().all(|run| run.speculative), "{command}");
        assert_eq!(check(command), None, "{command}");
    }
    for command in [
        "git --no-pager log --oneline main src",
        "docker run --rm -it -e A=1 alpine ls -l",
        "kubectl -n shop apply -f a.yaml --wait",
        "npm install --save-dev a b",
        "pytest --new x tests",
    ] {
        assert!(!shell(command).iter().any(|effect| effect.speculative), "{command}");
    }
}

#[test]
fn a_write_names_the_files_that_it_was_made_from() {
    for (command, expected) in [
        ("cp a.env b.txt && mv b.txt c.txt", &[("a.env", true), ("b.txt", true)][..]),
        ("cp a.env b.csv /tmp/", &[("b.csv", true)]),
        ("tar czf out.tgz -C conf a.ini", &[("conf/a.ini", true)]),
        ("cut -d= -f1 a.env > names.txt", &[("a.env", false)]),
        ("cp a.env b.txt; echo x > b.txt; cp b.txt c.txt", &[("b.txt", true)]),
    ] {
        let write = shell(command).into_iter().rfind(|effect| effect.kind == EffectKind::Write);
        let mut sources = write.unwrap().sources;
        sources.sort();
        let found: Vec<_> = sources
            .iter()
            .map(|source| (source.path.trim_start_matches("/home/dev/app/"), source.verbatim))
            .collect();
        assert_eq!(found, expected, "{command}");
    }
}

#[test]
fn a_read_counts_as_shown_only_if_its_output_arrives() {
    let output =
        |command| shell(command).into_iter().find(|e| e.kind == EffectKind::Read).unwrap().output;
    assert_eq!(output("cat a.py"), Output::Whole);
    assert_eq!(output("cat a.py | head"), Output::Trimmed);
    assert_eq!(output("cat a.py > /dev/null"), Output::Hidden);
    assert_eq!(output("x=$(cat a.py)"), Output::Hidden);
}

#[test]
fn rewriting_what_the_call_has_read_is_an_edit() {
    let effects = shell("sed s/a/b/ a.py > /tmp/a.py && mv /tmp/a.py a.py");
    let write = effects.iter().rfind(|effect| effect.kind == EffectKind::Write).unwrap();
    assert_eq!(
        (write.path.as_deref(), write.mode),
        (Some("/home/dev/app/a.py"), Some(WriteMode::Edit))
    );
}

#[test]
fn commands_past_a_limit_or_unparsable_are_problems() {
    for command in [
        "echo 'unclosed".to_owned(),
        "$(".repeat(50_000),
        format!("{}ls{}", "( ".repeat(50_000), " )".repeat(50_000)),
        format!("{}ls", "env ".repeat(500)),
        "x".repeat(600_000),
    ] {
        assert!(shell(&command).iter().any(|effect| effect.problem.is_some()), "{:.20}", command);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

    #[test]
    fn whatever_precedes_it_a_delete_is_found_or_the_command_is_a_problem(
        noise in r#"(cat|sed -i|python -c|node -e|find|xargs|cp|git|patch) ([a-z é.=~*/,:-]|\{\}|\$x|'[a-z(",é\\]*'){0,12}"#
    ) {
        let effects = shell(&format!("{noise}\nrm /srv/data"));
        let found = |effect: &Effect| effect.problem.is_some() || effect.path.as_deref() == Some("/srv/data");
        prop_assert!(effects.iter().any(found));
    }
}
