//! The OpenAPI description, whose schemas come from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use snaffle_evolution::Filter;

use crate::Refusal;
use crate::events::KEY_HEADER;
use crate::routes::Route;

pub(crate) const INVALID: (&str, &str) = ("400", "The request is not valid. Nothing was done.");
const UNAUTHORISED: [(&str, &str); 2] = [
    ("401", "The token is missing or wrong."),
    ("403", "The token lacks that right, or a person's token does not hold."),
];

/// Describes a JSON body. It runs only when the description is asked for.
type Content = fn(&mut SchemaGenerator) -> Value;

fn content<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
}

/// What the description says of one method of one path.
#[derive(Default)]
pub(crate) struct Operation {
    fields: Value,
    input: Option<Content>,
    output: Option<Content>,
    /// Each one's status and cause.
    refusals: &'static [(&'static str, &'static str)],
    /// Its path takes the report's filter.
    is_filtered: bool,
}

impl Operation {
    /// One that takes no token, and answers with text.
    pub(crate) fn plain(summary: &str) -> Self {
        let fields = json!({ "summary": summary, "responses": { "200": { "description": "ok" } } });
        Self { fields, ..Self::default() }
    }

    /// One that takes a token, and answers with JSON.
    pub(crate) fn giving<Out: JsonSchema>(summary: &str) -> Self {
        let fields = json!({ "summary": summary, "security": [{ "token": [] }] });
        Self { fields, output: Some(content::<Out>), ..Self::default() }
    }

    pub(crate) fn judging<In: JsonSchema, Out: JsonSchema>(summary: &str) -> Self {
        let key = json!({
            "name": KEY_HEADER, "in": "header", "schema": { "type": "string" },
            "description": "The same key and body again give the first answer, and count once.",
        });
        Self::giving::<Out>(summary)
            .taking::<In>()
            .with("description", "A denial is a 200 too.".into())
            .with("parameters", json!([key]))
            .refusing(&[INVALID, ("413", "The body is over a limit.")])
    }

    pub(crate) fn taking<In: JsonSchema>(self) -> Self {
        Self { input: Some(content::<In>), ..self }
    }

    pub(crate) fn refusing(self, refusals: &'static [(&str, &str)]) -> Self {
        Self { refusals, ..self }
    }

    pub(crate) fn filtered(self) -> Self {
        Self { is_filtered: true, ..self }
    }

    pub(crate) fn with(mut self, key: &str, value: Value) -> Self {
        self.fields[key] = value;
        self
    }

    fn describe(self, schemas: &mut SchemaGenerator) -> Value {
        let mut fields = self.fields;
        if let Some(output) = self.output {
            let responses = &mut fields["responses"];
            responses["200"] = json!({ "description": "Done.", "content": output(schemas) });
            for (status, cause) in self.refusals.iter().chain(&UNAUTHORISED) {
                responses[status] =
                    json!({ "description": cause, "content": content::<Refusal>(schemas) });
            }
        }
        if let Some(input) = self.input {
            fields["requestBody"] = json!({ "required": true, "content": input(schemas) });
        }
        fields
    }
}

pub(crate) fn document(routes: Vec<(Route, Operation)>) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let schemas = &mut settings.into_generator();
    let text = json!({ "type": "string" });
    let filter = schemas.clone().into_root_schema_for::<Filter>();
    let mut paths = json!({});
    for (Route { path, method, .. }, operation) in routes {
        if path.contains("{id}") {
            let id = json!({ "name": "id", "in": "path", "required": true, "schema": text });
            paths[path]["parameters"] = json!([id]);
        } else if operation.is_filtered {
            let fields = filter.get("properties").and_then(Value::as_object).into_iter().flatten();
            let parameters = fields.map(|(name, field)| {
                json!({ "name": name, "in": "query", "schema": text, "description": field["description"] })
            });
            paths[path]["parameters"] = parameters.collect();
        }
        paths[path][method] = operation.describe(schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Snaffle", "version": env!("CARGO_PKG_VERSION") },
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
        },
    })
}
