//! An event as senders write it in JSON.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

use crate::json::invalid;
use crate::{Event, EventBody, EventError, HookPoint, parse_json};

/// The ledger's indexes hold several names in one entry.
const MAX_NAME_BYTES: usize = 512;

impl Event {
    /// Reads an event from its JSON form. Unknown fields are ignored.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, EventError> {
        parse_json::<Wire>(json.as_ref())?.into_event()
    }
}

impl schemars::JsonSchema for Event {
    fn schema_name() -> Cow<'static, str> {
        "Event".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Wire::json_schema(generator)
    }
}

// A flat struct parses in one pass and keeps field names in errors.
/// One event. Its `type` says which of the other fields it needs.
#[derive(Deserialize, schemars::JsonSchema)]
#[schemars(extend("required" = ["type", "session"]))]
struct Wire {
    #[serde(rename = "type")]
    hook: Option<HookPoint>,
    /// The session's id.
    session: Option<Value>,
    /// The working directory.
    cwd: Option<String>,
    /// Which of the session's agents this is.
    agent: Option<String>,
    /// The agent that started it.
    parent: Option<String>,
    /// The agent's role.
    role: Option<String>,
    /// The roles of the agents above it, in case they have sent no event.
    inherits: Option<Vec<String>>,
    /// An id that joins one job's sessions.
    trace: Option<String>,
    /// What the agent is called across its sessions: `name` or `tenant/name`.
    agent_ref: Option<String>,
    /// The OpenID Connect token of the person that the agent works for.
    id_token: Option<crate::IdToken>,
    /// Where the agent works, if that is another machine.
    machine: Option<crate::Machine>,
    /// Instruction files and skill folders that the host gives to the agent.
    supplied: Option<Vec<String>>,
    /// The agent is not given the verdict, so what it does next is no outcome of a finding.
    unguarded: Option<bool>,
    /// RFC 3339, or Unix time in seconds or milliseconds.
    time: Option<Value>,
    /// For `prompt`, `plan` and `stop`.
    text: Option<String>,
    /// For `phase_start` and `phase_end`.
    phase: Option<String>,
    /// For `model_call`.
    tokens: Option<u64>,
    /// Joins a `tool_result` to its `tool_call`.
    id: Option<Value>,
    /// For `tool_call`: the tool's name.
    tool: Option<String>,
    /// For `tool_call`: its arguments.
    input: Option<Value>,
    /// For `tool_result`.
    output: Option<Value>,
    /// For `tool_result`: whether the call succeeded.
    ok: Option<bool>,
    /// For `tool_result`.
    exit_code: Option<i64>,
    /// For `error`.
    message: Option<String>,
    /// For `error`: `file:line`.
    location: Option<Value>,
    /// For `diagnosis`.
    cause: Option<String>,
    /// For `diagnosis`: paths, `path:line` or call ids.
    evidence: Option<Vec<String>>,
    /// For `diagnosis`: the failure was there before the agent's changes.
    unrelated: Option<bool>,
    /// For `stop`: other agents still work for this one.
    waiting: Option<bool>,
    /// For `stop`: how many blocks in a row the host heeds.
    stop_cap: Option<u32>,
    /// For `custom`.
    name: Option<String>,
    /// For `custom`.
    payload: Option<Value>,
}

impl Wire {
    fn into_event(self) -> Result<Event, EventError> {
        let id = self.id.map(into_text);
        let body = match need(self.hook, "type")? {
            HookPoint::SessionStart => EventBody::SessionStart,
            HookPoint::SessionEnd => EventBody::SessionEnd,
            HookPoint::Compact => EventBody::Compact,
            HookPoint::Prompt => EventBody::Prompt { text: need(self.text, "text")? },
            HookPoint::Plan => EventBody::Plan { text: need(self.text, "text")? },
            HookPoint::PhaseStart => EventBody::PhaseStart { phase: need(self.phase, "phase")? },
            HookPoint::PhaseEnd => EventBody::PhaseEnd { phase: need(self.phase, "phase")? },
            HookPoint::ModelCall => EventBody::ModelCall { tokens: need(self.tokens, "tokens")? },
            HookPoint::ToolCall => EventBody::ToolCall {
                id,
                tool: need(self.tool, "tool")?,
                input: self.input.unwrap_or_default(),
            },
            HookPoint::ToolResult => EventBody::ToolResult {
                id,
                output: self.output.map(into_text).unwrap_or_default(),
                ok: self.ok,
                exit_code: self.exit_code,
            },
            HookPoint::Error => EventBody::Error {
                message: need(self.message, "message")?,
                location: self.location.map(location),
            },
            HookPoint::Diagnosis => EventBody::Diagnosis {
                cause: need(self.cause, "cause")?,
                evidence: self.evidence.unwrap_or_default(),
                unrelated: self.unrelated.unwrap_or_default(),
            },
            HookPoint::Stop => EventBody::Stop {
                text: self.text.unwrap_or_default(),
                waiting: self.waiting.unwrap_or_default(),
            },
            HookPoint::Approval => {
                return Err(invalid("type", "only a person approves, with `snaffle approve`"));
            }
            HookPoint::Custom => EventBody::Custom {
                name: need(self.name, "name")?,
                payload: self.payload.unwrap_or_default(),
            },
        };
        let session = match need(self.session, "session")? {
            Value::String(name) if !name.is_empty() => name,
            Value::Number(number) => number.to_string(),
            _ => return Err(invalid("session", "expected a string that is not empty")),
        };
        let names = [
            ("session", Some(&session)),
            ("agent", self.agent.as_ref()),
            ("parent", self.parent.as_ref()),
            ("role", self.role.as_ref()),
            ("trace", self.trace.as_ref()),
        ];
        if let Some((field, _)) =
            names.iter().find(|(_, name)| name.is_some_and(|name| name.len() > MAX_NAME_BYTES))
        {
            return Err(invalid(field, &format!("it is longer than {MAX_NAME_BYTES} bytes")));
        }
        let agent_ref = self.agent_ref.as_deref().map(crate::agent_ref).transpose();
        Ok(Event {
            session,
            cwd: self.cwd,
            agent: self.agent.filter(|name| !name.is_empty()),
            parent: self.parent,
            role: self.role,
            inherits: self.inherits.unwrap_or_default(),
            trace: self.trace,
            agent_ref: agent_ref.map_err(|cause| invalid("agent_ref", cause))?,
            id_token: self.id_token,
            machine: self.machine,
            supplied: self.supplied.unwrap_or_default(),
            unguarded: self.unguarded.unwrap_or_default(),
            stop_cap: self.stop_cap,
            time: self.time.as_ref().map(milliseconds).transpose()?,
            body,
        })
    }
}

