//! One folder of policy files, read into memory.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use snaffle_data::{Problem, SourceFile};
use snaffle_event::path;

use crate::disk::{extension, is_policy_file, is_yaml, list, list_deep, read};
use crate::settings::SettingsFile;
use crate::{Author, StopCheck};

/// The folder of the settings that proposals add, which apply after `snaffle.yaml` in the order of their names.
pub const ADJUSTMENTS: &str = "adjustments";

/// The most that all the files of a project that is not trusted may hold, since other projects wait while they compile.
const MAX_UNTRUSTED_BYTES: usize = 512 << 10;

/// The files of one policy folder. Later layers overlay earlier ones.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    /// What listings call it: `built-in`, `user` or `project`.
    pub name: String,
    /// Whether it may loosen the layers below. If not, it can only add rules and raise levels.
    pub trusted: bool,
    /// The commands in it that a person has seen. `None` stands for all of a trusted layer's.
    pub approved: Option<Vec<String>>,
    /// `snaffle.yaml`, and then the files in `adjustments/`.
    pub settings: Vec<SourceFile>,
    /// `constitution.yaml`, and the files in `constitution/`.
    pub constitution: Vec<SourceFile>,
    /// The YAML files in `methodologies/` and the folders below it.
    pub methodologies: Vec<SourceFile>,
    /// The Rhai files beside them.
    pub scripts: Vec<SourceFile>,
    /// The files in `patterns/`.
    pub patterns: Vec<SourceFile>,
    /// The files in `tests/`, once [`add_tests`](Self::add_tests) has read them. No verdict depends on them.
    pub tests: Vec<SourceFile>,
}

impl Layer {
    /// Reads the policy in `folder`. A folder that does not exist holds none.
    pub fn read(name: &str, folder: &Path, trusted: bool) -> Result<Self, Problem> {
        let mut layer = Self { name: name.to_owned(), trusted, ..Self::default() };
        let mut size = 0;
        for entry in list(folder)? {
            let Some(contents) = Contents::of(&entry) else { continue };
            let is_folder = entry.extension().is_none() && !entry.ends_with("snaffle");
            for file in if is_folder { list_deep(&entry, trusted)? } else { vec![entry] } {
                size += file.as_os_str().len() + layer.add(contents, &file)?;
                if !trusted && size > MAX_UNTRUSTED_BYTES {
                    let why = format!(
                        "until the project is trusted, its policy may hold {} KiB; see `snaffle trust`",
                        MAX_UNTRUSTED_BYTES >> 10
                    );
                    return Err(Problem::in_file(folder.display().to_string(), why));
                }
            }
        }
        layer.settings.sort_by_key(is_adjustment);
        Ok(layer)
    }

    /// A layer of one file, which belongs in `folder` within it.
    pub fn of_file(folder: &str, file: SourceFile) -> Self {
        let mut layer = Self::default();
        if let Some(contents) = Contents::of(Path::new(folder)) {
            layer.files_of(contents).push(file);
        }
        layer
    }

    /// The YAML and Rhai files at the top of `folder` that [`read`](Self::read) passes over.
    pub fn strays(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
        let mut files = list(folder)?;
        files.retain(|file| is_policy_file(file) && Contents::of(file).is_none());
        Ok(files)
    }

    /// The other entries of `folder` that look like policy and that [`read`](Self::read) passes over, each with a hint.
    pub fn misnamed(folder: &Path) -> Result<Vec<Problem>, Problem> {
        const READ: [&str; 6] =
            [ADJUSTMENTS, "constitution", "drafts", "methodologies", "patterns", "tests"];
        let why = |entry: &Path| {
            let name = entry.file_name()?.to_str()?;
            if !entry.is_dir() {
                let is_settings = name.to_lowercase().strip_prefix("snaffle").is_some_and(|rest| {
                    matches!(rest, "" | ".json" | ".toml" | ".txt" | ".yaml.txt" | ".yml.txt")
                });
                return is_settings.then(|| "it is not read; name it snaffle.yaml".to_owned());
            }
            if READ.contains(&name) {
                return None;
            }
            let hint = match name {
                "rules" | "policy" | "policies" => "; did you mean `methodologies`?".to_owned(),
                _ => snaffle_data::did_you_mean(name, READ),
            };
            let has_yaml = || {
                list_deep(entry, false).is_ok_and(|files| files.iter().any(|file| is_yaml(file)))
            };
            (!hint.is_empty() && has_yaml()).then(|| format!("this folder is not read{hint}"))
        };
        let problem =
            |entry: &PathBuf| Some(Problem::in_file(entry.display().to_string(), why(entry)?));
        Ok(list(folder)?.iter().filter_map(problem).collect())
    }

    /// A layer with only what this one says about the world, such as what programs do, and none of its rules.
    #[must_use]
    pub fn descriptions(&self) -> Self {
        const KEYS: [&str; 7] = [
            "tools", "programs", "secrets", "file_kinds", "task_names", "runner_marks", "libraries",
        ];
        let reduce = |file: &SourceFile| {
            let mut settings: Map<String, Value> = file.parse().ok()??;
            settings.retain(|key, _| KEYS.contains(&key.as_str()));
            if let Some(Value::Object(tools)) = settings.get_mut("tools") {
                tools.retain(|_, tool| tool.get("effect").is_some());
            }
            Some(SourceFile::new(&*file.name, &Value::Object(settings).to_string()))
        };
        let settings = self.settings.iter().filter_map(reduce).collect();
        Self { name: self.name.clone(), trusted: self.trusted, settings, ..Self::default() }
    }

