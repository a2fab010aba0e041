//! Remembers the earlier versions of one policy folder: the last that compiled, and those that an agent's call replaced.
//!
//! A replaced version stays in force beside the current one until a person accepts that. The file has
//! two lines of JSON, and an event reads only the short first one unless something has changed.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use snaffle_data::Problem;
use snaffle_effects::Facts;
use snaffle_event::path;
use snaffle_ledger::{digest, hex, lock_file, now};
use snaffle_policy::Layer;

use crate::disk::{Disk, normal};
use crate::folders::write_private;
use crate::policies::call_log::{CallLog, Changer, UnansweredCall};
use crate::{Error, Folders, Project};

const MAX_HELD: usize = 6;
const MAX_DOUBTS: usize = 4;
const MAX_CALLS_IN_DOUBT: usize = 64;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Header {
    /// The digest of the files when they were last read.
    seen: String,
    /// They have not been stored as the last good version.
    is_unconfirmed: bool,
    /// The digest of the held versions.
    held: String,
    /// The calls whose result would show that a change was theirs.
    suspects: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Versions {
    seen: Layer,
    /// The last that compiled.
    pub(crate) good: Option<Layer>,
    /// Those that an agent's call has replaced, the oldest first.
    pub(crate) held: Vec<Layer>,
    doubts: Vec<Doubt>,
}

/// A change that is taken for a person's, though calls had no result yet.
#[derive(Serialize, Deserialize)]
struct Doubt {
    calls: Vec<UnansweredCall>,
    /// What is to be held if one of them was running.
    held: Vec<Layer>,
}

impl Versions {
    fn in_force(&self) -> Vec<Layer> {
        let mut layers = self.held.clone();
        layers.push(self.good.clone().unwrap_or_default());
        layers
    }

    fn hold(&mut self, layers: Vec<Layer>) {
        self.held.clear();
        for layer in layers {
            if self.held.iter().all(|known| digest_of(known) != digest_of(&layer)) {
                self.held.push(layer);
            }
        }
        // The oldest is the last that a person has accepted.
        while self.held.len() > MAX_HELD {
            self.held.remove(1);
        }
    }

    fn change_to(&mut self, files: &Layer, changer: Changer) {
        match changer {
            Changer::Agent => self.hold(self.in_force()),
            Changer::Person(mut calls) => {
                calls.retain(|call| self.doubts.iter().all(|doubt| !doubt.calls.contains(call)));
                calls.drain(..calls.len().saturating_sub(MAX_CALLS_IN_DOUBT));
                if !calls.is_empty() {
                    self.doubts.push(Doubt { calls, held: self.in_force() });
                    self.doubts.drain(..self.doubts.len().saturating_sub(MAX_DOUBTS));
                }
                self.held.iter_mut().for_each(|held| held.replay_edit(&self.seen, files));
            }
        }
        if is_empty(files) {
            // With the files gone, what they once said must not come back as the last good policy.
            self.good = None;
        }
        self.seen = files.clone();
    }

    fn header(&self) -> Header {
        let seen = digest_of(&self.seen);
        let in_doubt = self.doubts.iter().flat_map(|doubt| &doubt.calls);
        Header {
            is_unconfirmed: self.good.as_ref().map(digest_of).unwrap_or_default() != seen,
            seen,
            held: self.held.iter().map(|layer| digest_of(layer) + ".").collect(),
            suspects: in_doubt.map(|&(key, _)| key).collect(),
        }
    }
}

fn is_empty(layer: &Layer) -> bool {
    layer.files().next().is_none()
}

/// Covers the files' names and contents. It is empty if there are none.
pub(crate) fn digest_of(layer: &Layer) -> String {
    if is_empty(layer) {
        return String::new();
    }
    let parts = layer.files().flat_map(|file| [Layer::place_of(file), &file.text]);
    hex(&digest(parts.map(str::as_bytes))[..16])
}

/// When a file last changed, or if it is gone, the nearest folder above it.
fn change_time(file: &Path) -> Option<i64> {
    let metadata = file.ancestors().find_map(|path| fs::metadata(path).ok())?;
    Some(jiff::Timestamp::try_from(snaffle_files::changed_at(&metadata)?).ok()?.as_millisecond())
}

impl Folders {
    /// The project around `folder` whose `.snaffle/` has been removed. Its rules may still be in force, though
    /// [`Project::at`] now finds an outer folder's policy, or none.
    pub fn project_with_removed_policy(&self, folder: &Path) -> Option<Project> {
        let found = Project::at(folder);
        let folder = normal(folder);
        let mut homes = path::ancestors(&folder)
            .take_while(|home| *home != found.policy_home() && path::within(&found.root, home));
        homes.find_map(|home| {
            if !self.policy_history(home).exists() {
                return None;
            }
            let (root, repository) = match Disk.worktree(home) {
                Some(worktree) => (worktree.root, worktree.repository),
                None => (home.to_owned(), home.to_owned()),
            };
            let project =
                Project { root, repository, policy: Some(Path::new(home).join(".snaffle")) };
            Tracked::read(self, Some(&project)).has_history().then_some(project)
        })
    }
}

/// A policy folder as it is now, with its history.
pub(crate) struct Tracked<'a> {
    folders: &'a Folders,
    /// `None` for the user's own folder.
    project: Option<&'a Project>,
    trusted: bool,
    approved: Option<Vec<String>>,
    pub(crate) files: Result<Layer, Problem>,
    header: Header,
    /// Read on first use.
    versions: Option<Versions>,
}

