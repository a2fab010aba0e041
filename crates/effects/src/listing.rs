//! Asks the disk which files a wildcard or a folder stands for.

use std::collections::VecDeque;

use snaffle_event::{FileKind, glob, path};

use crate::Analyzer;

/// How many files of a folder that is packed or uploaded are listed, and from how many levels.
/// Past either, only files of credentials are.
const MAX_LISTED: usize = 1024;
const LISTED_LEVELS: usize = 2;
/// How many of its names are looked at, from the top down.
const MAX_VISITED: usize = 50_000;

impl Analyzer<'_> {
    /// The paths that the shell would put in place of the normal path `pattern`, if there are any.
    pub(crate) fn expand_wildcards(&self, pattern: &str) -> Option<Vec<String>> {
        if !glob::is_pattern(pattern) || pattern.contains("**") {
            return None;
        }
        let start = path::ancestors(pattern).find(|above| !glob::is_pattern(above))?;
        let mut found = vec![start.to_owned()];
        for part in path::below(start, pattern)?.split('/') {
            let mut next = Vec::new();
            for folder in &found {
                let names = self.facts.entries(folder);
                let names = names.iter().filter(|name| glob::expands_to(part, name));
                next.extend(names.map(|name| child(folder, name)));
            }
            found = next;
        }
        (!found.is_empty()).then_some(found)
    }

    /// The credentials in `folder`, and the files near its top that are neither code nor build output, less the `excluded`.
    pub(crate) fn data_files(&self, folder: &str, excluded: &[&str]) -> Vec<String> {
        let is_excluded = |file: &str| {
            excluded.iter().any(|pattern| {
                let pattern = pattern.trim_start_matches("./").trim_matches('/');
                let pattern = pattern.trim_start_matches("*/").trim_end_matches("/*");
                fast_glob::glob_match(format!("**/{pattern}"), file)
            })
        };
        let mut files = Vec::new();
        let mut folders = VecDeque::from([(folder.to_owned(), 1)]);
        let mut visited = 0;
        while visited < MAX_VISITED
            && let Some((folder, level)) = folders.pop_front()
        {
            for name in self.facts.entries(&folder) {
                visited += 1;
                let file = child(&folder, &name);
                let kind = self.catalog.file_kinds.of(&name);
                if name == ".git" || kind.is_code() || is_excluded(&file) {
                    continue;
                }
                if self.facts.is_folder(&file) == Some(true) {
                    if kind != FileKind::Generated {
                        folders.push_back((file, level + 1));
                    }
                } else if (level <= LISTED_LEVELS && files.len() < MAX_LISTED)
                    || self.facts.holds_credentials(&file)
                {
                    files.push(file);
                }
            }
        }
        files
    }
}

fn child(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}
