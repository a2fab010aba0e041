//! The native half of the Python package. JSON text goes in and out, and the package's Python gives it types.
//!
//! Each call that judges or waits on the disk releases the GIL.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use snaffle::evolve::Action;
use snaffle::hosts::Host;
use snaffle::{Approval, Cleaning, Event, OpenCall, Reply, Verdict};
use snaffle_event::parse_json;

pyo3::create_exception!(snaffle, SnaffleError, PyException, "Snaffle could not do what was asked.");

fn failed(error: impl ToString) -> PyErr {
    SnaffleError::new_err(error.to_string())
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(failed)
}

/// A verdict, with all that the agent should read of it.
fn told(verdict: &Verdict) -> PyResult<String> {
    #[derive(Serialize)]
    struct Told<'a> {
        #[serde(flatten)]
        verdict: &'a Verdict,
        text: Option<String>,
    }
    json(&Told { verdict, text: verdict.for_agent() })
}

fn seconds(seconds: f64) -> PyResult<Duration> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| invalid(format!("{seconds} is not a number of seconds")))
}

#[pyclass(frozen)]
struct Runtime(Arc<snaffle::Runtime>);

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
                return Err(failed(format!(
                    "{} is not a folder; make it, or leave `policy` out for the built-in one",
                    folder.display()
                )));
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
        let session = snaffle::Session::new(self.0.clone(), id).wait_for_approval(seconds(wait)?);
        let session = cwd.into_iter().fold(session, snaffle::Session::cwd);
        Ok(Session(trace.into_iter().fold(session, snaffle::Session::trace)))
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
        py.detach(|| json(&self.0.report_on(here(), &read(filter)?).map_err(failed)?))
    }

    fn briefing(&self, py: Python, filter: &str) -> PyResult<String> {
        py.detach(|| self.0.briefing(here(), &read(filter)?).map_err(failed))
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
        py.detach(|| json(&self.0.proposals(here()).map_err(failed)?))
    }

    fn backtest(&self, py: Python, id: &str) -> PyResult<String> {
        py.detach(|| {
            json(
                &self
                    .0
                    .proposal(here(), id)
                    .and_then(|offer| self.0.backtest(here(), &offer))
                    .map_err(failed)?,
            )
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
        py.detach(|| {
            self.0.decide(here(), id, action_named(action)?, by, reason).map(drop).map_err(failed)
        })
    }
}

/// A person's name, and any token.
type Who = (String, Option<String>);

fn person((name, token): Who) -> snaffle::By {
    snaffle::By { name, id_token: token.map(snaffle::IdToken) }
}

fn here() -> &'static Path {
    Path::new(".")
}

fn read<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    parse_json(json.as_bytes()).map_err(invalid)
}

fn action_named(name: &str) -> PyResult<Action> {
    serde_json::from_value(name.into()).map_err(invalid)
}

#[pyclass(frozen)]
struct Session(snaffle::Session);

#[pymethods]
impl Session {
    fn with_role(&self, role: String) -> Self {
        Self(self.0.clone().role(role))
    }

    fn with_agent_ref(&self, agent_ref: &str) -> PyResult<Self> {
        self.0.clone().agent_ref(agent_ref).map(Self).map_err(invalid)
    }

    fn sign_in(&self, py: Python, id_token: String) -> PyResult<String> {
        py.detach(|| told(&self.0.sign_in(snaffle::IdToken(id_token)).map_err(failed)?))
    }

    fn child(&self, name: String) -> Self {
        Self(self.0.child(name))
    }

    fn peer(&self, name: String) -> Self {
        Self(self.0.peer(name))
    }

    /// Only the event's type and own fields count.
    fn send(&self, py: Python, event: &str) -> PyResult<String> {
        py.detach(|| told(&self.0.send(Event::from_json(event).map_err(invalid)?.body)))
    }

    fn begin(&self, py: Python, tool: &str, input: &str, id: Option<String>) -> PyResult<Call> {
        py.detach(|| {
            let input = parse_json(input.as_bytes())
                .map_err(|error| invalid(format!("the arguments of `{tool}`: {error}")))?;
            Ok(Call::new(self.0.begin(tool, input, id)))
        })
    }

    fn diagnose(&self, py: Python, arguments: &str) -> PyResult<(String, bool)> {
        py.detach(|| Ok(self.0.diagnose(&read(arguments)?)))
    }

