//! Gives each project its compiled policy.
//!
//! The files are read and hashed for every event, so an edit applies to the very next one. They are
//! compiled only when that hash changes.

pub(crate) mod call_log;
pub(crate) mod editable;
mod files;
pub(crate) mod history;
mod stack;
mod trust;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::PolicyFiles;
use serde::{Deserialize, Serialize};
use snaffle_builtin::{PACKED, VERSION};
use snaffle_data::{Problem, pack, unpack};
use snaffle_engine::Engine;
use snaffle_engine::secrets::Sensitivity;
use snaffle_event::path;
use snaffle_ledger::{digest, hex};
use snaffle_policy::{Layer, Level, Policy, Profile};

use crate::folders::write_private;
use crate::policies::files::compile_layers;
use crate::policies::history::{Tracked, digest_of};
use crate::policies::stack::{Built, Stack};
use crate::{Folders, Project};

const MAX_IN_MEMORY: usize = 64;

/// A policy that is ready to decide.
pub(crate) struct Loaded {
    pub(crate) engine: Engine,
    /// Identifies it in the ledger.
    pub(crate) hash: String,
    /// The files that it was compiled from, where they are at hand.
    layers: Vec<Layer>,
}

/// What the ledger keeps of a policy.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Description {
    /// Stands for the built-in files.
    build: String,
    profile: Profile,
    /// The level of each rule that is not off.
    pub(crate) rules: BTreeMap<String, Level>,
    /// The text of each other file, without secrets, by its layer and place there.
    files: BTreeMap<String, String>,
}

/// What a record says of a [`Description`], so that a change to the stored text shows.
pub(crate) fn text_digest(text: &str) -> String {
    hex(&digest([text.as_bytes()]))
}

impl Loaded {
    /// Its [`Description`] as JSON.
    pub(crate) fn describe(&self) -> String {
        let policy = self.engine.policy();
        let files = self.layers.iter().flat_map(|layer| {
            layer.placed_files().map(|(folder, file)| {
                let name =
                    [&layer.name, folder, path::name(&file.name)].join("/").replace("//", "/");
                (name, policy.secrets.redact(&file.text, Sensitivity::Likely).into_owned())
            })
        });
        let rules = policy.rules().map(|rule| (rule.id.to_string(), rule.level)).collect();
        let build = VERSION.to_owned();
        let description =
            Description { build, profile: policy.profile, rules, files: files.collect() };
        serde_json::to_string(&description).unwrap_or_default()
    }

    pub(crate) fn pinned(policy: Policy) -> Arc<Self> {
        let hash = hex(&digest([&*pack(&policy)])[..16]);
        Arc::new(Self { hash, engine: Engine::new(policy), layers: Vec::new() })
    }

    pub(crate) fn built_in() -> Arc<Self> {
        let engine = Engine::new(snaffle_builtin::policy());
        Arc::new(Self { hash: VERSION.to_owned(), engine, layers: Vec::new() })
    }
}

/// The policy to use for one event.
pub(crate) struct InForce {
    pub(crate) policy: Arc<Loaded>,
    pub(crate) broken: Option<Broken>,
    /// The project adds files to the user's, or did until an agent's call removed them.
    pub(crate) has_project_files: bool,
    /// The calls whose result would show that a change of the files was theirs.
    pub(crate) suspects: Vec<u64>,
    /// For an event on this machine: what else is known of its session's project.
    pub(crate) local: Option<LocalProject>,
}

/// The project of an event that happens on this machine.
pub(crate) struct LocalProject {
    /// The folder whose policy the session has.
    pub(crate) policy_home: String,
    /// The session is to keep that policy from now on.
    pub(crate) is_new: bool,
    /// The policy is not a server's, so its checks are meant for this project.
    pub(crate) runs_checks: bool,
}

impl InForce {
    pub(crate) fn of(policy: Arc<Loaded>) -> Self {
        Self { policy, broken: None, has_project_files: false, suspects: Vec::new(), local: None }
    }
}

