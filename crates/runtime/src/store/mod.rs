//! Keeps sessions' state: in step with a ledger, or else only in memory.
//!
//! To record something, lock the session's store, [`begin`](LockedStore::begin) a transaction, decide on its
//! state, and commit the record.

mod ledger;
mod memory;

use std::sync::{Arc, MutexGuard};

use ledger::LedgerTransaction;
pub(crate) use ledger::{Connection, LoadedState, OpenLedger, ledger_error};
use memory::{Memory, MemoryTransaction};
use snaffle_engine::{Record, State};
use snaffle_event::{Event, Position};
use snaffle_evolution::Archive;
use snaffle_ledger::{Ledger, digest, hex};

use crate::{Decided, Error};

/// Stands for a session's record at `position`.
pub(crate) fn record_id(session: &str, position: Position) -> String {
    hex(&digest([session.as_bytes(), &position.0.to_be_bytes()])[..16])
}

/// Which session and agent an event belongs to, and the key that makes it safe to send again.
#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub(crate) session: &'a str,
    pub(crate) agent: Option<&'a str>,
    pub(crate) idempotency_key: Option<&'a str>,
}

impl<'a> Address<'a> {
    pub(crate) fn of(event: &'a Event, idempotency_key: Option<&'a str>) -> Self {
        Self { session: &event.session, agent: event.agent.as_deref(), idempotency_key }
    }

    pub(crate) fn main(session: &'a str) -> Self {
        Self { session, agent: None, idempotency_key: None }
    }
}

pub(crate) enum Store {
    Memory(Box<Memory>),
    Ledger(Box<Connection>),
}

/// A store that no other thread is using.
pub(crate) struct LockedStore<'a>(pub(crate) MutexGuard<'a, Store>);

impl LockedStore<'_> {
    /// Nobody else can append to the session until the transaction ends.
    pub(crate) fn begin<'a>(&'a mut self, address: Address<'a>) -> Result<Transaction<'a>, Error> {
        match &mut *self.0 {
            Store::Memory(memory) => Ok(Transaction::Memory(memory.begin(address))),
            Store::Ledger(connection) => connection.begin(address).map(Transaction::Ledger),
        }
    }

    /// What the agents of `session` share, as it was last committed.
    pub(crate) fn state(&mut self, session: &str) -> Result<Arc<State>, Error> {
        match self.memory() {
            Some(memory) => Ok(memory.state(session)),
            None => self.read(|ledger| Archive { ledger }.state(session)).map(Arc::new),
        }
    }

    pub(crate) fn read<T>(
        &mut self,
        question: impl Fn(&mut Ledger) -> snaffle_ledger::Result<T>,
    ) -> Result<T, Error> {
        self.connection().ok_or(Error::NoLedger)?.read(question)
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        if let Store::Memory(memory) = &*self.0 { Some(memory) } else { None }
    }

    pub(crate) fn connection(&mut self) -> Option<&mut Connection> {
        if let Store::Ledger(connection) = &mut *self.0 { Some(connection) } else { None }
    }
}

impl Drop for LockedStore<'_> {
    fn drop(&mut self) {
        if let Some(connection) = self.connection() {
            connection.release();
        }
    }
}

/// One event's hold on its session. Dropping it stores nothing.
pub(crate) enum Transaction<'a> {
    Memory(MemoryTransaction<'a>),
    Ledger(LedgerTransaction<'a>),
}

impl Transaction<'_> {
    /// The state to decide on, with the values that are stored by key at hand.
    pub(crate) fn state(&mut self) -> &mut Arc<State> {
        match self {
            Self::Memory(memory) => memory.state(),
            Self::Ledger(ledger) => &mut ledger.loaded.state,
        }
    }

    /// What the person should be told about the ledger.
    pub(crate) fn notices(&self) -> Vec<String> {
        match self {
            Self::Memory(_) => Vec::new(),
            Self::Ledger(ledger) => Vec::from_iter(ledger.opening.notice.clone()),
        }
    }

    /// The record that the session already holds under the idempotency key.
    pub(crate) fn recorded(&self) -> Result<Option<Record>, Error> {
        match self {
            Self::Memory(_) => Ok(None),
            Self::Ledger(ledger) => ledger.recorded().map_err(ledger.opening.error()),
        }
    }

    /// Stores `record` with the state that it has left.
    pub(crate) fn commit(self, record: Record) -> Result<Decided, Error> {
        let record = match self {
            Self::Memory(memory) => memory.commit(record),
            Self::Ledger(ledger) => {
                let error = ledger.opening.error();
                ledger.commit(record).map_err(error)?
            }
        };
        Ok(Decided { record, is_repeat: false })
    }

    /// Stores nothing. It fails if a read of the state has, since what was concluded from that state is then unsound.
    pub(crate) fn roll_back(self) -> Result<(), Error> {
        let Self::Ledger(ledger) = self else { return Ok(()) };
        let error = ledger.opening.error();
        ledger.roll_back().map_err(error)
    }

    /// Commits the record, or without one, rolls back.
    pub(crate) fn finish(self, record: Result<Record, Error>) -> Result<Decided, Error> {
        match record {
            Ok(record) => self.commit(record),
            Err(error) => self.roll_back().and(Err(error)),
        }
    }
}
