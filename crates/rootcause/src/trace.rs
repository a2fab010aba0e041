//! The five levels together, and their wording for an agent.

use serde::{Deserialize, Serialize};
use snaffle_event::path;

use crate::{Candidate, Defenses, FailureContext, SourceLine, Suspect};

/// A failure, traced.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// Level 1: the message that matters.
    pub symptom: String,
    /// Level 1: the same for each occurrence of this failure.
    pub signature: String,
    /// Level 2: the innermost line in the project's own code.
    pub location: Option<SourceLine>,
    /// Level 3: what the agent was doing.
    pub context: TraceContext,
    /// Level 4: what changed.
    pub trigger: Trigger,
    /// Level 5: the class of cause.
    pub class: String,
    /// Level 5: what that class means.
    pub cause: String,
    /// Level 5: whether the same call may succeed later.
    pub retry: bool,
    /// Level 5: how to keep it from coming back.
    pub defenses: Defenses,
}

/// What the agent was doing when the failure came.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceContext {
    /// The command or tool that failed.
    pub command: Option<String>,
    /// The start of the person's last prompt.
    pub task: Option<String>,
    /// The phase of work.
    pub phase: Option<String>,
}

/// What changed before the failure.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// There is no record of a session, or nothing ties the failure to a change.
    #[default]
    Unknown,
    /// The session had changed nothing yet.
    BeforeAnyChange,
    /// It also fails with the session's changes put aside.
    WithoutChanges,
    /// The check passed earlier, and the session has changed nothing since.
    NothingSincePass,
    /// These changes, the likeliest first.
    Suspects(Vec<Suspect>),
}

impl Trigger {
    /// Finds the trigger among the `candidates` since the check last passed, or since the session began.
    pub fn find(scene: &FailureContext, candidates: &[Candidate], passed_before: bool) -> Self {
        match (scene.rank(candidates), passed_before) {
            (suspects, _) if !suspects.is_empty() => Self::Suspects(suspects),
            (_, true) => Self::NothingSincePass,
            (_, false) => Self::BeforeAnyChange,
        }
    }
}

/// How much of a trace to spell out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// One line: the class, the location and the likeliest trigger.
    Line,
    /// The five levels.
    Levels,
    /// The five levels and the four defences.
    Full,
}

impl Trace {
    /// Joins a failure with what the session knows.
    pub fn new(scene: &FailureContext, context: TraceContext, trigger: Trigger) -> Self {
        let FailureContext { failure, pattern, root, .. } = *scene;
        let shorten = |at: &SourceLine| SourceLine {
            file: path::display(root, &at.file).to_owned(),
            line: at.line,
        };
        Self {
            symptom: failure.symptom.clone(),
            signature: failure.signature.clone(),
            location: failure.location.as_ref().map(shorten),
            context,
            trigger,
            class: failure.class.clone(),
            cause: pattern.map(|pattern| pattern.cause.clone()).unwrap_or_default(),
            retry: pattern.is_some_and(|pattern| pattern.retry),
            defenses: pattern.map(|pattern| pattern.defenses.clone()).unwrap_or_default(),
        }
    }

    /// Each level's name and answer.
    pub fn levels(&self) -> [(&'static str, String); 5] {
        let TraceContext { command, task, phase } = &self.context;
        let context = [
            command.as_ref().map(|command| format!("running `{command}`")),
            task.as_ref().map(|task| format!("for \"{task}\"")),
            phase.as_ref().map(|phase| format!("in phase {phase}")),
        ];
        let context = context.into_iter().flatten().reduce(|all, part| all + " " + &part);
        let retry = if self.retry { " A retry may help." } else { "" };
        let unknown = || "unknown: the output names no line of the project".to_owned();
        [
            ("Symptom", self.symptom.clone()),
            ("Caller", self.location.as_ref().map_or_else(unknown, SourceLine::to_string)),
            ("Context", context.unwrap_or_else(|| "unknown".into())),
            ("Trigger", self.trigger_text(usize::MAX)),
            ("Pattern", format!("{}. {}{retry}", self.class, self.cause)),
        ]
    }

    fn trigger_text(&self, most: usize) -> String {
        match &self.trigger {
            Trigger::Unknown => "unknown: nothing on record ties it to a change".into(),
            Trigger::BeforeAnyChange => "it failed before any change in this session".into(),
            Trigger::WithoutChanges => "it also fails with the changes put aside".into(),
            Trigger::NothingSincePass => "no recorded change since this check passed".into(),
            Trigger::Suspects(suspects) => {
                let described =
                    suspects.iter().take(most).enumerate().map(|(rank, suspect)| match rank {
                        0 => format!("{} ({})", suspect.change, suspect.path.join(", ")),
                        _ => suspect.change.clone(),
                    });
                described.collect::<Vec<_>>().join(", or ")
            }
        }
    }

    /// The trace as text.
    pub fn render(&self, detail: Detail) -> String {
        if detail == Detail::Line {
            let at = self.location.as_ref().map(|line| format!(" at {line}")).unwrap_or_default();
            return match self.trigger {
                Trigger::Suspects(_) => {
                    format!("{}{at}, after {}.", self.class, self.trigger_text(1))
                }
                _ => format!("{}{at}. {}", self.class, self.cause),
            };
        }
        let levels = self.levels().into_iter().enumerate();
        let mut lines: Vec<_> = levels
            .map(|(index, (name, answer))| format!("{} {name}: {answer}", index + 1))
            .collect();
        if detail == Detail::Full {
            lines.extend(
                self.defenses.named().map(|(name, advice)| format!("  Defence, {name}: {advice}")),
            );
        }
        lines.join("\n")
    }
}
