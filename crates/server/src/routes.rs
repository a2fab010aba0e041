//! The API's routes. This one table feeds both the router and the OpenAPI description, so they cannot disagree.

use std::sync::Arc;

use axum::Json;
use axum::handler::Handler;
use axum::routing::{self, MethodRouter};
use serde_json::Value;
use snaffle_engine::Answer;
use snaffle_event::{Event, Verdict};

use crate::access::{self, Access};
use crate::approvals::{self, AnswerBody, Requests};
use crate::events::{self, Batch, Verdicts};
use crate::evolution::{self, DecisionBody, Review};
use crate::openapi::{self, INVALID, Operation};
use crate::orders::{self, OrderBody};
use crate::{App, Right, metrics};

const EVENTS: Access = Access::Token(&[Right::Events]);
const READ: Access = Access::Token(&[Right::Read]);
const APPROVE: Access = Access::Token(&[Right::Approve]);
const EVENTS_OR_READ: Access = Access::Token(&[Right::Events, Right::Read]);
const ANY_TOKEN: Access = Access::Token(&[Right::Events, Right::Read, Right::Approve]);

const NO_SESSION: (&str, &str) = ("404", "There is no such session.");
const NO_REQUEST: (&str, &str) = ("404", "No recent request has this id.");
const NO_PROPOSAL: (&str, &str) = ("404", "There is no such proposal.");

pub(crate) struct Route {
    pub(crate) method: &'static str,
    pub(crate) path: &'static str,
    pub(crate) access: Access,
    pub(crate) handler: MethodRouter<Arc<App>>,
}

fn get<T: 'static>(path: &'static str, access: Access, answer: impl Handler<T, Arc<App>>) -> Route {
    Route { method: "get", path, access, handler: routing::get(answer) }
}

fn post<T: 'static>(path: &'static str, access: Access, act: impl Handler<T, Arc<App>>) -> Route {
    Route { method: "post", path, access, handler: routing::post(act) }
}

/// The routes that other programs may rely on.
pub(crate) fn described() -> Vec<(Route, Operation)> {
    let judge_one = Operation::judging::<Event, Verdict>("Judge one event");
    let judge_all = Operation::judging::<Batch, Verdicts>("Judge events in order");
    let requests = Operation::giving::<Requests>("The calls that wait for a person");
    let answer = Operation::giving::<Answer>("Grant or refuse a request")
        .taking::<AnswerBody>()
        .refusing(&[INVALID, NO_REQUEST, ("409", "It has expired, or has had the other answer.")]);
    let status = Operation::giving::<Answer>("What has become of a request")
        .with("parameters", approvals::status_parameters())
        .refusing(&[INVALID, NO_REQUEST]);
    let order = Operation::giving::<Value>("Give a session an order")
        .taking::<OrderBody>()
        .refusing(&[INVALID, NO_SESSION, ("409", "It cannot be carried out.")]);
    let task_state = Operation::giving::<Value>("A session's phase, goal and plan")
        .with("parameters", orders::task_state_parameters())
        .refusing(&[INVALID, NO_SESSION]);
    let report = Operation::giving::<Value>("The health report").filtered();
    let review = Operation::giving::<Review>("Mark a finding as wrong")
        .taking::<Review>()
        .refusing(&[INVALID, ("404", "There is no such finding.")]);
    let proposals = Operation::giving::<Value>("The proposals");
    let decide = Operation::giving::<Value>("Apply, reject or roll back a proposal")
        .taking::<DecisionBody>()
        .refusing(&[INVALID, NO_PROPOSAL, ("409", "It cannot be done as things stand.")]);
    let proposal = Operation::giving::<Value>("One proposal, with its backtest");
    let health = Operation::plain("Whether the server is up");
    vec![
        // Two schemas are called `Decision`, and the later one gets a number. Clients know this body by the plain name.
        (post("/v1/approvals/{id}", APPROVE, approvals::answer), answer),
        (post("/v1/events", EVENTS, events::one), judge_one),
        (post("/v1/events/batch", EVENTS, events::batch), judge_all),
        (get("/v1/approvals", READ, approvals::list), requests),
        (get("/v1/approvals/{id}", EVENTS_OR_READ, approvals::status), status),
        (post("/v1/orders", APPROVE, orders::give), order),
        (get("/v1/course", ANY_TOKEN, orders::task_state), task_state),
        (get("/v1/report", Access::Reader, evolution::report), report),
        (post("/v1/reviews", APPROVE, evolution::review), review),
        (get("/v1/proposals", Access::Reader, evolution::proposals), proposals),
        (post("/v1/proposals/{id}", APPROVE, evolution::decide), decide),
        (get("/v1/proposals/{id}", Access::Reader, evolution::proposal), proposal),
        (get("/healthz", Access::Anyone, async || "ok\n"), health),
    ]
}

/// The routes for another Snaffle, for the dashboard's script and for Prometheus, and the description itself.
pub(crate) fn undescribed() -> Vec<Route> {
    vec![
        post("/v1/relay", EVENTS, events::relay),
        post("/v1/relay/deferred", EVENTS, events::deferred),
        post("/sign-in", READ, access::sign_in),
        get("/metrics", Access::Reader, metrics::scrape),
        get("/openapi.json", Access::Anyone, async || Json(openapi::document(described()))),
    ]
}
