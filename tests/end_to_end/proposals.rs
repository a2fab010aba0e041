//! From the record to a proposal, its backtest, and the decision on it.

use std::fs;

use serde_json::{Value, json};
use snaffle::evolve::Action;
use snaffle::{Decision, Session};

use crate::agent::FAILURE;
use crate::crew::{Crew, pick, row};

/// It is meant for production, and asks about every namespace.
const NOISY: &str = "
principles: [safety-margin]
anti_patterns:
  - { id: deploy, match: { program: shipit }, level: ask, message: This deploys., next: Wait. }
";

impl Crew {
    fn proposals(&self) -> Vec<Value> {
        self.json(&["proposals"])["proposals"].as_array().unwrap().clone()
    }

    /// The only open proposal, with its backtest.
    #[track_caller]
    fn proposal(&self) -> Value {
        let open: Vec<_> =
            self.proposals().into_iter().filter(|offer| offer["status"] == "open").collect();
        assert_eq!(open.len(), 1, "{open:#?}");
        self.json(&["proposals", "show", open[0]["id"].as_str().unwrap()])
    }

    #[track_caller]
    fn decide(&self, action: &str, offer: &Value) -> Value {
        self.json(&["proposals", action, offer["id"].as_str().unwrap(), "--by", "lead"])["status"]
            .take()
    }

    /// A person lets the deploys to staging run, and refuses those to production.
    pub(crate) fn deploy(&self, sessions: std::ops::Range<u32>) {
        for number in sessions {
            let agent = self.session(number);
            agent.ask(&format!("shipit to staging/app{number}"), true);
            if number % 2 == 0 {
                agent.ask(&format!("shipit to prod/app{number}"), false);
            }
            agent.stop();
        }
    }

    pub(crate) fn noisy() -> Self {
        Self::with(NOISY).in_the_present()
    }
}

#[test]
fn a_noisy_rule_is_narrowed_on_a_right_backtest_and_restored_by_rollback() {
    let crew = Crew::noisy();
    crew.deploy(0..2);
    assert!(crew.proposals().is_empty());
    crew.deploy(2..6);
    let offer = crew.proposal();
    assert_eq!(
        pick(&offer, "kind subject weight evidence/0/action"),
        json!(["narrow", "shop/deploy", 6, "shipit to staging/app5"])
    );
    let figures = pick(
        &offer["backtest"],
        "sessions false_relieved true_relieved other_relieved kept tightened",
    );
    assert_eq!(figures, json!([6, 6, 0, 0, 3, 0]));

    // Each is a new process, as under a coding agent.
    let decisions = |session| {
        let commands = [
            "shipit to staging/new",
            "shipit to prod/new",
            "shipit to staging/new && shipit to prod/new",
        ];
        commands.map(|command| crew.sandbox.agent(session).propose(command).decision().to_owned())
    };
    let file = crew.sandbox.project.join(".snaffle").join(offer["file"].as_str().unwrap());
    assert!(!file.exists());
    assert_eq!(crew.decide("apply", &offer), "applied");
    let added: String = offer["diff"]
        .as_str()
        .unwrap()
        .lines()
        .skip(3)
        .flat_map(|line| [&line[1..], "\n"])
        .collect();
    assert_eq!(fs::read_to_string(&file).unwrap(), added);
    assert_eq!(decisions("applied"), ["none", "ask", "ask"]);
    // Before: 9 calls, all asked about, and 6 stops. After: 3 calls, of which 2 were.
    let change = pick(
        &crew.json(&["report"])["changes"][0],
        "before/findings before/actions before/health after/findings after/actions",
    );
    assert_eq!(change, json!([9, 15, 40.0, 2, 3]));
    assert_eq!(crew.proposals().len(), 1);

    assert_eq!(crew.decide("roll-back", &offer), "rolled_back");
    assert!(!file.parent().unwrap().exists());
    assert_eq!(decisions("restored"), ["ask"; 3]);
    assert_eq!(
        pick(&crew.json(&["report"])["changes"][0], "is_rolled_back after/actions"),
        json!([true, 3])
    );
    assert_eq!(pick(&crew.json(&["audit", "verify"]), "ok counts_agree"), json!([true, true]));
}

