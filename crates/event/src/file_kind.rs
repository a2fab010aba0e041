//! Tells source, tests, configuration, documents and build output apart by path.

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
    /// The kind of the file at `relative`, a path from the project's root.
    pub fn of(relative: &str) -> Self {
        let name = path::name(relative);
        let extension = path::extension(name).to_ascii_lowercase();
        if is_generated(relative) || listed(GENERATED_EXTENSIONS, &extension) || name.ends_with('~')
        {
            Self::Generated
        } else if listed(SOURCE_EXTENSIONS, &extension) {
            if is_test(relative) { Self::Test } else { Self::Source }
        } else if listed(CONFIG_EXTENSIONS, &extension)
            || listed(CONFIG_NAMES, name)
            || name.starts_with("requirements")
            || (name.starts_with('.') && name.len() > 1 && !listed(DOCUMENT_EXTENSIONS, &extension))
        {
            Self::Config
        } else if listed(DOCUMENT_EXTENSIONS, &extension) || listed(DOCUMENT_NAMES, name) {
            Self::Document
        } else {
            Self::Other
        }
    }

    /// Whether a check can tell if a change to such a file is right.
    pub fn is_code(self) -> bool {
        matches!(self, Self::Source | Self::Test)
    }
}

const SOURCE_EXTENSIONS: &str = "rs go py pyi pyx js jsx mjs cjs ts tsx mts cts java kt scala groovy \
    c h cc cpp cxx hpp hh cs fs swift m mm rb php pl pm lua r jl dart ex exs erl hs ml clj zig nim \
    sh bash zsh ps1 sql vue svelte astro proto sol rhai";
const CONFIG_EXTENSIONS: &str =
    "json jsonc yaml yml toml ini cfg conf xml properties gradle kts tf tfvars mk cmake mod env";
const CONFIG_NAMES: &str = "Makefile makefile Dockerfile Justfile justfile Gemfile CMakeLists.txt";
const DOCUMENT_EXTENSIONS: &str = "md mdx markdown rst txt adoc org tex";
const DOCUMENT_NAMES: &str = "README LICENSE CHANGELOG NOTICE AUTHORS CONTRIBUTING";
const GENERATED_EXTENSIONS: &str = "pyc pyo o obj class log tmp temp bak orig rej swp swo egg-info \
    tsbuildinfo pid prof gcda gcno aux cache xcresult dsym";
/// Names that only tools give to folders and files.
const CACHE_FOLDERS: &str = "obj node_modules bower_components __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .tox .nox .eggs .venv venv .ipynb_checkpoints htmlcov .coverage .nyc_output \
    .next .nuxt .output .turbo .parcel-cache .svelte-kit .astro .angular .vite .expo .docusaurus \
    .eslintcache .sass-cache storybook-static playwright-report test-results TestResults .gradle .cache \
    .gocache .build .dart_tool .stack-work dist-newstyle .zig-cache zig-cache zig-out CMakeFiles \
    CMakeCache.txt DerivedData Pods .terraform .terragrunt-cache .serverless cdk.out .DS_Store Thumbs.db";
/// Names that people also give to packages inside a source tree.
const OUTPUT_FOLDERS: &str = "target dist build _build _site out deps coverage tmp temp Temp .tmp";
const OUTPUT_PATHS: [&str; 6] =
    ["app/build", "bin/Debug", "bin/Release", "vendor/bundle", "bootstrap/cache", "public/packs"];
const SOURCE_FOLDERS: &str = "src lib internal pkg cmd app";

fn listed(words: &str, word: &str) -> bool {
    !word.is_empty() && words.contains(word) && words.split(' ').any(|listed| listed == word)
}

fn is_generated(relative: &str) -> bool {
    let mut in_source = false;
    let by_name = relative.split('/').any(|part| {
        in_source |= listed(SOURCE_FOLDERS, part);
        listed(CACHE_FOLDERS, part)
            || part.starts_with("cmake-build-")
            || (!in_source && listed(OUTPUT_FOLDERS, part))
    });
    by_name
        || OUTPUT_PATHS
            .iter()
            .any(|output| path::ancestors(relative).any(|above| path::ends_with(above, output)))
}

fn is_test(relative: &str) -> bool {
    let stem = path::stem(relative);
    let name = path::name(relative);
    relative.split('/').any(|part| listed("test tests testing __tests__ spec e2e", part))
        || stem.starts_with("test_")
        || listed("test tests conftest", stem)
        || ["_test", "_tests", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
        || name.contains(".test.")
        || name.contains(".spec.")
}

#[cfg(test)]
mod tests {
    use super::FileKind::{self, *};

    #[test]
    fn paths_are_told_apart() {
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
            assert_eq!(FileKind::of(path), kind, "{path}");
        }
    }
}
