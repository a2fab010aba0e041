//! Counts how often a call has been made with the same result.

use serde::{Deserialize, Serialize};
use snaffle_event::EffectKind;
use snaffle_event::text::fingerprint;

use super::{CALLS, Calls};
use crate::record::{Call, CallOutcome, Position};
use crate::store::State;

const MAX_ATTEMPTS: usize = 6;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Attempt {
    identity: u64,
    pub(crate) at: Position,
    /// How often in a row it has given the same result.
    pub(crate) times: u32,
    /// A fingerprint of that result.
    result: u64,
    /// The class of its failure, if it failed.
    pub(crate) class: Option<String>,
    /// It ran a program, whose result does not depend on what the agent has read.
    ran: bool,
}

/// The agent's earlier results of the same call, if it has done nothing since that could change them.
pub(crate) fn last_attempt<'a>(state: &'a State, call: &Call) -> Option<&'a Attempt> {
    state.get(CALLS).attempts.iter().find(|known| known.identity == call.identity)
}

impl Calls {
    pub(super) fn count_attempt(&mut self, outcome: &CallOutcome) {
        let call = &outcome.call;
        let earlier = self.attempts.extract_if(.., |known| known.identity == call.identity).next();
        let waits = call.effects.iter().any(|effect| effect.program.as_deref() == Some("sleep"));
        let ran = call.effects.iter().any(|effect| effect.kind == EffectKind::Exec);
        let changes_nothing = call.is_read_only() && !waits;
        self.attempts.retain(|known| changes_nothing && (known.ran || known.class.is_none()));
        let edits =
            call.effects.iter().any(|effect| effect.changes_contents() && effect.file.is_code());
        if waits || (ran && edits) || outcome.reports_on.is_some() || call.effects.is_empty() {
            return;
        }
        let result = match &outcome.failure {
            Some(failure) => fingerprint([&failure.signature]),
            None => fingerprint([&outcome.output_size.to_string(), &outcome.output]),
        };
        let times = match earlier {
            Some(earlier) if earlier.result == result => earlier.times + 1,
            _ => 1,
        };
        // A failure stays until something changes, so that reading in between does not hide a retry.
        if self.attempts.len() >= MAX_ATTEMPTS
            && let Some(oldest_success) =
                self.attempts.iter().position(|known| known.class.is_none())
        {
            self.attempts.remove(oldest_success);
        }
        let class = outcome.failure.as_ref().map(|failure| failure.class.clone());
        let at = outcome.called_at;
        self.attempts.push(Attempt { identity: call.identity, at, times, result, class, ran });
    }
}