    fn decide(&self, py: Python, id: &str, action: &str, reason: Option<&str>) -> PyResult<()> {
        py.detach(|| self.0.decide(id, action_named(action)?, reason).map(drop).map_err(failed))
    }

    fn begin_hook(&self, py: Python, host: &str, payload: &str) -> PyResult<Option<Call>> {
        let host = host_named(host)?;
        Ok(py.detach(|| {
            self.0.begin_hook(&host.read(payload.as_bytes(), None).ok()?).map(Call::new)
        }))
    }

    fn answer_hook(
        &self,
        py: Python,
        host: &str,
        payload: &str,
        call: Option<&Call>,
    ) -> PyResult<String> {
        let (host, call) = (host_named(host)?, call.and_then(|call| call.open.as_ref()));
        let reply = py.detach(|| match host.read(payload.as_bytes(), None) {
            Ok(request) => self.0.answer_hook(host, request, call),
            Err(error) => Some(host.fault(payload.as_bytes(), None, &error.to_string())),
        });
        Ok(reply.unwrap_or_else(|| json!({})).to_string())
    }
}

fn host_named(name: &str) -> PyResult<&'static dyn Host> {
    snaffle::hosts::host(name).ok_or_else(|| invalid(format!("there is no host `{name}`")))
}

#[pyclass]
struct Call {
    open: Option<OpenCall>,
    cleaning: Cleaning,
}

impl Call {
    fn new(call: OpenCall) -> Self {
        Self { open: Some(call), cleaning: Cleaning::default() }
    }
}

fn ended() -> PyErr {
    failed("this call has already ended")
}

#[pymethods]
impl Call {
    fn verdict(&self) -> PyResult<String> {
        told(self.open.as_ref().ok_or_else(ended)?.verdict())
    }

    fn poll(&mut self, py: Python) -> PyResult<Option<f64>> {
        let call = self.open.as_mut().ok_or_else(ended)?;
        Ok(py.detach(|| call.poll()).map(|pause| pause.as_secs_f64()))
    }

    fn resume(&mut self, py: Python) -> PyResult<()> {
        let call = self.open.as_mut().ok_or_else(ended)?;
        py.detach(|| call.resume());
        Ok(())
    }

    fn resumes(&self) -> bool {
        self.open.as_ref().is_some_and(OpenCall::resumes)
    }

    fn decline(&mut self, by: &str, reason: Option<&str>) -> PyResult<()> {
        self.open.as_mut().map(|call| call.decline(by, reason)).ok_or_else(ended)
    }

    /// Gives the text for the model, Snaffle's part of it, whether the tool succeeded, and the verdict on its result.
    fn finish(
        &mut self,
        py: Python,
        output: String,
        ok: Option<bool>,
        exit_code: Option<i64>,
    ) -> PyResult<(String, Option<String>, bool, String)> {
        let call = self.open.take().ok_or_else(ended)?;
        let guarded = py.detach(|| call.finish(Reply { output, ok, exit_code }));
        self.cleaning = guarded.cleaning;
        Ok((guarded.text, guarded.advice, guarded.ok, told(&guarded.after.unwrap_or_default())?))
    }

    /// Cleans the next piece of the result that `finish` has judged.
    fn clean(&mut self, text: &str) -> String {
        self.cleaning.apply(text)
    }

    /// The same for the whole of it, as JSON, if it is over the cap.
    fn cut(&mut self, whole: &str) -> Option<String> {
        let mut value = self.cleaning.room.and_then(|_| serde_json::from_str(whole).ok())?;
        self.cleaning.apply_within(&mut value);
        Some(value.to_string())
    }
}

#[pyfunction]
fn redact(text: &str) -> String {
    Cleaning { redacts: true, ..Cleaning::default() }.apply(text)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<Runtime>()?;
    module.add_class::<Session>()?;
    module.add_class::<Call>()?;
    module.add_function(wrap_pyfunction!(redact, module)?)?;
    module.add("SnaffleError", module.py().get_type::<SnaffleError>())?;
    module.add("DIAGNOSE_DESCRIPTION", snaffle::DIAGNOSE_DESCRIPTION)?;
    module.add("DIAGNOSE_SCHEMA", json(&snaffle::diagnose_schema())?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
