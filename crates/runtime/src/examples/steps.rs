//! The notation of an example: from steps as written to events, and back.

use serde_json::{Map, Value, json};
use snaffle_engine::{Observation, Observed, Status};
use snaffle_event::{Event, path};
use snaffle_policy::milliseconds;

use crate::Sender;
use crate::known_files::KnownFiles;

const SESSION: &str = "example";
const HOME: &str = "/home/dev";
/// The project that examples take place in.
const CWD: &str = "/home/dev/project";
/// When they start, in Unix seconds: a Monday noon.
const START: i64 = 1_767_614_400;
const MAX_OUTPUT_BYTES: usize = 1 << 20;
const CALL_KEYS: [&str; 15] = [
    "repeat", "command", "tool", "input", "id", "output", "ok", "exit_code", "session", "cwd",
    "agent", "parent", "role", "trace", "time",
];

/// An example, ready to play.
#[derive(Default)]
pub(super) struct Scenario {
    /// More lines of `snaffle.yaml`, as JSON.
    pub(super) settings: Option<String>,
    pub(super) files: KnownFiles,
    pub(super) steps: Vec<ScenarioStep>,
    /// The example's clock, in milliseconds since the Unix epoch.
    time: i64,
}

/// Something that happens in an example.
pub(super) struct ScenarioStep {
    pub(super) written: Value,
    /// An order has none.
    pub(super) events: Vec<Event>,
    time: i64,
}

impl ScenarioStep {
    /// Where and when an order is given.
    pub(super) fn sender(&self) -> Sender {
        let (session, cwd) = match self.events.first() {
            Some(event) => (event.session.as_str(), event.cwd.clone()),
            None => (SESSION, Some(CWD.into())),
        };
        Sender { cwd, time: Some(self.time), ..Sender::new(session, ()) }
    }
}

impl Scenario {
    pub(super) fn read(written: &Value) -> Result<Self, String> {
        let mut scenario = Self { time: START * 1000, ..Self::default() };
        let mut flat = Vec::new();
        flatten(written, &mut flat);
        for (number, step) in (1..).zip(&flat) {
            let is_last = number == flat.len();
            scenario.add(step, is_last).map_err(|why| format!("step {number}: {why}"))?;
        }
        if scenario.steps.is_empty() {
            return Err("it has no command or event".into());
        }
        Ok(scenario)
    }

    fn add(&mut self, step: &Value, is_last: bool) -> Result<(), String> {
        let only =
            step.as_object().filter(|keys| keys.len() == 1).and_then(|keys| keys.iter().next());
        match only.map(|(key, value)| (key.as_str(), value)) {
            Some(("settings", settings)) => self.settings = Some(settings.to_string()),
            Some(("wait", span)) => {
                let span = milliseconds(span.as_str().unwrap_or_default())?;
                self.time = self.time.saturating_add(span);
            }
            Some(("files", files)) => {
                for (name, text) in files.as_object().ok_or("`files` maps each path to its text")? {
                    let text = text.as_str().unwrap_or_default().to_owned();
                    self.files.texts.insert(path::resolve(CWD, name), text);
                }
            }
            _ => {
                let event = |mut fields: Map<String, Value>| {
                    fields.entry("session").or_insert(SESSION.into());
                    fields.entry("cwd").or_insert(CWD.into());
                    let event = Event::from_json(Value::from(fields).to_string())
                        .map_err(|error| error.to_string())?;
                    self.time = event.time.unwrap_or(self.time);
                    Ok(Event { time: Some(self.time), ..event })
                };
                let events = events(step, is_last)?.into_iter().map(event);
                let events = events.collect::<Result<_, String>>()?;
                self.steps.push(ScenarioStep { written: step.clone(), events, time: self.time });
            }
        }
        Ok(())
    }
}

/// A list within the steps, as a YAML alias gives, stands for its items.
fn flatten<'a>(steps: &'a Value, flat: &mut Vec<&'a Value>) {
    match steps {
        Value::Array(items) => items.iter().for_each(|item| flatten(item, flat)),
        step => flat.push(step),
    }
}