fn need<T>(value: Option<T>, field: &'static str) -> Result<T, EventError> {
    value.ok_or(EventError::Missing(field))
}

fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn location(value: Value) -> String {
    match (value["file"].as_str(), value["line"].as_u64()) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => into_text(value),
    }
}

/// Writes a time as text, since a small number of milliseconds would be read back as seconds.
pub(crate) fn write_time<S: serde::Serializer>(
    time: &Option<i64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let time = time.and_then(|time| jiff::Timestamp::from_millisecond(time).ok());
    serde::Serialize::serialize(&time.map(|time| time.to_string()), serializer)
}

fn milliseconds(time: &Value) -> Result<i64, EventError> {
    // As seconds, anything larger would lie after the year 5000.
    const LARGEST_SECONDS: f64 = 1e11;
    let parsed = match time.as_f64() {
        Some(n) => {
            jiff::Timestamp::from_millisecond(if n < LARGEST_SECONDS { n * 1e3 } else { n } as i64)
                .ok()
        }
        None => time.as_str().and_then(|text| text.parse().ok()),
    };
    parsed.map(jiff::Timestamp::as_millisecond).ok_or_else(|| {
        invalid("time", "expected Unix time, or a time with a zone such as 2026-01-31T09:00:00Z")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_name_the_field() {
        for (json, expected) in [
            (r#"{"session":"s"}"#, "field `type` is missing"),
            (r#"{"type":"stop"}"#, "field `session` is missing"),
            (r#"{"type":"tool_call","session":"s"}"#, "field `tool` is missing"),
            (r#"{"type":"toolcall","session":"s"}"#, "field `type`: unknown variant `toolcall`"),
            (r#"{"type":"tool_result","session":"s","ok":"yes"}"#, "field `ok`: invalid type"),
            (r#"{"type":"stop","session":"s","time":"noon"}"#, "field `time`: expected Unix time"),
            (r#"{"type":"stop","#, "not a valid JSON object: EOF"),
            (r#"["stop","s"]"#, "not a valid JSON object: it starts with '['"),
        ] {
            let error = Event::from_json(json).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{json}: {error}");
        }
    }

    #[test]
    fn each_spelling_of_a_time_gives_the_same_instant() {
        for time in ["1767225600", "1767225600.0", "1767225600000", "\"2026-01-01T01:00:00+01:00\""]
        {
            let event = Event::from_json(format!(r#"{{"type":"stop","session":1,"time":{time}}}"#));
            assert_eq!(event.unwrap().time, Some(1_767_225_600_000), "{time}");
        }
    }

    #[test]
    fn an_event_reads_back_as_it_was_written() {
        let json = r#"{"type":"tool_result","session":"s","agent_ref":"A/b","id_token":"t","machine":{"root":"/p"},"time":5,"ok":true}"#;
        let event = Event::from_json(json).unwrap();
        assert_eq!(Event::from_json(serde_json::to_vec(&event).unwrap()).unwrap(), event);
    }

    #[test]
    fn half_of_a_character_is_replaced() {
        let event = Event::from_json(
            r#"{"type":"plan","session":1,"text":"\ud83d\ude00 \ud83d \\ud83d \uDE00"}"#,
        );
        assert_eq!(
            event.unwrap().body,
            EventBody::Plan { text: "😀 \u{fffd} \\ud83d \u{fffd}".into() }
        );
    }

    #[test]
    fn deep_nesting_is_refused() {
        let json = format!(r#"{{"type":"custom","session":"s","payload":{}"#, "[".repeat(100_000));
        assert!(Event::from_json(json).unwrap_err().to_string().contains("recursion limit"));
    }
}
