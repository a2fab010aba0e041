//! Which projects a person trusts. Trust belongs to one repository, and not to whatever comes to lie at its path.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use snaffle_effects::Facts;
use snaffle_ledger::{digest, hex};
use snaffle_policy::Layer;

use crate::disk::Disk;
use crate::folders::write_private;
use crate::policies::history::Tracked;
use crate::{Error, Folders, Project};

/// A file in the git folder. No clone, fetch or checkout brings one along.
const MARKER: &str = "snaffle-trust";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Trust {
    repository: String,
    commands: Vec<String>,
    /// Trust from version 0.1.0 has none, and takes that of the repository that is there when it is first used.
    identity: Option<Identity>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Identity {
    /// The text of the marker.
    Marker(String),
    /// Where there is no git folder to write to: the [`stamp`] of the policy's folder, or else of the project's.
    Folder(PathBuf, String),
}

fn git_folder(repository: &str) -> Option<PathBuf> {
    let top = Path::new(repository);
    let git = top.join(".git");
    match fs::metadata(&git) {
        Ok(found) if found.is_dir() => Some(git),
        Ok(_) => {
            let pointer = Disk.text(git.to_str()?)?;
            Some(top.join(pointer.strip_prefix("gitdir:")?.trim()))
        }
        // The worktrees of a bare repository have that as their main checkout.
        Err(_) => top.join("HEAD").is_file().then(|| top.to_owned()),
    }
}

fn read_marker(repository: &str) -> Option<String> {
    Disk.text(git_folder(repository)?.join(MARKER).to_str()?)
}

/// Tells a folder from one that is made later under its name.
fn stamp(folder: &Path) -> Option<String> {
    let metadata = fs::metadata(folder).ok()?;
    let inode = snaffle_files::identity(&metadata).map_or(0, |(_, inode)| inode);
    let born = metadata.created().ok().and_then(|time| jiff::Timestamp::try_from(time).ok());
    Some(format!("{inode} {}", born.map_or(0, jiff::Timestamp::as_nanosecond)))
}

impl Identity {
    fn of(project: &Project) -> Self {
        let marked = || {
            let file = git_folder(&project.repository)?.join(MARKER);
            // It need not be secret from this machine, only unknown to whoever makes another repository.
            let seed = format!("{} {}", project.repository, jiff::Timestamp::now());
            let text = hex(&digest([seed.as_bytes()])[..16]);
            if let Ok(mut created) = fs::File::create_new(&file) {
                std::io::Write::write_all(&mut created, text.as_bytes()).ok()?;
            }
            read_marker(&project.repository).filter(|text| !text.is_empty())
        };
        marked().map(Self::Marker).unwrap_or_else(|| {
            let folder = git_folder(&project.repository).or(project.policy.clone());
            let folder = folder.unwrap_or_else(|| project.repository.clone().into());
            let stamp = stamp(&folder).unwrap_or_default();
            Self::Folder(folder, stamp)
        })
    }

    fn fits(&self, project: &Project) -> bool {
        match self {
            Self::Marker(text) => read_marker(&project.repository).as_ref() == Some(text),
            Self::Folder(folder, known) => stamp(folder).as_ref() == Some(known),
        }
    }
}

impl Folders {
    /// Lets the project's policy loosen the user's and the built-in one, in all its worktrees, and accepts what waits for a person.
    ///
    /// Gives the commands that it has now, which are the only ones that Snaffle will run for it.
    pub fn trust(&self, project: &Project) -> Result<Vec<String>, Error> {
        let read = |folder| Layer::read("project", folder, true)?.commands();
        let commands = project.policy.as_deref().map(read);
        // A broken file approves no command, and `snaffle check` says what is wrong with it.
        let commands = commands.and_then(Result::ok).unwrap_or_default();
        self.store_trust(project, &commands)?;
        Tracked::read(self, Some(project)).accept()?;
        Tracked::read(self, None).accept()?;
        Ok(commands)
    }

    /// Undoes [`trust`](Self::trust). The project's files then apply as they are, and can only tighten.
    pub fn distrust(&self, project: &Project) -> Result<(), Error> {
        let path = self.trust_file(project);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                Err(Error::Write { path, cause })
            }
            _ => Tracked::read(self, Some(project)).accept(),
        }
    }

    /// The commands that [`trust`](Self::trust) has approved, if it has been called for this repository.
    pub fn trusted_commands(&self, project: &Project) -> Option<Vec<String>> {
        let trust: Trust =
            serde_json::from_slice(&fs::read(self.trust_file(project)).ok()?).unwrap_or_default();
        let needs_marker = match &trust.identity {
            Some(identity) if !identity.fits(project) => return None,
            Some(Identity::Marker(_)) => false,
            // `git init` may have come since, and from then on a checkout can make the policy's folder afresh.
            Some(Identity::Folder(folder, _)) => {
                git_folder(&project.repository).is_some_and(|git| git != *folder)
            }
            None => true,
        };
        if needs_marker && let Err(error) = self.store_trust(project, &trust.commands) {
            tracing::warn!(%error, "trust is not tied to its repository");
        }
        Some(trust.commands)
    }

    fn store_trust(&self, project: &Project, commands: &[String]) -> Result<(), Error> {
        let trust = Trust {
            repository: project.repository.clone(),
            commands: commands.to_vec(),
            identity: Some(Identity::of(project)),
        };
        write_private(&self.trust_file(project), &serde_json::to_vec(&trust).unwrap_or_default())
    }
}
