//! Plays events through the engine. As in a hook, each event's state is read from what the one before it stored.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use serde_json::{Value, json};
use snaffle_data::SourceFile;
use snaffle_effects::{Facts, NoFacts, Workspace};
use snaffle_engine::{
    Directive, Engine, HookManager, Judgement, Observation, Observed, Occurrence, State,
    Surroundings, ToolReply,
};
use snaffle_event::{Decision, Event, Verdict};
use snaffle_policy::{Layer, Validator};

pub(crate) const PROJECT: &str = "/home/dev/shop";
pub(crate) const FAILURE: &str = "src/cart.py:4: in total\nE   KeyError: 'price'\n\
    FAILED tests/test_cart.py::test_total - KeyError: 'price'\n1 failed in 0.1s";

/// Shows a field of `session` at a `custom` event of that name.
const PROBE: &str =
    "id: probe\nreminders:\n  - { id: field, hook: custom, message: '{{ session[event.name] }}' }";

/// Values by scope and key.
pub(crate) type Stored = BTreeMap<(String, String), String>;

pub(crate) struct Session {
    engine: Engine,
    pub(crate) hooks: HookManager,
    pub(crate) disk: &'static dyn Facts,
    /// The agent that sends the events, unless it is the main one.
    pub(crate) agent: Option<&'static str>,
    pub(crate) events: u64,
    pub(crate) rows: Stored,
    pub(crate) keyed: Stored,
}

/// The built-in scripts are slow to check, and have tests of their own.
struct Unchecked;

impl Validator for Unchecked {}

impl Session {
    /// A session under the built-in policy and `settings`, in which the person has asked for something.
    pub(crate) fn new(settings: &str) -> Self {
        let mut session = Self::with_methodology(settings, "id: own");
        session.prompt();
        session
    }

    pub(crate) fn with_methodology(settings: &str, methodology: &str) -> Self {
        let layer = Layer {
            trusted: true,
            settings: vec![SourceFile::new("snaffle.yaml", settings)],
            methodologies: vec![
                SourceFile::new("probe.yaml", PROBE),
                SourceFile::new("own.yaml", methodology),
            ],
            ..Layer::default()
        };
        let compiled =
            snaffle_policy::compile(&[snaffle_builtin::layer(), layer], &Unchecked).unwrap();
        Self {
            engine: Engine::new(compiled.policy),
            hooks: HookManager::standard(),
            disk: &NoFacts,
            agent: None,
            events: 0,
            rows: Stored::new(),
            keyed: Stored::new(),
        }
    }

    pub(crate) fn state(&self) -> State {
        let rows = |wanted: &str| {
            let rows = self.rows.iter().filter(|((scope, _), _)| scope == wanted);
            rows.map(|((_, name), value)| (name.clone(), value.clone())).collect::<Vec<_>>()
        };
        let mut state = State::restore(self.events, rows(State::SHARED));
        let Ok(()) = state.enter(self.agent, |scope| Ok::<_, Infallible>(rows(scope)));
        let keyed = self.keyed.clone();
        state.attach_store(Box::new(move |scope, key| {
            Ok(keyed.get(&(scope.into(), key.into())).cloned())
        }));
        state
    }

    fn with_surroundings<T>(&self, work: impl FnOnce(Surroundings) -> T) -> T {
        let workspace = Workspace::recorded(PROJECT);
        let now = 1_800_000_000_000 + 1000 * self.events as i64;
        work(Surroundings { workspace: &workspace, facts: self.disk, now, agent_ref: "agent" })
    }

    fn observe(&self, mut event: Value, state: &State) -> Observation {
        event["session"] = "s".into();
        if let Some(agent) = self.agent {
            event["agent"] = agent.into();
            event["parent"] = "main".into();
        }
        let event = Event::from_json(event.to_string()).unwrap();
        self.with_surroundings(|around| self.engine.observe(&event, state, around).unwrap())
    }

    fn decide(&mut self, observation: Observation, state: State) -> Judgement {
        let mut state = Arc::new(state);
        let judgement =
            self.engine.decide(&self.hooks, &observation.into(), &mut state, Verdict::default());
        let state = Arc::make_mut(&mut state);
        assert!(!state.is_damaged());
        self.events = state.events();
        let rows = state.take_changes().into_iter();
        self.rows.extend(rows.map(|(scope, name, value)| ((scope, name), value)));
        for (key, value) in state.detach_store() {
            match value {
                Some(value) => self.keyed.insert(key, value),
                None => self.keyed.remove(&key),
            };
        }
        judgement
    }

