//! Reports and records. Each question has a connection of its own, so none holds up an event.

use std::cmp::Reverse;
use std::path::Path;

use snaffle_engine::Record;
use snaffle_event::HookPoint;
use snaffle_evolution::{Archive, Figure, Metric, Report, Scope, Tally};
use snaffle_ledger::{Location, Order};

use crate::filter::given;
use crate::store::OpenLedger;
use crate::{Error, Filter, Project, Runtime};

impl Runtime {
    /// Asks the ledger something.
    pub fn archive<T>(
        &self,
        question: impl FnOnce(Archive) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        self.open_ledger()?.read(|ledger| question(Archive(ledger)))
    }

    /// A connection of its own, so that a long question holds up no event.
    pub(crate) fn open_ledger(&self) -> Result<OpenLedger, Error> {
        let location = self.location()?;
        self.record_waiting();
        OpenLedger::at(location)
    }

    pub(crate) fn location(&self) -> Result<&Location, Error> {
        self.backend.local()?;
        self.ledger.as_ref().ok_or(Error::NoLedger)
    }

    /// The health report on all events, with names and bindings from the policy of the project at `folder`.
    pub fn report(&self, folder: &Path) -> Result<Report, Error> {
        self.report_on(folder, &Filter::default())
    }

    /// As [`report`](Self::report), on the events that `filter` admits. Any but the default needs a ledger.
    pub fn report_on(&self, folder: &Path, filter: &Filter) -> Result<Report, Error> {
        let (scope, trace) = (filter.scope()?, given(&filter.trace));
        self.with_policy(&self.project_of(folder, &scope), |policy| match trace {
            Some(trace) => self.archive(|archive| archive.report_on_trace(trace, &scope, policy)),
            None if self.ledger.is_none() && scope == Scope::default() => {
                Ok(Report::new(&self.tally()?, &scope, policy))
            }
            None => self.archive(|archive| archive.report(&scope, policy)),
        })
    }

    /// The counters of all events.
    pub fn tally(&self) -> Result<Tally, Error> {
        if let Some(memory) = self.store("")?.memory() {
            return Ok(memory.tally.clone());
        }
        self.archive(|archive| archive.tally(&Scope::default()))
    }

    /// The project whose policy a report uses: the one that it is about, if that is on this machine.
    pub fn project_of(&self, folder: &Path, scope: &Scope) -> Project {
        Project::at(
            scope
                .project
                .as_deref()
                .map(Path::new)
                .filter(|project| project.is_dir())
                .unwrap_or(folder),
        )
    }

    /// Visits the ledger's records, the oldest first, until `visit` fails.
    pub fn records<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        self.archive(|archive| {
            archive.0.scan(Order::ByArrival, &mut |link| {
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

    /// The record at `position`, from 1, in `session`.
    pub fn record(&self, session: &str, position: u64) -> Result<Option<Record>, Error> {
        let mut store = self.store(session)?;
        let found = store.read(|ledger| Archive(ledger).session(session, position, position))?;
        Ok(found.into_iter().next().map(|stored| stored.record))
    }

    /// Fails unless events can be recorded, which it proves with a write. Gives where.
    pub fn probe(&self) -> Result<String, Error> {
        self.backend.probe(self)
    }

    /// The session that an agent last began, called a tool in or stopped in, in the project at `folder`.
    pub fn latest_session(&self, folder: &Path) -> Result<Option<String>, Error> {
        let scope = Scope { project: Some(Project::at(folder).repository), ..Scope::default() };
        let signs = [
            (Metric::Sessions, ""),
            (Metric::Events, HookPoint::ToolCall.name()),
            (Metric::Events, HookPoint::Stop.name()),
        ];
        let signs = Figure(signs.map(|(metric, key)| (metric, key.to_owned())).into());
        self.archive(|archive| {
            // Records are listed as they arrived, and a replay brings old ones late.
            let mut first_day = None;
            archive.0.counts(&scope, &mut |count| {
                if count.metric == Metric::Events.name() && count.key != HookPoint::Approval.name()
                {
                    first_day = first_day.max(Some(count.day));
                }
            })?;
            for scope in [&Scope { first_day, ..scope.clone() }, &scope] {
                let mut latest = archive.behind(&signs, scope, u64::MAX, 32)?;
                latest.sort_by_key(|stored| Reverse(stored.record.observation.time));
                for session in latest.iter().map(|stored| &stored.record.observation.session) {
                    if !archive.state(session)?.awaits_agent() {
                        return Ok(Some(session.clone()));
                    }
                }
            }
            Ok(None)
        })
    }
}