/// A step is an event, or a call that succeeds unless it says otherwise. The last call is only proposed.
fn events(step: &Value, is_last: bool) -> Result<Vec<Map<String, Value>>, String> {
    let mut call = match step {
        Value::String(_) => Map::from_iter([("command".to_owned(), step.clone())]),
        Value::Object(event) if event.contains_key("type") => return Ok(vec![event.clone()]),
        Value::Object(order) if order.contains_key("order") => return Ok(Vec::new()),
        Value::Object(run) if run.contains_key("check") => {
            let mut result = run.clone();
            result.insert("type".into(), "tool_result".into());
            return Ok(vec![result]);
        }
        Value::Object(call) => call.clone(),
        other => return Err(format!("{other} is neither a command nor an event")),
    };
    if let Some(key) = call.keys().find(|key| !CALL_KEYS.contains(&key.as_str())) {
        return Err(match key.contains(' ') {
            true => format!("put quotes around `{key}: …`, or YAML reads it as a map"),
            false => format!(
                "a call has no key `{key}`; its arguments go under `input`, and an event needs a `type`"
            ),
        });
    }
    if let Some(command) = call.remove("command") {
        call.insert("tool".into(), "Bash".into());
        call.insert("input".into(), json!({ "command": command }));
    }
    if let Some(times) = call.remove("repeat") {
        let output = call.get("output").and_then(Value::as_str).unwrap_or_default();
        let fits = |times: &usize| times.saturating_mul(output.len()) <= MAX_OUTPUT_BYTES;
        let times = times.as_u64().map(|times| times as usize).filter(fits);
        let times = times.ok_or("`repeat` is a number, and may make 1 MiB of output")?;
        call.insert("output".into(), output.repeat(times).into());
    }
    let has_result = ["output", "ok", "exit_code"].iter().any(|key| call.contains_key(*key));
    let mut result = call.clone();
    call.insert("type".into(), "tool_call".into());
    result.insert("type".into(), "tool_result".into());
    if !result.contains_key("exit_code") {
        result.entry("ok").or_insert(true.into());
    }
    Ok(if has_result || !is_last { vec![call, result] } else { vec![call] })
}

/// The event that was observed, as far as the record tells. A person's word and Snaffle's own checks came from no event.
pub fn recorded_event(observation: &Observation) -> Option<Value> {
    let mut event = match &observation.what {
        _ if observation.hook_point() == snaffle_event::HookPoint::Approval => return None,
        Observed::ToolResult(outcome) if outcome.by_snaffle => return None,
        Observed::ToolCall(call) => {
            json!({ "id": call.id, "tool": call.tool, "input": call.input })
        }
        Observed::ToolResult(outcome) => {
            let ok = (outcome.status != Status::Unknown && outcome.exit_code.is_none())
                .then_some(outcome.status == Status::Passed);
            let output = if outcome.output.is_empty() {
                outcome.hits.iter().chain(&outcome.listed).cloned().collect::<Vec<_>>().join("\n")
            } else {
                outcome.output.clone()
            };
            json!({ "id": outcome.call.id, "output": output, "ok": ok, "exit_code": outcome.exit_code })
        }
        Observed::Prompt { text, .. } => json!({ "text": text }),
        Observed::Error { message, .. } => json!({ "message": message }),
        other => serde_json::to_value(other).ok()?,
    };
    let Observation { session, agent, parent, role, cwd, time, .. } = observation;
    let inherits: Vec<_> = observation.inherited.iter().flatten().collect();
    let common = json!({
        "type": observation.hook_point(), "session": session, "agent": agent, "parent": parent,
        "role": role, "inherits": (!inherits.is_empty()).then_some(inherits), "cwd": cwd, "time": time,
    });
    let own = std::mem::take(event.as_object_mut()?);
    let fields = common.as_object()?.clone().into_iter().chain(own);
    Some(fields.filter(|(_, value)| !value.is_null() && *value != "").collect::<Map<_, _>>().into())
}

/// The steps of an example that plays `observations` again, in the project and home folder of examples.
pub fn example_steps(observations: &[&Observation]) -> Vec<Value> {
    let mut steps = Vec::new();
    let mut files = Map::new();
    for observation in observations {
        let order = || match &observation.what {
            Observed::Directive(directive) => Some(json!({ "order": directive.order })),
            _ => None,
        };
        let Some(mut step) = recorded_event(observation).or_else(order) else { continue };
        let existing = observation.effects().iter().filter(|effect| {
            effect.kind == snaffle_event::EffectKind::Write && effect.exists == Some(true)
        });
        files.extend(existing.filter_map(|effect| {
            Some((path::below(&observation.root, effect.path.as_deref()?)?.to_owned(), "".into()))
        }));
        if let Some(fields) = step.as_object_mut() {
            fields.retain(|key, value| {
                key != "session"
                    && (key != "cwd" || *value != *observation.root)
                    && (key != "time" || observations.len() > 1)
            });
        }
        relocate(&mut step, observation);
        steps.push(step);
    }
    if !files.is_empty() {
        steps.insert(0, json!({ "files": files }));
    }
    steps
}

fn relocate(value: &mut Value, from: &Observation) {
    match value {
        Value::String(text) => {
            let in_home = |part: &str| {
                if from.home.len() > 1 { part.replace(&from.home, HOME) } else { part.to_owned() }
            };
            if from.root.len() > 1 {
                *text = text.split(&from.root).map(in_home).collect::<Vec<_>>().join(CWD);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| relocate(item, from)),
        Value::Object(fields) => fields.values_mut().for_each(|field| relocate(field, from)),
        _ => {}
    }
}
