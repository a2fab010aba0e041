//! Where a ledger and its proofs are kept.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::{FORMAT_VERSION, Spool, digest, hex, now};

/// Where a ledger and its proofs are kept. A path stands for a SQLite file with the proofs beside it.
#[derive(Clone, PartialEq, Eq)]
pub struct Location {
    /// The SQLite file. With a URL, it only gives the other files their names.
    pub(crate) file: PathBuf,
    pub(crate) url: Option<String>,
    /// The folder of the heads. All who write to one database must share it.
    pub heads: PathBuf,
    /// The file of the signing key, which they must share too. It is made if it is not there.
    pub key: PathBuf,
}

impl<P: Into<PathBuf>> From<P> for Location {
    fn from(file: P) -> Self {
        let file = file.into();
        Self {
            heads: with_suffix(&file, "-heads"),
            key: with_suffix(&file, ".key"),
            file,
            url: None,
        }
    }
}

impl Location {
    /// A `postgres://` URL, whose proofs go in `folder`, or else a path from that folder.
    pub fn parse(text: &str, folder: &Path) -> Self {
        if !["postgres://", "postgresql://"].iter().any(|scheme| text.starts_with(scheme)) {
            return folder.join(text).into();
        }
        let name = format!("postgres-{}", hex(&digest([without_secrets(text).as_bytes()])[..4]));
        Self { url: Some(text.to_owned()), ..folder.join(name).into() }
    }

    /// Whether sessions can be written at the same time.
    pub fn is_concurrent(&self) -> bool {
        self.url.is_some()
    }

    /// Where this version records when a newer one has written here.
    #[must_use]
    pub fn aside(&self) -> Self {
        self.file.with_extension(format!("v{FORMAT_VERSION}.db")).into()
    }

    /// Each of its files and folders on this machine.
    pub fn files(&self) -> Vec<PathBuf> {
        let database = ["", "-wal", "-shm"].map(|suffix| with_suffix(&self.file, suffix));
        let spool = self.spool().folder().to_owned();
        database
            .into_iter()
            .chain([self.heads.clone(), self.key.clone(), self.restored_keys(), spool])
            .collect()
    }

    /// Where events wait while the ledger cannot be written.
    pub fn spool(&self) -> Spool {
        Spool::new(with_suffix(&self.file, "-waiting"))
    }

    /// The file of the public keys that have come with restored backups.
    pub(crate) fn restored_keys(&self) -> PathBuf {
        with_suffix(&self.key, "-restored")
    }
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// A free name beside `path`, for setting it aside.
pub(crate) fn dated(path: &Path, reason: &str) -> PathBuf {
    with_suffix(path, &format!(".{reason}-{}", now()))
}

/// A password may stand before the host, or among the options.
fn without_secrets(url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (before, after) = rest.rsplit_once('@').unwrap_or(("", rest));
    let place = if before.contains("password=") { before } else { after };
    let place = place.split('?').next().unwrap_or_default();
    format!("postgres://{}", place.rsplit('@').next().unwrap_or_default())
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.url {
            Some(url) => f.write_str(&without_secrets(url)),
            None => self.file.display().fmt(f),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_password_is_shown() {
        for url in [
            "postgres://me:a@b?c@db:5/shop",
            "postgresql://me@db:5/shop?password=a@b",
            "postgres://db:5/shop?password=a",
        ] {
            assert_eq!(Location::parse(url, Path::new("/")).to_string(), "postgres://db:5/shop");
        }
    }
}
