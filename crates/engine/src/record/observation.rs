//! An event with everything worked out that deciding needs. This is what the ledger stores.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::{
    Decision, Effect, EffectKind, Finding, HookPoint, Identity, Person, RuleId, Verdict,
    is_default, path,
};
use snaffle_rootcause::Failure;

use super::{Briefing, Call, CallOutcome, Directive, EventRef, PlanFile, Statement};
use crate::patterns::path_matches;

/// An event, analysed and with its secrets removed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    /// The session's id.
    pub session: String,
    /// The agent, unless it is the main one.
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    /// The agent that started it.
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<String>,
    /// The agent's role, from this event or an earlier one.
    #[serde(skip_serializing_if = "is_default")]
    pub role: Option<String>,
    /// No event has named a role for it, so it has that of an agent above it.
    #[serde(skip_serializing_if = "is_default")]
    pub is_role_inherited: bool,
    /// The other roles of the agents above it, whose limits it shares. `None` is an agent without a role.
    #[serde(skip_serializing_if = "is_default")]
    pub inherited: Vec<Option<String>>,
    /// The id that joins a job's sessions.
    #[serde(skip_serializing_if = "is_default")]
    pub trace: Option<String>,
    /// Who the agent is across its sessions.
    pub identity: Identity,
    /// The other machine that the session is on from now.
    #[serde(skip_serializing_if = "is_default")]
    pub machine: Option<snaffle_event::Machine>,
    /// The agent was not given the verdict.
    #[serde(skip_serializing_if = "is_default")]
    pub unguarded: bool,
    /// Milliseconds since the Unix epoch.
    pub time: i64,
    /// The top folder of the project, in the worktree that the agent is in.
    pub root: String,
    /// The top folder of the repository's main checkout, where that is another.
    #[serde(skip_serializing_if = "is_default")]
    pub repository: Option<String>,
    /// The agent's working directory.
    pub cwd: String,
    /// The user's home folder.
    pub home: String,
    /// The project's instructions and skills, if they were looked up for this event and it has any.
    #[serde(skip_serializing_if = "is_default")]
    pub briefing: Option<Briefing>,
    /// For a stop: how many blocks in a row the host heeds.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_cap: Option<u32>,
    /// The plan that the event is about.
    #[serde(skip_serializing_if = "is_default")]
    pub plan: Option<Box<PlanFile>>,
    /// What the agent says about its task.
    #[serde(skip_serializing_if = "is_default")]
    pub statement: Option<Statement>,
    /// The verdict that was given while the ledger could not be written. The event was recorded later, and this verdict stands.
    #[serde(skip_serializing_if = "is_default")]
    pub given: Option<Box<Verdict>>,
    /// What happened.
    pub what: Observed,
}

/// The part of an observation that depends on the event's type.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "the variants mirror `HookPoint`")]
pub enum Observed {
    #[default]
    SessionStart,
    SessionEnd,
    Compact,
    Prompt {
        text: String,
        by_person: bool,
        mentions: Vec<String>,
    },
    Plan {
        text: String,
    },
    PhaseStart {
        phase: String,
    },
    PhaseEnd {
        phase: String,
    },
    ModelCall {
        tokens: u64,
    },
    ToolCall(Box<Call>),
    ToolResult(Box<CallOutcome>),
    Error {
        message: String,
        failure: Box<Failure>,
    },
    Diagnosis(Diagnosis),
    Stop {
        text: String,
        waiting: bool,
    },
    Approval(Grant),
    Review(Review),
    Directive(Directive),
    /// A watch has fallen due while no event came.
    Tick,
    /// A decision on a proposal, which is recorded and not judged.
    Decision(serde_json::Map<String, Value>),
    Custom {
        name: String,
        payload: Value,
    },
}

/// A person's answer to a request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// The request's id.
    pub request: String,
    /// Who gave it.
    pub by: String,
    /// The same, if that was verified.
    #[serde(default, skip_serializing_if = "is_default")]
    pub person: Option<Person>,
    /// It holds for the request's rules and targets in this session, and not for one call.
    pub widened: bool,
    /// How long it holds, in milliseconds.
    pub lasts: i64,
    /// The answer is no.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused: bool,
    /// Why not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
}

/// A person's mark on an earlier finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The rule.
    pub rule: RuleId,
    /// The event that it fired on.
    pub finding: EventRef,
    /// Who says so.
    pub by: String,
    /// It was wrong. `false` takes that back.
    pub is_wrong: bool,
}

/// An agent's account of why something failed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// The cause.
    pub cause: String,
    /// Paths, `path:line` or call ids.
    pub evidence: Vec<String>,
    /// The agent holds that the failure has nothing to do with its task.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unrelated: bool,
}

impl Observation {
    /// The hook point that it arrives at.
    pub fn hook_point(&self) -> HookPoint {
        match self.what {
            Observed::SessionStart => HookPoint::SessionStart,
            Observed::SessionEnd => HookPoint::SessionEnd,
            Observed::Compact => HookPoint::Compact,
            Observed::Prompt { .. } => HookPoint::Prompt,
            Observed::Plan { .. } => HookPoint::Plan,
            Observed::PhaseStart { .. } => HookPoint::PhaseStart,
            Observed::PhaseEnd { .. } => HookPoint::PhaseEnd,
            Observed::ModelCall { .. } => HookPoint::ModelCall,
            Observed::ToolCall(_) => HookPoint::ToolCall,
            Observed::ToolResult(_) => HookPoint::ToolResult,
            Observed::Error { .. } => HookPoint::Error,
            Observed::Diagnosis(_) => HookPoint::Diagnosis,
            Observed::Stop { .. } => HookPoint::Stop,
            Observed::Approval(_)
            | Observed::Review(_)
            | Observed::Directive(_)
            | Observed::Tick
            | Observed::Decision(_) => HookPoint::Approval,
            Observed::Custom { .. } => HookPoint::Custom,
        }
    }

