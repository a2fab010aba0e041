//! A short log of the agents' calls that could change any file, which tells whose change of a policy one is.
//!
//! It is written before and after such a call, and read only when a policy's files have changed.
//! It is a file of its own, so that it works for every session and while the ledger is out.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use snaffle_engine::{Call, Observation, Observed};
use snaffle_event::text::{distinct, fingerprint};
use snaffle_event::{Alteration, Decision, Effect, EffectKind, Exit, Trait, path};
use snaffle_ledger::{append_private, now};

use crate::{Folders, Project};

/// Past this size the log is started afresh, and its predecessor is kept.
const MAX_BYTES: u64 = 1 << 20;
/// Hosts end a command by then, so a later change is not the doing of a call without a result.
const MAX_RUNNING_MS: i64 = 10 * 60 * 1000;
/// No result is expected after this long.
const MAX_UNANSWERED_MS: i64 = 24 * 60 * 60 * 1000;
/// A file system's clock runs behind by up to a tick.
const CLOCK_TICK_MS: i64 = 10;
const MAX_FOLDERS: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Start(Start),
    End { call: u64, at: i64 },
    TurnEnd { agent: u64 },
}

#[derive(Serialize, Deserialize)]
struct Start {
    agent: u64,
    call: u64,
    at: i64,
    expires: i64,
    /// It is of a kind that replaces files which it does not name, as a checkout or a script does.
    replaces_files: bool,
    /// It only runs tests, builds or lints.
    only_checks: bool,
    /// A person was asked, and may have said no.
    was_asked: bool,
    is_background: bool,
    /// The folder whose policy was read before the call, and will be with its result.
    policy_home: String,
    repository: String,
    /// The other folders that it runs in.
    folders: Vec<String>,
}

struct Logged {
    start: Start,
    ended: Option<i64>,
    /// Its agent has gone on without its result.
    is_abandoned: bool,
}

/// The key of a call that has no result yet, and when it started.
pub(crate) type UnansweredCall = (u64, i64);

/// Who has changed a policy's files.
pub(crate) enum Changer {
    Agent,
    /// A person, unless one of these calls turns out to have been running.
    Person(Vec<UnansweredCall>),
}

pub(crate) struct CallLog {
    file: PathBuf,
}

fn agent_key(observation: &Observation) -> u64 {
    fingerprint([&observation.session, observation.agent.as_deref().unwrap_or_default()])
}

/// The same for a call and its result. `None` if the call cannot have changed a policy.
pub(crate) fn call_key(observation: &Observation) -> Option<u64> {
    let call = observation.call().filter(|call| may_change_policy(call))?;
    let id = fingerprint([call.id.as_deref().unwrap_or_default()]);
    Some(fingerprint([agent_key(observation), id, call.identity].map(u64::to_be_bytes)))
}

fn may_change_policy(call: &Call) -> bool {
    call.effects.iter().any(|effect| match effect.kind {
        // The policy says which of Snaffle's own commands an agent may run.
        EffectKind::Exec => !effect.is_read_only() && effect.program.as_deref() != Some("snaffle"),
        EffectKind::Mutate => call.undescribed,
        EffectKind::Write | EffectKind::Delete => {
            let may_be_policy = |file: &str| path::has_wildcard(file) || file.contains("/.snaffle");
            effect.guarded || effect.recursive || effect.path.as_deref().is_none_or(may_be_policy)
        }
        _ => false,
    })
}

fn replaces_files(effect: &Effect) -> bool {
    matches!(effect.alters, Some(Alteration::Checkout | Alteration::Stash | Alteration::Unstash))
        || (effect.script.is_some() && !effect.is(Trait::Inspection))
}

fn only_checks(effect: &Effect) -> bool {
    effect.is_read_only() || effect.is(Trait::Inspection)
}

fn is_background(call: &Call) -> bool {
    call.effects.iter().any(|effect| effect.exit == Exit::Background)
}

impl CallLog {
    pub(crate) fn of(folders: &Folders) -> Self {
        Self { file: folders.data.join("calls.log") }
    }

