//! The OpenAPI description, whose schemas come from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::Refusal;
use super::approvals::{Decision, MAX_WAIT_SECONDS, Requests};
use super::events::{Batch, KEY_HEADER, Verdicts};
use crate::{Answer, Event, Verdict};

const INVALID: (&str, &str) = ("400", "The request is not valid. Nothing was done.");

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let schemas = &mut settings.into_generator();
    let report = json!({ "description": "As `snaffle report --json` gives it.", "content": content::<Value>(schemas) });
    let text = || json!({ "type": "string" });
    let id = json!({ "name": "id", "in": "path", "required": true, "schema": text() });
    let trace = json!({ "name": "trace", "in": "query", "schema": text(), "description": "Only this job's events." });
    let unknown = ("404", "No recent request has this id.");
    let mut status =
        operation::<Answer>("What has become of a request", &[INVALID, unknown], schemas);
    status["parameters"] = json!([{
        "name": "wait", "in": "query", "schema": { "type": "integer", "minimum": 0 },
        "description": format!("Seconds to wait for an answer, up to {MAX_WAIT_SECONDS}."),
    }]);
    let answered = ("409", "It has expired, or has had the other answer.");
    let mut decide =
        operation::<Answer>("Grant or refuse a request", &[INVALID, unknown, answered], schemas);
    decide["requestBody"] = body::<Decision>(schemas);
    let paths = json!({
        "/v1/events": judging::<Event, Verdict>("Judge one event", schemas),
        "/v1/events/batch": judging::<Batch, Verdicts>("Judge events in order", schemas),
        "/v1/approvals": { "get": operation::<Requests>("The calls that wait for a person", &[], schemas) },
        "/v1/approvals/{id}": { "parameters": [id], "get": status, "post": decide },
        "/v1/report": { "get": { "summary": "The health report", "parameters": [trace], "responses": { "200": report } } },
        "/healthz": { "get": { "summary": "Whether the server is up", "responses": { "200": { "description": "ok" } } } },
    });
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

fn content<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "application/json": { "schema": schemas.subschema_for::<T>() } })
}

fn body<T: JsonSchema>(schemas: &mut SchemaGenerator) -> Value {
    json!({ "required": true, "content": content::<T>(schemas) })
}

/// An operation that takes the token.
fn operation<Out: JsonSchema>(
    summary: &str,
    refusals: &[(&str, &str)],
    schemas: &mut SchemaGenerator,
) -> Value {
    let mut responses =
        json!({ "200": { "description": "Done.", "content": content::<Out>(schemas) } });
    for (status, cause) in refusals.iter().chain(&[("401", "The token is missing or wrong.")]) {
        responses[status] = json!({ "description": cause, "content": content::<Refusal>(schemas) });
    }
    json!({ "summary": summary, "security": [{ "token": [] }], "responses": responses })
}

fn judging<In: JsonSchema, Out: JsonSchema>(summary: &str, schemas: &mut SchemaGenerator) -> Value {
    let mut post =
        operation::<Out>(summary, &[INVALID, ("413", "The body is over a limit.")], schemas);
    post["description"] = "A denial is a 200 too.".into();
    post["parameters"] = json!([{
        "name": KEY_HEADER, "in": "header", "schema": { "type": "string" },
        "description": "The same key and body again give the first answer, and count once.",
    }]);
    post["requestBody"] = body::<In>(schemas);
    json!({ "post": post })
}
