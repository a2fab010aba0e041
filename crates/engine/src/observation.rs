//! An event with everything worked out that deciding needs. This is what the ledger stores.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::{
    Check, CheckKind, Decision, Effect, EffectKind, Exit, Finding, HookPoint, Identity, Person,
    Verdict, is_default, named_enum, path,
};
use snaffle_rootcause::{Failure, Outline};

use crate::{Briefing, Directive, PlanFile, Stamp, Statement};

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
    ToolResult(Box<Outcome>),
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

/// A tool call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The host's id for it.
    #[serde(skip_serializing_if = "is_default")]
    pub id: Option<String>,
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    pub input: Value,
    /// The same for calls of one tool with the same arguments in the same folder.
    pub identity: u64,
    /// It is an earlier call that had to wait for a person, sent again under its id.
    #[serde(skip_serializing_if = "is_default")]
    pub resumes: bool,
    /// The policy does not say what its tool does.
    #[serde(skip_serializing_if = "is_default")]
    pub undescribed: bool,
    /// The name of the policy's check whose command this is.
    #[serde(skip_serializing_if = "is_default")]
    pub declared: Option<String>,
    /// What it does.
    pub effects: Vec<Effect>,
    /// For a `mutate` that a look-up can verify: which record it changes.
    #[serde(skip_serializing_if = "is_default")]
    pub key: Option<String>,
    /// The tool for that look-up.
    #[serde(skip_serializing_if = "is_default")]
    pub verified_by: Option<String>,
    /// How its arguments depart from the tool's schema.
    #[serde(skip_serializing_if = "is_default")]
    pub schema_error: Option<String>,
    /// The diagnosis that it states, through `snaffle diagnose`.
    #[serde(skip_serializing_if = "is_default")]
    pub diagnosis: Option<Diagnosis>,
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

/// A person's word on an earlier finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Review {
    /// The rule's full id.
    pub rule: String,
    /// The event that drew it.
    pub finding: Stamp,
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

named_enum! {
    /// How a call or a check ended.
    #[derive(Default)]
    pub enum Status {
        /// It succeeded.
        Passed = "passed",
        /// It failed.
        Failed = "failed",
        /// Nothing shows which.
        #[default]
        Unknown = "unknown",
    }
}

/// A tool's result, joined with its call.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// The call, with long text left out. It is empty if no call was seen.
    pub call: Call,
    /// The call's position in the session.
    pub called_at: u64,
    /// When it was proposed, in milliseconds since the Unix epoch.
    #[serde(skip_serializing_if = "is_default")]
    pub began: Option<i64>,
    /// The position of the earlier call whose checks' output this is.
    #[serde(skip_serializing_if = "is_default")]
    pub reports_on: Option<u64>,
    /// Snaffle made the call itself, at a stop.
    #[serde(skip_serializing_if = "is_default")]
    pub by_snaffle: bool,
    /// Its checks ran with the agent's changes put aside.
    #[serde(skip_serializing_if = "is_default")]
    pub without_changes: bool,
    /// The definitions in the file that it read, where the disk cannot be asked.
    #[serde(skip_serializing_if = "is_default")]
    pub outline: Option<Outline>,
    /// How the call ended.
    pub status: Status,
    /// Its exit status, if the host gave one.
    #[serde(skip_serializing_if = "is_default")]
    pub exit_code: Option<i64>,
    /// The start and end of the output. The contents of files are not kept.
    #[serde(skip_serializing_if = "is_default")]
    pub output: String,
    /// The whole output's size in bytes.
    pub output_size: usize,
    /// How each of the call's checks ended, in order.
    #[serde(skip_serializing_if = "is_default")]
    pub checks: Vec<Status>,
    /// The digest of the output, if the call or a check failed.
    #[serde(skip_serializing_if = "is_default")]
    pub failure: Option<Failure>,
    /// Files in which a search found something.
    #[serde(skip_serializing_if = "is_default")]
    pub hits: Vec<String>,
    /// Files that a listing shows to exist, where the disk cannot be asked.
    #[serde(skip_serializing_if = "is_default")]
    pub listed: Vec<String>,
    /// The kinds of secret in the output.
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: Vec<String>,
}

impl Call {
    /// The shell command, or else the tool's name.
    pub fn summary(&self) -> &str {
        self.input["command"].as_str().unwrap_or(&self.tool)
    }

    /// Whether all that it does is known to leave the world as it was.
    pub fn is_read_only(&self) -> bool {
        self.effects.iter().all(Effect::is_read_only)
    }

    /// How many programs it runs, apart from `cd`.
    pub(crate) fn programs(&self) -> usize {
        let runs = self.effects.iter().filter(|effect| effect.kind == EffectKind::Exec);
        runs.filter(|effect| effect.program.as_deref() != Some("cd")).count()
    }

    /// Its checks, each with the position of its effect.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (usize, &Effect, &Check)> {
        self.effects
            .iter()
            .enumerate()
            .filter_map(|(at, effect)| Some((at, effect, effect.check.as_ref()?)))
    }
}

impl Outcome {
    /// The position in the session at which its checks started.
    pub(crate) fn started_at(&self) -> u64 {
        self.reports_on.unwrap_or(self.called_at)
    }

    /// How the call ended, counting a failed check that its status hides.
    pub(crate) fn overall(&self) -> Status {
        if self.checks.contains(&Status::Failed) { Status::Failed } else { self.status }
    }

    /// Each effect with its position, and how it is known to have ended.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = (usize, &Effect, Status)> {
        let (mut checks, runs) = (self.checks.iter(), self.call.programs());
        self.call.effects.iter().enumerate().map(move |(index, effect)| {
            let checked =
                effect.check.as_ref().and_then(|check| Some((check.kind, *checks.next()?)));
            let status = match (checked, effect.exit, self.status) {
                (Some((_, Status::Failed)), ..) => Status::Failed,
                // Behind a pipe, only a test's output can show a pass.
                (Some((CheckKind::Test, Status::Passed)), ..)
                | (_, Exit::Reported, Status::Passed) => Status::Passed,
                (_, Exit::Reported, Status::Failed) if runs == 1 => Status::Failed,
                _ => Status::Unknown,
            };
            (index, effect, status)
        })
    }

    /// Whether the call's reads and writes happened. In a chain of commands, a failure may have come after them.
    pub(crate) fn took_effect(&self) -> bool {
        self.status != Status::Failed || self.call.programs() > 1
    }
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
        let inherited = self.inherited.iter().filter(|_| self.hook_point() == HookPoint::ToolCall);
        [&self.role].into_iter().chain(inherited).map(Option::as_deref)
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

    /// The findings of `verdict` that count. A call that resumes had its own when it was asked about, unless it is now denied.
    pub fn new_findings<'a>(
        &self,
        verdict: &'a Verdict,
    ) -> impl Iterator<Item = &'a Finding> + use<'a> {
        let resumes = self.call().is_some_and(|call| call.resumes);
        verdict
            .findings
            .iter()
            .filter(move |finding| !resumes || finding.decision == Decision::Deny)
    }

    /// The result, if this is one.
    pub fn outcome(&self) -> Option<&Outcome> {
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

    /// The position of the `exec` that brings about the effect at `index`. Without one, it stands for itself.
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
