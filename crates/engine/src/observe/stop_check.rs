//! The checks that Snaffle runs itself: which are due at a stop or a gate, and what a run of one shows.

#![deny(clippy::indexing_slicing, clippy::string_slice)]

use std::time::Duration;

use serde_json::json;
use snaffle_effects::{Analyzer, InputError};

use super::{Surroundings, ToolReply, call, outcome};
use crate::Engine;
use crate::calls::Pending;
use crate::record::{Call, CallOutcome, Observation, Observed, Statement};
use crate::store::State;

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
    at: u64,
}

impl DueCheck {
    /// A run of `command` that vouches for the session as it is.
    pub fn new(command: String, folder: String, limit: Duration, state: &State) -> Self {
        Self { command, folder, limit, at: state.position() }
    }
}

impl Engine {
    /// The checks to run, and to give to [`observe_check`](Self::observe_check), before `observation` is decided.
    pub fn due_checks(&self, observation: &Observation, state: &State) -> Vec<DueCheck> {
        if self.policy.checks.is_empty()
            || observation.call().is_some()
            || crate::calls::awaits_check(state)
        {
            return Vec::new();
        }
        let is_stop = matches!(observation.what, Observed::Stop { waiting: false, .. });
        let gates = match (&observation.statement, state.task_state().active_goal()) {
            (Some(Statement::GoalComplete { .. }), Some(goal)) => {
                crate::evidence::owed_gates(state, &goal.aim.checks, &self.policy)
            }
            _ => crate::task::transition(state, observation, &self.policy)
                .map(|transition| transition.owed)
                .unwrap_or_default(),
        };
        let mut due: Vec<DueCheck> = Vec::new();
        for check in &self.policy.checks {
            let owed = if is_stop {
                crate::evidence::owed_worktrees(state, observation, check)
            } else {
                Vec::new()
            };
            let as_gate = gates.contains(&check.run).then_some(&observation.root);
            for folder in owed.iter().chain(as_gate) {
                if !due.iter().any(|known| known.command == check.run && known.folder == *folder) {
                    due.push(DueCheck::new(
                        check.run.clone(),
                        folder.clone(),
                        Duration::from_secs(check.timeout),
                        state,
                    ));
                }
            }
        }
        due
    }

    /// Observes a run of `check` as if the agent had made it. `around` is the check's own folder.
    pub fn observe_check(
        &self,
        check: &DueCheck,
        reply: ToolReply,
        state: &State,
        around: Surroundings,
    ) -> Result<Observed, InputError> {
        let analyzer = Analyzer {
            catalog: &self.policy.catalog,
            workspace: around.workspace,
            facts: around.facts,
        };
        let input = json!({ "command": check.command });
        let mut call = call::observe(analyzer, state, self, None, "Bash", &input)?;
        // What the check reads and writes, the agent has not.
        call.effects.retain(|effect| effect.kind == snaffle_event::EffectKind::Exec);
        let pending = Pending::own(check.at, Call { tool: "snaffle".into(), ..call });
        let outcome = outcome::observe(reply, Some(&pending), state, &self.policy, around);
        Ok(Observed::ToolResult(CallOutcome { by_snaffle: true, ..outcome }.into()))
    }
}
