//! One tool call, from its verdict through any wait for a person to its result.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use serde_json::Value;
use snaffle_engine::{Answer, Cleaning, end_wait, refusal};
use snaffle_event::{Decision, Event, EventBody, Verdict};

use crate::{Handled, Session};

/// How often a waiting call looks for its answer, which another process may give.
pub const POLL: Duration = Duration::from_millis(50);

/// A call that has been judged and has no result yet. Dropping it leaves its outcome unknown.
#[must_use]
pub struct OpenCall {
    session: Session,
    id: String,
    /// The call, for sending it again after a wait. One that was never seen has none.
    event: Option<Event>,
    verdict: Verdict,
    began: Instant,
    resumes: bool,
}

/// What a tool answered.
#[derive(Debug, Clone, Default)]
pub struct Reply {
    /// Its output, or its error.
    pub output: String,
    /// Whether it succeeded, if that is known.
    pub ok: Option<bool>,
    /// Its exit status, if it has one.
    pub exit_code: Option<i64>,
}

/// What became of a guarded call.
#[derive(Debug, Clone)]
pub struct Guarded {
    /// What to give the model: the tool's output without secrets, and then what Snaffle has to say.
    pub text: String,
    /// What Snaffle has to say, alone.
    pub advice: Option<String>,
    /// Whether the tool ran and succeeded.
    pub ok: bool,
    /// The verdict on the call.
    pub before: Verdict,
    /// The verdict on its result. Without one, the call was denied or needs a person, and the tool did not run.
    pub after: Option<Verdict>,
    /// What was done to the output, for doing the same to another form of it.
    pub cleaning: Cleaning,
}

impl Reply {
    /// The output that a Rust result stands for.
    pub fn of(result: Result<impl Display, impl Display>) -> Self {
        Self {
            ok: Some(result.is_ok()),
            output: result.map_or_else(|error| error.to_string(), |output| output.to_string()),
            exit_code: None,
        }
    }
}

impl OpenCall {
    pub(crate) fn new(session: Session, tool: &str, input: Value, id: Option<String>) -> Self {
        // Calls of one session may overlap, and come from several processes.
        let id = id.unwrap_or_else(|| format!("{:016x}", RandomState::new().hash_one(())));
        let call = EventBody::ToolCall { id: Some(id.clone()), tool: tool.to_owned(), input };
        let event = session.event(call);
        let Handled { verdict, resumes, .. } = session.runtime.judge(&event, None);
        Self { session, id, event: Some(event), verdict, resumes, began: Instant::now() }
    }

    /// Stands for a call that was never seen, so that its result can be judged.
    pub fn unknown(session: Session) -> Self {
        let Handled { verdict, resumes, .. } = Handled::default();
        Self { session, id: String::new(), event: None, verdict, resumes, began: Instant::now() }
    }

    /// The verdict as it stands. Run the tool only if it does not block.
    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// Whether it needs a person, and the session [waits](Session::wait_for_approval) for one.
    pub fn is_waiting(&self) -> bool {
        self.request().is_some() && !self.session.patience.is_zero()
    }

    fn request(&self) -> Option<&str> {
        if self.verdict.decision == Decision::Ask { self.verdict.request.as_deref() } else { None }
    }

    /// Looks for the answer to a waiting call. While there is none, gives the time to pause before the next look.
    pub fn poll(&mut self) -> Option<Duration> {
        if self.is_waiting() {
            self.resume();
        }
        let left = self.session.patience.saturating_sub(self.began.elapsed());
        if self.is_waiting() && left.is_zero() {
            let patience =
                jiff::SignedDuration::try_from(self.session.patience).unwrap_or_default();
            let message = format!("Nobody approved this call within {patience:#}.");
            end_wait(&mut self.verdict, "unanswered", message);
        }
        self.is_waiting().then(|| left.min(POLL))
    }

    /// Takes in a person's answer, if there is one. A granted call is judged again, and still counts once.
    pub fn resume(&mut self) {
        let (Some(request), Some(event)) = (self.request(), &self.event) else { return };
        match self.session.runtime.answer(self.session.id(), request) {
            // A ledger that is busy now may not be at the next look.
            Ok(Answer::Open) | Err(_) => {}
            Ok(Answer::Refused { by, reason }) => self.decline(&by, reason.as_deref()),
            Ok(Answer::Granted { .. } | Answer::Closed) => {
                let guidance = self.verdict.context.take();
                self.resumes = true;
                self.verdict = self.session.runtime.handle(event);
                guidance.iter().for_each(|guidance| self.verdict.add_context(guidance));
            }
        }
    }

    /// Denies it on a person's word, whatever was granted before.
    pub fn decline(&mut self, by: &str, reason: Option<&str>) {
        self.verdict.request = None;
        end_wait(&mut self.verdict, "refused", refusal(by, reason));
    }

    /// Whether this very call, by its id, was held for a person when it was last sent.
    pub fn resumes(&self) -> bool {
        self.resumes
    }

    /// Ends a call whose tool was not run.
    pub fn refused(self) -> Guarded {
        let advice = self.verdict.for_agent();
        Guarded {
            text: advice.clone().unwrap_or_default(),
            advice,
            ok: false,
            before: self.verdict,
            after: None,
            cleaning: Cleaning::default(),
        }
    }

    /// Has the tool's result judged.
    pub fn finish(self, Reply { output, ok, exit_code }: Reply) -> Guarded {
        let result = EventBody::ToolResult { id: Some(self.id), output, ok, exit_code };
        let event = self.session.event(result);
        let handled = self.session.runtime.judge(&event, None);
        let before = self.verdict;
        let after = handled.verdict;
        let output = match (&after.output, event.body) {
            (None, EventBody::ToolResult { output, .. }) => Some(output),
            (cleaned, _) => cleaned.clone(),
        };
        let advice = paragraphs([before.for_agent(), after.for_agent()]);
        Guarded {
            text: paragraphs([output, advice.clone()]).unwrap_or_default(),
            advice,
            ok: ok != Some(false) && exit_code.map_or(ok.is_some(), |code| code == 0),
            before,
            after: Some(after),
            cleaning: handled.cleaning,
        }
    }
}

fn paragraphs(parts: [Option<String>; 2]) -> Option<String> {
    let parts = parts.into_iter().flatten().filter(|part| !part.is_empty());
    parts.reduce(|all, next| all + "\n\n" + next.as_str())
}
