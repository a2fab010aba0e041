//! Tells source, tests, configuration, documents and build output apart by path.

use crate::text::Words;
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
        if is_generated(relative) || GENERATED_EXTENSIONS.has(&extension) || name.ends_with('~') {
            Self::Generated
        } else if SOURCE_EXTENSIONS.has(&extension) {
            if is_test(relative) { Self::Test } else { Self::Source }
        } else if CONFIG_EXTENSIONS.has(&extension)
            || CONFIG_NAMES.has(name)
            || name.starts_with("requirements")
            || (name.starts_with('.') && name.len() > 1 && !DOCUMENT_EXTENSIONS.has(&extension))
        {
            Self::Config
        } else if DOCUMENT_EXTENSIONS.has(&extension) || DOCUMENT_NAMES.has(name) {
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

static SOURCE_EXTENSIONS: Words = Words::new(
    "rs go py pyi pyx js jsx mjs cjs ts tsx mts cts java kt scala groovy \
    c h cc cpp cxx hpp hh cs fs swift m mm rb php pl pm lua r jl dart ex exs erl hs ml clj zig nim \
    sh bash zsh ps1 sql vue svelte astro proto sol rhai",
);
static CONFIG_EXTENSIONS: Words = Words::new(
    "json jsonc yaml yml toml ini cfg conf xml properties gradle kts tf tfvars mk cmake mod env",
);
static CONFIG_NAMES: Words =
    Words::new("Makefile makefile Dockerfile Justfile justfile Gemfile CMakeLists.txt");
static DOCUMENT_EXTENSIONS: Words = Words::new("md mdx markdown rst txt adoc org tex");
static DOCUMENT_NAMES: Words = Words::new("README LICENSE CHANGELOG NOTICE AUTHORS CONTRIBUTING");
static GENERATED_EXTENSIONS: Words = Words::new(
    "pyc pyo o obj class log tmp temp bak orig rej swp swo egg-info \
    tsbuildinfo pid prof gcda gcno aux cache xcresult dsym",
);
/// Names that only tools give to folders and files.
static CACHE_FOLDERS: Words = Words::new(
    "obj node_modules bower_components __pycache__ .pytest_cache .mypy_cache \
    .ruff_cache .hypothesis .tox .nox .eggs .venv venv .ipynb_checkpoints htmlcov .coverage .nyc_output \
    .next .nuxt .output .turbo .parcel-cache .svelte-kit .astro .angular .vite .expo .docusaurus \
    .eslintcache .sass-cache storybook-static playwright-report test-results TestResults .gradle .cache \
    .gocache .build .dart_tool .stack-work dist-newstyle .zig-cache zig-cache zig-out CMakeFiles \
    CMakeCache.txt DerivedData Pods .bloop .metals .bsp .cxx .kotlin .wrangler .aws-sam elm-stuff \
    .nx .swc dbt_packages .terraform .terragrunt-cache .serverless cdk.out .DS_Store Thumbs.db",
);
/// Names that people also give to packages inside a source tree.
static OUTPUT_FOLDERS: Words =
    Words::new("target dist build _build _site out deps coverage tmp temp Temp .tmp");
const OUTPUT_PATHS: [&str; 11] = [
    "app/build", "bin/Debug", "bin/Release", "vendor/bundle", "bootstrap/cache", "public/packs",
    "var/cache", "storage/framework/cache", "storage/framework/views", "public/build",
    "Carthage/Build",
];
static SOURCE_FOLDERS: Words = Words::new("src lib internal pkg cmd app");

fn is_generated(relative: &str) -> bool {
    let mut in_source = false;
    let by_name = relative.split('/').any(|part| {
        in_source |= SOURCE_FOLDERS.has(part);
        CACHE_FOLDERS.has(part)
            || part.starts_with("cmake-build-")
            || (!in_source && OUTPUT_FOLDERS.has(part))
    });
    by_name
        || OUTPUT_PATHS.iter().any(|output| {
            relative.contains(output)
                && path::ancestors(relative).any(|above| path::ends_with(above, output))
        })
}

fn is_test(relative: &str) -> bool {
    let stem = path::stem(relative);
    let name = path::name(relative);
    relative
        .split('/')
        .any(|part| matches!(part, "test" | "tests" | "testing" | "__tests__" | "spec" | "e2e"))
        || stem.starts_with("test_")
        || matches!(stem, "test" | "tests" | "conftest")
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
