//! Observes a tool call.

use serde_json::Value;
use snaffle_effects::{Analyzer, InputError};
use snaffle_event::text::fingerprint;
use snaffle_event::{Check, CheckKind, EffectKind, path};

use super::{code, redaction};
use crate::Engine;
use crate::record::Call;
use crate::record::plain;
use crate::store::State;

/// The most effects of one call that are placed within their file.
const MAX_PLACED: usize = 32;

pub(super) fn observe(
    analyzer: Analyzer,
    state: &State,
    engine: &Engine,
    id: Option<String>,
    tool: &str,
    input: &Value,
) -> Result<Call, InputError> {
    // The command is parsed as written, so that a secret's removal cannot change what it means.
    let mut effects = analyzer.effects(tool, input)?;
    for effect in effects.iter_mut().take(MAX_PLACED) {
        effect.edit.within = code::within(effect, state, analyzer.facts);
    }
    let command = input["command"].as_str().filter(|_| {
        analyzer.workspace.cwd == analyzer.workspace.root
            && input["workdir"].as_str().is_none_or(|folder| {
                path::resolve(&analyzer.workspace.cwd, folder) == analyzer.workspace.root
            })
    });
    let declared =
        engine.policy.checks.iter().find(|check| Some(check.run.trim()) == command.map(str::trim));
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
    let identity = fingerprint([
        analyzer.workspace.cwd.as_bytes(),
        tool.as_bytes(),
        &digest(input).to_be_bytes(),
    ]);
    let description = analyzer.catalog.tool(tool);
    let mut call = Call {
        resumes: crate::calls::was_asked(state, id.as_deref(), identity),
        undescribed: description.is_none(),
        id,
        identity,
        declared: declared.map(|check| check.name.clone()),
        tool: tool.to_owned(),
        input: input.clone(),
        effects,
        schema_error: engine.schemas.violation(&engine.policy, tool, input),
        ..Call::default()
    };
    redaction::redact_call(&mut call, &engine.policy, analyzer.workspace);
    call.diagnosis = call.effects.iter().find_map(super::statement::diagnosis);
    if let Some(tool) = description.filter(|tool| tool.verified_by.is_some()) {
        call.key = Some(tool.key.as_ref().map(|key| plain(&call.input[key])).unwrap_or_default());
        call.verified_by.clone_from(&tool.verified_by);
    }
    Ok(call)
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
