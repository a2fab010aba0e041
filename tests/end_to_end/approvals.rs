//! Requests and grants.

use std::time::Duration;

use serde_json::json;
use snaffle::{Approval, Decision, Event, EventBody, Runtime};

use crate::agent::Reply;
use crate::sandbox::Sandbox;

const RESET: &str = "git reset --hard";

fn request_of(reply: &Reply) -> String {
    reply.0.to_string().split_once("snaffle approve ").unwrap().1[..8].to_owned()
}

#[test]
fn a_grant_is_for_one_call_exactly_and_names_who_gave_it() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    let id = request_of(&agent.propose(RESET));
    assert_eq!(request_of(&agent.propose(RESET)), id);
    assert_eq!(
        sandbox.run(&["approve", "--json"]).json()["requests"][0]["input"]["command"],
        RESET
    );
    agent.propose(&format!("snaffle approve {id}")).expect("deny", &["self-protection"]);

    assert_eq!(sandbox.run(&["approve", &id, "--by", "operator"]).status, Some(0));
    assert_eq!(sandbox.run(&["approve", &id]).status, Some(1));
    agent.propose("git reset --hard HEAD~1").expect("ask", &[]);
    sandbox.agent("other").propose(RESET).expect("ask", &[]);
    agent
        .send(
            "PreToolUse",
            json!({ "agent_id": "child", "tool_name": "Bash", "tool_input": { "command": RESET } }),
        )
        .expect("ask", &[]);
    agent.call("Bash", json!({ "command": RESET, "description": "Reworded" })).expect("none", &[]);
    agent.propose(RESET).expect("ask", &[]);

    let exported = sandbox.run(&["audit", "export"]).out;
    let records = exported.lines().filter(|line| line.contains(r#""by":"operator""#)).count();
    assert_eq!(records, 2, "the grant, and the call that used it");
}

#[test]
fn a_widened_grant_covers_its_rule_and_target_and_no_more() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    sandbox.run(&["approve", &request_of(&agent.propose("rm -r src")), "--for-session"]);
    for _ in 0..2 {
        agent.propose("ls && rm -rf ./src").expect("none", &[]);
    }
    agent.propose("rm -r src tests").expect("ask", &["tests"]);
    agent.propose("rm -r src .snaffle").expect("deny", &["self-protection"]);
    sandbox.agent("other").propose("rm -r src").expect("ask", &[]);
}

#[test]
fn a_grant_does_not_follow_a_script_that_has_changed() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.write("tidy.sh", "rm -r tests");
    sandbox.run(&["approve", &request_of(&agent.propose("sh tidy.sh"))]);
    agent.write("tidy.sh", "rm -r tests src");
    agent.propose("sh tidy.sh").expect("ask", &[]);
}

#[test]
fn a_host_that_never_prompts_is_sent_a_denial_with_the_request() {
    let sandbox = Sandbox::shop();
    let call = json!({ "permission_mode": "dontAsk", "tool_name": "Bash", "tool_input": { "command": RESET } });
    sandbox.agent("s").send("PreToolUse", call).expect("deny", &["snaffle approve"]);
}

#[test]
fn a_request_that_the_hosts_prompt_answered_is_no_longer_open() {
    let sandbox = Sandbox::shop();
    let agent = sandbox.agent("s");
    agent.propose(RESET);
    agent.answer(json!({ "stdout": "" }));
    assert_eq!(sandbox.run(&["approve", "--json"]).json()["requests"], json!([]));
    agent.propose(RESET).expect("ask", &[]);
}

#[test]
fn requests_and_grants_expire_and_no_event_can_grant() {
    const MINUTE: i64 = 60_000;
    let runtime = Runtime::builder().replaying().build();
    let now = jiff::Timestamp::now().as_millisecond();
    let call = |session, minutes| {
        let body = EventBody::ToolCall {
            id: None,
            tool: "Bash".into(),
            input: json!({ "command": RESET }),
        };
        runtime.handle(&Event { time: Some(now + minutes * MINUTE), ..Event::new(session, body) })
    };
    assert!(
        runtime.approve(&call("old", -61).request.unwrap(), &Approval::once("operator")).is_err()
    );
    for (session, minutes, decision) in [("soon", 5, Decision::Allow), ("late", 20, Decision::Ask)]
    {
        let approval = Approval { lasts: Duration::from_secs(600), ..Approval::once("operator") };
        runtime.approve(&call(session, 0).request.unwrap(), &approval).unwrap();
        assert_eq!(call(session, minutes).decision, decision);
    }
    assert!(Event::from_json(r#"{"type":"approval","session":"late"}"#).is_err());
}
