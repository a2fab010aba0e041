//! Reads the state of a session that began in ledger format 1, where four rows held what many subjects own now.
//!
//! Those rows are never written again. Until a newer row has been written itself, it is decoded from the old row
//! that held its fields, and so the fields keep their stored names.

use serde_json::{Value, json};

use super::Row;

/// Each old row, with the rows that were cut from it.
const SPLIT_ROWS: &[(&str, &[Row])] = &[
    ("session", &[Row::General, Row::Doubts, Row::Identity, Row::Paths, Row::Pause]),
    (
        "agent",
        &[Row::Member, Row::Told, Row::Searches, Row::Briefed, Row::Errors, Row::Stops, Row::Awake],
    ),
    ("course", &[Row::Task]),
    ("history", &[Row::Timeline, Row::Outages]),
];

/// The rows that the old ones among `stored` stand for.
pub(super) fn derived_rows(stored: &[(String, String)]) -> Vec<(Row, String)> {
    let find = |name: &str| stored.iter().find(|(known, _)| known == name).map(|(_, value)| value);
    let mut derived = Vec::new();
    for (name, rows) in SPLIT_ROWS {
        if let Some(value) = find(name) {
            derived.extend(rows.iter().map(|row| (*row, value.clone())));
        }
    }
    if let (None, history, course) = (find(Row::Evidence.name()), find("history"), find("course"))
        && history.or(course).is_some()
    {
        derived.push((Row::Evidence, evidence(&parse(history), &parse(course)).to_string()));
    }
    derived
}

fn parse(row: Option<&String>) -> Value {
    row.and_then(|row| serde_json::from_str(row).ok()).unwrap_or_default()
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
