//! Works out which keys of a JSON or TOML settings file a write changes, so that rules can judge the result and not the edit.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use snaffle_effects::{Facts, apply_edits};
use snaffle_event::{Effect, EffectKind, Place, WriteMode, path};

const MAX_KEYS: usize = 256;
/// What marks a list's item as one of Snaffle's hooks.
const OWN: &str = "snaffle";

/// Fills in [`Effect::settings`] for a write to a settings file whose contents before and after it are known.
///
/// Each entry is `+key.path` or `-key.path`, with `=true` or `=false` for a switch, and `=snaffle` where
/// one of Snaffle's hooks is lost. No other value is given, since it could be a secret.
pub fn describe_settings_change(effect: &mut Effect, input: &Value, root: &str, facts: &dyn Facts) {
    let Some(file) = effect.path.as_deref() else { return };
    if effect.kind != EffectKind::Write || !matches!(path::extension(file), "json" | "toml") {
        return;
    }
    // Coding agents keep their settings in hidden folders, or outside the project.
    let is_hidden = path::display(root, file).split('/').any(|part| part.starts_with('.'));
    if !is_hidden && effect.place == Place::Project {
        return;
    }
    let before =
        if effect.exists == Some(false) { Some(String::new()) } else { facts.source(file) };
    let Some(before) = before else { return };
    let Some(after) = text_after(effect, input, &before) else { return };
    let new = parse(file, &after);
    // A host loads nothing from a broken file, so that counts as removing every key. But the text in a command may
    // only look broken, because the shell has yet to fill part of it in.
    if new.is_none() && effect.program.is_some() {
        return;
    }
    let mut keys = Vec::new();
    compare("", &parse(file, &before).unwrap_or_default(), &new.unwrap_or_default(), &mut keys);
    let is_plain = |text: &str| serde_json::from_str::<Value>(text).is_ok();
    if before.contains(OWN) && is_plain(&before) && !is_plain(&after) {
        keys.push(format!("-plain_json={OWN}"));
    }
    effect.settings = (keys.len() <= MAX_KEYS).then_some(keys);
}

fn text_after(effect: &Effect, input: &Value, before: &str) -> Option<String> {
    match effect.mode? {
        WriteMode::Replace if !effect.copied => effect.text.clone(),
        WriteMode::Append if !effect.copied => Some(format!("{before}{}", effect.text.as_ref()?)),
        WriteMode::Edit => apply_edits(before.to_owned(), effect, input),
        _ => None,
    }
}

fn parse(file: &str, text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if path::extension(file) == "toml" {
        return toml::from_str(text).ok();
    }
    CstRootNode::parse(text, &ParseOptions::default()).ok()?.to_serde_value()
}

fn compare(key: &str, old: &Value, new: &Value, keys: &mut Vec<String>) {
    if old == new {
        return;
    }
    let old_names = old.as_object().into_iter().flat_map(|fields| fields.keys());
    let new_names = new.as_object().into_iter().flat_map(|fields| fields.keys());
    for name in old_names.chain(new_names.filter(|name| old.get(name).is_none())) {
        let inner = if key.is_empty() { name.clone() } else { format!("{key}.{name}") };
        compare(&inner, &old[name], &new[name], keys);
    }
    for (sign, value, other) in [('-', old, new), ('+', new, old)] {
        let others = other.as_array().map_or(&[][..], Vec::as_slice);
        match value {
            Value::Null | Value::Object(_) => {}
            Value::Bool(switch) => keys.push(format!("{sign}{key}={switch}")),
            Value::Array(items) if items.iter().all(|item| others.contains(item)) => {}
            _ => keys.push(format!("{sign}{key}")),
        }
    }
    if let Value::Array(hooks) = own_part(old) {
        let kept = own_part(new);
        if hooks.iter().any(|hook| kept.as_array().is_none_or(|kept| !kept.contains(hook))) {
            keys.push(format!("-{key}={OWN}"));
        }
    }
}

/// `value` without the items of its lists that are not Snaffle's, since other hooks may come and go beside those.
fn own_part(value: &Value) -> Value {
    match value {
        Value::Array(items) => {
            items.iter().filter(|item| item.to_string().contains(OWN)).map(own_part).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name.clone(), own_part(field))).collect()
        }
        other => other.clone(),
    }
}
