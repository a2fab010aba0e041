//! One agent's handle on a session, which guards its tools.

mod diagnose;
#[cfg(feature = "hosts")]
mod hosts;
mod open_call;

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

pub use diagnose::{DIAGNOSE_DESCRIPTION, diagnose_schema};
pub use open_call::{Guarded, OpenCall, POLL, Reply};
use serde_json::Value;
use snaffle_engine::Order;
use snaffle_event::{Event, EventBody, IdToken, Verdict};

#[cfg(feature = "tokio")]
use crate::threads::blocking;
use crate::{By, Error, Runtime, Sender};

/// Sends one agent's events. It is cheap to clone, and its clones can be used at the same time.
///
/// ```
/// use serde_json::json;
/// use snaffle_runtime::{Runtime, Session};
///
/// let agent = Session::new(Runtime::builder().build(), "job-1").role("plan");
/// let call = agent.guard("send_email", json!({ "to": "a@example.com" }), || Ok::<_, String>("sent"));
/// assert!(call.after.is_none() && call.text.contains("read-only"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Session {
    pub(crate) runtime: Arc<Runtime>,
    sender: Arc<Sender>,
    patience: Duration,
}

impl Session {
    /// The main agent of the session `id`. Pass an `Arc` to share one runtime between sessions.
    pub fn new(runtime: impl Into<Arc<Runtime>>, id: impl Into<String>) -> Self {
        let sender = Sender::new(id, ()).into();
        Self { runtime: runtime.into(), sender, patience: Duration::ZERO }
    }

    /// The session's id.
    pub fn id(&self) -> &str {
        &self.sender.session
    }

    fn with(mut self, change: impl FnOnce(&mut Sender)) -> Self {
        change(Arc::make_mut(&mut self.sender));
        self
    }

    /// The same agent, with the same settings, in the session `id`.
    pub fn with_id(&self, id: impl Into<String>) -> Self {
        self.clone().with(|sender| sender.session = id.into())
    }

    /// Gives the agent a role.
    pub fn role(self, role: impl Into<String>) -> Self {
        self.with(|sender| sender.role = Some(role.into()))
    }

    /// Sets the agent's working directory. Without it, the session's last one or this process's applies.
    pub fn cwd(self, folder: impl Into<String>) -> Self {
        self.with(|sender| sender.cwd = Some(folder.into()))
    }

    /// Sets the id that joins one job's sessions.
    pub fn trace(self, id: impl Into<String>) -> Self {
        self.with(|sender| sender.trace = Some(id.into()))
    }

    /// Says what the agent is called across its sessions: `name` or `tenant/name`.
    pub fn agent_ref(self, agent_ref: &str) -> Result<Self, Error> {
        let agent_ref = snaffle_event::agent_ref(agent_ref)
            .map_err(|why| Error::Setup(format!("`agent_ref`: {why}")))?;
        Ok(self.with(|sender| sender.agent_ref = Some(agent_ref)))
    }

    /// Starts the session, or starts it again, on behalf of the person whose OpenID Connect token this is.
    pub fn sign_in(&self, id_token: IdToken) -> Result<Verdict, Error> {
        let start = Event { id_token: Some(id_token), ..self.event(EventBody::SessionStart) };
        let handled = self.runtime.judge(&start, None);
        handled.fault.map_or(Ok(handled.verdict), |fault| Err(Error::Setup(fault)))
    }

    /// Makes a guarded call that needs a person wait this long for the answer. No answer is a no.
    pub fn wait_for_approval(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// An agent that this one starts. Whatever role it is given, it may make no call that this one may not.
    pub fn child(&self, name: impl Into<String>) -> Self {
        self.clone().with(|sender| {
            sender.parent = sender.agent.replace(name.into()).or_else(|| Some("main".into()));
            sender.inherits.splice(..0, sender.role.take());
        })
    }

    /// Another agent of the same session, beside this one. It has this one's parent, and no role yet.
    pub fn peer(&self, name: impl Into<String>) -> Self {
        self.clone().with(|sender| {
            sender.agent = Some(name.into());
            sender.role = None;
        })
    }

    /// Judges any event of this agent's.
    pub fn send(&self, body: EventBody) -> Verdict {
        self.runtime.handle(&self.event(body))
    }

    /// Gives the session a person's order, such as a phase or a goal. Call this only on their word.
    pub fn direct(&self, order: Order, by: impl Into<By>) -> Result<(), Error> {
        let person = Sender { cwd: self.sender.cwd.clone(), ..Sender::new(self.id(), ()) };
        self.runtime.direct_at(&person, order, by.into())
    }

    pub(crate) fn event(&self, body: EventBody) -> Event {
        let Sender {
            session, cwd, agent, parent, role, inherits, trace, agent_ref, supplied, ..
        } = Sender::clone(&self.sender);
        let bare = Event::new(session, body);
        Event { cwd, agent, parent, role, inherits, trace, agent_ref, supplied, ..bare }
    }

    /// Judges a call that you run yourself. `id` is the model's id for it, if it has one.
    pub fn begin(&self, tool: &str, input: Value, id: Option<String>) -> OpenCall {
        OpenCall::new(self.clone(), tool, input, id)
    }

    /// Runs `run` if the policy lets `tool` be called with `input`, and has its result judged too.
    pub fn guard<T: Display, E: Display>(
        &self,
        tool: &str,
        input: Value,
        run: impl FnOnce() -> Result<T, E>,
    ) -> Guarded {
        let _span = self.span(tool).entered();
        let mut call = self.begin(tool, input, None);
        while let Some(pause) = call.poll() {
            std::thread::sleep(pause);
        }
        if call.verdict().decision.blocks() {
            return call.refused();
        }
        call.finish(Reply::of(run()))
    }

    fn span(&self, tool: &str) -> tracing::Span {
        tracing::info_span!("tool", tool, session = self.id(), agent = self.sender.agent)
    }
}

#[cfg(feature = "tokio")]
impl Session {
    /// As [`send`](Self::send), on tokio's pool for blocking work.
    pub async fn send_async(&self, body: EventBody) -> Verdict {
        let session = self.clone();
        blocking(move || session.send(body)).await
    }

    /// As [`guard`](Self::guard). If the future is dropped while the tool runs, the call's outcome stays unknown.
    ///
    /// Waiting for a person needs tokio's timer.
    pub async fn guard_async<T: Display, E: Display, F: Future<Output = Result<T, E>>>(
        &self,
        tool: &str,
        input: Value,
        run: impl FnOnce() -> F,
    ) -> Guarded {
        let session = self.clone();
        let name = tool.to_owned();
        let guard = async move {
            let mut call = blocking(move || session.begin(&name, input, None)).await;
            while call.is_waiting() {
                let pause;
                (pause, call) = blocking(move || (call.poll(), call)).await;
                tokio::time::sleep(pause.unwrap_or_default()).await;
            }
            if call.verdict().decision.blocks() {
                return call.refused();
            }
            let reply = Reply::of(run().await);
            blocking(move || call.finish(reply)).await
        };
        tracing::Instrument::instrument(guard, self.span(tool)).await
    }
}
