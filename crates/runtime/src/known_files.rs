//! The disk as a replay knows it: a few files that an example declares, and otherwise nothing.

use std::collections::BTreeMap;

use snaffle_effects::Facts;
use snaffle_event::path;
use snaffle_event::text::distinct;

/// Texts by normal path.
#[derive(Debug, Clone, Default)]
pub(crate) struct KnownFiles(pub(crate) BTreeMap<String, String>);

impl Facts for KnownFiles {
    fn exists(&self, target: &str) -> Option<bool> {
        self.0.keys().any(|file| path::within(target, file)).then_some(true)
    }

    fn source(&self, file: &str) -> Option<String> {
        self.0.get(file).cloned()
    }

    fn entries(&self, folder: &str) -> Vec<String> {
        distinct(
            self.0.keys().filter_map(|file| path::below(folder, file)?.split('/').next()),
            usize::MAX,
        )
    }
}
