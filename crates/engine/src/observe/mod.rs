//! Turns an event into an observation: the only step that may ask about the disk.

mod briefing;
mod call;
mod cause;
mod code;
mod found;
mod outcome;
mod plan;
mod redaction;
mod statement;
mod status;
mod stop_check;

use crate::record::{plain, split_line};
pub use stop_check::DueCheck;

use snaffle_effects::{Analyzer, Facts, InputError, Workspace, Worktree};
use snaffle_event::text::{clip, distinct};
use snaffle_event::{Event, EventBody, FileKind, FileKinds, Origin, Source};
use snaffle_policy::Policy;
use snaffle_rootcause::Location;

use crate::Engine;
use crate::record::Briefing;
use crate::record::{Diagnosis, Observation, Observed};
use crate::store::State;
use snaffle_secrets::Scope;

/// The most of a prompt, plan or final message that is kept.
const MAX_TEXT_BYTES: usize = 32 << 10;
const MAX_MENTIONS: usize = 64;
/// How hosts begin the prompts that they make up. The last is our own reason for blocking a stop.
const NOT_FROM_A_PERSON: [&str; 5] = [
    "<task-notification>", "<system-reminder>", "<subagent_notification>", "Stop hook feedback",
    "Snaffle [",
];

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

impl Engine {
    /// Analyses `event` and removes its secrets.
    pub fn observe(
        &self,
        event: &Event,
        state: &State,
        around: Surroundings,
    ) -> Result<Observation, InputError> {
        let Surroundings { workspace, facts, now, agent_ref } = around;
        let lineage = crate::agents::lineage(state, event);
        // Redacting comes first, because a cut could leave half a secret that no longer looks like one.
        let kept = |text: &str| {
            clip(&self.policy.secrets.redact(text, Scope::Likely), MAX_TEXT_BYTES).into_owned()
        };
        let what = match &event.body {
            EventBody::SessionStart => Observed::SessionStart,
            EventBody::SessionEnd => Observed::SessionEnd,
            EventBody::Compact => Observed::Compact,
            EventBody::Prompt { text } => {
                let by_person = lineage.parent.is_none()
                    && !NOT_FROM_A_PERSON.iter().any(|start| text.trim_start().starts_with(start));
                let text = kept(text);
                Observed::Prompt {
                    mentions: mentions(&text, self.policy.file_kinds()),
                    text,
                    by_person,
                }
            }
            EventBody::Plan { text } => Observed::Plan { text: kept(text) },
            EventBody::PhaseStart { phase } => Observed::PhaseStart { phase: phase.clone() },
            EventBody::PhaseEnd { phase } => Observed::PhaseEnd { phase: phase.clone() },
            EventBody::ModelCall { tokens } => Observed::ModelCall { tokens: *tokens },
            EventBody::ToolCall { id, tool, input } => {
                let facts = SessionFacts { facts, state, policy: &self.policy, workspace };
                let analyzer = Analyzer { catalog: &self.policy.catalog, workspace, facts: &facts };
                Observed::ToolCall(
                    call::observe(analyzer, state, self, id.clone(), tool, input)?.into(),
                )
            }
            EventBody::ToolResult { id, output, ok, exit_code } => {
                let reply = ToolReply { output, ok: *ok, exit_code: *exit_code };
                let pending = crate::calls::find_by_id(state, id.as_deref());
                Observed::ToolResult(
                    outcome::observe(reply, pending.as_deref(), state, &self.policy, around).into(),
                )
            }
            EventBody::Error { message, location } => {
                let message = kept(message);
                let reading = self.policy.conventions().read(&message);
                let mut failure = reading.failure(None, &self.policy.patterns);
                if let Some(pattern) = self.policy.patterns.of_provider(&message) {
                    failure.class.clone_from(&pattern.id);
                }
                if let Some((file, line)) = location.as_deref().map(kept).as_deref().map(split_line)
                {
                    failure.files.insert(0, file.to_owned());
                    failure.location = line.map(|line| Location { file: file.to_owned(), line });
                }
                Observed::Error { message, failure: failure.into() }
            }
            EventBody::Diagnosis { cause, evidence, unrelated } => Observed::Diagnosis(Diagnosis {
                unrelated: *unrelated,
                cause: kept(cause),
                evidence: evidence.iter().take(MAX_MENTIONS).map(|item| kept(item)).collect(),
            }),
            EventBody::Stop { text, waiting } => {
                Observed::Stop { text: kept(text), waiting: *waiting }
            }
            EventBody::Custom { name, payload } => {
                let mut payload = payload.clone();
                redaction::redact_json(&mut payload, &self.policy);
                Observed::Custom { name: name.clone(), payload }
            }
        };
        // The agent's context is new, or this is the first that Snaffle hears of it.
        let is_fresh =
            matches!(what, Observed::Compact) || state.events() == 0 || state.awaits_agent();
        let mut observation = Observation {
            briefing: is_fresh
                .then(|| Briefing::find(&event.supplied, &self.policy.secrets, around))
                .flatten(),
            session: event.session.clone(),
            agent: event.agent.clone(),
            parent: lineage.parent,
            role: lineage.role,
            is_role_inherited: lineage.is_role_inherited,
            inherited: lineage.inherited,
            trace: event.trace.clone().or_else(|| crate::session::trace(state).cloned()),
            machine: None,
            identity: crate::agents::identity(state, event, agent_ref, now),
            unguarded: event.unguarded,
            time: event.time.unwrap_or(now),
            root: workspace.root.clone(),
            repository: (workspace.repository != workspace.root)
                .then(|| workspace.repository.clone()),
            cwd: workspace.cwd.clone(),
            home: workspace.home.clone(),
            stop_cap: event.stop_cap,
            plan: None,
            statement: None,
            given: None,
            what,
        };
        observation.plan = self.observe_plan(&observation, state, facts).map(Box::new);
        observation.statement = statement::of(&observation, state);
        Ok(observation)
    }
}

