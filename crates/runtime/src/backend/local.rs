//! Judges in this process, and records in a ledger or in memory.

use std::sync::Mutex;

use snaffle_engine::{Answer, Directive, Observed, Order, REQUEST_LIFE, TaskState};
use snaffle_event::Event;
use snaffle_event::text::fingerprint;
use snaffle_evolution::{Archive, Figure, Metric, RecordFilter, Stored};
use snaffle_ledger::{Ledger, Location, now};

use super::Backend;
use crate::approvals::Response;
use crate::store::{Address, Connection, LockedStore, Store};
use crate::threads::lock;
use crate::{ApprovalRequest, By, Deferred, Error, Handled, Runtime, Sender, orders};

/// How many sessions can be decided at once on a database that allows that.
const CONNECTIONS: usize = 8;
/// How many of the latest requests are looked through.
const SEARCHED: usize = 500;

pub(crate) struct Local {
    stores: Vec<Mutex<Store>>,
}

impl Local {
    pub(crate) fn new(ledger: Option<&Location>) -> Self {
        let count = if ledger.is_some_and(Location::is_concurrent) { CONNECTIONS } else { 1 };
        let store = |_| match ledger {
            Some(location) => Store::Ledger(Connection::new(location.clone()).into()),
            None => Store::Memory(Box::default()),
        };
        Self { stores: (0..count).map(store).map(Mutex::new).collect() }
    }

    /// Each session always goes through the same one.
    pub(crate) fn store(&self, session: &str) -> LockedStore<'_> {
        let index = (fingerprint([session]) >> 32) as usize % self.stores.len();
        LockedStore(lock(&self.stores[index]))
    }

    /// They are opened again when they are next needed.
    pub(crate) fn close_connections(&self) {
        for store in &self.stores {
            if let Store::Ledger(connection) = &mut *lock(store) {
                connection.close();
            }
        }
    }

    /// The latest records that asked for approval, the newest first.
    pub(crate) fn asked(&self) -> Result<Vec<Stored>, Error> {
        let mut store = self.store("");
        if let Some(memory) = store.memory() {
            return Ok(memory.asked.iter().take(SEARCHED).cloned().collect());
        }
        let requests = Figure::of(Metric::Requests, "");
        store
            .read(|ledger| Archive { ledger }.latest(&requests, &RecordFilter::default(), SEARCHED))
    }
}

impl Backend for Local {
    fn judge(&self, runtime: &Runtime, event: &Event, key: Option<&str>) -> Handled {
        match Error::catching(|| runtime.try_handle(event, key)).flatten() {
            Ok(decided) => Handled::of(decided.record),
            Err(error) => runtime.judge_after_failure(event, key, &error),
        }
    }

    fn for_spool(&self, _: &Runtime, event: Event) -> Event {
        event
    }

    fn record_deferred(&self, runtime: &Runtime, deferred: &Deferred) -> Result<(), Error> {
        let event = deferred.event()?;
        let mut store = self.store(&event.session);
        let mut transaction = store.begin(Address::of(&event, Some(&deferred.key)))?;
        if transaction.recorded()?.is_some() {
            return transaction.roll_back();
        }
        let record = deferred.apply(&runtime.judge, &event, transaction.state());
        let decided = transaction.finish(record)?;
        drop(store);
        runtime.announce(&decided);
        Ok(())
    }

    fn requests(&self) -> Result<Vec<ApprovalRequest>, Error> {
        let now = now();
        let mut open: Vec<ApprovalRequest> = Vec::new();
        for stored in self.asked()? {
            if now - stored.record.observation.time < REQUEST_LIFE
                && let Some(request) = ApprovalRequest::of(stored)
                && open.iter().all(|known| known.id != request.id)
                && self.answer(&request.session, &request.id)? == Answer::Open
            {
                open.push(request);
            }
        }
        Ok(open)
    }

    fn answer(&self, session: &str, id: &str) -> Result<Answer, Error> {
        let now = now();
        Ok(self.store(session).state(session)?.answer(id, now))
    }

    fn respond(&self, runtime: &Runtime, response: Response) -> Result<(), Error> {
        let ApprovalRequest { id, session, .. } = response.request;
        let grant = Observed::Approval(response.grant(&runtime.identities)?);
        // Another person may have answered meanwhile, and one request has one answer.
        runtime.record_control(&Sender::new(session, ()), grant, |state| {
            let is_open = state.answer(id, now()) == Answer::Open;
            if is_open { Ok(()) } else { Err(Error::NoRequest(id.clone())) }
        })
    }

    fn direct(&self, runtime: &Runtime, to: &Sender, order: Order, by: By) -> Result<(), Error> {
        let (by, person) = runtime.identities.identify(&by)?;
        let order = orders::fit_to_record(order)?;
        let needs_events = matches!(order, Order::Pause { .. } | Order::Resume {});
        runtime.catch_up(&to.session, &runtime.spooled())?;
        let directive = Observed::Directive(Directive { by, person, order });
        runtime.record_control(to, directive, |state| match state.events() {
            0 if needs_events => Err(Error::NoSession(to.session.clone())),
            _ => Ok(()),
        })
    }

    fn task_state(&self, runtime: &Runtime, session: &str) -> Result<TaskState, Error> {
        runtime.record_waiting();
        let mut store = self.store(session);
        let state = store.state(session)?;
        if state.events() == 0 {
            return Err(Error::NoSession(session.to_owned()));
        }
        Ok(state.task_state().clone())
    }

    fn probe(&self, runtime: &Runtime) -> Result<String, Error> {
        let mut open = runtime.open_ledger()?;
        open.read(Ledger::prove_write).map(|()| open.opening.location.to_string())
    }

    fn local(&self) -> Result<&Local, Error> {
        Ok(self)
    }
}
