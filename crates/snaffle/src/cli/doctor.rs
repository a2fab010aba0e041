//! `snaffle doctor`.

use std::fs;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};
use snaffle::Position;
use snaffle::{Decision, Error, Folders, PolicyFiles, Runtime};
use snaffle_event::text::{counted, one_line};
use snaffle_hosts::{HOSTS, Host, InstallScope};
use snaffle_policy::Profile;

use super::installation::{Installation, Places, host_parser};
use super::output::{printable, style_of};
use super::{Outcome, Output, recordings};

/// The hook is asked about this, which the built-in policy denies. It is never run.
const PROBE: &str = "snaffle uninstall";
const PROBE_RULE: &str = "self-protection/";
const PATIENCE: Duration = Duration::from_secs(10);
const LARGE_LEDGER_BYTES: u64 = 1_000_000_000;

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle doctor
  snaffle doctor --host claude-code --json")]
pub(super) struct Options {
    /// The coding agents that must be guarded [default: those that have hooks]
    #[arg(long, value_parser = host_parser(), value_delimiter = ',')]
    host: Vec<&'static dyn Host>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Note,
    Fail,
}

#[derive(Serialize)]
struct Check {
    subject: &'static str,
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

struct Doctor {
    places: Places,
    folders: Folders,
    runtime: Runtime,
    checks: Vec<Check>,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let mut doctor = Doctor {
        places: Places::current()?,
        folders: Folders::of_user()?,
        runtime: Runtime::open()?,
        checks: Vec::new(),
    };
    doctor.policy();
    doctor.ledger();
    let report = doctor.runtime.report(doctor.places.root());
    doctor.hosts(&options.host);

    let is_fine = doctor.checks.iter().all(|check| check.status != Status::Fail);
    if options.json {
        let tools: Vec<_> = report.iter().flat_map(|report| &report.undescribed_tools).collect();
        let all = json!({ "ok": is_fine, "checks": doctor.checks, "undescribed_tools": tools });
        out.json(&all)?;
        return Ok(is_fine);
    }
    for Check { subject, status, message, fix } in &doctor.checks {
        let (label, style) = match status {
            Status::Ok => ("ok", style_of(Decision::Allow)),
            Status::Note => ("note", style_of(Decision::Warn)),
            Status::Fail => ("FAIL", style_of(Decision::Deny)),
        };
        writeln!(out, "{style}{label:4}{style:#}  {subject:11}  {}", printable(message))?;
        fix.iter().try_for_each(|fix| writeln!(out, "{:19}{}", "", printable(fix)))?;
    }
    report.iter().try_for_each(|report| out.report_table(&report.tools_table()))?;
    Ok(is_fine)
}

impl Doctor {
    fn add(&mut self, subject: &'static str, status: Status, message: String, fix: Option<String>) {
        self.checks.push(Check { subject, status, message, fix });
    }

    fn ok(&mut self, subject: &'static str, message: impl ToString) {
        self.add(subject, Status::Ok, message.to_string(), None);
    }

    fn note(&mut self, subject: &'static str, message: impl ToString, fix: impl ToString) {
        self.add(subject, Status::Note, message.to_string(), Some(fix.to_string()));
    }

    fn fail(&mut self, subject: &'static str, message: impl ToString, fix: impl ToString) {
        self.add(subject, Status::Fail, message.to_string(), Some(fix.to_string()));
    }

    fn is_trusted(&self) -> bool {
        self.folders.trusted_commands(&self.places.project).is_some()
    }