#[test]
fn a_rejected_proposal_returns_when_its_evidence_has_doubled() {
    let crew = Crew::noisy();
    crew.deploy(0..3);
    assert_eq!(crew.decide("reject", &crew.proposal()), "rejected");
    let statuses = [3..5, 5..6].map(|sessions| {
        crew.deploy(sessions);
        crew.proposals()[0]["status"].take()
    });
    assert_eq!(statuses, ["rejected", "open"]);
}

#[test]
fn rolling_back_keeps_a_file_that_a_person_has_edited() {
    let crew = Crew::noisy();
    crew.deploy(0..3);
    let offer = crew.proposal();
    let (id, file) = (
        offer["id"].as_str().unwrap(),
        crew.sandbox.project.join(".snaffle").join(offer["file"].as_str().unwrap()),
    );
    let refusal = |action| crew.sandbox.run(&["proposals", action, id, "--by", "lead"]).err;
    assert!(refusal("roll-back").contains("is open"));
    crew.decide("apply", &offer);
    assert!(refusal("apply").contains("is applied"));
    fs::write(&file, fs::read_to_string(&file).unwrap() + "      - shipit to dev/*\n").unwrap();
    assert!(refusal("roll-back").contains("has been edited") && file.exists());
}

#[test]
fn an_agent_decides_only_in_a_role_that_the_policy_names() {
    let crew = Crew::noisy();
    crew.deploy(0..3);
    let offer = crew.proposal();
    let id = offer["id"].as_str().unwrap();
    for command in [format!("snaffle proposals apply {id}"), "snaffle wrong 0 0".into()] {
        crew.sandbox.agent("shell").propose(&command).expect("deny", &["self-protection"]);
    }
    crew.sandbox
        .agent("shell")
        .propose(&format!("snaffle proposals show {id}"))
        .expect("none", &[]);

    let folder = &crew.sandbox.project;
    let id = crew.runtime.proposals(folder).unwrap().remove(0).proposal.id;
    assert!(
        crew.runtime
            .briefing(folder, &Default::default())
            .unwrap()
            .contains(&format!("Open proposal {id}: Narrow shop/deploy"))
    );
    let agent = |session: &str, role: &str| {
        Session::new(crew.runtime.clone(), session).cwd(folder.to_str().unwrap()).role(role)
    };
    let decide =
        |agent: Session| agent.decide(&id, Action::Apply, None).map_err(|error| error.to_string());
    assert!(decide(agent("a", "act")).unwrap_err().contains("`deciders` do not include `act`"));
    crew.sandbox.write(".snaffle/snaffle.yaml", "deciders: [act]");
    assert!(decide(agent("b", "do").child("x").role("act")).unwrap_err().contains("`do`"));
    assert_eq!(decide(agent("c", "act")).unwrap().history[0].by, "agent main of session c");
}

#[test]
fn a_rule_that_people_override_with_no_pattern_is_demoted() {
    let crew = Crew::noisy();
    for (number, command) in ["shipit one", "shipit two", "shipit three"].into_iter().enumerate() {
        crew.session(number).ask(command, true);
    }
    crew.session("last").ask("shipit four", false);
    let offer = crew.proposal();
    assert_eq!(
        pick(&offer, "title backtest/false_relieved backtest/true_relieved"),
        json!(["Demote shop/deploy from ask to warn", 3, 1])
    );
    crew.decide("apply", &offer);
    assert_eq!(crew.session("next").run("shipit five").decision, Decision::Warn);
    assert!(crew.proposals().iter().all(|offer| offer["status"] == "applied"));
}

const FLAG: &str =
    "red_flags: [{ id: hmm, match: { program: risky }, message: Hmm., next: Think. }]\n";

/// Applies the only proposal, and gives its kind, its backtest's `figures`, and what `risky` then gets.
fn outcome(crew: &Crew, figures: &str) -> Value {
    let offer = crew.proposal();
    crew.decide("apply", &offer);
    json!([
        offer["kind"],
        pick(&offer["backtest"], figures),
        crew.session("next").run("risky").decision
    ])
}

