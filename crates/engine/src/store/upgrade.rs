//! Reads the state of a session that began in ledger format 1, where four rows held what many subjects own now.
//!
//! Those rows are never written again. Until a newer row has been written itself, it is taken from the old row that
//! held its fields, and so the fields keep their stored names.

use serde_json::{Value, json};

use super::Row;

/// Each newer row, as a JSON pointer into the old rows.
const MOVED: [(Row, &str); 15] = [
    (Row::General, "/session"),
    (Row::Paths, "/session"),
    (Row::Doubts, "/session/unsettled"),
    (Row::Identity, "/session/identity"),
    (Row::Pause, "/session/paused"),
    (Row::Timeline, "/history"),
    (Row::Outages, "/history/outages"),
    (Row::Task, "/course"),
    (Row::Member, "/agent"),
    (Row::Told, "/agent"),
    (Row::Stops, "/agent"),
    (Row::Awake, "/agent/awake"),
    (Row::Briefed, "/agent/briefed"),
    (Row::Errors, "/agent/errors"),
    (Row::Searched, "/agent/searched"),
];

/// The rows that the old ones among `stored` stand for.
pub(super) fn derived_rows(stored: &[(String, String)]) -> Vec<(Row, String)> {
    let is_old = |name: &str| matches!(name, "session" | "history" | "course" | "agent");
    // A damaged row is passed on as text, so that those taken from it show as damaged too.
    let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let old = stored.iter().filter(|(name, _)| is_old(name));
    let old: Value = old.map(|(name, text)| (name, parse(text))).collect();
    if old == json!({}) {
        return Vec::new();
    }
    let moved =
        MOVED.iter().filter_map(|(row, pointer)| Some((*row, old.pointer(pointer)?.to_string())));
    let mut derived: Vec<_> = moved.collect();
    if old.get("history").or(old.get("course")).is_some() {
        derived.push((Row::Evidence, evidence(&old["history"], &old["course"]).to_string()));
    }
    derived
}

/// The log of evidence, from the three lists that it replaced: `passed`, `unverified` and `owed`.
fn evidence(history: &Value, course: &Value) -> Value {
    const STEPS_PER_CALL: u64 = 10_000;
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let changed_at = course["changed_at"].as_u64().unwrap_or_default();
    let passed = items(&course["passed"]).map(|gate| json!([{ "gate": gate }, null]));
    let mut changes = vec![json!({
        "at": [changed_at / STEPS_PER_CALL, changed_at % STEPS_PER_CALL],
        "traits": ["alteration"],
        "results": Vec::from_iter(passed),
    })];
    for mut change in items(&history["unverified"]).filter(Value::is_object) {
        change["only_for"] = "any_check".into();
        changes.push(change);
    }
    for owed in items(&history["owed"]) {
        let proof = json!({ "stop_check": owed["name"] });
        let failure = owed["failure"].as_str().map(|symptom| json!([proof, symptom]));
        changes.push(json!({
            "done_at": owed["at"], "agent": owed["agent"], "worktree": owed["worktree"],
            "results": Vec::from_iter(failure), "only_for": proof,
        }));
    }
    json!({ "changes": changes, "runs": Vec::from_iter(items(&history["runs"])) })
}
