//! The [`Runtime`]: from an event to a stored verdict.

mod approvals;
mod builder;
mod fault;
#[cfg(feature = "hosts")]
mod hosts;
mod judge;
mod stop_checks;
mod store;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use approvals::{Approval, Request};
pub use builder::Builder;
use judge::Judge;
use snaffle_engine::{Cleaning, DueCheck, Observation, Record, State, Trial};
use snaffle_event::{Event, EventBody, Verdict};
use snaffle_evolution::Report;
use snaffle_ledger::{Order, Verification};
use store::Store;

use crate::{Error, Project};

/// Judges events, keeps each session's state, and records both. It can be shared between threads.
pub struct Runtime {
    judge: Judge,
    store: Mutex<Store>,
    observers: Vec<Observer>,
}

type Observer = Box<dyn Fn(&Record) + Send + Sync>;

/// An event that has been decided.
#[derive(Debug, Clone)]
pub struct Decided {
    /// The event and its verdict, as the ledger keeps them.
    pub record: Record,
    /// The ledger already held it, so this is the earlier verdict.
    pub is_repeat: bool,
}

/// A verdict, with what an adapter needs to carry it out.
#[derive(Debug, Clone, Default)]
pub struct Handled {
    /// The verdict.
    pub verdict: Verdict,
    /// How to clean an output that comes in several pieces.
    pub cleaning: Cleaning,
    /// For a result: the position of its call in the session, from 1.
    pub called_at: Option<u64>,
}

/// How an event would be judged.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// Its effects and verdict.
    pub record: Record,
    /// What became of each rule.
    pub trials: Vec<Trial>,
}

/// Why an event has no verdict yet.
#[derive(Debug, thiserror::Error)]
enum Undecided {
    #[error("checks have to run first")]
    Due(Vec<DueCheck>),
    #[error(transparent)]
    Failed(#[from] Error),
}

/// A panic in one event must not take later ones down. The session that it hit is loaded afresh.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runtime {
    /// A runtime like the hook's: the user's and each project's policy, and the user's ledger.
    pub fn open() -> Result<Self, Error> {
        let folders = crate::Folders::of_user()?;
        Ok(Self::builder().ledger(folders.ledger()).policy_files(folders).build())
    }

    /// Starts from the built-in policy, with state in memory and nothing recorded.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Judges `event`. If Snaffle itself fails, the verdict says so, and refuses what it could not check.
    pub fn handle(&self, event: &Event) -> Verdict {
        self.judge(event, None).verdict
    }

    /// As [`handle`](Self::handle). If the ledger holds an event of this session with the key `once`, gives its verdict.
    pub fn judge(&self, event: &Event, once: Option<&str>) -> Handled {
        let judge = || match self.try_handle(event, once) {
            Err(error @ Error::Ledger { .. }) => self.judge.without_ledger(event, &error),
            result => result.map(|decided| decided.record),
        };
        match Error::catching(judge).flatten() {
            Ok(Record { observation, judgement, .. }) => Handled {
                verdict: judgement.verdict,
                cleaning: judgement.cleaning,
                called_at: observation.outcome().map(|outcome| outcome.called_at),
            },
            Err(error) => fault::unjudged(event, &error),
        }
    }

    /// Judges `event`, or says why it could not be judged and stored.
    ///
    /// An event whose `once` key the session's ledger already holds is not recorded again.
    pub fn try_handle(&self, event: &Event, once: Option<&str>) -> Result<Decided, Error> {
        let _span =
            tracing::debug_span!("event", session = event.session, hook = %event.body.hook_point())
                .entered();
        let (mut may_check, mut from_checks) = (true, Verdict::default());
        let mut decided = loop {
            let decide = |state: &mut Arc<State>, notices| {
                let observed = self.judge.observe(event, state)?;
                match may_check.then(|| self.judge.due_checks(&observed, state)) {
                    Some(due) if !due.is_empty() => Err(Undecided::Due(due)),
                    _ => Ok(self.judge.decide(observed, state, notices, None)),
                }
            };
            // The lock is given up before any check runs.
            let result =
                lock(&self.store).process(&event.session, event.agent.as_deref(), once, decide);
            match result {
                Ok(decided) => break decided,
                Err(Undecided::Failed(error)) => return Err(error),
                Err(Undecided::Due(due)) => {
                    (may_check, from_checks) = (false, self.run_checks(event, &due)?)
                }
            }
        };
        let verdict = &mut decided.record.judgement.verdict;
        from_checks.context.iter().for_each(|context| verdict.add_context(context));
        verdict.notices.extend(from_checks.notices);
        self.announce(&decided);
        clean_output(event, &mut decided.record);
        tracing::debug!(decision = %decided.record.judgement.verdict.decision, "decided");
        Ok(decided)
    }

