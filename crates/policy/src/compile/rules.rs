//! Checks each written rule and gives it its compiled form.

use std::collections::BTreeSet;

use snaffle_data::Step::{Item, Key};
use snaffle_data::{Problem, SourceFile, Step, did_you_mean};
use snaffle_event::{EffectKind, HookPoint, RuleId, path};

use super::overlay::{Draft, MethodologyEntry, RuleEntry};
use super::{Example, Validator};
use crate::methodology::MethodologyFile;
use crate::rule::ExamplesFile;
use crate::{Author, Condition, Filter, Level, Methodology, Principle, Rule, ScriptUses, Template};

/// A smaller `guidance_budget` is a way to switch guidance off, so guidance up to this length is never an error.
const MIN_BUDGET: usize = 1000;
/// Finding a problem's line parses its file again, so a file of nothing but mistakes would take long.
const MAX_PROBLEMS: usize = 32;

pub(super) struct RuleCompiler<'a> {
    pub(super) checks: &'a dyn Validator,
    pub(super) draft: &'a Draft<'a>,
    pub(super) principles: &'a [Principle],
    pub(super) problems: Vec<Problem>,
    pub(super) rules: Vec<Rule>,
    pub(super) methodologies: Vec<Methodology>,
    pub(super) examples: Vec<Example>,
    /// For each methodology that an untrusted layer adds rules to, the copy that holds them.
    pub(super) project_copies: Vec<Methodology>,
    pub(super) withheld: Vec<String>,
}

