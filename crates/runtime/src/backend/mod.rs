//! Where events are judged and recorded: in this process, or by a `snaffle serve`.

mod local;
#[cfg(feature = "client")]
mod remote;

pub(crate) use local::Local;
#[cfg(feature = "client")]
pub(crate) use remote::Remote;
use snaffle_engine::{Answer, Order, TaskState};
use snaffle_event::Event;

use crate::approvals::Response;
use crate::{ApprovalRequest, By, Deferred, Error, Handled, Runtime, Sender};

/// What a [`Runtime`] can do both here and through a server. Its methods of the same names say more.
pub(crate) trait Backend: Send + Sync {
    fn judge(&self, runtime: &Runtime, event: &Event, key: Option<&str>) -> Handled;

    /// `event` in the form that it waits in during an outage.
    fn for_spool(&self, runtime: &Runtime, event: Event) -> Event;

    /// Records an event that was answered during an outage.
    fn record_deferred(&self, runtime: &Runtime, deferred: &Deferred) -> Result<(), Error>;

    fn requests(&self) -> Result<Vec<ApprovalRequest>, Error>;

    fn answer(&self, session: &str, id: &str) -> Result<Answer, Error>;

    fn respond(&self, runtime: &Runtime, response: Response) -> Result<(), Error>;

    fn direct(&self, runtime: &Runtime, to: &Sender, order: Order, by: By) -> Result<(), Error>;

    fn task_state(&self, runtime: &Runtime, session: &str) -> Result<TaskState, Error>;

    fn probe(&self, runtime: &Runtime) -> Result<String, Error>;

    /// For all else, which needs the records at hand. It fails if a server keeps them.
    fn local(&self) -> Result<&Local, Error>;
}
