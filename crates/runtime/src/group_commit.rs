//! Judges several events under one commit, which is most of what recording one costs.

use std::time::{Duration, Instant};

use snaffle_event::Event;
use snaffle_ledger::{Deadline, PATIENCE};

use crate::events::{Attempt, span};
use crate::{Decided, Error, Handled, Runtime};

/// Once the ledger has been held for this long, the group is closed.
const MAX_HELD: Duration = Duration::from_millis(5);

impl Runtime {
    /// Whether events can share a commit. Only a file gains by that: a database server commits sessions side by side.
    pub fn shares_commits(&self) -> bool {
        let is_file = self.ledger.as_ref().is_some_and(|ledger| !ledger.is_concurrent());
        is_file && self.backend.local().is_ok()
    }

    /// As [`judge`](Self::judge) for each event and its idempotency key, in order.
    pub fn judge_all(&self, mut events: &[(&Event, Option<&str>)]) -> Vec<Handled> {
        let mut all = Vec::new();
        while let [(first, key), ..] = events {
            let mut group = self.judge_group(events.iter().copied());
            if group.is_empty() {
                group.push(self.judge(first, *key));
            }
            events = &events[group.len()..];
            all.extend(group);
        }
        all
    }

    /// Judges some of the first events under one commit, and perhaps none.
    ///
    /// It stops at one that is unreadable, that has checks to run, or whose token has to be verified.
    pub fn judge_group<'a>(
        &self,
        events: impl Iterator<Item = (&'a Event, Option<&'a str>)> + Clone,
    ) -> Vec<Handled> {
        let events = events.take_while(|(event, _)| event.id_token.is_none());
        if !self.shares_commits() || events.clone().next().is_none() {
            return Vec::new();
        }
        match Error::catching(|| self.commit_group(events.clone())).flatten() {
            Ok(group) => (group.into_iter().zip(events))
                .map(|(decided, (event, _))| Handled::of(self.conclude(event, decided).record))
                .collect(),
            Err(error) if error.way_back().is_some() => {
                events.map(|(event, key)| self.judge_after_failure(event, key, &error)).collect()
            }
            Err(_) => Vec::new(),
        }
    }

    fn commit_group<'a>(
        &self,
        events: impl Iterator<Item = (&'a Event, Option<&'a str>)> + Clone,
    ) -> Result<Vec<Decided>, Error> {
        let _deadline = Deadline::at(Instant::now() + PATIENCE);
        let waiting = self.spooled();
        for (event, _) in events.clone() {
            self.catch_up(&event.session, &waiting)?;
        }
        let mut store = self.store("")?;
        let Some(connection) = store.connection() else { return Ok(Vec::new()) };
        let mut started = None;
        let in_time =
            events.take_while(|_| started.get_or_insert_with(Instant::now).elapsed() < MAX_HELD);
        connection.group_commit(in_time, |transaction, event| {
            let _span = span(event).entered();
            match self.attempt(transaction, event, None, true)? {
                Attempt::Decided(decided) => Ok(Some(decided)),
                Attempt::ChecksDue(_) => Ok(None),
            }
        })
    }
}
