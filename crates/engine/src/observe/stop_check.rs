//! The checks that Snaffle runs itself: which are due at a stop or a gate, and what a run of one shows.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use std::time::Duration;

use serde_json::json;
use snaffle_effects::{InputError, SHELL_TOOL};
use snaffle_event::EffectKind;
use snaffle_policy::Policy;

use super::{Observer, ToolReply, outcome};
use crate::calls::{self, Pending};
use crate::record::{Call, CallOutcome, Observation, Observed, Position, Statement};
use crate::store::State;
use crate::{evidence, task};

/// A check that the engine wants run before it decides a stop.
#[derive(Debug, Clone)]
pub struct DueCheck {
    /// The shell command.
    pub command: String,
    /// The folder to run it in.
    pub folder: String,
    /// How long it may take.
    pub limit: Duration,
    /// The position in the session that it vouches for.
    at: Position,
}

impl DueCheck {
    /// A run of `command` that vouches for the session as it is.
    pub fn new(command: String, folder: String, limit: Duration, state: &State) -> Self {
        Self { command, folder, limit, at: state.position() }
    }
}

pub(crate) fn due_checks(
    observation: &Observation,
    state: &State,
    policy: &Policy,
) -> Vec<DueCheck> {
    if policy.checks.is_empty() || observation.call().is_some() || calls::awaits_check(state) {
        return Vec::new();
    }
    let gates = match (&observation.statement, state.task_state().active_goal()) {
        (Some(Statement::GoalComplete { .. }), Some(goal)) => {
            evidence::owed_gates(state, &goal.aim.checks, policy)
        }
        _ => task::transition(state, observation, policy).map_or(Vec::new(), |to| to.owed),
    };
    let mut due: Vec<DueCheck> = Vec::new();
    for check in &policy.checks {
        let mut folders = match observation.what {
            Observed::Stop { waiting: false, .. } => {
                evidence::owed_worktrees(state, observation, check)
            }
            _ => Vec::new(),
        };
        folders.extend(gates.contains(&check.run).then(|| observation.root.clone()));
        for folder in folders {
            if !due.iter().any(|known| known.command == check.run && known.folder == folder) {
                let limit = Duration::from_secs(check.timeout);
                due.push(DueCheck::new(check.run.clone(), folder, limit, state));
            }
        }
    }
    due
}

impl Observer<'_> {
    pub(super) fn own_run(
        self,
        check: &DueCheck,
        reply: ToolReply,
    ) -> Result<Observed, InputError> {
        let mut call = self.call(None, SHELL_TOOL, &json!({ "command": check.command }))?;
        // The files that the check reads and writes do not count as the agent's.
        call.effects.retain(|effect| effect.kind == EffectKind::Exec);
        let pending = Pending::own(check.at, Call { tool: "snaffle".into(), ..call });
        let outcome = outcome::observe(self, reply, Some(&pending));
        Ok(Observed::ToolResult(CallOutcome { by_snaffle: true, ..outcome }.into()))
    }
}
