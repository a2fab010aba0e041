//! Writing policy: the docs' own examples, scaffolds, listings, schemas and drafts.

use std::fs;

use serde_json::{Value, json};

use crate::policy::{APPLY, FILE, RELEASE_SAFETY};
use crate::sandbox::Sandbox;

/// Writes each file that the page shows, runs each command, and gives how many there were.
fn follow(page: &str, sandbox: &Sandbox) -> usize {
    let mut done = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        if language == "console" {
            for run in text.split("$ snaffle ").skip(1) {
                let (arguments, shown) = run.split_once('\n').unwrap();
                let ran = sandbox.run(&arguments.split(' ').collect::<Vec<_>>());
                assert!(
                    ran.err.is_empty() && ran.out.contains(shown.trim()),
                    "{arguments}: {ran:?}"
                );
                done += 1;
            }
        } else if let Some((name, text)) = text
            .strip_prefix("# ")
            .and_then(|text| text.split_once('\n'))
            .or(language.split_once(' ').map(|(_, name)| (name, text)))
        {
            sandbox.write(name, text);
            assert_eq!(sandbox.run(&["check", "--json"]).json()["ignored"], json!([]), "{name}");
            done += 1;
        }
    }
    done
}

#[test]
fn the_tutorial_works_as_written() {
    let sandbox = Sandbox::new();
    assert_eq!(follow(include_str!("../../docs/tutorial.md"), &sandbox), 9);
    let file = ".snaffle/methodologies/api-client.yaml";
    let text = fs::read_to_string(sandbox.project.join(file)).unwrap();
    sandbox.write(
        file,
        &text.replace("program: make client", "program: [make client, npm run generate]"),
    );
    assert_eq!(sandbox.run(&["test", "api-client", "--json"]).json()["passed"], 3);
}

#[test]
fn every_file_that_the_reference_shows_is_valid_and_fits_its_schema() {
    let pages = [
        include_str!("../../docs/methodologies.md"),
        include_str!("../../docs/policy.md"),
        include_str!("../../docs/guard.md"),
        include_str!("../../docs/secrets.md"),
    ]
    .concat();
    let sandbox = Sandbox::shop();
    assert_eq!(follow(&pages, &sandbox), 10);
    assert_eq!(sandbox.run(&["test", "--json"]).json()["failures"], json!([]));

    let blocks = pages
        .split("```yaml\n# .snaffle/")
        .skip(1)
        .map(|block| block.split("```").next().unwrap().split_once('\n').unwrap());
    for (name, text) in blocks {
        let kind = [
            ("snaffle", "settings"),
            ("method", "methodology"),
            ("const", "constitution"),
            ("pattern", "pattern"),
        ]
        .into_iter()
        .find(|(start, _)| name.starts_with(start));
        assert_eq!(departure(&sandbox, kind.unwrap().1, text), Ok(()), "{name}");
    }
    for file in fs::read_dir("methodologies")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|file| file.extension().unwrap() == "yaml")
    {
        assert_eq!(
            departure(&sandbox, "methodology", &fs::read_to_string(&file).unwrap()),
            Ok(()),
            "{file:?}"
        );
    }
    assert!(
        departure(&sandbox, "methodology", &RELEASE_SAFETY.replace("guidance", "guidence"))
            .is_err()
    );
}

/// Holds YAML against a schema, through the check that tools' arguments get.
fn departure(sandbox: &Sandbox, kind: &str, yaml: &str) -> Result<(), String> {
    let schema = sandbox.run(&["schema", kind]).json();
    let folder = sandbox.write(
        "../schemas/snaffle.yaml",
        &json!({ "tools": { "save": { "schema": schema } } }).to_string(),
    );
    let runtime = snaffle::Runtime::builder().policy_folder(folder.parent().unwrap()).build();
    let input: Value = snaffle_data::SourceFile::new("file", yaml).parse().unwrap().unwrap();
    let verdict = runtime.handle(&snaffle::Event::new(
        "s",
        snaffle::EventBody::ToolCall { id: None, tool: "save".into(), input },
    ));
    verdict.reason().map_or(Ok(()), Err)
}

