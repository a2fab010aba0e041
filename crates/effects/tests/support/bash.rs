//! Runs a command of the test grammar in real Bash, and compares the calls that it makes with the effects.
//!
//! Bash runs in an empty scratch folder. Its path holds only itself, and stubs that log their arguments.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use snaffle_event::{Effect, EffectKind};

use crate::analysis::shell;
use crate::grammar::STUBS;

/// One write for each call, so that calls in parallel do not mix. A stub with an odd number fails.
const STUB: &str = r#"#!/bin/sh
IFS='~'; printf %s "$PWD~${0##*/}~$#~$*%" >> "$HOME/calls"
case $0 in *[13579]) exit 1;; esac
"#;

/// How a command's calls were accounted for.
#[derive(Debug, Default)]
pub(crate) struct Tally {
    pub(crate) is_readable: bool,
    pub(crate) calls: usize,
    /// The calls for which an effect has the very same folder, program and arguments.
    pub(crate) exact: usize,
}

/// Fails with a description of the first call that the effects lack.
pub(crate) fn compare(command: &str) -> Result<Tally, String> {
    let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
    let home = scratch.path().canonicalize().map_err(|error| error.to_string())?;
    let home = home.to_string_lossy();
    let cwd = format!("{home}/app");
    let effects = shell(command);
    if effects.iter().any(|effect| effect.problem.is_some()) {
        return Ok(Tally::default());
    }
    let log = run(command, &home, &cwd).map_err(|error| format!("cannot run Bash: {error}"))?;
    let log = log.replace(&*home, "/home/dev");
    let mut tally = Tally { is_readable: true, ..Tally::default() };
    for call in log.split_terminator('%') {
        let fields: Vec<_> = call.split('~').collect();
        let [folder, program, count, args @ ..] = &fields[..] else {
            return Err(format!("a stub logged {call:?}"));
        };
        let args = if *count == "0" { &[] } else { args };
        let runs: Vec<_> = effects.iter().filter(|effect| is_run_of(effect, program)).collect();
        let is_there = |run: &Effect| run.path.as_deref() == Some(folder);
        tally.calls += 1;
        if runs.iter().any(|run| run.args == args && is_there(run)) {
            tally.exact += 1;
        } else if !runs.iter().any(|run| fits(&run.args, args)) {
            let found: Vec<_> = runs.iter().map(|run| &run.args).collect();
            return Err(format!("{command}\n\ncalls {program} {args:?}, and we found {found:?}"));
        }
    }
    Ok(tally)
}

fn is_run_of(effect: &Effect, program: &str) -> bool {
    effect.kind == EffectKind::Exec && effect.program.as_deref() == Some(program)
}

/// Whether the known arguments are equal. An unknown one keeps its `$` or backquote, and may be any number.
fn fits(found: &[String], real: &[&str]) -> bool {
    let Some((first, rest)) = found.split_first() else { return real.is_empty() };
    if first.replace("$+", "").contains(['$', '`']) {
        return (0..=real.len()).any(|taken| fits(rest, &real[taken..]));
    }
    real.first() == Some(&first.as_str()) && fits(rest, &real[1..])
}

fn run(command: &str, home: &str, cwd: &str) -> std::io::Result<String> {
    let path = format!("{home}/bin");
    fs::create_dir_all(format!("{cwd}/sub"))?;
    fs::create_dir(&path)?;
    fs::write(format!("{home}/calls"), "")?;
    let stub = format!("{home}/stub");
    fs::write(&stub, STUB)?;
    fs::set_permissions(&stub, fs::Permissions::from_mode(0o755))?;
    for number in 0..STUBS {
        symlink(&stub, format!("{path}/p{number}"))?;
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let bash = std::env::split_paths(&folders)
        .map(|folder| folder.join("bash"))
        .find(|bash| bash.is_file());
    symlink(bash.ok_or(std::io::ErrorKind::NotFound)?, format!("{path}/bash"))?;
    // Reading the output to its end also waits for what runs in the background.
    Command::new(format!("{path}/bash"))
        .args(["--norc", "-c", command])
        .env_clear()
        .envs([("PATH", &*path), ("HOME", home), ("TMPDIR", home)])
        .current_dir(cwd)
        .stdin(Stdio::null())
        .output()?;
    fs::read_to_string(format!("{home}/calls"))
}
