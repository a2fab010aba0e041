//! Where a user's policy, ledger, trust and compiled policies live.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde_json::{Value, json};
use snaffle_ledger::{digest, hex};
use snaffle_policy::Layer;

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

    /// Lets the project's policy loosen the user's and the built-in one, in all its worktrees.
    ///
    /// Gives the commands that it has now, which are the only ones that Snaffle will run for it.
    pub fn trust(&self, project: &Project) -> Result<Vec<String>, Error> {
        let commands = project
            .policy
            .as_deref()
            .map(|folder| Layer::read("project", folder, true)?.commands());
        // A broken file approves no command, and `snaffle check` says what is wrong with it.
        let commands = commands.and_then(Result::ok).unwrap_or_default();
        let record = json!({ "repository": project.repository, "commands": commands });
        write_private(&self.trust_file(project), record.to_string().as_bytes())?;
        Ok(commands)
    }

    /// Undoes [`trust`](Self::trust).
    pub fn distrust(&self, project: &Project) -> Result<(), Error> {
        let path = self.trust_file(project);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::Write { path, cause })
            }
            _ => Ok(()),
        }
    }

    /// The commands that [`trust`](Self::trust) has approved, if it has been called for the project.
    pub fn trusted_commands(&self, project: &Project) -> Option<Vec<String>> {
        let record: Value =
            serde_json::from_slice(&fs::read(self.trust_file(project)).ok()?).unwrap_or_default();
        Some(Vec::deserialize(&record["commands"]).unwrap_or_default())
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
