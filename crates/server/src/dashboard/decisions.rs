//! The pages on which a person decides: approvals and proposals.

use askama::Template;
use snaffle_evolution::proposals::{Action, AppliedChange, Backtest, Offer, Status};
use snaffle_evolution::{Figure, Metric, RecordFilter};
use snaffle_runtime::ApprovalRequest;

use super::events::Row;
use super::{Frame, Page};
use crate::App;

const ANSWERS: usize = 15;

#[derive(Template)]
#[template(path = "approvals.html")]
struct Approvals {
    frame: Frame,
    requests: Vec<ApprovalRequest>,
    rows: Vec<Row>,
}

impl Approvals {
    /// The whole call is shown, since the person answers for all of it.
    fn call(&self, request: &ApprovalRequest) -> String {
        snaffle_event::text::printable(&super::events::arguments(&request.input))
    }
}

pub(super) fn approvals(app: &App, frame: Frame) -> Page {
    let answers = Figure::of(Metric::Answers, "");
    let rows = app.runtime.archive(|archive| {
        Row::all(archive, archive.latest(&answers, &RecordFilter::default(), ANSWERS)?)
    })?;
    Ok(Approvals { frame, requests: app.runtime.requests()?, rows }.render()?)
}

#[derive(Template)]
#[template(path = "proposals.html")]
struct Proposals {
    frame: Frame,
    open: Vec<Offer>,
    decided: Vec<Offer>,
}

pub(super) fn proposals(app: &App, frame: Frame) -> Page {
    let offers = app.runtime.proposals(&app.folder)?;
    let (open, decided) = offers.into_iter().partition(|offer| offer.status == Status::Open);
    Ok(Proposals { frame, open, decided }.render()?)
}

#[derive(Template)]
#[template(path = "proposal.html")]
struct OneProposal {
    frame: Frame,
    offer: Offer,
    changes: Vec<AppliedChange>,
}

pub(super) fn proposal(app: &App, frame: Frame) -> Page {
    let offer = app.runtime.proposal(&app.folder, frame.get("id"))?;
    let scope = offer.proposal.scope();
    let mut changes = Vec::new();
    if offer.history.iter().any(|step| step.action == Action::Apply) {
        changes =
            app.runtime.archive(|archive| archive.changes(&scope, &archive.tally(&scope)?))?;
        changes.retain(|change| change.id == offer.proposal.id);
    }
    Ok(OneProposal { frame, offer, changes }.render()?)
}

#[derive(Template)]
#[template(path = "backtest.html")]
struct OneBacktest {
    frame: Frame,
    offer: Offer,
    backtest: Backtest,
}

/// It replays sessions, which takes seconds, so the proposal's page fetches it once it is shown.
pub(super) fn backtest(app: &App, frame: Frame) -> Page {
    let offer = app.runtime.proposal(&app.folder, frame.get("id"))?;
    let backtest = app.runtime.backtest(&app.folder, &offer)?;
    Ok(OneBacktest { frame, offer, backtest }.render()?)
}
