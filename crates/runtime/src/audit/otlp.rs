//! Records as spans, in OTLP's JSON encoding. A span says what was decided, and holds no arguments, output or prompt.

use serde_json::{Value, json};
use snaffle_engine::Record;
use snaffle_ledger::{digest, hex};

const INTERNAL: u8 = 1;
const ERROR: u8 = 2;

fn attributes<'a>(pairs: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Value {
    pairs
        .into_iter()
        .filter_map(|(key, value)| Some(json!({ "key": key, "value": { "stringValue": value? } })))
        .collect()
}

/// The span of `record`. A result's lasts from its call, and a job's sessions share a trace.
pub fn span(Record { id, parent, policy, observation, judgement }: &Record) -> Value {
    let (verdict, outcome) = (&judgement.verdict, observation.outcome());
    let is_trace_id =
        |trace: &&String| trace.len() == 32 && trace.bytes().all(|byte| byte.is_ascii_hexdigit());
    let job = observation.trace.as_ref().unwrap_or(&observation.session);
    let trace = observation
        .trace
        .as_ref()
        .filter(is_trace_id)
        .map_or_else(|| hex(&digest([job.as_bytes()])[..16]), |id| id.to_lowercase());
    let (hook, tool) = (observation.hook_point(), observation.call().map(|call| &*call.tool));
    let rules = verdict
        .findings
        .iter()
        .map(|finding| finding.rule.clone())
        .reduce(|all, next| format!("{all},{next}"));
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
