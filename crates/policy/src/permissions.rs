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
pub(crate) struct Table {
    /// By tool pattern.
    pub(crate) permissions: BTreeMap<String, Permission>,
    /// An allow-list, which denies what it leaves out and lifts nothing.
    only: Option<Vec<String>>,
}

/// What one or more layers allow.
#[derive(Default)]
pub(crate) struct Permissions {
    pub(crate) tools: Table,
    roles: BTreeMap<String, Table>,
    boundaries: Boundaries,
    /// Patterns of the tools that have a schema.
    pub(crate) with_schema: Vec<String>,
    /// The rules for tools' `limit` and `after`, by id.
    pub(crate) of_history: BTreeMap<String, RuleFile>,
}

impl Table {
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
        let mut rules = tool_rules(
            "tool",
            &self.tools,
            &Filter {
                except_role: List(self.roles.keys().cloned().collect()),
                ..Filter::default()
            },
        );
        for (role, table) in &self.roles {
            let filter = Filter { role: List(vec![role.clone()]), ..Filter::default() };
            rules.extend(tool_rules(&format!("role:{role}"), table, &filter));
            // The general table still decides the tools that the role's own does not name.
            let named = table.named().filter(|(pattern, permission)| {
                **permission != Permission::Allow
                    || !is_glob(pattern)
                    || self.tools.permissions.contains_key(*pattern)
            });
            let filter = Filter {
                except_tool: List(named.map(|(pattern, _)| pattern.clone()).collect()),
                ..filter
            };
            rules.extend(tool_rules(&format!("role:{role}:general"), &self.tools, &filter));
        }
        if !self.with_schema.is_empty() {
            let filter = Filter { tool: List(self.with_schema.clone()), ..Filter::default() };
            let message = "The arguments of `{{ event.tool }}` do not fit its schema: {{ found }}.";
            let rule = RuleFile::generated(
                "invalid-arguments",
                Level::Deny,
                filter,
                message,
                "Correct them and call it again.",
            );
            rules.push(RuleFile { when: Some("event.schema_error".into()), ..rule });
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
fn for_name(kind: &str, pattern: &str, when: &str, message: &str, next: &str) -> Vec<RuleFile> {
    let names = || List(vec![pattern.to_owned()]);
    let tool =
        (!pattern.contains(' ')).then(|| ("", Filter { tool: names(), ..Filter::default() }));
    let program = may_be_program(pattern).then(|| {
        (
            ":program",
            Filter { program: names(), not: List(vec![Trait::DryRun]), ..Filter::default() },
        )
    });
    let rule = |(suffix, filter)| RuleFile {
        when: Some(when.to_owned()),
        ..RuleFile::generated(
            &(rule_id(kind, pattern) + suffix),
            Level::Deny,
            filter,
            message,
            next,
        )
    };
    tool.into_iter().chain(program).map(rule).collect()
}

/// The rules for a `limit`, if that is a count and a time such as `5/hour`.
pub(crate) fn limit_rules(pattern: &str, limit: &str) -> Option<Vec<RuleFile>> {
    let (count, window) = limit.split_once('/').or(limit.split_once(" per "))?;
    let count: u32 = count.trim().parse().ok()?;
    milliseconds(window).ok()?;
    let when = format!("state.add({}, 1, {}) > {count}", json!(pattern), json!(window));
    let message = format!("`{pattern}` has reached its limit of {count} per {}.", window.trim());
    Some(for_name("limit", pattern, &when, &message, "Wait, or tell the person."))
}

pub(crate) fn order_rules(pattern: &str, after: &[String]) -> Vec<RuleFile> {
    let when = format!("{}.filter(|step| !session.succeeded(step))", json!(after));
    let message = format!("`{pattern}` may only follow {{{{ found }}}}.");
    for_name("after", pattern, &when, &message, "Do that first, and see it succeed.")
}

fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?'])
}

/// A lone glob, such as `mail_*`, is about tools only.
fn may_be_program(pattern: &str) -> bool {
    !is_glob(pattern) || pattern.contains(' ')
}

/// The rule for the program that a table's entry names. Longer entries that are milder, and those that `base` leaves out, are exempt.
fn program_rule(tool_rule: &RuleFile, pattern: &str, table: &Table, base: &Filter) -> RuleFile {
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
    let filter = Filter {
        program: List(vec![pattern.to_owned()]),
        not: List(vec![Trait::DryRun]),
        except_tool: List::default(),
        ..base.clone()
    };
    RuleFile {
        id: format!("{}:program", tool_rule.id),
        level: tool_rule.level,
        filter: Some(filter),
        when: exempt.map(is_not_run).reduce(|all, one| all + " && " + &one),
        message: tool_rule.message.replace("The tool `{{ event.tool }}`", "`{{ effect.target }}`"),
        next: tool_rule.next.clone(),
        ..RuleFile::default()
    }
}

/// One rule per pattern that is not allowed. The most specific pattern that matches a tool decides.
fn tool_rules(prefix: &str, table: &Table, base: &Filter) -> Vec<RuleFile> {
    let specificity = |pattern: &str| (!is_glob(pattern), pattern.replace(['*', '?'], "").len());
    let rule = |(pattern, permission): (&String, &Permission)| {
        let (level, message, next) = match permission {
            Permission::Allow => return None,
            Permission::Ask => (Level::Ask, "needs a person's approval", SAY_WHY),
            Permission::Deny => (Level::Deny, "is not allowed here", REPORT_IT),
        };
        let narrower =
            table.permissions.keys().filter(|other| specificity(other) > specificity(pattern));
        let except_tool = List(narrower.chain(base.except_tool.iter()).cloned().collect());
        let filter = Filter { tool: List(vec![pattern.clone()]), except_tool, ..base.clone() };
        Some(RuleFile::generated(
            &rule_id(prefix, pattern),
            level,
            filter,
            &format!("The tool `{{{{ event.tool }}}}` {message}."),
            next,
        ))
    };
    let unlisted = table.only.as_ref().map(|only| {
        let listed = only.iter().chain(table.named().map(|(pattern, _)| pattern));
        let except_tool = List(listed.chain(base.except_tool.iter()).cloned().collect());
        let filter = Filter { tool: List(vec!["*".into()]), except_tool, ..base.clone() };
        let message = "The tool `{{ event.tool }}` is not among those allowed here.";
        RuleFile::generated(&rule_id(prefix, "unlisted"), Level::Deny, filter, message, REPORT_IT)
    });
    let mut rules = Vec::new();
    for entry @ (pattern, _) in &table.permissions {
        let Some(for_tool) = rule(entry) else { continue };
        let is_program = may_be_program(pattern) && !base.except_tool.has(pattern);
        let for_program = is_program.then(|| program_rule(&for_tool, pattern, table, base));
        rules.extend([for_tool].into_iter().chain(for_program));
    }
    rules.extend(unlisted);
    rules
}

fn boundary_rules(boundaries: &Boundaries) -> Vec<RuleFile> {
    use EffectKind::{Delete, Exec, List as Listing, Network, Read, Search, Write};
    let on = |kinds: &[EffectKind]| Filter { effect: List(kinds.to_vec()), ..Filter::default() };
    let rule =
        |id, filter, message| RuleFile::generated(id, Level::Deny, filter, message, REPORT_IT);
    let Boundaries {
        deny_paths,
        read_only_paths,
        no_exec,
        deny_programs,
        deny_hosts,
        only_hosts,
        ask_paths,
        ask_programs,
    } = boundaries.clone();
    let unless_empty = |values: List<String>| Some(values).filter(|values| !values.is_empty());
    let rules = [
        unless_empty(deny_paths).map(|path| {
            rule(
                "denied-path",
                Filter { path, ..on(&[Read, Search, Listing, Write, Delete]) },
                "{{ effect.relative }} is off limits.",
            )
        }),
        unless_empty(read_only_paths).map(|path| {
            rule(
                "read-only-path",
                Filter { path, ..on(&[Write, Delete]) },
                "{{ effect.relative }} may be read, and not changed.",
            )
        }),
        unless_empty(no_exec).map(|path| {
            let filter = Filter { path, not: List(vec![Trait::ReadOnly]), ..on(&[Exec]) };
            rule(
                "no-exec",
                filter,
                "Nothing may run in or from that folder, and this runs `{{ effect.target }}`.",
            )
        }),
        unless_empty(deny_programs).map(|program| {
            rule(
                "denied-program",
                Filter { program, ..on(&[Exec]) },
                "`{{ effect.target }}` is not allowed here.",
            )
        }),
        unless_empty(ask_paths).map(|path| {
            let message = "A change to {{ effect.relative }} needs a person's approval.";
            RuleFile::generated(
                "asked-path",
                Level::Ask,
                Filter { path, ..on(&[Write, Delete]) },
                message,
                SAY_WHY,
            )
        }),
        unless_empty(ask_programs).map(|program| {
            let message = "`{{ effect.target }}` needs a person's approval.";
            RuleFile::generated(
                "asked-program",
                Level::Ask,
                Filter { program, ..on(&[Exec]) },
                message,
                SAY_WHY,
            )
        }),
        unless_empty(deny_hosts).map(|host| {
            rule(
                "denied-host",
                Filter { host, ..on(&[Network]) },
                "The host {{ effect.host }} is off limits.",
            )
        }),
        // `git push` and a web search name no address, so there is nothing to hold against the list.
        only_hosts.map(|except_host| RuleFile {
            when: Some(
                r#"effect.host != "" || (effect.program != "" && effect.text != "")"#.into(),
            ),
            ..rule(
                "unlisted-host",
                Filter { except_host, ..on(&[Network]) },
                "{{ effect.target }} is not among the allowed hosts.",
            )
        }),
    ];
    rules.into_iter().flatten().collect()
}
