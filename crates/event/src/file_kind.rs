//! Tells source, tests, configuration, documents and build output apart by path.

use snaffle_data::{List, TextSet, additive_table, built_in};

use crate::{named_enum, path};

named_enum! {
    /// What a file is for.
    #[derive(Default)]
    pub enum FileKind {
        /// Program code.
        Source = "source",
        /// Test code.
        Test = "test",
        /// Settings, manifests and build scripts.
        Config = "config",
        /// Prose.
        Document = "document",
        /// Build output, caches and installed packages, which a tool can make again.
        Generated = "generated",
        /// Data, folders and anything unrecognised.
        #[default]
        Other = "other",
    }
}

impl FileKind {
    /// Whether a check can tell if a change to such a file is right.
    pub fn is_code(self) -> bool {
        matches!(self, Self::Source | Self::Test)
    }
}

additive_table! {
    /// Which paths are of which kind. The first of `generated`, `source`, `config` and `document` that fits decides.
    pub struct FileKinds {
        /// Build output, caches and installed packages.
        pub generated: PathPatterns,
        /// Code, whether of the program or of its tests.
        pub source: PathPatterns,
        /// The files of `source` that are tests.
        pub test: PathPatterns,
        /// Settings, manifests and build scripts. So is a hidden file that is no document.
        pub config: PathPatterns,
        /// Prose.
        pub document: PathPatterns,
        /// Folders that are generated, unless one of `source_folders` lies above: people also give packages these names.
        pub output_folders: TextSet,
        /// Folders that hold a source tree.
        pub source_folders: TextSet,
        /// Names that none of a project's recipes is expected to delete, not even `clean`.
        pub never_output: TextSet,
    }
}

additive_table! {
    /// The paths of one kind. Any key may fit, and in all but `paths` a `*` stands for any text.
    pub struct PathPatterns {
        /// What follows the last dot of the file's name. Case is ignored.
        pub extensions: TextSet,
        /// The file's name.
        pub names: TextSet,
        /// Its name up to the first dot.
        pub stems: TextSet,
        /// Any one part of its path.
        pub folders: TextSet,
        /// Several parts of its path in a row, such as `bin/Debug`.
        pub paths: List<String>,
    }
}

impl FileKinds {
    /// Those that apply with no settings.
    pub fn built_in() -> Self {
        built_in(include_str!("../data/file-kinds.yaml"))
    }

    /// The kind of the file at `relative`, a path from the project's root.
    pub fn of(&self, relative: &str) -> FileKind {
        let name = path::name(relative);
        let extension = path::extension(name).to_ascii_lowercase();
        let fits = |patterns: &PathPatterns| patterns.fit(relative, name, &extension);
        let is_hidden = name.starts_with('.') && name.len() > 1;
        if fits(&self.generated) || self.is_in_output_folder(relative) {
            FileKind::Generated
        } else if fits(&self.source) {
            if fits(&self.test) { FileKind::Test } else { FileKind::Source }
        } else if fits(&self.config) || (is_hidden && !fits(&self.document)) {
            FileKind::Config
        } else if fits(&self.document) {
            FileKind::Document
        } else {
            FileKind::Other
        }
    }

    /// The kind of a file by its name alone, for a path that may not start at the project's root.
    pub fn of_name(&self, file: &str) -> FileKind {
        self.of(path::name(file))
    }

    fn is_in_output_folder(&self, relative: &str) -> bool {
        let mut above_source =
            relative.split(['/']).take_while(|part| !self.source_folders.has(part));
        above_source.any(|part| self.output_folders.has(part))
    }
}

impl PathPatterns {
    fn fit(&self, relative: &str, name: &str, extension: &str) -> bool {
        let is_in = |parts: &String| {
            relative.contains(parts)
                && path::ancestors(relative).any(|above| path::ends_with(above, parts))
        };
        self.extensions.has(extension)
            || self.names.has(name)
            || (!self.stems.is_empty() && self.stems.has(path::stem(name)))
            || (!self.folders.is_empty()
                && relative.split(['/']).any(|part| self.folders.has(part)))
            || (relative != name && self.paths.iter().any(is_in))
    }
}

#[cfg(test)]
mod tests {
    use super::FileKind::*;
    use super::FileKinds;

    #[test]
    fn paths_are_told_apart() {
        let kinds = FileKinds::built_in();
        for (path, kind) in [
            ("src/lib.rs", Source),
            ("src/build/plan.py", Source),
            ("src/latest.py", Source),
            ("pkg/a_test.go", Test),
            ("web/cart.spec.ts", Test),
            ("tests/cli.rs", Test),
            ("Cargo.toml", Config),
            ("requirements-dev.txt", Config),
            ("docs/guide.md", Document),
            ("web/dist/app.js", Generated),
            ("src/__pycache__", Generated),
            ("data/users.csv", Other),
        ] {
            assert_eq!(kinds.of(path), kind, "{path}");
        }
    }
}