/// The files do not compile.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Broken {
    pub(crate) problem: String,
    /// Whether the last good version of the broken folder is in force. If not, that folder is left out.
    pub(crate) has_last_good: bool,
}

/// Where policy files are.
#[derive(Clone)]
pub(crate) enum Origin {
    /// In the user's folder and in each event's project.
    User(Folders),
    /// In this one folder.
    Folder(PathBuf),
}

/// Policies that follow their files.
pub(crate) struct Policies {
    pub(crate) origin: Origin,
    in_memory: HashMap<String, (Arc<Loaded>, Option<Broken>)>,
}

impl Policies {
    pub(crate) fn new(origin: Origin) -> Self {
        Self { origin, in_memory: HashMap::new() }
    }

    /// The policy of `project`. `server` is another project, whose descriptions of tools and programs apply too.
    pub(crate) fn for_project(&mut self, project: &Project, server: Option<&InForce>) -> InForce {
        match self.origin.clone() {
            Origin::Folder(folder) => self.in_folder(&folder),
            Origin::User(folders) => self.of_user(&folders, project, server),
        }
    }

    fn remember(&mut self, key: String, loaded: &Arc<Loaded>, broken: &Option<Broken>) {
        if self.in_memory.len() >= MAX_IN_MEMORY {
            self.in_memory.clear();
        }
        self.in_memory.insert(key, (loaded.clone(), broken.clone()));
    }

    fn in_folder(&mut self, folder: &Path) -> InForce {
        let last_good = self.in_memory.get("").map(|(loaded, _)| loaded.clone());
        let current = || {
            let layers = PolicyFiles::in_folder(folder)?.layers;
            let hash = hash(&layers.iter().map(digest_of).collect::<Vec<_>>());
            if let Some(known) = last_good.clone().filter(|known| known.hash == hash) {
                return Ok(known);
            }
            let compiled = compile_layers(&layers).map_err(|mut all| all.swap_remove(0))?;
            let engine = Engine::new(compiled.policy);
            Ok::<_, Problem>(Arc::new(Loaded { engine, hash, layers }))
        };
        match current() {
            Ok(loaded) => {
                self.remember(String::new(), &loaded, &None);
                InForce::of(loaded)
            }
            Err(problem) => {
                let has_last_good = last_good.is_some();
                let broken = Some(Broken { problem: problem.to_string(), has_last_good });
                InForce { broken, ..InForce::of(last_good.unwrap_or_else(Loaded::built_in)) }
            }
        }
    }

    fn of_user(
        &mut self,
        folders: &Folders,
        project: &Project,
        server: Option<&InForce>,
    ) -> InForce {
        let mut stack = Stack {
            user: Tracked::read(folders, None).followed(),
            descriptions: None,
            project: Tracked::read(folders, Some(project)).followed(),
        };
        let server = server.map(|server| &server.policy);
        let hash_of = |stack: &Stack| {
            let server = server.map(|server| server.hash.clone()).unwrap_or_default();
            hash(&[stack.user.digest(), stack.project.digest(), server])
        };
        let has_project_files = !stack.project.digest().is_empty();
        let home = if has_project_files { project.policy_home() } else { "" };
        let key = format!("{} {home}", server.is_some());
        let file = folders.compiled_policy(&key);
        let hash = hash_of(&stack);
        let known = self.in_memory.get(&key).filter(|(known, _)| known.hash == hash).cloned();
        let (policy, broken) = if let Some(known) = known {
            known
        } else if hash == VERSION {
            (Loaded::built_in(), None)
        } else if let Some(built) = read_cache(&file, &hash) {
            let layers = [&stack.user, &stack.project].map(|folder| folder.files.clone());
            load(built, hash, layers.into_iter().flatten().collect())
        } else {
            stack.descriptions =
                server.and_then(|server| server.layers.last()).map(Layer::descriptions);
            let (policy, broken, layers) = stack.build();
            let built =
                Built { policy: Some(policy).filter(|policy| pack(policy) != PACKED), broken };
            // Building may have let go of earlier versions.
            let hash = hash_of(&stack);
            if let Err(error) = write_private(&file, &[&pack(&built), hash.as_bytes()].concat()) {
                tracing::warn!(%error, "the compiled policy is not cached");
            }
            let [user, project] = layers;
            load(built, hash, vec![stack.user.with_trust(user), stack.project.with_trust(project)])
        };
        // Files that are back at an earlier version are not compiled again.
        for folder in [&mut stack.user, &mut stack.project] {
            if broken.is_none() && folder.is_unconfirmed() {
                folder.confirm(&[]);
            }
        }
        self.remember(key, &policy, &broken);
        let suspects = [stack.user.suspects(), stack.project.suspects()].concat();
        InForce { broken, has_project_files, suspects, ..InForce::of(policy) }
    }

