//! Turns an event into an observation: the only step that may ask about the disk.

mod briefing;
mod call;
mod cause;
mod code;
mod facts;
mod found;
mod outcome;
mod plan;
mod redaction;
mod statement;
mod status;
mod stop_check;

use snaffle_effects::{Facts, InputError, Workspace};
use snaffle_event::text::{clip, distinct};
use snaffle_event::{Event, EventBody, FileKind, FileKinds};
use snaffle_policy::Policy;
use snaffle_rootcause::SourceLine;
use snaffle_secrets::Sensitivity;
pub use stop_check::DueCheck;
pub(crate) use stop_check::due_checks;

use crate::record::{Diagnosis, Observation, Observed, split_line};
use crate::schema::Schemas;
use crate::store::State;
use crate::{agents, calls, session};

/// The most of a prompt, plan or final message that is kept.
const MAX_TEXT_BYTES: usize = 32 << 10;
const MAX_MENTIONS: usize = 64;

/// What the caller knows about where and when an event happens.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Where the agent works.
    pub workspace: &'a Workspace,
    /// What is on the disk.
    pub facts: &'a dyn Facts,
    /// The time, in milliseconds since the Unix epoch, for events that carry none.
    pub now: i64,
    /// The reference of an agent that gives none.
    pub agent_ref: &'a str,
}

/// What a tool answered.
#[derive(Debug, Clone, Copy)]
pub struct ToolReply<'a> {
    /// Its output.
    pub output: &'a str,
    /// Whether it says that it succeeded.
    pub ok: Option<bool>,
    /// Its exit status.
    pub exit_code: Option<i64>,
}

/// What there is to observe. Only the runtime can report the last two, and no agent's event can.
pub enum Occurrence<'a> {
    /// An event from an agent.
    Event(&'a EventBody),
    /// A person's order, answer or mark, or the clock's tick.
    Control(Observed),
    /// Snaffle's own run of a check, which counts as if the agent had made it.
    Check(&'a DueCheck, ToolReply<'a>),
}

/// All that observing can consult.
#[derive(Clone, Copy)]
pub(crate) struct Observer<'a> {
    pub(crate) policy: &'a Policy,
    pub(crate) schemas: &'a Schemas,
    pub(crate) state: &'a State,
    pub(crate) around: Surroundings<'a>,
}

impl Observer<'_> {
    pub(crate) fn observe<Body>(
        self,
        event: &Event<Body>,
        occurrence: Occurrence,
    ) -> Result<Observation, InputError> {
        let Self { state, around: Surroundings { workspace, now, agent_ref, .. }, .. } = self;
        let lineage = agents::lineage(state, event);
        let mut briefing = None;
        let what = match occurrence {
            Occurrence::Event(body) => {
                // The agent's context is new, or this is the first that Snaffle hears of it.
                if *body == EventBody::Compact || state.events() == 0 || state.awaits_agent() {
                    briefing = briefing::find(&event.supplied, self.policy, self.around);
                }
                self.body(body, lineage.parent.is_some())?
            }
            Occurrence::Control(what) => redaction::redact_control(what, self.policy),
            Occurrence::Check(check, reply) => self.own_run(check, reply)?,
        };
        let mut observation = Observation {
            session: event.session.clone(),
            agent: event.agent.clone(),
            parent: lineage.parent,
            role: lineage.role,
            is_role_inherited: lineage.is_role_inherited,
            inherited: lineage.inherited,
            trace: event.trace.as_ref().or(session::trace(state)).cloned(),
            identity: agents::identity(state, event, agent_ref, now),
            unguarded: event.unguarded,
            time: event.time.unwrap_or(now),
            root: workspace.root.clone(),
            repository: (workspace.repository != workspace.root)
                .then(|| workspace.repository.clone()),
            cwd: workspace.cwd.clone(),
            home: workspace.home.clone(),
            stop_cap: event.stop_cap,
            briefing,
            what,
            ..Observation::default()
        };
        observation.plan = self.plan(&observation).map(Box::new);
        observation.statement = statement::of(&observation, state);
        Ok(observation)
    }

    /// Redacting comes first, because a cut could leave half a secret that no longer looks like one.
    fn kept(self, text: &str) -> String {
        clip(&self.policy.secrets.redact(text, Sensitivity::Likely), MAX_TEXT_BYTES).into_owned()
    }

    fn body(self, body: &EventBody, is_from_child: bool) -> Result<Observed, InputError> {
        Ok(match body {
            EventBody::SessionStart => Observed::SessionStart,
            EventBody::SessionEnd => Observed::SessionEnd,
            EventBody::Compact => Observed::Compact,
            EventBody::Prompt { text } => {
                let by_person = !is_from_child && !self.policy.hosts.is_generated_prompt(text);
                let text = self.kept(text);
                let mentions = mentions(&text, self.policy.file_kinds());
                Observed::Prompt { text, by_person, mentions }
            }
            EventBody::Plan { text } => Observed::Plan { text: self.kept(text) },
            EventBody::PhaseStart { phase } => Observed::PhaseStart { phase: phase.clone() },
            EventBody::PhaseEnd { phase } => Observed::PhaseEnd { phase: phase.clone() },
            EventBody::ModelCall { tokens } => Observed::ModelCall { tokens: *tokens },
            EventBody::ToolCall { id, tool, input } => {
                Observed::ToolCall(self.call(id.clone(), tool, input)?.into())
            }
            EventBody::ToolResult { id, output, ok, exit_code } => {
                let reply = ToolReply { output, ok: *ok, exit_code: *exit_code };
                let pending = calls::find_by_id(self.state, id.as_deref());
                Observed::ToolResult(outcome::observe(self, reply, pending.as_deref()).into())
            }
            EventBody::Error { message, location } => self.error(message, location.as_deref()),
            EventBody::Diagnosis { cause, evidence, unrelated } => Observed::Diagnosis(Diagnosis {
                unrelated: *unrelated,
                cause: self.kept(cause),
                evidence: evidence.iter().take(MAX_MENTIONS).map(|item| self.kept(item)).collect(),
            }),
            EventBody::Stop { text, waiting } => {
                Observed::Stop { text: self.kept(text), waiting: *waiting }
            }
            EventBody::Custom { name, payload } => {
                let mut payload = payload.clone();
                redaction::redact_json(&mut payload, self.policy);
                Observed::Custom { name: name.clone(), payload }
            }
        })
    }

    fn error(self, message: &str, location: Option<&str>) -> Observed {
        let message = self.kept(message);
        let patterns = &self.policy.patterns;
        let mut failure = self.policy.conventions().read(&message).failure(None, patterns);
        if let Some(pattern) = patterns.of_provider(&message) {
            failure.class.clone_from(&pattern.id);
        }
        if let Some(location) = location.map(|location| self.kept(location)) {
            let (file, line) = split_line(&location);
            failure.files.insert(0, file.to_owned());
            failure.location = line.map(|line| SourceLine { file: file.to_owned(), line });
        }
        Observed::Error { message, failure: failure.into() }
    }
}

/// The words of a prompt that name files.
fn mentions(text: &str, file_kinds: &FileKinds) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"./_-~".contains(c));
    let words = words.map(|word| word.trim_end_matches('.'));
    let is_file = |word: &&str| word.contains('.') && file_kinds.of_name(word) != FileKind::Other;
    distinct(words.filter(is_file), MAX_MENTIONS)
}
