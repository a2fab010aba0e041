//! `snaffle run`: drives a goal to its closure with any agent command.

mod agent;
mod progress;
mod prompt;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use agent::{Agent, Answer, Watchdogs};
pub(super) use agent::{TetherOptions, tether};
use anyhow::{Context, Result, ensure};
use clap::Args;
use progress::{Caps, Progress, Step, StepResult};
use serde_json::json;
use snaffle::plans::{self, PlanFormat};
use snaffle::{Audit, By, Error, Event, EventBody, Folders, Observed, Runtime};
use snaffle_engine::secrets::{Secrets, Sensitivity};
use snaffle_event::text::{counted, fingerprint};
use snaffle_event::{FileKind, FileKinds};

use super::output::{BOLD, DIM, printable};
use super::{Outcome, Output, Person, PolicyOptions, current_project};

const RECORD: &str = "run_progress";

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle run 'Add tax to the cart' --check 'make test' -- claude -p --permission-mode acceptEdits
  snaffle run 'Add tax to the cart' -- gemini -p {prompt}

The agent gets its prompt on stdin, or in place of an argument `{prompt}`. Run the same goal again to resume it.")]
pub(super) struct Options {
    /// What is to be reached
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    goal: String,
    /// A command that must pass, besides the plan's gates [default: the policy's `checks`]
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// Another agent for the audits, as a command line
    #[arg(long, value_name = "COMMAND")]
    auditor: Option<String>,
    #[command(flatten)]
    caps: Caps,
    #[command(flatten)]
    watchdogs: Watchdogs,
    /// Start afresh, even if a run of this goal was cut short
    #[arg(long)]
    restart: bool,
    /// Print a line of JSON for each step
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    person: Person,
    /// The agent, and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    agent: Vec<String>,
}

struct Run<'a> {
    options: &'a Options,
    runtime: Runtime,
    by: By,
    root: PathBuf,
    /// The session that holds its records.
    session: String,
    /// Where each step's prompt and output are kept.
    logs: PathBuf,
    secrets: Secrets,
    file_kinds: FileKinds,
    auditor: Vec<String>,
    checks: Vec<String>,
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let run = Run::new(options)?;
    let lock = File::create(run.logs.join("lock"))?;
    ensure!(lock.try_lock().is_ok(), "a run of this goal is already under way");
    let mut progress = match run.recorded()? {
        Some(progress) if !options.restart => progress.resumed(),
        _ => Progress::default(),
    };
    while progress.end.is_none() {
        if progress.step == Step::Plan && progress.plan.is_none() {
            progress.plan = Some(super::plan::dated(&run.root, "docs/plans", &options.goal, ".md"));
        }
        let Progress { step, plans, rounds, .. } = progress;
        let started = Instant::now();
        let number = run.record(&progress)?;
        if !options.json {
            let has_round = progress.plan.is_some() && step != Step::Plan;
            let round = if has_round { &format!(" (plan {plans}, round {rounds})") } else { "" };
            writeln!(out, "{BOLD}{step}{BOLD:#}{round}")?;
        }
        let found = run.take(&mut progress, run.logs.join(format!("{number}-{step}")))?;
        show(step, &found, started.elapsed().as_secs(), options.json, out)?;
        progress.advance(found, options.caps);
    }
    run.record(&progress)?;
    let why = progress.end.and_then(Result::err);
    match &why {
        _ if options.json => {
            let end = json!({ "reached": why.is_none(), "why": why, "remaining": progress.remaining, "logs": run.logs });
            out.json(&end)?
        }
        None => {
            writeln!(out, "The goal is reached, after {}.", counted(progress.plans.into(), "plan"))?
        }
        Some(why) => writeln!(
            out,
            "The goal is not reached: {}.\nThe agents' output is in {}. Run this again to go on, or with --restart to begin afresh.",
            printable(why),
            run.logs.display()
        )?,
    }
    Ok(why.is_none())
}