fn bound(rules: &str) -> Crew {
    Crew::with(&format!("principles: [safety-margin]\n{rules}"))
}

#[test]
fn a_warning_that_is_ignored_before_failures_is_promoted() {
    let crew = bound(FLAG);
    for number in 0..5 {
        let agent = crew.session(number);
        agent.run("risky");
        agent.propose("pytest");
        agent.end((number < 3).into(), if number < 3 { FAILURE } else { "1 passed" });
    }
    assert_eq!(crew.rule("shop/hmm")["before_failures"], 3);
    assert_eq!(outcome(&crew, "tightened"), json!(["promote", [5], "deny"]));
}

#[test]
fn a_shadow_rule_is_promoted_unless_people_have_marked_it_wrong() {
    let crew = bound(&FLAG.replace("id: hmm,", "id: hmm, level: shadow,"));
    (0..5).for_each(|number| drop(crew.session(number).run("risky")));
    crew.runtime.mark_wrong("0", 0, None, "lead", true).unwrap();
    assert!(crew.proposals().is_empty());
    crew.runtime.mark_wrong("0", 0, None, "lead", false).unwrap();
    assert_eq!(outcome(&crew, "tightened"), json!(["promote", [5], "warn"]));
}

#[test]
fn a_warning_that_only_costs_tokens_is_retired() {
    let crew = bound(FLAG);
    (0..11).for_each(|number| drop(crew.session("a").run(&format!("risky {number}"))));
    let offer = crew.proposal();
    assert!(
        offer["backtest"]["characters_before"].as_u64()
            > offer["backtest"]["characters_after"].as_u64()
    );
    assert_eq!(outcome(&crew, "other_relieved"), json!(["retire", [11], "allow"]));
}

#[test]
fn a_trigger_that_never_wakes_a_rule_that_would_fire_is_mended() {
    let crew = bound(&format!("activate: {{ tool: deploy }}\n{FLAG}"));
    (0..5)
        .for_each(|number| drop(crew.session(number).run(if number < 2 { "risky" } else { "ls" })));
    assert_eq!(row(&crew.json(&["report"])["methodologies"], "id", "shop")["flag"], "never_wakes");
    assert_eq!(outcome(&crew, "tightened"), json!(["trigger", [2], "warn"]));
}

#[test]
fn guidance_that_is_given_in_vain_is_kept_back() {
    let crew = bound(&format!("guidance: Mind the shop.\n{FLAG}"));
    let is_guided = |number| {
        crew.session(number).run("ls").context.is_some_and(|text| text.contains("Mind the shop"))
    };
    assert!((0..20).all(is_guided));
    assert_eq!(outcome(&crew, "tightened"), json!(["trigger", [0], "warn"]));
    assert!(!is_guided(20));
}

#[test]
fn a_methodology_with_findings_and_no_principle_is_bound() {
    let crew = Crew::with(FLAG);
    (0..3).for_each(|number| drop(crew.session(number).run("risky")));
    assert_eq!(outcome(&crew, "kept"), json!(["bind", [3], "warn"]));
    assert_eq!(row(&crew.json(&["report"])["principles"], "id", "shop")["violations"], 1);
}

#[test]
fn a_recurring_unknown_error_gets_a_pattern() {
    let crew = Crew::with("");
    let fail = |session: u32| {
        let agent = crew.session(session);
        agent.propose("pytest");
        agent.end(1, &format!("SeedError: tenant 'shop {session}' has outgrown shard {session}"));
        crew.json(&["report"])["recent_incidents"][0]["trace"]["class"].take()
    };
    assert_eq!([0, 1, 2].map(fail), ["other"; 3]);
    assert_eq!(
        outcome(&crew, "reclassified taken_from_other_classes"),
        json!(["pattern", [3, 0], "allow"])
    );
    assert_eq!(fail(77), "seederror_tenant_has_outgrown_shard");
    assert_eq!(crew.sandbox.run(&["check"]).status, Some(0));
}
