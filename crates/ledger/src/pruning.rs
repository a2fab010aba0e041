//! Removes a session's records, and leaves a signed anchor from which its chain can go on.

use std::collections::HashMap;

use crate::database::params;
use crate::heads::Claim;
use crate::{CounterDelta, Ledger, Result, Transaction, counters};

impl Transaction<'_> {
    /// Removes all that the session has, and commits. `deltas` are all that its records have brought.
    pub fn prune(mut self, mut deltas: Vec<CounterDelta>) -> Result<()> {
        let Self { session, length, .. } = self;
        self.heads.write(Claim::Pruned, session, length, &self.hash)?;
        {
            let database = &mut **self.database.get();
            // Every listing goes, whichever way its delta once moved it.
            let unlisted: Vec<_> =
                deltas.iter().map(|delta| CounterDelta { amount: -1, ..delta.clone() }).collect();
            counters::list(database, session, (0, 0), &unlisted)?;
            deltas.iter_mut().for_each(|delta| delta.amount = -delta.amount);
            counters::add(database, &deltas)?;
            database.execute("DELETE FROM state WHERE session = ?1", params![session])?;
            let earlier = "DELETE FROM records WHERE session = ?1 AND position < ?2";
            database.execute(earlier, params![session, length])?;
            let anchor = "UPDATE records SET body = '', once = NULL WHERE session = ?1";
            database.execute(anchor, params![session])?;
        }
        self.commit(&[])
    }
}

impl Ledger {
    /// Frees the heads of what has been pruned: each session up to a position.
    pub fn compact(&self, pruned: &HashMap<String, u64>) -> Result<()> {
        self.heads.compact(pruned)
    }

    /// Gives a SQLite file's free pages back to the disk.
    ///
    /// A file that was made in format 1 has to be rewritten for that, once, which holds up all writers. That is only
    /// done if `may_rewrite`.
    pub fn release_space(&self, may_rewrite: bool) -> Result<()> {
        self.database.get().release_space(may_rewrite)
    }
}
