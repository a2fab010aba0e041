//! Parses each layer's files and lays them over one another.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde::de::DeserializeOwned;
use snaffle_data::Step::{Item, Key};
use snaffle_data::{List, Packed, Problem, SourceFile, Step, did_you_mean};
use snaffle_effects::{BUILT_IN_PROGRAMS, BUILT_IN_TOOLS, Program, TaskNames, Tool};
use snaffle_event::FileKinds;
use snaffle_rootcause::{Libraries, Pattern, RunnerMarks};

use crate::constitution::{ConstitutionFile, RoleBases};
use crate::methodology::MethodologyFile;
use crate::permissions::{self, Permissions};
use crate::rule::{RuleFile, TestFile};
use crate::stop_check::DEFAULT_ROUNDS;
use crate::{
    Author, Budget, Caps, Exception, Layer, Level, Principle, Profile, StopCheck, Workflow,
    workflow,
};

const GUIDANCE_BUDGET: usize = 6000;

/// The layers merged, with each item still tied to the file that it came from.
#[derive(Default)]
pub(super) struct Draft<'a> {
    pub(super) profile: Profile,
    pub(super) writable: Vec<String>,
    pub(super) checks: Vec<StopCheck>,
    pub(super) stop_rounds: u32,
    pub(super) scopes: Vec<List<String>>,
    pub(super) budget: Budget,
    pub(super) caps: Caps,
    pub(super) deciders: Vec<String>,
    pub(super) watches: Vec<(crate::Watch, &'a SourceFile, usize)>,
    pub(super) workflows: Vec<Workflow>,
    pub(super) untrusted_workflows: Vec<String>,
    pub(super) first_workflow: Option<String>,
    pub(super) guidance_budget: usize,
    pub(super) bases: RoleBases,
    pub(super) exceptions: Vec<(Exception, &'a SourceFile, usize)>,
    pub(super) tests: Vec<(TestFile, &'a SourceFile)>,
    pub(super) principles: Vec<PrincipleEntry<'a>>,
    pub(super) methodologies: Vec<MethodologyEntry<'a>>,
    pub(super) levels: Vec<LevelEntry<'a>>,
    pub(super) tools: Vec<(String, Tool)>,
    /// The descriptions that settings give.
    pub(super) own_tools: Vec<(String, Tool)>,
    pub(super) programs: Vec<Program>,
    /// The settings' descriptions of tools and programs, packed.
    pub(super) descriptions: Vec<u8>,
    pub(super) patterns: Vec<Vec<Pattern>>,
    pub(super) secrets: snaffle_secrets::SecretDefinitions,
    pub(super) file_kinds: FileKinds,
    pub(super) task_names: TaskNames,
    pub(super) runner_marks: RunnerMarks,
    pub(super) libraries: Libraries,
    pub(super) withheld: Vec<String>,
    /// Trusted permissions form one table. An untrusted one stands apart, so that its `allow` lifts nothing.
    pub(super) permissions: [Permissions; 2],
    pub(super) schemas: Vec<(String, Packed<String>)>,
}

pub(super) struct PrincipleEntry<'a> {
    pub(super) principle: Principle,
    pub(super) source: &'a SourceFile,
    pub(super) index: usize,
}

pub(super) struct MethodologyEntry<'a> {
    pub(super) file: MethodologyFile,
    pub(super) source: &'a SourceFile,
    pub(super) author: Author,
    pub(super) rules: Vec<RuleEntry<'a>>,
    /// The files that extend it, which are checked for themselves.
    pub(super) extensions: Vec<(MethodologyFile, &'a SourceFile)>,
}

pub(super) struct RuleEntry<'a> {
    pub(super) file: RuleFile,
    pub(super) source: &'a SourceFile,
    pub(super) author: Author,
    /// Its own layer and those below, any of which may hold its script.
    pub(super) layers: &'a [Layer],
    /// The list that it stands in, such as `red_flags`. A rule that stands for a setting is in none.
    pub(super) section: &'static str,
    pub(super) index: usize,
}

impl RuleEntry<'_> {
    pub(super) fn path<'k>(&self, key: &'k str) -> [Step<'k>; 3] {
        [Key(self.section), Item(self.index), Key(key)]
    }

    pub(super) fn problem(&self, key: &str, message: impl Into<String>) -> Problem {
        self.source.problem(&self.path(key), message)
    }
}

