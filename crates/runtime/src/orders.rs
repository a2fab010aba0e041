//! What a person, or the clock, tells a session.

use snaffle_engine::{Observed, Order, TaskState};
use snaffle_ledger::now;

use crate::people::sanitized;
use crate::{By, Error, Runtime, Sender};

const MAX_GOAL_BYTES: usize = 4000;

impl Runtime {
    /// Gives `session` a person's order. Call this only on their word: no event from an agent can do it.
    ///
    /// A phase, a goal or a plan can be given before the session's first event.
    pub fn direct(&self, session: &str, order: Order, by: impl Into<By>) -> Result<(), Error> {
        self.direct_at(&Sender::new(session, ()), order, by.into())
    }

    pub(crate) fn direct_at(&self, sender: &Sender, order: Order, by: By) -> Result<(), Error> {
        self.backend.direct(self, sender, order, by)
    }

    /// The phase, the goal and the plan of `session`.
    pub fn course(&self, session: &str) -> Result<TaskState, Error> {
        self.backend.task_state(self, session)
    }

    /// Carries out the watches that have fallen due without an event, and gives their sessions. Call it every few seconds.
    pub fn sweep(&self) -> Result<Vec<String>, Error> {
        self.record_waiting();
        let mut store = self.store("")?;
        let mut alarms = match store.memory() {
            Some(memory) => memory.alarms(),
            None => store.read(|ledger| ledger.alarms())?,
        };
        drop(store);
        let now = now();
        alarms.retain(|(_, time)| time.parse().is_ok_and(|time: i64| time <= now));
        let mut swept = Vec::new();
        for (session, _) in alarms {
            let sender = Sender::new(&session, ());
            let ticked = self.record_control(&sender, Observed::Tick, |state| {
                // An event, or another replica, may have come first.
                let is_due = state.alarm().is_some_and(|time| time <= now);
                if is_due { Ok(()) } else { Err(Error::NoSession(session.clone())) }
            });
            match ticked {
                Ok(()) => swept.push(session),
                Err(Error::NoSession(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(swept)
    }
}

/// Cuts a pause's reason to length, and refuses a goal that is too long.
pub(crate) fn fit_to_record(mut order: Order) -> Result<Order, Error> {
    match &mut order {
        Order::Pause { reason: Some(reason) } => *reason = sanitized(reason),
        Order::SetGoal(aim) => {
            let mut texts = aim.checks.iter().chain(&aim.scope).chain([&aim.objective]);
            if texts.any(|text| text.len() > MAX_GOAL_BYTES) {
                return Err(Error::Order(format!(
                    "a goal's texts have at most {MAX_GOAL_BYTES} bytes each; put the rest in a plan"
                )));
            }
        }
        _ => {}
    }
    Ok(order)
}
