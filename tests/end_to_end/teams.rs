//! Several agents on one runtime: their rights, their caps, and their waits for a person.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use snaffle::{Approval, Decision, Event, EventBody, Guarded, Runtime, Session};

use crate::agent::FAILURE;
use crate::sandbox::Sandbox;

fn runtime(sandbox: &Sandbox, settings: &str) -> Arc<Runtime> {
    sandbox.write(".snaffle/snaffle.yaml", settings);
    let builder = Runtime::builder().policy_folder(sandbox.project.join(".snaffle"));
    builder.ledger(sandbox.ledger()).build().into()
}

fn session(sandbox: &Sandbox, runtime: &Arc<Runtime>, id: &str) -> Session {
    Session::new(runtime.clone(), id).cwd(sandbox.project.to_str().unwrap())
}

fn call(agent: &Session, tool: &str) -> Guarded {
    agent.guard(tool, json!({ "order": 7 }), || Ok::<_, String>("done"))
}

fn rules(guarded: &Guarded) -> Vec<&str> {
    guarded.before.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

const ROLES: &str = "
tools: { refund: deny }
roles:
  cashier: { tools: { refund: allow } }
  clerk: { only_tools: [look_up] }
";

#[test]
fn a_child_has_what_both_its_own_role_and_every_role_above_it_allow() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, ROLES);
    // The roles from the main agent down, where "" is none.
    for (line, tool, expected) in [
        (&["cashier"][..], "refund", true),
        (&["cashier", ""], "refund", true),
        (&["cashier", "", "cashier"], "refund", true),
        (&["cashier", "clerk"], "refund", false),
        (&["", "cashier"], "refund", false),
        (&["clerk", "cashier", "cashier"], "refund", false),
        (&["clerk", "do"], "look_up", true),
        (&["clerk", "", "do"], "send_email", false),
        (&["plan", "do"], "send_email", false),
        (&["supervisor", "do"], "send_email", true),
    ] {
        let id = format!("{line:?} {tool}");
        let with_role =
            |agent: Session, role: &str| if role.is_empty() { agent } else { agent.role(role) };
        let mut agent = with_role(session(&sandbox, &runtime, &id), line[0]);
        for (depth, role) in line.iter().enumerate().skip(1) {
            agent = with_role(agent.child(depth.to_string()), role);
        }
        assert_eq!(call(&agent, tool).ok, expected, "handles: {id}");

        let mut event = Event::new(format!("events {id}"), EventBody::SessionStart);
        for (depth, role) in line.iter().enumerate() {
            event.parent = event.agent.replace(depth.to_string());
            event.role = Some(role.to_string()).filter(|role| !role.is_empty());
            runtime.handle(&event);
        }
        // Its later events need not say whose child it is, and cannot change that.
        event.body = EventBody::ToolCall { id: None, tool: tool.into(), input: json!({}) };
        for parent in [None, event.parent.take().and(event.agent.clone())] {
            let verdict = runtime.handle(&Event { parent, role: None, ..event.clone() });
            assert_eq!(!verdict.decision.blocks(), expected, "events: {id}");
        }
    }
}

#[test]
fn a_peer_has_its_own_rights_and_a_child_follows_its_parents_change_of_role() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, ROLES);
    assert!(
        call(
            &session(&sandbox, &runtime, "a").role("clerk").peer("till").role("cashier"),
            "refund"
        )
        .ok
    );

    let send = |fields: &str| {
        let json =
            format!(r#"{{"type": "tool_call", "session": "b", "tool": "send_email", {fields}}}"#);
        runtime.handle(&Event::from_json(json).unwrap()).decision
    };
    let child = r#""agent": "x", "parent": "main""#;
    let decisions = [r#""role": "plan""#, child, r#""role": "do""#, child].map(send);
    assert_eq!(decisions, [Decision::Deny, Decision::Deny, Decision::Allow, Decision::Allow]);
}

#[test]
fn handing_a_blind_fix_to_a_new_child_does_not_get_round_the_gate() {
    let sandbox = Sandbox::shop();
    let parent = session(&sandbox, &runtime(&sandbox, ""), "s");
    let run = |agent: &Session, command: &str, result: Result<&str, &str>| {
        agent.guard("Bash", json!({ "command": command }), || result)
    };
    let (earlier, fix) = (parent.child("earlier"), "sed -i s/0.9/0.81/ src/cart.py");
    run(&earlier, "ls", Ok(""));
    run(&parent, "pytest", Err(FAILURE));
    let heir = parent.child("heir");
    assert!(rules(&run(&heir, fix, Ok(""))).contains(&"systematic-debugging/fix-without-analysis"));
    assert!(run(&earlier, fix, Ok("")).ok);
    run(&heir, "cat tests/test_cart.py", Ok(""));
    assert!(run(&heir, fix, Ok("")).ok);
}

#[test]
fn one_agents_edit_makes_anothers_read_stale() {
    let sandbox = Sandbox::shop();
    let first = session(&sandbox, &runtime(&sandbox, ""), "s");
    let second = first.peer("second");
    let read = |agent: &Session| {
        agent.guard("Read", json!({ "file_path": "src/cart.py" }), || Ok::<_, String>(""))
    };
    let write = |agent: &Session, text: &str| {
        agent.guard("Write", json!({ "file_path": "src/cart.py", "content": text }), || {
            Ok::<_, String>(sandbox.write("src/cart.py", text).exists())
        })
    };
    assert!(read(&first).ok && read(&second).ok && write(&second, "x = 1\n").ok);
    assert_eq!(rules(&write(&first, "x = 22\n")), ["read-before-write/stale-overwrite"]);
    assert!(read(&first).ok && write(&first, "x = 22\n").ok);
}

#[test]
fn a_child_past_the_cap_waits_its_turn_and_a_result_past_the_cap_loses_its_middle() {
    let sandbox = Sandbox::new();
    let parent =
        session(&sandbox, &runtime(&sandbox, "caps: { children: 2, result_bytes: 40 }"), "s");
    let children = ["a", "b", "c"].map(|name| parent.child(name));
    assert_eq!(children.each_ref().map(|child| call(child, "look_up").ok), [true, true, false]);
    children[0].send(EventBody::SessionEnd);
    assert!(call(&children[2], "look_up").ok);

    let long = parent
        .guard("export", json!({}), || Ok::<_, String>(format!("first {} last", "é".repeat(500))));
    let shown = long.after.unwrap().output.unwrap();
    assert!(
        shown.starts_with("first é") && shown.ends_with("é last") && shown.len() < 50,
        "{shown}"
    );
    assert!(long.text.contains("cost-awareness/oversized-result"));
}

#[test]
fn a_trace_joins_a_jobs_sessions_in_the_report() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, ROLES);
    for (id, trace, tool) in
        [("a", "job", "look_up"), ("b", "job", "refund"), ("c", "other", "refund")]
    {
        session(&sandbox, &runtime, id).trace(trace).send(EventBody::SessionStart);
        call(&session(&sandbox, &runtime, id), tool);
    }
    let report = sandbox.run(&["report", "--json", "--trace", "job"]).json();
    let totals = &report["totals"];
    assert_eq!([&totals["sessions"], &totals["tool_calls"], &totals["denied"]], [2, 2, 1]);
    assert_eq!(report["undescribed_tools"][0], json!({ "tool": "look_up", "calls": 1 }));
}

