//! Who speaks in a session, and from where.

use snaffle_event::Event;

/// The fields that all of one agent's, or one person's, events share. [`Event`] says what each means.
#[derive(Clone, Default)]
pub(crate) struct Sender {
    pub(crate) session: String,
    pub(crate) cwd: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) parent: Option<String>,
    pub(crate) role: Option<String>,
    pub(crate) inherits: Vec<String>,
    pub(crate) trace: Option<String>,
    pub(crate) agent_ref: Option<String>,
    pub(crate) supplied: Vec<String>,
    pub(crate) time: Option<i64>,
}

impl Sender {
    /// One in `cwd`, or without that, wherever the session last was.
    pub(crate) fn new(session: impl Into<String>, cwd: Option<String>) -> Self {
        Self { session: session.into(), cwd, ..Self::default() }
    }

    pub(crate) fn event<Body: Default>(&self, body: Body) -> Event<Body> {
        let Self { session, cwd, agent, parent, role, inherits, trace, agent_ref, supplied, time } =
            self.clone();
        let bare = Event::new(session, body);
        Event { cwd, agent, parent, role, inherits, trace, agent_ref, supplied, time, ..bare }
    }
}
