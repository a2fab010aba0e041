//! A tool's call and its result, as the ledger stores them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use snaffle_event::{Check, CheckKind, Effect, EffectKind, Exit, is_default, named_enum};
use snaffle_rootcause::{Failure, Outline};

use super::{Diagnosis, Moment, Position};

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
pub struct CallOutcome {
    /// The call, with long text left out. It is empty if no call was seen.
    pub call: Call,
    /// The call's position in the session, unless no call was seen.
    pub called_at: Position,
    /// When it was proposed, in milliseconds since the Unix epoch.
    #[serde(skip_serializing_if = "is_default")]
    pub began: Option<i64>,
    /// The position of the earlier call whose checks' output this is.
    #[serde(skip_serializing_if = "is_default")]
    pub reports_on: Option<Position>,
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

    /// Whether it hands work to another agent.
    pub(crate) fn delegates(&self) -> bool {
        self.effects.iter().any(|effect| effect.kind == EffectKind::Delegate)
    }

    /// What it does besides running programs, if that is one thing.
    pub(crate) fn only_effect(&self) -> Option<&Effect> {
        let mut others = self.effects.iter().filter(|effect| effect.kind != EffectKind::Exec);
        let first = others.next();
        if others.next().is_none() { first } else { None }
    }

    /// How many programs it runs, apart from `cd`.
    pub(crate) fn programs(&self) -> usize {
        let runs = self.effects.iter().filter(|effect| effect.kind == EffectKind::Exec);
        runs.filter(|effect| effect.program.as_deref() != Some("cd")).count()
    }

    /// Its checks, each with the position of its effect.
    pub(crate) fn checks(&self) -> impl Iterator<Item = (usize, &Effect, &Check)> {
        let effects = self.effects.iter().enumerate();
        effects.filter_map(|(at, effect)| Some((at, effect, effect.check.as_ref()?)))
    }
}

impl CallOutcome {
    /// Each check of the call, with its effect and how it ended.
    pub(crate) fn check_results(&self) -> impl Iterator<Item = (&Effect, &Check, Status)> {
        let results = self.call.checks().zip(&self.checks);
        results.map(|((_, effect, check), status)| (effect, check, *status))
    }

    /// The position in the session at which its checks started.
    pub(crate) fn started_at(&self) -> Position {
        self.reports_on.unwrap_or(self.called_at)
    }

    /// Each effect of its call.
    pub(crate) fn done_effects(&self) -> impl Iterator<Item = DoneEffect<'_>> {
        let at = |index| Moment::new(self.started_at(), index);
        let effects = self.call.effects.iter().enumerate();
        effects.map(move |(index, effect)| DoneEffect { outcome: self, effect, at: at(index) })
    }

    /// How the call ended, counting a failed check that its status hides.
    pub(crate) fn overall(&self) -> Status {
        if self.checks.contains(&Status::Failed) { Status::Failed } else { self.status }
    }

    /// Each effect with its position, and how it is known to have ended.
    pub(crate) fn statuses(&self) -> impl Iterator<Item = (usize, &Effect, Status)> {
        let mut checks = self.checks.iter();
        let runs = self.call.programs();
        self.call.effects.iter().enumerate().map(move |(index, effect)| {
            let checked =
                effect.check.as_ref().and_then(|check| Some((check.kind, *checks.next()?)));
            let status = match (checked, effect.exit, self.status) {
                (Some((_, Status::Failed)), ..) => Status::Failed,
                _ if effect.speculative => Status::Unknown,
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

/// A JSON value as text, so that the order `7` and the order `"7"` are the same.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// One effect of a call that has had its result.
#[derive(Clone, Copy)]
pub(crate) struct DoneEffect<'a> {
    pub(crate) outcome: &'a CallOutcome,
    pub(crate) effect: &'a Effect,
    pub(crate) at: Moment,
}

impl DoneEffect<'_> {
    /// A guess lifts no gate, but a write that is only guessed at may still need a check.
    pub(crate) fn has_happened(self) -> bool {
        self.outcome.took_effect()
            && (!self.effect.speculative || self.effect.kind == EffectKind::Write)
    }
}