    /// Reads the files in `folder`'s `tests/`.
    pub fn add_tests(&mut self, folder: &Path) -> Result<(), Problem> {
        let files = list_deep(&folder.join("tests"), self.trusted)?;
        for file in files.iter().filter(|file| is_yaml(file)) {
            self.tests.push(read(file, self.trusted)?);
        }
        Ok(())
    }

    /// Reads a folder of drafts, where a methodology and its scripts may also lie at the top.
    pub fn read_drafts(folder: &Path) -> Result<Self, Problem> {
        let mut drafts = Self::read("draft", folder, false)?;
        drafts.add_tests(folder)?;
        for file in Self::strays(folder)? {
            drafts.add(Contents::Methodologies, &file)?;
        }
        Ok(drafts)
    }

    /// Lays `drafts` over its own files, each in place of the one with the same name.
    pub fn overlay(&mut self, mut drafts: Self) {
        for (own, drafted) in self.lists().into_iter().zip(drafts.lists()) {
            own.retain(|file| {
                drafted.iter().all(|draft| path::stem(&draft.name) != path::stem(&file.name))
            });
            own.append(drafted);
        }
    }

    /// Keeps only the files that `is_wanted` accepts.
    pub fn retain(&mut self, is_wanted: impl Fn(&SourceFile) -> bool) {
        self.lists().into_iter().for_each(|files| files.retain(&is_wanted));
    }

    /// Each file, with the folder within a layer that it belongs in.
    pub fn placed_files(&self) -> impl Iterator<Item = (&'static str, &SourceFile)> {
        let constitution = self.constitution.iter().map(|file| {
            (if path::stem(&file.name) == "constitution" { "" } else { "constitution" }, file)
        });
        let others = [
            ("methodologies", &self.methodologies),
            ("methodologies", &self.scripts),
            ("patterns", &self.patterns),
            ("tests", &self.tests),
        ];
        let others =
            others.into_iter().flat_map(|(at, files)| files.iter().map(move |it| (at, it)));
        let folder_of = |file| if is_adjustment(file) { ADJUSTMENTS } else { "" };
        let settings = self.settings.iter().map(move |file| (folder_of(file), file));
        constitution.chain(settings).chain(others)
    }

    /// Gives the size of what it has read.
    fn add(&mut self, contents: Contents, file: &Path) -> Result<usize, Problem> {
        let trusted = self.trusted;
        let files = match contents {
            _ if extension(file).as_deref() == Some("rhai") => &mut self.scripts,
            _ if !is_yaml(file) => return Ok(0),
            contents => self.files_of(contents),
        };
        let file = read(file, trusted)?;
        let size = file.text.len();
        files.push(file);
        Ok(size)
    }

    fn files_of(&mut self, contents: Contents) -> &mut Vec<SourceFile> {
        match contents {
            Contents::Settings => &mut self.settings,
            Contents::Constitution => &mut self.constitution,
            Contents::Methodologies => &mut self.methodologies,
            Contents::Patterns => &mut self.patterns,
        }
    }

    pub(crate) fn lists(&mut self) -> [&mut Vec<SourceFile>; 6] {
        [
            &mut self.settings, &mut self.constitution, &mut self.methodologies, &mut self.scripts,
            &mut self.patterns, &mut self.tests,
        ]
    }

    /// A file's path within its policy folder, which is the same in each worktree.
    pub fn place_of(file: &SourceFile) -> &str {
        file.name.rsplit_once(".snaffle").map_or(&file.name, |(_, place)| place)
    }

    /// Where one of its files comes from, for listings.
    pub(crate) fn origin(&self, file: &SourceFile) -> String {
        format!("{} {}", self.name, path::name(&file.name))
    }

    pub(crate) fn author(&self) -> Author {
        match (self.name.as_str(), self.trusted) {
            ("built-in", _) => Author::Snaffle,
            (_, true) => Author::Trusted,
            (_, false) => Author::Untrusted,
        }
    }

    pub(crate) fn may_run(&self, command: &str) -> bool {
        let is_among = |approved: &Vec<String>| approved.iter().any(|known| known == command);
        self.trusted && self.approved.as_ref().is_none_or(is_among)
    }

    /// The commands that it asks Snaffle to run.
    pub fn commands(&self) -> Result<Vec<String>, Problem> {
        let mut commands = Vec::new();
        for source in &self.settings {
            let checks = source.parse::<SettingsFile>()?.unwrap_or_default().checks.0.into_iter();
            commands
                .extend(checks.filter_map(|check| Some(StopCheck::from_written(check).ok()?.run)));
        }
        Ok(commands)
    }

    /// Every file, in a fixed order.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.placed_files().map(|(_, file)| file)
    }
}

#[derive(Clone, Copy)]
enum Contents {
    Settings,
    Constitution,
    Methodologies,
    Patterns,
}

impl Contents {
    /// What an entry at the top of a layer holds.
    fn of(entry: &Path) -> Option<Self> {
        match entry.file_stem()?.to_str()? {
            "snaffle" | ADJUSTMENTS => Some(Self::Settings),
            "constitution" => Some(Self::Constitution),
            "methodologies" => Some(Self::Methodologies),
            "patterns" => Some(Self::Patterns),
            _ => None,
        }
    }
}

fn is_adjustment(file: &SourceFile) -> bool {
    path::stem(&file.name) != "snaffle"
}
