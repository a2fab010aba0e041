//! Compiles the tool permissions and boundaries of `snaffle.yaml` into ordinary rules.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use snaffle_data::List;
use snaffle_event::{EffectKind, Trait};

use crate::rule::RuleFile;
use crate::settings::{Boundaries, RoleFile};
use crate::{Filter, Level, milliseconds};

/// The methodology that these rules join.
pub(crate) const METHODOLOGY: &str = "boundary-enforcement";
const SAY_WHY: &str = "Say what the call is for, and wait for the answer.";
const REPORT_IT: &str = "Do the work another way, or tell the person why it is needed.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Permission {
    Allow,
    Ask,
    Deny,
}

/// What all agents, or those of one role, may use.
#[derive(Default)]
pub(crate) struct ToolPermissions {
    /// By tool pattern.
    pub(crate) permissions: BTreeMap<String, Permission>,
    /// An allow-list, which denies what it leaves out and lifts nothing.
    only: Option<Vec<String>>,
}

/// What one or more layers allow.
#[derive(Default)]
pub(crate) struct Permissions {
    pub(crate) tools: ToolPermissions,
    roles: BTreeMap<String, ToolPermissions>,
    boundaries: Boundaries,
    /// Patterns of the tools that have a schema.
    pub(crate) with_schema: Vec<String>,
    /// The rules for tools' `limit` and `after`, by id.
    pub(crate) of_history: BTreeMap<String, RuleFile>,
}

impl ToolPermissions {
    fn restrict(&mut self, only: Option<List<String>>) {
        if let Some(only) = only {
            self.only.get_or_insert_default().extend(only.0);
        }
    }

    /// The patterns that have a permission of their own.
    fn named(&self) -> impl Iterator<Item = (&String, &Permission)> {
        self.permissions.iter().filter(|(pattern, _)| *pattern != "*")
    }
}

impl Permissions {
    pub(crate) fn add(
        &mut self,
        only_tools: Option<List<String>>,
        roles: BTreeMap<String, RoleFile>,
        boundaries: Boundaries,
    ) {
        self.tools.restrict(only_tools);
        for (name, role) in roles {
            let table = self.roles.entry(name).or_default();
            table.permissions.extend(role.tools.into_iter().flatten());
            table.restrict(role.only_tools);
        }
        let own = &mut self.boundaries;
        own.deny_paths.0.extend(boundaries.deny_paths.0);
        own.read_only_paths.0.extend(boundaries.read_only_paths.0);
        own.ask_paths.0.extend(boundaries.ask_paths.0);
        own.ask_programs.0.extend(boundaries.ask_programs.0);
        own.no_exec.0.extend(boundaries.no_exec.0);
        own.deny_programs.0.extend(boundaries.deny_programs.0);
        own.deny_hosts.0.extend(boundaries.deny_hosts.0);
        own.only_hosts = boundaries.only_hosts.or(own.only_hosts.take());
    }

    pub(crate) fn into_rules(self) -> Vec<RuleFile> {
        let except_role = List(self.roles.keys().cloned().collect());
        let mut rules =
            tool_rules("tool", &self.tools, &Filter { except_role, ..Filter::default() });
        for (role, table) in &self.roles {
            let filter = Filter { role: List(vec![role.clone()]), ..Filter::default() };
            rules.extend(tool_rules(&format!("role:{role}"), table, &filter));
            // The general table still decides the tools that the role's own does not name.
            let named = table.named().filter(|(pattern, permission)| {
                **permission != Permission::Allow
                    || !is_glob(pattern)
                    || self.tools.permissions.contains_key(*pattern)
            });
            let except_tool = List(named.map(|(pattern, _)| pattern.clone()).collect());
            let filter = Filter { except_tool, ..filter };
            rules.extend(tool_rules(&format!("role:{role}:general"), &self.tools, &filter));
        }
        if !self.with_schema.is_empty() {
            let filter = Filter { tool: List(self.with_schema.clone()), ..Filter::default() };
            let message = "The arguments of `{{ event.tool }}` do not fit its schema: {{ found }}.";
            let next = "Correct them and call it again.";
            let rule = RuleFile::generated("invalid-arguments", Level::Deny, filter, message, next);
            rules.push(rule.when("event.schema_error"));
        }
        rules.extend(self.of_history.into_values());
        rules.extend(boundary_rules(&self.boundaries));
        rules
    }
}

