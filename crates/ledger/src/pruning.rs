//! Removes a session's records, and leaves a signed anchor from which its chain can go on.

use std::collections::HashMap;

use crate::database::params;
use crate::heads::Claim;
use crate::{CounterDelta, Ledger, Result, Transaction, counters};

impl Transaction<'_> {
    /// Removes all that the session has, and commits. `marks` are all that its records have brought.
    pub fn prune(mut self, mut marks: Vec<CounterDelta>) -> Result<()> {
        let (session, length) = (self.session, self.length);
        self.heads.write(Claim::Pruned, session, length, &self.hash)?;
        {
            let database = &mut **self.database.get();
            // Every listing goes, whichever way its mark once moved it.
            let unlisted: Vec<_> =
                marks.iter().map(|mark| CounterDelta { amount: -1, ..mark.clone() }).collect();
            counters::list(database, session, (0, 0), &unlisted)?;
            marks.iter_mut().for_each(|mark| mark.amount = -mark.amount);
            counters::add(database, &marks)?;
            database.execute("DELETE FROM state WHERE session = ?1", params![session])?;
            database.execute(
                "DELETE FROM records WHERE session = ?1 AND position < ?2",
                params![session, length],
            )?;
            database.execute(
                "UPDATE records SET body = '', once = NULL WHERE session = ?1",
                params![session],
            )?;
        }
        self.commit(None)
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
