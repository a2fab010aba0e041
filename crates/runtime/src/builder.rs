//! Puts a [`Runtime`] together.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use snaffle_engine::{Hook, HookManager, Record};
use snaffle_event::HookPoint;
use snaffle_ledger::{Location, Spool};
use snaffle_policy::Policy;

use crate::backend::{Backend, Local};
use crate::judge::{Judge, PolicySource};
use crate::known_files::KnownFiles;
use crate::people::Identities;
use crate::policies::{Loaded, Origin, Policies};
use crate::runtime::Observer;
use crate::{Folders, Runtime};

/// Options for a [`Runtime`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    source: Option<PolicySource>,
    ledger: Option<Location>,
    retention: Option<Duration>,
    agent_ref: Option<String>,
    identities: Identities,
    server: Option<Box<dyn Backend>>,
    hooks: Option<HookManager>,
    observers: Vec<Observer>,
    recorded: Option<KnownFiles>,
    guarded: Vec<PathBuf>,
    /// The user's data folder, if it is known.
    data: Option<PathBuf>,
}

impl Builder {
    /// Judges every event by this one policy.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.source = Some(PolicySource::Pinned(Loaded::pinned(policy)));
        self
    }

    /// Judges each event by the user's files and those of the event's project, as they are at that moment.
    pub fn policy_files(mut self, folders: Folders) -> Self {
        self = self.guarding(&folders);
        self.source = Some(PolicySource::Files(Mutex::new(Policies::new(Origin::User(folders)))));
        self
    }

    /// Judges every event by the built-in policy and the files in `folder`, as they are at that moment.
    ///
    /// The folder is laid out like `.snaffle/`, and is trusted. While a file is broken, the last good policy applies.
    pub fn policy_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        let mut folder = folder.into();
        // Given a project's own folder, take the policy in it.
        if folder.join(".snaffle").is_dir() {
            folder.push(".snaffle");
        }
        let folder = std::path::absolute(&folder).unwrap_or(folder);
        // A built-in rule guards a `.snaffle/` already, and lets agents write drafts in it.
        if !folder.ends_with(".snaffle") {
            self.guarded.push(folder.clone());
        }
        self.source = Some(PolicySource::Files(Mutex::new(Policies::new(Origin::Folder(folder)))));
        self
    }

    /// Counts the user's policy and data as Snaffle's own, which agents must leave alone. The ledger always counts.
    pub fn guarding(mut self, folders: &Folders) -> Self {
        self.guarded.extend([folders.config.clone(), folders.data.clone()]);
        self.data = Some(folders.data.clone());
        self
    }

    /// Records in a SQLite file, or at another [`Location`], which other processes may use at the same time.
    pub fn ledger(mut self, location: impl Into<Location>) -> Self {
        self.ledger = Some(location.into());
        self
    }

    /// How long sessions are to be kept. The server then prunes them, and otherwise, call [`Runtime::prune`].
    pub fn retention(self, age: Duration) -> Self {
        Self { retention: Some(age), ..self }
    }

    /// What agents are called whose events do not say.
    pub fn agent_ref(self, agent_ref: impl Into<String>) -> Self {
        Self { agent_ref: Some(agent_ref.into()), ..self }
    }

    /// Has the `snaffle serve` at `url` judge and record. While that cannot be reached, this runtime's policy lets reads pass.
    #[cfg(feature = "client")]
    pub fn server(self, url: &str, token: &str) -> Result<Self, crate::Error> {
        Ok(Self { server: Some(Box::new(crate::backend::Remote::new(url, token)?)), ..self })
    }

    /// Where a watch's `webhook` posts to.
    #[cfg(feature = "client")]
    pub fn webhook(self, url: &str) -> Result<Self, crate::Error> {
        Ok(self.observer(crate::services::outbox::webhook(url)?))
    }

    /// Sends each record as a span to the collector at `endpoint`.
    #[cfg(feature = "otlp")]
    pub fn otlp(
        self,
        endpoint: &str,
        headers: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, crate::Error> {
        let headers = headers.into_iter().collect();
        Ok(self.observer(crate::services::outbox::collector(endpoint, headers)?))
    }

    /// Verifies operators' and approvers' tokens with this provider.
    #[cfg(feature = "oidc")]
    pub fn oidc(self, provider: crate::Oidc) -> Self {
        let needs_token = provider.required;
        let oidc = crate::services::oidc::Verifier::new(provider);
        let verify = Box::new(move |token: &_| oidc.verify(token));
        Self { identities: Identities { verifier: Some(verify), needs_token }, ..self }
    }

    /// Treats events as a recording: the disk is not consulted, and a session's first `cwd` is its project.
    pub fn replaying(self) -> Self {
        self.replaying_with(KnownFiles::default())
    }

    pub(crate) fn replaying_with(mut self, files: KnownFiles) -> Self {
        self.recorded = Some(files);
        self
    }

    /// Mounts a hook of your own, in a [`HookStage`](snaffle_engine::HookStage) or at an order. See [`HookManager::mount`].
    pub fn hook(
        mut self,
        points: &[HookPoint],
        order: impl Into<i32>,
        hook: impl Hook + 'static,
    ) -> Self {
        self.hooks.get_or_insert_with(HookManager::standard).mount(points, order, hook);
        self
    }

    /// Shows `observer` each event that you send, with its verdict, once it is stored. Not even a panic changes that verdict.
    pub fn observer(mut self, observer: impl Fn(&Record) + Send + Sync + 'static) -> Self {
        self.observers.push(Box::new(observer));
        self
    }

    /// A replay keeps no event for later, and must not take up those of live sessions.
    fn spool(&self) -> Option<Spool> {
        if self.recorded.is_some() {
            return None;
        }
        if self.server.is_some() {
            return self.data.as_ref().map(|data| Spool::new(data.join("server-waiting")));
        }
        self.ledger.as_ref().map(Location::spool)
    }

    /// The runtime. Files are opened when the first event needs them.
    pub fn build(mut self) -> Runtime {
        let spool = self.spool();
        let mut files: Vec<_> = self.ledger.iter().flat_map(Location::files).collect();
        files.retain(|file| !self.guarded.iter().any(|folder| file.starts_with(folder)));
        self.guarded.extend(files);
        let judge = Judge {
            source: self.source.unwrap_or_else(|| PolicySource::Pinned(Loaded::built_in())),
            hooks: self.hooks.unwrap_or_else(HookManager::standard),
            recorded: self.recorded,
            guarded: self.guarded,
            machine: OnceLock::new(),
            server_folder: OnceLock::new(),
            agent_ref: self.agent_ref.unwrap_or_else(|| "agent".into()),
            keeps_policies: self.ledger.is_some(),
            has_observers: !self.observers.is_empty(),
        };
        Runtime {
            backend: self.server.unwrap_or_else(|| Box::new(Local::new(self.ledger.as_ref()))),
            judge,
            ledger: self.ledger,
            spool,
            retention: self.retention,
            observers: self.observers,
            identities: self.identities,
        }
    }
}