pub(super) struct LevelEntry<'a> {
    pub(super) id: String,
    pub(super) level: Level,
    /// `rules` or `principles`.
    pub(super) section: &'static str,
    pub(super) layer: &'a Layer,
    pub(super) source: &'a SourceFile,
}

fn parse<T: DeserializeOwned>(source: &SourceFile, problems: &mut Vec<Problem>) -> Option<T> {
    source.parse().map_err(|problem| problems.push(problem)).ok().flatten()
}

impl<'a> Draft<'a> {
    pub(super) fn overlay(
        layers: &'a [Layer],
        checks: &dyn super::Validator,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let tools: Option<BTreeMap<_, _>> =
            parse(&SourceFile::new("tools.yaml", BUILT_IN_TOOLS), problems);
        let mut draft = Self {
            tools: tools.into_iter().flatten().collect(),
            programs: parse(&SourceFile::new("programs.yaml", BUILT_IN_PROGRAMS), problems)
                .unwrap_or_default(),
            file_kinds: FileKinds::built_in(),
            task_names: TaskNames::built_in(),
            runner_marks: RunnerMarks::built_in(),
            libraries: Libraries::built_in(),
            stop_rounds: DEFAULT_ROUNDS,
            guidance_budget: GUIDANCE_BUDGET,
            writable: crate::HostConventions::built_in().own_folders,
            ..Self::default()
        };
        let source = SourceFile::new("workflows.yaml", workflow::BUILT_IN);
        let standard = parse(&source, problems).unwrap_or_default();
        problems.extend(draft.add_workflows(standard, None, &source, true, checks).err());
        for (depth, layer) in layers.iter().enumerate() {
            draft.add_principles(layer, problems);
            draft.add_methodologies(&layers[..=depth], problems);
            draft.add_patterns(layer, problems);
            let tests = layer.tests.iter().filter_map(|file| Some((parse(file, problems)?, file)));
            draft.tests.extend(tests);
            for source in &layer.settings {
                let settings = parse(source, problems).unwrap_or_default();
                problems.extend(draft.add_settings(settings, source, layer, checks).err());
            }
        }
        let authors = [Author::Snaffle, Author::Untrusted];
        for (table, author) in take(&mut draft.permissions).into_iter().zip(authors) {
            draft.add_generated(permissions::METHODOLOGY, table.into_rules(), author);
        }
        for workflow in draft.workflows.clone() {
            let is_untrusted = draft.untrusted_workflows.contains(&workflow.name);
            let author = if is_untrusted { Author::Untrusted } else { Author::Snaffle };
            draft.add_generated(workflow::METHODOLOGY, workflow.rules(), author);
        }
        draft
    }

    fn add_principles(&mut self, layer: &'a Layer, problems: &mut Vec<Problem>) {
        let mut own: Vec<String> = Vec::new();
        for source in &layer.constitution {
            let Some(ConstitutionFile { principles }) = parse(source, problems) else { continue };
            for (index, principle) in principles.0.into_iter().enumerate() {
                let id = principle.id.clone();
                if own.contains(&id) {
                    let why = format!("the principle `{id}` is defined twice");
                    problems.push(source.problem(&[Key("principles"), Item(index)], why));
                }
                let principle = Principle { origin: layer.origin(source), ..principle };
                let entry = PrincipleEntry { principle, source, index };
                match self.principles.iter_mut().find(|known| known.principle.id == id) {
                    None => self.principles.push(entry),
                    Some(known) if layer.trusted => *known = entry,
                    Some(_) => self.withheld.push(format!("replacing the principle {id}")),
                }
                own.push(id);
            }
        }
    }

