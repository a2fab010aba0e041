//! Asks the disk which files a wildcard or a folder stands for.

use snaffle_event::{FileKind, glob, path};

use crate::Analyzer;

/// With this many names in a folder or an answer, the disk counts as unknown.
const MAX_NAMES: usize = 1024;
/// How many levels of a folder that is packed or uploaded are looked into.
const MAX_DEPTH: usize = 2;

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
                if names.len() >= MAX_NAMES || next.len() >= MAX_NAMES {
                    return None;
                }
                let names = names.iter().filter(|name| glob::expands_to(part, name));
                next.extend(names.map(|name| child(folder, name)));
            }
            found = next;
        }
        (!found.is_empty()).then_some(found)
    }

    /// The files near the top of `folder` that are neither code nor build output, less the `excluded`.
    pub(crate) fn data_files(&self, folder: &str, excluded: &[&str]) -> Vec<String> {
        let is_excluded = |file: &str| {
            excluded.iter().any(|pattern| {
                let pattern = pattern.trim_start_matches("./").trim_matches('/');
                let pattern = pattern.trim_start_matches("*/").trim_end_matches("/*");
                fast_glob::glob_match(format!("**/{pattern}"), file)
            })
        };
        let mut files = Vec::new();
        let mut folders = vec![folder.to_owned()];
        for _ in 0..MAX_DEPTH {
            for folder in std::mem::take(&mut folders) {
                for name in self.facts.entries(&folder) {
                    let file = child(&folder, &name);
                    let kind = FileKind::of(&name);
                    if name == ".git" || kind.is_code() || is_excluded(&file) {
                        continue;
                    }
                    if self.facts.is_folder(&file) != Some(true) {
                        files.push(file);
                    } else if kind != FileKind::Generated {
                        folders.push(file);
                    }
                }
                if files.len() >= MAX_NAMES {
                    return files;
                }
            }
        }
        files
    }
}

fn child(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}
