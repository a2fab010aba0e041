//! `snaffle pause`, `resume` and `watch`.

use std::io::Write;

use clap::Args;
use snaffle::{Order, Runtime};

use super::output::printable;
use super::{Outcome, Person, audit};

#[derive(Args)]
pub(super) struct Options {
    /// The session's id [default: this project's latest]
    session: Option<String>,
    #[command(flatten)]
    person: Person,
}

#[derive(Args)]
pub(super) struct PauseOptions {
    #[command(flatten)]
    target: Options,
    /// Why, which the agent is told
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

impl Options {
    fn give(&self, order: Order, done: &str, out: &mut dyn Write) -> Outcome {
        let runtime = Runtime::open()?;
        let session = audit::chosen(&runtime, self.session.as_deref())?;
        runtime.direct(&session, order, self.person.by()?)?;
        writeln!(out, "{done} {}.", printable(&session))?;
        Ok(true)
    }
}

pub(super) fn pause(options: &PauseOptions, out: &mut dyn Write) -> Outcome {
    options.target.give(Order::Pause { reason: options.reason.clone() }, "Paused", out)
}

pub(super) fn resume(options: &Options, out: &mut dyn Write) -> Outcome {
    options.give(Order::Resume {}, "Resumed", out)
}

pub(super) fn watch(out: &mut dyn Write) -> Outcome {
    Runtime::open()?
        .sweep()?
        .iter()
        .try_for_each(|session| writeln!(out, "A watch fell due in {}.", printable(session)))?;
    Ok(true)
}
