//! Where a user's policy, ledger, trust and compiled policies live.

use std::fs::DirBuilder;
use std::io::Write;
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
        Ok(Self {
            config: base.config_dir().join("snaffle"),
            data: base.data_dir().join("snaffle"),
        })
    }

    /// The ledger's file.
    pub fn ledger(&self) -> PathBuf {
        self.data.join("ledger.db")
    }

    /// Lets the project's policy loosen the user's and the built-in one, in all its worktrees.
    pub fn trust(&self, project: &Project) -> Result<(), Error> {
        write_private(&self.trust_file(project), project.repository.as_bytes())
    }

    /// Whether [`trust`](Self::trust) has been called for the project.
    pub fn trusts(&self, project: &Project) -> bool {
        self.trust_file(project).exists()
    }

    fn trust_file(&self, project: &Project) -> PathBuf {
        self.data.join("trusted").join(file_name(&project.repository))
    }

    /// The last policy that compiled for `key`.
    pub(crate) fn compiled_policy(&self, key: &str) -> PathBuf {
        self.data.join("policies").join(file_name(key))
    }
}

fn file_name(key: &str) -> String {
    hex(&digest([key.as_bytes()])[..16])
}

/// Replaces a file in one step, readable only by its owner.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        let (folder, mut builder) = (path.parent().unwrap_or(path), DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}