    /// Whether rules and conditions for `hook` apply. A call of `snaffle diagnose` is also a diagnosis.
    pub(crate) fn arrives_at(&self, hook: HookPoint) -> bool {
        hook == self.hook_point() || (hook == HookPoint::Diagnosis && self.diagnosis().is_some())
    }

    /// The roles under which it is judged: the agent's own, and for a tool call, those of the agents above it.
    pub(crate) fn roles(&self) -> impl Iterator<Item = Option<&str>> {
        let inherited =
            if self.hook_point() == HookPoint::ToolCall { &*self.inherited } else { &[] };
        [&self.role].into_iter().chain(inherited).map(Option::as_deref)
    }

    /// The agent, unless it is the main one.
    pub(crate) fn agent(&self) -> Option<&str> {
        self.agent.as_deref()
    }

    /// Whether it is a prompt that a person wrote, which begins a new task.
    pub fn is_prompt_by_person(&self) -> bool {
        matches!(self.what, Observed::Prompt { by_person: true, .. })
    }

    /// The project: the same for all of a repository's worktrees.
    pub fn project(&self) -> &str {
        self.repository.as_deref().unwrap_or(&self.root)
    }

    /// The call that is about to run, or whose result this is.
    pub fn call(&self) -> Option<&Call> {
        match &self.what {
            Observed::ToolCall(call) => Some(call),
            Observed::ToolResult(outcome) => Some(&outcome.call),
            _ => None,
        }
    }

    /// The findings of `verdict` that have not been counted yet. Those of a call that resumes were counted when it was
    /// asked about, except for a new denial.
    pub fn new_findings<'a>(
        &self,
        verdict: &'a Verdict,
    ) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let resumes = self.call().is_some_and(|call| call.resumes);
        let is_new = move |finding: &&Finding| !resumes || finding.decision == Decision::Deny;
        verdict.findings.iter().filter(is_new)
    }

    /// The result, if this is one.
    pub fn outcome(&self) -> Option<&CallOutcome> {
        if let Observed::ToolResult(outcome) = &self.what { Some(outcome) } else { None }
    }

    /// The call's effects.
    pub fn effects(&self) -> &[Effect] {
        self.call().map_or(&[], |call| &call.effects)
    }

    /// The diagnosis that it states, as an event or through the shell.
    pub fn diagnosis(&self) -> Option<&Diagnosis> {
        match &self.what {
            Observed::Diagnosis(diagnosis) => Some(diagnosis),
            Observed::ToolCall(call) => call.diagnosis.as_ref(),
            _ => None,
        }
    }

    /// The event's main text: a prompt, plan, message, command or output.
    pub fn text(&self) -> &str {
        match &self.what {
            Observed::Prompt { text, .. }
            | Observed::Plan { text }
            | Observed::Stop { text, .. } => text,
            Observed::Error { message, .. } => message,
            Observed::Diagnosis(diagnosis) => &diagnosis.cause,
            Observed::ToolCall(call) => call.input["command"].as_str().unwrap_or_default(),
            Observed::ToolResult(outcome) => &outcome.output,
            _ => "",
        }
    }

    /// The normal form of a path that a policy gives, from the top of the effect's worktree or from `~`.
    pub(crate) fn resolve(&self, effect: &Effect, file: &str) -> String {
        match path::below("~", file) {
            Some(in_home) => path::resolve(&self.home, in_home),
            None => path::resolve(self.worktree_of(effect), file),
        }
    }

    /// Whether `file` fits a glob that a policy gives, taken from the top of the effect's worktree.
    pub(crate) fn path_matches(&self, glob: &str, file: &str, effect: &Effect) -> bool {
        path_matches(glob, file, self.worktree_of(effect), &self.home)
    }

    /// The index of the `exec` that brings about the effect at `index`, or `index` if there is none.
    pub(crate) fn run_of(&self, index: usize) -> usize {
        let effects = &self.effects()[..=index];
        let is_run = |other: &Effect| {
            other.kind == EffectKind::Exec && other.program == effects[index].program
        };
        effects.iter().rposition(is_run).unwrap_or(index)
    }

    /// The worktree that an effect's path lies in.
    pub fn worktree_of<'a>(&'a self, effect: &'a Effect) -> &'a str {
        effect.worktree.as_deref().unwrap_or(&self.root)
    }
}

/// Splits `path:line`, `path:line:column` or `path:first-last`.
pub(crate) fn split_line(place: &str) -> (&str, Option<u32>) {
    let colon = place
        .match_indices(':')
        .find(|(at, _)| place[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    let Some((at, _)) = colon else { return (place, None) };
    let digits = place[at + 1..].split(|c: char| !c.is_ascii_digit()).next();
    (&place[..at], digits.and_then(|digits| digits.parse().ok()))
}