impl RuleCompiler<'_> {
    pub(super) fn add_methodology(&mut self, entry: &MethodologyEntry) {
        let file = &entry.file;
        self.check_id(&file.id, entry.source, &[Key("id")]);
        // The merged file holds its extensions' conditions too, whose mistakes belong to their own files.
        let known = self.problems.len();
        entry.extensions.iter().for_each(|(file, source)| self.check_methodology(file, source));
        if self.problems.len() == known {
            self.check_methodology(file, entry.source);
        }
        let [activate, sleep] = file.conditions(&self.draft.bases);
        // Scripts share their methodology's `state`, through which an untrusted one could blind the others.
        let is_foreign = |rule: &RuleEntry| {
            rule.author == Author::Untrusted && entry.author != Author::Untrusted
        };
        let copy_index = self.draft.methodologies.len() + self.project_copies.len();
        // The rules of a methodology with exactly one principle need not name it.
        let mut bound = self.principles.iter().filter(|it| it.methodologies.has(&file.id));
        let sole_principle = match (bound.next(), bound.next()) {
            (Some(only), None) => Some(only.id.as_str()),
            _ => None,
        };
        let mut ids = BTreeSet::new();
        for rule in &entry.rules {
            if self.problems.len() >= MAX_PROBLEMS {
                break;
            }
            self.check_id(&rule.file.id, rule.source, &rule.path("id"));
            if !ids.insert(&rule.file.id) {
                let why = format!("the rule `{}` is defined twice", rule.file.id);
                self.problems.push(rule.problem("id", why));
            }
            let id = RuleId::new(&file.id, &rule.file.id);
            if let Some(ExamplesFile { fires, passes }) = &rule.file.examples {
                let path = rule.path("examples");
                self.examples.extend(Example::list(&id, [fires, passes], rule.source, &path));
            }
            let principle = match rule.section {
                "remember" => None,
                _ => rule.file.principle.as_deref().or(sole_principle),
            };
            let holder = if is_foreign(rule) { copy_index } else { self.methodologies.len() };
            let compiled = self.rule(id, holder, rule, principle, &activate);
            self.rules.push(compiled);
        }
        let title = file.title.clone().unwrap_or_else(|| file.id.clone());
        let methodology = Methodology {
            id: file.id.clone(),
            activate,
            sleep,
            quiet: file.quiet == Some(true),
            title: title.into(),
            guidance: file.framed_guidance().into(),
            author: entry.author,
        };
        if entry.rules.iter().any(is_foreign) {
            self.project_copies.push(Methodology {
                id: format!("{}:project", file.id),
                guidance: String::new().into(),
                author: Author::Untrusted,
                ..methodology.clone()
            });
        }
        self.methodologies.push(methodology);
    }

    fn check_methodology(&mut self, file: &MethodologyFile, source: &SourceFile) {
        let [activate, sleep] = file.conditions(&self.draft.bases);
        for (key, conditions) in [("activate", activate), ("sleep", sleep)] {
            for (item, condition) in conditions.iter().enumerate() {
                let path = |last| [Key(key), Item(item), Key(last)];
                if let Some(script) = &condition.when {
                    self.check_inline(script, &condition.hooks, source, &path("when"));
                }
                if !condition.hooks.is_empty()
                    && let Some(why) = never_fits(&condition.filter, false, &condition.hooks)
                {
                    let why = format!("this condition can never hold: {why}");
                    self.problems.push(source.problem(&path("hook"), why));
                }
            }
        }
        let length = file.framed_guidance().chars().count();
        let budget = self.draft.guidance_budget;
        if length > budget.max(MIN_BUDGET) {
            let why = format!(
                "this guidance has {length} characters, and `guidance_budget` allows {budget} in all"
            );
            self.problems.push(source.problem(&[Key("guidance")], why));
        }
    }

    fn rule(
        &mut self,
        id: RuleId,
        methodology: usize,
        entry: &RuleEntry,
        principle: Option<&str>,
        activate: &[Condition],
    ) -> Rule {
        let file = &entry.file;
        let script = self.script(entry);
        let message = Template::parse(&file.message);
        let next = Template::parse(file.next.as_deref().unwrap_or_default());
        let mut filter = file.filter.clone().unwrap_or_default().with_implied_effect();
        if !entry.section.is_empty() {
            if entry.author != Author::Snaffle
                && let Err((key, why)) = filter.respell()
            {
                let path = [&entry.path("match")[..], &[Key(key)]].concat();
                self.problems.push(entry.source.problem(&path, why));
            }
            filter = filter.with_roles(&self.draft.bases);
        }
        let text = script.map(|script| &*script.text).or(file.when.as_deref());
        let uses = ScriptUses::of(text);
        let in_texts = ScriptUses::of(message.expressions().chain(next.expressions()));
        let per_effect = uses.effect || in_texts.effect || filter.selects_effects();
        let hooks = if file.hook.is_empty() {
            default_hooks(&filter, per_effect, activate)
        } else {
            file.hook.to_vec()
        };
        if let Some(why) = never_fits(&filter, per_effect, &hooks) {
            self.problems.push(entry.problem("hook", format!("this rule can never fire: {why}")));
        }

        let remembers = entry.section == "remember";
        if let Some(script) = script {
            if let Err(error) = self.checks.script(&script.text, &hooks) {
                self.problems.push(script.problem_at_line(error.line, error.column, error.message));
            }
        } else if let Some(inline) = &file.when {
            let path = entry.path(if remembers { "run" } else { "when" });
            self.check_inline(inline, &hooks, entry.source, &path);
        }
        for (key, template) in [("message", &message), ("next", &next)] {
            for expression in template.expressions() {
                self.check_inline(expression, &hooks, entry.source, &entry.path(key));
            }
        }

        let level = file.level.unwrap_or(match entry.section {
            "reminders" => Level::Note,
            "red_flags" | "remember" => Level::Warn,
            _ => Level::Deny,
        });
        let known = self.principles.iter().find(|known| Some(known.id.as_str()) == principle);
        let origin = entry.layers.last().map(|layer| layer.origin(entry.source));
        Rule {
            id,
            methodology,
            origin: origin.unwrap_or_else(|| "snaffle.yaml".into()),
            levelled_by: None,
            remembers,
            exceptions: Vec::new(),
            principle: principle.map(str::to_owned),
            exempt_roles: known.map(|known| known.exempt_roles.clone()).unwrap_or_default(),
            level,
            written_level: if level < Level::Note { Level::Warn } else { level },
            hooks,
            filter,
            script: text.map(str::to_owned),
            uses,
            per_effect,
            message,
            why: file.reasoning(),
            next,
        }
    }

    /// The file that the rule's `script` names.
    fn script<'e>(&mut self, entry: &RuleEntry<'e>) -> Option<&'e SourceFile> {
        let file = &entry.file;
        let Some(name) = &file.script else {
            if file.when.is_none() && file.filter.is_none() && file.hook.is_empty() {
                let why = "a rule needs `match`, `when` or `script` to say when it fires";
                self.problems.push(entry.problem("id", why));
            }
            return None;
        };
        if file.when.is_some() {
            self.problems.push(entry.problem("script", "give `when` or `script`, not both"));
        }
        let scripts = entry.layers.iter().rev().flat_map(|layer| &layer.scripts);
        let beside = path::resolve(path::parent(&entry.source.name), name);
        let script = scripts.clone().find(|script| script.name == beside).or_else(|| {
            scripts.clone().find(|script| path::name(&script.name) == name.trim_start_matches("./"))
        });
        if script.is_none() {
            let hint = did_you_mean(name, scripts.map(|script| path::name(&script.name)));
            let why = format!("there is no script `{name}` beside this file{hint}");
            self.problems.push(entry.problem("script", why));
        }
        script
    }

    fn check_inline(
        &mut self,
        script: &str,
        hooks: &[HookPoint],
        source: &SourceFile,
        path: &[Step],
    ) {
        let Err(error) = self.checks.script(script, hooks) else { return };
        let (line, column) = source.position(path);
        let mut lines = source.text.lines().skip(line - 1);
        let written = lines.next().unwrap_or_default();
        // A literal block keeps its lines, so the error's own line can be shown.
        self.problems.push(if written.trim_end().trim_end_matches('-').ends_with('|') {
            let indent = lines.next().map_or(0, |text| text.len() - text.trim_start().len());
            source.problem_at_line(line + error.line, indent + error.column, error.message)
        } else {
            // On one line, the script's own column can be shown too.
            let start = written.find(script).map(|at| written[..at].chars().count() + error.column);
            source.problem_at_line(line, start.unwrap_or(column), error.message)
        });
    }

    fn check_id(&mut self, id: &str, source: &SourceFile, path: &[Step]) {
        if id.is_empty() || id.contains(|c: char| c == '/' || c.is_whitespace()) {
            let why = format!("`{id}` cannot be an id: use a name with no spaces or `/`");
            self.problems.push(source.problem(path, why));
        }
    }
}

