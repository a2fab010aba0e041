//! Two sessions' receipts, side by side.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Receipt;

/// What is the same in `a` and `b`, and by how much the second's counts differ. Tools and rules that are alike are left out.
pub fn compare(a: &Receipt, b: &Receipt) -> Value {
    let same = |read: fn(&Receipt) -> Value| json!({ "a": read(a), "b": read(b), "same": read(a) == read(b) });
    let deltas = |read: fn(&Receipt) -> BTreeMap<&str, u64>, keeps_equal: bool| -> Value {
        let [a, b] = [a, b].map(read);
        let keys: BTreeSet<_> = a.keys().chain(b.keys()).collect();
        let pairs = keys.into_iter().map(|key| {
            (key, [&a, &b].map(|side| side.get(key).copied().unwrap_or(0).cast_signed()))
        });
        pairs
            .filter(|(_, [a, b])| keeps_equal || a != b)
            .map(|(key, [a, b])| (*key, json!({ "a": a, "b": b, "delta": b - a })))
            .collect()
    };
    let ids: BTreeSet<_> = a.rules.keys().chain(b.rules.keys()).collect();
    let levels = ids.into_iter().map(|id| {
        let first = [a, b].map(|side| side.rules.get(id).and_then(|rule| rule.levels.first()));
        (id, first.map(|level| level.map_or("off", String::as_str)))
    });
    json!({
        "a": a.session,
        "b": b.session,
        "agent_ref": same(|side| json!(side.identity.agent_ref)),
        "policies": same(|side| side.policies.iter().map(|policy| &*policy.hash).collect()),
        "verdict": same(|side| json!(side.verdict)),
        "is_intact": same(|side| json!(side.is_intact)),
        "counts": deltas(|side| {
            let breaches = ("ran_despite_denial", side.ran_despite_denial.len() as u64);
            side.counts.iter().map(|(name, count)| (*name, *count)).chain([breaches]).collect()
        }, true),
        "tools": deltas(|side| side.tools.iter().map(|(name, count)| (&**name, *count)).collect(), false),
        "findings": deltas(|side| side.rules.iter().map(|(id, rule)| (&**id, rule.findings)).collect(), false),
        "levels": levels.filter(|(_, [a, b])| a != b).map(|(id, [a, b])| (id, json!({ "a": a, "b": b }))).collect::<Value>(),
    })
}
