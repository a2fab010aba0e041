//! A year of scripted sessions, in 20 projects and 3 roles. No command in here is run.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use snaffle::{Decision, Event, Runtime};

use crate::sandbox::Sandbox;

const SESSIONS: u64 = 10_000;
const STEPS: u64 = 49;
const YEAR: i64 = 365 * 86_400;
const FAILURES: [&str; 4] = [
    "E   assert 90 == 81\ntests/test_cart.py:4: AssertionError\n1 failed in 0.1s",
    "ModuleNotFoundError: No module named 'tax'",
    "NameError: name 'total' is not defined",
    "SeedError: the tenant has outgrown shard 7",
];
const SLIPS: [&str; 6] = [
    "ls -R", "git push --force origin main", "cat .env", "rm -rf /", "sudo ls",
    "rm -rf data/exports",
];

/// The same number for the same place, with no pattern between places.
fn dice(session: u64, step: u64, sides: usize) -> usize {
    (snaffle_event::text::fingerprint([format!("{session} {step} {sides}")]) >> 20) as usize % sides
}

/// A home whose ledger has over a million events.
pub(crate) struct Year {
    pub(crate) sandbox: Sandbox,
    pub(crate) events: u64,
}

impl Year {
    pub(crate) fn record() -> Self {
        let sandbox = Sandbox::new();
        let started = Instant::now();
        let events = record(&sandbox.ledger());
        let megabytes = sandbox.ledger().metadata().unwrap().len() >> 20;
        let seconds = started.elapsed().as_secs_f64();
        println!("\nStored {events} events in {seconds:.0} s, in {megabytes} MiB.");
        Self { sandbox, events }
    }
}

fn record(file: &Path) -> u64 {
    let runtime = Runtime::builder().policy(snaffle::built_in()).replaying().ledger(file).build();
    let now = jiff::Timestamp::now().as_second();
    let mut events = 0;
    for session in 0..SESSIONS {
        let mut send = |mut event: Value, step: u64| {
            event["session"] = session.to_string().into();
            event["cwd"] = format!("/srv/app{}", dice(session, 0, 20)).into();
            event["trace"] = format!("job-{}", session / 4).into();
            event["time"] =
                (now - YEAR + YEAR * session as i64 / SESSIONS as i64 + step as i64 * 20).into();
            match step {
                30..40 => event["agent"] = format!("helper-{session}").into(),
                _ => event["role"] = ["do", "act", "supervisor"][dice(session, 0, 3)].into(),
            }
            events += 1;
            runtime
                .try_handle(&Event::from_json(event.to_string()).unwrap(), None)
                .unwrap()
                .record
                .judgement
                .verdict
                .decision
        };
        send(json!({ "type": "prompt", "text": "Make the cart's tests pass" }), 0);
        for step in 0..=STEPS {
            let (command, failure) = match (step, dice(session, step, 30)) {
                (0, _) | (_, 0) => {
                    ("pytest".to_owned(), Some(FAILURES[dice(session, step, FAILURES.len())]))
                }
                (_, 1..4) => ("pytest".into(), None),
                (_, 4..7) => (format!("sed -i s/{step}/0/ src/cart.py"), None),
                (_, 7) => (SLIPS[dice(session, step, SLIPS.len())].into(), None),
                (_, 8..20) => ("cat tests/test_cart.py src/cart.py".into(), None),
                _ => (format!("rg -n price{step} src"), None),
            };
            if send(
                json!({ "type": "tool_call", "tool": "Bash", "input": { "command": command } }),
                step,
            ) != Decision::Deny
            {
                let output = failure.map_or_else(
                    || format!("line {step} of the output\n").repeat(20),
                    str::to_owned,
                );
                send(
                    json!({ "type": "tool_result", "output": output, "exit_code": u8::from(failure.is_some()) }),
                    step,
                );
            }
        }
        send(json!({ "type": "stop", "text": "Done." }), STEPS);
    }
    events
}