    /// `own`, with the rules and limits of `other`, whose paths start at `root` if that is given.
    pub(crate) fn join(&mut self, own: InForce, other: InForce, root: Option<&str>) -> InForce {
        if other.policy.hash == VERSION || (root.is_none() && other.policy.hash == own.policy.hash)
        {
            return own;
        }
        let parts = [&own.policy.hash, &other.policy.hash, root.unwrap_or_default()];
        let hash = hash(&[format!("{} {}", parts.join(" "), other.has_project_files)]);
        let known = self.in_memory.get(&hash).map(|(known, _)| known.clone());
        let policy = known.unwrap_or_else(|| {
            let base = own.policy.engine.policy();
            let mut joined = base.clone().joined_by(other.policy.engine.policy(), root);
            if !other.has_project_files {
                joined.profile = base.profile;
            }
            let mut layers = own.policy.layers.clone();
            if let Some(theirs) = other.policy.layers.last()
                && other.has_project_files
                && own.policy.hash != other.policy.hash
            {
                layers.push(Layer { name: format!("project {}", layers.len()), ..theirs.clone() });
            }
            Arc::new(Loaded { engine: Engine::new(joined), hash: hash.clone(), layers })
        });
        self.remember(hash, &policy, &None);
        let broken = [own.broken, other.broken].into_iter().flatten();
        InForce {
            policy,
            broken: broken.min_by_key(|broken| broken.has_last_good),
            suspects: [own.suspects, other.suspects].concat(),
            ..own
        }
    }

    /// The result of the call `key` has come, so a change to these folders since its start was its doing.
    pub(crate) fn blame<'a>(&self, key: u64, projects: impl Iterator<Item = &'a Project>) {
        let Origin::User(folders) = &self.origin else { return };
        for project in projects.map(Some).chain([None]) {
            let mut tracked = Tracked::read(folders, project);
            if tracked.suspects().contains(&key) {
                tracked.blame(key);
            }
        }
    }
}

/// The cache ends with the hash, which covers the build, since only that build can decode the rest.
fn read_cache(file: &Path, hash: &str) -> Option<Built> {
    unpack(fs::read(file).ok().filter(|bytes| bytes.ends_with(hash.as_bytes()))?)
}

fn load(built: Built, hash: String, layers: Vec<Layer>) -> (Arc<Loaded>, Option<Broken>) {
    let engine = Engine::new(built.policy.unwrap_or_else(snaffle_builtin::policy));
    (Arc::new(Loaded { engine, hash, layers }), built.broken)
}

/// Covers the build and `parts`, each of which is empty if it adds nothing to the built-in policy.
fn hash(parts: &[String]) -> String {
    if parts.iter().all(String::is_empty) {
        return VERSION.to_owned();
    }
    hex(&digest(parts.iter().map(String::as_bytes).chain([VERSION.as_bytes()]))[..16])
}