    /// Adds those of the last of `layers`.
    fn add_methodologies(&mut self, layers: &'a [Layer], problems: &mut Vec<Problem>) {
        let Some(layer) = layers.last() else { return };
        let mut own = BTreeMap::new();
        let parsed = layer.methodologies.iter().filter_map(|it| Some((parse(it, problems)?, it)));
        let mut files: Vec<(MethodologyFile, _)> = parsed.collect();
        files.sort_by_key(|(file, _)| file.extend);
        let author = layer.author();
        for (mut file, source) in files {
            if author != Author::Snaffle {
                problems.extend(file.respell().err().map(|(path, why)| source.problem(&path, why)));
            }
            let other = own.insert(file.id.clone(), &source.name);
            if !file.extend
                && let Some(other) = other
            {
                let why = format!("`{}` is also defined in {other}", file.id);
                problems.push(source.problem(&[Key("id")], why));
            }
            let place =
                other.map_or(layer.name.clone(), |_| layer.origin(source).replace(' ', ":"));
            let memos = take(&mut file.remember).0.into_iter().enumerate();
            let memos = memos
                .map(|(index, memo)| memo.into_rule(format!("remember:{place}:{}", index + 1)));
            let mut rules = Vec::new();
            for (section, list) in [
                ("remember", memos.collect()),
                ("anti_patterns", take(&mut file.anti_patterns).0),
                ("red_flags", take(&mut file.red_flags).0),
                ("reminders", take(&mut file.reminders).0),
            ] {
                let entry =
                    |(index, file)| RuleEntry { file, source, author, layers, section, index };
                rules.extend(list.into_iter().enumerate().map(entry));
            }
            let entry = MethodologyEntry { file, source, author, rules, extensions: Vec::new() };
            problems.extend(self.add_methodology(entry, layer.trusted).err());
        }
    }

    fn add_methodology(
        &mut self,
        entry: MethodologyEntry<'a>,
        trusted: bool,
    ) -> Result<(), Problem> {
        let id = &entry.file.id;
        let Some(known) = self.methodologies.iter_mut().find(|known| known.file.id == *id) else {
            if entry.file.extend {
                let hint =
                    did_you_mean(id, self.methodologies.iter().map(|known| known.file.id.as_str()));
                let why = format!("there is no methodology `{id}` to extend{hint}");
                return Err(entry.source.problem(&[Key("id")], why));
            }
            self.methodologies.push(entry);
            return Ok(());
        };
        let is_known = |rule: &RuleEntry, rules: &[RuleEntry]| {
            rules.iter().any(|known| known.file.id == rule.file.id)
        };
        let mut added = entry.rules;
        if trusted && !entry.file.extend {
            *known = MethodologyEntry { rules: added, ..entry };
            return Ok(());
        } else if trusted {
            known.rules.retain(|rule| !is_known(rule, &added));
            known.file.extend_with(&entry.file);
            known.author = known.author.max(entry.author);
        } else {
            let count = added.len();
            added.retain(|rule| !is_known(rule, &known.rules));
            if !entry.file.extend || added.len() < count {
                self.withheld.push(format!("replacing the methodology {id}"));
            }
        }
        known.rules.extend(added);
        known.extensions.push((entry.file, entry.source));
        Ok(())
    }

    fn add_patterns(&mut self, layer: &Layer, problems: &mut Vec<Problem>) {
        let patterns = layer.patterns.iter().filter_map(|source| parse(source, problems));
        let mut patterns: Vec<Pattern> = patterns.map(Pattern::normalised).collect();
        // A pattern with `at_launch` would keep a failure from gating fixes.
        patterns.iter_mut().for_each(|pattern| pattern.at_launch &= layer.trusted);
        // A script's regexes count against its budget of work. Nothing would stop a pattern's costly one.
        let costly = patterns.extract_if(.., |pattern| !layer.trusted && !pattern.regex.is_empty());
        self.withheld
            .extend(costly.map(|pattern| format!("the pattern {}, which has a regex", pattern.id)));
        for lower in &mut self.patterns {
            if layer.trusted {
                lower.retain(|known| patterns.iter().all(|pattern| pattern.id != known.id));
            } else {
                let is_known = |pattern: &mut Pattern| lower.iter().any(|it| it.id == pattern.id);
                for pattern in patterns.extract_if(.., is_known) {
                    self.withheld.push(format!("replacing the pattern {}", pattern.id));
                }
            }
        }
        if !patterns.is_empty() {
            self.patterns.insert(0, patterns);
        }
    }

    /// Adds rules that stand for settings. An id can be taken only when an untrusted project repeats a setting.
    fn add_generated(&mut self, methodology: &str, rules: Vec<RuleFile>, author: Author) {
        let Some(host) = self.methodologies.iter_mut().find(|entry| entry.file.id == methodology)
        else {
            return;
        };
        let mut ids: BTreeSet<_> = host.rules.iter().map(|known| known.file.id.clone()).collect();
        for mut file in rules {
            while !ids.insert(file.id.clone()) {
                file.id += ":project";
            }
            let source = host.source;
            host.rules.push(RuleEntry { file, source, author, layers: &[], section: "", index: 0 });
        }
    }
}
