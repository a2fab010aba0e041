//! Runs the policy's checks at a stop, and feeds each result to the engine.

use std::io::{self, BufReader, Seek};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use snaffle_engine::{DueCheck, Reply};
use snaffle_event::text::counted;
use snaffle_event::{Event, EventBody, Verdict};
use snaffle_policy::MAX_CHECK_SECONDS;

use super::{Address, Decided, Runtime};
use crate::Error;

const POLL: Duration = Duration::from_millis(5);

impl Runtime {
    /// Gives what the engine had to say about the results.
    pub(super) fn run_checks(&self, stop: &Event, due: &[DueCheck]) -> Result<Verdict, Error> {
        let deadline = Instant::now() + Duration::from_secs(MAX_CHECK_SECONDS);
        let mut said = Verdict::default();
        for check in due {
            let limit = check.limit.min(deadline.saturating_duration_since(Instant::now()));
            let (output, exit_code) = run(check, limit).unwrap_or_else(|error| {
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

/// The parts of the output that matter, and the exit status unless the check was killed.
fn run(check: &DueCheck, limit: Duration) -> io::Result<(String, Option<i64>)> {
    // A pipe would fill, and would stay open for as long as any grandchild lived.
    let mut log = tempfile::tempfile()?;
    let (out, err) = (log.try_clone()?, log.try_clone()?);
    let (shell, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command
        .args([option, &check.command])
        .current_dir(&check.folder)
        .stdin(Stdio::null())
        .stdout(out)
        .stderr(err);
    let (mut child, started) = (crate::process::spawn_group(command)?, Instant::now());
    let status = loop {
        match child.try_wait()? {
            None if started.elapsed() < limit => thread::sleep(POLL),
            status => break status,
        }
    };
    if status.is_none() {
        child.kill()?;
    }
    log.rewind()?;
    let mut output = snaffle_rootcause::excerpt(BufReader::new(log))?;
    if status.is_none() {
        output = format!(
            "error: the check timed out after {}\n{output}",
            counted(limit.as_secs(), "second")
        );
    }
    Ok((output, status.and_then(|status| status.code()).map(i64::from)))
}
