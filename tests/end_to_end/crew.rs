//! Agents and a person on one runtime, with a clock that the test sets. The binary reads the same ledger.

use std::cell::Cell;
use std::sync::Arc;

use serde_json::{Value, json};
use snaffle::{Approval, Event, Runtime, Verdict};

use crate::sandbox::Sandbox;

/// Noon of 2026-03-02, in seconds.
const START: i64 = 1_772_452_800;
pub(crate) const DAY: i64 = 86_400;

pub(crate) struct Crew {
    pub(crate) sandbox: Sandbox,
    pub(crate) runtime: Arc<Runtime>,
    now: Cell<i64>,
}

/// One agent of one session.
pub(crate) struct Member<'a> {
    crew: &'a Crew,
    fields: Value,
}

impl Crew {
    /// `rules` are the keys of a methodology with the id `shop`.
    pub(crate) fn with(rules: &str) -> Self {
        let sandbox = Sandbox::shop();
        sandbox.write(".snaffle/methodologies/shop.yaml", &format!("id: shop\n{rules}"));
        let builder = Runtime::builder().policy_folder(sandbox.project.join(".snaffle"));
        let runtime = builder.ledger(sandbox.ledger()).build().into();
        Self { sandbox, runtime, now: Cell::new(0) }
    }

    pub(crate) fn wait(&self, seconds: i64) {
        self.now.set(self.now.get() + seconds);
    }

    /// Requests expire, so a person can only answer those of the real present.
    pub(crate) fn in_the_present(self) -> Self {
        self.now.set(jiff::Timestamp::now().as_second() - START);
        self
    }

    pub(crate) fn session(&self, id: impl ToString) -> Member<'_> {
        Member {
            crew: self,
            fields: json!({ "session": id.to_string(), "cwd": self.sandbox.project }),
        }
    }

    /// What the binary prints for `args` and `--json`.
    #[track_caller]
    pub(crate) fn json(&self, args: &[&str]) -> Value {
        self.sandbox.run(&[args, &["--json"]].concat()).json()
    }

    /// The row of `rule` in the report.
    pub(crate) fn rule(&self, rule: &str) -> Value {
        row(&self.json(&["report"])["rules"], "rule", rule)
    }
}

/// The row of `rows` whose `key` is `value`.
#[track_caller]
pub(crate) fn row(rows: &Value, key: &str, value: &str) -> Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[key] == value);
    found.unwrap_or_else(|| panic!("no {value} in {rows:#}")).clone()
}

/// The values of `object` under each of `keys`, which are JSON pointers without the first slash.
pub(crate) fn pick(object: &Value, keys: &str) -> Value {
    keys.split(' ')
        .map(|key| {
            object
                .pointer(&format!("/{key}"))
                .unwrap_or_else(|| panic!("no {key} in {object:#}"))
                .clone()
        })
        .collect()
}

impl Member<'_> {
    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.fields[key] = value.into();
        self
    }

    pub(crate) fn send(&self, mut event: Value) -> Verdict {
        event.as_object_mut().unwrap().extend(self.fields.as_object().unwrap().clone());
        event["time"] = (START + self.crew.now.get()).into();
        self.crew.runtime.handle(&Event::from_json(event.to_string()).unwrap())
    }

    pub(crate) fn propose(&self, command: &str) -> Verdict {
        self.send(json!({ "type": "tool_call", "tool": "Bash", "input": { "command": command } }))
    }

    pub(crate) fn end(&self, exit_code: i64, output: &str) {
        self.send(json!({ "type": "tool_result", "exit_code": exit_code, "output": output }));
    }

    /// Proposes a command, which succeeds unless it is blocked.
    pub(crate) fn run(&self, command: &str) -> Verdict {
        let verdict = self.propose(command);
        if !verdict.decision.blocks() {
            self.end(0, "");
        }
        verdict
    }

    /// Proposes a command that needs a person, who gives this answer.
    #[track_caller]
    pub(crate) fn ask(&self, command: &str, is_granted: bool) {
        let call = json!({ "type": "tool_call", "id": command, "tool": "Bash", "input": { "command": command } });
        let (request, runtime) = (self.send(call.clone()).request.unwrap(), &self.crew.runtime);
        if is_granted {
            runtime.approve(&request, &Approval::once("lead")).unwrap();
            assert!(!self.send(call).decision.blocks());
            self.end(0, "");
        } else {
            runtime.refuse(&request, "lead", None).unwrap();
        }
    }

    pub(crate) fn stop(&self) {
        self.send(json!({ "type": "stop", "text": "That is all." }));
    }
}
