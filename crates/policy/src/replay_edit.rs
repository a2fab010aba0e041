//! Applies a person's edit of the policy's files to the version that is in force, which lacks an agent's changes.
//!
//! It is a three-way merge of YAML values, by key and by item, so the layout of the text plays no part.

use serde_json::{Map, Value};
use snaffle_data::SourceFile;
use snaffle_event::one_or_many;

use crate::Layer;

impl Layer {
    /// Makes the edit that turned `before` into `after` to these files, and no other change.
    pub fn replay_edit(&mut self, before: &Self, after: &Self) {
        let mut before = before.clone();
        let mut after = after.clone();
        let lists = self.lists().into_iter().zip(before.lists()).zip(after.lists());
        for ((own, before), after) in lists {
            let find = |files: &[SourceFile], wanted: &SourceFile| {
                files.iter().position(|file| Self::place_of(file) == Self::place_of(wanted))
            };
            own.retain(|file| find(before, file).is_none() || find(after, file).is_some());
            for new in after.iter() {
                let old = find(before, new).map(|at| &before[at]);
                if old.is_some_and(|old| old.text == new.text) {
                    continue;
                }
                match find(own, new) {
                    Some(at) => own[at] = edited(Some(&own[at]), old, new),
                    None => own.push(edited(None, old, new)),
                }
            }
        }
    }
}

/// A script, or a file that was broken before the edit, can only be taken whole.
fn edited(own: Option<&SourceFile>, old: Option<&SourceFile>, new: &SourceFile) -> SourceFile {
    let parse = |file: Option<&SourceFile>| match file {
        Some(file) => file.parse::<Map<String, Value>>().ok().map(Option::unwrap_or_default),
        None => Some(Map::new()),
    };
    let (Some(own), Some(old), Some(mut value)) = (parse(own), parse(old), parse(Some(new))) else {
        return new.clone();
    };
    // Half a methodology is none, so a file that only the later version has is taken whole.
    if own == old || (own.is_empty() && value.contains_key("id")) {
        return new.clone();
    }
    value = merge_maps(own, &old, &value);
    SourceFile::new(&*new.name, &Value::Object(value).to_string())
}

fn merge_maps(
    mut own: Map<String, Value>,
    old: &Map<String, Value>,
    new: &Map<String, Value>,
) -> Map<String, Value> {
    own.retain(|key, _| !old.contains_key(key) || new.contains_key(key));
    for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let merged = merge(own.remove(key), old.get(key), value);
        own.insert(key.clone(), merged);
    }
    own
}

fn merge(own: Option<Value>, old: Option<&Value>, new: &Value) -> Value {
    let items = |value: Option<&Value>| match value {
        None | Some(Value::Null) => Vec::new(),
        Some(value) => one_or_many(value).to_vec(),
    };
    let fields =
        |value: Option<&Value>| value.and_then(Value::as_object).cloned().unwrap_or_default();
    match new {
        Value::Object(new) => merge_maps(fields(own.as_ref()), &fields(old), new).into(),
        Value::Array(new) => {
            let old = items(old);
            let added: Vec<_> = new.iter().filter(|item| !old.contains(item)).cloned().collect();
            let same_id = |a: &Value, b: &Value| !a["id"].is_null() && a["id"] == b["id"];
            let is_replaced =
                |item: &Value| added.iter().any(|new| new == item || same_id(new, item));
            let mut own = items(own.as_ref());
            own.retain(|item| (!old.contains(item) || new.contains(item)) && !is_replaced(item));
            own.extend(added);
            own.into()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn layer(settings: &str) -> Layer {
        Layer { settings: vec![SourceFile::new("snaffle.yaml", settings)], ..Layer::default() }
    }

    #[test]
    fn only_the_keys_and_items_that_the_edit_touched_change() {
        let mut earlier = layer("boundaries: { deny_paths: [a, b] }\nstop_rounds: 2");
        earlier.replay_edit(
            &layer("profile: audit\nboundaries: { deny_paths: [b] }\nstop_rounds: 2"),
            &layer("profile: audit\nboundaries: { deny_paths: [c] }\nrules: { x: off }"),
        );
        assert_eq!(
            earlier.settings[0].parse::<Value>().unwrap().unwrap(),
            json!({ "boundaries": { "deny_paths": ["a", "c"] }, "rules": { "x": "off" } })
        );
    }
}
