//! `snaffle replay`.

use std::collections::HashMap;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;
use snaffle::{Event, HookPoint, Location, Policy, Project, Report, Runtime, Setup, Verdict};
use snaffle_event::Position;
use snaffle_event::text::counted;
use snaffle_evolution::{RecentViolation, RecordFilter, Tally};
use snaffle_hosts::{HOSTS, Host};
use snaffle_ledger::{digest, hex};

use super::installation::host_parser;
use super::recordings::{Skipped, Summary};
use super::{Outcome, Output, PolicyOptions, duration, existing_path, recordings, report};

const FINDINGS_KEPT: usize = 5;

#[derive(Args)]
#[command(after_help = "Examples:
  snaffle replay --since 7d        Last week's sessions of every coding agent on this machine
  snaffle replay --host codex      All of one agent's
  snaffle replay events.jsonl      A file of events, or a transcript")]
pub(super) struct Options {
    /// Event files, coding agents' transcripts, folders of them, or - for stdin
    #[arg(required_unless_present_any = ["host", "since"], value_name = "PATH", value_parser = existing_path)]
    paths: Vec<PathBuf>,
    /// Read the sessions that these coding agents keep on this machine
    #[arg(long, value_parser = host_parser(), value_delimiter = ',')]
    host: Vec<&'static dyn Host>,
    /// Leave out sessions that have not changed for this long, such as 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = duration)]
    since: Option<Duration>,
    /// Store the events and verdicts in the ledger. Events that it already holds are not stored twice
    #[arg(long)]
    record: bool,
    #[command(flatten)]
    policy: PolicyOptions,
    /// Print one line of JSON per event
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line {
    session: String,
    index: u64,
    #[serde(rename = "type")]
    hook: HookPoint,
    verdict: Verdict,
    /// Every line of JSON is an event's verdict, so the last one also says what was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<Skipped>,
}

struct Session {
    runtime: Rc<Runtime>,
    events: u64,
    /// A hash of the session's lines so far, by which the ledger knows an event that it already holds.
    hash: [u8; 32],
}

struct Replay<'a> {
    options: &'a Options,
    ledger: Option<Location>,
    own: Project,
    /// One for each `.snaffle/` in use, and one for none.
    runtimes: HashMap<Option<PathBuf>, Rc<Runtime>>,
    sessions: HashMap<String, Session>,
    tally: Tally,
    latest: Vec<RecentViolation>,
    repeats: u64,
    /// The latest line of JSON, which waits until it is known whether it is the last.
    unprinted: Option<Line>,
}

impl Options {
    /// Whether printing is all that it does, so that it can end when the reader has left.
    pub(super) fn only_streams(&self) -> bool {
        self.json && !self.record
    }

    fn sources(&self) -> Result<Vec<PathBuf>> {
        let hosts =
            if self.host.is_empty() && self.paths.is_empty() { &HOSTS[..] } else { &self.host };
        let home = std::env::home_dir().unwrap_or_default();
        let kept: Vec<_> = hosts.iter().map(|host| host.transcripts(&home)).collect();
        let sources: Vec<_> =
            self.paths.iter().chain(kept.iter().filter(|path| path.exists())).cloned().collect();
        let places =
            kept.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ");
        ensure!(
            !sources.is_empty(),
            "there are no sessions in {places}; `snaffle demo` needs none"
        );
        Ok(sources)
    }
}

pub(super) fn run(options: &Options, out: &mut dyn Output) -> Outcome {
    let mut replay = Replay::new(options)?;
    let out: &mut dyn Output = &mut BufWriter::new(out);
    let policy = options.policy.compile()?.policy;
    replay.add_runtime(replay.own.policy.clone(), policy.clone());
    let since =
        options.since.and_then(|span| SystemTime::now().checked_sub(span)).unwrap_or(UNIX_EPOCH);
    let read = recordings::for_each_event(&options.sources()?, since, |event, line| {
        replay.event(event, line, out)
    });
    if let Some(line) = replay.unprinted.take() {
        let skipped = read.as_ref().ok().map(|read| &read.skipped);
        let skipped = skipped.filter(|skipped| skipped.count > 0).cloned();
        out.json(&Line { skipped, ..line })?;
    }
    let read = read?;
    if !options.json {
        replay.summarise(&policy, &read, out)?;
    }
    out.flush()?;
    Ok(read.confirm()?)
}

