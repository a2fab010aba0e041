//! Reads the records. Each question has a connection of its own, so none holds up an event.

use std::cmp::Reverse;
use std::path::Path;

use snaffle_engine::Record;
use snaffle_event::{HookPoint, Position};
use snaffle_evolution::{Archive, Figure, Metric, RecordFilter};
use snaffle_ledger::{Location, ScanOrder};

use crate::store::OpenLedger;
use crate::{Error, Project, Runtime};

impl Runtime {
    /// Asks the ledger something.
    pub fn archive<T>(
        &self,
        question: impl FnOnce(Archive) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        self.open_ledger()?.read(|ledger| question(Archive { ledger }))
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

    /// Visits the ledger's records, the oldest first, until `visit` fails.
    pub fn records<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut result = Ok(());
        self.archive(|archive| {
            archive.ledger.scan(ScanOrder::ByArrival, &mut |link| {
                if result.is_ok() {
                    let session = link.session.to_owned();
                    result = match serde_json::from_slice(link.body) {
                        Ok(record) => visit(record),
                        Err(_) => Err(Error::Damaged { session, position: link.position }.into()),
                    };
                }
            })
        })?;
        result
    }

    /// The record at `position`, from 1, in `session`.
    pub fn record(&self, session: &str, position: Position) -> Result<Option<Record>, Error> {
        let mut store = self.store(session)?;
        let found =
            store.read(|ledger| Archive { ledger }.session(session, position.0, position.0))?;
        Ok(found.into_iter().next().map(|stored| stored.record))
    }

    /// Fails unless events can be recorded, which it proves with a write. Gives where.
    pub fn probe(&self) -> Result<String, Error> {
        self.backend.probe(self)
    }

    /// The session that an agent last began, called a tool in or stopped in, in the project at `folder`.
    pub fn latest_session(&self, folder: &Path) -> Result<Option<String>, Error> {
        let scope = RecordFilter {
            project: Some(Project::at(folder).repository),
            ..RecordFilter::default()
        };
        let counters = vec![
            (Metric::Sessions, String::new()),
            (Metric::Events, HookPoint::ToolCall.to_string()),
            (Metric::Events, HookPoint::Stop.to_string()),
        ];
        let activity = Figure { counters };
        self.archive(|archive| {
            // Records are listed as they arrived, and a replay stores old ones late, so the latest day is searched first.
            let mut first_day = None;
            archive.ledger.counts(&scope, &mut |count| {
                if count.metric == Metric::Events.name() && count.key != HookPoint::Approval.name()
                {
                    first_day = first_day.max(Some(count.day));
                }
            })?;
            for scope in [&RecordFilter { first_day, ..scope.clone() }, &scope] {
                let mut latest = archive.latest(&activity, scope, 32)?;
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
