//! `snaffle replay`.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use snaffle::{Error, Event, Folders, HookPoint, Policy, Project, Report, Runtime, Verdict};
use snaffle_event::text::counted;
use snaffle_evolution::{RecentViolation, Tally};
use snaffle_ledger::{digest, hex};

use super::output::{self, printable};
use super::{Outcome, PolicyOptions, existing_path, lines, report};

/// Work that is over sooner needs no progress bar.
const QUIET_START: Duration = Duration::from_millis(300);
const BAD_LINES_SHOWN: u64 = 20;
const FINDINGS_KEPT: usize = 5;

#[derive(Args)]
pub(super) struct Options {
    /// Files with one JSON event per line, folders of them, or - for stdin
    #[arg(required = true, value_name = "PATH", value_parser = existing_path)]
    paths: Vec<PathBuf>,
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
struct Line<'a> {
    session: &'a str,
    index: u64,
    #[serde(rename = "type")]
    hook: HookPoint,
    verdict: &'a Verdict,
}

struct Session {
    runtime: Rc<Runtime>,
    events: u64,
    /// A hash of the session's lines so far, by which the ledger knows an event that it already holds.
    hash: [u8; 32],
}

struct Replay<'a> {
    options: &'a Options,
    folders: Folders,
    own: Project,
    /// One for each `.snaffle/` in use, and one for none.
    runtimes: HashMap<Option<PathBuf>, Rc<Runtime>>,
    sessions: HashMap<String, Session>,
    tally: Tally,
    latest: Vec<RecentViolation>,
    repeats: u64,
}

pub(super) fn run(options: &Options, out: &mut dyn Write) -> Outcome {
    let policy = options.policy.compile()?.policy;
    let files = lines::event_files(&options.paths)?;
    let size = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {eta:>4} {wide_msg}")?;
    let progress =
        ProgressBar::with_draw_target(Some(size), ProgressDrawTarget::hidden()).with_style(style);
    let mut show_at = Some(Instant::now() + QUIET_START);
    let mut replay = Replay::new(options)?;
    let mut out = BufWriter::new(out);
    let mut bad_lines = 0;
    for file in &files {
        progress.set_message(printable(&file.file_name().unwrap_or_default().to_string_lossy()));
        lines::for_each_line(file, |number, line| {
            progress.inc(line.len() as u64);
            if show_at.take_if(|at| *at < Instant::now()).is_some() {
                progress.set_draw_target(ProgressDrawTarget::stderr());
            }
            if let Some(problem) = replay.line(line, &mut out)? {
                bad_lines += 1;
                if bad_lines <= BAD_LINES_SHOWN {
                    progress.suspend(|| {
                        writeln!(
                            io::stderr(),
                            "{}",
                            printable(&format!("{}:{number}: {problem}", file.display()))
                        )
                    })?;
                }
            }
            Ok(())
        })?;
    }
    progress.finish_and_clear();
    if !options.json {
        replay.summarise(&policy, files.len(), progress.elapsed(), &mut out)?;
    }
    out.flush()?;
    if bad_lines > 0 {
        writeln!(
            io::stderr(),
            "snaffle: skipped {} that could not be read",
            counted(bad_lines, "line")
        )?;
    }
    Ok(bad_lines == 0)
}

impl<'a> Replay<'a> {
    fn new(options: &'a Options) -> Result<Self> {
        Ok(Self {
            options,
            folders: Folders::of_user()?,
            own: options.policy.project(),
            runtimes: HashMap::new(),
            sessions: HashMap::new(),
            tally: Tally::default(),
            latest: Vec::new(),
            repeats: 0,
        })
    }

    /// Judges one line. If it is not a valid event, says why.
    fn line(&mut self, line: &[u8], out: &mut dyn Write) -> Result<Option<String>> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Ok(None);
        }
        let event = match Event::from_json(line) {
            Ok(event) => event,
            Err(error) => return Ok(Some(error.to_string())),
        };
        let session = match self.sessions.get_mut(&event.session) {
            Some(session) => session,
            None => {
                let session =
                    Session { runtime: self.runtime_for(&event)?, events: 0, hash: [0; 32] };
                self.sessions.entry(event.session.clone()).or_insert(session)
            }
        };
        let hash = self.options.record.then(|| digest([&session.hash, line]));
        let decided = match session
            .runtime
            .try_handle(&event, hash.map(|hash| hex(&hash[..16])).as_deref())
        {
            Err(Error::Input(error)) => return Ok(Some(error.to_string())),
            decided => decided?,
        };
        let (record, index) = (&decided.record, session.events);
        session.events += 1;
        session.hash = hash.unwrap_or_default();
        if self.options.json {
            let line = Line {
                session: &event.session,
                index,
                hook: event.body.hook_point(),
                verdict: &record.judgement.verdict,
            };
            output::json(out, &line)?;
        } else {
            self.repeats += u64::from(decided.is_repeat);
            self.tally.extend(snaffle_evolution::counts(record, index == 0));
            self.latest.splice(..0, RecentViolation::of(record));
            self.latest.truncate(FINDINGS_KEPT);
        }
        Ok(None)
    }

    /// The chosen or current project's policy applies. Without one, a session's own does, if it is on this machine.
    fn runtime_for(&mut self, first: &Event) -> Result<Rc<Runtime>> {
        let is_chosen = self.own.policy.is_some() || self.options.policy.project.is_some();
        let theirs =
            first.cwd.as_deref().filter(|_| !is_chosen).map(|cwd| Project::at(Path::new(cwd)));
        let project = theirs.as_ref().unwrap_or(&self.own);
        if let Some(runtime) = self.runtimes.get(&project.policy) {
            return Ok(runtime.clone());
        }
        let policy =
            snaffle::compile_policy(&self.folders, project, self.options.policy.trust)?.policy;
        let builder = Runtime::builder().policy(policy).replaying();
        let runtime = Rc::new(
            if self.options.record { builder.ledger(self.folders.ledger()) } else { builder }
                .build(),
        );
        self.runtimes.insert(project.policy.clone(), runtime.clone());
        Ok(runtime)
    }

    fn summarise(
        self,
        policy: &Policy,
        files: usize,
        elapsed: Duration,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        writeln!(
            out,
            "Replayed {} in {:.1} s.\n",
            counted(files as u64, "file"),
            elapsed.as_secs_f64()
        )?;
        report::print(
            &Report { recent_violations: self.latest, ..Report::new(&self.tally, policy) },
            out,
        )?;
        if !self.options.record {
            return writeln!(
                out,
                "\nNothing was stored. Add --record to keep it, or --json to see every verdict."
            );
        }
        writeln!(
            out,
            "\nRecorded in {}. See it with `snaffle report` or `snaffle serve`.",
            self.folders.ledger().display()
        )?;
        if self.repeats > 0 {
            writeln!(
                out,
                "The ledger already held {}, which keep their first verdicts.",
                counted(self.repeats, "event")
            )?;
        }
        Ok(())
    }
}
