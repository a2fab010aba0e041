//! Applies [`spelling`] to each setting that holds names.

use std::collections::BTreeMap;

use snaffle_data::{List, MapOr, Problem, SourceFile, Step, TextSet};
use snaffle_effects::TaskNames;
use snaffle_rootcause::RunnerMarks;

use crate::settings::SettingsFile;
use crate::spelling::{self, Spelling};

pub(super) fn settings(file: &mut SettingsFile, source: &SourceFile) -> Result<(), Problem> {
    use Step::{Item, Key};
    let respell = |list: &mut List<String>, spelling: Spelling, path: &[Step]| {
        spelling::respell(list, spelling)
            .map_err(|(item, why)| source.problem(&[path, &[Item(item)]].concat(), why))
    };
    let optional = |list: &mut Option<List<String>>, spelling: Spelling, path: &[Step]| {
        list.as_mut().map_or(Ok(()), |list| respell(list, spelling, path))
    };
    let respell_set = |set: &mut TextSet, spelling: Spelling, path: &[Step]| {
        let mut list = List(set.entries().map(str::to_owned).collect());
        respell(&mut list, spelling, path).map(|()| *set = TextSet::new(list.0))
    };
    respell(&mut file.writable, spelling::folder, &[Key("writable")])?;
    optional(&mut file.scope, spelling::path, &[Key("scope")])?;
    optional(&mut file.only_tools, spelling::tool, &[Key("only_tools")])?;
    if let Some(own) = &mut file.boundaries {
        let lists: [(_, _, Spelling); 7] = [
            ("deny_paths", &mut own.deny_paths, spelling::path),
            ("read_only_paths", &mut own.read_only_paths, spelling::path),
            ("ask_paths", &mut own.ask_paths, spelling::path),
            ("no_exec", &mut own.no_exec, spelling::path),
            ("deny_programs", &mut own.deny_programs, spelling::program),
            ("ask_programs", &mut own.ask_programs, spelling::program),
            ("deny_hosts", &mut own.deny_hosts, spelling::host),
        ];
        for (key, list, spelling) in lists {
            respell(list, spelling, &[Key("boundaries"), Key(key)])?;
        }
        optional(&mut own.only_hosts, spelling::host, &[Key("boundaries"), Key("only_hosts")])?;
    }
    if let Some(kinds) = &mut file.file_kinds {
        for (kind, own) in [
            ("generated", &mut kinds.generated),
            ("source", &mut kinds.source),
            ("test", &mut kinds.test),
            ("config", &mut kinds.config),
            ("document", &mut kinds.document),
        ] {
            let path = |key| [Key("file_kinds"), Key(kind), Key(key)];
            respell_set(&mut own.extensions, spelling::extension, &path("extensions"))?;
            respell_set(&mut own.names, spelling::file_name, &path("names"))?;
            respell_set(&mut own.stems, spelling::file_name, &path("stems"))?;
            respell_set(&mut own.folders, spelling::file_name, &path("folders"))?;
            respell(&mut own.paths, spelling::path_parts, &path("paths"))?;
        }
        let path = |key| [Key("file_kinds"), Key(key)];
        respell_set(&mut kinds.output_folders, spelling::file_name, &path("output_folders"))?;
        respell_set(&mut kinds.source_folders, spelling::file_name, &path("source_folders"))?;
        respell_set(&mut kinds.never_output, spelling::file_name, &path("never_output"))?;
    }
    if let Some(TaskNames { test, lint, build, format, chore, mends: _ }) = &mut file.task_names {
        let sets = [
            ("test", test),
            ("lint", lint),
            ("build", build),
            ("format", format),
            ("chore", chore),
        ];
        for (key, set) in sets {
            respell_set(set, spelling::task_word, &[Key("task_names"), Key(key)])?;
        }
    }
    if let Some(RunnerMarks { summaries, .. }) = &mut file.runner_marks {
        *summaries = TextSet::new(summaries.entries().map(str::to_ascii_lowercase));
    }
    for (item, exception) in file.exceptions.0.iter_mut().enumerate() {
        let path = |key| [Key("exceptions"), Item(item), Key(key)];
        respell(&mut exception.path, spelling::path, &path("path"))?;
        respell(&mut exception.tool, spelling::tool, &path("tool"))?;
    }
    for (item, check) in file.checks.0.iter_mut().enumerate() {
        let MapOr::Map(check) = check else { continue };
        respell(&mut check.paths, spelling::path, &[Key("checks"), Item(item), Key("paths")])?;
    }
    for (name, phases) in file.workflows.iter_mut().flatten() {
        for (item, phase) in phases.iter_mut().enumerate() {
            let path = [Key("workflows"), Key(name), Item(item), Key("tools")];
            optional(&mut phase.tools, spelling::tool, &path)?;
        }
    }
    for (name, role) in file.roles.iter_mut().flatten() {
        let path = |key| [Key("roles"), Key(name), Key(key)];
        optional(&mut role.only_tools, spelling::tool, &path("only_tools"))?;
        if let Some(tools) = &mut role.tools {
            table(tools, |_| false, source, &path("tools"))?;
        }
    }
    if let Some(tools) = &mut file.tools {
        let is_described = |entry: &_| matches!(entry, MapOr::Map(crate::settings::ToolFile { description, .. }) if !description.is_empty());
        table(tools, is_described, source, &[Key("tools")])?;
    }
    Ok(())
}

/// Gives each entry to the tool that it plainly means as well. A described tool is the user's own, and means no other.
fn table<T: Clone>(
    tools: &mut BTreeMap<String, T>,
    is_described: impl Fn(&T) -> bool,
    source: &SourceFile,
    path: &[Step],
) -> Result<(), Problem> {
    for (name, entry) in tools.clone() {
        let problem = |why| source.problem(&[path, &[Step::Key(&name)]].concat(), why);
        let mut meant = spelling::tool(&name).map_err(problem)?;
        if name.contains(' ') || name.starts_with(['/', '.']) {
            meant.extend(spelling::program(&name).map_err(problem)?);
        }
        if !is_described(&entry) {
            for other in meant {
                tools.entry(other).or_insert_with(|| entry.clone());
            }
        }
    }
    Ok(())
}
