//! Puts a [`Runtime`] together.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use snaffle_engine::{Hook, HookManager, Record};
use snaffle_event::HookPoint;
use snaffle_ledger::{Location, Spool};
use snaffle_policy::Policy;

use super::judge::{Judge, Source};
use super::store::{Connection, Store};
use super::{Observer, Runtime, Verifier};
use crate::Folders;
use crate::known_files::KnownFiles;
use crate::policies::{Loaded, Origin, Policies};

/// How many sessions can be decided at once on a database that allows that.
const CONNECTIONS: usize = 8;

/// Options for a [`Runtime`].
#[must_use]
pub struct Builder {
    source: Option<Source>,
    ledger: Option<Location>,
    retention: Option<Duration>,
    agent_ref: String,
    verifier: Option<Verifier>,
    needs_id_token: bool,
    #[cfg(feature = "client")]
    server: Option<crate::outside::remote::Remote>,
    hooks: HookManager,
    observers: Vec<Observer>,
    recorded: Option<KnownFiles>,
    guarded: Vec<PathBuf>,
    /// The user's data folder, if it is known.
    data: Option<PathBuf>,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            source: None,
            ledger: None,
            retention: None,
            agent_ref: "agent".into(),
            verifier: None,
            needs_id_token: false,
            #[cfg(feature = "client")]
            server: None,
            hooks: HookManager::standard(),
            observers: Vec::new(),
            recorded: None,
            guarded: Vec::new(),
            data: None,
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
        Self { agent_ref: agent_ref.into(), ..self }
    }

    /// Has the `snaffle serve` at `url` judge and record. While that cannot be reached, this runtime's policy lets reads pass.
    #[cfg(feature = "client")]
    pub fn server(self, url: &str, token: &str) -> Result<Self, crate::Error> {
        Ok(Self { server: Some(crate::outside::remote::Remote::new(url, token)?), ..self })
    }

    /// Where a watch's `webhook` posts to.
    #[cfg(feature = "client")]
    pub fn webhook(self, url: &str) -> Result<Self, crate::Error> {
        Ok(self.observer(crate::outside::outbox::webhook(url)?))
    }

    /// Sends each record as a span to the collector at `endpoint`.
    #[cfg(feature = "otlp")]
    pub fn otlp(
        self,
        endpoint: &str,
        headers: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, crate::Error> {
        Ok(self
            .observer(crate::outside::outbox::collector(endpoint, headers.into_iter().collect())?))
    }

    /// Verifies operators' and approvers' tokens with this provider.
    #[cfg(feature = "oidc")]
    pub fn oidc(self, provider: crate::Oidc) -> Self {
        let (needs_id_token, verifier) =
            (provider.required, crate::outside::oidc::Verifier::new(provider));
        Self {
            needs_id_token,
            verifier: Some(Box::new(move |token| verifier.verify(token))),
            ..self
        }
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

    /// A replay keeps no event for later, and must not take up those of live sessions.
    fn spool(&self) -> Option<Spool> {
        if self.recorded.is_some() {
            return None;
        }
        #[cfg(feature = "client")]
        if self.server.is_some() {
            return self.data.as_ref().map(|data| Spool::new(data.join("server-waiting")));
        }
        self.ledger.as_ref().map(Location::spool)
    }

    /// The runtime. Files are opened when the first event needs them.
    pub fn build(mut self) -> Runtime {
        let spool = self.spool();
        let files = self.ledger.iter().flat_map(Location::files);
        let files: Vec<_> = files
            .filter(|file| !self.guarded.iter().any(|folder| file.starts_with(folder)))
            .collect();
        self.guarded.extend(files);
        let stores = match &self.ledger {
            None => vec![Store::Memory(Default::default())],
            Some(location) => {
                let count = if location.is_concurrent() { CONNECTIONS } else { 1 };
                (0..count).map(|_| Store::Ledger(Connection::new(location.clone()))).collect()
            }
        };
        let source = self.source.unwrap_or_else(|| Source::Pinned(Loaded::built_in()));
        let mut judge = Judge::new(source, self.hooks, self.recorded, self.guarded);
        (judge.agent_ref, judge.keeps_policies, judge.is_observed) =
            (self.agent_ref, self.ledger.is_some(), !self.observers.is_empty());
        Runtime {
            judge,
            stores: stores.into_iter().map(Mutex::new).collect(),
            ledger: self.ledger,
            spool,
            retention: self.retention,
            observers: self.observers,
            verifier: self.verifier,
            needs_id_token: self.needs_id_token,
            #[cfg(feature = "client")]
            server: self.server,
        }
    }
}