fn show(
    step: Step,
    found: &StepResult,
    seconds: u64,
    as_json: bool,
    out: &mut dyn Output,
) -> io::Result<()> {
    let (result, details) = match found {
        StepResult::Fine => ("done", &[][..]),
        StepResult::Wanting(remaining) => ("work remains", &remaining[..]),
        StepResult::Unusable(why) => ("of no use", std::slice::from_ref(why)),
    };
    if as_json {
        let line =
            json!({ "step": step, "result": result, "details": details, "seconds": seconds });
        return out.json(&line);
    }
    writeln!(out, "  {result} {DIM}after {seconds} s{DIM:#}")?;
    details.iter().try_for_each(|detail| writeln!(out, "  - {}", printable(detail)))
}

impl<'a> Run<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        let root = current_project().root;
        let session = plans::own_session("run", &format!("{root} {}", options.goal));
        let id = session.rsplit(':').next().unwrap_or_default();
        let logs = Folders::of_user()?.data.join("runs").join(id);
        let policy = PolicyOptions::default().compile()?.policy;
        let goal = policy.secrets.redact(&options.goal, Sensitivity::Likely);
        snaffle_ledger::write_private(&logs.join("goal"), goal.as_bytes())
            .with_context(|| format!("{} cannot be written", logs.display()))?;
        let auditor = options.auditor.as_deref().map_or(Some(options.agent.clone()), shlex::split);
        let auditor = auditor
            .filter(|words| !words.is_empty())
            .context("--auditor is empty, or has a quote that is never closed")?;
        let mut checks = options.checks.clone();
        if checks.is_empty() {
            checks.extend(policy.checks.into_iter().map(|check| check.run));
        }
        Ok(Self {
            options,
            runtime: Runtime::open()?,
            by: options.person.by()?,
            root: root.into(),
            session,
            logs,
            auditor,
            checks,
            secrets: policy.secrets,
            file_kinds: (*policy.catalog.file_kinds).clone(),
        })
    }

    fn recorded(&self) -> Result<Option<Progress>> {
        let records = match self.runtime.records_of(&self.session) {
            Err(Error::NoSession(_)) => return Ok(None),
            records => records?,
        };
        let last = records.iter().rev().find_map(|stored| match &stored.record.observation.what {
            Observed::Custom { name, payload } if name == RECORD => Some(payload.clone()),
            _ => None,
        });
        let progress = last.map(serde_json::from_value).transpose();
        progress.context("the run's record cannot be read; give --restart")
    }

    /// Gives a number that no earlier step of this goal has had.
    fn record(&self, progress: &Progress) -> Result<i64> {
        let body = EventBody::Custom { name: RECORD.into(), payload: json!(progress) };
        let cwd = Some(self.root.to_string_lossy().into_owned());
        let event = Event { cwd, ..Event::new(&self.session, body) };
        Ok(self.runtime.try_handle(&event, None)?.record.observation.time)
    }

    fn take(&self, progress: &mut Progress, log: PathBuf) -> Result<StepResult> {
        let plan = progress.plan.clone();
        match (progress.step, plan.as_deref()) {
            (Step::Check, plan) => self.check(plan, &progress.evidence),
            (Step::Audit, _) => self.audit(progress, log),
            // An audit would be wasted on a plan that itself says that it is not done.
            (Step::ClosureAudit, Some(plan)) => match self.obstacles(plan)? {
                obstacles if obstacles.is_empty() => self.audit(progress, log),
                obstacles => Ok(StepResult::Wanting(obstacles)),
            },
            (Step::Plan, Some(plan)) => {
                fs::create_dir_all(plan.parent().unwrap_or(&self.root))?;
                match self.ask(&self.options.agent, progress, log)? {
                    Ok(_) => self.accept(plan),
                    Err(why) => Ok(StepResult::Unusable(why)),
                }
            }
            _ => match self.ask(&self.options.agent, progress, log)? {
                Ok(_) => Ok(StepResult::Fine),
                Err(why) => Ok(StepResult::Unusable(why)),
            },
        }
    }

    fn ask(&self, command: &[String], progress: &Progress, log: PathBuf) -> Result<Answer> {
        let variables = [
            ("SNAFFLE_STEP", progress.step.name().into()),
            ("SNAFFLE_PLAN", progress.plan.clone().unwrap_or_default().into()),
        ];
        let Self { root, secrets, options, .. } = self;
        let agent = Agent { command, root, variables, log, secrets, watchdogs: options.watchdogs };
        agent.run(&prompt::of(progress, &options.goal), || self.files(|_| true))
    }

    /// An auditor that changes the work has become one of its authors, so its word does not count.
    fn audit(&self, progress: &mut Progress, log: PathBuf) -> Result<StepResult> {
        let work = || self.files(|kind| kind.is_code() || kind == FileKind::Config);
        let before = work();
        Ok(match self.ask(&self.auditor, progress, log)? {
            Err(why) => StepResult::Unusable(why),
            Ok(_) if work() != before => {
                StepResult::Unusable("the auditor changed the project's code".into())
            }
            Ok(output) => {
                let evidence = prompt::tagged(&output, "EVIDENCE");
                progress.evidence = evidence.unwrap_or("The audit's result was clean.").to_owned();
                prompt::verdict(&output)
            }
        })
    }

    /// Attests a new plan, if it can be worked from.
    fn accept(&self, file: &Path) -> Result<StepResult> {
        let report = match plans::read(file) {
            Ok(plan) => plan.check(),
            Err(error) => return Ok(StepResult::Unusable(error.to_string())),
        };
        Ok(match report.problems.first() {
            Some(problem) => StepResult::Unusable(format!("the plan is at fault, at {problem}")),
            None if report.open == 0 || report.format == PlanFormat::Unrecognised => {
                StepResult::Unusable("the plan has no open box".into())
            }
            None => self.runtime.attest_plan(file, self.by.clone()).map(|()| StepResult::Fine)?,
        })
    }

    fn obstacles(&self, file: &Path) -> Result<Vec<String>> {
        match plans::read(file) {
            Ok(plan) => Ok(self.runtime.plan_obstacles(file, &plan)?),
            Err(error) => Ok(vec![error.to_string()]),
        }
    }

    fn check(&self, plan: Option<&Path>, evidence: &str) -> Result<StepResult> {
        let limit = self.options.watchdogs.timeout;
        let written = plan.and_then(|file| plans::read(file).ok());
        let gates = written.map(|plan| plan.commands()).unwrap_or_default();
        let own = self.checks.iter().filter(|check| !gates.contains(check));
        let failure = |check: &String| self.runtime.run_check(check, &self.root, limit).err();
        let mut remaining: Vec<_> = own.filter_map(failure).collect();
        if let Some(file) = plan
            && remaining.is_empty()
        {
            let auditor = snaffle_event::path::name(&self.auditor[0]);
            let by = format!("{auditor}, in a fresh process of `snaffle run`");
            let audit =
                Audit { by, passed: true, evidence: evidence.to_owned(), ..Audit::default() };
            remaining =
                self.runtime.close_plan(file, Some(audit), self.by.clone(), limit, &mut |_| ())?;
        }
        Ok(if remaining.is_empty() { StepResult::Fine } else { StepResult::Wanting(remaining) })
    }

    /// A fingerprint of the names, sizes and times of the project's files, apart from build output and hidden folders.
    fn files(&self, is_wanted: impl Fn(FileKind) -> bool) -> u64 {
        let kind = |path: &Path| {
            let relative = path.strip_prefix(&self.root).unwrap_or(path);
            self.file_kinds.of(&relative.to_string_lossy().replace('\\', "/"))
        };
        let is_own = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || (kind(entry.path()) != FileKind::Generated
                    && !entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        let walk = walkdir::WalkDir::new(&self.root).sort_by_file_name();
        let entries = walk.into_iter().filter_entry(is_own).flatten();
        let files =
            entries.filter(|entry| entry.file_type().is_file() && is_wanted(kind(entry.path())));
        fingerprint(files.filter_map(|entry| {
            let data = entry.metadata().ok()?;
            Some(format!("{:?} {:?}", entry.path(), (data.len(), data.modified().ok())))
        }))
    }
}
