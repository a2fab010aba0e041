//! Puts a [`Runtime`] together.

use std::path::PathBuf;
use std::sync::Mutex;

use snaffle_engine::{Hook, HookManager, Record};
use snaffle_event::HookPoint;
use snaffle_policy::Policy;

use super::judge::{Judge, Source};
use super::store::Store;
use super::{Observer, Runtime};
use crate::Folders;
use crate::known_files::KnownFiles;
use crate::policies::{Loaded, Origin, Policies};

/// Options for a [`Runtime`].
#[must_use]
pub struct Builder {
    source: Option<Source>,
    ledger: Option<PathBuf>,
    hooks: HookManager,
    observers: Vec<Observer>,
    recorded: Option<KnownFiles>,
    guarded: Vec<PathBuf>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            source: None,
            ledger: None,
            hooks: HookManager::standard(),
            observers: Vec::new(),
            recorded: None,
            guarded: Vec::new(),
        }
    }
}

impl Builder {
    /// Judges every event by this one policy.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.source = Some(Source::Pinned(Loaded::pinned(policy)));
        self
    }

    /// Judges each event by the user's files and those of the event's project, as they are at that moment.
    pub fn policy_files(mut self, folders: Folders) -> Self {
        self = self.guarding(&folders);
        self.source = Some(Source::Files(Mutex::new(Policies::new(Origin::User(folders)))));
        self
    }

    /// Judges every event by the built-in policy and the files in `folder`, as they are at that moment.
    ///
    /// The folder is laid out like `.snaffle/`, and is trusted. While a file is broken, the last good policy applies.
    pub fn policy_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        // A project's own folder stands for its policy's.
        let folder = Some(folder.join(".snaffle")).filter(|inner| inner.is_dir()).unwrap_or(folder);
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        // There the rule on a project's policy applies, which leaves drafts open.
        self.guarded.extend(Some(folder.clone()).filter(|folder| !folder.ends_with(".snaffle")));
        self.source = Some(Source::Files(Mutex::new(Policies::new(Origin::Folder(folder)))));
        self
    }

    /// Counts the user's policy and data as Snaffle's own, which agents must leave alone. The ledger always counts.
    pub fn guarding(mut self, folders: &Folders) -> Self {
        self.guarded.extend([folders.config.clone(), folders.data.clone()]);
        self
    }

    /// Records in the SQLite ledger at `path`, which other processes may use at the same time.
    pub fn ledger(mut self, path: impl Into<PathBuf>) -> Self {
        self.ledger = Some(path.into());
        self
    }

    /// Treats events as a recording: the disk is not consulted, and a session's first `cwd` is its project.
    pub fn replaying(self) -> Self {
        self.replaying_with(KnownFiles::default())
    }

    pub(crate) fn replaying_with(mut self, files: KnownFiles) -> Self {
        self.recorded = Some(files);
        self
    }

    /// Mounts a hook of your own. See [`HookManager::mount`].
    pub fn hook(mut self, points: &[HookPoint], order: i32, hook: impl Hook + 'static) -> Self {
        self.hooks.mount(points, order, hook);
        self
    }

    /// Shows `observer` each event that you send, with its verdict, once it is stored. Not even a panic changes that verdict.
    pub fn observer(mut self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// The runtime. Files are opened when the first event needs them.
    pub fn build(mut self) -> Runtime {
        let ledger = self
            .ledger
            .as_ref()
            .filter(|ledger| !self.guarded.iter().any(|folder| ledger.starts_with(folder)));
        let files: Vec<_> = ledger
            .iter()
            .flat_map(|ledger| {
                ["", "-wal", "-shm"].map(|suffix| format!("{}{suffix}", ledger.display()).into())
            })
            .collect();
        self.guarded.extend(files);
        let source = self.source.unwrap_or_else(|| Source::Pinned(Loaded::built_in()));
        Runtime {
            judge: Judge::new(source, self.hooks, self.recorded, self.guarded),
            store: Mutex::new(Store::new(self.ledger.clone())),
            ledger: self.ledger,
            observers: self.observers,
        }
    }
}
