//! Notes each record's hash outside the database, in logs that are only appended to.
//!
//! Each line is a *head*. A hash is offered before its commit and confirmed after it. So wherever a process dies,
//! each stored record has been offered, and each confirmed one is stored.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::{
    Key, Location, PublicKey, Result, append_private, day_of, digest, hex, in_file, now, private,
};

/// A head is signed at the start of a session and then at least this often.
pub(crate) const SIGNED_EVERY: u64 = 64;

/// What a line says of a record. The letters are part of the stored format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Claim {
    /// It is about to be committed.
    Offered = b'o',
    /// It has been.
    Confirmed = b'c',
    /// It and all before it have been pruned.
    Pruned = b'p',
    /// A person has accepted a break here. In place of a hash, the line has that of the break's kind.
    Accepted = b'a',
}

/// One line, without its session.
pub(crate) struct Head {
    pub(crate) claim: Claim,
    pub(crate) position: u64,
    /// The first half of the hash. A signature covers all of it.
    hash: [u8; 16],
    signature: Option<Box<str>>,
}

pub(crate) struct Heads {
    folder: PathBuf,
    key_file: PathBuf,
    key: Option<Key>,
    /// Machines write files of their own, since a network's file system may mix up appends.
    writer: String,
    /// The day's log.
    log: Option<(i64, File)>,
    /// Lines that are yet to be written.
    noted: String,
    /// While it is there, flushed lines gather here and not in the log.
    held: Option<String>,
}

/// How long each log was at some moment.
pub(crate) type Lengths = HashMap<PathBuf, u64>;

fn message(claim: Claim, session: &str, position: u64, hash: &[u8]) -> [u8; 32] {
    digest([b"snaffle head", &[claim as u8][..], session.as_bytes(), &position.to_be_bytes(), hash])
}

impl Head {
    fn parse(line: &[u8]) -> Option<(String, Self)> {
        let mut fields = str::from_utf8(line).ok()?.splitn(5, ' ');
        let letter = fields.next()?;
        let claims = [Claim::Offered, Claim::Confirmed, Claim::Pruned, Claim::Accepted];
        let claim = claims.into_iter().find(|claim| letter.as_bytes() == [*claim as u8])?;
        let position = fields.next()?.parse().ok()?;
        let mut hash = [0; 16];
        hex::decode_to_slice(fields.next()?, &mut hash).ok()?;
        let signature = Some(fields.next()?).filter(|signature| *signature != "-").map(Into::into);
        let session = serde_json::from_str(fields.next()?).ok()?;
        Some((session, Self { claim, position, hash, signature }))
    }

    pub(crate) fn is_of(&self, hash: &[u8]) -> bool {
        hash.starts_with(&self.hash)
    }

    pub(crate) fn is_signed(&self, session: &str, hash: &[u8], keys: &[PublicKey]) -> bool {
        let is_valid = |signature: &str| {
            let message = message(self.claim, session, self.position, hash);
            keys.iter().any(|key| key.has_signed(&message, signature))
        };
        self.is_of(hash) && self.signature.as_deref().is_some_and(is_valid)
    }
}

impl Heads {
    pub(crate) fn new(location: &Location, writer: String) -> Self {
        Self {
            folder: location.heads.clone(),
            key_file: location.key.clone(),
            key: None,
            writer,
            log: None,
            noted: String::new(),
            held: None,
        }
    }

    /// Signs a line, and waits until it is on the disk.
    pub(crate) fn write(
        &mut self,
        claim: Claim,
        session: &str,
        position: u64,
        hash: &[u8],
    ) -> Result<()> {
        self.note(claim, session, position, hash, true)?;
        self.sync()
    }

    fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.log.iter().try_for_each(|(_, log)| log.sync_data()).map_err(in_file(&self.folder))
    }

    /// Keeps a line for the next [`flush`](Self::flush).
    pub(crate) fn note(
        &mut self,
        claim: Claim,
        session: &str,
        position: u64,
        hash: &[u8],
        signs: bool,
    ) -> Result<()> {
        if signs && self.key.is_none() {
            self.key = Some(Key::read_or_make(&self.key_file)?);
        }
        let key = if signs { self.key.as_ref() } else { None };
        let signature = key.map(|key| key.sign(&message(claim, session, position, hash)));
        // The line starts with its break, so that one which a full disk has cut spoils no other.
        self.noted += &format!(
            "\n{} {position} {} {} {}",
            claim as u8 as char,
            hex(hash.get(..16).unwrap_or(hash)),
            signature.as_deref().unwrap_or("-"),
            serde_json::to_string(session)?
        );
        Ok(())
    }

    pub(crate) fn forget(&mut self) {
        self.noted.clear();
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        let lines = std::mem::take(&mut self.noted);
        let today = day_of(now());
        if let Some(held) = &mut self.held {
            held.push_str(&lines);
            return Ok(());
        }
        let mut log = match self.log.take() {
            Some((day, log)) if day == today => log,
            _ => append_private(&self.folder.join(format!("{today}-{}.log", self.writer)))
                .map_err(in_file(&self.folder))?,
        };
        log.write_all(lines.as_bytes()).map_err(in_file(&self.folder))?;
        self.log = Some((today, log));
        Ok(())
    }

    /// Writes nothing until [`release`](Self::release).
    pub(crate) fn hold(&mut self) {
        self.held = Some(String::new());
    }

    /// Writes the lines that were held back, and waits until they are on the disk.
    pub(crate) fn release(&mut self) -> Result<()> {
        self.noted = self.held.take().unwrap_or_default();
        self.sync()
    }

    /// Visits each log's name and lines. Of those written since `then`, only the offers are given.
    pub(crate) fn export(
        &self,
        then: &Lengths,
        visit: impl Fn(&str, &[u8]) -> Result<()>,
    ) -> Result<()> {
        for log in self.lengths()?.into_keys() {
            let mut lines = fs::read(&log).map_err(in_file(&log))?;
            let old_length = then.get(&log).map_or(0, |length| *length as usize);
            let new = lines.split_off(old_length.min(lines.len()));
            for line in new.split(|&byte| byte == b'\n') {
                if Head::parse(line).is_some_and(|(_, head)| head.claim == Claim::Offered) {
                    lines.push(b'\n');
                    lines.extend(line);
                }
            }
            visit(&log.file_name().unwrap_or_default().to_string_lossy(), &lines)?;
        }
        Ok(())
    }

    /// Appends those of `lines` that the log called `name` lacks.
    pub(crate) fn merge(&self, name: &str, lines: &[u8]) -> Result<()> {
        let name = Path::new(name).file_name().unwrap_or("restored".as_ref());
        let log = self.folder.join(name).with_extension("log");
        let merge = || {
            let mut file = append_private(&log)?;
            let present = fs::read(&log)?;
            let present: HashSet<_> = present.split(|&byte| byte == b'\n').collect();
            let mut missing = Vec::new();
            for line in lines.split(|&byte| byte == b'\n').filter(|line| !present.contains(line)) {
                missing.push(b'\n');
                missing.extend(line);
            }
            file.write_all(&missing)?;
            file.sync_data()
        };
        merge().map_err(in_file(&log))
    }

    pub(crate) fn lengths(&self) -> Result<Lengths> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Lengths::new()),
            entries => entries
                .and_then(Iterator::collect::<io::Result<Vec<_>>>)
                .map_err(in_file(&self.folder))?,
        };
        let logs = entries
            .iter()
            .map(fs::DirEntry::path)
            .filter(|file| file.extension().is_some_and(|ending| ending == "log"));
        logs.map(|log| Ok((log.clone(), log.metadata().map_err(in_file(&log))?.len()))).collect()
    }

    /// The heads of each session that `is_wanted`, in order. Those written since `then` count only as offered.
    pub(crate) fn read(
        &self,
        then: &Lengths,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<HashMap<String, Vec<Head>>> {
        let mut sessions = HashMap::<_, Vec<Head>>::new();
        for log in self.lengths()?.into_keys() {
            let mut left = then.get(&log).map_or(0, |length| length + 1);
            for line in BufReader::new(File::open(&log).map_err(in_file(&log))?).split(b'\n') {
                let line = line.map_err(in_file(&log))?;
                let is_new = left <= line.len() as u64;
                left = left.saturating_sub(line.len() as u64 + 1);
                let Some((session, head)) = Head::parse(&line) else { continue };
                if is_wanted(&session) && !(is_new && head.claim == Claim::Confirmed) {
                    sessions.entry(session).or_default().push(head);
                }
            }
        }
        sessions.values_mut().for_each(|heads| heads.sort_by_key(|head| head.position));
        Ok(sessions)
    }

    /// Takes the lines of pruned records out of the logs that nobody writes to any more.
    pub(crate) fn compact(&self, pruned: &HashMap<String, u64>) -> Result<()> {
        let day = |log: &PathBuf| log.file_name()?.to_str()?.split('-').next()?.parse::<i64>().ok();
        let yesterday = day_of(now()) - 1;
        for log in
            self.lengths()?.into_keys().filter(|log| day(log).is_some_and(|day| day < yesterday))
        {
            let is_spent = |(session, head): (String, Head)| {
                matches!(head.claim, Claim::Offered | Claim::Confirmed)
                    && Some(&head.position) <= pruned.get(&session)
            };
            let old = fs::read(&log).map_err(in_file(&log))?;
            let lines = old
                .split(|&byte| byte == b'\n')
                .filter(|line| !Head::parse(line).is_some_and(is_spent));
            let new = lines.collect::<Vec<_>>().join(&b'\n');
            let replace = || {
                let file = private::prepare(&log, &new)?;
                file.as_file().sync_all()?;
                file.persist(&log).map(drop).map_err(|error| error.error)
            };
            if new.len() < old.len() {
                replace().map_err(in_file(&log))?;
            }
        }
        Ok(())
    }
}
