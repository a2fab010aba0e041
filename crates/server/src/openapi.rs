//! The OpenAPI description, whose schemas come from the types that the routes read and write.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use snaffle_engine::Answer;
use snaffle_event::{Event, Verdict};
use snaffle_evolution::Filter;

use super::Refusal;
use super::approvals::{Decision, MAX_WAIT_SECONDS, Requests};
use super::events::{Batch, KEY_HEADER, Verdicts};
use super::evolution::{Review, Ruling};

const INVALID: (&str, &str) = ("400", "The request is not valid. Nothing was done.");

pub(super) fn document() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let schemas = &mut settings.into_generator();
    let text = || json!({ "type": "string" });
    let id = json!({ "name": "id", "in": "path", "required": true, "schema": text() });
    let filter = schemas.clone().into_root_schema_for::<Filter>();
    let filter = filter.get("properties").and_then(Value::as_object).into_iter().flatten();
    let filter: Vec<_> = filter.map(|(name, field)| json!({ "name": name, "in": "query", "schema": text(), "description": field["description"] })).collect();
    let reading = |summary: &str, schemas: &mut _| operation::<Value>(summary, &[], schemas);
    let refusals = [
        INVALID,
        ("404", "There is no such proposal."),
        ("409", "It cannot be done as things stand."),
    ];
    let mut rule = operation::<Value>("Apply, reject or roll back a proposal", &refusals, schemas);
    rule["requestBody"] = body::<Ruling>(schemas);
    let mut review = operation::<Review>(
        "Mark a finding as wrong",
        &[INVALID, ("404", "There is no such finding.")],
        schemas,
    );
    review["requestBody"] = body::<Review>(schemas);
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
    let no_session = ("404", "There is no such session.");
    let mut course =
        operation::<Value>("A session's phase, goal and plan", &[INVALID, no_session], schemas);
    course["parameters"] = json!([{ "name": "session", "in": "query", "required": true, "schema": { "type": "string" } }]);
    let mut order = operation::<Value>(
        "Give a session an order",
        &[INVALID, no_session, ("409", "It cannot be carried out.")],
        schemas,
    );
    order["requestBody"] = body::<super::orders::Given>(schemas);
    let paths = json!({
        "/v1/orders": { "post": order },
        "/v1/course": { "get": course },
        "/v1/events": judging::<Event, Verdict>("Judge one event", schemas),
        "/v1/events/batch": judging::<Batch, Verdicts>("Judge events in order", schemas),
        "/v1/approvals": { "get": operation::<Requests>("The calls that wait for a person", &[], schemas) },
        "/v1/approvals/{id}": { "parameters": [id], "get": status, "post": decide },
        "/v1/report": { "parameters": filter, "get": reading("The health report", schemas) },
        "/v1/proposals": { "get": reading("The proposals", schemas) },
        "/v1/proposals/{id}": { "parameters": [id], "get": reading("One proposal, with its backtest", schemas), "post": rule },
        "/v1/reviews": { "post": review },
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
    for (status, cause) in refusals.iter().chain(&[
        ("401", "The token is missing or wrong."),
        ("403", "The token lacks that right, or a person's token does not hold."),
    ]) {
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