    /// Logs the event, if it starts or ends such a call.
    pub(crate) fn note(&self, observation: &Observation, decision: Decision, policy_home: &str) {
        // An event that had to wait for the ledger was logged when it was answered.
        if observation.given.is_some() {
            return;
        }
        let agent = agent_key(observation);
        let line = match (&observation.what, call_key(observation)) {
            (Observed::ToolCall(call), Some(key)) if decision != Decision::Deny => {
                let runs = call.effects.iter().filter(|effect| effect.kind == EffectKind::Exec);
                let folders = runs.filter_map(|effect| effect.path.as_deref());
                let elsewhere = folders.filter(|folder| !path::within(&observation.root, folder));
                Line::Start(Start {
                    agent,
                    call: key,
                    at: now(),
                    expires: observation.time.min(now()).saturating_add(MAX_RUNNING_MS),
                    replaces_files: call.effects.iter().any(replaces_files),
                    only_checks: call.effects.iter().all(only_checks),
                    was_asked: decision == Decision::Ask,
                    is_background: is_background(call),
                    policy_home: policy_home.to_owned(),
                    repository: observation.project().to_owned(),
                    folders: distinct(elsewhere, MAX_FOLDERS),
                })
            }
            (Observed::ToolResult(outcome), Some(call)) if !is_background(&outcome.call) => {
                Line::End { call, at: now() }
            }
            (Observed::Prompt { .. } | Observed::Stop { .. } | Observed::SessionEnd, _) => {
                Line::TurnEnd { agent }
            }
            _ => return,
        };
        if let Err(error) = self.append(&line) {
            tracing::warn!(%error, "the call is not logged");
        }
    }

    fn append(&self, line: &Line) -> io::Result<()> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        let mut file = append_private(&self.file)?;
        file.write_all(&bytes)?;
        if !matches!(line, Line::Start(_)) && file.metadata()?.len() > MAX_BYTES {
            fs::rename(&self.file, self.predecessor())?;
        }
        Ok(())
    }

    fn predecessor(&self) -> PathBuf {
        self.file.with_extension("old.log")
    }

    fn read(&self) -> Vec<Logged> {
        let files = [self.predecessor(), self.file.clone()];
        let text = files.map(|file| fs::read_to_string(file).unwrap_or_default()).concat();
        let mut calls: Vec<Logged> = Vec::new();
        let mut open: HashMap<u64, usize> = HashMap::new();
        // For each agent, the index in `calls` before which it has stopped waiting.
        let mut moved_on: HashMap<u64, usize> = HashMap::new();
        for line in text.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match line {
                Line::Start(start) => {
                    if let Some(earlier) = open.insert(start.call, calls.len()) {
                        calls[earlier].ended = Some(calls[earlier].start.at);
                    }
                    calls.push(Logged { start, ended: None, is_abandoned: false });
                }
                Line::End { call, at } => {
                    let Some(index) = open.remove(&call) else { continue };
                    calls[index].ended = Some(at);
                    let known = moved_on.entry(calls[index].start.agent).or_default();
                    *known = index.max(*known);
                }
                Line::TurnEnd { agent } => drop(moved_on.insert(agent, calls.len())),
            }
        }
        for (index, call) in calls.iter_mut().enumerate() {
            call.is_abandoned = !call.start.is_background
                && moved_on.get(&call.start.agent).is_some_and(|until| index < *until);
        }
        calls
    }

    /// Whether `call` is the latest start of a call with its key.
    pub(crate) fn is_latest(&self, (key, started): UnansweredCall) -> bool {
        let calls = self.read();
        let latest = calls.iter().rfind(|call| call.start.call == key);
        latest.is_none_or(|call| call.start.at == started)
    }

    /// Who changed the policy of `project`, or without one the user's, at the time `changed_at`.
    pub(crate) fn changer(&self, project: Option<&Project>, changed_at: i64) -> Changer {
        let mut open = Vec::new();
        for Logged { start, ended, is_abandoned } in self.read() {
            let is_near = match project {
                Some(project) => {
                    start.repository == project.repository
                        || start.folders.iter().any(|folder| path::within(&project.root, folder))
                }
                None => !start.only_checks,
            };
            // Where the policy was read with the call and with its result, the order is known without a clock.
            let was_read = project.is_none_or(|project| project.policy_home() == start.policy_home);
            if !is_near || (!was_read && changed_at < start.at - CLOCK_TICK_MS) {
                continue;
            }
            let is_running = !start.was_asked && !is_abandoned && changed_at <= start.expires;
            match ended {
                Some(end) if !was_read && changed_at <= end => return Changer::Agent,
                Some(_) => {}
                None if start.replaces_files && is_running => return Changer::Agent,
                None if !start.is_background && now() - start.at < MAX_UNANSWERED_MS => {
                    open.push((start.call, start.at));
                }
                None => {}
            }
        }
        Changer::Person(open)
    }
}
