//! Checks a tool's arguments against its JSON Schema.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::{ValidationError, Validator};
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
        let schemas = policy.schemas.iter().enumerate();
        let mut schemas = schemas.filter(|(_, (pattern, _))| fast_glob::glob_match(pattern, tool));
        let no_arguments = Value::Object(serde_json::Map::new());
        let input = if input.is_null() { &no_arguments } else { input };
        schemas.find_map(|(index, (_, schema))| match self.validator(index, schema) {
            Ok(validator) => first_violation(&validator, input),
            Err(error) => Some(error),
        })
    }

    fn validator(&self, index: usize, schema: &str) -> Result<Arc<Validator>, String> {
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(index).or_insert_with(|| compile(schema).map(Arc::new)).clone()
    }
}

fn first_violation(validator: &Validator, input: &Value) -> Option<String> {
    let is_bound = |error: &ValidationError| {
        matches!(
            error.kind().keyword(),
            "maximum" | "minimum" | "exclusiveMaximum" | "exclusiveMinimum"
        )
    };
    let numeric = with_numbers(input);
    let error = match validator.validate(input) {
        Err(error) => error,
        Ok(()) if numeric == *input => return None,
        Ok(()) => validator.iter_errors(&numeric).find(is_bound)?,
    };
    let pointer = error.instance_path().to_string();
    let argument = pointer.strip_prefix('/').unwrap_or("the input");
    Some(error.masked_with(format!("`{argument}`")).to_string())
}

/// JSON Schema tries a bound only on a number, but a tool takes `"500"` for one too.
fn with_numbers(input: &Value) -> Value {
    match input {
        Value::String(text) => match text.trim().parse::<f64>() {
            Ok(number) if number.is_nan() => f64::MAX.into(),
            Ok(number) => number.clamp(f64::MIN, f64::MAX).into(),
            Err(_) => input.clone(),
        },
        Value::Array(items) => items.iter().map(with_numbers).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (key.clone(), with_numbers(field))).collect()
        }
        _ => input.clone(),
    }
}
