//! Receipts, exports, and replays of the ledger.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use snaffle::{Approval, Order, Runtime};
use snaffle_engine::Note;

use super::{Site, on_both};
use crate::agent::FAILURE;
use crate::crew::{Crew, pick};
use crate::sandbox::{Ran, Sandbox};

on_both!(
    a_receipt_shows_reloads_and_calls_that_ran_despite_a_denial,
    a_bundle_verifies_elsewhere_with_only_the_public_key
);

const SECRET: &str = concat!("ghp_", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");

fn a_receipt_shows_reloads_and_calls_that_ran_despite_a_denial(site: Site) {
    let (sandbox, agent) = (&site.sandbox, site.sandbox.agent("s"));
    sandbox.agent("clean").succeed("ls", "");
    agent.prompt("Tidy the shop up");
    agent.propose("rm -rf /").expect("deny", &[]);
    sandbox.write(
        ".snaffle/snaffle.yaml",
        &format!("rules: {{ index-first/full-traversal: deny }} # {SECRET}"),
    );
    agent.propose("ls -R").expect("deny", &[]);
    agent.answer(json!({ "stdout": SECRET }));
    let ran = sandbox.run(&["audit", "show", "--json"]);
    let receipt: Value = ran.out.parse().unwrap();
    assert_eq!(
        (ran.status, pick(&receipt, "session verdict is_intact identity/agent_ref")),
        (Some(1), json!(["s", "fail", true, "claude-code"]))
    );
    assert_eq!(
        pick(&receipt, "policies/0/index policies/1/index counts/calls counts/deny"),
        json!([0, 2, 2, 2])
    );
    assert_eq!(
        receipt["ran_despite_denial"],
        json!([{ "index": 2, "action": "ls -R", "rules": ["index-first/full-traversal"] }])
    );
    assert_eq!(
        receipt["rules"]["index-first/full-traversal"],
        json!({ "levels": ["warn", "deny"], "findings": 1, "breached": 1 })
    );
    assert!(sandbox.run(&["audit", "show", "s"]).out.contains("warn, then deny"));

    let compared = sandbox.run(&["audit", "compare", "clean", "s", "--json"]).json();
    assert_eq!(
        pick(&compared, "verdict/a agent_ref/same policies/same counts/deny/delta tools/Bash/b"),
        json!(["pass", true, false, 2, 2])
    );
    assert!(sandbox.run(&["audit", "compare", "clean", "none"]).err.contains("no session `none`"));

    // A result follows from its call, and a call from the prompt. One reference has one ULID in all sessions.
    let records: Vec<_> =
        site.exported().into_iter().map(|mut line| line["record"].take()).collect();
    assert_eq!([3, 4, 5].map(|at| &records[at]["parent"]), [2, 2, 4].map(|at| &records[at]["id"]));
    let ids = [0, 5].map(|at| records[at]["observation"]["identity"]["id"].as_str().unwrap());
    assert!(ids[0] == ids[1] && ids[0].len() == 26);
    let bundle = sandbox.run(&["audit", "export", "--format", "bundle"]).out;
    assert!(
        bundle.contains("full-traversal: deny")
            && !bundle.contains(SECRET)
            && !bundle.contains("hunter22")
    );
}

impl Site {
    /// What another machine, which has only this one's public key, says of `bundle`.
    pub(super) fn bundle_verifies(&self, bundle: &str) -> Value {
        let (elsewhere, key) = (Sandbox::new(), self.sandbox.run(&["audit", "key"]).out);
        let ran = Ran::with_input(
            &mut elsewhere.snaffle(&["audit", "verify", "-", "--json", "--key", &key]),
            bundle.as_bytes(),
        );
        let found: Value = ran.out.parse().unwrap_or_else(|_| panic!("{ran:?}"));
        assert!(found["ok"] == (ran.status == Some(0)) && !elsewhere.ledger().exists());
        found
    }
}

fn a_bundle_verifies_elsewhere_with_only_the_public_key(site: Site) {
    ["a", "b"].iter().for_each(|session| site.record(session, 2));
    let bundle = site.sandbox.run(&["audit", "export", "--format", "bundle", "b"]).out;
    for sound in [bundle.clone(), format!("\u{feff}{}\r\n", bundle.replace('\n', "\r\n"))] {
        assert_eq!(pick(&site.bundle_verifies(&sound), "ok sessions records"), json!([true, 1, 3]));
    }
    let lines: Vec<_> = bundle.lines().collect();
    for gone in 1..lines.len() {
        assert_eq!(
            site.bundle_verifies(&[&lines[..gone], &lines[gone + 1..]].concat().join("\n"))["ok"],
            false,
            "{gone}"
        );
    }
    assert_eq!(site.bundle_verifies(&format!("{bundle}{}", lines[1]))["is_signed"], false);
    assert_eq!(
        site.bundle_verifies(&bundle.replace("sudo ls 1", "sudo id 1"))["breaks"][0]["position"],
        2
    );
    assert_eq!(Site::sqlite().bundle_verifies(&bundle)["is_signed"], false);
}

const COMMANDS: [&str; 10] = [
    "pytest",
    "cat tests/test_cart.py",
    "sed -i s/0.9/0.8/ src/cart.py",
    "echo x > src/new.py",
    "sudo ls",
    "gh pr list",
    "ls -R",
    "rm -rf /",
    "git stash",
    "snaffle diagnose --cause 'The rate is applied once too often' --evidence tests/test_cart.py",
];

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

    #[test]
    fn replaying_a_ledger_under_its_own_policy_reproduces_every_verdict(steps in prop::collection::vec((0..4usize, 0..18usize, 0..3i64), 1..120)) {
        let crew = Crew::with("anti_patterns: [{ id: a, match: { program: gh }, when: 'state.project.add(\"gh\", 1, \"1m\") > 2', message: No., next: Wait. }]").in_the_present();
        crew.sandbox.write(".snaffle/snaffle.yaml", "budget: { calls: 30 }\nwatch: [{ rule: index-first, times: 2, then: [nudge, pause] }]");
        for (who, step, status) in steps {
            let (session, runtime) = ((who % 2).to_string(), &crew.runtime);
            let agent = if who == 3 { crew.session(&session).with("agent", "child").with("parent", "main") } else { crew.session(&session) };
            match step {
                10 => agent.stop(),
                11 => drop(agent.send(json!({ "type": "prompt", "text": "Mend src/cart.py" }))),
                12 => drop(agent.send(json!({ "type": "compact" }))),
                13 => crew.wait(40),
                14 => drop(runtime.requests().unwrap().pop().map(|request| runtime.approve(&request.id, &Approval::once("lead")))),
                15 => drop(runtime.direct(&session, Order::Resume {}, "lead")),
                16 | 17 => drop(crew.sandbox.write("src/cart.py", &format!("rate = {status}"))),
                _ if agent.propose(COMMANDS[step]).decision.blocks() || status == 2 => {}
                _ => agent.end(status, if status == 1 { FAILURE } else { "1 passed" }),
            }
        }
        let again = Runtime::builder().policy_folder(crew.sandbox.project.join(".snaffle")).build();
        crew.runtime.records(|mut record| {
            let replayed = again.rejudge(&record.observation)?;
            record.judgement.notes.retain(|note| !matches!(note, Note::Policy { .. }));
            assert_eq!((record.id, record.parent, record.policy, record.judgement), (replayed.id, replayed.parent, replayed.policy, replayed.judgement));
            Ok::<_, snaffle::Error>(())
        }).unwrap();
    }
}
