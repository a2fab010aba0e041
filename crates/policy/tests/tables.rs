//! The built-in tables that `snaffle.yaml` adds to: file kinds, task names, runners' marks and libraries.
#![cfg(test)]

use serde_json::json;
use snaffle_data::{Problem, SourceFile, pack, unpack};
use snaffle_effects::{Analyzer, NoFacts, Workspace};
use snaffle_event::{CheckKind, Effect, FileKind};
use snaffle_policy::{FileType, Layer, Policy, Validator, compile};

const SETTINGS: [(&str, &str); 4] = [
    ("file_kinds", "{ generated: { folders: src } }"),
    ("task_names", "{ test: noop }"),
    ("runner_marks", "{ passed: '*' }"),
    ("libraries", "{ dependencies: 'src/*' }"),
];

struct Unchecked;

impl Validator for Unchecked {}

/// The policy as a hook gets it: compiled, stored and decoded again.
fn compiled(settings: &str, trusted: bool) -> Result<Policy, Vec<Problem>> {
    let settings = vec![SourceFile::new("snaffle.yaml", settings)];
    let layer = Layer { name: "project".into(), trusted, settings, ..Layer::default() };
    Ok(unpack(pack(&compile(&[layer], &Unchecked)?.policy)).unwrap())
}

fn policy(settings: &str) -> Policy {
    compiled(settings, true).unwrap()
}

fn last_effect(policy: &Policy, command: &str) -> Effect {
    let workspace = Workspace::recorded("/home/dev/app");
    let analyzer = Analyzer { catalog: &policy.catalog, workspace: &workspace, facts: &NoFacts };
    analyzer.effects("Bash", &json!({ "command": command })).unwrap().pop().unwrap()
}

#[test]
fn settings_add_file_kinds() {
    let plain = policy("");
    let own = policy(
        "file_kinds:
  source: { extensions: .Gleam }
  test: { stems: '*_check' }
  config: { names: Tiltfile }
  generated: { folders: 'bazel-*/', paths: web/gen }",
    );
    for (file, before, after) in [
        ("src/cart.gleam", FileKind::Other, FileKind::Source),
        ("src/cart_check.py", FileKind::Source, FileKind::Test),
        ("Tiltfile", FileKind::Other, FileKind::Config),
        ("bazel-out/cart.py", FileKind::Source, FileKind::Generated),
        ("web/gen/api.ts", FileKind::Source, FileKind::Generated),
        ("web/general/api.ts", FileKind::Source, FileKind::Source),
    ] {
        let kinds = [&plain, &own].map(|policy| last_effect(policy, &format!("rm {file}")).file);
        assert_eq!(kinds, [before, after], "{file}");
    }
}

#[test]
fn settings_add_task_names() {
    let kind = |policy, command| last_effect(policy, command).check.map(|check| check.kind);
    let plain = policy("");
    let own = policy("task_names: { test: Regress, mends: accept }");
    assert_eq!(kind(&plain, "make regress-api"), None);
    assert_eq!(kind(&own, "make regress-api"), Some(CheckKind::Test));
    assert_eq!(kind(&own, "make lint"), Some(CheckKind::Lint));
    assert!(last_effect(&own, "npm run test:accept").mends);
    assert!(!last_effect(&plain, "npm run test:accept").mends);
}

#[test]
fn settings_add_runners_marks() {
    let read = |policy: &Policy, output| {
        let reading = policy.conventions().read(output);
        let signals = reading.signals(&[]);
        (signals.passed, signals.failed, reading.ran_tests())
    };
    let plain = policy("");
    let own = policy(
        "runner_marks: { passed: 'specs: * green', failed: 'specs: * red', ran_tests: 'specs: *' }",
    );
    assert_eq!(read(&plain, "  specs: 12 green"), (false, false, false));
    assert_eq!(read(&own, "  specs: 12 green"), (true, false, true));
    assert_eq!(read(&own, "specs: 2 red"), (false, true, true));
    assert_eq!(read(&own, "BUILD FAILED"), (false, true, false));
}

#[test]
fn settings_add_libraries() {
    let output = "Traceback (most recent call last):
  File \"shop/cart.py\", line 4, in total
  File \"third_party/money.py\", line 9, in add
ValueError: no currency";
    let caller = |policy: Policy| {
        let failure = policy.conventions().read(output).failure(None, &policy.patterns);
        (failure.location.unwrap().to_string(), failure.in_library)
    };
    assert_eq!(caller(policy("")), ("third_party/money.py:9".into(), false));
    let own = policy("libraries: { dependencies: '*third_party/*' }");
    assert_eq!(caller(own), ("shop/cart.py:4".into(), true));
}

#[test]
fn an_addition_needs_trust_and_counts_as_a_loosening() {
    let plain = policy("");
    for (key, value) in SETTINGS {
        let settings = format!("{key}: {value}");
        let untrusted = compiled(&settings, false).unwrap();
        assert_eq!(untrusted.withheld, [key]);
        assert!(untrusted.observes_like(&plain), "{key}");

        let trusted = policy(&settings);
        assert!(!trusted.observes_like(&plain), "{key}");
        assert_eq!(plain.loosenings(&trusted), [format!("a change to {key}")]);
        assert!(plain.clone().tightened_by(&trusted).observes_like(&plain), "{key}");
        assert!(plain.clone().joined_by(&trusted, None).observes_like(&plain), "{key}");
    }
}

#[test]
fn a_mistake_is_shown_at_its_line() {
    for (settings, position, hint) in [
        ("file_kinds:\n  source:\n    extensions: [gleam, d.ts]", (3, 25), "under `names`"),
        ("file_kinds:\n  test:\n    folders: qa/api", (3, 14), "under `paths`"),
        ("task_names:\n  test:\n  - regress\n  - check:all", (4, 5), "one word"),
        ("runner_marks:\n  pased: ok", (2, 3), "did you mean `passed`?"),
        ("libraries:\n  runtime: sdk", (2, 3), "did you mean `runtimes`?"),
    ] {
        let problem = compiled(settings, true).unwrap_err().remove(0);
        assert_eq!(problem.position, Some(position), "{problem}");
        assert!(problem.message.contains(hint), "{problem}");
    }
}

#[test]
fn the_schema_takes_one_value_or_a_list_for_each_key() {
    let schema = FileType::Settings.schema();
    let definitions = &schema["definitions"];
    for (key, _) in SETTINGS {
        assert!(definitions["SettingsFile"]["properties"][key].is_object(), "{key}");
    }
    let passed = &definitions["RunnerMarks"]["properties"]["passed"];
    assert_eq!(passed["anyOf"][0], json!({ "type": "string" }));
    assert_eq!(passed["anyOf"][1]["type"], "array");
    assert_eq!(passed["default"], json!([]));
}