/// The words of a prompt that name files.
fn mentions(text: &str, file_kinds: &FileKinds) -> Vec<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"./_-~".contains(c));
    let words = words.map(|word| word.trim_end_matches('.'));
    distinct(
        words.filter(|word| word.contains('.') && file_kinds.of_name(word) != FileKind::Other),
        MAX_MENTIONS,
    )
}

/// The disk, with what the session and the policy know of it. Analysis may look into a script only if the agent wrote it.
struct SessionFacts<'a> {
    facts: &'a dyn Facts,
    state: &'a State,
    policy: &'a Policy,
    workspace: &'a Workspace,
}

impl Facts for SessionFacts<'_> {
    fn exists(&self, path: &str) -> Option<bool> {
        self.facts.exists(path)
    }

    fn is_folder(&self, path: &str) -> Option<bool> {
        self.facts.is_folder(path)
    }

    fn stamp(&self, path: &str) -> Option<u64> {
        self.facts.stamp(path)
    }

    fn real_path(&self, path: &str) -> Option<String> {
        self.facts.real_path(path)
    }

    fn worktree(&self, path: &str) -> Option<Worktree> {
        self.facts.worktree(path)
    }

    fn born(&self, path: &str) -> Option<i64> {
        self.facts.born(path)
    }

    fn branch(&self, folder: &str) -> Option<String> {
        self.facts.branch(folder)
    }

    fn source(&self, path: &str) -> Option<String> {
        self.facts.source(path)
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        self.facts.entries(folder)
    }

    fn holds_credentials(&self, path: &str) -> bool {
        redaction::holds_credentials(path, self.policy, self.workspace)
    }

    fn is_edited(&self, path: &str) -> bool {
        crate::files::touched(self.state, path).is_some_and(|mark| mark.is_written())
    }

    fn sources(&self, path: &str) -> Vec<Source> {
        crate::files::touched(self.state, path).map(|mark| mark.sources.clone()).unwrap_or_default()
    }

    fn origin(&self, path: &str) -> Option<Origin> {
        crate::files::seen(self.state, path).filter(|mark| mark.looked < mark.wrote)?.origin
    }

    fn text(&self, path: &str) -> Option<String> {
        crate::files::seen(self.state, path).filter(|mark| mark.created > 0)?;
        self.facts.text(path).or_else(|| crate::files::written_script(self.state, path))
    }
}
