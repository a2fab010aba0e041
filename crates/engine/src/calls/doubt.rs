//! Calls that may or may not have taken effect, and what settles that.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_effects::Catalog;
use snaffle_event::tool_names;
use snaffle_secrets::words;

use super::CALLS;
use crate::record::{Call, CallOutcome, Diagnosis, Status, plain};
use crate::store::{Key, PagedList, Row, State};

const DOUBTS: Key<PagedList<Doubt, 16>> = Key::shared(Row::Doubts);
const OLDER_DOUBTS: &str = "unsettled";

/// Words that say "this identifies a record", and not which kind of record.
const IDENTIFIERS: [&str; 8] = ["id", "ids", "key", "keys", "no", "number", "ref", "reference"];
/// Arguments that say how much to show, and so name no record.
const PAGING: [&str; 10] =
    ["limit", "page", "offset", "count", "size", "top", "max", "n", "days", "last"];
/// A number this short may be in an argument by chance.
const COMMON_DIGITS: usize = 4;

/// A `mutate` that failed or gave no clear answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Doubt {
    pub(super) tool: String,
    pub(super) key: String,
    /// The host's id for the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
}

impl Doubt {
    /// The doubt that `call` would leave, if a look-up can verify it.
    fn of(call: &Call) -> Option<Self> {
        Some(Self { tool: call.tool.clone(), key: call.key.clone()?, id: call.id.clone() })
    }

    fn is_same_record(&self, other: &Self) -> bool {
        (&self.tool, &self.key) == (&other.tool, &other.key)
    }

    /// Whether `call` looks this record up.
    fn is_looked_up_by(&self, call: &Call, catalog: &Catalog) -> bool {
        let Some(tool) = catalog.tool(&self.tool) else { return false };
        if !tool_names(&call.tool).any(|name| Some(name) == tool.verified_by.as_deref()) {
            return false;
        }
        let mut arguments = Vec::new();
        flatten("", &call.input, &mut arguments);
        let own_key = catalog.tool(&call.tool).and_then(|look_up| look_up.key.as_deref());
        match (own_key, &tool.key) {
            (_, None) => true,
            (Some(name), _) => arguments.contains(&(name, self.key.clone())),
            (None, Some(name)) => names_record(&arguments, name, &self.key),
        }
    }

    /// Whether `diagnosis` cites this call, or names its tool and its record.
    fn is_explained_by(&self, diagnosis: &Diagnosis) -> bool {
        let cause = diagnosis.cause.to_lowercase();
        let names_tool =
            tool_names(&self.tool).any(|name| words(name).iter().all(|word| cause.contains(word)));
        let key = self.key.to_lowercase();
        let names_key = cause.match_indices(&key).any(|(at, _)| {
            !cause[..at].ends_with(char::is_alphanumeric)
                && !cause[at + key.len()..].starts_with(char::is_alphanumeric)
        });
        let is_cited = self.id.as_ref().is_some_and(|id| diagnosis.evidence.contains(id));
        !diagnosis.unrelated && (is_cited || (names_tool && (key.is_empty() || names_key)))
    }
}

/// Collects each plain value in `input`, with the name that it stands under.
fn flatten<'a>(name: &'a str, input: &'a Value, arguments: &mut Vec<(&'a str, String)>) {
    match input {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| flatten(name, field, arguments))
        }
        Value::Array(items) => items.iter().for_each(|item| flatten(name, item, arguments)),
        value => arguments.push((name, plain(value))),
    }
}

/// Whether a look-up's `arguments` name the record that another tool knows as `name`, with the value `key`.
fn names_record(arguments: &[(&str, String)], name: &str, key: &str) -> bool {
    // `order`, `orderId` and `order_ids` have one subject, and a bare `id` has none.
    let subject = |name: &str| {
        let words = words(name).into_iter().filter(|word| !IDENTIFIERS.contains(&word.as_str()));
        words.map(|word| word.trim_end_matches('s').to_owned()).collect::<String>()
    };
    for wanted in [subject(name), String::new()] {
        let mut named =
            arguments.iter().filter(|(argument, _)| subject(argument) == wanted).peekable();
        if named.peek().is_some() {
            return named.any(|(_, value)| value == key);
        }
    }
    let is_paging = |name: &str| words(name).iter().any(|word| PAGING.contains(&word.as_str()));
    let others: Vec<_> = arguments.iter().filter(|(argument, _)| !is_paging(argument)).collect();
    let is_common = key.len() <= COMMON_DIGITS && key.chars().all(|c| c.is_ascii_digit());
    others.iter().any(|(_, value)| value == key) && (others.len() == 1 || !is_common)
}

/// Each call that failed, or was never answered, and that nothing has settled.
pub(super) fn all(state: &State) -> impl Iterator<Item = Doubt> {
    let failed = state.get(DOUBTS).to_vec(state.overflow(DOUBTS, OLDER_DOUBTS));
    let unanswered = state.get(CALLS).pending.iter().filter(|pending| !pending.decision.blocks());
    failed.into_iter().chain(unanswered.filter_map(|pending| Doubt::of(&pending.call)))
}

pub(crate) fn has_doubts(state: &State) -> bool {
    all(state).next().is_some()
}

/// Whether an earlier call like this one may already have taken effect.
pub(super) fn is_repeated_by(state: &State, call: &Call) -> bool {
    Doubt::of(call).is_some_and(|own| all(state).any(|earlier| earlier.is_same_record(&own)))
}

pub(super) fn add(state: &mut State, call: &Call) {
    if let Some(doubt) = Doubt::of(call) {
        let (doubts, overflow) = state.edit_with_overflow(DOUBTS, OLDER_DOUBTS);
        doubts.push_or_replace(overflow, doubt, Doubt::is_same_record);
    }
}

/// Notes a call whose result leaves it in doubt, or clears the doubts that the result settles.
pub(super) fn track(state: &mut State, outcome: &CallOutcome, catalog: &Catalog) {
    let call = &outcome.call;
    match (Doubt::of(call), outcome.status) {
        (Some(own), Status::Passed) => settle_failed(state, |doubt| doubt.is_same_record(&own)),
        (Some(_), _) => add(state, call),
        (None, Status::Failed) => {}
        (None, _) => settle(state, |doubt| doubt.is_looked_up_by(call, catalog)),
    }
}

/// Clears the doubts that an accepted diagnosis is about.
pub(super) fn explain(state: &mut State, diagnosis: &Diagnosis) {
    settle(state, |doubt| doubt.is_explained_by(diagnosis));
}

fn settle(state: &mut State, is_settled: impl Fn(&Doubt) -> bool) {
    settle_failed(state, &is_settled);
    let pending = &mut state.edit(CALLS).pending;
    pending.retain(|pending| !Doubt::of(&pending.call).is_some_and(|doubt| is_settled(&doubt)));
}

fn settle_failed(state: &mut State, is_settled: impl Fn(&Doubt) -> bool) {
    if !state.get(DOUBTS).is_empty() {
        let (doubts, overflow) = state.edit_with_overflow(DOUBTS, OLDER_DOUBTS);
        doubts.rewrite(overflow, |all| all.retain(|doubt| !is_settled(doubt)));
    }
}