/// Why no event at `hooks` can fit.
fn never_fits(filter: &Filter, per_effect: bool, hooks: &[HookPoint]) -> Option<&'static str> {
    let has_results = hooks.contains(&HookPoint::ToolResult);
    let has_calls = has_results || hooks.contains(&HookPoint::ToolCall);
    let rules_out = |wanted| !filter.effect.admits(|kind| *kind == wanted);
    if filter.selects_results() && !has_results {
        Some("only `tool_result` has `failed`, `secrets` and `output_over`")
    } else if (per_effect || filter.selects_calls()) && !has_calls {
        Some("only `tool_call` and `tool_result` have tools and effects")
    } else if !filter.mode.is_empty() && rules_out(EffectKind::Write) {
        Some("only a `write` has a `mode`")
    } else if !filter.flag.is_empty() && rules_out(EffectKind::Exec) {
        Some("only an `exec` has flags")
    } else if !filter.host.is_empty() && rules_out(EffectKind::Network) {
        Some("only a `network` effect has a host")
    } else {
        None
    }
}

/// A rule that names no hook is about tool calls, unless its methodology wakes only on other events.
fn default_hooks(filter: &Filter, per_effect: bool, activate: &[Condition]) -> Vec<HookPoint> {
    let hooks: Vec<_> = activate.iter().flat_map(|condition| condition.hooks.to_vec()).collect();
    let only_by_hook =
        !hooks.is_empty() && activate.iter().all(|condition| !condition.hooks.is_empty());
    if filter.selects_results() {
        vec![HookPoint::ToolResult]
    } else if per_effect
        || filter.selects_calls()
        || !only_by_hook
        || hooks.contains(&HookPoint::SessionStart)
    {
        vec![HookPoint::ToolCall]
    } else {
        hooks
    }
}
