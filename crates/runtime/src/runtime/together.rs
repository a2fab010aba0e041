//! Judges several events under one commit, which is most of what recording one costs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use snaffle_engine::State;
use snaffle_event::Event;
use snaffle_ledger::{PATIENCE, with_deadline};

use super::store::{Address, Store};
use super::{Handled, Runtime, span};
use crate::Error;

/// Once the ledger has been held for this long, the group is closed.
const MAX_HELD: Duration = Duration::from_millis(5);

impl Runtime {
    /// Only a file gains by it. A database server commits sessions side by side.
    pub fn shares_commits(&self) -> bool {
        self.ledger.as_ref().is_some_and(|ledger| !ledger.is_concurrent()) && self.here().is_ok()
    }

    /// As [`judge`](Self::judge) for each event and its key, in order.
    pub fn judge_all(&self, mut events: &[(&Event, Option<&str>)]) -> Vec<Handled> {
        let mut all = Vec::new();
        while let [(first, once), ..] = events {
            let mut group = self.judge_together(events.iter().copied());
            if group.is_empty() {
                group.push(self.judge(first, *once));
            }
            events = &events[group.len()..];
            all.extend(group);
        }
        all
    }

    /// Judges some of the first events, up to one that is refused or has to wait for a check or a key.
    pub fn judge_together<'a>(
        &self,
        events: impl Iterator<Item = (&'a Event, Option<&'a str>)> + Clone,
    ) -> Vec<Handled> {
        let events = events.take_while(|(event, _)| event.id_token.is_none());
        if !self.shares_commits() || events.clone().next().is_none() {
            return Vec::new();
        }
        let group = || {
            let waiting = self.spooled();
            for (event, _) in events.clone() {
                self.catch_up(&event.session, &waiting)?;
            }
            let Store::Ledger(connection) = &mut *self.store("")? else { return Ok(Vec::new()) };
            let mut started = None;
            let in_time = events
                .clone()
                .take_while(|_| started.get_or_insert_with(Instant::now).elapsed() < MAX_HELD);
            connection.process_together(in_time.map(|(event, once)| {
                let decide = |state: &mut Arc<State>, notices| {
                    span(event).in_scope(|| self.attempt(event, None, true, state, notices))
                };
                (Address { once, ..Address::of(event) }, decide)
            }))
        };
        match with_deadline(Instant::now() + PATIENCE, || Error::catching(group)).flatten() {
            Ok(decided) => {
                let concluded = decided
                    .into_iter()
                    .zip(events)
                    .map(|(decided, (event, _))| self.conclude(event, decided));
                concluded.map(|decided| Handled::of(decided.record, None)).collect()
            }
            Err(error) if error.way_back().is_some() => {
                events.map(|(event, once)| self.despite(event, once, &error)).collect()
            }
            Err(_) => Vec::new(),
        }
    }
}