fn rule_id(prefix: &str, pattern: &str) -> String {
    format!("{prefix}:{pattern}").replace(|c: char| c == '/' || c.is_whitespace(), "-")
}

/// One rule for the tool of this name, and one for the program.
fn rules_for_name(
    kind: &str,
    pattern: &str,
    when: &str,
    message: &str,
    next: &str,
) -> Vec<RuleFile> {
    let id = rule_id(kind, pattern);
    let rule =
        |id: &str, filter| RuleFile::generated(id, Level::Deny, filter, message, next).when(when);
    let mut rules = Vec::new();
    if !pattern.contains(' ') {
        rules.push(rule(&id, Filter { tool: List(vec![pattern.to_owned()]), ..Filter::default() }));
    }
    if may_be_program(pattern) {
        rules.push(rule(&format!("{id}:program"), runs_of(pattern, Filter::default())));
    }
    rules
}

/// `base`, narrowed to the runs of a program that are not dry runs.
fn runs_of(program: &str, base: Filter) -> Filter {
    Filter { program: List(vec![program.to_owned()]), not: List(vec![Trait::DryRun]), ..base }
}

/// The rules for a `limit`, if that is a count and a time such as `5/hour`.
pub(crate) fn limit_rules(pattern: &str, limit: &str) -> Option<Vec<RuleFile>> {
    let (count, window) = limit.split_once('/').or(limit.split_once(" per "))?;
    let count: u32 = count.trim().parse().ok()?;
    milliseconds(window).ok()?;
    let when = format!("state.add({}, 1, {}) > {count}", json!(pattern), json!(window));
    let message = format!("`{pattern}` has reached its limit of {count} per {}.", window.trim());
    Some(rules_for_name("limit", pattern, &when, &message, "Wait, or tell the person."))
}