impl<'a> Tracked<'a> {
    /// The folder of `project`, or without one the user's. Nothing is written.
    pub(crate) fn read(folders: &'a Folders, project: Option<&'a Project>) -> Self {
        let mut tracked = Self {
            folders,
            project,
            trusted: project.is_none(),
            approved: None,
            files: Ok(Layer::default()),
            header: Header::default(),
            versions: None,
        };
        tracked.header = tracked.stored_line(0).unwrap_or_default();
        if let Some(project) = project
            && (project.policy.is_some() || tracked.has_history())
        {
            tracked.approved = folders.trusted_commands(project);
            tracked.trusted = tracked.approved.is_some();
        }
        tracked.files = tracked.read_files();
        tracked
    }

    fn has_history(&self) -> bool {
        !self.header.seen.is_empty() || self.is_holding()
    }

    pub(crate) fn is_holding(&self) -> bool {
        !self.header.held.is_empty()
    }

    pub(crate) fn is_unconfirmed(&self) -> bool {
        self.header.is_unconfirmed
    }

    pub(crate) fn suspects(&self) -> &[u64] {
        &self.header.suspects
    }

    fn folder(&self) -> PathBuf {
        self.project.map_or_else(|| self.folders.config.clone(), Project::policy_folder)
    }

    fn history_file(&self) -> PathBuf {
        self.folders.policy_history(self.project.map_or("", Project::policy_home))
    }

    fn read_files(&self) -> Result<Layer, Problem> {
        if self.project.is_some_and(|project| project.policy.is_none()) {
            return Ok(self.with_trust(Layer::default()));
        }
        Ok(self.with_trust(Layer::read("", &self.folder(), self.trusted)?))
    }

    /// Any version of the files has the trust that the folder has now.
    pub(crate) fn with_trust(&self, layer: Layer) -> Layer {
        let name = if self.project.is_some() { "project" } else { "user" };
        Layer { name: name.into(), trusted: self.trusted, approved: self.approved.clone(), ..layer }
    }

    /// Stands for all that the folder adds to a policy. It is empty if that is nothing.
    pub(crate) fn digest(&self) -> String {
        let Header { seen, held, .. } = &self.header;
        match &self.files {
            Ok(_) if !self.has_history() => String::new(),
            Ok(_) => format!("{seen} {held} {} {:?}", self.trusted, self.approved),
            Err(problem) => format!("{problem} {held} {} {:?}", self.trusted, self.approved),
        }
    }

    fn stored_line<T: serde::de::DeserializeOwned>(&self, number: usize) -> Option<T> {
        let file = File::open(self.history_file()).ok()?;
        let line = BufReader::with_capacity(2 << 10, file).lines().nth(number)?.ok()?;
        serde_json::from_str(&line).ok()
    }

    pub(crate) fn versions(&mut self) -> &mut Versions {
        let versions = self.versions.take().or_else(|| self.stored_line(1));
        self.versions.insert(versions.unwrap_or_default())
    }

    fn has_changed(&self) -> bool {
        self.files.as_ref().is_ok_and(|files| digest_of(files) != self.header.seen)
    }

    /// Takes note of any change to the files since they were last read, and stores that.
    pub(crate) fn followed(mut self) -> Self {
        if self.has_changed() {
            self.update(|tracked| {
                // Another process may have seen a later change while this one waited.
                tracked.files = tracked.read_files();
                tracked.note_change();
            });
        }
        self
    }