    /// No lock is held, so an observer may use the runtime.
    fn announce(&self, decided: &Decided) {
        for observer in self.observers.iter().filter(|_| !decided.is_repeat) {
            if let Err(error) = Error::catching(|| observer(&decided.record)) {
                tracing::error!(%error, "an observer failed");
            }
        }
    }

    /// Judges `event` as the first of a new session, and says what became of each rule. Nothing is kept.
    pub fn explain(&self, event: &Event) -> Result<Explanation, Error> {
        self.judge.explain(event, &mut Arc::default())
    }

    /// Judges `event` in its session, and says what became of each rule.
    pub(crate) fn handle_explained(&self, event: &Event) -> Result<Explanation, Error> {
        let mut trials = Vec::new();
        let decided = lock(&self.store).process(
            &event.session,
            event.agent.as_deref(),
            None,
            |state, _| {
                let explanation = self.judge.explain(event, state)?;
                trials = explanation.trials;
                Ok::<_, Error>(explanation.record)
            },
        )?;
        Ok(Explanation { record: decided.record, trials })
    }

    /// Judges a stored observation again, with the facts that were known at the time.
    pub fn rejudge(&self, observation: &Observation) -> Result<Record, Error> {
        let project = Project {
            root: observation.root.clone(),
            repository: observation.project().to_owned(),
            policy: None,
        };
        let decided = lock(&self.store).process(
            &observation.session,
            observation.agent.as_deref(),
            None,
            |state, notices| {
                Ok::<_, Error>(self.judge.decide(
                    (observation.clone(), self.judge.policy_of(&project)),
                    state,
                    notices,
                    None,
                ))
            },
        )?;
        Ok(decided.record)
    }

    /// Visits the ledger's records, the oldest first, until `visit` fails.
    pub fn records<E: From<Error>>(
        &self,
        visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        self.scan(Order::ByArrival, visit)
    }

    /// The record at `position`, from 1, in `session`.
    pub fn record(&self, session: &str, position: u64) -> Result<Option<Record>, Error> {
        let mut found = None;
        self.scan(Order::Within(session, position, position), |record| {
            found = Some(record);
            Ok::<_, Error>(())
        })?;
        Ok(found)
    }

    fn scan<E: From<Error>>(
        &self,
        order: Order,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        lock(&self.store).read(|ledger| {
            ledger.scan(order, &mut |link| {
                if result.is_ok() {
                    let damaged = |_| {
                        Error::Damaged { session: link.session.to_owned(), position: link.position }
                            .into()
                    };
                    result =
                        serde_json::from_slice(link.body).map_err(damaged).and_then(&mut visit);
                }
            })
        })?;
        result
    }

    /// The health report on all events, with names and bindings from the policy of the project at `folder`.
    pub fn report(&self, folder: &Path) -> Result<Report, Error> {
        let in_force = self.judge.policy_of(&Project::at(folder));
        lock(&self.store).report(in_force.policy.engine.policy())
    }

    /// As [`report`](Self::report), on the events of one job. It needs a ledger.
    pub fn report_on_trace(&self, folder: &Path, trace: &str) -> Result<Report, Error> {
        let in_force = self.judge.policy_of(&Project::at(folder));
        lock(&self.store)
            .read(|ledger| Report::of_trace(ledger, in_force.policy.engine.policy(), trace))
    }

    /// Compiles and caches the policy of the project at `folder` now, and not at its first event.
    pub fn load_policy(&self, folder: &Path) {
        self.judge.policy_of(&Project::at(folder));
    }

    /// Fails unless the ledger can be opened and locked for writing.
    pub fn probe_ledger(&self) -> Result<(), Error> {
        lock(&self.store).peek("", |_| ())
    }

    /// Recomputes the ledger's hash chains.
    pub fn verify(&self) -> Result<Verification, Error> {
        lock(&self.store).read(|ledger| snaffle_ledger::verify(ledger))
    }
}

/// The cleaned output joins the verdict only after it is stored, since the ledger keeps no whole outputs.
fn clean_output(event: &Event, record: &mut Record) {
    let mut cleaning = record.judgement.cleaning;
    if let EventBody::ToolResult { output, .. } = &event.body
        && cleaning != Cleaning::default()
    {
        record.judgement.verdict.output = Some(cleaning.apply(output));
    }
}