impl<'a> Replay<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        Ok(Self {
            options,
            ledger: options.record.then(Setup::of_user).transpose()?.map(|setup| setup.ledger()),
            own: options.policy.project(),
            runtimes: HashMap::new(),
            sessions: HashMap::new(),
            tally: Tally::default(),
            latest: Vec::new(),
            repeats: 0,
            unprinted: None,
        })
    }

    fn event(&mut self, event: &Event, line: &[u8], out: &mut dyn Output) -> Result<()> {
        let session = match self.sessions.get_mut(&event.session) {
            Some(session) => session,
            None => {
                let session =
                    Session { runtime: self.runtime_for(event)?, events: 0, hash: [0; 32] };
                self.sessions.entry(event.session.clone()).or_insert(session)
            }
        };
        let hash = self.options.record.then(|| digest([&session.hash, line]));
        let decided =
            session.runtime.try_handle(event, hash.map(|hash| hex(&hash[..16])).as_deref())?;
        let record = decided.record;
        let index = session.events;
        session.events += 1;
        session.hash = hash.unwrap_or_default();
        if self.options.json {
            let hook = event.body.hook_point();
            let verdict = record.judgement.verdict;
            let line = Line { session: event.session.clone(), index, hook, verdict, skipped: None };
            if let Some(previous) = self.unprinted.replace(line) {
                out.json(&previous)?;
            }
        } else {
            self.repeats += u64::from(decided.is_repeat);
            self.tally.add_record(&record, Position::of_index(index), &RecordFilter::default());
            self.latest.splice(..0, RecentViolation::of(&record, Position::of_index(index)));
            self.latest.truncate(FINDINGS_KEPT);
        }
        Ok(())
    }

    /// The chosen or current project's policy applies. Without one, a session's own does, if it is on this machine.
    fn runtime_for(&mut self, first: &Event) -> Result<Rc<Runtime>> {
        let is_chosen = self.own.policy.is_some() || self.options.policy.project.is_some();
        let cwd = if is_chosen { None } else { first.cwd.as_deref() };
        let theirs = cwd.map(|cwd| Project::at(Path::new(cwd)));
        let project = theirs.as_ref().unwrap_or(&self.own);
        if let Some(runtime) = self.runtimes.get(&project.policy) {
            return Ok(runtime.clone());
        }
        let policy = self.options.policy.files_of(project)?.compile()?.policy;
        Ok(self.add_runtime(project.policy.clone(), policy))
    }

    fn add_runtime(&mut self, folder: Option<PathBuf>, policy: Policy) -> Rc<Runtime> {
        let mut builder = Runtime::builder().policy(policy).replaying();
        if let Some(ledger) = &self.ledger {
            builder = builder.ledger(ledger.clone());
        }
        let runtime = Rc::new(builder.build());
        self.runtimes.insert(folder, runtime.clone());
        runtime
    }

    fn summarise(self, policy: &Policy, read: &Summary, out: &mut dyn Output) -> io::Result<()> {
        let files = counted(read.files as u64, "file");
        writeln!(out, "Replayed {files} in {:.1} s.\n", read.elapsed.as_secs_f64())?;
        if read.skipped.count > 0 {
            writeln!(out, "Skipped {}, so later verdicts may differ.\n", read.skipped)?;
        }
        let report = Report::new(&self.tally, &RecordFilter::default(), policy);
        report::print(&Report { recent_violations: self.latest, ..report }, out)?;
        let Some(ledger) = &self.ledger else {
            let hint = "Add --record to keep it, or --json to see every verdict.";
            return writeln!(out, "\nNothing was stored. {hint}");
        };
        writeln!(out, "\nRecorded in {ledger}. See it with `snaffle report` or `snaffle serve`.")?;
        if self.repeats > 0 {
            let events = counted(self.repeats, "event");
            writeln!(out, "The ledger already held {events}, which keep their first verdicts.")?;
        }
        Ok(())
    }
}
