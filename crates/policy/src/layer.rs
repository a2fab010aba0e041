//! One folder of policy files, read into memory.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use snaffle_data::{Problem, SourceFile};
use snaffle_event::path;

use crate::StopCheck;
use crate::settings::SettingsFile;

/// The largest policy file that is read.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// The folder of the settings that proposals add, which apply after `snaffle.yaml` in the order of their names.
pub const ADJUSTMENTS: &str = "adjustments";

const SAVING: Duration = Duration::from_millis(25);

/// The files of one policy folder. Later layers overlay earlier ones.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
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
    /// The YAML files in `methodologies/`.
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
        for entry in list(folder)? {
            let Some(kind) = Kind::of(&entry) else { continue };
            let is_folder = entry.extension().is_none() && !matches!(kind, Kind::Settings);
            for file in if is_folder { list(&entry)? } else { vec![entry] } {
                layer.add(kind, &file)?;
            }
        }
        layer.settings.sort_by_key(is_adjustment);
        Ok(layer)
    }

    /// A layer of one file, which belongs in `folder` within it.
    pub fn of_file(folder: &str, file: SourceFile) -> Self {
        let mut layer = Self::default();
        Kind::of(Path::new(folder))
            .into_iter()
            .for_each(|kind| layer.files_of(kind).push(file.clone()));
        layer
    }

    /// The YAML and Rhai files at the top of `folder` that [`read`](Self::read) passes over.
    pub fn strays(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
        let is_read = |file: &PathBuf| Kind::of(file).is_some();
        Ok(list(folder)?
            .into_iter()
            .filter(|file| {
                (is_yaml(file) || extension(file).as_deref() == Some("rhai")) && !is_read(file)
            })
            .collect())
    }

    /// The folders in `folder` whose names are nearly those of one that is read, each with a hint.
    pub fn misnamed(folder: &Path) -> Result<Vec<Problem>, Problem> {
        const READ: [&str; 6] =
            [ADJUSTMENTS, "constitution", "drafts", "methodologies", "patterns", "tests"];
        let problem = |entry: &PathBuf| {
            let name = entry
                .file_name()?
                .to_str()
                .filter(|name| entry.is_dir() && !READ.contains(name))?;
            let hint =
                Some(snaffle_data::did_you_mean(name, READ)).filter(|hint| !hint.is_empty())?;
            list(entry).ok()?.iter().any(|file| is_yaml(file)).then(|| {
                Problem::in_file(
                    entry.display().to_string(),
                    format!("this folder is not read{hint}"),
                )
            })
        };
        Ok(list(folder)?.iter().filter_map(problem).collect())
    }

    /// Reads the files in `folder`'s `tests/`.
    pub fn add_tests(&mut self, folder: &Path) -> Result<(), Problem> {
        for file in list(&folder.join("tests"))?.iter().filter(|file| is_yaml(file)) {
            self.tests.push(read(file, self.trusted)?);
        }
        Ok(())
    }

    /// Reads a folder of drafts, where a methodology and its scripts may also lie at the top.
    pub fn read_drafts(folder: &Path) -> Result<Self, Problem> {
        let mut drafts = Self::read("draft", folder, false)?;
        drafts.add_tests(folder)?;
        for file in Self::strays(folder)? {
            drafts.add(Kind::Methodologies, &file)?;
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
        let settings = self
            .settings
            .iter()
            .map(|file| (if is_adjustment(file) { ADJUSTMENTS } else { "" }, file));
        constitution.chain(settings).chain(
            others
                .into_iter()
                .flat_map(|(folder, files)| files.iter().map(move |file| (folder, file))),
        )
    }

    fn add(&mut self, kind: Kind, file: &Path) -> Result<(), Problem> {
        let trusted = self.trusted;
        let files = match kind {
            _ if extension(file).as_deref() == Some("rhai") => &mut self.scripts,
            _ if !is_yaml(file) => return Ok(()),
            kind => self.files_of(kind),
        };
        files.push(read(file, trusted)?);
        Ok(())
    }

    fn files_of(&mut self, kind: Kind) -> &mut Vec<SourceFile> {
        match kind {
            Kind::Settings | Kind::Adjustments => &mut self.settings,
            Kind::Constitution => &mut self.constitution,
            Kind::Methodologies => &mut self.methodologies,
            Kind::Patterns => &mut self.patterns,
        }
    }

    fn lists(&mut self) -> [&mut Vec<SourceFile>; 6] {
        [
            &mut self.settings, &mut self.constitution, &mut self.methodologies, &mut self.scripts,
            &mut self.patterns, &mut self.tests,
        ]
    }

    /// Where one of its files comes from, for listings.
    pub(crate) fn origin(&self, file: &SourceFile) -> String {
        format!("{} {}", self.name, path::name(&file.name))
    }

    pub(crate) fn may_run(&self, command: &str) -> bool {
        self.trusted
            && self
                .approved
                .as_ref()
                .is_none_or(|approved| approved.iter().any(|known| known == command))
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
enum Kind {
    Settings,
    Adjustments,
    Constitution,
    Methodologies,
    Patterns,
}

impl Kind {
    /// What an entry at the top of a layer holds.
    fn of(entry: &Path) -> Option<Self> {
        match entry.file_stem()?.to_str()? {
            "snaffle" => Some(Self::Settings),
            ADJUSTMENTS => Some(Self::Adjustments),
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

/// The folder's entries in order of name, without editors' hidden files.
fn list(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries
            .and_then(Iterator::collect::<io::Result<Vec<_>>>)
            .map_err(|error| unreadable(folder, &error))?,
    };
    let visible =
        entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

fn is_yaml(path: &Path) -> bool {
    matches!(extension(path).as_deref(), Some("yaml" | "yml"))
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

fn read(path: &Path, trusted: bool) -> Result<SourceFile, Problem> {
    // An error quotes the file, so a stranger's link must not lead to a private one.
    if !trusted && path.is_symlink() {
        let why = "it is a link, and the project is not trusted; see `snaffle trust`";
        return Err(Problem::in_file(path.display().to_string(), why));
    }
    let file = read_once(path)?;
    // An editor that saves in place empties the file first, and for that moment its rules would be off.
    let age = || fs::metadata(path).ok()?.modified().ok()?.elapsed().ok();
    if file.text.is_empty() && age().is_some_and(|age| age < SAVING) {
        std::thread::sleep(SAVING);
        return read_once(path);
    }
    Ok(file)
}

fn read_once(path: &Path) -> Result<SourceFile, Problem> {
    let name = path.display().to_string();
    let mut text = String::with_capacity(8 << 10);
    let result = fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    if result.map_err(|error| unreadable(path, &error))? as u64 > MAX_FILE_BYTES {
        return Err(Problem::in_file(
            name,
            format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20),
        ));
    }
    Ok(SourceFile::new(name, &text))
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    Problem::in_file(path.display().to_string(), format!("cannot be read: {error}"))
}