#[test]
fn a_waiting_call_runs_once_on_a_yes_and_never_on_a_no_or_on_silence() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, "tools: { refund: { permission: ask, limit: 1/hour } }");
    let tokio = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let wait = |id: &str, answer: &dyn Fn(&str)| {
        let agent = session(&sandbox, &runtime, id).wait_for_approval(Duration::from_secs(60));
        tokio.block_on(async {
            let refund = || async { Ok::<_, String>("paid") };
            let waiting =
                tokio::spawn(async move { agent.guard_async("refund", json!({}), refund).await });
            // There is one worker, so this runs only if the wait leaves it free.
            while runtime.requests().unwrap().is_empty() {
                tokio::task::yield_now().await;
            }
            answer(&runtime.requests().unwrap()[0].id);
            waiting.await.unwrap()
        })
    };
    let granted = wait("yes", &|id| drop(runtime.approve(id, &Approval::once("lead")).unwrap()));
    assert_eq!(
        (granted.ok, &*granted.text),
        (true, &*format!("paid\n\n{}", granted.advice.clone().unwrap()))
    );
    let totals = runtime.report(&sandbox.project).unwrap().totals;
    assert_eq!([totals.tool_calls, totals.actions, totals.asked], [1, 1, 1]);

    let refused = wait("no", &|id| {
        assert_eq!(sandbox.run(&["approve", id, "--by", " "]).status, Some(1));
        drop(sandbox.run(&["approve", id, "--refuse", "--reason", "Too much.", "--by", "lead"]))
    });
    assert!(refused.after.is_none() && refused.text.contains("lead refused this call: Too much."));

    let silent = call(
        &session(&sandbox, &runtime, "silence").wait_for_approval(Duration::from_millis(1)),
        "refund",
    );
    assert_eq!(
        (silent.before.decision, rules(&silent)),
        (Decision::Deny, vec!["snaffle/unanswered"])
    );
}

#[test]
fn being_on_an_allow_list_lifts_no_other_permission() {
    for settings in [
        "tools: { refund: ask }\nroles: { clerk: { only_tools: refund } }",
        "tools: { 'ref*': ask }\nonly_tools: refund",
        "tools: { '*': ask }\nonly_tools: refund",
        "roles: { clerk: { only_tools: refund, tools: { 'ref*': ask } } }",
    ] {
        let sandbox = Sandbox::new();
        let clerk = session(&sandbox, &runtime(&sandbox, settings), "s").role("clerk");
        let decisions = ["refund", "other"].map(|tool| call(&clerk, tool).before.decision);
        assert_eq!(decisions, [Decision::Ask, Decision::Deny], "{settings}");
    }
}

#[test]
fn a_mistyped_role_is_pointed_out_once() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, ROLES);
    let notices = |role| {
        session(&sandbox, &runtime, "s").role(role).send(EventBody::SessionStart).notices.concat()
    };
    assert!(notices("clerc").contains("did you mean `clerk`?"));
    assert_eq!(["clerc", "clerk", "translator"].map(notices), [""; 3]);
}

#[test]
fn a_listing_is_judged_by_the_folder_in_its_pattern() {
    let sandbox = Sandbox::new();
    let runtime = runtime(&sandbox, "boundaries: { deny_paths: [private] }");
    let agent = session(&sandbox, &runtime, "s");
    let blocks = |pattern| {
        agent.begin("Glob", json!({ "pattern": pattern }), None).verdict().decision.blocks()
    };
    assert_eq!(["private/**", "src/**/*.rs", "*.md"].map(blocks), [true, false, false]);
}
