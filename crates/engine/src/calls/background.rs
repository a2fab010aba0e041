//! Checks whose output comes later than their call's result: in a log, or from a poll.

use snaffle_event::text::distinct;
use snaffle_event::{CheckKind, Effect, EffectKind, Exit, Output};
use snaffle_policy::HostConventions;

use super::{CALLS, Calls, Pending};
use crate::record::{Call, CallOutcome, Status};
use crate::store::State;

const MAX_HANDLES: usize = 32;

/// Whether a check that the agent started is still running in the background.
pub(crate) fn awaits_check(state: &State) -> bool {
    state.get(CALLS).pending.iter().any(|pending| pending.running)
}

/// The earlier call whose output `call` fetches, by reading its log or, if it `polls`, by naming it.
pub(crate) fn reported_by<'a>(state: &'a State, call: &Call, polls: bool) -> Option<&'a Pending> {
    let reads = |handle: &String| {
        call.effects.iter().any(|effect| {
            matches!(effect.kind, EffectKind::Read | EffectKind::Search)
                && effect.path.as_ref() == Some(handle)
        })
    };
    let names = |handle: &String| {
        call.input.as_object().is_some_and(|input| input.values().any(|value| value == handle))
    };
    state.get(CALLS).pending.iter().rfind(|pending| {
        pending.returned
            && call.is_read_only()
            && pending.handles.iter().any(|handle| reads(handle) || (polls && names(handle)))
    })
}

impl Calls {
    pub(super) fn end_background_run(&mut self, outcome: &CallOutcome) {
        let has_ended = outcome.checks.iter().any(|status| *status != Status::Unknown);
        for pending in &mut self.pending {
            if has_ended && Some(pending.at) == outcome.reports_on {
                pending.running = false;
            }
        }
    }

    /// Keeps a call that has returned, if its checks go on running or have written their output to a file.
    pub(super) fn keep_if_output_follows(
        &mut self,
        pending: Pending,
        outcome: &CallOutcome,
        hosts: &HostConventions,
    ) {
        let checks = outcome.call.checks().filter(|(_, _, check)| check.kind < CheckKind::Run);
        let checks: Vec<_> = checks.map(|(_, effect, _)| effect).collect();
        if checks.is_empty() || outcome.reports_on.is_some() {
            return;
        }
        // A host may stop waiting for a command, and say so in a last line.
        let last_line = outcome.output.lines().next_back().unwrap_or_default();
        let was_left_running =
            outcome.status == Status::Unknown && hosts.is_left_running(last_line);
        let running =
            was_left_running || checks.iter().any(|effect| effect.exit == Exit::Background);
        if !running && checks.iter().all(|effect| effect.output != Output::Hidden) {
            return;
        }
        // A host answers a launch with one line that names the work and its log.
        let answer = match (running, was_left_running) {
            (_, true) => last_line,
            (true, _) => &outcome.output,
            _ => "",
        };
        let words = answer.split_whitespace().take(MAX_HANDLES);
        let named = words.map(|word| word.trim_end_matches(['.', '>']));
        let is_log = |effect: &&Effect| effect.kind == EffectKind::Write && !effect.file.is_code();
        let logs = pending.call.effects.iter().filter(is_log).filter_map(|log| log.path.as_deref());
        let handles = distinct(logs.chain(named), MAX_HANDLES);
        // A log that is written again no longer holds the earlier run.
        self.pending.retain(|earlier| earlier.running || !earlier.returned);
        let returned = Pending { returned: true, running, handles, writes: Vec::new(), ..pending };
        self.pending.push(returned);
    }
}
