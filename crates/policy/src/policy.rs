//! The compiled policy and its index of rules.

use serde::{Deserialize, Serialize};
use snaffle_data::{List, Packed, same};
use snaffle_effects::Catalog;
use snaffle_event::text::fingerprint;
use snaffle_event::{EffectKind, FileKinds, HookPoint};
use snaffle_rootcause::{Conventions, Libraries, Patterns, RunnerMarks};

use crate::{Budget, Caps, Dimension, Level, Methodology, Principle, Profile, Rule, StopCheck};

/// Everything that decisions depend on, apart from the session.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Policy {
    /// How demanding it is.
    pub profile: Profile,
    /// More folders that count as workspace.
    pub writable: Vec<String>,
    /// The checks that Snaffle runs at a stop.
    pub checks: Vec<StopCheck>,
    /// How often a stop may be blocked for one prompt of the person's.
    pub stop_rounds: u32,
    /// Globs of the files that agents may change. Each list is one layer's, and a file must fit them all.
    pub scopes: Vec<List<String>>,
    /// What one session may use.
    pub budget: Budget,
    /// What there may be at one time.
    pub caps: Caps,
    /// The roles whose agents may decide on proposals.
    pub deciders: Vec<String>,
    /// What to look out for in a session.
    pub watches: Vec<crate::Watch>,
    /// The workflows.
    pub workflows: Packed<Vec<crate::Workflow>>,
    /// The one that every session starts in.
    pub first_workflow: Option<String>,
    /// The characters of guidance that an agent gets between two compactions.
    pub guidance_budget: usize,
    /// What an untrusted layer asked for and did not get.
    pub withheld: Vec<String>,
    /// What an agent's call has loosened in the files, which does not apply until a person accepts it.
    pub waiting: Vec<String>,
    /// The constitution, with every binding.
    pub principles: Packed<Vec<Principle>>,
    /// The built-in roles, and those that the settings declare.
    pub roles: Packed<Vec<String>>,
    /// The methodologies.
    pub methodologies: Vec<Methodology>,
    /// What tools and programs do.
    pub catalog: Catalog,
    /// Tool patterns, each with the JSON Schema of its arguments.
    pub schemas: Vec<(String, Packed<String>)>,
    /// What counts as a secret.
    pub secrets: snaffle_secrets::Secrets,
    /// What hosts say and keep.
    pub hosts: Packed<crate::HostConventions>,
    /// Classes of failure.
    pub patterns: Packed<Patterns>,
    pub(crate) runner_marks: Packed<RunnerMarks>,
    pub(crate) libraries: Packed<Libraries>,
    /// A fingerprint of what the settings have added to the catalog.
    pub(crate) descriptions: u64,
    pub(crate) rules: Vec<Packed<Rule>>,
    /// Pairs of key and rule index, sorted.
    pub(crate) index: Vec<(u64, usize)>,
}

/// One thing about an event that rules can be looked up by.
#[derive(Debug, Clone, Copy)]
pub enum Facet<'a> {
    /// Every event has this.
    Any,
    /// The tool called.
    Tool(&'a str),
    /// The kind of one of its effects.
    Effect(EffectKind),
    /// A program that it runs, and optionally its first operand.
    Program(&'a str, Option<&'a str>),
}

impl Facet<'_> {
    /// Keys may collide: a candidate's filter is still checked in full.
    fn key(self, hook: HookPoint) -> u64 {
        let (facet, value, detail) = match self {
            Self::Any => ("", "", None),
            Self::Tool(name) => ("tool", name, None),
            Self::Effect(kind) => ("effect", kind.name(), None),
            Self::Program(name, operand) => ("program", name, operand),
        };
        fingerprint([hook.name(), facet, value, detail.unwrap_or_default()])
    }
}