#[test]
fn the_shipped_examples_are_short_and_pass() {
    let sandbox = Sandbox::shop();
    for entry in fs::read_dir("docs/examples").unwrap().map(Result::unwrap) {
        let (name, text) =
            (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
        assert!(text.lines().count() < 20, "{name}");
        let file = sandbox.write(format!(".snaffle/methodologies/{name}"), &text);
        let run = sandbox.run(&["test", name.trim_end_matches(".yaml"), "--json"]).json();
        assert!(run["passed"].as_u64().unwrap() >= 2, "{name}");
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn every_principle_has_a_rule_and_every_rule_has_examples_both_ways() {
    let compiled = snaffle::PolicyFiles::default().compile().unwrap();
    let policy = &compiled.policy;
    for principle in policy.principles.iter() {
        assert!(
            policy.rules().any(|rule| rule.principle.as_ref() == Some(&principle.id)),
            "{}",
            principle.id
        );
    }
    for rule in policy.rules() {
        for fires in [true, false] {
            assert!(
                compiled
                    .examples
                    .iter()
                    .any(|example| example.rule == rule.id && example.fires == fires),
                "{} {fires}",
                rule.id
            );
        }
    }
    for (index, methodology) in policy.methodologies.iter().enumerate() {
        let has_excuse = policy.rules().any(|rule| {
            rule.methodology == index && rule.why.iter().any(|why| why.contains("is no reason"))
        });
        assert!(has_excuse && !methodology.guidance.is_empty(), "{}", methodology.id);
    }
}

#[test]
fn a_failed_example_shows_its_place_its_steps_and_the_reason() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, &RELEASE_SAFETY.replace("program: kubectl", "program: helm"));
    let ran = sandbox.run(&["test", "release-safety"]);
    for part in [
        "release-safety.yaml:12", "1. allow kubectl apply -n prod", "- expected: it fires",
        "because `program` does not fit",
    ] {
        assert!(ran.status == Some(1) && ran.out.contains(part), "{part}: {ran:?}");
    }
}

#[test]
fn a_scaffold_works_and_never_overwrites_or_drops_rules() {
    let sandbox = Sandbox::shop();
    let rules = || sandbox.run(&["rules", "--json"]).json().as_array().unwrap().len();
    let before = rules();
    for id in ["locks", "safe-operations"] {
        assert_eq!(sandbox.run(&["new", id]).status, Some(0));
    }
    assert_eq!(rules(), before + 1);
    let file = sandbox.project.join(".snaffle/methodologies/locks.yaml");
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        file.with_file_name(text.lines().next().unwrap().split_once("$schema=").unwrap().1)
            .is_file()
    );
    fs::rename(&file, file.with_extension("yml")).unwrap();
    assert_eq!(sandbox.run(&["new", "locks"]).status, Some(1));
    assert_eq!(sandbox.run(&["new", "../locks"]).status, Some(2));
}

#[test]
fn listings_show_levels_and_origins_and_a_prompt_fits_its_role() {
    let sandbox = Sandbox::shop();
    sandbox.write(FILE, RELEASE_SAFETY);
    sandbox.write(".snaffle/snaffle.yaml", "principles: { index-first: deny, compare-options: off }\nroles: { architect: { like: plan } }");
    let listed = |command, name| sandbox.run(&[command, name, "--json"]).json()[0].clone();
    assert_eq!(listed("rules", "direct-apply")["origin"], "project release-safety.yaml");
    let rule = listed("rules", "full-traversal");
    assert_eq!(
        [&rule["level"], &rule["origin"], &rule["level_set_by"]],
        ["deny", "built-in index-first.yaml", "project snaffle.yaml"]
    );
    assert_eq!(listed("principles", "compare-options")["level"], "off");

    let prompt = |role| sandbox.run(&["prompt", "--role", role]).out;
    assert!(
        prompt("architect").contains("five-w-two-h") && !prompt("architect").contains("test-first")
    );
    assert!(prompt("do").contains("test-first") && !prompt("plan").contains("compare-options"));
    assert_eq!(sandbox.run(&["prompt", "--role", "architekt"]).status, Some(1));
}

