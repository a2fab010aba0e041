//! The native half of the Python package. JSON text goes in and out, and the package's Python gives it types.
//!
//! Each call that judges or waits on the disk releases the GIL.

mod runtime;
mod session;

use std::path::Path;
use std::time::Duration;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use snaffle::evolve::Action;
use snaffle::{Cleaning, Verdict};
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

fn current_folder() -> &'static Path {
    Path::new(".")
}

fn read<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    parse_json(json.as_bytes()).map_err(invalid)
}

fn action_named(name: &str) -> PyResult<Action> {
    serde_json::from_value(name.into()).map_err(invalid)
}

#[pyfunction]
fn redact(text: &str) -> String {
    Cleaning { redacts: true, ..Cleaning::default() }.apply(text)
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<runtime::Runtime>()?;
    module.add_class::<session::Session>()?;
    module.add_class::<session::Call>()?;
    module.add_function(wrap_pyfunction!(redact, module)?)?;
    module.add("SnaffleError", module.py().get_type::<SnaffleError>())?;
    module.add("DIAGNOSE_DESCRIPTION", snaffle::DIAGNOSE_DESCRIPTION)?;
    module.add("DIAGNOSE_SCHEMA", json(&snaffle::diagnose_schema())?)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))
}
