//! The runtime, which all sessions share.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use snaffle::{Approval, Event};

use crate::session::Session;
use crate::{action_named, current_folder, failed, invalid, json, read, seconds, told};

#[pyclass(frozen)]
pub(crate) struct Runtime(Arc<snaffle::Runtime>);

#[pymethods]
impl Runtime {
    #[new]
    fn new(
        policy: Option<PathBuf>,
        ledger: Option<&str>,
        server: Option<(String, String)>,
        webhook: Option<&str>,
    ) -> PyResult<Self> {
        let mut builder = snaffle::Runtime::builder();
        if let Some(folder) = policy {
            if !folder.is_dir() {
                let hint = "make it, or leave `policy` out for the built-in one";
                return Err(failed(format!("{} is not a folder; {hint}", folder.display())));
            }
            builder = builder.policy_folder(folder);
        }
        if let Some(place) = ledger {
            let folder = if place.contains("://") {
                snaffle::Folders::of_user().map_err(failed)?.data
            } else {
                std::env::current_dir()?
            };
            builder = builder.ledger(snaffle::Location::parse(place, &folder));
        }
        if let Some((url, token)) = server {
            builder = builder.server(&url, &token).map_err(invalid)?;
        }
        if let Some(url) = webhook {
            builder = builder.webhook(url).map_err(invalid)?;
        }
        Ok(Self(builder.build().into()))
    }

    #[staticmethod]
    fn open() -> PyResult<Self> {
        Ok(Self(snaffle::Runtime::open().map_err(failed)?.into()))
    }

    fn handle(&self, py: Python, event: &str) -> PyResult<String> {
        py.detach(|| told(&self.0.handle(&Event::from_json(event).map_err(invalid)?)))
    }

    fn session(
        &self,
        id: String,
        cwd: Option<String>,
        trace: Option<String>,
        wait: f64,
    ) -> PyResult<Session> {
        if id.is_empty() {
            return Err(invalid("a session's id must not be empty"));
        }
        let mut session = snaffle::Session::new(self.0.clone(), id);
        if let Some(cwd) = cwd {
            session = session.cwd(cwd);
        }
        if let Some(trace) = trace {
            session = session.trace(trace);
        }
        Ok(Session(session.wait_for_approval(seconds(wait)?)))
    }

    fn requests(&self, py: Python) -> PyResult<String> {
        py.detach(|| json(&self.0.requests().map_err(failed)?))
    }

    fn approve(
        &self,
        py: Python,
        id: &str,
        by: Who,
        widened: bool,
        lasts: Option<f64>,
    ) -> PyResult<()> {
        let by = person(by);
        let mut approval = if widened { Approval::for_session(by) } else { Approval::once(by) };
        approval.lasts = lasts.map_or(Ok(approval.lasts), seconds)?;
        py.detach(|| self.0.approve(id, &approval).map(drop).map_err(failed))
    }

    fn refuse(&self, py: Python, id: &str, by: Who, reason: Option<&str>) -> PyResult<()> {
        py.detach(|| self.0.refuse(id, person(by), reason).map(drop).map_err(failed))
    }

    fn direct(&self, py: Python, session: &str, order: &str, by: Who) -> PyResult<()> {
        py.detach(|| self.0.direct(session, read(order)?, person(by)).map_err(failed))
    }

    fn course(&self, py: Python, session: &str) -> PyResult<String> {
        py.detach(|| json(&self.0.course(session).map_err(failed)?))
    }

    fn sweep(&self, py: Python) -> PyResult<Vec<String>> {
        py.detach(|| self.0.sweep().map_err(failed))
    }

    fn verify(&self, py: Python) -> PyResult<String> {
        py.detach(|| json(&self.0.verify(None, &[]).map_err(failed)?))
    }

    fn receipt(&self, py: Python, session: &str) -> PyResult<String> {
        py.detach(|| json(&self.0.receipt(session).map_err(failed)?))
    }

    fn report(&self, py: Python, filter: &str) -> PyResult<String> {
        py.detach(|| json(&self.0.report_on(current_folder(), &read(filter)?).map_err(failed)?))
    }

    fn briefing(&self, py: Python, filter: &str) -> PyResult<String> {
        py.detach(|| self.0.briefing(current_folder(), &read(filter)?).map_err(failed))
    }

    fn mark_wrong(
        &self,
        py: Python,
        session: &str,
        index: u64,
        rule: Option<&str>,
        by: &str,
        wrong: bool,
    ) -> PyResult<()> {
        py.detach(|| self.0.mark_wrong(session, index, rule, by, wrong).map(drop).map_err(failed))
    }

    fn proposals(&self, py: Python) -> PyResult<String> {
        py.detach(|| json(&self.0.proposals(current_folder()).map_err(failed)?))
    }

    fn backtest(&self, py: Python, id: &str) -> PyResult<String> {
        py.detach(|| {
            let offer = self.0.proposal(current_folder(), id).map_err(failed)?;
            json(&self.0.backtest(current_folder(), &offer).map_err(failed)?)
        })
    }

    fn decide(
        &self,
        py: Python,
        id: &str,
        action: &str,
        by: &str,
        reason: Option<&str>,
    ) -> PyResult<()> {
        let action = action_named(action)?;
        py.detach(|| {
            self.0.decide(current_folder(), id, action, by, reason).map(drop).map_err(failed)
        })
    }
}

/// A person's name, and any token.
type Who = (String, Option<String>);

fn person((name, token): Who) -> snaffle::By {
    snaffle::By { name, id_token: token.map(snaffle::IdToken) }
}