#[test]
fn a_draft_does_nothing_until_a_person_promotes_it() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    let draft = sandbox.write(
        ".snaffle/drafts/release-safety.yaml",
        &RELEASE_SAFETY.replace("-n staging", "-n prod"),
    );
    agent.propose(APPLY).expect("none", &[]);
    agent.propose("snaffle promote").expect("deny", &["for a person"]);
    assert_eq!(sandbox.run(&["explain", "--drafts", "--json", APPLY]).json()["decision"], "deny");
    assert!(sandbox.run(&["promote"]).err.contains("examples fail") && draft.exists());

    sandbox.write(&draft, RELEASE_SAFETY);
    assert_eq!(sandbox.run(&["promote"]).status, Some(0));
    agent.propose(APPLY).expect("deny", &["direct-apply"]);
    sandbox.write(&draft, "id: release-safety");
    assert!(sandbox.run(&["promote"]).err.contains("--replace"));
    agent.propose(APPLY).expect("deny", &[]);
    assert_eq!(sandbox.run(&["promote", "--replace"]).status, Some(0));
    agent.propose(APPLY).expect("none", &[]);
}

#[test]
fn each_command_that_a_rule_suggests_passes_the_policy() {
    let (policy, sandbox) = (snaffle::built_in(), Sandbox::shop());
    let texts = policy.rules().flat_map(|rule| &rule.next.0).filter_map(|part| match part {
        snaffle_policy::TemplatePart::Text(text) if text.matches('`').count() % 2 == 0 => {
            Some(text)
        }
        _ => None,
    });
    let commands: Vec<_> = texts
        .flat_map(|text| text.split('`').skip(1).step_by(2))
        .filter(|code| !code.starts_with('-'))
        .collect();
    assert!(commands.len() >= 5, "{commands:?}");
    commands
        .into_iter()
        .for_each(|command| sandbox.agent(command).propose(command).expect("none", &[]));
}

#[test]
fn a_folder_with_nearly_the_right_name_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write(".snaffle/archive/old.yaml", RELEASE_SAFETY);
    assert_eq!(sandbox.run(&["check"]).status, Some(0));
    sandbox.write(".snaffle/methodology/release-safety.yaml", RELEASE_SAFETY);
    assert!(sandbox.run(&["check"]).err.contains("did you mean `methodologies`"));
}

#[test]
fn a_test_that_fails_anyway_holds_up_no_draft() {
    let sandbox = Sandbox::shop();
    sandbox.write(
        ".snaffle/tests/open.yaml",
        "rule: safe-operations/bulk-delete\npasses: [rm -rf src]",
    );
    assert_eq!(sandbox.run(&["test"]).status, Some(1));
    sandbox.write(".snaffle/drafts/release-safety.yaml", RELEASE_SAFETY);
    assert_eq!(sandbox.run(&["promote", "release-safety.yaml"]).status, Some(0));
}

#[test]
fn trust_says_what_it_loosens_and_can_be_taken_back() {
    let sandbox = Sandbox::new();
    sandbox.write(".snaffle/snaffle.yaml", "rules: { safe-operations/bulk-delete: off }");
    let decision = || sandbox.run(&["explain", "rm -rf src", "--json"]).json()["decision"].take();
    assert!(sandbox.run(&["trust"]).out.contains("bulk-delete"));
    assert_eq!(decision(), "allow");
    sandbox.run(&["trust", "--undo"]);
    assert_eq!(decision(), "ask");
    sandbox.agent("s").propose("rm -rf src").expect("ask", &[]);
}

#[test]
fn a_single_rule_is_listed_with_its_words() {
    let listed = Sandbox::new().run(&["rules", "change-guard"]).out;
    assert!(
        listed.contains("{{ effect.path }} is Snaffle's own") && listed.contains("Next: Leave it")
    );
}
