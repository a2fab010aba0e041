//! The Rust API.

use serde_json::json;
use snaffle::{Decision, Event, EventBody, Finding, Hook, HookManager, HookPoint, Runtime, Turn};

struct Says(&'static str);

impl Hook for Says {
    fn name(&self) -> &str {
        self.0
    }

    fn run(&self, turn: &mut Turn) {
        turn.add_context(self.0);
        turn.add_finding(Finding {
            rule: format!("own/{}", self.0),
            decision: Decision::Deny,
            ..Finding::default()
        });
    }
}

#[test]
fn every_type_of_event_has_a_hook_point_whose_hooks_run_in_order() {
    let runtime = Runtime::builder()
        .hook(HookPoint::ALL, 20, Says("second"))
        .hook(HookPoint::ALL, 10, Says("first"))
        .build();
    for point in HookPoint::ALL.iter().filter(|point| **point != HookPoint::Approval) {
        let event = json!({
            "type": point, "session": point, "text": "", "phase": "p", "tokens": 1, "tool": "t", "message": "m", "cause": "c", "name": "n",
        });
        let verdict = runtime.handle(&Event::from_json(event.to_string()).unwrap());
        assert!(verdict.context.unwrap().starts_with("first\n\nsecond"), "{point}");
    }
    let manager = HookManager::standard();
    let names: Vec<_> = manager.hooks(HookPoint::ToolCall).map(Hook::name).collect();
    assert_eq!(names, ["RootCauseEngine", "MethodologyGate", "ToolGuard"]);
}

#[test]
fn the_cap_on_blocked_stops_holds_for_an_embedders_hook_too() {
    let runtime = Runtime::builder()
        .hook(&[HookPoint::Stop], HookManager::AFTER_RULES, Says("never"))
        .build();
    let stop = Event::new("s", EventBody::Stop { text: String::new(), waiting: false });
    assert_eq!(
        [(); 3].map(|()| runtime.handle(&stop).decision),
        [Decision::Deny, Decision::Deny, Decision::Warn]
    );
}

#[test]
fn two_runtimes_taking_turns_on_one_ledger_decide_as_one_would() {
    let folder = tempfile::tempdir().unwrap();
    let pair = [(); 2]
        .map(|()| Runtime::builder().replaying().ledger(folder.path().join("ledger.db")).build());
    let single = Runtime::builder().replaying().build();
    for (index, line) in crate::replay::SESSION.lines().enumerate() {
        let event = Event::from_json(line).unwrap();
        assert_eq!(pair[index % 2].handle(&event), single.handle(&event), "event {index}");
    }
}

struct Panics;

impl Hook for Panics {
    fn name(&self) -> &str {
        "Panics"
    }

    fn run(&self, turn: &mut Turn) {
        assert!(turn.observation().session != "doomed", "a bug");
    }
}

#[test]
fn a_panic_refuses_a_call_withholds_output_lets_a_stop_go_and_spares_other_sessions() {
    let folder = tempfile::tempdir().unwrap();
    let runtime = Runtime::builder()
        .ledger(folder.path().join("ledger.db"))
        .hook(HookPoint::ALL, 0, Panics)
        .build();
    let handle = |session: &str, hook: &str| {
        runtime.handle(
            &Event::from_json(json!({ "type": hook, "session": session, "tool": "t" }).to_string())
                .unwrap(),
        )
    };
    assert!(handle("doomed", "tool_call").reason().unwrap().contains("internal error: a bug"));
    assert!(handle("doomed", "tool_result").output.unwrap().contains("withheld"));
    assert_eq!(handle("doomed", "stop").decision, Decision::Allow);
    assert_eq!(handle("sound", "tool_call").decision, Decision::Allow);
    assert_eq!(runtime.verify(None, &[]).unwrap().chains.records, 1);
}

#[test]
fn a_guarded_tool_runs_only_if_allowed_and_its_secrets_stay_hidden() {
    let decisions = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = decisions.clone();
    let runtime = Runtime::builder()
        .observer(|_| panic!("a broken observer"))
        .observer(move |record| seen.lock().unwrap().push(record.judgement.verdict.decision.name()))
        .build();
    let (agent, mut runs) = (snaffle::Session::new(runtime, "s").cwd("/home/dev/shop"), 0);
    let secret = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    let [denied, asked, failed] = ["rm -rf /", "sudo ls", "cat app.ini"].map(|command| {
        agent.guard("Bash", json!({ "command": command }), || {
            runs += 1;
            Err::<String, _>(format!("bad token {secret}"))
        })
    });
    assert!(
        runs == 1 && denied.text.contains("catastrophic-delete") && asked.before.request.is_some()
    );
    assert!(
        !failed.ok && failed.text.starts_with("bad token") && !failed.text.contains(&secret),
        "{}",
        failed.text
    );
    assert_eq!(*decisions.lock().unwrap(), ["deny", "ask", "allow", "warn"]);
}
