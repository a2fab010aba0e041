//! The agent here is a script that this file writes.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::plans::PLAN;
use crate::sandbox::Sandbox;

/// It first ticks its box without doing the work, then hangs until the file `go` is there, then does it by halves.
const AGENT: &str = r#"prompt=$(cat); echo "$prompt"; echo "$SNAFFLE_STEP" >> ../steps
turn=$(grep -c "^$SNAFFLE_STEP$" ../steps)
audit() {
  if grep -q 120 cart.sh; then echo '<AUDIT_RESULT>clean</AUDIT_RESULT><EVIDENCE>cart.sh has the rate</EVIDENCE>'
  else printf '<AUDIT_RESULT>issues</AUDIT_RESULT>\n<REMAINING>\n- cart.sh adds no tax\n</REMAINING>'; fi
}
case $SNAFFLE_STEP$turn in
  audit1) echo 'It looks fine to me.' ;;
  audit*|closure-audit*) audit ;;
  plan*) cp ../plan.md "$SNAFFLE_PLAN" ;;
  execute1) sed 's/\[ \] \[Fix/[x] [Fix/' ../plan.md > "$SNAFFLE_PLAN"; echo 'The plan is complete.' ;;
  execute*) while [ ! -e ../go ]; do echo . >> ../alive; sleep 0.05; done
    case $prompt in
      *'adds no tax'*) echo 'echo $(($1 * 120))' > cart.sh ;;
      *'gate.sh` fails'*) echo 'echo $(($1 * 120 / 100))' > cart.sh ;;
    esac ;;
esac"#;

fn shop(agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cart.sh", "echo $1\n");
    sandbox.write(
        "gate.sh",
        "test \"$(sh cart.sh 100)\" = 120 || { echo 'error: the total is wrong'; exit 1; }",
    );
    sandbox.write("../plan.md", PLAN);
    sandbox.write("../agent.sh", agent);
    sandbox
}

fn drive<'a>(options: &[&'a str]) -> Vec<&'a str> {
    [&["run", "Add tax", "--check", "sh gate.sh"], options, &["--", "sh", "../agent.sh"]].concat()
}

fn read(sandbox: &Sandbox, file: &str) -> String {
    fs::read_to_string(sandbox.home.join(file)).unwrap_or_default()
}

fn eventually(mut holds: impl FnMut() -> bool) {
    assert!((0..200).any(|_| holds() || (sleep(Duration::from_millis(100)), false).1));
}

#[test]
fn a_run_sees_through_a_false_claim_survives_a_kill_and_closes_the_plan() {
    let sandbox = shop(AGENT);
    let mut first = sandbox.snaffle(&drive(&[])).spawn().unwrap();
    eventually(|| !read(&sandbox, "alive").is_empty());
    assert!(sandbox.run(&drive(&[])).err.contains("already under way"));
    first.kill().and_then(|()| first.wait()).unwrap();
    eventually(|| {
        let before = read(&sandbox, "alive");
        sleep(Duration::from_millis(500));
        before == read(&sandbox, "alive")
    });

    sandbox.write("../go", "");
    let ran = sandbox.run(&drive(&[]));
    assert!(
        ran.status == Some(0) && ran.out.ends_with("The goal is reached, after 1 plan.\n"),
        "{ran:?}"
    );
    let steps = "audit audit plan execute closure-audit execute execute closure-audit execute closure-audit audit ";
    assert_eq!(read(&sandbox, "steps").replace('\n', " "), steps);
    let plans: Vec<_> = fs::read_dir(sandbox.project.join("docs/plans"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(plans.len(), 1);
    assert_eq!(
        sandbox.run(&["plan", "check", plans[0].to_str().unwrap(), "--json"]).json()["claims_complete"],
        true
    );
    assert!(fs::read_to_string(&plans[0]).unwrap().contains("Evidence: cart.sh has the rate"));
    assert_eq!(sandbox.run(&["audit", "verify"]).status, Some(0));
}

#[test]
fn a_run_ends_at_its_caps_whatever_the_agent_does() {
    let issues = "echo '<AUDIT_RESULT>issues</AUDIT_RESULT><REMAINING>all of it</REMAINING>'";
    let clean = "echo '<AUDIT_RESULT>clean</AUDIT_RESULT>'";
    let works = |deed: &str| {
        format!(
            "case $SNAFFLE_STEP in audit) {issues};; plan) cp ../plan.md \"$SNAFFLE_PLAN\";; execute) {deed};; *) {clean};; esac"
        )
    };
    for (agent, options, expected) in [
        ("sleep 600".to_owned(), &["--idle", "1s", "--retries", "0"][..], "idle for 1s"),
        (
            "while :; do echo .; sleep 0.1; done".to_owned(),
            &["--timeout", "1s", "--retries", "0"],
            "took over 1s",
        ),
        ("cat".to_owned(), &[], "no AUDIT_RESULT"),
        ("echo 'no key' >&2; exit 3".to_owned(), &[], "no key"),
        (format!("echo >> cart.sh; {clean}"), &[], "the auditor changed"),
        (clean.to_owned(), &[], "cannot be read"),
        (works("true"), &["--rounds", "2"], "Round the total once"),
        (
            works("sed -e 's/\\[ \\]/[x]/' -e /gate.sh/d ../plan.md > \"$SNAFFLE_PLAN\""),
            &["--rounds", "1"],
            "attested gate is gone",
        ),
    ] {
        let ran = shop(&agent).run(&drive(&[options, &["--json"]].concat()));
        let end: Value =
            serde_json::from_str(ran.out.lines().last().unwrap_or_else(|| panic!("{ran:?}")))
                .unwrap();
        assert!(
            ran.status == Some(1) && end["reached"] == false && end.to_string().contains(expected),
            "{agent}: {ran:?}"
        );
    }
}