    pub(crate) fn send(&mut self, event: Value) -> Judgement {
        let state = self.state();
        self.decide(self.observe(event, &state), state)
    }

    /// Decides what only the runtime can report.
    pub(crate) fn report(&mut self, occurrence: Occurrence) -> Judgement {
        let state = self.state();
        let observed = self.with_surroundings(|around| {
            self.engine.observe_as(&Event::new("s", ()), occurrence, &state, around)
        });
        self.decide(observed.unwrap(), state)
    }

    pub(crate) fn order(&mut self, order: Value) {
        let order = serde_json::from_value(order).unwrap();
        let directive = Directive { by: "ann".into(), person: None, order };
        self.report(Occurrence::Control(Observed::Directive(directive)));
    }

    pub(crate) fn prompt(&mut self) {
        self.send(json!({ "type": "prompt", "text": "Make the totals right." }));
    }

    pub(crate) fn stop(&mut self) -> Verdict {
        self.send(json!({ "type": "stop", "text": "Done." })).verdict
    }

    pub(crate) fn call(&mut self, id: &str, tool: &str, input: Value) -> Verdict {
        self.send(json!({ "type": "tool_call", "id": id, "tool": tool, "input": input })).verdict
    }

    pub(crate) fn result(&mut self, id: &str, ok: bool, output: &str) -> Judgement {
        self.send(json!({ "type": "tool_result", "id": id, "ok": ok, "output": output }))
    }

    /// A call and, unless that is held back, its result. Gives the verdict on the call.
    pub(crate) fn use_tool(&mut self, tool: &str, input: Value, ok: bool, output: &str) -> Verdict {
        let id = format!("call-{}", self.events);
        let verdict = self.call(&id, tool, input);
        if !verdict.decision.blocks() {
            self.result(&id, ok, output);
        }
        verdict
    }

    pub(crate) fn pass(&mut self, command: &str) -> Verdict {
        self.use_tool("Bash", json!({ "command": command }), true, "1 passed in 0.1s")
    }

    pub(crate) fn fail(&mut self, command: &str) -> Verdict {
        self.use_tool("Bash", json!({ "command": command }), false, FAILURE)
    }

    pub(crate) fn read(&mut self, file: &str) -> Verdict {
        self.use_tool("Read", json!({ "file_path": file }), true, "x = 1")
    }

    pub(crate) fn write(&mut self, file: &str) -> Verdict {
        self.use_tool("Write", json!({ "file_path": file, "content": "x = 1\n" }), true, "")
    }

    /// Replaces `x = 1` with `new`.
    pub(crate) fn edit(&mut self, file: &str, new: &str) -> Verdict {
        self.use_tool(
            "Edit",
            json!({ "file_path": file, "old_string": "x = 1", "new_string": new }),
            true,
            "",
        )
    }

    /// The commands of the policy's checks that a stop would have run now.
    pub(crate) fn due(&self) -> Vec<String> {
        let state = self.state();
        let due = self.engine.due_checks(&self.observe(json!({ "type": "stop" }), &state), &state);
        due.into_iter().map(|check| check.command).collect()
    }

    /// Reports that Snaffle has run the first of them.
    pub(crate) fn run_due(&mut self, ok: bool) {
        let state = self.state();
        let due = self.engine.due_checks(&self.observe(json!({ "type": "stop" }), &state), &state);
        let reply =
            ToolReply { output: if ok { "" } else { FAILURE }, ok: Some(ok), exit_code: None };
        self.report(Occurrence::Check(&due[0], reply));
    }

    /// A field of `session`, as a rule's message would show it.
    pub(crate) fn field(&mut self, name: &str) -> String {
        let context = self.send(json!({ "type": "custom", "name": name })).verdict.context.unwrap();
        context.split_once("[probe/field]: ").unwrap().1.to_owned()
    }
}

/// Asserts the decision, and that the rule `name` is among the reasons.
#[track_caller]
pub(crate) fn expect(verdict: &Verdict, decision: Decision, name: &str) {
    let has_rule = verdict.findings.iter().any(|finding| finding.rule.ends_with(name));
    assert!(verdict.decision == decision && has_rule, "{verdict:#?}");
}