pub(crate) fn order_rules(pattern: &str, after: &[String]) -> Vec<RuleFile> {
    let when = format!("{}.filter(|step| !session.succeeded(step))", json!(after));
    let message = format!("`{pattern}` may only follow {{{{ found }}}}.");
    rules_for_name("after", pattern, &when, &message, "Do that first, and see it succeed.")
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// A lone glob, such as `mail_*`, is about tools only.
fn may_be_program(pattern: &str) -> bool {
    !is_glob(pattern) || pattern.contains(' ')
}

/// The rule for the program that a table's entry names. Longer entries that are milder, and those that `base` leaves out, are exempt.
fn program_rule(
    tool_rule: &RuleFile,
    pattern: &str,
    table: &ToolPermissions,
    base: &Filter,
) -> RuleFile {
    let milder = table.permissions.iter().filter(|(_, other)| **other < table.permissions[pattern]);
    let others = milder.map(|(other, _)| other).chain(base.except_tool.iter());
    let exempt =
        others.filter_map(|other| other.strip_prefix(pattern)?.strip_prefix(' ').map(|_| other));
    let is_not_run = |command: &String| {
        let (options, words): (Vec<_>, Vec<_>) =
            command.split(' ').skip(1).partition(|word| word.starts_with('-'));
        format!(
            "!(effect.operands.extract(0, {}) == {} && {}.all(|option| effect.has(option)))",
            words.len(),
            json!(words),
            json!(options)
        )
    };
    let filter = runs_of(pattern, Filter { except_tool: List::default(), ..base.clone() });
    RuleFile {
        id: format!("{}:program", tool_rule.id),
        level: tool_rule.level,
        filter: Some(filter),
        when: exempt.map(is_not_run).reduce(|all, one| format!("{all} && {one}")),
        message: tool_rule.message.replace("The tool `{{ event.tool }}`", "`{{ effect.target }}`"),
        next: tool_rule.next.clone(),
        ..RuleFile::default()
    }
}

/// One rule per pattern that is not allowed. The most specific pattern that matches a tool decides.
fn tool_rules(prefix: &str, table: &ToolPermissions, base: &Filter) -> Vec<RuleFile> {
    let specificity = |pattern: &str| (!is_glob(pattern), pattern.replace(['*', '?'], "").len());
    let mut rules = Vec::new();
    for (pattern, permission) in &table.permissions {
        let (level, message, next) = match permission {
            Permission::Allow => continue,
            Permission::Ask => (Level::Ask, "needs a person's approval", SAY_WHY),
            Permission::Deny => (Level::Deny, "is not allowed here", REPORT_IT),
        };
        let narrower =
            table.permissions.keys().filter(|other| specificity(other) > specificity(pattern));
        let except_tool = List(narrower.chain(base.except_tool.iter()).cloned().collect());
        let filter = Filter { tool: List(vec![pattern.clone()]), except_tool, ..base.clone() };
        let message = format!("The tool `{{{{ event.tool }}}}` {message}.");
        let for_tool =
            RuleFile::generated(&rule_id(prefix, pattern), level, filter, &message, next);
        let is_program = may_be_program(pattern) && !base.except_tool.has(pattern);
        let for_program = is_program.then(|| program_rule(&for_tool, pattern, table, base));
        rules.extend([for_tool].into_iter().chain(for_program));
    }
    if let Some(only) = &table.only {
        let listed = only.iter().chain(table.named().map(|(pattern, _)| pattern));
        let except_tool = List(listed.chain(base.except_tool.iter()).cloned().collect());
        let filter = Filter { tool: List(vec!["*".into()]), except_tool, ..base.clone() };
        let message = "The tool `{{ event.tool }}` is not among those allowed here.";
        let id = rule_id(prefix, "unlisted");
        rules.push(RuleFile::generated(&id, Level::Deny, filter, message, REPORT_IT));
    }
    rules
}

fn boundary_rules(boundaries: &Boundaries) -> Vec<RuleFile> {
    use EffectKind::{Delete, Exec, List as Listing, Network, Read, Search, Write};
    let on = |kinds: &[EffectKind]| Filter { effect: List(kinds.to_vec()), ..Filter::default() };
    let in_paths = |paths: &List<String>, kinds| Filter { path: paths.clone(), ..on(kinds) };
    let of_programs = |names: &List<String>| Filter { program: names.clone(), ..on(&[Exec]) };
    let deny =
        |id, filter, message| RuleFile::generated(id, Level::Deny, filter, message, REPORT_IT);
    let ask = |id, filter, message| RuleFile::generated(id, Level::Ask, filter, message, SAY_WHY);
    let mut rules = vec![
        deny(
            "denied-path",
            in_paths(&boundaries.deny_paths, &[Read, Search, Listing, Write, Delete]),
            "{{ effect.relative }} is off limits.",
        ),
        deny(
            "read-only-path",
            in_paths(&boundaries.read_only_paths, &[Write, Delete]),
            "{{ effect.relative }} may be read, and not changed.",
        ),
        deny(
            "no-exec",
            Filter { not: List(vec![Trait::ReadOnly]), ..in_paths(&boundaries.no_exec, &[Exec]) },
            "Nothing may run in or from that folder, and this runs `{{ effect.target }}`.",
        ),
        deny(
            "denied-program",
            of_programs(&boundaries.deny_programs),
            "`{{ effect.target }}` is not allowed here.",
        ),
        ask(
            "asked-path",
            in_paths(&boundaries.ask_paths, &[Write, Delete]),
            "A change to {{ effect.relative }} needs a person's approval.",
        ),
        ask(
            "asked-program",
            of_programs(&boundaries.ask_programs),
            "`{{ effect.target }}` needs a person's approval.",
        ),
        deny(
            "denied-host",
            Filter { host: boundaries.deny_hosts.clone(), ..on(&[Network]) },
            "The host {{ effect.host }} is off limits.",
        ),
    ];
    // A boundary that lists nothing would fit everything.
    let lists_any =
        |it: &Filter| !(it.path.is_empty() && it.program.is_empty() && it.host.is_empty());
    rules.retain(|rule| rule.filter.as_ref().is_some_and(lists_any));
    if let Some(except_host) = boundaries.only_hosts.clone() {
        let filter = Filter { except_host, ..on(&[Network]) };
        let message = "{{ effect.target }} is not among the allowed hosts.";
        // `git push` and a web search name no address, so there is nothing to hold against the list.
        let has_address = r#"effect.host != "" || (effect.program != "" && effect.text != "")"#;
        rules.push(deny("unlisted-host", filter, message).when(has_address));
    }
    rules
}
