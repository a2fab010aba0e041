//! Runs the policy's checks at a stop, and feeds each result to the engine.

use std::time::{Duration, Instant};

use snaffle_engine::{DueCheck, Reply};
use snaffle_event::{Event, EventBody, Verdict};
use snaffle_policy::MAX_CHECK_SECONDS;

use super::{Address, Decided, Runtime};
use crate::Error;

impl Runtime {
    /// Gives what the engine had to say about the results.
    pub(super) fn run_checks(&self, stop: &Event, due: &[DueCheck]) -> Result<Verdict, Error> {
        let deadline = Instant::now() + Duration::from_secs(MAX_CHECK_SECONDS);
        let mut said = Verdict::default();
        for check in due {
            let limit = check.limit.min(deadline.saturating_duration_since(Instant::now()));
            let (output, exit_code) =
                crate::process::run_shell(&check.command, check.folder.as_ref(), limit)
                    .unwrap_or_else(|error| {
                        (format!("error: the check cannot be started: {error}"), None)
                    });
            let verdict =
                self.record_check(stop, check, &output, exit_code)?.record.judgement.verdict;
            verdict.context.iter().for_each(|context| said.add_context(context));
            said.notices.extend(verdict.notices);
        }
        Ok(said)
    }

    /// Takes the result of a check that an example describes, and that is never run.
    pub(crate) fn suppose_check(&self, result: &Event, command: &str) -> Result<Decided, Error> {
        let (command, folder) = (command.to_owned(), result.cwd.clone().unwrap_or_default());
        let check = self
            .store(&result.session)?
            .peek(&result.session, |state| DueCheck::new(command, folder, Duration::ZERO, state))?;
        match &result.body {
            EventBody::ToolResult { output, exit_code, .. } => {
                self.record_check(result, &check, output, exit_code.or(Some(0)))
            }
            _ => self.try_handle(result, None),
        }
    }

    fn record_check(
        &self,
        stop: &Event,
        check: &DueCheck,
        output: &str,
        exit_code: Option<i64>,
    ) -> Result<Decided, Error> {
        let reply = Reply { output, ok: Some(exit_code == Some(0)), exit_code };
        let place = Event {
            cwd: Some(check.folder.clone()),
            body: EventBody::SessionStart,
            ..stop.clone()
        };
        self.store(&stop.session)?.process(Address::of(stop), |state, notices| {
            let observed = self.judge.observe_with(&place, state, |engine, around| {
                engine.observe_check(check, reply, state, around).map(Some)
            })?;
            Ok(self.judge.decide(observed, state, notices, None))
        })
    }
}
