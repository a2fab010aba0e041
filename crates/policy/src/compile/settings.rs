//! Lays one `snaffle.yaml` over the layers below it.

use std::collections::BTreeMap;

use snaffle_data::Step::{Item, Key};
use snaffle_data::{Additive, MapOr, Problem, SourceFile, did_you_mean, pack};
use snaffle_effects::Tool;

use super::overlay::{Draft, LevelEntry};
use super::{Validator, position};
use crate::constitution::ROLES;
use crate::permissions::{limit_rules, order_rules};
use crate::settings::{SettingsFile, ToolFile};
use crate::stop_check::MAX_ROUNDS;
use crate::{Layer, Phase, StopCheck, Workflow};

impl<'a> Draft<'a> {
    pub(super) fn add_settings(
        &mut self,
        mut settings: SettingsFile,
        source: &'a SourceFile,
        layer: &'a Layer,
        checks: &dyn Validator,
    ) -> Result<(), Problem> {
        let trusted = layer.trusted;
        super::respell::settings(&mut settings, source)?;
        self.add_checks(settings.checks.0, settings.stop_rounds, source, layer)?;
        let workflows = settings.workflows.unwrap_or_default();
        self.add_workflows(workflows, settings.workflow, source, trusted, checks)?;
        match settings.profile {
            Some(profile) if trusted || profile >= self.profile => self.profile = profile,
            Some(profile) => self.withheld.push(format!("profile: {profile}")),
            None => {}
        }
        for (section, levels) in [("principles", settings.principles), ("rules", settings.rules)] {
            for (id, level) in levels.into_iter().flatten() {
                self.levels.push(LevelEntry { id, level, section, layer, source });
            }
        }
        for (item, written) in settings.watch.0.into_iter().enumerate() {
            let problem = |(key, why)| source.problem(&[Key("watch"), Item(item), Key(key)], why);
            self.watches.push((written.compile().map_err(problem)?, source, item));
        }
        if let Some(scope) = settings.scope {
            // A trusted scope replaces those below it. An untrusted one can only narrow them.
            if trusted {
                self.scopes.clear();
            }
            self.scopes.push(scope);
        }
        self.budget = self.budget.overlaid(settings.budget.unwrap_or_default(), trusted);
        self.caps = self.caps.overlaid(settings.caps.unwrap_or_default(), trusted);
        for (name, setting) in settings.tools.into_iter().flatten() {
            let file = match setting {
                MapOr::Map(file) => file,
                MapOr::Word(permission) => {
                    ToolFile { permission: Some(permission), ..ToolFile::default() }
                }
            };
            self.add_tool(name, file, source, trusted, checks)?;
        }
        let roles = settings.roles.unwrap_or_default();
        for (name, role) in &roles {
            let like = role.like.as_ref().unwrap_or(name);
            if role.like.is_some() && !ROLES.contains(&&**like) {
                let hint = did_you_mean(like, ROLES);
                let why = format!("`{like}` is not one of {}{hint}", ROLES.join(", "));
                return Err(source.problem(&[Key("roles"), Key(name), Key("like")], why));
            }
            if trusted
                && !ROLES.contains(&&**name)
                && (role.like.is_some() || !self.bases.contains_key(name))
            {
                self.bases.insert(name.clone(), like.clone());
            }
        }
        let boundaries = settings.boundaries.unwrap_or_default();
        let has_like = roles.values().any(|role| role.like.is_some());
        self.permissions[usize::from(!trusted)].add(settings.only_tools, roles, boundaries);
        if trusted {
            self.descriptions.extend(settings.programs.iter().flat_map(pack));
            self.programs.splice(..0, settings.programs.0);
            self.secrets.add(settings.secrets.unwrap_or_default());
            self.file_kinds.add(settings.file_kinds.unwrap_or_default());
            self.task_names.add(settings.task_names.unwrap_or_default());
            self.runner_marks.add(settings.runner_marks.unwrap_or_default());
            self.libraries.add(settings.libraries.unwrap_or_default());
            self.writable.extend(settings.writable.0);
            self.deciders.extend(settings.deciders.0);
            self.guidance_budget = settings.guidance_budget.unwrap_or(self.guidance_budget);
            let exceptions = settings.exceptions.0.into_iter().enumerate();
            self.exceptions.extend(exceptions.map(|(item, exception)| (exception, source, item)));
        } else {
            let asked = [
                ("programs", !settings.programs.is_empty()),
                // Rules see text once its secrets are removed, so a shape could hide a command from them.
                ("secrets", settings.secrets.is_some()),
                // Each of these can lift a gate: by calling source generated, say, or a failure a pass.
                ("file_kinds", settings.file_kinds.is_some()),
                ("task_names", settings.task_names.is_some()),
                ("runner_marks", settings.runner_marks.is_some()),
                ("libraries", settings.libraries.is_some()),
                ("writable", !settings.writable.is_empty()),
                ("deciders", !settings.deciders.is_empty()),
                ("exceptions", !settings.exceptions.is_empty()),
                ("guidance_budget", settings.guidance_budget.is_some()),
                ("roles' `like`", has_like),
            ];
            let given = asked.into_iter().filter(|(_, is_given)| *is_given);
            self.withheld.extend(given.map(|(key, _)| key.to_owned()));
        }
        Ok(())
    }

