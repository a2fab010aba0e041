//! `snaffle pause`, `resume` and `watch`, and the session that an order goes to.

use clap::Args;
use snaffle::{Directive, Error, Order, Runtime, TaskState};

use super::output::printable;
use super::{Outcome, Output, Person, chosen_session};

/// Whom an order is for, and who gives it.
#[derive(Args)]
pub(super) struct Recipient {
    /// The session's id [default: this project's latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    person: Person,
}

#[derive(Args)]
pub(super) struct Options {
    /// The session's id [default: this project's latest]
    session: Option<String>,
    #[command(flatten)]
    person: Person,
}

#[derive(Args)]
#[command(after_help = "Example:
  snaffle pause --reason 'Wait for the release freeze to end'")]
pub(super) struct PauseOptions {
    #[command(flatten)]
    recipient: Options,
    /// Why, which the agent is told
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(Args)]
pub(super) struct ShowOptions {
    /// The session's id [default: this project's latest]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

impl Recipient {
    pub(super) fn give(&self, order: Order, out: &mut dyn Output) -> Outcome {
        give(self.session.as_deref(), &self.person, order, out)
    }
}

impl ShowOptions {
    pub(super) fn task_state(&self) -> anyhow::Result<TaskState> {
        let runtime = Runtime::open()?;
        Ok(runtime.course(&chosen_session(&runtime, self.session.as_deref())?)?)
    }
}

fn give(session: Option<&str>, person: &Person, order: Order, out: &mut dyn Output) -> Outcome {
    let runtime = Runtime::open()?;
    let by = person.by()?;
    let session = chosen_session(&runtime, session)?;
    let is_new = matches!(runtime.course(&session), Err(Error::NoSession(_)));
    runtime.direct(&session, order.clone(), by.clone())?;
    let summary = Directive { by: by.name, person: None, order }.summary();
    writeln!(out, "{}", printable(&format!("Session {session}: {summary}")))?;
    if is_new {
        writeln!(out, "No agent has used that id yet. The order holds for one that does.")?;
    }
    Ok(true)
}

pub(super) fn pause(options: &PauseOptions, out: &mut dyn Output) -> Outcome {
    let Options { session, person } = &options.recipient;
    give(session.as_deref(), person, Order::Pause { reason: options.reason.clone() }, out)
}

pub(super) fn resume(options: &Options, out: &mut dyn Output) -> Outcome {
    give(options.session.as_deref(), &options.person, Order::Resume {}, out)
}

pub(super) fn watch(out: &mut dyn Output) -> Outcome {
    for session in Runtime::open()?.sweep()? {
        writeln!(out, "A watch fell due in {}.", printable(&session))?;
    }
    Ok(true)
}
