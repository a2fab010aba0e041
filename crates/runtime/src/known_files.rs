//! The disk as a replay knows it: a few files that an example declares, and otherwise nothing.

use std::collections::BTreeMap;

use snaffle_effects::Facts;
use snaffle_event::path;
use snaffle_event::text::distinct;

#[derive(Debug, Clone, Default)]
pub(crate) struct KnownFiles {
    /// By normal path.
    pub(crate) texts: BTreeMap<String, String>,
}

impl Facts for KnownFiles {
    fn exists(&self, target: &str) -> Option<bool> {
        self.texts.keys().any(|file| path::within(target, file)).then_some(true)
    }

    fn source(&self, file: &str) -> Option<String> {
        self.texts.get(file).cloned()
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        let below = self.texts.keys().filter_map(|file| path::below(folder, file));
        distinct(below.filter_map(|rest| rest.split('/').next()), usize::MAX)
    }
}
