//! Starts programs so that they can be ended with all that they have started.

use std::io::{self, BufReader, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};
use snaffle_event::text::counted;
use snaffle_rootcause::Conventions;

const POLL: Duration = Duration::from_millis(5);

/// Starts `command` as the head of a group of its own.
pub fn spawn_group(command: Command) -> io::Result<Box<dyn ChildWrapper>> {
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    command.spawn()
}

/// The parts of the output that matter, and the exit status unless the check was killed.
pub(crate) fn run_shell(
    line: &str,
    folder: &Path,
    limit: Duration,
    conventions: Conventions,
) -> io::Result<(String, Option<i64>)> {
    // A pipe would fill, and would stay open for as long as any grandchild lived.
    let mut log = tempfile::tempfile()?;
    let (shell, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(shell);
    command.args([option, line]).current_dir(folder);
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let mut child = spawn_group(command)?;
    let started = Instant::now();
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
    let mut output = conventions.excerpt(BufReader::new(log))?;
    if status.is_none() {
        let limit = counted(limit.as_secs(), "second");
        output = format!("error: the check timed out after {limit}\n{output}");
    }
    Ok((output, status.and_then(|status| status.code()).map(i64::from)))
}