    /// A layer that is not trusted replaces nothing, since its version might allow more.
    pub(super) fn add_workflows(
        &mut self,
        workflows: BTreeMap<String, Vec<Phase>>,
        first: Option<String>,
        source: &SourceFile,
        trusted: bool,
        checks: &dyn Validator,
    ) -> Result<(), Problem> {
        for (name, phases) in workflows {
            let problem = |(item, key, why): (_, _, String)| {
                source.problem(&[Key("workflows"), Key(&name), Item(item), Key(key)], why)
            };
            for (item, phase) in phases.iter().enumerate() {
                let Some(when) = &phase.when else { continue };
                checks.script(when, &[]).map_err(|error| problem((item, "when", error.message)))?;
            }
            let workflow = Workflow::compile(name.clone(), phases).map_err(problem)?;
            match self.workflows.iter_mut().find(|known| known.name == name) {
                Some(known) if trusted => *known = workflow,
                Some(_) => self.withheld.push(format!("the workflow {name}")),
                None => {
                    if !trusted {
                        self.untrusted_workflows.push(name);
                    }
                    self.workflows.push(workflow);
                }
            }
        }
        let Some(name) = first else { return Ok(()) };
        position("workflow", &name, self.workflows.iter().map(|known| &*known.name))
            .map_err(|why| source.problem(&[Key("workflow")], why))?;
        if trusted || self.first_workflow.is_none() {
            self.first_workflow = Some(name);
        } else {
            self.withheld.push(format!("workflow: {name}"));
        }
        Ok(())
    }

    fn add_checks(
        &mut self,
        checks: Vec<MapOr<StopCheck, String>>,
        rounds: Option<u32>,
        source: &SourceFile,
        layer: &Layer,
    ) -> Result<(), Problem> {
        let mut own = Vec::new();
        for (item, written) in checks.into_iter().enumerate() {
            let problem = |(key, why): (&str, String)| {
                source.problem(&[Key("checks"), Item(item), Key(key)], why)
            };
            let check = StopCheck::from_written(written).map_err(problem)?;
            if own.contains(&check.name) {
                let why = format!("the check `{}` is listed twice", check.name);
                return Err(problem(("name", why)));
            }
            own.push(check.name.clone());
            if layer.may_run(&check.run) {
                self.checks.retain(|known| known.name != check.name);
                self.checks.push(check);
            } else {
                self.withheld.push(format!("running `{}`", check.run));
            }
        }
        match rounds {
            Some(rounds) if !(1..=MAX_ROUNDS).contains(&rounds) => {
                let why = format!("give a number from 1 to {MAX_ROUNDS}");
                return Err(source.problem(&[Key("stop_rounds")], why));
            }
            Some(rounds) if layer.trusted || rounds >= self.stop_rounds => {
                self.stop_rounds = rounds
            }
            Some(rounds) => self.withheld.push(format!("stop_rounds: {rounds}")),
            None => {}
        }
        Ok(())
    }

    fn add_tool(
        &mut self,
        name: String,
        file: ToolFile,
        source: &SourceFile,
        trusted: bool,
        checks: &dyn Validator,
    ) -> Result<(), Problem> {
        let problem = |key: &str, message: String| {
            source.problem(&[Key("tools"), Key(&name), Key(key)], message)
        };
        let permissions = &mut self.permissions[usize::from(!trusted)];
        if let Some(permission) = file.permission {
            permissions.tools.permissions.insert(name.clone(), permission);
        }
        let mut rules = Vec::new();
        if let Some(limit) = file.limit {
            let why = || format!("`{limit}` is not a limit such as `5/hour` or `20/10m`");
            rules = limit_rules(&name, &limit).ok_or_else(|| problem("limit", why()))?;
        }
        if !file.after.is_empty() {
            rules.extend(order_rules(&name, &file.after));
        }
        permissions.of_history.extend(rules.into_iter().map(|rule| (rule.id.clone(), rule)));
        let mut schema = file.schema.map(|schema| schema.to_string());
        // References can multiply the work of checking one call without bound.
        let has_references = |schema: &mut String| {
            ["$ref", "$dynamicRef", "$recursiveRef"].iter().any(|key| schema.contains(key))
        };
        if !trusted && schema.take_if(has_references).is_some() {
            self.withheld.push(format!("the schema of {name}, which has references"));
        }
        if let Some(schema) = schema {
            checks.schema(&schema).map_err(|why| {
                problem("schema", format!("this is not a valid JSON Schema: {why}"))
            })?;
            permissions.with_schema.push(name.clone());
            self.schemas.push((name.clone(), schema.into()));
        }
        // Each key is tried alone, so that a mistake can be shown at its own line.
        for (key, value) in &file.description {
            let Err(error) = serde_json::from_value::<Tool>(serde_json::json!({ key: value }))
            else {
                continue;
            };
            let message = error.to_string();
            let mut names = message.split('`').skip(1).step_by(2);
            let hint = names.next().map(|unknown| {
                did_you_mean(unknown, names.chain(["permission", "schema", "limit", "after"]))
            });
            return Err(problem(key, format!("{message}{}", hint.unwrap_or_default())));
        }
        if file.description.is_empty() {
            return Ok(());
        }
        let tool: Tool = serde_json::from_value(file.description.clone().into())
            .map_err(|error| problem("", error.to_string()))?;
        if tool.effect.is_none() {
            return Err(problem("", "a tool's description needs `effect`".into()));
        }
        if trusted {
            // The names come sorted, with `*` first. So a later entry is the more specific one, and is tried first.
            self.descriptions.extend(pack(&(&name, &tool)));
            self.own_tools.insert(0, (name, tool));
        } else {
            self.withheld.push(format!("the description of the tool {name}"));
        }
        Ok(())
    }
}
