//! Finds the project that a working directory belongs to.

use std::path::{Path, PathBuf};

use snaffle_effects::{Facts, Worktree};
use snaffle_event::path;

use crate::disk::{Disk, normal};

/// A repository, or a folder with a `.snaffle/`, as seen from somewhere inside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// Its top folder, in the worktree that it was found from.
    pub root: String,
    /// The top folder of its main checkout.
    pub repository: String,
    /// The `.snaffle/` folder that applies, if there is one.
    pub policy: Option<PathBuf>,
}

fn holder_of(policy: &Path) -> Option<&str> {
    policy.parent()?.to_str()
}

impl Project {
    /// The project that `folder` lies in. A folder that lies in none is its own.
    pub fn at(folder: &Path) -> Self {
        let folder = normal(folder);
        Self::around(&folder).unwrap_or_else(|| Self::recorded(&folder, &folder))
    }

    /// The project whose policy a report uses: the one that it is about, if that is on this machine, or else `folder`'s.
    pub fn reported_on(folder: &Path, scope: &snaffle_ledger::RecordFilter) -> Self {
        let about = scope.project.as_deref().map(Path::new);
        Self::at(about.filter(|project| project.is_dir()).unwrap_or(folder))
    }

    /// One that is known only by its folders, as in a recording. It has no policy of its own.
    pub(crate) fn recorded(root: &str, repository: &str) -> Self {
        Self { root: root.to_owned(), repository: repository.to_owned(), policy: None }
    }

    /// Its `.snaffle/`, or where that would be.
    pub fn policy_folder(&self) -> PathBuf {
        self.policy.clone().unwrap_or_else(|| Path::new(&self.root).join(".snaffle"))
    }

    /// The folder that holds its `.snaffle/`, or without one, its main checkout.
    pub(crate) fn policy_home(&self) -> &str {
        self.policy.as_deref().and_then(holder_of).unwrap_or(&self.repository)
    }

    /// The project that the normal path `folder` lies in.
    pub(crate) fn around(folder: &str) -> Option<Self> {
        // A link that leads nowhere is a policy that cannot be read, and not the absence of one.
        let policy_above = |folder: &str| {
            Path::new(folder)
                .ancestors()
                .map(|folder| folder.join(".snaffle"))
                .find(|policy| policy.symlink_metadata().is_ok_and(|found| !found.is_file()))
        };
        let mut policy = policy_above(folder);
        let holder = policy.as_deref().and_then(holder_of).map(str::to_owned);
        let Some(mut worktree) = Disk.worktree(folder) else {
            return holder.map(|root| Self { repository: root.clone(), root, policy });
        };
        match holder {
            Some(holder) if path::within(&worktree.root, &holder) => {}
            // A policy that git does not track is only in the main checkout.
            _ if worktree.repository != worktree.root => {
                policy = policy_above(&worktree.repository).or(policy)
            }
            // A submodule, or one of several repositories under one policy, is part of the larger project.
            Some(holder) => {
                let bare = Worktree { repository: holder.clone(), root: holder };
                worktree = Disk.worktree(&bare.root).unwrap_or(bare);
            }
            None => {}
        }
        Some(Self { root: worktree.root, repository: worktree.repository, policy })
    }
}
