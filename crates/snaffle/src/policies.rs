//! Gives each project its compiled policy, and keeps the last good one.
//!
//! The files are read and hashed for every event, so an edit applies to the very next one. They are
//! compiled only when that hash changes.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use snaffle_data::{Problem, pack, unpack};
use snaffle_engine::secrets::{Scope, redact};
use snaffle_engine::{Engine, PolicyChecks};
use snaffle_event::path;
use snaffle_ledger::{digest, hex};
use snaffle_policy::{Layer, Level, Policy, Profile, compile};

use crate::folders::write_private;
use crate::{Folders, PolicyFiles, Project};

/// Names the built-in policy, and with it the binary form that this build reads.
const BUILD: &str = env!("SNAFFLE_BUILT_IN");
static BUILT_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/policy.bin"));
const MAX_IN_MEMORY: usize = 64;

#[expect(clippy::expect_used, reason = "the build script packed these bytes from the same types")]
pub(crate) fn embedded<T: serde::de::DeserializeOwned>(bytes: &'static [u8]) -> T {
    unpack(bytes).expect("the built-in policy decodes")
}

/// The policy that applies when there are no files.
pub fn built_in() -> Policy {
    embedded(BUILT_IN)
}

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

impl Loaded {
    /// Its [`Description`] as JSON.
    pub(crate) fn describe(&self) -> String {
        let policy = self.engine.policy();
        let files = self.layers.iter().flat_map(|layer| {
            layer.placed_files().map(|(folder, file)| {
                let name =
                    [&layer.name, folder, path::name(&file.name)].join("/").replace("//", "/");
                (name, redact(&file.text, Scope::Likely).into_owned())
            })
        });
        let rules = policy.rules().map(|rule| (rule.id.clone(), rule.level)).collect();
        let description = Description {
            build: BUILD.to_owned(),
            profile: policy.profile,
            rules,
            files: files.collect(),
        };
        serde_json::to_string(&description).unwrap_or_default()
    }

    pub(crate) fn pinned(policy: Policy) -> Arc<Self> {
        Arc::new(Self {
            hash: hex(&digest([&*pack(&policy)])[..16]),
            engine: Engine::new(policy),
            layers: Vec::new(),
        })
    }

    pub(crate) fn built_in() -> Arc<Self> {
        Arc::new(Self {
            hash: BUILD.to_owned(),
            engine: Engine::new(built_in()),
            layers: Vec::new(),
        })
    }
}

/// The policy to use for one event.
pub(crate) struct InForce {
    pub(crate) policy: Arc<Loaded>,
    pub(crate) broken: Option<Broken>,
}

/// The project's files do not compile.
pub(crate) struct Broken {
    pub(crate) problem: Problem,
    /// Whether the policy in force is the last good one. If not, it is the built-in one.
    pub(crate) has_last_good: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    hash: String,
    /// Left out when the files change nothing, as those that `init` writes do not.
    policy: Option<Policy>,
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
    in_memory: HashMap<String, Arc<Loaded>>,
}

impl Policies {
    pub(crate) fn new(origin: Origin) -> Self {
        Self { origin, in_memory: HashMap::new() }
    }

    pub(crate) fn for_project(&mut self, project: &Project) -> InForce {
        let (key, files) = match &self.origin {
            Origin::Folder(folder) => (String::new(), PolicyFiles::in_folder(folder)),
            Origin::User(folders) => {
                let approved =
                    project.policy.as_ref().and_then(|_| folders.trusted_commands(project));
                let trusted = approved.is_some();
                let folder = project.policy.as_deref().unwrap_or("".as_ref());
                (
                    format!("{trusted} {}", folder.display()),
                    PolicyFiles::in_force(folders, project, trusted, approved),
                )
            }
        };
        let (policy, problem) =
            match files.map_err(Some).and_then(|files| self.current(&key, files)) {
                Ok(policy) => (Some(policy), None),
                Err(problem) => (
                    self.in_memory
                        .get(&key)
                        .cloned()
                        .or_else(|| Some(self.stored(&key)?.load(Vec::new()))),
                    problem,
                ),
            };
        if let Some(policy) = &policy {
            if self.in_memory.len() >= MAX_IN_MEMORY {
                self.in_memory.clear();
            }
            self.in_memory.insert(key, policy.clone());
        }
        let broken = problem.map(|problem| Broken { problem, has_last_good: policy.is_some() });
        InForce { policy: policy.unwrap_or_else(Loaded::built_in), broken }
    }

    /// The file that keeps the last good policy from one process to the next.
    fn cache(&self, key: &str) -> Option<PathBuf> {
        if let Origin::User(folders) = &self.origin {
            Some(folders.compiled_policy(key))
        } else {
            None
        }
    }

    fn current(&self, key: &str, files: PolicyFiles) -> Result<Arc<Loaded>, Option<Problem>> {
        let hash = hash(&files.layers);
        if let Some(known) = self.in_memory.get(key).filter(|known| known.hash == hash) {
            return Ok(known.clone());
        }
        if hash == BUILD {
            // With the files gone, what they once said must not come back as the last good policy.
            self.cache(key).map(fs::remove_file);
            return Ok(Loaded::built_in());
        }
        if let Some(stored) = self.stored(key).filter(|stored| stored.hash == hash) {
            return Ok(stored.load(files.layers));
        }
        let compiled = compile(&files.all_layers(), &PolicyChecks)
            .map_err(|problems| problems.into_iter().next())?;
        let stored = Stored {
            hash,
            policy: Some(compiled.policy).filter(|policy| pack(policy) != BUILT_IN),
        };
        if let Some(Err(error)) = self
            .cache(key)
            .map(|file| write_private(&file, &[&pack(&stored), BUILD.as_bytes()].concat()))
        {
            tracing::warn!(%error, "the compiled policy is not cached");
        }
        Ok(stored.load(files.layers))
    }

    fn stored(&self, key: &str) -> Option<Stored> {
        let bytes = fs::read(self.cache(key)?).ok()?;
        unpack::<Stored>(Some(bytes).filter(|bytes| bytes.ends_with(BUILD.as_bytes()))?)
    }
}

impl Stored {
    fn load(self, layers: Vec<Layer>) -> Arc<Loaded> {
        Arc::new(Loaded {
            engine: Engine::new(self.policy.unwrap_or_else(built_in)),
            hash: self.hash,
            layers,
        })
    }
}

/// Covers the build, and each overlay's trust, file names and contents.
fn hash(layers: &[Layer]) -> String {
    if layers.iter().all(|layer| layer.files().next().is_none()) {
        return BUILD.to_owned();
    }
    let parts =
        layers.iter().flat_map(|layer| {
            let files = layer.files().flat_map(|file| {
                [path::name(path::parent(&file.name)), path::name(&file.name), &file.text]
            });
            files
                .chain(layer.approved.iter().flatten().map(String::as_str))
                .chain([if layer.trusted { "trusted" } else { "untrusted" }])
        });
    hex(&digest(parts.chain([BUILD]).map(str::as_bytes))[..16])
}
