use serde_json::json;
use snaffle::{Decision, EventBody, Order, Runtime, Session};

use crate::sandbox::Sandbox;
use crate::serve::{AUTH, api, call};

const RELEASE: &str = "workflows:
  release:
    - { name: survey, effects: [network], guidance: Only look. }
    - { name: build, tools: [Bash, Read, Edit], gates: [make test] }
    - { name: ship, confirm: true, when: 'session.wrote(\"CHANGELOG.md\")' }
";

#[test]
fn a_read_only_phase_holds_through_every_tool_until_a_person_lifts_it() {
    let sandbox = Sandbox::shop();
    let (agent, other) = (sandbox.agent("s"), sandbox.agent("other"));
    agent.prompt("Plan the tax feature.");
    assert!(sandbox.run(&["phase", "set", "plan"]).out.contains("Session s"));
    agent.succeed("cat src/cart.py", "").expect("none", &["The phase: plan"]);
    agent.edit("src/cart.py", "0.9", "0.8").expect("deny", &["read-only-phase"]);
    for command in [
        "echo x | tee src/a.py", "./unknown", "git stash", "echo x > /tmp/a",
        "snaffle phase set execute",
    ] {
        agent.propose(command).expect("deny", &["read-only-phase"]);
    }
    agent.call("mcp__crm__update", json!({})).expect("deny", &["read-only-phase"]);
    agent.write("task_plan.md", "- [ ] Add tax").expect("none", &[]);
    other.edit("src/cart.py", "0.9", "0.8").expect("none", &[]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("src/cart.py", sandbox.project.join("cart-plan.md")).unwrap();
        agent.propose("echo x >> cart-plan.md").expect("deny", &["read-only-phase"]);
    }

    agent.propose("snaffle phase next execute").expect("ask", &["needs-a-person"]);
    agent.propose("touch a.py").expect("deny", &["read-only-phase"]);
    agent.propose("snaffle phase next execute").expect("ask", &[]);
    agent.answer(json!({ "stdout": "" })).expect("none", &["The phase: execute"]);
    agent.propose("touch a.py").expect("none", &[]);
    agent.succeed("snaffle phase next", "");
    agent.propose("pytest").expect("none", &[]);
    agent.propose("touch a.py").expect("deny", &["assess"]);

    sandbox.run(&["phase", "set", "prepare", "--session", "s"]);
    let phases = &sandbox.run(&["audit", "show", "s", "--json"]).json()["phases"];
    assert_eq!(phases["declared"], json!(["plan", "prepare", "execute", "assess"]));
    let observed = phases["observed"]
        .as_array()
        .unwrap()
        .iter()
        .map(|visit| json!([visit["phase"], visit["is_in_order"]]));
    assert_eq!(
        json!(observed.collect::<Vec<_>>()),
        json!([["plan", true], ["execute", true], ["assess", true], ["prepare", false]])
    );
}

#[test]
fn a_workflow_has_its_own_rights_gates_conditions_and_confirmation() {
    let sandbox = Sandbox::shop();
    sandbox.write(".snaffle/snaffle.yaml", &format!("{RELEASE}workflow: release"));
    let agent = sandbox.agent("s");
    agent.prompt("Release it.").expect("none", &["survey. Only look."]);
    agent.succeed("grep -r total src", "");
    agent.propose("make").expect("deny", &["release:survey:effects"]);
    sandbox.run(&["phase", "set", "build"]);
    agent
        .call("WebFetch", json!({ "url": "https://example.com" }))
        .expect("deny", &["release:build:tools"]);
    agent.propose("snaffle phase next").expect("deny", &["make test", "release:ship:when"]);
    agent.succeed("make test", "");
    agent.succeed("echo x >> CHANGELOG.md", "");
    agent.propose("snaffle phase next survey").expect("deny", &["out-of-order"]);
    agent.propose("snaffle phase next").expect("ask", &["from build to ship"]);
    assert!(
        sandbox.run(&["phase", "set", "shp"]).err.contains("give one of survey, build, ship, auto")
    );
}

#[test]
fn a_mistake_in_a_workflow_is_refused_at_its_line() {
    let sandbox = Sandbox::shop();
    for (old, new, expected) in [
        ("confirm: true", "next: biuld", ":5:"),
        ("confirm: true", "next: biuld", "did you mean `build`"),
        ("confirm: true", "next: build", "cannot end"),
        ("guidance: Only look.", "next: ship", "nothing leads from `survey` to `build`"),
        ("name: build", "name: survey", "already a phase"),
        ("survey, effects: [network]", "plan, effects: [write]", "always read-only"),
        ("session.wrote", "session.wrot", "wrot"),
        ("workflows:", "workflow: relase\nworkflows:", "did you mean `release`"),
    ] {
        sandbox.write(".snaffle/snaffle.yaml", &RELEASE.replace(old, new));
        let ran = sandbox.run(&["check"]);
        assert!(
            ran.status == Some(1) && format!("{}{}", ran.out, ran.err).contains(expected),
            "{new}: {ran:?}"
        );
    }
}

#[test]
fn the_library_and_the_api_give_phases_and_goals_before_the_first_event() {
    let agent = Session::new(Runtime::builder().build(), "s");
    agent.direct(Order::SetPhase { phase: Some("plan".into()), workflow: None }, "dev").unwrap();
    assert_eq!(
        agent.send(EventBody::PhaseStart { phase: "execute".into() }).decision,
        Decision::Deny
    );
    assert_eq!(agent.begin("send_email", json!({}), None).verdict().decision, Decision::Deny);

    let sandbox = Sandbox::new();
    let server = api(&sandbox);
    let order = |order| {
        server.post("/v1/orders", AUTH, &json!({ "session": "s", "by": "dev", "order": order })).0
    };
    assert_eq!(order(json!({ "action": "pause_goal" })), "409");
    assert_eq!(
        order(json!({ "action": "set_goal", "objective": "Add tax", "budgett": {} })),
        "400"
    );
    assert_eq!(
        order(json!({ "action": "set_goal", "objective": "Add tax", "budget": { "calls": 9 } })),
        "200"
    );
    assert_eq!(order(json!({ "action": "set_phase", "phase": "assess" })), "200");
    assert_eq!(server.post("/v1/events", AUTH, &call("touch a.py")).1["decision"], "deny");
    let (_, course) = server.send("GET /v1/course?session=s", &format!("{AUTH}\r\n"));
    let course: serde_json::Value = serde_json::from_str(&course).unwrap();
    assert_eq!([&course["goal"]["status"], &course["stage"]["phase"]], ["active", "assess"]);
}

#[test]
fn an_order_goes_to_the_session_that_was_last_at_work() {
    let sandbox = Sandbox::shop();
    let order = || sandbox.run(&["phase", "set", "auto"]).out;
    for session in ["first", "second", "first"] {
        sandbox.agent(session).succeed("ls", "src");
        assert!(order().starts_with(&format!("Session {session}:")));
    }
    let old = |session: u32| {
        format!(
            "{}\n",
            serde_json::json!({ "type": "stop", "session": session, "cwd": sandbox.project, "time": "2020-01-01T00:00:00Z" })
        )
    };
    sandbox.write("old.jsonl", &(0..40).map(old).collect::<String>());
    assert_eq!(sandbox.run(&["replay", "--record", "old.jsonl"]).status, Some(0));
    sandbox.run(&["phase", "set", "plan", "--session", "not yet begun"]);
    assert!(order().starts_with("Session first:"));
}
