//! Runs one agent process under two watchdogs, and sees to it that none outlives the run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::replace;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::Context;
use snaffle_engine::secrets::{Secrets, Sensitivity};
use snaffle_event::text::one_line;
use snaffle_runtime::process::spawn_group;

use crate::cli::{Outcome, duration};

const POLL: Duration = Duration::from_millis(20);
/// An answer stands at the end of the output.
const MAX_ANSWER_BYTES: u64 = 1 << 20;
const MAX_LOG_BYTES: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, clap::Args)]
pub(super) struct Watchdogs {
    /// End an agent that has printed nothing and changed no file for this long
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = duration)]
    idle: Duration,
    /// End an agent, or a check, that has taken this long
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = duration)]
    pub(super) timeout: Duration,
}

pub(super) struct Agent<'a> {
    pub(super) command: &'a [String],
    pub(super) root: &'a Path,
    pub(super) variables: [(&'static str, OsString); 2],
    /// Its prompt and the end of its output are kept beside this path, without these secrets.
    pub(super) log: PathBuf,
    pub(super) secrets: &'a Secrets,
    pub(super) watchdogs: Watchdogs,
}

/// What an agent printed, or why that is of no use.
pub(super) type Answer = Result<String, String>;

impl Agent<'_> {
    /// `state` gives a fingerprint of the project's files.
    pub(super) fn run(self, prompt: &str, state: impl Fn() -> u64) -> anyhow::Result<Answer> {
        let is_argument = self.command.iter().any(|word| word == "{prompt}");
        // What the agent reads and prints may hold secrets, so these files lose their names as soon as they can.
        let folder = self.log.parent().unwrap_or(self.root);
        let unwritable = || format!("{} cannot be written", folder.display());
        let input =
            tempfile::NamedTempFile::new_in(folder).with_context(unwritable)?.into_temp_path();
        fs::write(&input, if is_argument { "" } else { prompt }).with_context(unwritable)?;
        let output = tempfile::tempfile_in(folder)?;
        let errors = tempfile::tempfile_in(folder)?;
        let words = self.command.iter().map(|word| if word == "{prompt}" { prompt } else { word });
        let mut tether = Command::new(env::current_exe()?);
        tether.arg("tether").arg(&input).arg("--").args(words);
        tether.current_dir(self.root).envs(self.variables);
        tether.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
        let mut child = spawn_group(tether)?;
        let size = |file: &File| file.metadata().map_or(0, |data| data.len());
        let started = Instant::now();
        let mut active = started;
        let mut printed = 0;
        let mut files = state();
        let Watchdogs { idle, timeout } = self.watchdogs;
        let fault = loop {
            if let Some(status) = child.try_wait()? {
                let errors = tail(&errors)?;
                let why = || last_line(&self.secrets.redact(&errors, Sensitivity::Likely));
                break (!status.success()).then(|| format!("the agent failed: {}", why()));
            }
            let is_silent = active.elapsed() >= idle;
            let has_printed = replace(&mut printed, size(&output) + size(&errors)) != printed;
            // Some agents print nothing until they are done, so a changed file counts too.
            if has_printed || (is_silent && replace(&mut files, state()) != files) {
                active = Instant::now();
            } else if is_silent {
                break Some(format!("the agent was idle for {idle:?}"));
            }
            if started.elapsed() >= timeout || printed > MAX_LOG_BYTES {
                break Some(format!("the agent took over {timeout:?}, or printed over 1 GiB"));
            }
            thread::sleep(POLL);
        };
        drop(child.stdin().take());
        child.wait()?;
        let output = tail(&output)?;
        for (ending, text) in [("prompt", prompt), ("out", &output), ("err", &tail(&errors)?)] {
            let text = self.secrets.redact(text, Sensitivity::Likely);
            snaffle_ledger::write_private(&self.log.with_extension(ending), text.as_bytes())
                .with_context(unwritable)?;
        }
        Ok(fault.map_or(Ok(output), Err))
    }
}

fn tail(mut file: &File) -> io::Result<String> {
    let mut bytes = Vec::new();
    let skipped = file.metadata()?.len().saturating_sub(MAX_ANSWER_BYTES);
    file.seek(SeekFrom::Start(skipped))?;
    file.take(MAX_ANSWER_BYTES).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    // Half a line could hold a secret without its label.
    match text.split_once('\n') {
        Some((_, whole_lines)) if skipped > 0 => Ok(whole_lines.to_owned()),
        _ => Ok(text.into_owned()),
    }
}

fn last_line(text: &str) -> String {
    one_line(text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it gave no reason"), 300)
}

#[derive(clap::Args)]
pub(in crate::cli) struct TetherOptions {
    input: PathBuf,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Runs a command for as long as this process's stdin is open. However the run dies, that closes, and the agent ends.
pub(in crate::cli) fn tether(TetherOptions { input, command }: &TetherOptions) -> Outcome {
    let mut agent = Command::new(&command[0]);
    agent.args(&command[1..]).stdin(File::open(input)?);
    // Where an open file cannot be removed, the run removes it later.
    let _ = fs::remove_file(input);
    let mut child = spawn_group(agent)
        .with_context(|| format!("{} cannot be started", command[0].display()))?;
    let held = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    let status = loop {
        match child.try_wait()? {
            None if !held.is_finished() => thread::sleep(POLL),
            status => break status,
        }
    };
    // Whatever it has left running ends too. If there is nothing, this fails.
    let _ = child.kill();
    Ok(status.is_some_and(|status| status.success()))
}
