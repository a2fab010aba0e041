//! Checks a tool's arguments against its JSON Schema.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use serde_json::Value;
use snaffle_policy::Policy;

/// Compiles a schema. References to other documents are not followed.
pub(crate) fn compile(schema: &str) -> Result<Validator, String> {
    let schema = serde_json::from_str(schema).map_err(|error| error.to_string())?;
    jsonschema::options()
        .should_validate_formats(true)
        .build(&schema)
        .map_err(|error| error.to_string())
}

/// A policy's schemas, each compiled when its tool is first called.
#[derive(Default)]
pub(crate) struct Schemas(Mutex<HashMap<usize, Result<Arc<Validator>, String>>>);

impl Schemas {
    /// What is wrong with `input`. The message names the argument, and leaves out its value, which may be a secret.
    pub(crate) fn violation(&self, policy: &Policy, tool: &str, input: &Value) -> Option<String> {
        let mut schemas = policy
            .schemas
            .iter()
            .enumerate()
            .filter(|(_, (pattern, _))| fast_glob::glob_match(pattern, tool));
        let no_arguments = Value::Object(serde_json::Map::new());
        schemas.find_map(|(index, (_, schema))| {
            let validator = self
                .0
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry(index)
                .or_insert_with(|| compile(schema).map(Arc::new))
                .clone();
            let validator = match validator {
                Ok(validator) => validator,
                Err(error) => return Some(error),
            };
            let input = if input.is_null() { &no_arguments } else { input };
            let numeric = with_numbers(input);
            let error = validator.validate(input).err().or_else(|| {
                use ValidationErrorKind::{ExclusiveMaximum, ExclusiveMinimum, Maximum, Minimum};
                let mut errors = (numeric != *input).then(|| validator.iter_errors(&numeric))?;
                errors.find(|error| {
                    matches!(
                        error.kind(),
                        Maximum { .. }
                            | Minimum { .. }
                            | ExclusiveMaximum { .. }
                            | ExclusiveMinimum { .. }
                    )
                })
            })?;
            let argument = error.instance_path().to_string();
            Some(
                error
                    .masked_with(format!("`{}`", argument.strip_prefix('/').unwrap_or("the input")))
                    .to_string(),
            )
        })
    }
}

/// JSON Schema tries a bound only on a number, but a tool takes `"500"` for one too.
fn with_numbers(input: &Value) -> Value {
    match input {
        Value::String(text) => text.trim().parse::<f64>().map_or_else(
            |_| input.clone(),
            |number| {
                if number.is_nan() { f64::MAX } else { number.clamp(f64::MIN, f64::MAX) }.into()
            },
        ),
        Value::Array(items) => items.iter().map(with_numbers).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), with_numbers(field))).collect()
        }
        _ => input.clone(),
    }
}
