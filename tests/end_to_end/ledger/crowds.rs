//! Many writers at once, and writers that are killed.

use std::io::Write;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use snaffle_event::text::fingerprint;

use super::{Site, on_both};
use crate::sandbox::Sandbox;
use crate::serve::{AUTH, api};

on_both!(
    sixty_four_hooks_at_once_lose_nothing_and_count_exactly,
    two_replicas_in_turn_give_the_verdicts_of_one_process,
    replicas_at_once_share_exact_counters,
    a_batch_that_cannot_be_committed_is_recorded_later_and_counts_for_nothing,
    two_hundred_kills_lose_nothing_that_was_acknowledged,
    any_text_is_stored_as_it_is,
);

/// Twenty calls of `touch` in an hour, over all of a project's sessions.
const LIMIT: &str = "id: touch\nanti_patterns:
  - { id: limit, match: { program: touch }, when: 'state.project.add(\"touch\", 1, \"1h\") > 20', message: Too many., next: Wait. }";

/// Starts 64 calls together, and checks that exactly twenty pass.
///
/// On a slow machine some wait too long for the lock. They are refused, and must not count.
fn expect_twenty_to_pass(site: &Site, decide: impl Fn(usize) -> String + Sync) {
    let (start, decide) = (&Barrier::new(64), &decide);
    let replies: Vec<_> = thread::scope(|scope| {
        let calls: Vec<_> =
            (0..64).map(|number| scope.spawn(move || (start.wait(), decide(number)).1)).collect();
        calls.into_iter().map(|call| call.join().unwrap()).collect()
    });
    let count = |text: &str| replies.iter().filter(|reply| reply.contains(text)).count();
    let judged = 64 - count("ledger-unavailable");
    assert_eq!(64 - count("\"deny\""), judged.min(20), "{replies:?}");
    assert_eq!(site.exported().len(), 64);
    site.expect_sound(64);
}

fn sixty_four_hooks_at_once_lose_nothing_and_count_exactly(site: Site) {
    site.sandbox.write(".snaffle/methodologies/touch.yaml", LIMIT);
    expect_twenty_to_pass(&site, |number| {
        site.sandbox
            .agent(["a", "b", "c"][number % 3])
            .propose(&format!("touch file{number}"))
            .0
            .to_string()
    });
}

fn replicas_at_once_share_exact_counters(site: Site) {
    site.sandbox.write(".snaffle/methodologies/touch.yaml", LIMIT);
    let replicas = [api(&site.sandbox), api(&site.sandbox)];
    expect_twenty_to_pass(&site, |number| {
        let event = json!({ "type": "tool_call", "session": number % 7, "tool": "Bash", "input": { "command": "touch a" } });
        replicas[number % 2].post("/v1/events", AUTH, &event).1.to_string()
    });
}

fn a_batch_that_cannot_be_committed_is_recorded_later_and_counts_for_nothing(site: Site) {
    site.sandbox.write(".snaffle/methodologies/touch.yaml", LIMIT);
    let server = api(&site.sandbox);
    let denied = || {
        let event = |number| json!({ "type": "tool_call", "session": number % 3, "tool": "Bash", "input": { "command": "touch a" } });
        let batch = json!({ "events": (0..30).map(event).collect::<Vec<_>>() });
        let verdicts = server.post("/v1/events/batch", AUTH, &batch).1["verdicts"].take();
        verdicts.as_array().unwrap().iter().filter(|verdict| verdict["decision"] == "deny").count()
    };
    site.sandbox.write(site.heads(), "A file is in the folder's way.");
    assert_eq!(denied(), 30);
    std::fs::remove_file(site.heads()).unwrap();
    assert_eq!(denied(), 10);
    site.expect_sound(60);
}

