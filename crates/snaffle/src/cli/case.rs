//! `snaffle case`.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde_json::json;
use snaffle::{Decision, Layer, Observation, Policy, Record, Runtime, example_steps};
use snaffle_data::{SourceFile, did_you_mean};
use snaffle_event::text::{counted, one_line};
use snaffle_evolution::proposals::yaml;
use snaffle_policy::{FileType, MAX_FILE_BYTES};

use super::files::{existing, write_linked};
use super::output::printable;
use super::{Outcome, Output, PolicyOptions, existing_path, recordings};

/// How many events of history a case starts with, and the longer ones to try if those do not show the fault.
const HISTORIES: [usize; 3] = [20, 100, 500];

#[derive(Args)]
#[command(after_help = "The test fails until the policy is mended.

Examples:
  snaffle case                                   The latest objection in this project was wrong
  snaffle case 4aa6 17 --rule release/apply      That rule was wrong about event 17 of a session")]
pub(super) struct Options {
    /// The session's id, or its start [default: any of this project's]
    session: Option<String>,
    /// The event's index, as `replay --json` and `diff` give it [default: the latest objection]
    index: Option<u64>,
    /// The rule that was wrong: it should have passed if it fired, and otherwise fired [default: the strictest that fired]
    #[arg(long, value_name = "ID")]
    rule: Option<String>,
    /// Take the session from this event file, transcript or folder, and not from the ledger
    #[arg(long, value_name = "PATH", value_parser = existing_path)]
    from: Vec<PathBuf>,
    #[command(flatten)]
    policy: PolicyOptions,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let files = options.policy.files()?;
    let policy = files.compile()?.policy;
    let ids = || policy.all_rules().map(|rule| rule.id.as_str());
    if let Some(id) = options.rule.as_ref().filter(|id| ids().all(|known| known != *id)) {
        bail!("there is no rule `{id}`{}", did_you_mean(id, ids()));
    }
    let history = options.find(&policy)?;
    let last = history.back().context(
        "no such objection or index is on record; `snaffle case --help` shows how to name an event",
    )?;
    let strictest = last.judgement.verdict.findings.iter().max_by_key(|finding| finding.decision);
    let id = options.rule.as_ref().or(strictest.map(|finding| &finding.rule));
    let id =
        id.context("no rule fired on that event; name the one that should have with --rule")?;
    let rule = policy.all_rules().find(|rule| rule.id == *id);
    let rule = rule.with_context(|| format!("`{id}` is not a rule of today's policy"))?;
    let list = if last.judgement.fired().any(|fired| fired == id) { "passes" } else { "fires" };

    // A rule that remembers gets a whole history. Cutting that to the fewest steps could drop what makes the verdict wrong.
    let has_memory = rule.uses.history || !rule.filter.situation.is_empty();
    let own = 1 + usize::from(last.observation.outcome().is_some());
    let observations: Vec<&Observation> =
        history.iter().map(|record| &*record.observation).collect();
    let case = |length: usize| {
        let steps = example_steps(&observations[observations.len().saturating_sub(length)..]);
        let lines: Vec<_> =
            steps.iter().map(|step| format!("- {}\n", yaml(step.clone()))).collect();
        let example =
            if lines.is_empty() { String::new() } else { format!("  - {}", lines.join("    ")) };
        (format!("rule: {}\n{list}:\n{example}", json!(id)), steps.len())
    };
    let mut lengths = HISTORIES.to_vec();
    if !has_memory {
        lengths.insert(0, own);
    }
    let cases = lengths.into_iter().map(case);
    let mut shown = None;
    for (text, steps) in cases.filter(|(text, _)| text.len() < MAX_FILE_BYTES as usize - 100) {
        let trial = Layer { tests: vec![SourceFile::new("(case)", &text)], ..Layer::default() };
        let run = files.clone().with_drafts(trial).test(|tested| tested == id)?;
        let mut places = run.failures.iter().flat_map(|failure| &failure.place);
        if places.any(|place| place.starts_with("(case)")) {
            shown = Some((text, steps, "It fails until the policy is mended"));
            break;
        }
        shown.get_or_insert((text, steps, "It already passes: the policy has changed, or the verdict rested on the state of the disk"));
    }
    let (text, steps, state) = shown.context("the event is too large for a test file")?;

    let folder = options.policy.project().policy_folder();
    let stem = id.replace(|c: char| !c.is_alphanumeric(), "-");
    let mut names = (1..).map(|number| format!("tests/{stem}-{number}.yaml"));
    let name = names.find(|name| existing(&folder.join(name)).is_none()).unwrap_or_default();
    let file = write_linked(&folder, &name, FileType::Test, &text)?;
    let action = one_line(&snaffle_evolution::action(&last.observation), 80);
    let steps = counted(steps as u64, "step");
    let summary = format!("Wrote {}, with {steps}: {id} {list} on `{action}`.", file.display());
    writeln!(out, "{}", printable(&summary))?;
    writeln!(out, "{state}. It holds text from the session, so read it before you commit it.")?;
    Ok(true)
}

impl Options {
    /// The chosen event's record, after those that led up to it.
    fn find(&self, policy: &Policy) -> Result<VecDeque<Record>> {
        let project = self.policy.project();
        let mut found = HashMap::new();
        let mut latest = String::new();
        let mut sessions: HashMap<String, (u64, VecDeque<Record>)> = HashMap::new();
        let mut visit = |record: Record| {
            let Record { observation, judgement, .. } = &record;
            let is_own = !self.from.is_empty() || observation.project() == project.repository;
            if !self.session.as_ref().map_or(is_own, |start| observation.session.starts_with(start))
            {
                return;
            }
            let (length, recent) = sessions.entry(observation.session.clone()).or_default();
            let is_chosen = match (self.index, &self.rule) {
                (Some(index), _) => index == *length,
                (None, Some(rule)) => judgement.fired().any(|fired| fired == rule),
                (None, None) => judgement.verdict.decision != Decision::Allow,
            };
            *length += 1;
            let session = observation.session.clone();
            recent.push_back(record);
            if recent.len() > HISTORIES[2] {
                recent.pop_front();
            }
            if is_chosen {
                found.insert(session.clone(), recent.clone());
                latest = session;
            }
        };
        if self.from.is_empty() {
            Runtime::open()?.records(|record| {
                visit(record);
                Ok::<_, snaffle::Error>(())
            })?;
        } else {
            let runtime = Runtime::builder().policy(policy.clone()).replaying().build();
            recordings::for_each_event(&self.from, std::time::UNIX_EPOCH, |event, _| {
                visit(runtime.try_handle(event, None)?.record);
                Ok(())
            })?
            .confirm()?;
        }
        if let Some(start) = &self.session {
            ensure!(!sessions.is_empty(), "no session starts with `{start}`");
            let count = sessions.len();
            let is_unique = count < 2 || sessions.contains_key(start);
            ensure!(is_unique, "{count} sessions start with `{start}`; give more of the id");
        }
        let exact = self.session.as_ref().filter(|id| sessions.contains_key(*id));
        Ok(found.remove(exact.unwrap_or(&latest)).unwrap_or_default())
    }
}
