//! Observes a tool call.

use std::borrow::Cow;

use serde_json::Value;
use snaffle_effects::{Analyzer, InputError};
use snaffle_event::text::fingerprint;
use snaffle_event::{Check, CheckKind, Effect, EffectKind, path};
use snaffle_policy::StopCheck;

use super::code;
use crate::secrets::{Scope, redact, redact_json, redact_labelled};
use crate::{Call, State};

/// The most effects of one call that are placed within their file.
const MAX_PLACED: usize = 32;

pub(super) fn observe(
    analyzer: Analyzer,
    state: &State,
    checks: &[StopCheck],
    id: Option<String>,
    tool: &str,
    input: &Value,
) -> Result<Call, InputError> {
    // The command is parsed as written, so that a secret's removal cannot change what it means.
    let mut effects = analyzer.effects(tool, input)?;
    for effect in effects.iter_mut().take(MAX_PLACED) {
        effect.edit.within = code::within(effect, state, analyzer.facts);
    }
    effects.iter_mut().for_each(redact_effect);
    let command = input["command"].as_str().filter(|_| {
        analyzer.site.cwd == analyzer.site.root
            && input["workdir"].as_str().is_none_or(|folder| {
                path::resolve(&analyzer.site.cwd, folder) == analyzer.site.root
            })
    });
    let declared = checks.iter().find(|check| Some(check.run.trim()) == command.map(str::trim));
    if let Some(declared) = declared.filter(|_| effects.iter().all(|effect| effect.check.is_none()))
    {
        let check = Check {
            kind: CheckKind::Test,
            name: declared.name.clone(),
            scope: Vec::new(),
            quiet: false,
        };
        effects
            .iter_mut()
            .rfind(|effect| effect.kind == EffectKind::Exec)
            .into_iter()
            .for_each(|run| run.check = Some(check.clone()));
    }
    let identity =
        fingerprint([analyzer.site.cwd.as_bytes(), tool.as_bytes(), &digest(input).to_be_bytes()]);
    let mut input = input.clone();
    redact_json(&mut input);
    let description = analyzer.catalog.tool(tool);
    let verifiable = description.filter(|tool| tool.verified_by.is_some());
    let key =
        verifiable.map(|tool| tool.key.as_ref().map(|key| plain(&input[key])).unwrap_or_default());
    let verified_by = verifiable.and_then(|tool| tool.verified_by.clone());
    Ok(Call {
        resumes: state.calls.get().was_asked(id.as_deref(), identity),
        undescribed: description.is_none(),
        id,
        identity,
        declared: declared.map(|check| check.name.clone()),
        verified_by,
        tool: tool.to_owned(),
        diagnosis: effects.iter().find_map(super::statement::diagnosis),
        input,
        effects,
        key,
        schema_error: None,
    })
}

/// The same for the same arguments in any order.
fn digest(input: &Value) -> u64 {
    match input {
        Value::Object(fields) => {
            // Agents reword these at each attempt, and they do not change what runs.
            let is_aside = |key: &str| {
                fields.contains_key("command") && matches!(key, "description" | "timeout")
            };
            let field = |(key, value): (&String, _)| {
                fingerprint([key.as_bytes(), &digest(value).to_be_bytes()])
            };
            let mut fields: Vec<_> =
                fields.iter().filter(|(key, _)| !is_aside(key)).map(field).collect();
            fields.sort_unstable();
            fingerprint(fields.into_iter().map(u64::to_be_bytes))
        }
        Value::Array(items) => fingerprint(items.iter().map(|item| digest(item).to_le_bytes())),
        Value::String(text) => fingerprint([text, "\""]),
        other => fingerprint([other.to_string()]),
    }
}

/// A JSON value as text, so that the order `7` and the order `"7"` are the same.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn redact_effect(effect: &mut Effect) {
    for text in [&mut effect.text, &mut effect.replaced].into_iter().flatten() {
        if let Cow::Owned(clean) = redact(text, Scope::Likely) {
            let is_kept = |word: &String| clean.contains(word) || !text.contains(word);
            effect.edit.symbols.retain(is_kept);
            effect.edit.values.retain(is_kept);
            *text = clean;
        }
    }
    let mut label = format!("{} ", effect.program.as_deref().unwrap_or_default());
    let program = label.len();
    for arg in &mut effect.args {
        let before = arg.clone();
        redact_labelled(&label, arg);
        if *arg != before {
            let scope = effect.check.iter_mut().flat_map(|check| &mut check.scope);
            effect
                .operands
                .iter_mut()
                .chain(scope)
                .filter(|copy| **copy == before)
                .for_each(|copy| copy.clone_from(arg));
            // `-phunter2` was taken for a cluster of switches, which spell the secret.
            if before.starts_with('-') && !before.starts_with("--") {
                effect.flags.retain(|flag| !before[2..].contains(&flag[1..]) && *flag != before);
            }
        }
        label.truncate(program);
        if before.starts_with('-') && before.len() < 24 && *arg == before {
            label.extend([&before, " "]);
        }
    }
}
