//! Where an agent works, and where a path lies in relation to that.

use serde::{Deserialize, Serialize};
use snaffle_event::{CopiedFrom, Effect, EffectKind, Origin, Place, WriteMode, path};

use crate::Analyzer;

/// Answers questions about the disk. `None` means unknown, which is every method's default.
pub trait Facts {
    /// Whether anything is at `path`.
    fn exists(&self, _path: &str) -> Option<bool> {
        None
    }

    /// Whether `path` is a folder.
    fn is_folder(&self, _path: &str) -> Option<bool> {
        None
    }

    /// A fingerprint of the file's contents.
    fn stamp(&self, _path: &str) -> Option<u64> {
        None
    }

    /// When `path` was made, in milliseconds since the Unix epoch.
    fn born(&self, _path: &str) -> Option<i64> {
        None
    }

    /// `path` with links followed, as far as it exists.
    fn real_path(&self, _path: &str) -> Option<String> {
        None
    }

    /// The git worktree that holds `path`.
    fn worktree(&self, _path: &str) -> Option<Worktree> {
        None
    }

    /// The branch that is checked out in the worktree around `folder`.
    fn branch(&self, _folder: &str) -> Option<String> {
        None
    }

    /// Where the file's contents came from, if the agent has downloaded it.
    fn origin(&self, _path: &str) -> Option<Origin> {
        None
    }

    /// Whether the policy counts the file as one of credentials.
    fn holds_credentials(&self, _path: &str) -> bool {
        false
    }

    /// Whether the agent has changed the file in this session.
    fn is_edited(&self, _path: &str) -> bool {
        false
    }

    /// What the agent has made the file from, or the files in the folder, by copying or packing.
    fn sources(&self, _path: &str) -> Vec<CopiedFrom> {
        Vec::new()
    }

    /// The text of a file of code, whoever wrote it.
    fn source(&self, _path: &str) -> Option<String> {
        None
    }

    /// The names in a folder.
    fn entries(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    /// The text of a script or patch.
    fn text(&self, _path: &str) -> Option<String> {
        None
    }
}

/// The facts of a recorded session: the disk is not consulted.
#[derive(Debug, Clone, Copy)]
pub struct NoFacts;

impl Facts for NoFacts {}

/// One checkout of a repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Worktree {
    /// The checkout's top folder.
    pub root: String,
    /// The top folder of the repository's main checkout.
    pub repository: String,
}

/// The folders that give paths their meaning. All are normal paths.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    /// The top folder of the project, in the worktree that the agent is in.
    pub root: String,
    /// The top folder of the repository's main checkout.
    pub repository: String,
    /// The agent's working directory.
    pub cwd: String,
    /// The user's home folder, or `~` where it is unknown.
    pub home: String,
    /// The folder that `$TMPDIR` names.
    pub temp: String,
    /// More folders that count as workspace. They may hold wildcards.
    pub writable: Vec<String>,
    /// Snaffle's own program and folders.
    pub guarded: Vec<String>,
}

const TEMP_FOLDERS: [&str; 7] = [
    "/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/private/var/tmp", "/var/folders",
    "/private/var/folders",
];

/// How the paths of caches start, from the home folder.
const HOME_CACHES: [&str; 5] = [
    ".cache/",
    "Library/Caches/",
    "Library/Developer/Xcode/DerivedData",
    ".npm/_",
    ".gradle/caches",
];

impl Workspace {
    /// The workspace of a session on another machine, from nothing but its first working directory.
    pub fn recorded(cwd: &str) -> Self {
        let root = path::resolve("/", cwd);
        let parts: Vec<_> = root.split('/').collect();
        let home = match parts[..] {
            ["", "root", ..] => "/root".to_owned(),
            ["", "home" | "Users", _, ..] | [_, "Users", _, ..] => parts[..3].join("/"),
            _ => "~".to_owned(),
        };
        let nested =
            ["/.worktrees/", "/.claude/worktrees/"].iter().find_map(|part| root.find(part));
        let repository = root[..nested.unwrap_or(root.len())].to_owned();
        let guarded = [".config/snaffle", ".local/share/snaffle", ".cargo/bin/snaffle"]
            .map(|own| path::resolve(&home, own))
            .into();
        let temp = "/tmp".to_owned();
        Self { cwd: root.clone(), root, repository, home, temp, writable: Vec::new(), guarded }
    }

