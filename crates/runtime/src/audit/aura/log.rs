//! Writes a session as an AURA log, and verifies such logs.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use snaffle_engine::{Observed, Record, Status};
use snaffle_event::Decision;
use snaffle_evolution::{Stored, action};
use snaffle_ledger::hex;

use super::canonical;
use crate::store::record_id;

/// The fields that the hash covers.
const HASHED: [&str; 13] = [
    "event_id", "parent_id", "trace_id", "span_id", "step_id", "task_id", "session_id", "aura_id",
    "agent_ids", "kind", "timestamp", "payload", "telemetry",
];

type Row<'a> = BTreeMap<String, &'a RawValue>;

fn content_hash(row: &Row, previous: Option<&str>) -> serde_json::Result<String> {
    let fields = HASHED.map(|key| (key, row.get(key).copied().unwrap_or(RawValue::NULL)));
    let text = canonical::object(fields.into_iter(), 0)?;
    Ok(hex(&Sha256::digest(format!("{}:{text}", previous.unwrap_or("genesis")))))
}

/// AURA's kind for a record, and its payload. As in AURA, a call that is stopped appears only as the constraint's event.
fn event(Record { observation, judgement, policy, .. }: &Record) -> (String, Value) {
    let verdict = &judgement.verdict;
    let own_kind = format!("snaffle.{}", observation.hook_point());
    let (kind, payload) = match &observation.what {
        Observed::Prompt { text, .. } => ("turn.start", json!({ "input": text })),
        Observed::Stop { text, .. } => ("turn.end", json!({ "output": text })),
        Observed::ModelCall { tokens } => ("model.call", json!({ "tokens": tokens })),
        Observed::ToolCall(call) => ("tool.call", json!({ "tool": call.tool, "args": call.input })),
        Observed::ToolResult(outcome) if outcome.status == Status::Failed => {
            ("tool.error", json!({ "tool": outcome.call.tool, "error": outcome.output }))
        }
        Observed::ToolResult(outcome) => {
            ("tool.result", json!({ "tool": outcome.call.tool, "result": outcome.output }))
        }
        Observed::Approval(grant) if !grant.refused => {
            ("constraint.approved", json!({ "request_id": grant.request, "principal": grant.by }))
        }
        Observed::SessionEnd if observation.agent.is_none() => {
            ("session.close", json!({ "reason": "normal", "goal_reached": false }))
        }
        _ => (&*own_kind, json!({ "summary": action(observation) })),
    };
    let finding = match verdict.findings.first() {
        Some(finding) if verdict.decision.blocks() => finding,
        _ => return (kind.to_owned(), payload),
    };
    let message = &finding.message;
    let rule = json!({ "type": "snaffle", "id": finding.rule, "policy": policy });
    if let (Some(id), Decision::Ask) = (&verdict.request, verdict.decision) {
        let pending = json!({ "kind": kind, "payload": payload });
        let asked =
            json!({ "request_id": id, "message": message, "rule": rule, "pending_event": pending });
        return ("constraint.approval_required".into(), asked);
    }
    ("constraint.violated".into(), json!({ "message": message, "rule": rule, "event": payload }))
}

/// Writes one session's `records` as a log that AURA's own verifier accepts.
pub fn export(records: &[Stored], out: &mut dyn Write) -> io::Result<()> {
    let Some(Stored { record: first, .. }) = records.first() else { return Ok(()) };
    let opening = record_id(&first.observation.session, snaffle_event::Position::NEVER);
    let agent_ref = &first.observation.identity.agent_ref;
    let payload = json!({ "mode": "task", "snapshot_hash": first.policy, "purpose": null, "policy_version": first.policy, "agent_ref": agent_ref });
    let rest = records.iter().map(|Stored { record, .. }| {
        (record, &record.id, record.parent.as_ref().or(Some(&opening)), event(record))
    });
    let mut previous = None::<String>;
    let open = (first, &opening, None, ("session.open".to_owned(), payload));
    for (record, id, parent, (kind, payload)) in [open].into_iter().chain(rest) {
        let observation = &record.observation;
        let identity = &observation.identity;
        let time = jiff::Timestamp::from_millisecond(observation.time).unwrap_or_default();
        let mut row = json!({
            "event_id": id, "parent_id": parent, "trace_id": observation.trace.as_ref().unwrap_or(&opening),
            "span_id": null, "step_id": null, "task_id": null, "session_id": observation.session, "aura_id": identity.id,
            "agent_ids": { "aura_id": identity.id, "agent_ref": identity.agent_ref, "policy_version": record.policy },
            "kind": kind, "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string(), "payload": payload,
            "telemetry": { "decision": record.judgement.verdict.decision, "agent": observation.agent, "role": observation.role },
        });
        let hash = content_hash(&serde_json::from_str(&row.to_string())?, previous.as_deref())?;
        row["prev_hash"] = previous.replace(hash.clone()).into();
        row["content_hash"] = hash.into();
        writeln!(out, "{row}")?;
    }
    Ok(())
}

/// What the verification of an AURA log found.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Checked {
    /// The chain holds.
    pub ok: bool,
    /// Its events, up to any that does not.
    pub events: u64,
    /// That one's line, and what is wrong with it.
    pub problem: Option<(usize, String)>,
    /// It ends with `session.close`. The format has no other sign of a cut tail.
    pub is_closed: bool,
}

/// Recomputes a log's chain. Unlike AURA, it refuses a row without a hash, and a wrong `prev_hash`.
pub fn verify(log: impl BufRead) -> io::Result<Checked> {
    let mut checked = Checked::default();
    let mut previous = None::<String>;
    for (number, line) in log.lines().enumerate() {
        let line = line?;
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() {
            continue;
        }
        let mut check = || {
            let row: Row = serde_json::from_str(line)
                .map_err(|error| format!("it is not a JSON object: {error}"))?;
            let text = |key: &str| {
                row.get(key).and_then(|raw| serde_json::from_str::<String>(raw.get()).ok())
            };
            let hash = text("content_hash").ok_or("it has no hash, so it was put in")?;
            if text("prev_hash") != previous {
                let why =
                    "it does not follow the event before, so one was removed, moved or put in";
                return Err(why.to_owned());
            }
            let expected = content_hash(&row, previous.as_deref());
            if expected.map_err(|error| error.to_string())? != hash {
                return Err("it does not match its hash, so it was edited".to_owned());
            }
            previous = Some(hash);
            Ok(text("kind").as_deref() == Some("session.close"))
        };
        match check() {
            Ok(is_closed) => checked = Checked { events: checked.events + 1, is_closed, ..checked },
            Err(cause) => return Ok(Checked { problem: Some((number + 1, cause)), ..checked }),
        }
    }
    Ok(Checked { ok: checked.events > 0, ..checked })
}