    fn policy(&mut self) {
        let compiled = PolicyFiles::read(&self.folders, &self.places.project, false)
            .and_then(|files| files.compile());
        match compiled.map(|compiled| compiled.policy) {
            Err(error) => {
                self.fail("policy", error, "Mend the file. `snaffle check` shows each problem.")
            }
            Ok(policy) if !policy.withheld.is_empty() => {
                let message =
                    format!("this is not trusted, and is ignored: {}", policy.withheld.join("; "));
                self.fail("policy", message, "Run `snaffle trust`.");
            }
            Ok(policy) if !policy.waiting.is_empty() => {
                let waiting = policy.waiting.join("; ");
                let message =
                    format!("an agent's call has loosened the policy, and that waits: {waiting}");
                let fix = "Look at the change, and run `snaffle trust` to accept it.";
                self.fail("policy", message, fix);
            }
            Ok(policy) if policy.profile == Profile::Audit => {
                let message = "the profile is `audit`, which stops nothing";
                self.note("policy", message, "Set `profile: standard` to enforce it.");
            }
            Ok(policy) => {
                let rules = counted(policy.rules().count() as u64, "rule");
                self.ok("policy", format!("{rules} in force"));
            }
        }
    }

    fn ledger(&mut self) {
        let waiting = self.runtime.record_waiting();
        let examined = self.runtime.probe().and_then(|place| match self.runtime.check_ledger() {
            Err(Error::Elsewhere(_)) => Ok((place, 0)),
            size => Ok((place, size?)),
        });
        match examined {
            Ok((place, size)) => {
                self.ok("ledger", format!("events can be recorded in {place}"));
                if size > LARGE_LEDGER_BYTES {
                    let fix = "Run `snaffle audit prune --older-than 90d`, or set `retention` in runtime.yaml.";
                    self.note("ledger", format!("it takes {:.1} GB", size as f64 / 1e9), fix);
                }
            }
            Err(error) => {
                let way_back = error.way_back().unwrap_or("mend runtime.yaml");
                self.fail("ledger", &error, format!("To go on, {way_back}."));
            }
        }
        if waiting > 0 {
            let message = format!("{} waiting to be recorded", counted(waiting as u64, "event"));
            self.note("ledger", message, "That happens by itself once the ledger can be written.");
        }
    }

