//! A session, and one of its calls.

use pyo3::prelude::*;
use serde_json::json;
use snaffle::hosts::Host;
use snaffle::{Cleaning, Event, OpenCall, Reply};
use snaffle_event::parse_json;

use crate::{action_named, failed, invalid, read, told};

#[pyclass(frozen)]
pub(crate) struct Session(pub(crate) snaffle::Session);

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
        let host = host_named(host)?;
        let call = call.and_then(|call| call.open.as_ref());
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
pub(crate) struct Call {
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
