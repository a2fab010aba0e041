//! Records as spans, in OTLP's JSON encoding. A span says what was decided, and holds no arguments, output or prompt.

use serde_json::{Value, json};
use snaffle_engine::Record;
use snaffle_ledger::{digest, hex};

const INTERNAL: u8 = 1;
const ERROR: u8 = 2;

fn attributes<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Value {
    let attribute = |(key, value): (&str, Option<&str>)| {
        Some(json!({ "key": key, "value": { "stringValue": value? } }))
    };
    pairs.into_iter().filter_map(attribute).collect()
}

/// The span of `record`. A result's lasts from its call, and a job's sessions share a trace.
pub fn span(Record { id, parent, policy, observation, judgement }: &Record) -> Value {
    let verdict = &judgement.verdict;
    let outcome = observation.outcome();
    let trace = match &observation.trace {
        Some(id) if id.len() == 32 && id.bytes().all(|c| c.is_ascii_hexdigit()) => {
            id.to_lowercase()
        }
        job => hex(&digest([job.as_ref().unwrap_or(&observation.session).as_bytes()])[..16]),
    };
    let hook = observation.hook_point();
    let tool = observation.call().map(|call| &*call.tool);
    let rules = verdict.findings.iter().map(|finding| finding.rule.clone());
    let rules = rules.reduce(|all, next| format!("{all},{next}"));
    let nanoseconds =
        |milliseconds: i64| format!("{}", i128::from(milliseconds.max(0)) * 1_000_000);
    let has_failed =
        verdict.decision.blocks() || outcome.is_some_and(|outcome| outcome.failure.is_some());
    json!({
        "traceId": trace,
        "spanId": id.get(..16),
        "parentSpanId": parent.as_ref().and_then(|parent| parent.get(..16)).unwrap_or_default(),
        "name": tool.map_or(hook.to_string(), |tool| format!("{hook} {tool}")),
        "kind": INTERNAL,
        "startTimeUnixNano": nanoseconds(outcome.and_then(|outcome| outcome.began).unwrap_or(i64::MAX).min(observation.time)),
        "endTimeUnixNano": nanoseconds(observation.time),
        "status": { "code": if has_failed { ERROR } else { 0 } },
        "attributes": attributes([
            ("session.id", Some(&*observation.session)),
            ("gen_ai.agent.id", Some(&observation.identity.id)),
            ("gen_ai.agent.name", Some(&observation.identity.agent_ref)),
            ("gen_ai.tool.name", tool),
            ("snaffle.agent", observation.agent.as_deref()),
            ("snaffle.role", observation.role.as_deref()),
            ("snaffle.policy", Some(policy)),
            ("snaffle.decision", Some(verdict.decision.name())),
            ("snaffle.rules", rules.as_deref()),
        ]),
    })
}

/// The body of a request that exports `spans`.
pub fn request(spans: Vec<Value>) -> Value {
    let scope = json!({ "name": "snaffle", "version": env!("CARGO_PKG_VERSION") });
    json!({ "resourceSpans": [{
        "resource": { "attributes": attributes([("service.name", Some("snaffle"))]) },
        "scopeSpans": [{ "scope": scope, "spans": spans }],
    }] })
}