    /// The normal form of a path that may start with `~`, as seen from `base`.
    pub fn resolve(&self, base: &str, written: &str) -> String {
        match path::below("~", written) {
            Some(rest) => path::resolve(&self.home, rest),
            None => path::resolve(base, written),
        }
    }

    fn is_temp(&self, target: &str) -> bool {
        // A home folder can itself lie in a temporary one, and the deeper of the two decides.
        let home = if path::within(&self.home, target) { self.home.len() } else { 0 };
        let mut folders = TEMP_FOLDERS.into_iter().chain([self.temp.as_str()]);
        let in_home = path::below(&self.home, target).unwrap_or_default();
        folders.any(|folder| folder.len() > home && path::within(folder, target))
            || HOME_CACHES.iter().any(|cache| in_home.starts_with(cache))
    }

    fn is_writable(&self, target: &str) -> bool {
        self.writable.iter().any(|folder| {
            let folder = self.resolve(&self.root, folder);
            path::within(&folder, target)
                || fast_glob::glob_match(format!("{folder}/**"), format!("{target}/"))
        })
    }
}

impl Analyzer<'_> {
    /// An effect on the normal path `target`, with what is known about that path.
    pub(crate) fn on_path(&self, kind: EffectKind, target: String) -> Effect {
        let target = self.follow_links(kind, target);
        let mut effect = Effect::new(kind);
        // With no project to speak of, the root is `/`, and temporary files are still not part of it.
        let root = self
            .project_root(&target)
            .filter(|root| root != "/" || !self.workspace.is_temp(&target));
        effect.place = match root {
            Some(_) => Place::Project,
            None if self.workspace.is_writable(&target) => Place::Writable,
            None if self.workspace.is_temp(&target) => Place::Temp,
            None => Place::Outside,
        };
        let relative = root.as_ref().and_then(|root| path::below(root, &target));
        effect.file = self.catalog.file_kinds.of(relative.unwrap_or(path::name(&target)));
        effect.worktree = root.filter(|root| *root != self.workspace.root);
        if matches!(kind, EffectKind::Write | EffectKind::Delete) && !path::has_wildcard(&target) {
            effect.exists = self.facts.exists(&target);
        }
        if matches!(kind, EffectKind::Read | EffectKind::Search) {
            effect.matches = self.expand_wildcards(&target);
        }
        let takes_contents = kind == EffectKind::Delete;
        if takes_contents && effect.exists == Some(true) {
            effect.born = self.facts.born(&target);
        }
        effect.guarded = kind != EffectKind::Exec
            && self.workspace.guarded.iter().any(|own| {
                path::within(own, &target) || (takes_contents && path::covers(&target, own))
            });
        if kind == EffectKind::Write && effect.exists == Some(false) {
            let missing = path::ancestors(&target)
                .skip(1)
                .take_while(|folder| self.facts.exists(folder) == Some(false));
            effect.new_folder = missing.last().map(str::to_owned);
        }
        effect.path = Some(target);
        effect
    }

    /// Completes a write with its mode, and with the file's fingerprint if that is about to be lost.
    pub(crate) fn as_write(&self, mut effect: Effect, mode: WriteMode) -> Effect {
        effect.mode = Some(mode);
        if mode == WriteMode::Replace
            && effect.exists == Some(true)
            && let Some(target) = &effect.path
        {
            effect.stamp = self.facts.stamp(target);
            effect.replaced = if effect.file.is_code() { self.facts.source(target) } else { None };
        }
        effect
    }

    pub(crate) fn follow_links(&self, kind: EffectKind, target: String) -> String {
        if target == self.workspace.cwd {
            return target;
        }
        let real = if kind == EffectKind::Delete {
            // Deleting a link leaves what it points at.
            let folder = self.facts.real_path(path::parent(&target));
            folder.map(|folder| path::resolve(&folder, &format!("./{}", path::name(&target))))
        } else {
            self.facts.real_path(&target)
        };
        real.unwrap_or(target)
    }

    /// The root of the project's worktree that holds `target`.
    fn project_root(&self, target: &str) -> Option<String> {
        let workspace = self.workspace;
        if target == workspace.cwd && path::within(&workspace.root, target) {
            return Some(workspace.root.clone());
        }
        match self.facts.worktree(target) {
            Some(worktree) if worktree.repository == workspace.repository => Some(worktree.root),
            _ => [&workspace.root, &workspace.repository]
                .into_iter()
                .find(|root| path::within(root, target))
                .cloned(),
        }
    }
}
