//! Finds a write-ahead log that belongs to another state of the database, and sets it aside.
//!
//! That is what copying a saved `ledger.db` over the real one leaves. SQLite cannot tell, and would lay the log's
//! pages over the copy's, which ruins both.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rusqlite::Connection;
use snaffle_files::changed_at;

use super::sqlite::{check_integrity, connect_alone, frozen_uri, open_read_only};
use crate::location::{dated, with_suffix};
use crate::{Error, Result, in_file};

/// A database of up to this many pages is checked whole, which takes some tens of milliseconds.
const SMALL_PAGES: i64 = 4096;
/// SQLite never writes the page at this offset.
const LOCK_BYTE: u64 = 1 << 30;
/// A hook may be the one that checks. Damage from a stale log shows soon, and `doctor` checks without a limit.
const MAX_CHECK: Duration = Duration::from_millis(1500);

/// Whether the database was changed after its log, which a checkpoint also does. This is all that most opens ask.
pub(super) fn is_possible(file: &Path, database: &Metadata) -> bool {
    let Ok(log) = fs::metadata(with_suffix(file, "-wal")) else { return false };
    log.len() > 0 && changed_at(database) >= log.modified().ok()
}

/// The size of a database and its newest record.
#[derive(Default)]
struct Tip {
    pages: i64,
    id: i64,
    hash: Vec<u8>,
}

impl Tip {
    fn of(database: &Connection) -> Result<Self> {
        let sql = "SELECT (SELECT page_count FROM pragma_page_count), id, hash FROM records ORDER BY id DESC LIMIT 1";
        let tip = database.query_row(sql, [], |row| {
            Ok(Self { pages: row.get(0)?, id: row.get(1)?, hash: row.get(2)? })
        });
        match tip.map_err(Error::from) {
            // It has no record, or no tables yet.
            Err(Error::Database(_)) => Ok(Self::default()),
            tip => tip,
        }
    }
}

/// Whether the file can be read by itself, but not together with its log, as `with_log` sees it.
pub(super) fn is_certain(file: &Path, with_log: &Connection) -> bool {
    if is_folded_in(with_log) {
        return false;
    }
    let alone = open_read_only(&frozen_uri(file)).and_then(|alone| Tip::of(&alone));
    let Ok(alone) = alone else { return false };
    if lacks_pages(file) == Some(true) {
        return true;
    }
    let interrupter = with_log.get_interrupt_handle();
    let (checking, checked) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if checked.recv_timeout(MAX_CHECK) == Err(RecvTimeoutError::Timeout) {
                interrupter.interrupt();
            }
        });
        let found = check_continuation(&alone, with_log);
        drop(checking);
        matches!(found, Err(Error::Damaged(_)))
    })
}

/// Whether a checkpoint has copied all of the log, which is known only while a connection stays open.
fn is_folded_in(with_log: &Connection) -> bool {
    let frames =
        with_log.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| Ok((row.get(1)?, row.get(2)?)));
    frames.is_ok_and(|(written, copied): (i64, i64)| written >= 0 && written == copied)
}

/// Whether the log's last commit counts pages that are in neither it nor the file, as after a smaller copy.
///
/// The layout is in section 4.1 of SQLite's file format. The log carries no lock, so it may be opened here.
fn lacks_pages(file: &Path) -> Option<bool> {
    let number =
        |bytes: &[u8], at: usize| Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?));
    let log = fs::read(with_suffix(file, "-wal")).ok()?;
    let (header, frames) = log.split_at_checked(32)?;
    let page_size = number(header, 8)?;
    let mut logged = HashSet::new();
    let mut committed_pages = 0;
    // Frames with other salts are left from an earlier use of the log.
    for frame in frames
        .chunks_exact(24 + page_size as usize)
        .take_while(|frame| frame[8..16] == header[16..24])
    {
        logged.insert(u64::from(number(frame, 0)?));
        let pages_after_commit = number(frame, 4)?;
        if pages_after_commit > 0 {
            committed_pages = u64::from(pages_after_commit);
        }
    }
    let stored_pages = fs::metadata(file).ok()?.len().checked_div(page_size.into())?;
    logged.insert(LOCK_BYTE / u64::from(page_size) + 1);
    Some((stored_pages + 1..=committed_pages).any(|page| !logged.contains(&page)))
}

fn check_continuation(alone: &Tip, with_log: &Connection) -> Result<()> {
    let tip = Tip::of(with_log)?;
    // The records between an older copy and the log are in neither of them.
    let sql = "SELECT count(*) = ?3 - ?1 + 1 AND coalesce(max(id = ?1 AND hash = ?2), 0) FROM records WHERE id BETWEEN ?1 AND ?3";
    let has_no_gap: bool =
        with_log.query_row(sql, (alone.id, &alone.hash, tip.id), |row| row.get(0))?;
    if has_no_gap && tip.pages >= alone.pages && tip.pages > SMALL_PAGES {
        return Ok(());
    }
    check_integrity(with_log)
}

/// Gives the log's new name, unless another process has moved it first.
pub(super) fn set_aside(file: &Path) -> Result<Option<PathBuf>> {
    let is_still_there = || fs::metadata(file).is_ok_and(|database| is_possible(file, &database));
    let _queue = super::sqlite::queue_for(file)?;
    if !is_still_there() {
        return Ok(None);
    }
    let in_use = "it was replaced while in use, and its log no longer fits; stop what has it open";
    let _alone = connect_alone(file, Error::Database(in_use.into()))?;
    let log = with_suffix(file, "-wal");
    let aside = dated(&log, "stale");
    fs::rename(&log, &aside).map_err(in_file(&log))?;
    Ok(Some(aside))
}