    /// As [`followed`](Self::followed), but only in memory.
    pub(crate) fn note_change(&mut self) {
        if !self.has_changed() {
            return;
        }
        let Ok(files) = self.files.clone() else { return };
        let is_first_look = !self.history_file().exists();
        let seen = self.versions().seen.clone();
        let differs = |file: &&snaffle_data::SourceFile, other: &Layer| {
            other.files().all(|known| known.name != file.name || known.text != file.text)
        };
        let changed = files.files().filter(|file| differs(file, &seen));
        let changed = changed.chain(seen.files().filter(|file| differs(file, &files)));
        let paths = changed.map(|file| PathBuf::from(&file.name)).chain([self.folder()]);
        let changed_at = paths.filter_map(|path| change_time(&path)).max().unwrap_or_else(now);
        let changer = CallLog::of(self.folders).changer(self.project, changed_at);
        if is_first_look && let Some(main) = self.main_checkout() {
            // A new worktree, or a policy in a subfolder, takes the place of the repository's own.
            let mut main = Tracked::read(self.folders, Some(&main));
            let inherited = main.versions().good.clone().or(main.files.clone().ok());
            self.versions().good = inherited;
            if matches!(changer, Changer::Agent) {
                self.versions().held = main.versions().held.clone();
            }
        }
        self.versions().change_to(&files, changer);
        self.header = self.versions().header();
    }

    fn main_checkout(&self) -> Option<Project> {
        let project = self.project?;
        let main = Project::at(Path::new(&project.repository));
        (main.policy_home() != project.policy_home()).then_some(main)
    }

    /// Changes the stored history, with other processes shut out. If it cannot be stored, the change holds for this event.
    fn update(&mut self, change: impl FnOnce(&mut Self)) {
        if let Err(error) = self.try_update(change) {
            tracing::warn!(%error, "the policy's history is not stored");
        }
    }

    fn try_update(&mut self, change: impl FnOnce(&mut Self)) -> Result<(), Error> {
        let file = self.history_file();
        let lock = lock_file(&file.with_file_name("lock"));
        if lock.is_ok()
            && let Some(stored) = self.stored_line(0)
        {
            self.header = stored;
            self.versions = None;
        }
        change(self);
        self.header = self.versions().header();
        let header = serde_json::to_string(&self.header).unwrap_or_default();
        let versions = serde_json::to_string(self.versions()).unwrap_or_default();
        write_private(&file, format!("{header}\n{versions}\n").as_bytes())
    }

    /// Notes that the files compile, and lets go of the `needless` held versions, which they only tighten.
    pub(crate) fn confirm(&mut self, needless: &[Layer]) {
        let Ok(files) = self.files.clone() else { return };
        let needless: Vec<_> = needless.iter().map(digest_of).collect();
        let seen = self.header.seen.clone();
        let mut is_current = true;
        self.update(|tracked| {
            is_current = tracked.header.seen == seen;
            if is_current {
                let versions = tracked.versions();
                versions.held.retain(|held| !needless.contains(&digest_of(held)));
                versions.good = Some(files);
            }
        });
        if !is_current {
            self.header.seen = seen;
        }
    }

    /// The result of the call `key` has come, so a change that was seen while it had none was its doing.
    pub(crate) fn blame(&mut self, key: u64) {
        let log = CallLog::of(self.folders);
        self.update(|tracked| {
            let versions = tracked.versions();
            let mut held = Vec::new();
            for doubt in &mut versions.doubts {
                let answered: Vec<_> = doubt.calls.extract_if(.., |(own, _)| *own == key).collect();
                if answered.into_iter().any(|call| log.is_latest(call)) {
                    held.extend(doubt.held.clone());
                }
            }
            versions.doubts.retain(|doubt| !doubt.calls.is_empty());
            held.append(&mut versions.held);
            versions.hold(held);
        });
    }

    /// Takes the change since the files were last read for one that the policy allows, whatever calls are running.
    pub(crate) fn allow_change(mut self) {
        if let Ok(files) = self.files.clone() {
            self.update(|tracked| {
                tracked.versions().change_to(&files, Changer::Person(Vec::new()))
            });
        }
    }

    /// Takes the files as they are for a person's.
    pub(crate) fn accept(mut self) -> Result<(), Error> {
        self.try_update(|tracked| {
            let seen = tracked.files.clone().unwrap_or_else(|_| tracked.versions().seen.clone());
            let good = if is_empty(&seen) { None } else { tracked.versions().good.take() };
            tracked.versions = Some(Versions { seen, good, ..Versions::default() });
        })
    }
}
