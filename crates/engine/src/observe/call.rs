//! Observes a tool call.

use serde_json::Value;
use snaffle_effects::{Analyzer, InputError, Tool};
use snaffle_event::text::fingerprint;
use snaffle_event::{Check, CheckKind, EffectKind, path};
use snaffle_policy::StopCheck;

use super::{Observer, code, redaction, statement};
use crate::calls;
use crate::record::{Call, plain};

/// The most effects of one call that are placed within their file.
const MAX_PLACED: usize = 32;

impl<'a> Observer<'a> {
    pub(super) fn call(
        self,
        id: Option<String>,
        tool: &str,
        input: &Value,
    ) -> Result<Call, InputError> {
        let Self { policy, state, .. } = self;
        let workspace = self.around.workspace;
        // The command is parsed as written, so that a secret's removal cannot change what it means.
        let analyzer = Analyzer { catalog: &policy.catalog, workspace, facts: &self };
        let mut effects = analyzer.effects(tool, input)?;
        for effect in effects.iter_mut().take(MAX_PLACED) {
            effect.edit.within = code::within(effect, state, &self);
        }
        let description = policy.catalog.tool(tool);
        let declared = self.declared_check(description, input).map(|check| check.name.clone());
        // What the policy calls a check is one, whatever its program.
        if let Some(name) = declared.clone()
            && effects.iter().all(|effect| effect.check.is_none())
            && let Some(run) = effects.iter_mut().rfind(|effect| effect.kind == EffectKind::Exec)
        {
            run.check =
                Some(Check { kind: CheckKind::Test, name, scope: Vec::new(), quiet: false });
        }
        let arguments = digest(input, &policy.hosts.incidental_arguments).to_be_bytes();
        let identity = fingerprint([workspace.cwd.as_bytes(), tool.as_bytes(), &arguments]);
        let mut call = Call {
            resumes: calls::was_asked(state, id.as_deref(), identity),
            undescribed: description.is_none(),
            id,
            identity,
            declared,
            tool: tool.to_owned(),
            input: input.clone(),
            effects,
            schema_error: self.schemas.violation(policy, tool, input),
            ..Call::default()
        };
        redaction::redact_call(&mut call, policy, workspace);
        call.diagnosis = call.effects.iter().find_map(statement::diagnosis);
        if let Some(Tool { key, verified_by: Some(look_up), .. }) = description {
            call.key = Some(key.as_ref().map(|key| plain(&call.input[key])).unwrap_or_default());
            call.verified_by = Some(look_up.clone());
        }
        Ok(call)
    }

    /// The policy's check whose command the call runs in the top folder.
    fn declared_check(self, tool: Option<&Tool>, input: &Value) -> Option<&'a StopCheck> {
        let command = input["command"].as_str()?.trim();
        let check = self.policy.checks.iter().find(|check| check.run.trim() == command)?;
        let workspace = self.around.workspace;
        let folder = tool.and_then(|tool| tool.folder.iter().find_map(|name| input[name].as_str()));
        let is_at_top = workspace.cwd == workspace.root
            && path::resolve(&workspace.cwd, folder.unwrap_or(".")) == workspace.root;
        is_at_top.then_some(check)
    }
}

/// The same for the same arguments in any order. Beside a command, the `incidental` ones do not count.
fn digest(input: &Value, incidental: &[String]) -> u64 {
    match input {
        Value::Object(fields) => {
            let counts = |(key, _): &(&String, _)| {
                !(fields.contains_key("command") && incidental.contains(key))
            };
            let field = |(key, value): (&String, _)| {
                fingerprint([key.as_bytes(), &digest(value, incidental).to_be_bytes()])
            };
            let mut fields: Vec<_> = fields.iter().filter(counts).map(field).collect();
            fields.sort_unstable();
            fingerprint(fields.into_iter().map(u64::to_be_bytes))
        }
        Value::Array(items) => {
            fingerprint(items.iter().map(|item| digest(item, incidental).to_le_bytes()))
        }
        Value::String(text) => fingerprint([text, "\""]),
        other => fingerprint([other.to_string()]),
    }
}
