//! From layers of files to a [`Policy`]: overlay, bind, check, index.

mod adjust;
mod overlay;
mod respell;
mod rules;
mod settings;

use snaffle_data::Step::{Item, Key};
use snaffle_data::{List, Packed, Problem, SourceFile, Step, did_you_mean};
use snaffle_effects::Catalog;
use snaffle_event::HookPoint;
use snaffle_event::text::{distinct, fingerprint};
use snaffle_rootcause::Patterns;

use crate::constitution::ROLES;
use crate::{Layer, Policy, Principle, policy};
use overlay::{Draft, PrincipleEntry};
use rules::RuleCompiler;

/// A script that does not compile.
#[derive(Debug, Clone)]
pub struct ScriptError {
    /// What is wrong.
    pub message: String,
    /// The line within the script, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
}

/// Checks what only the engine understands. The defaults accept everything.
pub trait Validator {
    /// Checks one piece of Rhai that runs at `hooks`, or with none given, at any.
    fn script(&self, _source: &str, _hooks: &[HookPoint]) -> Result<(), ScriptError> {
        Ok(())
    }

    /// Checks a JSON Schema, given as JSON.
    fn schema(&self, _schema: &str) -> Result<(), String> {
        Ok(())
    }
}

/// A policy, and what is needed only to test it.
#[derive(Debug)]
pub struct Compiled {
    /// The policy.
    pub policy: Policy,
    /// Every rule's examples.
    pub examples: Vec<Example>,
}

/// A command or a series of events on which a rule must, or must not, fire.
#[derive(Debug, Clone)]
pub struct Example {
    /// The rule's full id.
    pub rule: snaffle_event::RuleId,
    /// Whether the rule must fire on the last event.
    pub fires: bool,
    /// The example as written.
    pub steps: serde_json::Value,
    /// The file that it is written in.
    pub source: SourceFile,
    /// The lists and items that lead to it there.
    path: Vec<Step<'static>>,
}

