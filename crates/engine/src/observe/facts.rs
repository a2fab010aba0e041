//! What the analysis of a call may ask: the disk, with what the session and the policy know of it.

use snaffle_effects::{Facts, Worktree};
use snaffle_event::{CopiedFrom, Origin};

use super::{Observer, redaction};
use crate::files;

#[deny(clippy::missing_trait_methods, reason = "a question that is not passed on has no answer")]
impl Facts for Observer<'_> {
    fn exists(&self, path: &str) -> Option<bool> {
        self.around.facts.exists(path)
    }

    fn is_folder(&self, path: &str) -> Option<bool> {
        self.around.facts.is_folder(path)
    }

    fn stamp(&self, path: &str) -> Option<u64> {
        self.around.facts.stamp(path)
    }

    fn real_path(&self, path: &str) -> Option<String> {
        self.around.facts.real_path(path)
    }

    fn worktree(&self, path: &str) -> Option<Worktree> {
        self.around.facts.worktree(path)
    }

    fn born(&self, path: &str) -> Option<i64> {
        self.around.facts.born(path)
    }

    fn branch(&self, folder: &str) -> Option<String> {
        self.around.facts.branch(folder)
    }

    fn source(&self, path: &str) -> Option<String> {
        self.around.facts.source(path)
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        self.around.facts.entries(folder)
    }

    fn holds_credentials(&self, path: &str) -> bool {
        redaction::holds_credentials(path, self.policy, self.around.workspace)
    }

    fn is_edited(&self, path: &str) -> bool {
        files::touched(self.state, path).is_some_and(|file| file.is_written())
    }

    fn sources(&self, path: &str) -> Vec<CopiedFrom> {
        files::touched(self.state, path).map(|file| file.sources.clone()).unwrap_or_default()
    }

    fn origin(&self, path: &str) -> Option<Origin> {
        files::seen(self.state, path).filter(|file| file.looked < file.wrote)?.origin
    }

    /// Analysis may look into a script only if the agent wrote it.
    fn text(&self, path: &str) -> Option<String> {
        files::seen(self.state, path).filter(|file| file.is_created())?;
        self.around.facts.text(path).or_else(|| files::written_script(self.state, path))
    }
}