    fn hosts(&mut self, required: &[&'static dyn Host]) {
        let detected = self.places.detect();
        let before = self.checks.len();
        let mut unguarded = Vec::new();
        for &host in if required.is_empty() { &HOSTS[..] } else { required } {
            let name = host.name();
            let init = format!("Run `snaffle init --host {name}`.");
            match self.installations(host).as_deref() {
                Err(error) => self.fail(name, format!("{error:#}"), "Mend the file."),
                Ok([]) if !required.is_empty() => self.fail(name, "no hooks are installed", init),
                Ok([]) => unguarded.extend(detected.iter().any(|found| found.name() == name).then_some((name, init))),
                Ok([only]) => self.installation(only),
                Ok(_) => self.fail(name, "hooks are installed for both the project and the user, so each event is judged twice", init),
            }
        }
        if self.checks.len() == before {
            let message = "none are installed, for this project or for the user";
            self.fail("hooks", message, "Run `snaffle init`.");
        }
        for (name, init) in unguarded {
            self.note(name, "it is on this machine, and has no hooks", init);
        }
    }

    fn installations(&self, host: &'static dyn Host) -> Result<Vec<Installation>> {
        let mut found = Vec::new();
        for scope in [InstallScope::User, InstallScope::Project] {
            let installation = self.places.installation(host, scope)?;
            if installation.text.contains("snaffle") && !installation.hooks()?.is_empty() {
                found.push(installation);
            }
        }
        found.dedup_by(|project, user| project.file == user.file);
        Ok(found)
    }

    fn installation(&mut self, found: &Installation) {
        let host = found.host;
        let name = host.name();
        let file = found.file.display();
        let hooks = found.hooks().unwrap_or_default();
        let init = format!("Run `{}`.", found.init_command());
        let command = |event: &str| {
            hooks.iter().find(|(known, _)| known == event).map(|(_, command)| command)
        };
        let mut missing: Vec<_> = host.hooked_events().map(|(event, _)| event).collect();
        missing.retain(|event| command(event).is_none());
        if !missing.is_empty() {
            return self.fail(name, format!("{file} has no hook for {}", missing.join(", ")), init);
        }
        // Anyone's repository could hold a command that only looks like a hook.
        if found.scope == InstallScope::Project && !self.is_trusted() {
            let why = "is in a project that you have not trusted, so its command was not run";
            return self.fail(name, format!("{file} {why}"), init);
        }
        let before_tool = command(host.before_tool()).context("it is missing");
        let hook = format!("the hook in {file}");
        let took = match before_tool.and_then(|command| self.probe(host, command)) {
            Ok(took) => took.as_millis(),
            Err(error) => return self.fail(name, format!("{hook} does not work: {error:#}"), init),
        };
        self.ok(name, format!("{hook} refused a test call, in {took} ms"));
        for (event, command) in &hooks {
            let words = shlex::split(command).unwrap_or_default();
            let Some(program) = words.first() else { continue };
            if program.contains('/') && fs::metadata(program).is_err() {
                let message = format!("the hook for {event} runs {program}, which does not exist");
                self.fail(name, message, &init);
            }
        }
        for obstacle in self.places.obstacles(found) {
            self.fail(name, obstacle.problem, obstacle.fix);
        }
        self.latest_session(found);
    }

    /// Runs the installed command as the host would, with a ledger and a user's policy of its own.
    fn probe(&self, host: &dyn Host, command: &str) -> Result<Duration> {
        let scratch = tempfile::tempdir()?;
        let mut payload = tempfile::tempfile()?;
        let mut reply = tempfile::tempfile()?;
        write!(payload, "{}", host.shell_call("doctor", &scratch.path().to_string_lossy(), PROBE))?;
        payload.rewind()?;
        let mut hook = Command::new("sh");
        hook.args(["-c", command])
            .current_dir(self.places.root())
            .stdin(payload)
            .stdout(reply.try_clone()?)
            .stderr(Stdio::null());
        let folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"];
        hook.env_remove("SNAFFLE_LEDGER")
            .envs(folders.map(|name| (name, scratch.path().join(name))));
        let started = Instant::now();
        let mut hook = hook.spawn()?;
        let status = loop {
            if let Some(status) = hook.try_wait()? {
                break status;
            } else if started.elapsed() >= PATIENCE {
                hook.kill()?;
                bail!("it gave no answer in {}", counted(PATIENCE.as_secs(), "second"));
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        let took = started.elapsed();
        ensure!(status.code() != Some(127), "its program is missing");
        ensure!(status.success(), "it ended with {status}");
        reply.rewind()?;
        let text = std::io::read_to_string(reply)?;
        ensure!(!text.trim().is_empty(), "it was silent about a call that it must refuse");
        let is_refusal = serde_json::from_str::<Value>(&text).is_ok()
            && text.contains("\"deny\"")
            && text.contains(PROBE_RULE);
        ensure!(is_refusal, "it did not refuse a test call, and answered {}", one_line(&text, 200));
        Ok(took)
    }

    /// Whether the host really calls the hook shows only in a session that it has run since.
    fn latest_session(&mut self, found: &Installation) {
        let name = found.host.name();
        let title = found.host.title();
        let installed = fs::metadata(&found.file).and_then(|file| file.modified()).ok();
        let root = (found.scope == InstallScope::Project).then_some(&*self.places.project.root);
        let transcripts = found.host.transcripts(&self.places.home);
        match installed.and_then(|since| recordings::latest_session(&transcripts, since, root)) {
            None => self.note(name, format!("{title} has kept no transcript of a session here since the hooks were written"), "Start one, and run this again."),
            Some(session) if self.runtime.record(&session, Position(1)).is_ok_and(|record| record.is_some()) => {
                self.ok(name, format!("{title} called the hook in its latest session"));
            }
            Some(session) if self.runtime.record(&session, Position(1)).is_err() => {}
            Some(session) => self.fail(
                name,
                format!("{title} ran the session {} and never called the hook", one_line(&session, 60)),
                "Start it in the project's top folder, without options that skip hooks or settings, and see that it lists the hooks.",
            ),
        }
    }
}