impl Policy {
    /// The rules that an event with these facets could fire, in the order in which they were written.
    pub fn candidates<'a>(
        &self,
        hooks: &[HookPoint],
        facets: impl Iterator<Item = Facet<'a>>,
    ) -> impl Iterator<Item = &Rule> {
        let mut found = Vec::new();
        for facet in facets.chain([Facet::Any]) {
            for key in hooks.iter().map(|&hook| facet.key(hook)) {
                let from = self.index.partition_point(|&(known, _)| known < key);
                let filed = self.index[from..].iter().take_while(|(known, _)| *known == key);
                found.extend(filed.map(|&(_, rule)| rule));
            }
        }
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|index| &*self.rules[index])
    }

    /// What each file is for.
    pub fn file_kinds(&self) -> &FileKinds {
        &self.catalog.file_kinds
    }

    /// The tables that a tool's output is read by.
    pub fn conventions(&self) -> Conventions<'_> {
        Conventions {
            file_kinds: self.file_kinds(),
            marks: &self.runner_marks,
            libraries: &self.libraries,
        }
    }

    /// Whether an agent in `role`, or without one, may decide on proposals.
    pub fn is_decider(&self, role: Option<&str>) -> bool {
        self.deciders.iter().any(|decider| decider == role.unwrap_or("main"))
    }

    /// The workflow of this name, or without one, the built-in one.
    pub fn workflow(&self, name: Option<&str>) -> Option<&crate::Workflow> {
        self.workflows.iter().find(|workflow| workflow.name == name.unwrap_or(crate::STANDARD))
    }

    /// Every rule that is not switched off.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.all_rules().filter(|rule| rule.level != Level::Off)
    }

    /// Whether an event gives the same observation under both policies.
    pub fn observes_like(&self, other: &Self) -> bool {
        self.writable == other.writable
            && same(&self.checks, &other.checks)
            && same(&self.catalog, &other.catalog)
            && same(&self.schemas, &other.schemas)
            && same(&self.patterns, &other.patterns)
            && same(&self.secrets, &other.secrets)
            && same(&self.runner_marks, &other.runner_marks)
            && same(&self.libraries, &other.libraries)
    }

    /// Every rule, whatever its level.
    pub fn all_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|rule| &**rule).filter(|rule| !rule.remembers)
    }

    /// The rules that enforce `principle`.
    pub fn rules_of(&self, principle: &Principle) -> impl Iterator<Item = &Rule> {
        self.all_rules().filter(|rule| rule.principle.as_ref() == Some(&principle.id))
    }

    /// The principles that hold for `role`, as text for a prompt. One whose rules are all off is left out.
    pub fn constitution_text(&self, role: Option<&str>) -> String {
        let applies = |principle: &&Principle| {
            let mut rules = self.rules_of(principle).peekable();
            let is_on = rules.peek().is_none() || rules.any(|rule| rule.level > Level::Shadow);
            is_on && !principle.exempt_roles.iter().any(|exempt| Some(exempt.as_str()) == role)
        };
        let in_role = role.map(|role| format!(" in the role `{role}`")).unwrap_or_default();
        let mut text = format!("These principles govern your work{in_role}.\n");
        for dimension in Dimension::ALL {
            let own = self.principles.iter().filter(|it| it.dimension == *dimension && applies(it));
            let lines: String =
                own.map(|it| format!("- {}: {}\n", it.id, it.text.trim())).collect();
            if !lines.is_empty() {
                text += &format!("\n## {dimension}\n\n{lines}");
            }
        }
        text
    }
}

/// Files each rule under the most selective thing that its filter names.
pub(crate) fn index<'a>(rules: &'a [Rule]) -> Vec<(u64, usize)> {
    let is_literal = |word: &&str| !word.contains(['*', '?', '[', '{']);
    let literal = |names: &[String]| {
        !names.is_empty()
            && names.iter().filter_map(|name| name.split(' ').next()).all(|word| is_literal(&word))
    };
    let of_program = |name: &'a String| {
        let mut words = name.split(' ').filter(|word| word.len() < 2 || !word.starts_with('-'));
        Facet::Program(words.next().unwrap_or_default(), words.next().filter(is_literal))
    };
    let mut index = Vec::new();
    for (position, rule) in rules.iter().enumerate().filter(|(_, rule)| rule.level != Level::Off) {
        let filter = &rule.filter;
        let facets: Vec<_> = if literal(&filter.program) {
            filter.program.iter().map(of_program).collect()
        } else if literal(&filter.tool) {
            filter.tool.iter().map(|name| Facet::Tool(name)).collect()
        } else if !filter.effect.is_empty() {
            filter.effect.iter().map(|&kind| Facet::Effect(kind)).collect()
        } else {
            vec![Facet::Any]
        };
        for &hook in &rule.hooks {
            index.extend(facets.iter().map(|facet| (facet.key(hook), position)));
        }
    }
    index.sort_unstable();
    index.dedup();
    index
}
