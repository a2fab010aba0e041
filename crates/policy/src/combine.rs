//! Compares two compiled policies, and makes one that stops whatever either stops.

use serde::Serialize;
use snaffle_data::{List, Packed, same};
use snaffle_event::path;
use snaffle_event::text::identifiers;

use crate::{Filter, Level, Methodology, Policy, Profile, Rule, policy};

fn has<T: Serialize>(items: &[T], item: &T) -> bool {
    items.iter().any(|known| same(known, item))
}

fn has_all<T: Serialize>(items: &[T], wanted: &[T]) -> bool {
    wanted.iter().all(|item| has(items, item))
}

fn add_missing<T: Serialize + Clone>(items: &mut Vec<T>, more: &[T]) {
    let missing: Vec<_> = more.iter().filter(|item| !has(items, item)).cloned().collect();
    items.extend(missing);
}

/// Whether `wide` fits every event that `narrow` does, as far as their lists of names show.
fn fits_as_much(wide: &Filter, narrow: &Filter) -> bool {
    let mut wide = wide.clone();
    let mut narrow = narrow.clone();
    let admits = |wide: &mut List<String>, narrow: &mut List<String>| {
        let (wide, narrow) = (std::mem::take(wide), std::mem::take(narrow));
        wide.is_empty() || (!narrow.is_empty() && has_all(&wide, &narrow))
    };
    let spares_less = |wide: &mut List<String>, narrow: &mut List<String>| {
        has_all(&std::mem::take(narrow), &std::mem::take(wide))
    };
    admits(&mut wide.path, &mut narrow.path)
        && admits(&mut wide.program, &mut narrow.program)
        && admits(&mut wide.host, &mut narrow.host)
        && admits(&mut wide.tool, &mut narrow.tool)
        && spares_less(&mut wide.except_path, &mut narrow.except_path)
        && spares_less(&mut wide.except_host, &mut narrow.except_host)
        && spares_less(&mut wide.except_tool, &mut narrow.except_tool)
        && same(&wide, &narrow)
}

/// A rule, with the methodology that decides when it is awake.
#[derive(Clone, Copy)]
struct RuleInPolicy<'a> {
    rule: &'a Rule,
    methodology: &'a Methodology,
}

impl RuleInPolicy<'_> {
    /// Whether it objects wherever `other` does, and no less.
    fn covers(self, other: Self) -> bool {
        self.rule.id == other.rule.id
            && self.rule.level >= other.rule.level
            && self.rule.script == other.rule.script
            && self.rule.hooks == other.rule.hooks
            && has_all(&other.rule.exceptions, &self.rule.exceptions)
            && has_all(&other.rule.exempt_roles, &self.rule.exempt_roles)
            && fits_as_much(&self.rule.filter, &other.rule.filter)
            && same(&self.methodology.activate, &other.methodology.activate)
            && same(&self.methodology.sleep, &other.methodology.sleep)
    }
}

/// Whether its scripts use `state`. The rules that a `limit` makes do not count: each has a key of its own.
fn uses_state(rule: &Rule) -> bool {
    let templates = rule.message.expressions().chain(rule.next.expressions());
    let mut words = rule.script.as_deref().into_iter().chain(templates).flat_map(identifiers);
    rule.origin != "snaffle.yaml" && words.any(|word| word == "state")
}