fn two_replicas_in_turn_give_the_verdicts_of_one_process(site: Site) {
    let (replicas, alone) =
        ([api(&site.sandbox), api(&site.sandbox)], snaffle::Runtime::builder().build());
    let mut decisions = Vec::new();
    for (number, line) in include_str!("../../cases/scenario.jsonl").lines().enumerate() {
        let mut event: Value = line.parse().unwrap();
        (event["session"], event["cwd"]) = ("s".into(), site.sandbox.project.to_str().into());
        let verdict = replicas[number % 2].post("/v1/events", AUTH, &event).1;
        assert_eq!(
            verdict,
            json!(alone.handle(&snaffle::Event::from_json(event.to_string()).unwrap())),
            "{line}"
        );
        decisions.push(verdict["decision"].clone());
    }
    assert!(["allow", "ask", "deny"].iter().all(|decision| decisions.contains(&json!(decision))));
    site.expect_sound(decisions.len());
}

/// A part of `whole`, which is the same for the same round.
fn share(round: u32, whole: Duration) -> Duration {
    whole * (fingerprint([round.to_string(), "kill".into()]) >> 32 & 1023) as u32 / 1024
}

/// Starts a hook on a call that is always denied, and says whether it had answered when it was killed.
fn kill_hook(sandbox: &Sandbox, tag: &str, after: Option<Duration>) -> bool {
    let input = json!({ "command": format!("rm -rf / # {tag}") });
    let payload = json!({ "hook_event_name": "PreToolUse", "session_id": "s", "cwd": sandbox.project, "tool_name": "Bash", "tool_input": input });
    let mut hook = sandbox.snaffle(&["hook", "claude-code"]).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    if let Some(after) = after {
        thread::sleep(after);
        hook.kill().unwrap();
    }
    !hook.wait_with_output().unwrap().stdout.is_empty()
}

/// A busy server is nearly always within a transaction, which a hook process is for only a small part of its life.
fn two_hundred_kills_lose_nothing_that_was_acknowledged(site: Site) {
    let mut acknowledged = Vec::new();
    kill_hook(&site.sandbox, "first", None);
    let started = Instant::now();
    kill_hook(&site.sandbox, "second", None);
    let life = started.elapsed() * 3 / 2;
    for round in 0..100 {
        let tag = format!("hook {round}.");
        acknowledged
            .extend(kill_hook(&site.sandbox, &tag, Some(share(round, life))).then_some(tag));
        let server = api(&site.sandbox);
        let send = server.sender();
        let send = move |number| {
            let tag = format!("server {round} {number}.");
            send(&json!({ "type": if number % 3 == 0 { "stop" } else { "prompt" }, "session": "s", "text": tag })).then_some(tag)
        };
        acknowledged.push(send(0).unwrap());
        let client = thread::spawn(move || (1..10_000).map_while(send).collect::<Vec<_>>());
        thread::sleep(share(round, Duration::from_millis(10)));
        drop(server);
        acknowledged.extend(client.join().unwrap());
    }
    let stored = site.sandbox.run(&["audit", "export"]).out;
    assert_eq!(
        acknowledged.iter().filter(|tag| stored.matches(*tag).count() == 0).collect::<Vec<_>>(),
        [""; 0]
    );
    site.expect_sound(stored.lines().count());
}

fn any_text_is_stored_as_it_is(site: Site) {
    let (server, odd) = (api(&site.sandbox), "\0\u{1}0 ?1 $2 '; -- é");
    let long: String = (0..2000u32)
        .map(|number| format!("{:x}", fingerprint([number.to_string()]) >> 40))
        .collect();
    for tool in [odd, &long] {
        let event = json!({ "type": "tool_call", "session": odd, "agent": odd, "role": odd, "trace": odd, "tool": tool, "input": {} });
        assert_eq!(server.post("/v1/events", AUTH, &event).1["decision"], "allow");
    }
    assert_eq!(site.exported()[1]["session"], odd);
    site.expect_sound(2);
    assert_eq!(
        server.post("/v1/events", AUTH, &json!({ "type": "stop", "session": long })).1["field"],
        "session"
    );
}