impl Example {
    /// The examples in the `fires` and `passes` that lie at `path`.
    fn list(
        rule: &str,
        lists: [&List<serde_json::Value>; 2],
        source: &SourceFile,
        path: &[Step<'static>],
    ) -> Vec<Self> {
        let mut examples = Vec::new();
        for (key, list) in ["fires", "passes"].into_iter().zip(lists) {
            examples.extend(list.iter().enumerate().map(|(item, steps)| Self {
                rule: rule.into(),
                fires: key == "fires",
                steps: steps.clone(),
                source: source.clone(),
                path: [path, &[Key(key), Item(item)]].concat(),
            }));
        }
        examples
    }

    /// The line that it starts on.
    pub fn line(&self) -> usize {
        self.source.position(&self.path).0
    }
}

/// Compiles `layers`, the lowest first.
pub fn compile(layers: &[Layer], checks: &dyn Validator) -> Result<Compiled, Vec<Problem>> {
    let mut problems = Vec::new();
    let draft = Draft::overlay(layers, checks, &mut problems);
    // A file that did not parse would make every reference to it look wrong too.
    if !problems.is_empty() {
        return Err(problems);
    }
    let principles = bound_principles(&draft, &mut problems);
    let mut compiler = RuleCompiler {
        checks,
        draft: &draft,
        principles: &principles,
        problems,
        rules: Vec::new(),
        methodologies: Vec::new(),
        examples: Vec::new(),
        project_copies: Vec::new(),
        withheld: draft.withheld.clone(),
    };
    draft.methodologies.iter().for_each(|entry| compiler.add_methodology(entry));
    compiler.methodologies.append(&mut compiler.project_copies);
    compiler.adjust();
    let RuleCompiler { problems, rules, methodologies, examples, withheld, .. } = compiler;
    if !problems.is_empty() {
        return Err(problems);
    }
    let catalog = Catalog::new(
        draft.own_tools, draft.tools, draft.programs, draft.file_kinds, draft.task_names,
    );
    let roles = ROLES.into_iter().chain(draft.bases.keys().map(String::as_str));
    let policy = Policy {
        profile: draft.profile,
        writable: draft.writable,
        checks: draft.checks,
        stop_rounds: draft.stop_rounds,
        scopes: draft.scopes,
        budget: draft.budget,
        caps: draft.caps,
        deciders: draft.deciders,
        watches: draft.watches.into_iter().map(|(watch, ..)| watch).collect(),
        workflows: draft.workflows.into(),
        first_workflow: draft.first_workflow,
        guidance_budget: draft.guidance_budget,
        withheld,
        waiting: Vec::new(),
        schemas: draft.schemas,
        principles: principles.into(),
        roles: distinct(roles, usize::MAX).into(),
        methodologies,
        catalog: catalog.with_watched(rules.iter().flat_map(|rule| rule.filter.program.iter())),
        descriptions: fingerprint([&draft.descriptions]),
        secrets: snaffle_secrets::Secrets::new(draft.secrets),
        hosts: crate::HostConventions::built_in().into(),
        patterns: Patterns(draft.patterns).into(),
        runner_marks: draft.runner_marks.into(),
        libraries: draft.libraries.into(),
        index: policy::index(&rules),
        rules: rules.into_iter().map(Packed::from).collect(),
    };
    Ok(Compiled { policy, examples })
}

/// The principles, each with the methodologies that enforce it.
///
/// A binding may be stated from either end: by the principle, or by the methodology or its rules.
fn bound_principles(draft: &Draft, problems: &mut Vec<Problem>) -> Vec<Principle> {
    let unbound = |PrincipleEntry { principle, .. }: &PrincipleEntry| Principle {
        methodologies: List::default(),
        exempt_roles: principle.find_exempt_roles(&draft.bases),
        ..principle.clone()
    };
    let mut principles: Vec<_> = draft.principles.iter().map(unbound).collect();
    let mut bind = |principle: &str, methodology: &str, source: &SourceFile, path: &[Step]| {
        let principle_ids = draft.principles.iter().map(|entry| &*entry.principle.id);
        let methodology_ids = draft.methodologies.iter().map(|entry| &*entry.file.id);
        let found = position("principle", principle, principle_ids)
            .and_then(|at| position("methodology", methodology, methodology_ids).map(|_| at));
        match found.map(|at| &mut principles[at].methodologies) {
            Ok(bound) if bound.has(methodology) => {}
            Ok(bound) => bound.0.push(methodology.to_owned()),
            Err(why) => problems.push(source.problem(path, why)),
        }
    };
    for entry in &draft.principles {
        for (item, methodology) in entry.principle.methodologies.iter().enumerate() {
            let path = [Key("principles"), Item(entry.index), Key("methodologies"), Item(item)];
            bind(&entry.principle.id, methodology, entry.source, &path);
        }
    }
    for entry in &draft.methodologies {
        let extensions = entry.extensions.iter().map(|(file, source)| (file, *source));
        for (file, source) in [(&entry.file, entry.source)].into_iter().chain(extensions) {
            for (item, principle) in file.principles.iter().enumerate() {
                bind(principle, &file.id, source, &[Key("principles"), Item(item)]);
            }
        }
        for rule in &entry.rules {
            let Some(principle) = &rule.file.principle else { continue };
            bind(principle, &entry.file.id, rule.source, &rule.path("principle"));
        }
    }
    for (entry, Principle { id, methodologies, advisory, .. }) in
        draft.principles.iter().zip(&principles)
    {
        if methodologies.is_empty() && entry.principle.methodologies.is_empty() && !advisory {
            let why =
                format!("`{id}` is bound to no methodology; name one, or mark it `advisory: true`");
            problems.push(entry.source.problem(&[Key("principles"), Item(entry.index)], why));
        }
    }
    principles
}

/// Where `name` is among the `known` names, or else that there is no such `noun`, with a hint.
pub(crate) fn position<'a>(
    noun: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, String> {
    let found = known.clone().position(|known| known == name);
    found.ok_or_else(|| format!("there is no {noun} `{name}`{}", did_you_mean(name, known)))
}