/// Makes the paths that `rule` gives from the top of a project start at `root`.
fn anchor(rule: &mut Rule, root: &str) {
    let mut escaped = String::new();
    for c in root.chars() {
        if "*?[]{}".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    let of_exceptions = rule.exceptions.iter_mut().map(|exception| &mut exception.path);
    let lists = [&mut rule.filter.path, &mut rule.filter.except_path].into_iter();
    for pattern in lists.chain(of_exceptions).flat_map(|list| &mut list.0) {
        if pattern.contains('/') && !pattern.starts_with("**") {
            *pattern = path::resolve(&escaped, pattern);
        }
    }
}

impl Policy {
    fn with_methodology<'a>(&'a self, rule: &'a Rule) -> RuleInPolicy<'a> {
        RuleInPolicy { rule, methodology: &self.methodologies[rule.methodology] }
    }

    fn live_rules(&self) -> impl Iterator<Item = &Rule> {
        self.rules.iter().map(|rule| &**rule).filter(|rule| rule.level != Level::Off)
    }

    fn covers(&self, rule: RuleInPolicy) -> bool {
        self.live_rules().any(|own| self.with_methodology(own).covers(rule))
    }

    /// What `newer` may let through that this policy stops, in words. It is empty if `newer` only tightens.
    pub fn loosenings(&self, newer: &Self) -> Vec<String> {
        if self.profile == Profile::Audit {
            return Vec::new();
        }
        let mut found = Vec::new();
        if newer.profile < self.profile {
            found.push(format!("profile: {}", newer.profile));
        }
        for rule in self.live_rules().filter(|rule| rule.level > Level::Note) {
            if newer.covers(self.with_methodology(rule)) {
                continue;
            }
            let id = &rule.id;
            found.push(match newer.rules.iter().find(|other| other.id == *id) {
                None => format!("removing {id}"),
                Some(other) if other.level < rule.level => format!("{id}: {}", other.level),
                Some(_) => format!("a change to {id}"),
            });
        }
        // A script that is added to a methodology could change the `state` that its other rules rely on.
        for rule in newer.live_rules().filter(|rule| uses_state(rule)) {
            let methodology = &newer.methodologies[rule.methodology].id;
            let mut stateful = self.live_rules().filter(|old| uses_state(old));
            if stateful.any(|old| self.methodologies[old.methodology].id == *methodology)
                && self.live_rules().all(|old| old.id != rule.id)
            {
                found.push(format!("a change to the state of {methodology}"));
            }
        }
        let keeps_scope = |old: &List<String>| newer.scopes.iter().any(|new| has_all(old, new));
        let keeps_workflow =
            self.first_workflow.is_none() || self.first_workflow == newer.first_workflow;
        let settings = [
            ("writable", has_all(&self.writable, &newer.writable)),
            ("deciders", has_all(&self.deciders, &newer.deciders)),
            ("checks", has_all(&newer.checks, &self.checks)),
            ("stop_rounds", newer.stop_rounds >= self.stop_rounds),
            ("scope", self.scopes.iter().all(keeps_scope)),
            ("budget", same(&newer.budget.overlaid(self.budget, false), &newer.budget)),
            ("caps", same(&newer.caps.overlaid(self.caps, false), &newer.caps)),
            ("watch", has_all(&newer.watches, &self.watches)),
            ("workflows", has_all(&newer.workflows, &self.workflows)),
            ("workflow", keeps_workflow),
            ("tools' schemas", has_all(&newer.schemas, &self.schemas)),
            ("what tools and programs do", self.descriptions == newer.descriptions),
            ("secrets", same(&self.secrets, &newer.secrets)),
            ("file_kinds", same(&self.catalog.file_kinds, &newer.catalog.file_kinds)),
            ("task_names", same(&self.catalog.task_names, &newer.catalog.task_names)),
            ("runner_marks", same(&self.runner_marks, &newer.runner_marks)),
            ("libraries", same(&self.libraries, &newer.libraries)),
            ("patterns", same(&self.launch_patterns(), &newer.launch_patterns())),
        ];
        let changed = settings.into_iter().filter(|(_, is_kept)| !is_kept);
        found.extend(changed.map(|(name, _)| format!("a change to {name}")));
        found.dedup();
        found
    }

    /// The patterns that keep a failure from gating fixes.
    fn launch_patterns(&self) -> Vec<&snaffle_rootcause::Pattern> {
        self.patterns.iter().filter(|pattern| pattern.at_launch).collect()
    }

    /// This policy, with all that a `newer` version of it tightens and nothing that it loosens.
    #[must_use]
    pub fn tightened_by(mut self, newer: &Self) -> Self {
        if self.profile == Profile::Audit {
            return newer.clone();
        }
        self.withheld.clone_from(&newer.withheld);
        if newer.profile == Profile::Audit {
            return self;
        }
        self.add_rules(newer, newer.live_rules().cloned().collect());
        self.add_limits(newer);
        self.writable.retain(|folder| newer.writable.contains(folder));
        self.deciders.retain(|role| newer.deciders.contains(role));
        add_missing(&mut self.scopes, &newer.scopes);
        let is_new =
            |check: &&crate::StopCheck| self.checks.iter().all(|old| old.name != check.name);
        let checks: Vec<_> = newer.checks.iter().filter(is_new).cloned().collect();
        self.checks.extend(checks);
        let added = newer.workflows.iter().filter(|new| self.workflow(Some(&new.name)).is_none());
        let workflows: Vec<_> = self.workflows.iter().chain(added).cloned().collect();
        self.workflows = workflows.into();
        self.first_workflow = self.first_workflow.or(newer.first_workflow.clone());
        self
    }

    /// This policy, with the rules and limits that another project's files add or raise.
    ///
    /// `root` is where that project's paths start, unless that is where this one's do.
    #[must_use]
    pub fn joined_by(mut self, other: &Self, root: Option<&str>) -> Self {
        if other.profile == Profile::Audit && self.profile != Profile::Audit {
            return self;
        }
        let is_shipped = |rule: &Rule| rule.origin.starts_with("built-in ");
        let mut rules: Vec<_> = other.live_rules().cloned().collect();
        rules.retain(|rule| !is_shipped(rule) || rule.levelled_by.is_some());
        if let Some(root) = root {
            rules.iter_mut().filter(|rule| !is_shipped(rule)).for_each(|rule| anchor(rule, root));
        }
        self.add_rules(other, rules);
        self.add_limits(other);
        self
    }

    fn add_limits(&mut self, other: &Self) {
        self.profile = self.profile.max(other.profile);
        self.stop_rounds = self.stop_rounds.max(other.stop_rounds);
        self.budget = self.budget.overlaid(other.budget, false);
        self.caps = self.caps.overlaid(other.caps, false);
        add_missing(&mut self.watches, &other.watches);
        add_missing(&mut self.schemas, &other.schemas);
    }

    /// Adds those of `other`'s `rules` that no rule here covers.
    fn add_rules(&mut self, other: &Self, mut rules: Vec<Rule>) {
        rules.retain(|rule| {
            let new = other.with_methodology(rule);
            let is_known = self.methodologies.iter().any(|own| own.id == new.methodology.id);
            let is_needed = !rule.remembers || !is_known;
            is_needed && !self.covers(new)
        });
        let mut own: Vec<Rule> = self.rules.iter().map(|rule| (**rule).clone()).collect();
        let mut copies = std::collections::BTreeMap::new();
        for rule in rules {
            let new = other.with_methodology(&rule);
            // A stricter form of a rule takes its place, and goes on with its state.
            let weaker = own.iter_mut().find(|old| {
                let old = self.with_methodology(old);
                new.covers(old) && new.methodology.author <= old.methodology.author
            });
            if let Some(old) = weaker {
                *old = Rule { methodology: old.methodology, ..rule };
                continue;
            }
            let methodology = *copies
                .entry(rule.methodology)
                .or_insert_with(|| self.copy_methodology(other, rule.methodology, &mut own));
            own.push(Rule { methodology, ..rule });
        }
        self.index = policy::index(&own);
        self.rules = own.into_iter().map(Packed::from).collect();
    }

    /// Under an id that is taken, the copy gets another, and so a `state` of its own.
    fn copy_methodology(&mut self, other: &Self, index: usize, rules: &mut Vec<Rule>) -> usize {
        let mut copy = other.methodologies[index].clone();
        let position = self.methodologies.len();
        if self.methodologies.iter().any(|own| own.id == copy.id) {
            while self.methodologies.iter().any(|own| own.id == copy.id) {
                copy.id += "+";
            }
            copy.guidance = String::new().into();
            let memos =
                other.live_rules().filter(|rule| rule.remembers && rule.methodology == index);
            rules.extend(memos.map(|rule| Rule { methodology: position, ..rule.clone() }));
        }
        self.methodologies.push(copy);
        position
    }
}
