//! Where a user's policy, ledger, trust and compiled policies live.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use snaffle_ledger::{digest, hex};

use crate::{Error, Project};

/// A user's own folders. They lie outside any workspace, so that a project cannot trust itself.
#[derive(Debug, Clone)]
pub struct Folders {
    /// The user's policy, which applies to all projects.
    pub config: PathBuf,
    /// The ledger, the list of trusted projects and the compiled policies.
    pub data: PathBuf,
}

impl Folders {
    /// `~/.config/snaffle` and `~/.local/share/snaffle`, or what the platform and XDG variables put in their place.
    pub fn of_user() -> Result<Self, Error> {
        let base = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
        let [config, data] = [base.config_dir(), base.data_dir()].map(|base| base.join("snaffle"));
        Ok(Self { config, data })
    }

    pub(crate) fn trust_file(&self, project: &Project) -> PathBuf {
        self.data.join("trusted").join(file_name(&project.repository))
    }

    /// The earlier versions of the policy folder that `key` stands for.
    pub(crate) fn policy_history(&self, key: &str) -> PathBuf {
        self.data.join("policy-history").join(file_name(key))
    }

    /// The policy that was last compiled for `key`.
    pub(crate) fn compiled_policy(&self, key: &str) -> PathBuf {
        self.data.join("policies").join(file_name(key))
    }
}

fn file_name(key: &str) -> String {
    hex(&digest([key.as_bytes()])[..16])
}

/// Replaces a file in one step, readable only by its owner.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    snaffle_ledger::write_private(path, bytes)
        .map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// Replaces one of the user's own files in one step, and keeps its permissions.
pub(crate) fn replace(path: &Path, text: &str) -> Result<(), Error> {
    let write = || {
        let new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        fs::write(&new, text)?;
        fs::set_permissions(&new, fs::metadata(path)?.permissions())?;
        Ok(new.persist(path).map(drop)?)
    };
    write().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}
