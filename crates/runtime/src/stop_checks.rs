//! Runs the policy's checks at a stop, and feeds each result to the engine.

use std::time::{Duration, Instant};

use snaffle_engine::{DueCheck, Occurrence, ToolReply};
use snaffle_event::{Event, Verdict};
use snaffle_policy::MAX_CHECK_SECONDS;

use crate::events::add_remarks;
use crate::process::run_shell;
use crate::store::Address;
use crate::{Decided, Error, Project, Runtime};

impl Runtime {
    /// Gives what the engine had to say about the results.
    pub(crate) fn run_checks(&self, stop: &Event, due: &[DueCheck]) -> Result<Verdict, Error> {
        let deadline = Instant::now() + Duration::from_secs(MAX_CHECK_SECONDS);
        let mut remarks = Verdict::default();
        for check in due {
            let limit = check.limit.min(deadline.saturating_duration_since(Instant::now()));
            let folder = check.folder.as_ref();
            let ran = self.with_policy(&Project::at(folder), |policy| {
                run_shell(&check.command, folder, limit, policy.conventions())
            });
            let (output, exit_code) = ran.unwrap_or_else(|error| {
                (format!("error: the check cannot be started: {error}"), None)
            });
            let decided = self.record_check(stop, check, &output, exit_code)?;
            add_remarks(&mut remarks, decided.record.judgement.verdict);
        }
        Ok(remarks)
    }

    /// Records the result of `check` for the agent that has sent `stop`.
    pub(crate) fn record_check(
        &self,
        stop: &Event,
        check: &DueCheck,
        output: &str,
        exit_code: Option<i64>,
    ) -> Result<Decided, Error> {
        let result = ToolReply { output, ok: Some(exit_code == Some(0)), exit_code };
        let event = Event { cwd: Some(check.folder.clone()), ..stop.clone() };
        let mut store = self.store(&stop.session)?;
        let mut transaction = store.begin(Address::of(stop, None))?;
        let notices = transaction.notices();
        let state = transaction.state();
        let observed = self.judge.observe_as(&event, Occurrence::Check(check, result), state);
        let record = observed.map(|observed| self.judge.decide(observed, state, notices, None));
        transaction.finish(record)
    }
}
